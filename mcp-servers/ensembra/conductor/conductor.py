"""What the MCP server and the command line both call to open a run and to get hold of one."""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ensembra.conductor import amending
from ensembra.conductor.core.run import Run
from ensembra.conductor.driver import Driver
from ensembra.conductor.jobs import plan_file
from ensembra.errors import EnsembraError, unknown
from ensembra.evidence.diffs import range_meaning, review_range
from ensembra.fences import Fences, host_folder
from ensembra.git import require_project, require_usable_git
from ensembra.pipeline.model.modes import MODES, UNDECIDED, Mode
from ensembra.pipeline.model.records import Options
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.request import arguments
from ensembra.redact import is_secret_file
from ensembra.store.config import presets
from ensembra.store.config.configuration import Configuration
from ensembra.store.files import Lock
from ensembra.store.project import Project
from ensembra.store.runs import edit_lock
from ensembra.store.runs.journal import Journal


class Conductor:
    def __init__(self, folder: str, hosted: bool) -> None:
        self.project = Project(folder)
        self._folder = folder
        self._hosted = hosted
        self._drivers: dict[str, Driver] = {}
        self._lock = threading.Lock()

    def start(
        self, words: str | Sequence[str], context: str = "", in_plan_mode: bool = False
    ) -> str:
        """Opens a run from what the user typed, and returns its id."""
        request, options = arguments.parse(words, presets.names(self.project))
        if context.strip():
            options["context"] = context
        if in_plan_mode:
            options["in_plan_mode"] = True
        return self.start_with(request, options)

    def start_with(self, request: str, options: Options) -> str:
        """Opens a run and returns its id. What can be refused is, before a journal exists."""
        self.require_readable()
        if "plan" in options:
            text = self._read_plan(options["plan"])
            options = {**options, "plan": text}
        if options.get("amend"):
            edit_lock.require_free(self.project)
            request, options = amending.amendment(self.project, request, options)
        elif "plan" in options:
            options.setdefault("preset", "feature")
        mode = self._mode_of(options.get("preset"))
        arguments.check_fit(mode, request, options)
        if (mode.reviews or mode.hands_over) and options.get("in_plan_mode"):
            raise EnsembraError(
                "plan-mode", "This would run checks or write documents. Leave plan mode first."
            )
        if options.get("in_plan_mode"):
            options["plan_only"] = True
        if mode.edits:
            edit_lock.require_free(self.project)
        if mode.reviews and "turn" not in options:
            history = review_range.open_history(self.project.root)
            request, options = range_meaning.with_comparison(history, request, options)
        return Journal.create(self.project, request, options).id

    def next_milestone(self, run: str) -> str | None:
        """Returns the run for the milestone after this run's, which it opens if need be."""
        following = amending.next_milestone(self.project, self.driver(run).run.state)
        if following is None:
            return None
        with Lock(self.project.private("milestone.lock")):
            opened = amending.successor(self.project, run)
            if opened is None:
                edit_lock.require_free(self.project)
            return opened or Journal.create(self.project, *following).id

    def require_readable(self) -> None:
        require_project(self.project.root)
        require_usable_git(self.project.root)

    def _read_plan(self, given: str) -> str:
        path = os.path.realpath(
            os.path.join(self._folder, os.path.expanduser(given.removeprefix("@")))
        )
        folders = (self.project.root, os.path.realpath(os.path.join(host_folder(), "plans")))
        # In a session, a model gives the path, and must not have just any file read out.
        is_outside = not any(path.startswith(folder + os.sep) for folder in folders)
        if is_secret_file(path) or (self._hosted and is_outside):
            raise EnsembraError(
                "path-not-in-project",
                "--plan takes a Markdown file in the project, or in Claude Code's folder of plans. "
                "Move the plan there.",
            )
        if fence := Fences(self.project.root).reason(path):
            raise EnsembraError(
                "plan-fenced", f"The seats may not read {given}: {fence}. Give another file."
            )
        return plan_file.read_plan(path)

    def _mode_of(self, preset: str | None) -> Mode:
        configuration = Configuration(self.project)
        configuration.check()
        if preset is None:
            return UNDECIDED
        if preset not in configuration.presets:
            # The run will ask whether to trust the project's file. Its mode alone can do no harm.
            configuration = Configuration(self.project, trusted=True)
        return MODES[configuration.presets[preset]["mode"]]

    def consult(self, role: str, question: str, paths: Sequence[str] = ()) -> str:
        """Opens a run that puts one question to one role, and returns its id."""
        self.require_readable()
        configuration = Configuration(self.project)
        configuration.check()
        if role not in configuration.roles:
            raise unknown("role", role, configuration.roles)
        if not question.strip():
            raise EnsembraError(
                "empty-request", f"The question is empty. Say what to ask the {role}."
            )
        arguments.check_length(question)
        return Journal.create(self.project, question, {"role": role, "paths": list(paths)}).id

    def driver(self, run: str) -> Driver:
        with self._lock:
            self._forget_ended_runs(but=run)
            if run not in self._drivers:
                self._drivers[run] = Driver(Run(Journal(self.project, run), self._hosted))
            return self._drivers[run]

    def _forget_ended_runs(self, but: str) -> None:
        ended = [
            run
            for run, driver in self._drivers.items()
            if driver.run.state.stage is Stage.DONE and run != but
        ]
        for run in ended:
            del self._drivers[run]
        if ended:  # a run is full of cycles, and left to itself the collector lets dozens pile up
            gc.collect()

    @contextmanager
    def opened(self, run: str) -> Iterator[Run]:
        """Yields the run as it is on disk now, held against this process's other threads."""
        held = self.driver(run).run
        with held.changed:
            held.journal.refresh()
            yield held

    def interrupt(self) -> None:
        for driver in list(self._drivers.values()):
            driver.interrupt()
