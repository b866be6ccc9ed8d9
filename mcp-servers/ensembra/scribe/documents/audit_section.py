"""What changed, and what the checks and the auditors made of it."""

from __future__ import annotations

from typing import Literal

from ensembra.pipeline import result
from ensembra.pipeline.audit import checks, findings, requirements, rework, verdict
from ensembra.pipeline.model.checks import Check, CheckFacts
from ensembra.pipeline.model.facts import ChangedFile, MeasureFacts
from ensembra.pipeline.model.records import Blocker, Dispute, Finding, ReworkSource
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import Answer
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.scribe.formats.blocks import (
    Block,
    Item,
    Line,
    Paragraph,
    Span,
    Verbatim,
    badge,
    bullets,
    code,
    joined,
    prose,
    section,
    strong,
    table,
)
from ensembra.text import and_more, counted, duration

_MOST_FILES = 100
_MOST_LINES_OF_OUTPUT = 20
_DRIFT = {"unplanned": "was changed outside the plan", "untouched": "was planned and left alone"}
_SENDERS: dict[ReworkSource, str] = {
    "specialists": "the specialists",
    "final": "the final auditor",
    "empty": "an empty diff",
}


def measured_files(state: State) -> list[ChangedFile]:
    """Returns the files of the change, which are none until it has been measured."""
    measure = state.facts.get("measure")
    return measure["files"] if measure else []


def open_blockers(state: State) -> list[Blocker]:
    """Returns what a failed run failed on."""
    finished = result.of(state)
    return finished.blockers if finished else []


def blocker_item(blocker: Blocker) -> Item:
    """Returns a finding over its quote, or a failing check or unmet criterion over its output."""
    finding = findings.as_finding(blocker)
    if finding:
        return Item(finding_line(finding), [*_last_lines(finding["quote"]), *_probe(finding)])
    first_line, _, output = blocker["problem"].partition("\n")
    return Item(first_line.removesuffix(":"), _last_lines(output))


def finding_line(finding: Finding) -> Line:
    """Returns how grave a finding is, where it is, what is wrong, and who says so."""
    return [
        badge(finding["severity"]),
        " ",
        code(f"{finding['path']}:{finding['line']}"),
        " (a removed line) " if finding.get("removed") else " ",
        findings.problem(finding),
        f" ({', '.join(finding['roles'])}; {findings.how_known(finding)})",
    ]


def _probe(finding: Finding) -> list[Block]:
    """Returns the probe that showed the fault, so that a reader can run it too."""
    if not findings.is_reproduced(finding):
        return []
    probe = finding["probe"]
    return [
        Paragraph(
            ["With this in ", code(probe["file"]), ", ", code(probe["command"]), " printed:"]
        ),
        Verbatim(probe["code"]),
        *_last_lines(finding["probed"]["output"]),
    ]


def _last_lines(output: str) -> list[Block]:
    if not output.strip():
        return []
    return [Verbatim("\n".join(output.rstrip().splitlines()[-_MOST_LINES_OF_OUTPUT:]))]


def findings_list(found: list[Finding]) -> list[Block]:
    """Returns the findings that code has located, and then the others under their own heading."""
    blocks = bullets(blocker_item(finding) for finding in found if findings.is_borne_out(finding))
    unlocated = bullets(blocker_item(each) for each in found if not findings.is_borne_out(each))
    if unlocated:
        why = prose("Their quotes are not in the code, so they are unconfirmed and cannot block.")
        blocks += section("Not located", why, unlocated, level=3)
    return blocks


def findings_section(state: State) -> list[Block]:
    """Returns the standing findings, less the open blockers, which are at the top already."""
    above = list(filter(None, map(findings.as_finding, open_blockers(state))))
    shown = [_identity(finding) for finding in above]
    rest = [each for each in result.standing_findings(state) if _identity(each) not in shown]
    blocks = findings_list(rest)
    if not blocks and state.mode.surveys and state.outcome == Signal.REPORTED:
        blocks = prose("None.")
    return section("Other findings" if above else "Findings", blocks)


def _identity(finding: Finding) -> tuple[str, int, str]:
    return finding["path"], finding["line"], finding["problem"]


def opinions(*visits: Visit | None) -> list[Block]:
    """Returns each seat's own words. A follow-up only corrects quotes, so it is left out."""
    answers: list[Answer] = []
    for visit in filter(None, visits):
        answers += sorted(visit.answers.values(), key=lambda answer: answer.call.seat)
    return bullets(_opinion(answer) for answer in answers if not answer.call.again)


def _opinion(answer: Answer) -> Line:
    seat = strong(answer.call.seat)
    opinion = answer.opinion
    if "verdict" in opinion:
        return [seat, " ", badge(opinion["verdict"]), " · ", opinion["summary"]]
    return [seat, ": ", opinion["summary"]]


def criteria(state: State) -> list[Block]:
    """Returns the acceptance criteria: a table once they are marked, and until then a list."""
    marked = verdict.criteria(state)
    if any(each.evidence for each in marked):
        rows: list[list[Line]] = [
            [each.text, [badge(each.status), ", by running" if each.was_run else ""], each.evidence]
            for each in marked
        ]
        blocks = table(["Criterion", "Status", "Evidence"], rows)
    else:
        blocks = bullets([each.text for each in marked], numbered=True)
    return [*section("Acceptance criteria", blocks), *_requirements(state)]


def _requirements(state: State) -> list[Block]:
    """Returns what became of each of a spec's requirements, with those that are met last."""
    found = sorted(requirements.of(state), key=lambda each: each.status == "met")
    rows: list[list[Line]] = [[each.text, badge(each.status), each.evidence] for each in found]
    return section(
        "Requirements", table(["Requirement", "Status", "Evidence"], rows) if rows else []
    )


def file_name(file: ChangedFile) -> Line:
    paths = filter(None, [file.get("old_path"), file["path"]])
    return joined(map(code, paths), " → ")


def line_counts(file: ChangedFile) -> str:
    if file["added"] or file["removed"]:
        return f"+{file['added']:,} −{file['removed']:,}"
    return ""


def changed_files(state: State) -> list[Block]:
    files = measured_files(state)
    rows = [[file_name(file), file["status"], line_counts(file)] for file in files[:_MOST_FILES]]
    blocks = table(["File", "Change", "Lines"], rows, numeric=1)
    left_out = len(files) - len(rows)
    if left_out:
        noun = "file" if left_out == 1 else "files"
        blocks.append(Paragraph(f"…{and_more(left_out)} {noun}."))
    return blocks


def checks_and_risk(state: State, level: int = 3, is_for_outsiders: bool = False) -> list[Block]:
    """Returns the checks and the risks. Outsiders are not told of what failed before the change."""
    measure = state.facts.get("measure")
    if not measure:
        return []
    return [
        *section("Checks", _checks(checks.current(state), is_for_outsiders), level=level),
        *section("Risk and drift", _risk_and_drift(measure), level=level),
    ]


def _checks(facts: CheckFacts, is_for_outsiders: bool) -> list[Block]:
    items: list[Line | Item] = [_check(check, is_for_outsiders) for check in facts["checks"]]
    items += [f"Not verified: {limit}." for limit in facts["unverified"]]
    if facts["proof"]:
        items.append(facts["proof"]["text"])
    return bullets(items)


def _check(check: Check, is_for_outsiders: bool) -> Item:
    if is_for_outsiders and check["status"] == "failed":
        return Item([code(check["command"]), " has no new failure"], [])
    words = checks.status_in_words(check)
    status = badge(words) if check["status"] == "passed" else Span(_style_of(check), words)
    figures = [duration(check["seconds"])]
    if check["tests_run"] is not None:
        figures.insert(0, counted(check["tests_run"], "test"))
    line: Line = [code(check["command"]), " ", status, f" ({', '.join(figures)})"]
    details = bullets(checks.details({**check, "old_failures": []} if is_for_outsiders else check))
    if is_for_outsiders or check["status"] in ("passed", "weakened", "pending"):
        return Item(line, details)
    return Item(line, [*details, *_last_lines(check["output"])])


def _style_of(check: Check) -> Literal["bad", "warn"]:
    return "bad" if check["status"] == "broken" else "warn"


def _risk_and_drift(measure: MeasureFacts) -> list[Block]:
    risks = dict.fromkeys([*measure["signals"], *measure["risk"]])
    drift: list[Line] = [
        [code(entry["path"]), f" {_DRIFT[entry['kind']]} ({entry['grade']})."]
        for entry in measure["drift"][:_MOST_FILES]
    ]
    return bullets([*risks, *drift])


def audit(state: State) -> list[Block]:
    """Returns what the auditors last said, and each time that the work was sent back."""
    specialists = state.last(Stage.AUDIT)
    final = state.last(Stage.FINAL)
    # A final verdict from before the last rework is about code that is gone.
    is_current = final and specialists and final.index > specialists.index
    said = opinions(final, specialists) if is_current else opinions(specialists)
    return section("Audit", said, _who_sat(state), _dismissed(state), _reworks(state))


def _who_sat(state: State) -> list[Block]:
    """Returns why each specialist read the change or did not, and why no probe could run."""
    facts = state.facts.get("auditors")
    if facts is None:
        return []
    reasons: dict[str, str] = {}
    for visit in state.visits:
        if "auditors" in visit.facts:
            reasons.update(visit.facts["auditors"]["reasons"])
    sentences = [f"Seated: {role}, {why}." for role, why in reasons.items()]
    seated = verdict.auditors(state)
    left_out = [role for role in facts.get("left_out", ()) if role not in seated]
    not_needed = [role for role in state.preset["auditors"] if role not in (*seated, *left_out)]
    if not_needed:
        sentences.append(f"The diff had nothing for: {', '.join(not_needed)}.")
    if left_out:
        sentences.append(f"At full depth, it would also have been read by: {', '.join(left_out)}.")
    if facts["why_no_probes"]:
        sentences.append(f"The audit was by reading alone: {facts['why_no_probes']}.")
    return prose(" ".join(sentences))


def _dismissed(state: State) -> list[Block]:
    """Returns the blockers of a review with which the final auditor did not agree."""
    items = [
        Item(finding_line(dispute), prose(dispute["why"]))
        for dispute in verdict.disputes(state)
        if state.mode.reviews and dispute["ruling"] == "dismissed"
    ]
    return section("Dismissed by the final auditor", bullets(items), level=3)


def _reworks(state: State) -> list[Block]:
    disputes = {dispute["id"]: dispute for dispute in verdict.disputes(state)}
    again = rework.probed_again(state)
    blocks: list[Block] = []
    for number, visit in enumerate(rework.reworks(state), 1):
        items = []
        for blocker in [*visit.detail["blockers"], *visit.detail.get("lesser", ())]:
            dispute = disputes.get(blocker["id"])
            line: Line = [f"{blocker['id']} ", blocker_item(blocker).line]
            below = _dispute(dispute) if dispute else []
            if blocker["id"] in again:
                below += prose(f"{findings.AFTER_A_REWORK[again[blocker['id']]['result']]}.")
            items.append(Item(line, below))
        title = f"Rework {number}, sent back by {_sender(state, visit)}"
        blocks += section(title, bullets(items), level=3)
    return blocks


def _sender(state: State, sent_back: Visit) -> str:
    source = sent_back.detail["source"]
    # A failing check counts against the specialists' limit, and so is recorded as theirs.
    earlier = state.before(sent_back)
    if source == "specialists" and earlier.stage is Stage.MEASURE:
        return "the probes" if "reprobe" in earlier.facts else "the checks"
    return _SENDERS[source]


def _dispute(dispute: Dispute) -> list[Block]:
    ruling: Line = "No ruling was given."
    if dispute["ruling"]:
        ruling = ["The finding was ", badge(dispute["ruling"]), f": {dispute['why']}"]
    return bullets([f"Disputed: {dispute['reason']}", ruling])
