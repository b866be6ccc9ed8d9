"""Any server with OpenAI's chat completions: llama.cpp, LM Studio, vLLM, or a hosted one."""

from __future__ import annotations

import os
import re

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.providers import OLLAMA_CLOUD, Destination, Provider
from ensembra.transports.core import address
from ensembra.transports.core.fit_prompt import BYTES_PER_TOKEN, for_grammar
from ensembra.transports.core.link import (
    Fault,
    Link,
    Lookups,
    NotSetUp,
    Reply,
    Request,
    Then,
    dig,
    some_of,
)
from ensembra.transports.core.outbound import NOT_FOUND, UNAUTHORIZED, Refusal, Server
from ensembra.transports.providers.ollama import is_cloud_name

OPENAI_ORIGIN = "https://api.openai.com"
_KEY_VARIABLE = "ENSEMBRA_OPENAI_API_KEY"
_USUAL_WINDOWS = (2_048, 4_096, 8_192, 16_384, 32_768)
_SMALLEST_WINDOW = 500  # a count of tokens up to this is not taken for a sign of a cut


class OpenAI(Link):
    def __init__(self, provider: Provider, settings: Json) -> None:
        super().__init__(provider, settings)
        self._lookups: Lookups[Json] = Lookups()

    def _server(self) -> Server:
        endpoint = self.settings["openai.endpoint"]
        if not endpoint.strip():
            raise NotSetUp("no server. Set openai.endpoint")
        base = address.parse(endpoint, "openai.endpoint")
        base = base._replace(path=base.path.removesuffix("/chat/completions") or "/v1")
        key = _key_for(base)
        return Server(base, {"Authorization": f"Bearer {key.strip()}"} if key else {})

    def destination(self) -> Destination | None:
        return self._server().address.destination("the OpenAI-compatible server")

    def onward(self, model: str) -> Destination | None:
        # The server may be Ollama, which speaks this API too.
        return OLLAMA_CLOUD if is_cloud_name(model) else None

    def account(self) -> str:
        origin = self._server().address.origin
        return "OpenAI" if origin == OPENAI_ORIGIN else f"the server at {origin}"

    def models(self) -> list[str]:
        reply = self._lookups.once("models", lambda: self._server().look_up("/models"))
        return [dig(entry, str, "id") for entry in dig(reply, list, "data")]

    def ladder(self, role: str) -> list[str]:
        # Some servers answer to any name, so the list decides only whether the server is there.
        try:
            offered = self.models()
        except Refusal:
            offered = []
        model = self.wanted_model(role)
        if not model:
            raise Fault(f"no model is chosen. Set openai.model. Offered: {some_of(offered)}")
        return [model]

    def window(self, model: str) -> int:
        return int(self.settings["openai.context"])

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        body = {
            "model": model,
            "messages": [{"role": "user", "content": prompt}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": for_grammar(request.schema)},
            },
        }
        try:
            reply = self._server().exchange("/chat/completions", body, self.patience, cancel)
        except Refusal as refusal:
            if refusal.status == UNAUTHORIZED:
                reason = f"the key was refused. Set {_KEY_VARIABLE} ({refusal})"
                raise Fault(reason, Then.REST_LINK) from None
            if refusal.status == NOT_FOUND:
                raise Fault(str(refusal), Then.REST_MODEL) from None
            raise
        return _read_reply(reply, model, prompt)


def _key_for(server: address.Address) -> str:
    """Returns the key to send to a server, if any. OpenAI's own goes to nobody else."""
    key = os.environ.get(_KEY_VARIABLE, "")
    if not key and server.origin == OPENAI_ORIGIN:
        return os.environ.get("OPENAI_API_KEY", "")
    return key


def _read_reply(reply: Json, model: str, prompt: str) -> Reply:
    choice = dig(reply, dict, "choices", 0)
    finish = dig(choice, str, "finish_reason")
    declined = dig(choice, str, "message", "refusal")
    tokens_read = dig(reply, int, "usage", "prompt_tokens")
    unusable = ""
    if declined or finish == "content_filter":
        unusable = f"the reply was blocked ({declined or finish})"
    elif _was_truncated(prompt, tokens_read):
        unusable = (
            f"the server read only {tokens_read:,} tokens of the brief. "
            "Set openai.context to its real window"
        )
    return Reply(
        re.sub(r"(?s)\A\s*<think>.*?</think>", "", dig(choice, str, "message", "content")),
        dig(reply, str, "model") or model,
        tokens_in=tokens_read,
        tokens_out=dig(reply, int, "usage", "completion_tokens"),
        unusable=unusable,
        cut="the reply was cut off (length)" if finish == "length" else "",
    )


def _was_truncated(prompt: str, tokens_read: int) -> bool:
    """Says whether the server cut the prompt, which this API cannot forbid.

    The signs are fewer tokens than words, or exactly a window's worth.
    """
    if _SMALLEST_WINDOW < tokens_read < len(prompt.split()):
        return True
    return tokens_read in _USUAL_WINDOWS and tokens_read < len(prompt) // BYTES_PER_TOKEN


LINK = OpenAI
