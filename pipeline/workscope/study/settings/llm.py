"""Settings for calling a model."""

import os
import re
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, field_validator

from workscope.errors import UserError
from workscope.study.settings.section import Section

KEY_VARIABLES = ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY")
KEY_PATTERN = re.compile(r"\bsk-[\w*.-]{12,}")


class Price(Section):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)


class Llm(Section):
    """The model endpoint. Its key comes from the environment and is never stored."""

    model: str = Field(default="gpt-6-luna", min_length=1)
    """The model's name, or the deployment's on Azure."""
    base_url: str | None = Field(default=None, examples=["http://127.0.0.1:8000/v1"])
    """An OpenAI-compatible endpoint. Without one, OPENAI_BASE_URL or else OpenAI is used."""
    provider: Literal["auto", "openai", "azure", "compatible"] = "auto"
    """Whose fields the endpoint understands; auto goes by its address. Name openai or azure behind a gateway."""
    budget: float | None = Field(default=None, ge=0, examples=[20.0])
    """The most that one run may spend, in US dollars."""
    prices: dict[str, Price] = Field(default_factory=dict, examples=[{"my-model": {"input": 0.1, "output": 0.5}}])
    """Dollars per million tokens (input, output, optionally cached_input) by model, in place of list prices."""
    concurrency: int | None = Field(default=None, ge=1, le=1000, examples=[16])
    """Calls in flight in each process: 64, or 4 for llama.cpp and Ollama."""
    requests_per_minute: int | None = Field(default=None, ge=1, examples=[500])
    """For all of a run's processes together. Without it, the limit that the endpoint reports."""
    tokens_per_minute: int | None = Field(default=None, ge=1, examples=[2_000_000])
    """Likewise, in tokens."""
    retries: int = Field(default=6, ge=0, le=20)
    """How often a call is repeated after a passing fault."""
    timeout_seconds: float = Field(default=600, gt=0)
    """How long to wait for one answer."""
    context_tokens: int | None = Field(default=None, ge=1024, examples=[8192])
    """The model's context. vLLM and llama.cpp report theirs; Ollama needs it set."""
    transcript_tokens: int = Field(default=6000, ge=200)
    """A longer conversation is shortened to this. Changing it makes a new label set, as do the next three."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, examples=["low"]
    )
    """Without it, the least that an OpenAI reasoning model allows."""
    guidance: str = Field(default="", examples=["Atlas is our billing system."])
    """House terms and product names, added to the labeller's instructions."""
    shortlist: bool = False
    """two-stage judges only the nearest activities, not all 332."""

    @property
    def address(self) -> str | None:
        """A variable that was set for other programs never redirects a study that names its own endpoint."""
        try:
            return self.base_url or self._is_an_address_without_a_key(os.environ.get("OPENAI_BASE_URL"))
        except ValueError as error:
            raise UserError(f"OPENAI_BASE_URL cannot be used: {error}") from None

    @field_validator("base_url")
    @classmethod
    def _is_an_address_without_a_key(cls, url: str | None) -> str | None:
        if not url:
            return None
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not url.isprintable() or " " in url:
            raise ValueError("write an address such as http://127.0.0.1:8000/v1")
        keys = [key for name in KEY_VARIABLES if len(key := os.environ.get(name, "").strip()) >= 12]
        if (
            "@" in parts.netloc
            or parts.fragment
            or any(name != "api-version" for name, _ in parse_qsl(parts.query, keep_blank_values=True))
            or KEY_PATTERN.search(parts.path)
            or any(key in url for key in keys)
        ):
            raise ValueError(
                "the address is stored, so it may hold no key, password or query other than api-version; "
                "put the key in OPENAI_API_KEY"
            )
        return url
