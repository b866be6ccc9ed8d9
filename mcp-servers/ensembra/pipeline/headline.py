"""How a run ended, in the words that the closing summary and the documents share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ensembra.pipeline import result, usage
from ensembra.pipeline.audit import checks, findings, requirements, verdict
from ensembra.pipeline.audit.rework import reworks
from ensembra.pipeline.deliberation import consensus, milestones
from ensembra.pipeline.model.records import Blocker, By, Detail
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.providers import HAND
from ensembra.text import capped, counted, one_line

_MOST_POINTS = 6
_MOST_POINTS_AFTER_A_PASS = 3
_LONGEST_POINT = 200


class _Next(NamedTuple):
    """What the user can do after one outcome."""

    in_claude_code: str  # said as the run ends, when it is the latest and needs no id
    in_a_terminal: str  # the same, with the command line's words
    in_a_report: str  # read at any time, so its command names the run
    needs_a_change: bool = False  # it is said only if some file has changed


_NEXT = {
    Signal.PASSED: _Next(
        "Next: /ensembra:publish or /ensembra:undo.",
        "Next: `ensembra publish` or `ensembra undo`.",
        in_a_report="",  # nothing is left open
        needs_a_change=True,
    ),
    Signal.FAILED: _Next(
        "The edits are still there. Mend them and /ensembra:review, or /ensembra:undo.",
        "The edits are still there. Mend them and run `ensembra review`, or run `ensembra undo`.",
        in_a_report="Fix what blocked it, then: `ensembra review`",
        needs_a_change=True,
    ),
    Signal.HALTED: _Next(
        "To go ahead anyway: /ensembra:resume overrule <why>.",
        "To go ahead anyway: `ensembra resume --overrule`.",
        in_a_report="To go ahead anyway: `ensembra resume {run} --overrule`",
    ),
    Signal.UNREVIEWED: _Next(
        "This is neither a pass nor a fail. To try again: /ensembra:resume.",
        "This is neither a pass nor a fail. To try again: `ensembra resume`.",
        in_a_report="This is neither a pass nor a fail. To try again: `ensembra resume {run}`",
    ),
    Signal.PLANNED: _Next(
        "To carry it out: /ensembra:resume.",
        "To carry it out: `ensembra resume`.",
        in_a_report="To carry it out: `ensembra resume {run}`",
    ),
}
_WHILE_UNDER_WAY = _Next("", "", in_a_report="To go on: `ensembra resume {run}`")
_NOTHING_TO_DO = _Next("", "", in_a_report="")


def headline(state: State, with_old_failures: bool = True) -> str:
    """Returns the outcome, with everything that limits how far it can be trusted."""
    verified = checks.in_counts(checks.current(state)["checks"], with_old_failures)
    parts = [
        _outcome(state),
        _by_hand(state),
        verified,
        *checks.limits(state, with_old_failures),
        _unconfirmed(state),
        _requirements(state),
        _consensus(state),
    ]
    if state.mode.surveys and "gather" in state.facts:
        parts.append(_coverage(state))
    if reworks(state):
        parts.append(counted(len(reworks(state)), "rework"))
    if "measure" in state.facts:
        parts += state.facts["measure"]["caveats"]
    if state.outcome == Signal.PASSED and "confirm" in state.facts:
        parts += state.facts["confirm"].get("caveats", [])
    if any("overruled" in visit.detail for visit in state.visits):
        parts.append("the user overruled the gate")
    return "; ".join(filter(None, parts)) + "."


def _outcome(state: State) -> str:
    outcome = (state.outcome or f"at {state.stage.value}").capitalize()
    if state.outcome == Signal.PASSED and _has_everyone_agreed(state):
        return f"{outcome}, unanimous"
    return outcome


def _has_everyone_agreed(state: State) -> bool:
    """Returns whether every seat said yes, to the work and to the change.

    The reply's flag `unanimous` needs only the gate's rate. As a word, that would belie the rest.
    """
    count = consensus.last_tally(state)
    if count is None or consensus.standing_percent(state) != 100:
        return False
    audits = state.all(Stage.AUDIT)[-1].answers_of("audit")
    return (
        set(count.stances.values()) == {"support"}
        and all(answer.position == "pass" for answer in audits)
        and not any(map(findings.is_grave, result.standing_findings(state)))
    )


def _by_hand(state: State) -> str:
    """Returns how many of the seats that answered were answered by a person, if any were."""
    answers = [event for event in state.events if event["kind"] == "answered"]
    by_hand = [event for event in answers if event["by"]["link"] == HAND]
    if not by_hand:
        return ""
    if len(by_hand) == len(answers):
        return "all seats answered by hand"
    seats = {event["call"][0] for event in answers}
    seats_by_hand = {event["call"][0] for event in by_hand}
    return f"{len(seats_by_hand)} of {counted(len(seats), 'seat')} answered by hand"


def _unconfirmed(state: State) -> str:
    """Returns how many criteria the final auditor could not confirm, in a run that passed."""
    if state.outcome != Signal.PASSED:
        return ""
    criteria = verdict.criteria(state)
    unknown = [criterion for criterion in criteria if criterion.status == "unknown"]
    return f"{len(unknown)} of {len(criteria)} criteria unconfirmed" if unknown else ""


def _requirements(state: State) -> str:
    statuses = Counter(each.status for each in requirements.of(state))
    if not statuses or not state.last(Stage.FINAL):
        return ""
    met = f"{statuses['met']} of {counted(sum(statuses.values()), 'requirement')} met"
    others = [f"{number} {status}" for status, number in statuses.items() if status != "met"]
    return ", ".join([met, *others])


def _consensus(state: State) -> str:
    count = consensus.last_tally(state)
    if count is None or count.rate is None:
        why_no_rate = "the vote had no quorum" if count else "no vote was held"
        return why_no_rate if state.mode.edits and state.plan else ""
    percent = consensus.percent(state, count)
    said = f"{percent}% consensus in {count.round} ({count.voters})"
    if consensus.is_for_an_earlier_plan(state):
        return f"{said}, on an earlier plan"
    return said


def _coverage(state: State) -> str:
    """Returns how many files were examined. Only parts that some seat really answered count."""
    gathered = state.facts["gather"]
    survey = state.last(Stage.PROPOSE)
    parts_read = {call.part for call in survey.answers} if survey else set()
    sizes = gathered.get("part_files") or [gathered["examined"]]
    examined = sum(sizes[part] for part in parts_read)
    return f"{examined:,} of {gathered['total']:,} files examined"


def spending(state: State) -> str:
    """Returns what the seats used, and how much of that other providers took."""
    records = usage.calls(state)
    if not records:
        return ""
    total = f"{counted(len(records), 'call')}, {_tokens(records)}"
    if usage.cached(records):
        total += f" ({usage.cached(records):,} read from the cache)"
    elsewhere = usage.off_claude(records)
    if not elsewhere:
        return f"{total}."
    by_link = Counter(record["link"] for record in elsewhere)
    links = ", ".join(f"{number} {link}" for link, number in by_link.items())
    if len(elsewhere) == len(records):
        return f"{total}. Kept off Claude: all ({links})."
    kept = f"{counted(len(elsewhere), 'call')} ({links}), {_tokens(elsewhere)}"
    return f"{total}. Kept off Claude: {kept}."


def _tokens(records: list[By]) -> str:
    about = "about " if usage.is_estimated(records) else ""
    return f"{about}{usage.tokens(records):,} tokens"


def next_step(state: State, hosted: bool) -> str:
    """Returns what the user can do with a run that has just ended, if there is anything."""
    advice = _next(state)
    if advice.needs_a_change and not state.mode.edits:
        return ""  # the change that a review looked at is not the run's to publish or undo
    return advice.in_claude_code if hosted else advice.in_a_terminal


def next_step_in_a_report(state: State) -> str:
    """Returns what a report tells its reader to do with the run, if there is anything."""
    return _next(state).in_a_report.format(run=state.id)


def _next(state: State) -> _Next:
    ending = state.ending
    if ending is None:
        return _WHILE_UNDER_WAY
    if "for_good" in ending.detail or ending.via not in _NEXT:
        return _NOTHING_TO_DO
    if milestones.has_more(state):
        return _NOTHING_TO_DO
    advice = _NEXT[ending.via]
    measured = state.facts.get("measure")
    if advice.needs_a_change and not (measured and measured["files"]):
        return _NOTHING_TO_DO
    return advice


def closing(state: State, documents: list[str], hosted: bool) -> list[str]:
    """Returns the lines that close a run. They fit one screen, and the report has the rest.

    `hosted` means that they are read in Claude Code, so they name its commands.
    """
    detail: Detail = state.ending.detail if state.ending else {}
    if not state.has_team:
        return [detail.get("reason", headline(state))]
    most = _MOST_POINTS_AFTER_A_PASS if state.outcome == Signal.PASSED else _MOST_POINTS
    points = [f"- {one_line(point, _LONGEST_POINT)}" for point in _points(state, detail)]
    lines = [headline(state), detail.get("reason", ""), *capped(points, most, " in the report.")]
    lines += capped(_lost_findings(state), _MOST_POINTS_AFTER_A_PASS, " in the report.")
    learned = state.facts.get("learn")
    if learned and learned["lessons"]:
        lines.append(f"Learned: {', '.join(learned['lessons'])} (ensembra lessons).")
    if state.mode.audits and points and state.outcome in (Signal.PASSED, Signal.FAILED):
        amend = "/ensembra:amend" if hosted else "`ensembra run --amend`"
        lines.append(f"To have what is left fixed: {amend}.")
    lines.append(spending(state))
    if documents:
        lines.append(f"Report: {documents[0]}")
    lines.append(next_step(state, hosted))
    return list(filter(None, lines))


def _lost_findings(state: State) -> list[str]:
    """Returns the grave findings that could not block, for the user to judge."""
    return [
        f"- Its quote was not found: {one_line(findings.describe(finding), _LONGEST_POINT)}"
        for finding in filter(findings.is_lost, result.standing_findings(state))
    ]


def _points(state: State, detail: Detail) -> list[str]:
    """Returns what was said against the work: in the vote, by blockers, or else by findings."""
    if detail.get("points"):
        return detail["points"]
    found: Sequence[Blocker] = detail.get("blockers") or [
        finding for finding in result.standing_findings(state) if finding["located"]
    ]
    return [findings.describe(blocker) for blocker in found]
