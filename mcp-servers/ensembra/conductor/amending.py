"""Opens a run that goes on from a finished one: an amendment, or the plan's next milestone."""

from __future__ import annotations

from ensembra.conductor.core import named_files
from ensembra.conductor.jobs import housekeeping
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline import result
from ensembra.pipeline.audit import findings, requirements
from ensembra.pipeline.deliberation import milestones
from ensembra.pipeline.model.records import Blocker, Earlier, Options, Unpublished
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.pipeline.result import Result
from ensembra.pipeline.risk import rules
from ensembra.pipeline.risk.path_roles import is_code
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal, recent_states
from ensembra.text import one_line

_SEARCHED = 100
_SMALL_AMENDMENT = 600  # characters
_FOR_WHAT_A_REVIEW_FOUND = "ops"
_FIX_WHAT_IS_LEFT = "Fix the findings that are left."
_LONGEST_STEP = 600


def amendment(project: Project, words: str, options: Options) -> tuple[str, Options]:
    """Returns the request and options of a run that amends the last audited one."""
    audited = _audited(project)
    state, finished = _to_go_on_from(project, audited)
    earlier = _as_earlier(project, state, finished)
    _, latest = audited[-1]
    if latest is not finished:
        earlier["findings"] += _left(latest)
    if not (words or earlier["findings"]):
        raise EnsembraError(
            "nothing-to-amend", f"Run {state.id} left no findings. Say what you want changed."
        )
    is_large = len(words) > _SMALL_AMENDMENT or bool(rules.grounds(words))
    earlier["needs_team"] = is_large or options.get("depth") in ("standard", "full")
    if "depth" in options:
        earlier["has_reserve"] = False
    inherited: Options = {
        "preset": finished.preset["name"] if state.mode.edits else _FOR_WHAT_A_REVIEW_FOUND,
        "depth": "quick" if finished.depth == "quick" and not is_large else "standard",
    }
    if "profile" in state.options:  # who may see the code does not change by itself
        inherited["profile"] = state.options["profile"]
    if _still_owes_a_test(project, state, finished):
        inherited["tdd"] = True
    heard = [state.options.get("context"), options.get("context")]
    if any(heard):  # what was ruled out before still is
        options = {**options, "context": "\n\n".join(filter(None, heard))}
    if not words and "plan" not in options:
        inherited["plan"] = _plan_to_fix(earlier["findings"])
    return words or _FIX_WHAT_IS_LEFT, {**inherited, **options, "earlier": earlier}


def next_milestone(project: Project, state: State) -> tuple[str, Options] | None:
    """Returns the request and options of the run that follows a milestone which has passed.

    One that failed has passed once an amendment of it has.
    """
    passed = result.of(state)
    if passed is None or passed.outcome is not Signal.PASSED or state.fate_of_edits == "undone":
        return None
    milestone = state if milestones.has_more(state) else _mended_milestone(project, state)
    if milestone is None:
        return None
    return _following(milestone, _as_earlier(project, state, passed))


def _mended_milestone(project: Project, state: State) -> State | None:
    """Returns the failed milestone that this amendment mends, if its plan has more."""
    while "earlier" in state.options and "milestone" not in state.options:
        try:
            state = Journal(project, state.options["earlier"]["run"]).state
        except EnsembraError:  # it has been cleared away
            return None
        if state.outcome != Signal.FAILED:
            return None
        milestone = state.plan.get("milestone") if state.plan else None
        if milestone and milestone["number"] < milestone["of"]:
            return state
    return None


def _following(state: State, earlier: Earlier) -> tuple[str, Options]:
    plan = state.require_plan()
    options: Options = {
        **state.options,
        "preset": state.preset["name"],
        "depth": state.depth,
        "plan": plan["text"],
        "milestone": plan["milestone"]["number"] + 1,
        "earlier": earlier,
    }
    # The plan has been made, and the user has seen it.
    options.pop("plan_only", None)
    options.pop("clarify", None)
    options.pop("approve", None)
    options.pop("in_plan_mode", None)
    return state.request, options


def successor(project: Project, run: str) -> str | None:
    """Returns the run that has gone on from this one to the next milestone, if one has."""
    for state in recent_states(project, _SEARCHED):
        if "milestone" in state.options and state.options["earlier"]["run"] == run:
            return state.id
    return None


def _audited(project: Project) -> list[tuple[State, Result]]:
    """Returns the runs that audited a change which has not been taken back, the latest last."""
    audited = []
    for state in recent_states(project, _SEARCHED):
        finished = result.of(state) if state.stage is Stage.DONE else None
        if finished and finished.after and state.fate_of_edits != "undone":
            audited.append((state.all(Stage.MEASURE)[-1].at, state, finished))
    if not audited:
        raise EnsembraError(
            "nothing-to-amend", "No run or review has finished here. Start one with /ensembra:run."
        )
    return [(state, finished) for _, state, finished in sorted(audited, key=lambda row: row[0])]


def _to_go_on_from(project: Project, audited: list[tuple[State, Result]]) -> tuple[State, Result]:
    """Returns the latest run. A review gives way to an editing run whose work is still waiting."""
    expired = housekeeping.expired_runs(project)
    editing = [row for row in audited if row[0].mode.edits and row[0].id not in expired]
    if not editing or audited[-1][0].mode.edits:
        return audited[-1]
    state, finished = editing[-1]
    changes = _changes(state, finished)
    if _are_committed(project, state, changes):
        return audited[-1]
    trees = Snapshots(project)
    now = trees.snapshot()
    for each in changes:
        paths = trees.changed(each["before"], each["after"])
        if trees.entries(now, paths) != trees.entries(each["before"], paths):
            return editing[-1]
    return audited[-1]


def _left(finished: Result) -> list[Blocker]:
    lesser = [each for each in finished.findings if each["located"] and not findings.blocks(each)]
    return [*finished.blockers, *lesser]


def _all_that_was_asked(state: State) -> str:
    """Returns a run's request after those that it amends, which may name the spec."""
    if "earlier" not in state.options:
        return state.request
    before = state.options["earlier"]["request"]
    return before if "milestone" in state.options else before + named_files.THEN + state.request


def _as_earlier(project: Project, state: State, finished: Result) -> Earlier:
    return {
        "run": finished.run,
        "title": finished.title,
        "request": _all_that_was_asked(state),
        "plan": finished.plan["text"] if finished.plan else "",
        "findings": _left(finished),
        "met": requirements.met(state),
        "needs_team": False,
        "has_reserve": bool(state.facts["team"].get("reserve")),
        "unpublished": _unpublished(project, state, finished),
    }


def _unpublished(project: Project, state: State, finished: Result) -> list[Unpublished]:
    """Returns the run's change and those that it amended, unless they have passed and are in HEAD.

    A commit is no audit, so work that has not passed is taken over wherever it is.
    """
    changes = _changes(state, finished)
    if finished.outcome is Signal.PASSED and _are_committed(project, state, changes):
        return []
    return changes


def _changes(state: State, finished: Result) -> list[Unpublished]:
    if not (state.mode.edits and finished.before and finished.after) or state.fate_of_edits:
        return []
    own: Unpublished = {
        "run": finished.run,
        "before": finished.before,
        "after": finished.after,
        "has_passed": finished.outcome is Signal.PASSED,
    }
    return [*result.amended(state), own]


def _are_committed(project: Project, state: State, changes: list[Unpublished]) -> bool:
    """Returns whether each changed file has had a commit since the run, or is as HEAD has it."""
    if not changes:
        return True
    trees = Snapshots(project)
    history = History(project.root)
    then = history.files(state.facts["prepare"]["head"])
    now = history.files(history.commit())
    paths = [path for each in changes for path in trees.changed(each["before"], each["after"])]
    unmoved = [path for path in paths if then.get(path) == now.get(path)]
    return history.entries(now, unmoved) == trees.entries(changes[-1]["after"], unmoved)


def _still_owes_a_test(project: Project, state: State, finished: Result) -> bool:
    """Returns whether a run with `--tdd` has left code that has not passed."""
    if not state.options.get("tdd") or finished.outcome is Signal.PASSED:
        return False
    assert finished.before and finished.after  # it was measured
    return any(map(is_code, Snapshots(project).changed(finished.before, finished.after)))


def _plan_to_fix(left: list[Blocker]) -> str:
    lines = ["# Fix the findings that are left", "", "## Steps"]
    for blocker in left:
        finding = findings.as_finding(blocker)
        files = f" (files: {finding['path']})" if finding else ""
        lines.append(f"- {one_line(findings.describe(blocker), _LONGEST_STEP)}{files}")
    criterion = "- Each of those is fixed, or is shown to be no fault."
    return "\n".join([*lines, "", "## Acceptance criteria", criterion, ""])
