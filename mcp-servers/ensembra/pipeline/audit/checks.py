"""What the project's checks have said of the change so far, and what follows from that."""

from __future__ import annotations

from ensembra.pipeline.model.checks import Check, CheckFacts, CheckStatus
from ensembra.pipeline.model.records import Blocker
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.text import counted, one_line, some

_NONE: CheckFacts = {"checks": [], "proof": None, "unverified": []}
_STATUS_IN_WORDS: dict[CheckStatus, str] = {
    "passed": "passed",
    "failed": "failed before and still fails",
    "broken": "newly fails",
    "weakened": "runs fewer tests than before",
    "empty": "ran no test",
    "unstartable": "could not start",
    "unknown": "fails, and may or may not have before",
    "pending": "has not finished",
}
_UNPROVEN = {"not_proven": "not proven by a test", "unknown": "proof by test is unknown"}
_LONGEST_COMMAND = 60
_MOST_NAMES = 10


def current(state: State) -> CheckFacts:
    """Returns the checks of the change that was last measured, with any that ended later."""
    measuring = [visit for visit in state.all(Stage.MEASURE) if "measure" in visit.facts]
    if not measuring:
        return _NONE
    late = state.facts.get("verify")
    if late and late["measured_in"] == measuring[-1].index:
        return late
    return measuring[-1].facts["measure"]


def are_pending(state: State) -> bool:
    return any(check["status"] == "pending" for check in current(state)["checks"])


def blockers(state: State) -> list[Blocker]:
    """Returns what the checks send back, with no model asked. None of it can be disputed."""
    facts = current(state)
    found: list[Blocker] = [
        {
            "signature": f"{check['command']} {check['signature']}",
            "problem": f"`{check['command']}` fails:\n{check['output']}",
        }
        for check in facts["checks"]
        if check["status"] == "broken"
    ]
    proof = facts["proof"]
    if state.options.get("tdd") and proof and proof["result"] == "not_proven":
        needed = "--tdd needs a new test that fails on the old code and passes on the new."
        found.append({"signature": proof["text"], "problem": f"{needed} {proof['text']}"})
    return found


def status_in_words(check: Check) -> str:
    return _STATUS_IN_WORDS[check["status"]]


def name_of(check: Check) -> str:
    return f"`{one_line(check['command'], _LONGEST_COMMAND)}`"


def details(check: Check) -> list[str]:
    """Returns a line for each kind of test or finding that a reader should know of by name."""
    kinds = {
        "New failures": check["new_failures"],
        "Old failures": check["old_failures"],
        "Flaky, as they passed when run again": check["flaky"],
        "Newly skipped": check["newly_skipped"],
        "Gone": check["gone"],
    }
    return [f"{kind}: {some(names, _MOST_NAMES)}" for kind, names in kinds.items() if names]


def in_counts(checks: list[Check], with_old_failures: bool = True) -> str:
    """Returns what the checks verified, such as `412 tests ran, no new failure, 2 old failures`."""
    ended = [check for check in checks if check["status"] not in ("pending", "unstartable")]
    if not ended:
        return ""
    tests = [check["tests_run"] for check in ended if check["tests_run"] is not None]
    ran = [counted(sum(tests), "test")] if tests else []
    uncounted = len(ended) - len(tests)
    if uncounted:
        ran.append(counted(uncounted, "other check" if tests else "check"))
    # A failure that no report names counts as one.
    new = sum(len(check["new_failures"]) or 1 for check in ended if check["status"] == "broken")
    parts = [f"{' and '.join(ran)} ran"]
    if new or not any(check["status"] == "unknown" for check in ended):
        parts.append(counted(new, "new failure") if new else "no new failure")
    old = sum(len(check["old_failures"]) for check in ended)
    skipped = sum(len(check["newly_skipped"]) for check in ended)
    gone = sum(len(check["gone"]) for check in ended)
    flaky = [name for check in ended for name in check["flaky"]]
    if old and with_old_failures:
        parts.append(counted(old, "old failure"))
    if skipped:
        parts.append(f"{counted(skipped, 'test')} newly skipped")
    if gone:
        parts.append(f"{counted(gone, 'test')} gone")
    if flaky:
        parts.append(f"flaky: {some(flaky, 2)}")
    return ", ".join(parts)


def limits(state: State, with_old_failures: bool = True) -> list[str]:
    """Returns each thing that the counts do not vouch for, in a few words."""
    facts = current(state)
    said = []
    for check in facts["checks"]:
        is_uncounted = check["status"] == "failed" and not check["old_failures"]
        if (is_uncounted and with_old_failures) or check["status"] in (
            "empty",
            "unstartable",
            "unknown",
            "pending",
        ):
            said.append(f"{name_of(check)} {status_in_words(check)}")
        elif check["status"] == "failed" and check["tests_run"] == 0:
            said.append(f"{name_of(check)} could load none of its tests")
    said += facts["unverified"]
    if facts["proof"] and facts["proof"]["result"] in _UNPROVEN:
        said.append(_UNPROVEN[facts["proof"]["result"]])
    return said
