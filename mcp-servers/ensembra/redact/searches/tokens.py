"""Finds the tokens that their issuers give a shape of their own."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.redact import values
from ensembra.redact.found import HIDDEN, SURE, UNSURE, Certainty, Found, compiled


class _Token(NamedTuple):
    kind: str
    starts: tuple[str, ...]
    rest: str  # a pattern
    certainty: Certainty = SURE


_TOKENS = (
    _Token("Google API key", ("AIza", "AQ."), r"[\w-]{20,}"),
    _Token("Google OAuth secret", ("ya29.", "GOCSPX-"), r"[\w-]{20,}"),
    # Not in "task-", but after an escaped line break.
    _Token("API key", ("sk-",), r"(?<![a-mo-zA-Z0-9]sk-)[\w-]{20,}"),
    _Token("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}"),
    _Token("GitLab token", ("glpat-", "glrt-", "gldt-"), r"[\w-]{20,}"),
    _Token("Slack token", ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"), r"[\w-]{20,}"),
    _Token("Slack webhook", ("hooks.slack.com/services/",), r"[\w/]{20,}"),
    _Token("Discord webhook", ("discord.com/api/webhooks/",), r"\d{10,20}/[\w-]{30,}"),
    _Token("AWS access key", ("AKIA", "ASIA"), r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _Token("Stripe key", ("sk_live_", "rk_live_", "whsec_"), r"[A-Za-z0-9]{16,}"),
    _Token("Stripe test key", ("sk_test_",), r"[A-Za-z0-9]{16,}", UNSURE),
    _Token("SendGrid key", ("SG.",), r"[\w-]{22}\.[\w-]{43}"),
    _Token("PyPI token", ("pypi-AgE",), r"[\w-]{30,}"),
    _Token("private key", ("AGE-SECRET-KEY-1",), r"[A-Z0-9]{50,}"),
    _Token("Vault token", ("hvs.",), r"[\w-]{24,}"),
    _Token(
        "access token",
        ("npm_", "hf_", "gsk_", "xai-", "dop_v1_", "shpat_", "sbp_", "lin_api_", "rubygems_"),
        r"[A-Za-z0-9]{30,}",
    ),
)
# Unpacked once, because this loop runs for every string that is redacted.
_TOKEN_BY_START = {start: token for token in _TOKENS for start in token.starts}
_AMBIGUOUS_STARTS = ("sk-", "AQ.", "hvs.")  # also a CSS class, or the end of a name
_LONGEST_START = 20  # of what stands before the last dot in a start
_LONGEST_TOY_WEB_TOKEN = 80


def shaped_tokens(text: str, runs: list[tuple[int, int]]) -> Iterator[Found]:
    if not runs:
        return
    around_runs = " ".join({text[max(0, start - _LONGEST_START) : end] for start, end in runs})
    for start, token in _TOKEN_BY_START.items():
        if start in around_runs:
            yield from _tokens_from(start, token, text)
    if ":AA" in around_runs:
        for match in re.finditer(r"\d{8,10}:AA[\w-]{33}", text):
            yield Found(
                *match.span(), "Telegram token", UNSURE if values.is_stand_in(match[0]) else SURE
            )
    yield from _dotted_tokens(text, runs)
    if "eyJ" in text:
        # The later parts are optional, so that a long run without them is read only once.
        for match in re.finditer(r"eyJ[\w-]{8,}(\.[\w-]{8,}\.[\w-]{8,})?", text):
            if match[1]:  # many are public, or have long expired
                is_toy = len(match[0]) <= _LONGEST_TOY_WEB_TOKEN
                yield Found(*match.span(), "JSON web token", HIDDEN if is_toy else UNSURE)


def _dotted_tokens(text: str, runs: list[tuple[int, int]]) -> Iterator[Found]:
    """Yields signed tokens, such as Discord's, whose middle part is too short to look random."""
    for (start, end), (next_start, next_end) in zip(runs, runs[1:]):
        if text[end] == "." and compiled(r"\.[\w-]{4,15}\.").fullmatch(text, end, next_start):
            parts = (text[start:end].lstrip("+-"), text[next_start:next_end])
            if all(map(_is_token_part, parts)):
                yield Found(end - len(parts[0]), next_end, "signed token", UNSURE)


def _is_token_part(part: str) -> bool:
    is_drawing = re.fullmatch(values.DRAWING, part)
    return values.is_generated(part) and not values.is_hex(part) and not is_drawing


def _tokens_from(start: str, token: _Token, text: str) -> Iterator[Found]:
    for match in re.finditer(re.escape(start) + token.rest, text, re.ASCII):
        body = match[0].removeprefix(start)
        is_generated = values.is_generated(body)
        if start in _AMBIGUOUS_STARTS and not (
            is_generated or re.match(r"ant-|proj-|\w*\d\d", body)
        ):
            continue
        # In a long run of base64, any short start turns up by chance.
        is_inside_a_run = re.search(
            r"[A-Za-z0-9+/]{8}$", text[max(0, match.start() - 8) : match.start()]
        )
        if values.is_stand_in(body) or (is_inside_a_run and start.isalpha()):
            yield Found(*match.span(), token.kind, HIDDEN)
        else:
            is_real = is_generated or (start.isupper() and not values.is_spelt_out(body))
            yield Found(*match.span(), token.kind, token.certainty if is_real else UNSURE)
