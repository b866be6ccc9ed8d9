"""Turns Gemini's HTTP errors into faults that say what to do, and how long to wait."""

from __future__ import annotations

import re

from ensembra.transports.core.link import Fault, Then, dig
from ensembra.transports.core.refusal import (
    BAD_REQUEST,
    FORBIDDEN,
    NOT_FOUND,
    PAYMENT_REQUIRED,
    TOO_MANY_REQUESTS,
    UNAUTHORIZED,
    Refusal,
)

_MINUTE = 60
_DAY = 86_400


def account_fault(refusal: Refusal, key_source: str) -> Fault | None:
    """Returns the fault, if the refusal is about the key or its account, and so any model."""
    if _is_about_the_key(refusal):
        reason = f"the key is not valid. Put a new one from Google AI Studio in {key_source}"
    elif refusal.status == PAYMENT_REQUIRED:
        reason = "the account's credit is used up. Add credit in Google AI Studio"
    elif dig(refusal.body, str, "error", "status") == "FAILED_PRECONDITION":
        reason = "Gemini is not open to this region without billing"
    elif refusal.status == FORBIDDEN:
        reason = "the key lacks permission. Check its restrictions in Google AI Studio"
    else:
        return None
    return Fault(f"{reason} ({refusal})", Then.REST_LINK)


def model_fault(refusal: Refusal, model: str) -> Fault | None:
    """Returns the fault, if the refusal is about this one model or its quota."""
    if refusal.status == NOT_FOUND:
        return Fault(f"{model} is retired, or closed to this key (HTTP 404)", Then.REST_MODEL, _DAY)
    if refusal.status != TOO_MANY_REQUESTS:
        return None
    quotas = _exceeded_quotas(refusal)
    # These two come with a retry delay like any other, and waiting would not help.
    if re.search(r"limit: 0\b(?!\.\d)", refusal.message):
        return Fault(f"this key has no quota for {model} (HTTP 429)", Then.REST_MODEL, _DAY)
    if re.search("PerDay|Daily", quotas):
        return Fault(f"the daily quota for {model} is used up (HTTP 429)", Then.REST_MODEL, _DAY)
    per_minute = "PerMinute" in quotas
    limit = "per-minute quota" if per_minute else "rate limit"
    wait = _seconds_to_wait(refusal, per_minute)
    return Fault(f"the {limit} for {model} was reached (HTTP 429)", Then.RETRY, wait)


def _is_about_the_key(refusal: Refusal) -> bool:
    if refusal.status == UNAUTHORIZED or "API_KEY_INVALID" in _from_details(refusal, "reason"):
        return True
    return refusal.status in (BAD_REQUEST, FORBIDDEN) and "API key" in refusal.message


def _from_details(refusal: Refusal, field: str) -> list[str]:
    """Returns one field of each of the error's details."""
    return [dig(detail, str, field) for detail in dig(refusal.body, list, "error", "details")]


def _exceeded_quotas(refusal: Refusal) -> str:
    """Returns the ids of the quotas that the error names, with spaces between them."""
    ids = []
    for detail in dig(refusal.body, list, "error", "details"):
        for violation in dig(detail, list, "violations"):
            ids.append(dig(violation, str, "quotaId"))
    return " ".join(ids)


def _seconds_to_wait(refusal: Refusal, per_minute: bool) -> float:
    """Returns the delay in the error's details, or else in its message, or else in its header."""
    hints = [f"retry in {delay}" for delay in _from_details(refusal, "retryDelay")]
    stated = re.search(
        r"retry in (?P<number>\d{1,6}(?:\.\d+)?)(?P<unit>m?s)", " ".join([*hints, refusal.message])
    )
    if stated:
        number = float(stated["number"])
        return number / 1000 if stated["unit"] == "ms" else number
    if refusal.wait:
        return refusal.wait
    return _MINUTE if per_minute else 0
