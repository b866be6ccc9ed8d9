"""What both doors call: open a run, move it on, answer a seat, make a decision."""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ensembra.conductor.core.run import Run
from ensembra.conductor.driver import Driver
from ensembra.conductor.jobs import plan_file
from ensembra.conductor.measure import reviewed_change
from ensembra.errors import EnsembraError, unknown
from ensembra.json_schema import Json
from ensembra.pipeline import flow
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.pipeline.request import arguments
from ensembra.redact import is_secret_file
from ensembra.store.config import presets, settings, trust
from ensembra.store.config import roles as agents
from ensembra.store.project import Project
from ensembra.store.runs import backup, edit_lock
from ensembra.store.runs.ids import whole_id
from ensembra.store.runs.journal import Journal, recent_states

RECENT = 100  # how far back to look for a run to resume


class Conductor:
    def __init__(self, folder: str, hosted: bool) -> None:
        self.project, self._folder, self._hosted = Project(folder), folder, hosted
        self._drivers: dict[str, Driver] = {}
        self._lock = threading.Lock()

    def start(self, words: str | Sequence[str]) -> str:
        """Opens a run and returns its id. Whatever can be refused is refused before a journal exists."""
        project = self.project
        request, options = arguments.parse(words, presets.names(project))
        known = self._configuration()[1]
        if "plan" in options:
            path = os.path.realpath(os.path.join(self._folder, options["plan"]))
            if is_secret_file(path) or (
                self._hosted and not path.startswith(project.root + os.sep)
            ):
                raise EnsembraError(
                    "--plan takes a Markdown file inside the project. Move the plan there."
                )
            options["plan"] = plan_file.read_plan(path)
            options.setdefault("preset", "feature")
        mode = known.get(options.get("preset", ""), {}).get("mode")
        if mode == "change":
            edit_lock.require_free(project)
        elif mode and any(
            name in options for name in ("plan", "plan_only", "clarify", "tdd", "parallel")
        ):
            raise EnsembraError(
                f"{options['preset']} makes no plan and edits nothing. Drop the options about those."
            )
        if mode == "review":
            request, options = reviewed_change.settled(project, request, options)
        return Journal.create(project, request, options).id

    def consult(self, role: str, question: str, paths: Sequence[str] = ()) -> str:
        """Opens a run that puts one question to one role."""
        roles = self._configuration()[0]
        if role not in roles:
            raise unknown("role", role, roles)
        if not question.strip():
            raise EnsembraError(f"The question is empty. Say what to ask the {role}.")
        arguments.check_length(question)
        return Journal.create(self.project, question, {"role": role, "paths": list(paths)}).id

    def _configuration(self) -> tuple[dict[str, Json], dict[str, Json]]:
        trusted = bool(trust.accepted(self.project))
        roles = agents.load(self.project, trusted)
        settings.load(self.project, roles, trusted)
        return roles, presets.load(self.project, roles, trusted)

    def find(self, name: str = "") -> str:
        """The run of that name; without one, the newest that can go on, or else the newest."""
        backup.restore(self.project)
        if name:
            return whole_id(self.project, name)
        recent = list(recent_states(self.project, RECENT))
        if not recent:
            raise EnsembraError(
                "There is no run in this project yet. Start one with /ensembra:run or ensembra run."
            )
        waiting = [
            state for state in recent if state.stage is not Stage.DONE or flow.resumption(state)
        ]
        just_halted = [state for state in recent[:1] if state.outcome == Signal.HALTED]
        return (list(filter(edit_lock.holds_tree, recent)) or just_halted or waiting or recent)[
            0
        ].id

    def driver(self, run: str) -> Driver:
        with self._lock:
            ended = [
                name
                for name, one in self._drivers.items()
                if one.run.state.stage is Stage.DONE and name != run
            ]
            for name in ended:
                del self._drivers[name]
            if (
                ended
            ):  # a run is full of cycles, and left to itself the collector lets dozens pile up
                gc.collect()
            if run not in self._drivers:
                self._drivers[run] = Driver(Run(Journal(self.project, run), self._hosted))
            return self._drivers[run]

    @contextmanager
    def opened(self, run: str) -> Iterator[Run]:
        """The run as it is on disk now, held against this process's other threads."""
        held = self.driver(run).run
        with held.changed:
            held.journal.refresh()
            yield held

    def interrupt(self) -> None:
        for driver in list(self._drivers.values()):
            driver.interrupt()
