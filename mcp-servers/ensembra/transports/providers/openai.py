"""Any server with OpenAI's chat completions: llama.cpp, LM Studio, vLLM, or a hosted one."""

from __future__ import annotations

import os
import re

from ensembra.cancel import Cancel
from ensembra.store.config.settings import of_role
from ensembra.transports.core import address
from ensembra.transports.core.fit_prompt import BYTES_PER_TOKEN, for_grammar
from ensembra.transports.core.link import (
    Destination,
    Fault,
    Link,
    NotSetUp,
    Reply,
    Request,
    Then,
    dig,
    some_of,
)
from ensembra.transports.core.outbound import Refusal, Server
from ensembra.transports.providers.ollama import CLOUD, is_cloud_name

OPENAI = "https://api.openai.com"
_KEY = "ENSEMBRA_OPENAI_API_KEY"
_USUAL_WINDOWS = (2_048, 4_096, 8_192, 16_384, 32_768)


class OpenAI(Link):
    name = "openai"
    queues = True

    def _server(self) -> Server:
        if not self.settings["openai.endpoint"].strip():
            raise NotSetUp("no server. Set openai.endpoint")
        base = address.parse(self.settings["openai.endpoint"], "openai.endpoint")
        base = base._replace(path=base.path.removesuffix("/chat/completions") or "/v1")
        # OpenAI's own key goes to nobody else.
        key = os.environ.get(_KEY) or os.environ.get("OPENAI_API_KEY", "") * (base.origin == OPENAI)
        return Server(base, {"Authorization": f"Bearer {key.strip()}"} if key else {})

    def destination(self) -> Destination | None:
        return self._server().address.destination("the OpenAI-compatible server")

    def onward(self, model: str) -> Destination | None:
        return CLOUD if is_cloud_name(model) else None

    def account(self) -> str:
        origin = self._server().address.origin
        return "OpenAI" if origin == OPENAI else f"the server at {origin}"

    def wanted(self, role: str) -> str:
        return str(
            of_role(self.settings, role, "openai_model") or self.settings["openai.model"]
        ).strip()

    def models(self) -> list[str]:
        listed = self.once("models", lambda: self._server().look_up("/models"))
        return [dig(entry, str, "id") for entry in dig(listed, list, "data")]

    def ladder(self, role: str) -> list[str]:
        """Some servers answer to any name, so the list decides nothing but whether the server is there."""
        try:
            offered = self.models()
        except Refusal:
            offered = []
        if not self.wanted(role):
            raise Fault(f"no model is chosen. Set openai.model. Offered: {some_of(offered)}")
        return [self.wanted(role)]

    def window(self, model: str) -> int:
        return int(self.settings["openai.context"])

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        form = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": for_grammar(request.schema)},
        }
        body = {
            "model": model,
            "messages": [{"role": "user", "content": prompt}],
            "response_format": form,
        }
        try:
            reply = self._server().exchange("/chat/completions", body, self.patience, cancel)
        except Refusal as refusal:
            if refusal.status == 401:
                raise Fault(
                    f"the key was refused. Set {_KEY} ({refusal})", Then.REST_LINK
                ) from None
            if refusal.status == 404:
                raise Fault(str(refusal), Then.REST_MODEL) from None
            raise
        choice, read = dig(reply, dict, "choices", 0), dig(reply, int, "usage", "prompt_tokens")
        finish, unusable = dig(choice, str, "finish_reason"), ""
        if finish == "content_filter" or dig(choice, str, "message", "refusal"):
            unusable = f"the reply was blocked ({dig(choice, str, 'message', 'refusal') or finish})"
        elif _was_truncated(prompt, read):
            unusable = f"the server read only {read:,} tokens of the brief. Set openai.context to its real window"
        return Reply(
            re.sub(r"(?s)\A\s*<think>.*?</think>", "", dig(choice, str, "message", "content")),
            dig(reply, str, "model") or model,
            read,
            dig(reply, int, "usage", "completion_tokens"),
            unusable,
            cut="the reply was cut off (length)" * (finish == "length"),
        )


def _was_truncated(prompt: str, read: int) -> bool:
    """This API cannot forbid it. The signs are fewer tokens than words, or exactly a window's worth."""
    return 500 < read < len(prompt.split()) or (
        read in _USUAL_WINDOWS and read < len(prompt) // BYTES_PER_TOKEN
    )
