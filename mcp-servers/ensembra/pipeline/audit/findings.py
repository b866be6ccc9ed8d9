"""Pools the findings of several seats, and says which of them block."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ensembra.json_schema import Json
from ensembra.pipeline.model.state import Visit
from ensembra.pipeline.model.steps import Call

SEVERITIES = ("critical", "high", "medium", "low")


def is_grave(finding: Json) -> bool:
    return finding["severity"] in SEVERITIES[:2]


def blocks(finding: Json) -> bool:
    return is_grave(finding) and bool(finding["located"])


def same(one: Json, other: Json) -> bool:
    """Whether `one` raises nothing that `other` did not. Lines move, so the quote and the words decide."""
    if "signature" in one or "signature" in other:
        return one.get("signature") == other.get("signature")
    first, second = ("".join(finding["quote"].split()) for finding in (one, other))
    return (
        one["path"] == other["path"]
        and (first in second or second in first)
        and SEVERITIES.index(one["severity"]) >= SEVERITIES.index(other["severity"])
        and all(_retells(text, problem(other)) for text in [one["problem"], *one.get("also", ())])
    )


def second_calls(visit: Visit) -> list[Call]:
    """A grave finding whose quote was not found is asked for once more."""
    return [
        answer.call._replace(again=True)
        for answer in visit.answers.values()
        if not answer.call.again
        and any(is_grave(f) and not f["located"] for f in answer.body["findings"])
    ]


def pooled(visit: Visit) -> list[Json]:
    """The visit's findings, gravest first. Each has `roles`; those on one line become one."""
    found = []
    for seat in sorted(visit.answers):
        answer = visit.answers[seat]
        corrected = visit.body(answer.call._replace(again=True)) if not answer.call.again else None
        replaced = {f["path"] for f in (corrected or {}).get("findings", ())}
        for finding in answer.body.get("findings", ()):
            if finding["located"] or not (is_grave(finding) and finding["path"] in replaced):
                found.append({**finding, "roles": [answer.call.role]})
    return merged(found)


def merged(findings: Iterable[Json]) -> list[Json]:
    places: dict[tuple[object, ...], Json] = {}
    for finding in sorted(
        findings, key=lambda f: (SEVERITIES.index(f["severity"]), f["path"], f["line"])
    ):
        spot = finding.get("removed", False) if finding["located"] else finding["quote"]
        first = places.setdefault((finding["path"], finding["line"], spot), {**finding, "also": []})
        first["roles"] = list(dict.fromkeys(first["roles"] + finding["roles"]))
        # Two seats may see two different faults in one line, so only a retelling is left out.
        for text in [finding["problem"], *finding.get("also", ())]:
            first["also"] += [] if _retells(text, problem(first)) else [text]
    return list(places.values())


def _retells(text: str, known: str) -> bool:
    new, old = (set(re.findall(r"\w{3,}", one.lower())) for one in (text, known))
    return text in known or (len(new) >= 8 and len(new & old) * 2 >= len(new))


def describe(blocker: Json) -> str:
    """One line for whoever must fix or read it."""
    where = (
        f"{blocker['severity']} {blocker['path']}:{blocker['line']} " if "path" in blocker else ""
    )
    label = f"{blocker['id']} " if "id" in blocker else ""
    return label + where + problem(blocker)


def problem(blocker: Json) -> str:
    return " Also: ".join([blocker["problem"], *blocker.get("also", ())])
