"""Runs one check on one change and has it judged, unless that has been done before."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from ensembra.cancel import Cancel
from ensembra.conductor.checking import questions, staged
from ensembra.conductor.checking.fenced_output import FencedOutput
from ensembra.conductor.checking.memory import Memory
from ensembra.conductor.core.run import Run
from ensembra.evidence.checks import runner
from ensembra.evidence.checks.runner import Progress, Result, Selection
from ensembra.evidence.finding.commands import kind_of
from ensembra.evidence.judging.judge import Judge
from ensembra.evidence.judging.old_code import OldCode
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import Entry
from ensembra.pipeline.model.checks import Check, Proof
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.risk.file_change import Change
from ensembra.redact import redact
from ensembra.redact.exact import read_every_folder
from ensembra.text import duration, one_line

_SOUND = ("passed", "failed", "weakened")  # any other judgement may be due to the surroundings
_LONGEST_COMMAND = 60


def run_in_project(
    run: Run,
    command: str,
    cancel: Cancel,
    selection: Selection | None = None,
    watch: Callable[[], None] = lambda: None,
) -> Result:
    """Runs an approved command in the real project, and lets the user see how far it is."""
    name = one_line(redact(command), _LONGEST_COMMAND)
    which = " on the nearest tests" if selection and selection.files else ""

    def show(progress: Progress) -> None:
        run.activity = f"Running `{name}`{which}: {duration(progress.seconds)}"
        if progress.passed or progress.failed:
            run.activity += f", {progress.passed:,} passed, {progress.failed:,} failed"
        watch()

    seconds = run.state.settings["timeouts.check"]
    read_every_folder(run.project.root)  # the check may print a value of any secret file
    try:
        return runner.run_check(
            command, run.project.root, seconds, cancel, selection=selection, on_progress=show
        )
    finally:
        run.activity = ""


def remember(memory: Memory, command: str, tree: Tree, result: Result) -> None:
    """Keeps the result of a whole run of a command, for whoever next meets the same tree."""
    if result.started:
        memory.keep_seconds(command, result.seconds)
    if result.started and result.finished:
        memory.keep(runner.to_json(result), command, tree, memory.environment(command))
        memory.keep_current(result.passed, command, tree)


def recall(memory: Memory, command: str, tree: Tree) -> Result | None:
    """Returns a tree's result, for comparing. Ignored files may have been built anew since."""
    stored = memory.find(command, tree, memory.environment(command))
    return runner.from_json(stored) if stored else None


def was_run(run: Run, command: str) -> bool:
    """Returns whether this run has tried a command on its change, and not only recalled it."""
    return bool(Memory(run.project).find(command, "run in", run.state.id))


@contextmanager
def trial_of(
    run: Run, cancel: Cancel, changes: list[Change], before: Tree, after: Tree
) -> Iterator[Trial]:
    snapshots = Snapshots(run.project)

    def old_files() -> dict[str, Entry]:
        return snapshots.entries(before, snapshots.changed(before, after))

    def tell(activity: str) -> None:
        run.activity = activity.capitalize()

    seconds = run.state.settings["timeouts.check"]
    instead = staged.unlike_working_files(run)
    code = OldCode(run.project.root, changes, old_files, seconds, cancel, tell, instead)
    try:
        yield Trial(run, cancel, Judge(code), before, after, instead)
    finally:
        code.close()
        run.activity = ""


class Trial:
    def __init__(
        self,
        run: Run,
        cancel: Cancel,
        judge: Judge,
        before: Tree,
        after: Tree,
        instead: Mapping[str, Entry],
    ) -> None:
        self._instead = instead
        self.memory = Memory(run.project)
        self._fenced = FencedOutput(run.project.root)
        self._run = run
        self._cancel = cancel
        self._judge = judge
        self._before = before
        self._after = after
        # Until the user asks for another try, a question never costs a second run of the suite.
        measuring = run.state.all(Stage.MEASURE)[-1]
        self._this_try = (run.state.id, measuring.index, questions.attempts(run.state))

    @cached_property
    def _trees(self) -> tuple[Tree, Tree]:
        """Returns all the working files without the change and with it.

        A review's own two trees hold only the files that differ, so they cannot stand for that.
        """
        snapshots = Snapshots(self._run.project)
        now = snapshots.snapshot()
        if self._instead:
            now = snapshots.store_edited(now, self._instead)
        paths = snapshots.changed(self._before, self._after)
        old = snapshots.store_edited(now, snapshots.entries(self._before, paths))
        new = snapshots.store_edited(now, snapshots.entries(self._after, paths))
        return old, new

    def known(self, command: str) -> Check | None:
        """Returns the judgement of a command that need not be run on this tree again."""
        check: Check | None = self.memory.find(command, "whole", self._this_try)
        check = check or self.memory.find_current(command, self._trees)
        if check:
            return check
        _, tree = self._trees
        has_passed = self.memory.find_current(command, tree)
        result = recall(self.memory, command, tree) if has_passed else None
        return self._judge_whole(command, result) if result else None

    def run_nearest(self, command: str, files: list[str]) -> Check:
        """Runs a few test files, as a quick way to fail."""
        return self.run_sample(command, Selection(files=files))

    def run_sample(self, command: str, sample: Selection) -> Check:
        """Runs a few tests. Unless one of them newly fails, the check stays pending."""
        if self.memory.find(command, "sample", self._this_try):
            return self.pending(command)
        result = self._perform(command, sample)
        if not result.is_narrowed or not result.started:
            return self._judge_whole(command, result)
        if not result.passed:
            if sample.words:  # the files have other tests too
                result = result._replace(is_complete=False)
            check = self._judged(command, result, sample)
            if check["status"] == "broken":
                return check
        self.memory.keep(True, command, "sample", self._this_try)
        return self.pending(command)

    def run_whole(self, command: str) -> Check:
        """Runs the project's own command. Parts that pass apart may well fail together."""
        return self._judge_whole(command, self._perform(command, None))

    def pending(self, command: str) -> Check:
        return {
            "command": redact(command),
            "kind": kind_of(self._run.project.root, command),
            "status": "pending",
            "output": "",
            "signature": "",
            "seconds": 0,
            "tests_run": None,
            "new_failures": [],
            "old_failures": [],
            "flaky": [],
            "newly_skipped": [],
            "gone": [],
        }

    def prove(self, test_commands: list[str]) -> Proof:
        proof: Proof | None = self.memory.find("", "proof", self._this_try)
        proof = proof or self._judge.prove(test_commands)
        self.memory.keep(proof, "", "proof", self._this_try)
        return proof

    def _perform(self, command: str, selection: Selection | None) -> Result:
        self.memory.keep(True, command, "run in", self._run.state.id)
        if self._instead:
            read_every_folder(self._run.project.root)
            return self._judge.run_in_copy(command, selection)
        return run_in_project(self._run, command, self._cancel, selection)

    def _judge_whole(self, command: str, result: Result) -> Check:
        _, tree = self._trees
        check = self._judged(command, result, None)
        self.memory.keep(check, command, "whole", self._this_try)
        if self._instead:  # what a copy says is not kept as the project's own word
            return check
        if not check["flaky"]:  # later, a flaky failure would excuse a real one
            remember(self.memory, command, tree, result)
        if check["status"] in _SOUND:
            self.memory.keep_current(check, command, self._trees)
        return check

    def _judged(self, command: str, result: Result, selection: Selection | None) -> Check:
        old_tree, _ = self._trees
        old = None if self._instead else recall(self.memory, command, old_tree)
        if old is None and self._run.state.mode.edits:
            old = recall(self.memory, command, self._before)
        kind = kind_of(self._run.project.root, command)
        check = self._judge.judge(command, kind, result, old, selection)
        return self._fenced.cleared({**check, "command": redact(command)})
