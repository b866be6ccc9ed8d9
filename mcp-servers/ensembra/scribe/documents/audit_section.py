"""What changed, and what the checks and the auditors made of it."""

from __future__ import annotations

from ensembra.json_schema import Json
from ensembra.pipeline import result
from ensembra.pipeline.audit import findings, rework, verdict
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.table import Stage
from ensembra.scribe.formats.blocks import (
    Block,
    Item,
    Line,
    Paragraph,
    Span,
    Verbatim,
    bullets,
    code,
    joined,
    mark,
    section,
    strong,
    table,
)
from ensembra.text import counted, duration

MAX_FILES = 100
OUTPUT_LINES = 20
_CHECKS = {"broken": Span("bad", "newly fails"), "failed": Span("warn", "fails")}
_DRIFT = {"unplanned": "was changed outside the plan", "untouched": "was planned and left alone"}
_SENDERS = {
    "specialists": "the specialists",
    "final": "the final auditor",
    "empty": "an empty diff",
}


def measured(state: State) -> Json:
    return state.facts.get("measure", {})


def place(finding: Json) -> Line:
    return [
        code(f"{finding['path']}:{finding['line']}"),
        " (a removed line)" if finding.get("removed") else "",
    ]


def claim(blocker: Json) -> Item:
    """A finding, or a blocker that has no place: a failing check or an unmet criterion."""
    if "path" not in blocker:
        first, _, output = blocker["problem"].partition("\n")
        return Item(first.removesuffix(":"), _tail(output))
    said: Line = [mark(blocker["severity"]), " ", place(blocker), " ", findings.problem(blocker)]
    return Item([said, f" ({', '.join(blocker['roles'])})"], _tail(blocker["quote"]))


def _tail(output: str) -> list[Block]:
    return (
        [Verbatim("\n".join(output.rstrip().splitlines()[-OUTPUT_LINES:]))]
        if output.strip()
        else []
    )


def listed(found: list[Json]) -> list[Block]:
    lost = bullets(claim(finding) for finding in found if not finding["located"])
    why = (
        [Paragraph("Their quotes are not in the code, so they are unconfirmed and cannot block.")]
        if lost
        else []
    )
    return [
        *bullets(claim(f) for f in found if f["located"]),
        *section("Not located", why, lost, level=3),
    ]


def found(state: State) -> list[Block]:
    """The blockers that ended the run are at the top already."""
    above = [
        b for b in (state.ending.detail.get("blockers", ()) if state.ending else ()) if "path" in b
    ]
    rest = [
        f
        for f in result.standing_findings(state)
        if not any(_is_repeat(f, blocker) for blocker in above)
    ]
    looked = state.mode.surveys and state.outcome == "reported"
    return section(
        "Other findings" if above else "Findings", listed(rest) or [Paragraph("None.")] * looked
    )


def _is_repeat(finding: Json, blocker: Json) -> bool:
    return all(finding[field] == blocker[field] for field in ("path", "line", "problem"))


def opinions(*visits: Visit | None) -> list[Block]:
    """Each seat's own words. A follow-up only corrects quotes, so it is left out."""
    answers = [
        a
        for visit in visits
        if visit
        for _, a in sorted(visit.answers.items(), key=lambda pair: pair[0].seat)
        if not a.call.again
    ]
    return bullets(
        [
            strong(a.call.seat),
            [" ", mark(a.body["verdict"]), " · "] if "verdict" in a.body else ": ",
            a.body["summary"],
        ]
        for a in answers
    )


def criteria(state: State) -> list[Block]:
    marks = [each._asdict() for each in verdict.criteria(state)]
    if not any(entry["evidence"] for entry in marks):
        return section(
            "Acceptance criteria", bullets([entry["text"] for entry in marks], numbered=True)
        )
    rows = [[entry["text"], mark(entry["status"]), entry["evidence"]] for entry in marks]
    return section("Acceptance criteria", table(["Criterion", "Status", "Evidence"], rows))


def file_name(file: Json) -> Line:
    return joined([code(path) for path in (file.get("old_path"), file["path"]) if path], " → ")


def line_counts(file: Json) -> str:
    return (
        f"+{file['added']:,} −{file['removed']:,}"
        if file.get("added") or file.get("removed")
        else ""
    )


def files(state: State) -> list[Block]:
    changed = measured(state).get("files", [])
    rows = [
        [file_name(file), file.get("status", ""), line_counts(file)] for file in changed[:MAX_FILES]
    ]
    rest = [Paragraph(f"…and {counted(len(changed) - MAX_FILES, 'more file')}.")] * (
        len(changed) > MAX_FILES
    )
    return [*table(["File", "Change", "Lines"], rows, figures=1), *rest]


def checks(state: State) -> list[Block]:
    facts = measured(state)
    items: list[Line | Item] = [_check(check) for check in facts.get("checks", ())]
    return bullets([*items, (facts.get("proof") or {}).get("text", "")])


def _check(check: Json) -> Item:
    status = _CHECKS.get(check["status"]) or mark(check["status"])
    took = f" ({duration(check['seconds'])})" if "seconds" in check else ""
    return Item(
        [code(check["command"]), " ", status, took],
        [] if status.style == "good" else _tail(check["output"]),
    )


def cautions(state: State) -> list[Block]:
    facts = measured(state)
    drift: list[Line] = [
        [code(entry["path"]), f" {_DRIFT[entry['kind']]} ({entry['grade']})."]
        for entry in facts.get("drift", ())
    ]
    return bullets(
        [*dict.fromkeys([*facts.get("signals", ()), *facts.get("risk", ())]), *drift[:MAX_FILES]]
    )


def assurance(state: State, level: int = 3) -> list[Block]:
    return [
        *section("Checks", checks(state), level=level),
        *section("Risk and drift", cautions(state), level=level),
    ]


def audited(state: State) -> list[Block]:
    last, final = state.last(Stage.AUDIT), state.last(Stage.FINAL)
    # A final verdict from before the last rework is about code that is gone.
    current = final if final and last and final.index > last.index else None
    return section("Audit", opinions(current, last), _reworks(state))


def _reworks(state: State) -> list[Block]:
    disputes = {dispute["id"]: dispute for dispute in verdict.disputes(state)}
    blocks: list[Block] = []
    for number, visit in enumerate(rework.reworks(state), 1):
        items = [
            Item([f"{b['id']} ", claim(b).line], _dispute(disputes.get(b["id"])))
            for b in visit.detail["blockers"]
        ]
        source = visit.detail["source"]
        by_checks = source == "specialists" and state.visits[visit.index - 1].stage is Stage.MEASURE
        sender = "the checks" if by_checks else _SENDERS[source]
        blocks += section(f"Rework {number}, sent back by {sender}", bullets(items), level=3)
    return blocks


def _dispute(dispute: Json | None) -> list[Block]:
    if not dispute:
        return []
    ruled: Line = (
        ["The finding was ", mark(dispute["ruling"]), f": {dispute['why']}"]
        if dispute["ruling"]
        else ""
    )
    return bullets([f"Disputed: {dispute['reason']}", ruled or "No ruling was given."])
