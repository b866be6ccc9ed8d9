"""Pools the findings of several seats, and says which of them block."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import cast, get_args

from ensembra.pipeline.model.records import Blocker, Finding, Severity
from ensembra.pipeline.model.state import Visit
from ensembra.pipeline.model.steps import Answer, Call

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # gravest first
_FEWEST_WORDS_TO_COMPARE = 8
_HOW_KNOWN = {
    "reproduced": "shown by running",
    "old-too": "shown by running, on the old code too",
    "once": "shown by running, one time in two",
    "nothing": "by reading; its probe showed nothing",
    "broken": "by reading; its probe did not work",
    "not-run": "by reading",
}
AFTER_A_REWORK = {
    "reproduced": "After the rework, its probe still showed the fault",
    "old-too": "After the rework, its probe still showed the fault",
    "once": "After the rework, its probe showed the fault one time in two",
    "nothing": "After the rework, its probe showed no fault",
    "broken": "After the rework, its probe did not work",
    "not-run": "After the rework, its probe could not be run",
}


def is_grave(finding: Finding) -> bool:
    return finding["severity"] in ("critical", "high")


def is_reproduced(finding: Finding) -> bool:
    return "probed" in finding and finding["probed"]["result"] == "reproduced"


def is_unconfirmed(finding: Finding) -> bool:
    """Returns whether the finding's own probe ran to its end, and showed nothing."""
    return "probed" in finding and finding["probed"]["result"] == "nothing"


def blocks(finding: Finding) -> bool:
    """Returns whether the finding sends work back. What running shows outranks any label."""
    if is_reproduced(finding):
        return True
    return is_grave(finding) and finding["located"] and not is_unconfirmed(finding)


def is_borne_out(finding: Finding) -> bool:
    """Returns whether code found the finding's quote, or saw its fault happen."""
    return finding["located"] or is_reproduced(finding)


def is_lost(finding: Finding) -> bool:
    """Returns whether the finding would block, if only its quote had been found."""
    return is_grave(finding) and not is_borne_out(finding)


def needs_a_better_probe(finding: Finding) -> bool:
    """Returns whether the finding's probe showed no fault, and it does not block without one."""
    is_broken = "probed" in finding and finding["probed"]["result"] == "broken"
    return is_unconfirmed(finding) or (is_broken and not blocks(finding))


def is_doubtful(finding: Finding) -> bool:
    """Returns whether code could not bear the finding out, so that its seat should look again."""
    return is_lost(finding) or needs_a_better_probe(finding)


def how_known(finding: Finding) -> str:
    """Returns, in a few words, whether the fault was seen to happen."""
    return _HOW_KNOWN[finding["probed"]["result"] if "probed" in finding else "not-run"]


def as_finding(blocker: Blocker) -> Finding | None:
    """Returns the blocker as a finding, or None for a check or a criterion, which has no place."""
    return cast(Finding, blocker) if "quote" in blocker else None


def adds_nothing(new: Blocker, known: Blocker) -> bool:
    """Returns whether `new` raises nothing that `known` did not.

    Lines move between two audits, so the quote and the words decide.
    """
    one = as_finding(new)
    other = as_finding(known)
    if one is None or other is None:
        return new.get("signature") == known.get("signature")
    quote = "".join(one["quote"].split())
    known_quote = "".join(other["quote"].split())
    return (
        one["path"] == other["path"]
        and (quote in known_quote or known_quote in quote)
        and _rank(one) >= _rank(other)
        and all(_retells(text, problem(other)) for text in _problems(one))
    )


def _rank(finding: Finding) -> int:
    return SEVERITIES.index(finding["severity"])


def _with_findings(visit: Visit) -> list[Answer]:
    return [answer for answer in visit.answers.values() if "findings" in answer.body]


def follow_up_calls(visit: Visit) -> list[Call]:
    """Returns a second call for each seat whose findings code could not all bear out."""
    calls = []
    for answer in _with_findings(visit):
        # Whoever holds a ticket could try their probes before they answered.
        needs_look = is_lost if answer.call in visit.tickets else is_doubtful
        if not answer.call.again and any(map(needs_look, answer.opinion["findings"])):
            calls.append(answer.call.follow_up)
    return calls


def pooled(visit: Visit) -> list[Finding]:
    """Returns the visit's findings with their `roles`, gravest first, and merged by line."""
    found: list[Finding] = []
    for answer in sorted(_with_findings(visit), key=lambda answer: answer.call.seat):
        corrected = _paths_in_follow_up(visit, answer.call)
        for finding in answer.opinion["findings"]:
            if not (is_doubtful(finding) and finding["path"] in corrected):
                found.append({**finding, "roles": [answer.call.role]})
    return merged(found)


def _paths_in_follow_up(visit: Visit, call: Call) -> set[str]:
    follow_up = None if call.again else visit.answers.get(call.follow_up)
    return {finding["path"] for finding in follow_up.opinion["findings"]} if follow_up else set()


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Returns the findings with those on one line made into one, blockers first.

    Each probe that reproduced a fault keeps its own finding, so that it is run after the rework.
    """
    places: dict[tuple[str, int, bool | str], Finding] = {}
    for finding in sorted(findings, key=_order):
        # A removed line and a present one can have one number, and an unlocated one means little.
        side = finding.get("removed", False) if finding["located"] else finding["quote"]
        place = (finding["path"], finding["line"], side)
        if is_reproduced(finding) and places.get(place, finding)["probe"] != finding["probe"]:
            place = (finding["path"], finding["line"], str(finding["probe"]))
        first = places.setdefault(place, {**finding, "also": []})
        first["roles"] = list(dict.fromkeys(first["roles"] + finding["roles"]))
        if blocks(finding) and _rank(finding) < _rank(first):  # the first was reproduced
            first["severity"] = finding["severity"]
        # Two seats may see two different faults in one line, so only a retelling is left out.
        for text in _problems(finding):
            if not _retells(text, problem(first)):
                first["also"].append(text)
    return list(places.values())


def _order(finding: Finding) -> tuple[bool, bool, int, str, int]:
    """Returns the key that puts first, and so keeps in a merge, what most surely blocks."""
    place = (finding["path"], finding["line"])
    return not is_reproduced(finding), not blocks(finding), _rank(finding), *place


def _retells(text: str, known: str) -> bool:
    """Returns whether the text is part of what is known, or half of its words are."""
    words = _words(text)
    is_long_enough = len(words) >= _FEWEST_WORDS_TO_COMPARE
    return text in known or (is_long_enough and len(words & _words(known)) * 2 >= len(words))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))


def describe(blocker: Blocker) -> str:
    """Returns one line for whoever must fix or read the blocker."""
    parts = [blocker["id"]] if "id" in blocker else []
    finding = as_finding(blocker)
    if finding:
        parts.append(f"{finding['severity']} {finding['path']}:{finding['line']}")
    return " ".join([*parts, problem(blocker)])


def problem(blocker: Blocker) -> str:
    return " Also: ".join(_problems(blocker))


def _problems(blocker: Blocker) -> list[str]:
    return [blocker["problem"], *blocker.get("also", ())]
