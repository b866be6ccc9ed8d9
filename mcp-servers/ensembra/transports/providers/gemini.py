"""Google's Gemini Developer API, through `generateContent`."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import quote

from ensembra.cancel import Cancel
from ensembra.store.config.settings import of_role
from ensembra.transports.core import address
from ensembra.transports.core.fit_prompt import trimmed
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
from ensembra.transports.providers.gemini_models import LADDER, LIGHT_THINKING, RETIRED

GOOGLE = "https://generativelanguage.googleapis.com"
BASE_URL = "GOOGLE_GEMINI_BASE_URL"
FREE_TIER = "On Gemini's free tier, what is sent may be read by people and used for training."
AT_GOOGLE = Destination("gemini", f"Google's Gemini API. {FREE_TIER}")
_KEYS = ("ENSEMBRA_GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY")
_KEYWORDS = (
    "type",
    "properties",
    "required",
    "additionalProperties",
    "enum",
    "items",
    "minItems",
    "description",
)
_MAX_PAGES = 20
_DAY = 86_400


def _base() -> address.Address:
    return address.parse(os.environ.get(BASE_URL, "").strip() or GOOGLE, BASE_URL)


def other_party() -> Destination | None:
    """A proxy on this machine still leads to Google. Any other address needs a consent of its own."""
    place = _base().destination("a stand-in for Gemini, which also gets your key,")
    return (
        place._replace(warning=f"{place.warning} {FREE_TIER}")
        if place and place.name != GOOGLE
        else None
    )


class Gemini(Link):
    name = "gemini"
    reads_schema = True

    def _server(self) -> Server:
        if not self.settings["gemini.enabled"]:
            raise NotSetUp("switched off by gemini.enabled")
        key = next(
            filter(None, (os.environ.get(name, "").strip().strip("\"'") for name in _KEYS)), ""
        )
        if not key:
            raise NotSetUp("no key. Set GEMINI_API_KEY, or the plugin's Gemini option")
        return Server(
            _base(), {"x-goog-api-key": key, "X-Server-Timeout": str(self.patience.seconds)}
        )

    def destination(self) -> Destination:
        self._server()
        return other_party() or AT_GOOGLE

    def account(self) -> str:
        return "Google"

    def wanted(self, role: str) -> str:
        chosen = (
            of_role(self.settings, role, "gemini_model")
            or self.settings["gemini.model"]
            or next(iter(LADDER))
        )
        return str(chosen).strip().removeprefix("models/")

    def models(self) -> list[str]:
        return self.once("models", self._listed)

    def _listed(self) -> list[str]:
        names: list[str] = []
        token = ""
        for _ in range(_MAX_PAGES):
            try:
                page = self._server().look_up(
                    "/v1/models?pageSize=1000" + f"&pageToken={quote(token)}" * bool(token)
                )
            except Refusal as refusal:
                raise _about_the_account(refusal) or refusal from None
            for model in dig(page, list, "models"):
                if "generateContent" in (
                    dig(model, list, "supportedGenerationMethods") or ["generateContent"]
                ):
                    names.append(dig(model, str, "name").removeprefix("models/"))
            token = dig(page, str, "nextPageToken")
            if not token:
                break
        return names

    def ladder(self, role: str) -> list[str]:
        wanted, rungs = self.wanted(role), list(LADDER)
        rungs = rungs[rungs.index(wanted) :] if wanted in rungs else [wanted, *rungs[1:]]
        try:
            offered = self.models()
        except Fault as fault:
            if fault.then is Then.REST_LINK and not isinstance(fault, Refusal):
                raise
            offered = []  # a gateway may serve calls and no list; the first call will tell
        usable = [model for model in rungs if model in offered or _is_alias(model) or not offered]
        if not usable:
            raise Fault(f"{_not_offered(wanted)}. Set gemini.model to one of: {some_of(offered)}")
        return usable

    def caution(self, role: str) -> str:
        wanted, first = self.wanted(role), self.ladder(role)[0]
        return f"{_not_offered(wanted)}, so {first} stands in. Set gemini.model to choose." * (
            first != wanted
        )

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        # Wide array bounds make a schema too complex for the service, and add nothing that we do not check.
        schema = trimmed(
            request.schema,
            lambda word, value: word in _KEYWORDS or (word == "maxItems" and value <= 8),
        )
        config: dict[str, Any] = {
            "responseMimeType": "application/json",
            "responseJsonSchema": schema,
        }
        if model in LADDER:
            level = LIGHT_THINKING if request.light else LADDER[model]
            config["thinkingConfig"] = {"thinking_level": level}
        body = {
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "store": False,
            "generationConfig": config,
        }
        path = f"/{'v1beta' if _is_alias(model) else 'v1'}/models/{quote(model, safe='')}:generateContent"
        try:
            return _read(self._server().exchange(path, body, self.patience, cancel), model)
        except Refusal as refusal:
            raise (
                _about_the_account(refusal) or _about_the_model(refusal, model) or refusal
            ) from None


def _is_alias(model: str) -> bool:
    """These exist only in the beta API, so the stable one does not list them."""
    return model.endswith("-latest")


def _not_offered(model: str) -> str:
    return (
        f"{model} is retired"
        if model.startswith(RETIRED)
        else f"{model} is not offered to this key"
    )


def _read(reply: Any, model: str) -> Reply:
    parts = dig(reply, list, "candidates", 0, "content", "parts")
    finish, blocked = (
        dig(reply, str, "candidates", 0, "finishReason"),
        dig(reply, str, "promptFeedback", "blockReason"),
    )
    if blocked:
        unusable = f"the prompt was blocked ({blocked})"
    elif finish in ("MAX_TOKENS", "CONTINUATION") or (parts and not finish):
        unusable = f"the reply was cut off ({finish or 'no finish reason'})"
    else:
        unusable = f"the reply was blocked or stopped ({finish})" * (finish not in ("STOP", ""))
    used = dig(reply, dict, "usageMetadata")
    return Reply(
        "".join(dig(part, str, "text") for part in parts if not dig(part, bool, "thought")),
        dig(reply, str, "modelVersion") or model,  # a retired id can be served by another model
        dig(used, int, "promptTokenCount"),
        dig(used, int, "candidatesTokenCount") + dig(used, int, "thoughtsTokenCount"),
        unusable,
    )


def _about_the_account(refusal: Refusal) -> Fault | None:
    reasons = [dig(detail, str, "reason") for detail in dig(refusal.body, list, "error", "details")]
    about_the_key = refusal.status in (400, 403) and "API key" in refusal.message
    if "API_KEY_INVALID" in reasons or refusal.status == 401 or about_the_key:
        name = next(name for name in _KEYS if os.environ.get(name, "").strip())
        where = "the plugin's Gemini option" if name == _KEYS[0] else name
        reason = f"the key is not valid. Put a new one from Google AI Studio in {where}"
    elif refusal.status == 402:
        reason = "the account's credit is used up. Add credit in Google AI Studio"
    elif dig(refusal.body, str, "error", "status") == "FAILED_PRECONDITION":
        reason = "Gemini is not open to this region without billing"
    elif refusal.status == 403:
        reason = "the key lacks permission. Check its restrictions in Google AI Studio"
    else:
        return None
    return Fault(f"{reason} ({refusal})", Then.REST_LINK)


def _about_the_model(refusal: Refusal, model: str) -> Fault | None:
    if refusal.status == 404:
        return Fault(f"{model} is retired, or closed to this key (HTTP 404)", Then.REST_MODEL, _DAY)
    if refusal.status != 429:
        return None
    details = dig(refusal.body, list, "error", "details")
    quotas = " ".join(
        dig(broken, str, "quotaId")
        for detail in details
        for broken in dig(detail, list, "violations")
    )
    # These two come with a retry delay like any other, and waiting would not help.
    if re.search(r"limit: 0\b(?!\.\d)", refusal.message):
        return Fault(f"this key has no quota for {model} (HTTP 429)", Then.REST_MODEL, _DAY)
    if re.search("PerDay|Daily", quotas):
        return Fault(f"the daily quota for {model} is used up (HTTP 429)", Then.REST_MODEL, _DAY)
    hints = " ".join(
        [*(f"retry in {dig(detail, str, 'retryDelay')}" for detail in details), refusal.message]
    )
    delay = re.search(r"retry in (\d{1,6}(?:\.\d+)?)(m?)s", hints)
    wait = (
        float(delay[1]) / (1000 if delay[2] else 1)
        if delay
        else refusal.wait or 60 * ("PerMinute" in quotas)
    )
    kind = "per-minute quota" if "PerMinute" in quotas else "rate limit"
    return Fault(f"the {kind} for {model} was reached (HTTP 429)", Then.RETRY, wait)
