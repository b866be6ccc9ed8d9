"""Ollama's own API, set so that it refuses a long prompt instead of cutting it."""

from __future__ import annotations

import os
import re
import socket
from typing import Any

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.store.config.declarations import SETTINGS
from ensembra.store.config.settings import of_role
from ensembra.transports.core import address
from ensembra.transports.core.fit_prompt import answer_tokens, for_grammar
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

PORT = 11_434
CLOUD = Destination("ollama-cloud", "Ollama's cloud, by way of your Ollama server.")
_OLDEST = (0, 12, 6)  # earlier versions ignore `truncate` and `shift`
_KNOCK_SECONDS = 0.08  # loopback accepts at once, but Windows takes two seconds to refuse


def is_cloud_name(model: str) -> bool:
    return re.search(r":(?:.*-)?cloud$", model.lower()) is not None


def _tagged(model: str) -> str:
    return (model if ":" in model.rpartition("/")[2] else f"{model}:latest").lower()


class Ollama(Link):
    name = "ollama"
    queues = True

    def _server(self) -> Server:
        if not self.settings["ollama.enabled"]:
            raise NotSetUp("switched off by ollama.enabled")
        chosen = self.settings["ollama.endpoint"].strip()
        source = "ollama.endpoint" if chosen else "OLLAMA_HOST"
        return Server(address.parse(chosen or os.environ.get(source, ""), source, PORT), {})

    def destination(self) -> Destination | None:
        return self._server().address.destination("the Ollama server")

    def onward(self, model: str) -> Destination | None:
        host = dig(
            self._installed(), str, _tagged(model), "remote_host"
        )  # a stub can have any name
        if not host:
            return CLOUD if is_cloud_name(model) else None
        place = address.parse(host, f"the remote host of {model}")
        return (
            CLOUD
            if place.host == "ollama.com"
            else Destination(place.origin, f"{place.origin}, which serves {model}.")
        )

    def account(self) -> str:
        return f"the server at {self._server().address.origin}"

    def wanted(self, role: str) -> str:
        return str(
            of_role(self.settings, role, "ollama_model") or self.settings["ollama.model"]
        ).strip()

    def models(self) -> list[str]:
        return [dig(entry, str, "name") for entry in self._installed().values()]

    def _installed(self) -> Json:
        return self.once("tags", self._tags)

    def _tags(self) -> Json:
        server = self._server()
        if server.address.is_loopback:
            try:
                socket.create_connection(
                    (server.address.host, server.address.port), _KNOCK_SECONDS
                ).close()
            except (OSError, ValueError):
                chosen = any(
                    self.settings[key] != SETTINGS[key].default
                    for key in ("ollama.endpoint", "ollama.model")
                )
                reason = f"not running: nothing listens at {server.address.origin}. Start it with `ollama serve`"
                raise (Fault if chosen else NotSetUp)(reason) from None
        return {
            _tagged(dig(entry, str, "name")): entry
            for entry in dig(server.look_up("/api/tags"), list, "models")
        }

    def _about(self, path: str, body: Json | None = None) -> Any:
        """Empty behind a gateway that passes on only the main calls."""
        try:
            return self.once(f"{path} {body}", lambda: self._server().look_up(path, body))
        except Fault:
            return {}

    def ladder(self, role: str) -> list[str]:
        model = self.wanted(role)
        if _tagged(model) not in self._installed() and not is_cloud_name(model):
            fix = f"Run `ollama pull {model}`, or set ollama.model"
            raise Fault(f"{model} is not installed. {fix}. Installed: {some_of(self.models())}")
        version = dig(self._about("/api/version"), str, "version")
        if (0, 0, 0) < tuple(map(int, re.findall(r"[0-9]{1,9}", version)[:3])) < _OLDEST:
            raise Fault(f"version {version} cuts long prompts without a word. Update Ollama")
        return [model]

    def window(self, model: str) -> int:
        """The same for every call, since a change reloads the model and loses the cached prefix."""
        facts = dig(self._about("/api/show", {"model": model}), dict, "model_info")
        limit = dig(facts, int, f"{dig(facts, str, 'general.architecture')}.context_length")
        chosen: int = self.settings["ollama.context"]
        return min(chosen, limit) if limit > 0 else chosen

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        options = {"num_ctx": self.window(model)}
        if "thinking" not in dig(self._about("/api/show", {"model": model}), list, "capabilities"):
            options["num_predict"] = answer_tokens(
                options["num_ctx"]
            )  # or one that rambles holds up the queue
        body = {
            "model": model,
            "messages": [{"role": "user", "content": prompt}],
            "format": for_grammar(request.schema),
            "options": options,
            **dict.fromkeys(("stream", "truncate", "shift"), False),
        }
        try:
            reply = self._server().exchange("/api/chat", body, self.patience, cancel)
        except Refusal as refusal:
            if refusal.status in (403, 404) or "memory" in refusal.message:
                raise Fault(str(refusal), Then.REST_MODEL) from None
            raise
        stopped = dig(reply, str, "error") or "the model kept repeating itself, or its runner ended"
        return Reply(
            dig(reply, str, "message", "content"),
            model,
            dig(reply, int, "prompt_eval_count"),
            dig(reply, int, "eval_count"),
            unusable="" if dig(reply, bool, "done") else f"the reply was stopped: {stopped}",
            # The grammar allows spaces after the last brace, so a whole answer can end this way too.
            cut="the reply was cut off (length)" * (dig(reply, str, "done_reason") == "length"),
        )
