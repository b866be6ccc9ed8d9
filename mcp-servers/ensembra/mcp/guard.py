"""The guard for ordinary chat: notes where a turn's edits begin, and has them audited at its end.

The host calls it before every edit and after every turn, so while it is off it loads little.
"""

from __future__ import annotations

import os
import threading
import time
from typing import TYPE_CHECKING

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.store import crashes
from ensembra.store.files import write_atomic
from ensembra.store.project import Project, home

if TYPE_CHECKING:
    from ensembra.features.turn_audit import TurnAudit
    from ensembra.mcp.checkouts import Checkouts
    from ensembra.pipeline.model.state import State

_OFFER = (
    "To have every turn in which Claude changes code checked like this: "
    "/ensembra:config set guard true"
)


class Guard:
    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._has_looked = False  # at the setting, in this turn
        self._audit: TurnAudit | None = None
        self._fault = ""
        self._lock = threading.Lock()

    def note_edit(self) -> None:
        """Takes a snapshot before the turn's first edit, if the guard is on."""
        with self._lock:
            if self._has_looked or self._audit:
                return
            self._has_looked = True
            try:
                self._audit = self._begin()
            except Exception as error:  # no edit may wait for the guard's faults
                self._fault = crashes.account_for(error).line

    def _begin(self) -> TurnAudit | None:
        root = self._checkouts.root_for("")
        if not _is_on(Project(root)):
            return None
        from ensembra.evidence.repo.reader import History
        from ensembra.evidence.repo.snapshots import Snapshots
        from ensembra.features.turn_audit import TurnAudit

        conductor = self._checkouts.conductor(root)
        conductor.require_readable()
        tree = Snapshots(conductor.project).snapshot()
        return TurnAudit(
            conductor, {"tree": tree, "head": History(root).commit(), "at": time.time()}
        )

    def stand_down(self) -> None:
        """Forgets the turn's edits, since a run or a review has taken charge of them."""
        self._audit = None
        self._has_looked = False

    def end_turn(self) -> Json:
        """Returns the output of the hook that runs when Claude ends a turn."""
        audit = self._audit
        fault = self._fault
        self._fault = ""
        self.stand_down()
        try:
            word = audit.go_on() if audit else None
        except Exception as error:  # an outage never keeps Claude from ending its turn
            word = None
            fault = crashes.account_for(error).line
        if fault:
            return {"systemMessage": f"Ensembra's guard has not audited this turn. {fault}"}
        if word and word.for_claude:
            self._audit = audit
            return {"decision": "block", "reason": word.for_claude}
        return {"systemMessage": word.for_user} if word and word.for_user else {}


def _is_on(project: Project) -> bool:
    from ensembra.store.config.configuration import Configuration

    try:
        return bool(Configuration(project).settings["guard"])
    except EnsembraError:  # a run will name the fault; ordinary chat must not, at every turn
        return False


def offer(state: State) -> str:
    """Returns the line that offers the guard, after the first review that this user has had."""
    marker = home("guard-offered")
    is_judged = state.mode.reviews and state.outcome in ("passed", "failed")
    if not is_judged or state.settings["guard"] or os.path.exists(marker):
        return ""
    write_atomic(marker, "")
    return _OFFER
