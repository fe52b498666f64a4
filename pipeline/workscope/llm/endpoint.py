"""One endpoint: its address and key, single calls, and what it has shown about itself."""

import os
import sqlite3
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai
import orjson

from workscope.errors import StoppedEarly, UserError
from workscope.llm.dialect import LLAMA_CPP, OLLAMA, OPENAI_ADDRESS, most_output_tokens, provider, request_body
from workscope.llm.ledger import ledger_path, open_ledger
from workscope.llm.prices import Tariff, find_tariff
from workscope.llm.replies import Reply, read_response
from workscope.llm.request import Keyed
from workscope.llm.tokens import most_input_tokens
from workscope.study.folder import StudyFolder

USUAL_CONCURRENCY, SMALL_SERVER_CONCURRENCY = 64, 4


class Endpoint:
    """Connects only in `sdk`, `send` and `inspect`."""

    def __init__(self, study: StudyFolder) -> None:
        self._study, self.settings = study, study.settings.llm
        self.provider = provider(self.settings)
        parts = urlsplit(self.settings.address or OPENAI_ADDRESS)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self._query = dict(parse_qsl(parts.query))
        if self.provider == "azure" and path in ("", "/openai") and not self._query:
            path = "/openai/v1"
        self.address = f"{parts.scheme}://{parts.netloc}{path}"
        self._key_variable = "OPENAI_API_KEY"
        if self.provider == "azure" and (os.environ.get("AZURE_OPENAI_API_KEY") or not self._key):
            self._key_variable = "AZURE_OPENAI_API_KEY"
        self._tariffs: dict[str, Tariff | None] = {}
        self._facts: dict[tuple[str, str], Any] = {}
        if ledger_path(study).exists():
            with open_ledger(study) as ledger:
                self._facts = {(at, name): value for at, name, value in ledger.execute("SELECT * FROM facts")}

    @property
    def _key(self) -> str:
        return os.environ.get(self._key_variable, "").strip()

    def key_problem(self) -> UserError | None:
        if not (self._key.isascii() and self._key.isprintable()):
            return UserError(f"{self._key_variable} holds characters that no key has. Set it again.")
        if not self._key and self.provider != "compatible":
            return UserError(
                f"There is no key for {self.address}. Set {self._key_variable}, name a local server with --base-url, "
                "or use --labeller embedded, which needs no key."
            )
        return None

    @cached_property
    def sdk(self) -> openai.OpenAI:
        if problem := self.key_problem():
            raise problem
        return openai.OpenAI(
            api_key=self._key or "none",
            base_url=self.address,
            default_query=self._query,
            default_headers={"api-key": self._key} if self.provider == "azure" else None,
            timeout=httpx2.Timeout(self.settings.timeout_seconds, connect=10),
            max_retries=0,  # Every call must pass the budget and the pace.
        )

    def close(self) -> None:
        if "sdk" in self.__dict__:
            self.sdk.close()
            del self.sdk

    def body(self, call: Keyed) -> dict[str, Any]:
        return request_body(call.request, self.settings, self._rejected(call.model), self.fact(call.model, "server"))

    def send(self, body: dict[str, Any]) -> Reply:
        try:
            # `post`, because `chat.completions.create` spends milliseconds walking the schema on every call.
            response = self.sdk.post(
                "/chat/completions",
                cast_to=httpx2.Response,
                content=orjson.dumps(body),
                options={"security": {"bearer_auth": True}},
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                return Reply(fault="no_connection", detail="no connection")
            detail = "no answer in time" if isinstance(error, openai.APITimeoutError) else "the connection broke"
            return Reply(fault="server_error", detail=detail, generated=True)
        return read_response(response.status_code, response.content, response.headers)

    def inspect(self) -> None:
        """Learn a local server's kind and context from its list of models, if it has one."""
        if self.provider != "compatible" or self.key_problem():
            return
        model = self.settings.model
        try:
            listed = [entry.to_dict(warnings=False) for entry in self.sdk.models.list(timeout=5).data]
            named = [entry for entry in listed if entry["id"] in (model, f"{model}:latest")]
            entry: Any = (named or [entry for entry in listed if entry.get("owned_by") == LLAMA_CPP])[0]
            context = int(entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx") or 0)
        except (openai.OpenAIError, LookupError, TypeError, ValueError, AttributeError):
            return
        with open_ledger(self._study) as ledger:
            self.learn(ledger, model, "server", str(entry.get("owned_by")))
            if context:
                self.learn(ledger, model, "context", context)
        if entry.get("owned_by") == OLLAMA and self.settings.context_tokens is None:
            raise UserError(
                "Ollama silently cuts a prompt that exceeds its context. Start it with OLLAMA_CONTEXT_LENGTH=16384 "
                "(8192 at least), and set context_tokens to the same under [llm] in study.toml."
            )

    def fact(self, model: str, name: str) -> Any:
        return self._facts.get((f"{model} at {self.address}", name))

    def learn(self, ledger: sqlite3.Connection, model: str, name: str, value: str | int) -> None:
        if self.fact(model, name) != value:
            self._facts[f"{model} at {self.address}", name] = value
            ledger.execute("REPLACE INTO facts VALUES (?, ?, ?)", (f"{model} at {self.address}", name, value))

    def learn_from(self, ledger: sqlite3.Connection, model: str, reply: Reply) -> None:
        if reply.context_tokens:
            self.learn(ledger, model, "context", reply.context_tokens)
        if reply.rejected_field:
            self.learn(ledger, model, "rejected", " ".join(sorted({*self._rejected(model), reply.rejected_field})))

    @property
    def context_tokens(self) -> int | None:
        return self.settings.context_tokens or self.fact(self.settings.model, "context")

    @property
    def concurrency(self) -> int:
        is_small = self.fact(self.settings.model, "server") in (LLAMA_CPP, OLLAMA)
        return self.settings.concurrency or (SMALL_SERVER_CONCURRENCY if is_small else USUAL_CONCURRENCY)

    def tariff(self, model: str) -> Tariff | None:
        if model not in self._tariffs:
            self._tariffs[model] = find_tariff(self.settings, model)
        return self._tariffs[model]

    def most_output_tokens(self, call: Keyed) -> int:
        return most_output_tokens(call.request, self.settings, self._rejected(call.model))

    def most_dollars(self, call: Keyed) -> float | None:
        tariff = self.tariff(call.model)
        return tariff.most_dollars(most_input_tokens(call.request), self.most_output_tokens(call)) if tariff else None

    def fatal_error(self, reply: Reply, model: str) -> UserError | StoppedEarly | None:
        """The error for a fault that no retry mends."""
        if reply.fault == "bad_key":
            what = f"refused the key in {self._key_variable}" if self._key else f"wants a key in {self._key_variable}"
            return UserError(f"{self.address} {what} ({reply.detail}). Set one that may use {model}, and run again.")
        if reply.fault == "unknown_model":
            return UserError(
                f"{self.address} does not know the model {model} ({reply.detail}). Check --model (on Azure, the "
                "deployment's name) and --base-url, which usually ends in /v1."
            )
        if reply.fault == "quota":
            return StoppedEarly(
                f"the account's quota or spend limit is used up ({reply.detail}). Raise it, then run again to go on."
            )
        return None

    def _rejected(self, model: str) -> list[str]:
        return str(self.fact(model, "rejected") or "").split()
