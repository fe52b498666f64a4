"""The body of a Chat Completions call, with only the fields that its endpoint and model understand."""

import re
import zlib
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from workscope.llm.request import Request
from workscope.llm.tokens import has_prefix, prefix_tokens
from workscope.study.settings.llm import Llm

OPENAI_ADDRESS = "https://api.openai.com/v1"
LLAMA_CPP, OLLAMA, VLLM = "llamacpp", "library", "vllm"  # As `owned_by` in their lists of models.
REASONING_TOKENS = 4000
FEWEST_CACHED_TOKENS = 1024
# An endpoint that rejects one of these by name is not sent it again.
OPTIONAL_FIELDS = ("temperature", "reasoning_effort", "prompt_cache", "store", "max_completion_tokens")

_AZURE_DOMAINS = (".azure.com", ".azure.us", ".azure.cn", ".api.cognitive.microsoft.com")


def provider(settings: Llm) -> str:
    if settings.provider != "auto":
        return settings.provider
    parts = urlsplit(settings.address or OPENAI_ADDRESS)
    host = f".{parts.hostname}"
    if host.endswith(".api.openai.com"):
        return "openai"
    is_azure_resource = host.endswith(_AZURE_DOMAINS) and not host.endswith((".cloudapp.azure.com", ".ml.azure.com"))
    return "azure" if is_azure_resource or "/openai/deployments/" in parts.path else "compatible"


def request_body(
    request: Request, settings: Llm, rejected: Collection[str] = (), server: str | None = None
) -> dict[str, Any]:
    model = request.model or settings.model
    messages: list[Any] = list(request.messages)
    body: dict[str, Any] = {"model": model, "messages": messages}
    if "store" not in rejected:
        body["store"] = False
    limit = "max_tokens" if "max_completion_tokens" in rejected else "max_completion_tokens"
    body[limit] = most_output_tokens(request, settings, rejected)
    if server == OLLAMA:
        body["max_tokens"] = body[limit]  # The only limit that Ollama heeds.
    if effort := _effort(model, settings, rejected):
        body["reasoning_effort"] = effort
    if request.temperature is not None and "temperature" not in rejected and not _reasons(model, settings, rejected):
        body["temperature"] = request.temperature
    if request.schema:
        # Bounds keep a small local model from rambling, but Azure's strict mode rejects them.
        shape = request.schema if server in (LLAMA_CPP, OLLAMA, VLLM) else _without_bounds(request.schema)
        schema = {"name": "answer", "strict": True, "schema": shape}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if takes_breakpoint(model, settings) and "prompt_cache" not in rejected and has_prefix(request):
        # Left implicit, every transcript would be written to the cache, at a premium, and never read.
        body["prompt_cache_options"] = {"mode": "explicit"}
        if prefix_tokens(request) >= FEWEST_CACHED_TOKENS:
            body["prompt_cache_key"] = f"workscope-{zlib.crc32(messages[0]['content'].encode()):08x}"
            part = {"type": "text", "text": messages[0]["content"], "prompt_cache_breakpoint": {"mode": "explicit"}}
            messages[0] = {"role": "system", "content": [part]}
    return body


def most_output_tokens(request: Request, settings: Llm, rejected: Collection[str] = ()) -> int:
    return request.max_tokens + (
        REASONING_TOKENS if _reasons(request.model or settings.model, settings, rejected) else 0
    )


def takes_breakpoint(model: str, settings: Llm) -> bool:
    return provider(settings) != "compatible" and _generation(model) >= (5, 6)


def _without_bounds(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return schema
    return {name: _without_bounds(part) for name, part in schema.items() if name not in ("maxItems", "maxLength")}


def _generation(model: str) -> tuple[int, int]:
    found = re.match(r"(?:openai/)?gpt-(\d)(?:\.(\d+))?(?!\d)", model.lower())
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def _least_effort(model: str) -> str | None:
    """None for a model that is not known to reason."""
    if re.match(r"(?:openai/)?o\d", model.lower()):
        return "low"
    if _generation(model) < (5, 0) or "-chat" in model:
        return None
    return "minimal" if _generation(model) == (5, 0) else "none"


def _effort(model: str, settings: Llm, rejected: Collection[str]) -> str | None:
    return settings.reasoning_effort or (None if "reasoning_effort" in rejected else _least_effort(model))


def _reasons(model: str, settings: Llm, rejected: Collection[str]) -> bool:
    effort = _effort(model, settings, rejected)
    # A model that refuses a temperature reasons, whatever its deployment is called.
    return effort != "none" and bool(effort or _least_effort(model) or "temperature" in rejected)
