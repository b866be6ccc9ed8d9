"""Google's Gemini Developer API, through `generateContent`."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple
from urllib.parse import quote

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.providers import GEMINI_FREE_TIER, Destination, Provider
from ensembra.transports.core import address
from ensembra.transports.core.fit_prompt import trimmed
from ensembra.transports.core.link import (
    Fault,
    Link,
    Lookups,
    NotSetUp,
    Reply,
    Request,
    Then,
    Tokens,
    counting,
    dig,
    some_of,
)
from ensembra.transports.core.outbound import Server
from ensembra.transports.core.refusal import Refusal
from ensembra.transports.providers.gemini_models import LADDER, LIGHT_THINKING, RETIRED
from ensembra.transports.providers.gemini_refusals import account_fault, model_fault

# The variables that may hold the key, strongest first, each with what the user knows it as.
_KEY_SOURCES = {
    "ENSEMBRA_GEMINI_API_KEY": "the plugin's Gemini option",
    "GOOGLE_API_KEY": "GOOGLE_API_KEY",
    "GEMINI_API_KEY": "GEMINI_API_KEY",
}
_SCHEMA_KEYWORDS = (
    "type",
    "properties",
    "required",
    "additionalProperties",
    "enum",
    "items",
    "minItems",
    "description",
)
_WIDEST_ARRAY_BOUND = 8
_MAX_PAGES = 20
_MOST_PIECES = 4  # of one reply, which the service may ask to have continued


class _Key(NamedTuple):
    secret: str
    source: str  # where the user would put a new one


class Gemini(Link):
    reads_schema = True

    def __init__(self, provider: Provider, settings: Json) -> None:
        super().__init__(provider, settings)
        self._lists: Lookups[list[str]] = Lookups()

    def _server(self) -> Server:
        self.require_enabled()
        headers = {"x-goog-api-key": _key().secret, "X-Server-Timeout": str(self.patience.seconds)}
        return Server(_base_address(self.provider), headers)

    def destination(self) -> Destination:
        self._server()  # nobody is asked to consent to a link that is not set up
        return self.detour(self.provider) or self.provider.destination

    @classmethod
    def detour(cls, provider: Provider) -> Destination | None:
        # A proxy on this machine still leads to Google. Any other address needs its own consent.
        base = _base_address(provider)
        place = base.destination("a stand-in for Gemini, which also gets your key,")
        if place is None or place.name == provider.origin:
            return None
        return Destination(place.name, f"{place.warning} {GEMINI_FREE_TIER}")

    def account(self) -> str:
        return "Google"

    def wanted_model(self, role: str) -> str:
        strongest = next(iter(LADDER))
        return (super().wanted_model(role) or strongest).removeprefix("models/")

    def models(self) -> list[str]:
        return self._lists.once("models", self._fetch_models)

    def _fetch_models(self) -> list[str]:
        names = []
        page_token = ""
        for _ in range(_MAX_PAGES):
            page = self._fetch_page(page_token)
            for model in dig(page, list, "models"):
                methods = dig(model, list, "supportedGenerationMethods")
                if not methods or "generateContent" in methods:
                    names.append(dig(model, str, "name").removeprefix("models/"))
            page_token = dig(page, str, "nextPageToken")
            if not page_token:
                break
        return names

    def _fetch_page(self, page_token: str) -> Json:
        path = "/v1/models?pageSize=1000"
        if page_token:
            path += f"&pageToken={quote(page_token)}"
        try:
            return self._server().look_up(path)
        except Refusal as refusal:
            raise account_fault(refusal, _key().source) or refusal from None

    def ladder(self, role: str) -> list[str]:
        wanted = self.wanted_model(role)
        candidates = _with_weaker_models(wanted)
        try:
            offered = self.models()
        except Fault as fault:
            if fault.then is Then.REST_LINK and not isinstance(fault, Refusal):
                raise
            offered = []
        if not offered:  # a gateway may serve calls and no list; the first call will tell
            return candidates
        usable = [model for model in candidates if model in offered or _is_beta(model)]
        if not usable:
            raise Fault(f"{_why_absent(wanted)}. Set gemini.model to one of: {some_of(offered)}")
        return usable

    def caution(self, role: str) -> str:
        wanted = self.wanted_model(role)
        first = self.ladder(role)[0]
        if first == wanted:
            return ""
        return f"{_why_absent(wanted)}, so {first} stands in. Set gemini.model to choose."

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        body = {
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "store": False,
            "generationConfig": _generation_config(model, request),
        }
        pieces: list[Reply] = []
        with counting() as counts:
            for _ in range(_MOST_PIECES):
                reply = self._generate(model, body, cancel)
                pieces.append(_read_reply(reply, model))
                counts.append(pieces[-1].tokens)
                candidate = dig(reply, dict, "candidates", 0)
                token = dig(candidate, str, "continuationToken")
                if not token or dig(candidate, str, "finishReason") != "CONTINUATION":
                    break
                body["continuationToken"] = token
        return pieces[-1]._replace(
            text="".join(piece.text for piece in pieces),
            tokens=Tokens.total(counts),
        )

    def _generate(self, model: str, body: Json, cancel: Cancel) -> Json:
        version = "v1beta" if _is_beta(model) else "v1"
        path = f"/{version}/models/{quote(model, safe='')}:generateContent"
        try:
            return self._server().exchange(path, body, self.patience, cancel)
        except Refusal as refusal:
            fault = account_fault(refusal, _key().source) or model_fault(refusal, model)
            raise fault or refusal from None


def _key() -> _Key:
    for variable, source in _KEY_SOURCES.items():
        secret = os.environ.get(variable, "").strip().strip("\"'")
        if secret:
            return _Key(secret, source)
    raise NotSetUp("no key. Set GEMINI_API_KEY, or the plugin's Gemini option")


def _base_address(provider: Provider) -> address.Address:
    chosen = os.environ.get(provider.origin_variable, "").strip()
    return address.parse(chosen or provider.origin, provider.origin_variable)


def _with_weaker_models(model: str) -> list[str]:
    """Returns the model and those below it. One that is not on the ladder takes the top place."""
    known = list(LADDER)
    place = known.index(model) if model in known else 0
    return [model, *known[place + 1 :]]


def _is_beta(model: str) -> bool:
    """Says whether the name exists only in the beta API, so that the stable one omits it."""
    is_early = re.search(r"-(?:latest$|preview\b|exp\b)", model) is not None
    return is_early and not model.startswith(RETIRED)


def _why_absent(model: str) -> str:
    if model.startswith(RETIRED):
        return f"{model} is retired"
    return f"{model} is not offered to this key"


def _generation_config(model: str, request: Request) -> Json:
    config: Json = {
        "responseMimeType": "application/json",
        "responseJsonSchema": trimmed(_with_bounds_in_words(request.enforced), _takes_keyword),
    }
    if model in LADDER:
        level = LIGHT_THINKING if request.light else LADDER[model]
        config["thinkingConfig"] = {"thinking_level": level}
    return config


def _with_bounds_in_words(schema: Json) -> Json:
    """Returns the schema with each bound that the service does not take put in a description."""
    told = dict(schema)
    if "properties" in schema:
        fields = schema["properties"].items()
        told["properties"] = {name: _with_bounds_in_words(field) for name, field in fields}
    if "items" in schema:
        told["items"] = _with_bounds_in_words(schema["items"])
    if schema.get("maxItems", 0) > _WIDEST_ARRAY_BOUND:
        bound = f"At most {schema['maxItems']} items."
        told["description"] = f"{schema.get('description', '')} {bound}".lstrip()
    return told


def _takes_keyword(keyword: str, value: Any) -> bool:
    # Wide array bounds make a schema too complex for the service, and we check them ourselves.
    return keyword in _SCHEMA_KEYWORDS or (keyword == "maxItems" and value <= _WIDEST_ARRAY_BOUND)


def _read_reply(reply: Json, model: str) -> Reply:
    parts = dig(reply, list, "candidates", 0, "content", "parts")
    usage = dig(reply, dict, "usageMetadata")
    return Reply(
        "".join(dig(part, str, "text") for part in parts if not dig(part, bool, "thought")),
        dig(reply, str, "modelVersion") or model,  # a retired id can be served by another model
        Tokens(
            input=dig(usage, int, "promptTokenCount"),
            output=dig(usage, int, "candidatesTokenCount") + dig(usage, int, "thoughtsTokenCount"),
            cache_read=dig(usage, int, "cachedContentTokenCount"),
        ),
        unusable=_why_unusable(reply, has_parts=bool(parts)),
    )


def _why_unusable(reply: Json, has_parts: bool) -> str:
    blocked = dig(reply, str, "promptFeedback", "blockReason")
    if blocked:
        return f"the prompt was blocked ({blocked})"
    finish = dig(reply, str, "candidates", 0, "finishReason")
    if finish in ("MAX_TOKENS", "CONTINUATION") or (has_parts and not finish):
        return f"the reply was cut off ({finish or 'no finish reason'})"
    if finish not in ("STOP", ""):
        return f"the reply was blocked or stopped ({finish})"
    return ""


LINK = Gemini
