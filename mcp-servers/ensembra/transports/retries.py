"""One call through one link: its retries, its steps down the ladder and its one repair."""

from __future__ import annotations

import random
import re
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import InvalidAnswer
from ensembra.json_schema import Json
from ensembra.pipeline.model.records import By
from ensembra.pipeline.usage import CHARS_PER_TOKEN
from ensembra.text import one_line
from ensembra.transports.core.fit_prompt import Prompt, prompt_for
from ensembra.transports.core.link import Fault, Link, Reply, Request, Then
from ensembra.transports.core.outbound import json_object
from ensembra.transports.core.refusal import Refusal

RETRIES = 2
BACKOFF_SECONDS = 0.4
SHORT_WAIT = 20  # for anything longer, the next model or link is quicker
REST_SECONDS = 600
_JITTER = (0.5, 1.5)  # keeps a round's seats from coming back at the same instant
_SHRINK_FACTOR = 0.7
_LONGEST_MODEL_NAME = 80
_LEADING_THOUGHT = r"(?s)\A\s*<think>.*?</think>"
_WHOLE_LINK = ""  # in place of a model's name


class Answer(NamedTuple):
    body: Json  # as `Request.accept` returned it
    by: By


class _Rest(NamedTuple):
    until: float  # on the monotonic clock
    reason: str


class Breaker:
    """What has failed lately on one link, so that other seats do not pay to find out."""

    def __init__(self) -> None:
        self._rests: dict[str, _Rest] = {}

    def trip(self, model: str, fault: Fault) -> None:
        """Rests the model, or the whole link if the fault calls for that."""
        resting = _WHOLE_LINK if fault.then is Then.REST_LINK else model
        seconds = max(fault.wait or REST_SECONDS, SHORT_WAIT)
        self._rests[resting] = _Rest(time.monotonic() + seconds, str(fault))

    def first_awake(self, ladder: list[str]) -> str:
        """Returns the first model that is not resting. Raises `Fault` if they all are."""
        now = time.monotonic()
        # It is copied because another seat's thread may trip the breaker meanwhile.
        rests = {name: rest for name, rest in self._rests.copy().items() if rest.until > now}
        if _WHOLE_LINK not in rests:
            for model in ladder:
                if model not in rests:
                    return model
        rest = rests.get(_WHOLE_LINK) or rests[ladder[-1]]
        raise Fault(f"not tried again after: {rest.reason}")


class Attempts:
    """The attempts at one call, each chosen in the light of the fault before it."""

    def __init__(self, link: Link, breaker: Breaker, request: Request, cancel: Cancel) -> None:
        self._link = link
        self._breaker = breaker
        self._request = request
        self._cancel = cancel
        self._started = time.monotonic()
        self._faults: Counter[Then] = Counter()
        # A model's rest can end while the next is tried, and a call must not circle.
        self._abandoned_models: set[str] = set()

    def answer(self, next_model: Callable[[], str]) -> Answer:
        """Returns the first accepted answer, or raises the last fault.

        `next_model` raises `Fault` once nothing more may be tried.
        """
        while True:
            model = next_model()
            if not self._link.takes_narrower:
                self._request = self._request._replace(narrower=None)
            by = self._new_record(model)
            try:
                return Answer(self._attempt(model, by), by)
            except Fault as fault:
                fault.by = by
                pause = self._recover(model, fault, by)
                if not self._can_go_on(next_model):
                    raise
                if self._request.setback:
                    self._request.setback(fault)
            self._cancel.sleep(pause)

    def _new_record(self, model: str) -> By:
        name = self._link.provider.recorded_as or self._link.provider.name
        return By(link=name, model=model, seconds=0, tokens_in=0, tokens_out=0)

    def _can_go_on(self, next_model: Callable[[], str]) -> bool:
        try:
            return next_model() not in self._abandoned_models
        except Fault:
            return False

    def _prompt(self, model: str) -> Prompt:
        return prompt_for(
            self._request,
            with_schema=not self._link.reads_schema,
            window=self._link.window(model),
            share=_SHRINK_FACTOR ** self._faults[Then.SHRINK],
        )

    def _attempt(self, model: str, by: By) -> Json:
        """Asks the model once and returns its answer. Fills in `by`, even when it raises."""
        prompt = self._prompt(model)
        if prompt.dropped:
            by["dropped"] = prompt.dropped
        started = time.monotonic()
        try:
            reply = self._link.ask(model, prompt.text, self._request, self._cancel)
        except Fault as fault:
            fault.tokens.write_into(by)
            raise
        finally:
            by["seconds"] = round(time.monotonic() - started, 2)
        by["model"] = one_line(reply.model, _LONGEST_MODEL_NAME)
        _record_tokens(by, prompt.text, reply)
        return self._accept(reply)

    def _accept(self, reply: Reply) -> Json:
        if reply.unusable or not reply.text.strip():
            raise Fault(reply.unusable or reply.cut or "the reply was empty")
        # Only spaces may have been lost. An object amid other text may be a draft.
        if reply.cut and not json_object(re.sub(_LEADING_THOUGHT, "", reply.text)):
            raise Fault(reply.cut)
        try:
            return self._request.accept(reply.text)
        except InvalidAnswer as error:
            if reply.cut:
                raise Fault(reply.cut) from None
            if self._request.complaint:
                raise Fault(f"still invalid after a repair: {error}") from None
            raise Fault(str(error), Then.REPAIR) from None

    def _recover(self, model: str, fault: Fault, by: By) -> float:
        """Readies the next attempt, and returns the seconds to wait before it.

        Raises the fault if no further attempt can help.
        """
        if self._request.narrower and isinstance(fault, Refusal) and fault.may_be_about_the_schema:
            self._link.takes_narrower = False
            return 0
        self._faults[fault.then] += 1
        count = self._faults[fault.then]
        if fault.then is Then.MOVE_ON:
            raise fault
        if fault.then is Then.REPAIR:
            self._request = self._request._replace(complaint=str(fault))
        elif fault.then is Then.SHRINK:
            if count > RETRIES or self._prompt(model).dropped == by.get("dropped", []):
                raise fault
        elif fault.then is Then.RETRY and count <= RETRIES and self._can_wait(fault.wait):
            return fault.wait + BACKOFF_SECONDS * count * random.uniform(*_JITTER)
        else:
            self._breaker.trip(model, fault)
            self._abandoned_models.add(model)
        return 0

    def _can_wait(self, seconds: float) -> bool:
        return seconds <= SHORT_WAIT and self._link.patience.seconds_left(self._started) > 0


def _record_tokens(by: By, prompt: str, reply: Reply) -> None:
    """Writes the provider's counts into the record, or an estimate if it gave none."""
    if reply.tokens.input > 0 or not reply.text:
        reply.tokens.write_into(by)
    else:
        by["tokens_in"] = len(prompt) // CHARS_PER_TOKEN
        by["tokens_out"] = len(reply.text) // CHARS_PER_TOKEN
        by["estimated"] = True
