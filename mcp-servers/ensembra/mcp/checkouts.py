"""Follows the session from one worktree of its repository to another.

The host starts the server once, and never moves it. Only the hooks tell where the session is.
"""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING, NamedTuple

from ensembra.git import is_repository, is_within, main_worktree, other_worktrees, project_root

if TYPE_CHECKING:
    from ensembra.conductor.conductor import Conductor
    from ensembra.conductor.driver import Driver


class Held(NamedTuple):
    """A ticket, and the driver of the run that issued it."""

    driver: Driver
    ticket: str


class Checkouts:
    """The checkouts in which a session has worked, each with a conductor of its own."""

    def __init__(self) -> None:
        self._launch_folder = ""
        self._launch_root = ""
        self._main = ""  # kept, since the worktree in which the session began may be removed
        self._current = ""
        self._of_sub_agents: dict[str, str] = {}  # by tool use, the root from which it comes
        self._conductors: dict[str, Conductor] = {}  # by root
        self._driven: dict[str, Conductor] = {}  # by run, with the latest last
        self._lock = threading.RLock()

    def follow(self, cwd: str, sub_agents_call: str = "") -> None:
        """Takes note of where the session is. A sub-agent's folder holds only for its own call."""
        if not os.path.isabs(cwd):
            return
        with self._lock:
            self._note_launch(cwd)
            folder = os.path.realpath(cwd)
            roots = [self._launch_root, *other_worktrees(self._main)]
            if is_repository(self._main):  # a bare one has no files to work on
                roots.append(self._main)
            around = [root for root in roots if is_within(folder, root)]
            root = max(around, key=len, default=self._current)
            if sub_agents_call:
                self._of_sub_agents[sub_agents_call] = root
            else:
                self._current = root

    def _note_launch(self, instead: str = "") -> None:
        """Notes where the server was started. `instead` stands in if that folder is gone."""
        if self._launch_folder:
            return
        try:
            self._launch_folder = os.path.realpath(os.getcwd())
        except FileNotFoundError:
            if not instead:
                raise
            self._launch_folder = os.path.realpath(instead)
        self._launch_root = project_root(self._launch_folder)
        self._main = main_worktree(self._launch_root)
        self._current = self._launch_root

    def root_for(self, tool_use: str) -> str:
        """Returns the checkout from which a call comes."""
        with self._lock:
            self._note_launch()
            return self._of_sub_agents.pop(tool_use, self._current)

    def conductor(self, root: str) -> Conductor:
        """Returns a checkout's conductor. It loads on first use, as most hooks need none."""
        from ensembra.conductor.conductor import Conductor

        with self._lock:
            if root not in self._conductors:
                folder = self._launch_folder if root == self._launch_root else root
                self._conductors[root] = Conductor(folder, hosted=True)
            return self._conductors[root]

    def conductor_of(self, run: str, tool_use: str = "") -> Conductor:
        """Returns the conductor of the checkout in which a run began.

        With no name, that is the run which the session drove last, unless the checkout that it is
        in now has runs and that one has ended.
        """
        from ensembra.features import find_run

        with self._lock:
            here = self.conductor(self.root_for(tool_use))
            if run in self._driven:
                return self._driven[run]
            if run:
                return self.conductor(find_run.project_with(here.project, run).root)
            if self._driven:
                latest, there = list(self._driven.items())[-1]
                if there is not here and find_run.comes_first(there.project, latest, here.project):
                    return there
            return here

    def ticket_in(self, text: str) -> Held:
        """Returns the ticket that a text names, with the driver of its run."""
        from ensembra.store.runs.ids import parse_ticket  # here, since most hooks name no ticket

        run, ticket = parse_ticket(text)
        return Held(self.conductor_of(run).driver(run), ticket)

    def note_driven(self, run: str, conductor: Conductor) -> None:
        with self._lock:
            self._driven.pop(run, None)
            self._driven[run] = conductor

    def interrupt(self) -> None:
        for conductor in list(self._conductors.values()):
            conductor.interrupt()
