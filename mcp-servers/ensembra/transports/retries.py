"""One call through one link: retries, steps down the ladder and the one repair, with a breaker that seats share."""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Callable

from ensembra.cancel import Cancel
from ensembra.errors import InvalidAnswer
from ensembra.json_schema import Json
from ensembra.pipeline.usage import CHARS_PER_TOKEN
from ensembra.text import one_line
from ensembra.transports.core.fit_prompt import prompt_for
from ensembra.transports.core.link import Fault, Link, Reply, Request, Then

RETRIES = 2
BACKOFF_SECONDS = 0.4
SHORT_WAIT = 20  # for anything longer, the next model or link is quicker
REST_SECONDS = 600
_SHRINK = 0.7
_WHOLE_LINK = ""


class Breaker:
    """What has failed lately on one link, so that other seats do not pay to find out."""

    def __init__(self) -> None:
        self._resting: dict[str, tuple[float, str]] = {}

    def trip(self, model: str, fault: Fault) -> None:
        part = _WHOLE_LINK if fault.then is Then.REST_LINK else model
        self._resting[part] = (
            time.monotonic() + max(fault.wait or REST_SECONDS, SHORT_WAIT),
            str(fault),
        )

    def first_awake(self, ladder: list[str]) -> str:
        reasons = {
            part: reason
            for part, (until, reason) in self._resting.copy().items()
            if until > time.monotonic()
        }
        awake = [model for model in ladder if model not in reasons and _WHOLE_LINK not in reasons]
        if not awake:
            raise Fault(f"not tried again after: {reasons.get(_WHOLE_LINK) or reasons[ladder[-1]]}")
        return awake[0]


class Attempts:
    def __init__(self, link: Link, breaker: Breaker, request: Request, cancel: Cancel) -> None:
        self._link, self._breaker, self._request, self._cancel = link, breaker, request, cancel
        self._started = time.monotonic()
        self._counts: Counter[Then] = Counter()
        self._left: set[str] = (
            set()
        )  # a model's rest can end while the next is tried, and a call must not circle

    def answer(self, next_model: Callable[[], str]) -> tuple[Json, Json]:
        """`next_model` raises `Fault` once nothing more may be tried."""
        model = next_model()
        while True:
            by: Json = {
                "link": self._link.name,
                "model": model,
                "seconds": 0,
                "tokens_in": 0,
                "tokens_out": 0,
            }
            try:
                return self._attempt(model, by), by
            except Fault as fault:
                fault.by = by
                pause = self._recover(model, fault)
                if not self._can_go_on(next_model):
                    raise
                if self._request.setback:
                    self._request.setback(fault)
            self._cancel.sleep(pause)
            model = next_model()

    def _can_go_on(self, next_model: Callable[[], str]) -> bool:
        try:
            return next_model() not in self._left
        except Fault:
            return False

    def _prompt(self, model: str) -> tuple[str, list[str]]:
        share = _SHRINK ** self._counts[Then.SHRINK]
        return prompt_for(
            self._request, not self._link.reads_schema, self._link.window(model), share
        )

    def _attempt(self, model: str, by: Json) -> Json:
        prompt, dropped = self._prompt(model)
        if dropped:
            by["dropped"] = dropped
        started = time.monotonic()
        try:
            reply = self._link.ask(model, prompt, self._request, self._cancel)
        finally:
            by["seconds"] = round(time.monotonic() - started, 2)
        by.update(model=one_line(reply.model, 80), **_tokens(prompt, reply))
        if reply.unusable or not reply.text.strip():
            raise Fault(reply.unusable or reply.cut or "the reply was empty")
        try:
            return self._request.accept(reply.text)
        except InvalidAnswer as error:
            if reply.cut or self._request.complaint:
                raise Fault(reply.cut or f"still invalid after a repair: {error}") from None
            raise Fault(str(error), Then.REPAIR) from None

    def _recover(self, model: str, fault: Fault) -> float:
        """Readies the next attempt and gives the seconds to wait before it, or raises the fault if none can help."""
        self._counts[fault.then] += 1
        count = self._counts[fault.then]
        if fault.then is Then.REPAIR:
            self._request = self._request._replace(complaint=str(fault))
        elif fault.then is Then.SHRINK:
            if count > RETRIES or self._prompt(model)[1] == fault.by.get("dropped", []):
                raise fault
        elif fault.then is Then.MOVE_ON:
            raise fault
        elif (
            fault.then is Then.RETRY
            and count <= RETRIES
            and fault.wait <= SHORT_WAIT
            and self._has_time()
        ):
            # The jitter keeps a round's seats from coming back at the same instant.
            return fault.wait + BACKOFF_SECONDS * count * random.uniform(0.5, 1.5)
        else:
            self._breaker.trip(model, fault)
            self._left.add(model)
        return 0

    def _has_time(self) -> bool:
        return self._link.patience.left(self._started) > 0


def _tokens(prompt: str, reply: Reply) -> Json:
    if reply.tokens_in > 0 or not reply.text:
        return {"tokens_in": max(0, reply.tokens_in), "tokens_out": max(0, reply.tokens_out)}
    sizes = {
        "tokens_in": len(prompt) // CHARS_PER_TOKEN,
        "tokens_out": len(reply.text) // CHARS_PER_TOKEN,
    }
    return {**sizes, "estimated": True}
