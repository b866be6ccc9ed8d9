"""Ollama's own API, set so that it refuses a long prompt instead of cutting it."""

from __future__ import annotations

import os
import re
import socket

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.providers import OLLAMA_CLOUD, Destination, Provider
from ensembra.store.config.declarations import SETTINGS
from ensembra.transports.core import address
from ensembra.transports.core.chat_message import text_of
from ensembra.transports.core.fit_prompt import answer_limit, answer_tokens, for_grammar
from ensembra.transports.core.link import (
    Fault,
    Link,
    Lookups,
    NotSetUp,
    Reply,
    Request,
    Then,
    Tokens,
    dig,
    some_of,
)
from ensembra.transports.core.outbound import Server
from ensembra.transports.core.refusal import FORBIDDEN, NOT_FOUND, Refusal

PORT = 11_434
_OLDEST_VERSION = (0, 12, 6)  # earlier versions ignore `truncate` and `shift`
_BUILT_FROM_SOURCE = (0, 0, 0)
_CONNECT_SECONDS = 0.08  # loopback accepts at once, but Windows takes two seconds to refuse


class Ollama(Link):
    def __init__(self, provider: Provider, settings: Json) -> None:
        super().__init__(provider, settings)
        self._lookups: Lookups[Json] = Lookups()

    def _server(self) -> Server:
        self.require_enabled()
        endpoint = self.settings["ollama.endpoint"].strip()
        if endpoint:
            return Server(address.parse(endpoint, "ollama.endpoint", PORT), {})
        return Server(address.parse(os.environ.get("OLLAMA_HOST", ""), "OLLAMA_HOST", PORT), {})

    def destination(self) -> Destination | None:
        return self._server().address.destination("the Ollama server")

    def onward(self, model: str) -> Destination | None:
        # A stub for a remote model can have any name, so the server's word comes first.
        remote_host = dig(self._installed(), str, _with_tag(model), "remote_host")
        if not remote_host:
            return OLLAMA_CLOUD if is_cloud_name(model) else None
        remote = address.parse(remote_host, f"the remote host of {model}")
        if remote.host == "ollama.com":
            return OLLAMA_CLOUD
        return Destination(remote.origin, f"{remote.origin}, which serves {model}.")

    def account(self) -> str:
        return f"the server at {self._server().address.origin}"

    def models(self) -> list[str]:
        return [dig(entry, str, "name") for entry in self._installed().values()]

    def _installed(self) -> Json:
        """Returns the server's entry for each of its models, by the name with its tag."""
        return self._lookups.once("tags", self._fetch_installed)

    def _fetch_installed(self) -> Json:
        server = self._server()
        if server.address.is_loopback:
            self._require_listener(server.address)
        entries = dig(server.look_up("/api/tags"), list, "models")
        return {_with_tag(dig(entry, str, "name")): entry for entry in entries}

    def _require_listener(self, place: address.Address) -> None:
        try:
            socket.create_connection((place.host, place.port), _CONNECT_SECONDS).close()
        except (OSError, ValueError):
            reason = f"not running: nothing listens at {place.origin}. Start it with `ollama serve`"
            if self._is_configured():
                raise Fault(reason) from None
            raise NotSetUp(reason) from None

    def _is_configured(self) -> bool:
        keys = ("ollama.endpoint", "ollama.model")
        return any(self.settings[key] != SETTINGS[key].default for key in keys)

    def _optional_lookup(self, path: str, body: Json | None = None) -> Json:
        """Returns the reply, or nothing behind a gateway that passes on only the main calls."""
        try:
            return self._lookups.once(f"{path} {body}", lambda: self._server().look_up(path, body))
        except Fault:
            return {}

    def _details_of(self, model: str) -> Json:
        return self._optional_lookup("/api/show", {"model": model})

    def ladder(self, role: str) -> list[str]:
        model = self.wanted_model(role)
        if _with_tag(model) not in self._installed() and not is_cloud_name(model):
            fix = f"Run `ollama pull {model}`, or set ollama.model"
            raise Fault(f"{model} is not installed. {fix}. Installed: {some_of(self.models())}")
        version = dig(self._optional_lookup("/api/version"), str, "version")
        if _is_too_old(version):
            raise Fault(f"version {version} cuts long prompts without a word. Update Ollama")
        return [model]

    def window(self, model: str) -> int:
        # It is the same for every call: a change reloads the model and loses the cached prefix.
        info = dig(self._details_of(model), dict, "model_info")
        architecture = dig(info, str, "general.architecture")
        limit = dig(info, int, f"{architecture}.context_length")
        chosen: int = self.settings["ollama.context"]
        return min(chosen, limit) if limit > 0 else chosen

    def parameters(self, model: str) -> int:
        return dig(self._details_of(model), int, "model_info", "general.parameter_count")

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        body = {
            "model": model,
            "messages": [{"role": "user", "content": prompt}],
            "format": for_grammar(request.enforced),
            "options": self._options(model),
            "stream": False,
            "truncate": False,
            "shift": False,
        }
        try:
            reply = self._server().exchange("/api/chat", body, self.patience, cancel)
        except Refusal as refusal:
            if refusal.status in (FORBIDDEN, NOT_FOUND) or "memory" in refusal.message:
                raise Fault(str(refusal), Then.REST_MODEL) from None
            raise
        return _read_reply(reply, model)

    def _options(self, model: str) -> dict[str, int]:
        window = self.window(model)
        is_small = self.is_small(model)
        if "thinking" not in dig(self._details_of(model), list, "capabilities"):
            return {"num_ctx": window, "num_predict": answer_limit(window, is_small)}
        if is_small:  # thinking counts against the limit
            return {"num_ctx": window, "num_predict": answer_tokens(window)}
        return {"num_ctx": window}


def is_cloud_name(model: str) -> bool:
    return re.search(r":(?:.*-)?cloud$", model.lower()) is not None


def _with_tag(model: str) -> str:
    """Returns a model's name in lower case, with the tag that Ollama assumes if there is none."""
    has_tag = ":" in model.rpartition("/")[2]
    return (model if has_tag else f"{model}:latest").lower()


def _is_too_old(version: str) -> bool:
    numbers = tuple(int(number) for number in re.findall(r"[0-9]{1,9}", version)[:3])
    return _BUILT_FROM_SOURCE < numbers < _OLDEST_VERSION


def _read_reply(reply: Json, model: str) -> Reply:
    unusable = ""
    if not dig(reply, bool, "done"):
        unusable = "the reply was stopped: the model kept repeating itself, or its runner ended"
    # The grammar allows spaces after the last brace, so a whole answer can end this way too.
    reached_limit = dig(reply, str, "done_reason") == "length"
    return Reply(
        text_of(dig(reply, dict, "message"), reached_limit),
        model,
        Tokens(input=dig(reply, int, "prompt_eval_count"), output=dig(reply, int, "eval_count")),
        unusable=unusable,
        cut="the reply was cut off (length)" if reached_limit else "",
    )


LINK = Ollama
