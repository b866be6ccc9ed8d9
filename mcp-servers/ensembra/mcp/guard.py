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
from ensembra.store.files import read_object, write_atomic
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
        # By checkout, since a turn can move to a worktree. It is None where the guard is off.
        self._audits: dict[str, TurnAudit | None] = {}
        self._fault = ""
        self._lock = threading.Lock()

    def note_edit(self) -> None:
        """Takes a snapshot before the turn's first edit in a checkout, if the guard is on."""
        with self._lock:
            try:
                root = self._checkouts.root_for("")
                if root not in self._audits:
                    self._audits[root] = None
                    self._audits[root] = self._begin(root)
            except Exception as error:  # no edit may wait for the guard's faults
                self._fault = crashes.account_for(error).line

    def _begin(self, root: str) -> TurnAudit | None:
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

    def stand_down(self, root: str, state: State) -> None:
        """Forgets the turn's edits, if this run or review has taken charge of them."""
        audit = self._audits.get(root)
        if audit and audit.yields_to(state):
            del self._audits[root]
            self._fault = audit.left_out_by(state) or self._fault

    def end_turn(self) -> Json:
        """Returns the output of the hook that runs when Claude ends a turn."""
        audits = self._audits
        self._audits = {}
        for_claude = []
        for_user = [_not_audited(self._fault)] if self._fault else []
        self._fault = ""
        for root, audit in audits.items():
            if audit is None or not os.path.isdir(root):
                continue
            try:
                word = audit.go_on()
            except Exception as error:  # an outage never keeps Claude from ending its turn
                for_user.append(_not_audited(crashes.account_for(error).line))
                continue
            if word.for_claude:
                self._audits[root] = audit
                for_claude.append(word.for_claude)
            elif word.for_user:
                for_user.append(word.for_user)
        output: Json = {"systemMessage": "\n".join(for_user)} if for_user else {}
        if for_claude:
            output.update(decision="block", reason="\n".join(for_claude))
        return output


def _not_audited(why: str) -> str:
    from ensembra.features.turn_audit import NOT_AUDITED

    return f"{NOT_AUDITED} {why}"


def _is_on(project: Project) -> bool:
    from ensembra.store.config.configuration import Configuration

    try:
        return bool(Configuration(project).settings["guard"])
    except EnsembraError:  # only a user who counts on the guard is told, since it is at every turn
        if _is_asked_for():
            raise
        return False


def _is_asked_for() -> bool:
    try:
        return read_object(home("config.json")).get("guard") is True
    except EnsembraError:
        return False


def offer(state: State) -> str:
    """Returns the line that offers the guard, after the first review that this user has had."""
    marker = home("guard-offered")
    is_judged = state.mode.reviews and state.outcome in ("passed", "failed")
    if not is_judged or state.settings["guard"] or os.path.exists(marker):
        return ""
    write_atomic(marker, "")
    return _OFFER
