"""Brings what an earlier release stored up to today's records, as it is read.

A journal is sealed, so it is never rewritten, and a run that one release began can be carried on by
the next in the same file. So each step knows the old shape by sight, and leaves the new one alone.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from ensembra.json_schema import Json
    from ensembra.pipeline.model.events import Event
    from ensembra.pipeline.model.records import Preset
    from ensembra.pipeline.model.state import State

# Raise this when an earlier release would misread what is now written. It then refuses the journal.
FORMAT = 2


def upgrade_event(stored: Json) -> Event:
    """Changes a stored event in place into today's, and returns it."""
    if stored["kind"] == "worked" and stored["name"] in _FACTS:
        _FACTS[stored["name"]](stored["facts"])
    return cast("Event", stored)


def upgrade_preset(stored: Json) -> Preset:
    """Changes a stored preset in place into today's, and returns it."""
    # Without `private`, the reading order is all that says whether the findings are secret.
    stored.setdefault("private", stored["riskiest_first"] or stored["name"] == "security-audit")
    return cast("Preset", stored)


def add_missing_settings(state: State) -> None:
    """Gives a run the default of each setting that was declared after the run stored its own.

    This is done only where a run is acted on. Loading the declarations for every journal that is
    read would slow `status`, so code that only reads runs must not count on a newer setting.
    """
    from ensembra.store.config.declarations import DEFAULTS

    if "setup" in state.facts:
        for key, default in DEFAULTS.items():
            state.settings.setdefault(key, default)


def _upgrade_sort(facts: Json) -> None:
    facts.setdefault("lacks_test_command", False)


def _upgrade_team(facts: Json) -> None:
    if "preset" in facts:
        upgrade_preset(facts["preset"])


def _upgrade_measure(facts: Json) -> None:
    if "unverified" in facts:
        return
    # Format 1 knew a check only by its exit code, and had the limits of the checks in `caveats`.
    facts["unverified"] = []
    for check in facts["checks"]:
        check.update(kind="test", tests_run=None)
        check.update(new_failures=[], old_failures=[], flaky=[], newly_skipped=[], gone=[])
    facts["caveats"] = [caveat for caveat in facts["caveats"] if not caveat.endswith(_NOW_DERIVED)]
    for file in facts["files"]:
        file.update(size=0)


_NOW_DERIVED = ("failed before and still fails", "not proven by a test", "proof by test is unknown")
# By the name of a piece of work, the step that upgrades its facts.
_FACTS: dict[str, Callable[[Json], None]] = {
    "sort": _upgrade_sort,
    "team": _upgrade_team,
    "measure": _upgrade_measure,
}
