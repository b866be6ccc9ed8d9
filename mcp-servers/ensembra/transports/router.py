"""Chooses each seat's links, and makes a call through one of them."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from urllib.parse import urlsplit

from ensembra.cancel import Cancel
from ensembra.errors import InvalidAnswer
from ensembra.pipeline.brief import render
from ensembra.pipeline.steps import FINAL_AUDITOR, Json
from ensembra.store.settings import of_role
from ensembra.transports.link import Destination, Fault, Request
from ensembra.transports.wire import exchange

_MIXED = {"architect": "gemini", "security": "ollama", "qa": "ollama"}


class Router:
    def __init__(self, settings: Json, allowed: Callable[[], list[str]]) -> None:
        self._settings, self._allowed = settings, allowed
        names = ("ENSEMBRA_GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY")
        self._key = next(filter(None, map(os.environ.get, names)), "")
        host = settings["ollama.endpoint"] or os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"
        self._ollama = host if "://" in host else f"http://{host}"

    def chain(self, role: str) -> list[str]:
        profile = self._settings["profile"]
        chosen: list[str] = of_role(self._settings, role, "chain")
        if profile == "local":
            return ["ollama", "claude"]
        if chosen:
            return chosen
        if profile == "claude" or role == FINAL_AUDITOR:
            return ["claude"]
        if profile == "mixed":
            return [_MIXED[role], "claude"] if role in _MIXED else ["claude"]
        return ["gemini", "ollama", "claude"]

    def _destination(self, link: str) -> Destination | None:
        if link == "gemini" and self._key:
            return Destination("gemini", "Google's Gemini API. On the free tier, people may read it and train on it.")
        if link == "ollama" and urlsplit(self._ollama).hostname not in ("127.0.0.1", "localhost", "::1"):
            return Destination(self._ollama, f"the Ollama server at {self._ollama}.")
        return None

    def destinations(self, roles: Iterable[str]) -> list[Destination]:
        links = dict.fromkeys(link for role in roles for link in self.chain(role))
        return list(filter(None, map(self._destination, links)))

    @cached_property
    def _installed(self) -> list[str]:
        try:
            return [model["name"] for model in exchange(f"{self._ollama}/api/tags", None, 2)["models"]]
        except Fault:
            return []

    def model(self, link: str, role: str) -> str:
        return str(of_role(self._settings, role, f"{link}_model") or self._settings[f"{link}.model"] or "gemini-helium")

    def absent(self, link: str, role: str) -> str | None:
        """Why this link cannot be tried, if it cannot."""
        destination = self._destination(link)
        if destination and destination.name not in self._allowed():
            return f"not allowed; run `ensembra allow {destination.name}`"
        if link == "gemini":
            return None if self._key else "no key"
        return None if self.model(link, role) in self._installed else "its model is not available"

    def models(self, link: str) -> list[str]:
        """What a provider offers now. Raises `Fault` if it cannot be asked."""
        if link != "ollama":
            raise Fault("no list is available")
        return self._installed

    def room(self) -> int:
        """The characters of diff or source that one brief can always hold."""
        return int(self._settings["ollama.context"]) * 2 if self._installed else 120_000

    def call(self, link: str, request: Request, cancel: Cancel) -> tuple[Json, Json]:
        """The accepted answer and the record of who gave it. Raises `Fault`."""
        started, model, prompt = time.monotonic(), self.model(link, request.role), render(request.sections)
        try:
            ask = self._gemini if link == "gemini" else self._local
            text, tokens_in, tokens_out = ask(model, prompt, request.schema)
            body = request.accept(text)
        except (LookupError, InvalidAnswer) as error:
            raise Fault(f"unusable reply: {error}") from None
        cancel.check()
        spent = {"seconds": time.monotonic() - started, "tokens_in": tokens_in, "tokens_out": tokens_out}
        return body, {"link": link, "model": model, **spent}

    def _gemini(self, model: str, prompt: str, schema: Json) -> tuple[str, int, int]:
        base = os.environ.get("GOOGLE_GEMINI_BASE_URL") or "https://generativelanguage.googleapis.com"
        config = {"responseMimeType": "application/json", "responseJsonSchema": schema}
        body = {
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "store": False,
            "generationConfig": config,
        }
        url = f"{base}/v1/models/{model}:generateContent"
        reply = exchange(url, body, self._settings["timeouts.remote"], {"x-goog-api-key": self._key})
        candidate, used = reply["candidates"][0], reply["usageMetadata"]
        if candidate["finishReason"] != "STOP":
            raise Fault(f"unfinished reply ({candidate['finishReason']})")
        text = "".join(part["text"] for part in candidate["content"]["parts"] if not part.get("thought"))
        return text, used["promptTokenCount"], used["candidatesTokenCount"]

    def _local(self, model: str, prompt: str, schema: Json) -> tuple[str, int, int]:
        body = {
            "model": f"{model}:local",
            "messages": [{"role": "user", "content": prompt}],
            "format": _without_lengths(schema),
            "options": {"num_ctx": self._settings["ollama.context"]},
            **dict.fromkeys(("stream", "truncate", "shift"), False),
        }
        reply = exchange(f"{self._ollama}/api/chat", body, self._settings["timeouts.local"])
        if not reply["done"]:
            raise Fault("unfinished reply")
        return reply["message"]["content"], reply["prompt_eval_count"], reply["eval_count"]


def _without_lengths(schema: Json) -> Json:
    return {k: _without_lengths(v) if isinstance(v, dict) else v for k, v in schema.items() if k != "maxLength"}
