"""`--parallel`: hands the plan's independent steps to workers, and brings their edits back."""

from __future__ import annotations

import os
import posixpath
from typing import NamedTuple, TypedDict

from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.writing import restore
from ensembra.evidence.writing.merge import Conflict, merged
from ensembra.evidence.writing.restore import Swap
from ensembra.evidence.writing.surroundings import permissions_of
from ensembra.evidence.writing.worktrees import Worktrees, leftovers
from ensembra.pipeline.model.facts import JoinFacts, SplitFacts
from ensembra.pipeline.model.records import Step
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.files import Lock, write_atomic
from ensembra.text import one_line, some

MAX_WORKERS = 4
_LONGEST_ERROR = 200
_BRIEF = """\
# Worker {number}

You are one of several workers who carry out a plan side by side. Your own copy of the project is:

{folder}

Read and edit only inside that folder. Every path below is relative to it. Files that git \
ignores, such as installed dependencies, are not in the copy. Do not commit.

## Your steps

{steps}

The other steps belong to others, so leave their files alone even where your code depends on them.

When your steps are complete, write the word done to {marker} and reply with that one word. If \
you cannot complete them, do not write that file, and say why in one sentence.

## The whole plan, for context

{plan}"""


class Worker(TypedDict):
    folder: str
    brief: str  # the file that holds its steps


class _Group(NamedTuple):
    numbers: list[int]
    paths: set[str]  # each ends with a slash, so that a folder is a prefix of what is in it

    def overlaps(self, other: _Group) -> bool:
        return any(a.startswith(b) or b.startswith(a) for a in self.paths for b in other.paths)


def groups(steps: list[Step]) -> list[list[int]]:
    """Returns each worker's step numbers, from 1, so that no two workers share a file.

    A step that names no file goes to none.
    """
    found: list[_Group] = []
    for number, step in enumerate(steps, 1):
        group = _Group([number], {path.casefold() + "/" for path in _files(step)})
        if not group.paths:
            continue
        for other in list(filter(group.overlaps, found)):
            found.remove(other)
            group = _Group(group.numbers + other.numbers, group.paths | other.paths)
        found.append(group)
    shares: list[list[int]] = [[] for _ in found[:MAX_WORKERS]]
    for turn, numbers in enumerate(sorted(sorted(group.numbers) for group in found)):
        shares[turn % MAX_WORKERS] += numbers
    return [sorted(share) for share in shares]


def _files(step: Step) -> list[str]:
    return [posixpath.normpath(path.strip("` ").replace("\\", "/")) for path in step["files"]]


def _lock(run: Run) -> Lock:
    return Lock(run.journal.file("workers.lock"))


def are_out(run: Run) -> bool:
    """Returns whether workers have their worktrees, and their edits have not been taken in."""
    facts = run.state.visit.facts
    return "split" in facts and "groups" in facts["split"] and "join" not in facts


def split_once(run: Run) -> None:
    """Makes the workers' worktrees and briefs, unless that has been tried already."""
    with _lock(run):
        run.journal.refresh()
        if run.state.stage is Stage.EXECUTE and "split" not in run.state.facts:
            run.record({"kind": "worked", "name": "split", "facts": _split(run)})


def unfinished_workers(run: Run) -> list[Worker]:
    trees = Worktrees(run.project, run.state.id)
    count = len(run.state.facts["split"]["groups"])
    return [
        {"folder": trees.path(number), "brief": trees.path(f"{number}.md")}
        for number in range(1, count + 1)
        if trees.exists(number) and not os.path.exists(trees.path(f"{number}.done"))
    ]


def _split(run: Run) -> SplitFacts:
    plan = run.state.require_plan()
    shares = groups(plan["steps"])
    if len(shares) < 2:
        return {"instead": "No workers: the plan does not have two steps on separate files."}
    trees = Worktrees(run.project, run.state.id)
    try:
        for earlier in leftovers(run.project):  # this run holds the project, so none is in use
            clear_away(run, earlier)
        trees.create(len(shares))
        for worker, share in enumerate(shares, 1):
            brief = _BRIEF.format(
                number=worker,
                folder=trees.path(worker),
                steps="\n".join(f"{n}. {plan['steps'][n - 1]['action']}" for n in share),
                marker=trees.path(f"{worker}.done"),
                plan=plan["text"],
            )
            write_atomic(trees.path(f"{worker}.md"), brief)
    except (EnsembraError, OSError) as error:
        trees.remove(for_good=True)
        why = one_line(str(error), _LONGEST_ERROR)
        return {"instead": f"No workers: their worktrees could not be made ({why})."}
    return {
        "groups": shares,
        "steps": plan["steps"],
        "plan": run.journal.put(plan["text"]),
        "agents": run.hosted,
    }


def join(run: Run, apply: bool) -> bool:
    """Takes in the workers' edits, or only saves them, and returns whether Execute has work left.

    It is safe to interrupt.
    """
    with _lock(run):
        run.journal.refresh()
        if not are_out(run):
            return False
        shares = dict(enumerate(run.state.facts["split"]["groups"], 1))
        faults = {worker: _take_edits(run, worker, apply) for worker in shares}
        done = [step for worker, share in shares.items() if not faults[worker] for step in share]
        for worker, fault in faults.items():
            run.note("parallel", f"Worker {worker}{fault or ': its edits are applied.'}")
        facts: JoinFacts = {
            "rest": _work_left(run, done) if apply else "",
            "all_ended": not any(faults.values()),
        }
        run.record({"kind": "worked", "name": "join", "facts": facts})
    tidy(run)
    return bool(facts["rest"])


def _work_left(run: Run, done: list[int]) -> str:
    split = run.state.facts["split"]
    if run.journal.get(split["plan"]) != run.state.require_plan()["text"]:
        return (
            "Back to ordinary Execute: the plan was revised after the workers began. Do what it "
            "still asks for."
        )
    left = [str(number) for number in range(1, len(split["steps"]) + 1) if number not in done]
    if left:
        return f"Back to ordinary Execute, in the project itself. Steps left: {', '.join(left)}."
    return ""


def _take_edits(run: Run, worker: int, apply: bool) -> str:
    """Applies a worker's edits, or returns why they were not and where they are kept."""
    split = run.state.facts["split"]
    trees = Worktrees(run.project, run.state.id)
    if not trees.exists(worker):
        if trees.has_files(worker):
            return f": its folder is no worktree any more. It is kept in {trees.set_aside(worker)}"
        return ": its worktree is gone."
    try:
        changes = trees.changes(worker, [path for step in split["steps"] for path in _files(step)])
    except (EnsembraError, OSError) as error:
        why = one_line(str(error), _LONGEST_ERROR)
        return f": its edits could not be read ({why}). They are kept in {trees.set_aside(worker)}"
    # At a terminal, `resume` is the user's own word that the edits are done.
    is_finished = os.path.exists(trees.path(f"{worker}.done")) or (changes and not split["agents"])
    if not apply:
        fault = " was stopped."
    elif is_finished:
        fault = _apply(run, changes, trees.path(worker))
    else:
        fault = " did not finish."
    _take_ignored_work(run, trees, worker, apply=not fault)
    if not (fault and changes):
        return fault
    patch = run.journal.file(f"worker-{worker}.patch")
    write_atomic(patch, trees.patch(worker))
    return f"{fault} Its edits are not applied, and are kept in {run.project.relative(patch)}"


def _take_ignored_work(run: Run, trees: Worktrees, worker: int, apply: bool) -> None:
    """Brings over or keeps what no patch holds, and tells the user what became of it."""
    work = trees.ignored_work(worker)
    brought = []
    kept = list(work.built)
    for path in sorted(work.files):
        if apply and trees.bring_over(worker, path):
            brought.append(path)
        else:
            kept.append(path)
    made = f"Worker {worker} made what git ignores:"
    if brought:
        run.note("parallel", f"{made} {some(brought)}. That is in the project now.")
    if kept:
        place = trees.keep(worker, kept)
        run.note("parallel", f"{made} {some(kept)}. That is not applied, and is kept in {place}")
    if work.installed:
        run.note("parallel", f"{made} {some(work.installed)}. Install that again if you need it.")


def _apply(run: Run, changes: list[Swap], folder: str) -> str:
    """Applies all of a worker's files, or none if one is in conflict, and returns any fault."""
    found = restore.survey(run.project.root, changes)
    swaps = []
    for path, start, wanted in changes:
        try:
            swaps.append(Swap(path, found[path], merged(start, found[path], wanted)))
        except Conflict:
            return f" is in conflict with another change to {one_line(path)}."
    due = [swap for swap in swaps if swap.now != swap.wanted]
    new_files = [swap.path for swap in due if swap.now is None]
    missed = restore.apply(run.project.root, due, permissions_of(folder, new_files))
    return f" met a change to {one_line(missed[0])} part of the way through." if missed else ""


def tidy(run: Run) -> None:
    """Removes worktrees whose edits are applied or saved, also after a crash or a late worker."""
    joined = run.state.facts.get("join")
    if joined and run.state.id in leftovers(run.project):
        has_run_its_course = bool(run.state.ending) and run.state.outcome != Signal.CANCELLED
        clear_away(run, run.state.id, joined["all_ended"] or has_run_its_course)


def clear_away(run: Run, owner: str, for_good: bool = True) -> None:
    """Removes the worktrees of the run `owner`, but keeps and names what was never taken in."""
    trees = Worktrees(run.project, owner)
    for place in trees.set_aside_strays(were_joined=owner == run.state.id):
        run.note("parallel", f"What a worker of run {owner} left behind is kept in {place}")
    trees.remove(for_good)
