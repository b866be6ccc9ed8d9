"""`--parallel`: hands the plan's independent steps to workers, and brings their edits back into the project."""

from __future__ import annotations

import os
import posixpath

from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.writing import restore
from ensembra.evidence.writing.merge import Conflict, merged
from ensembra.evidence.writing.restore import Swap
from ensembra.evidence.writing.worktrees import Worktrees, leftovers
from ensembra.json_schema import Json
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.files import Lock, write_atomic
from ensembra.text import counted, one_line

MAX_WORKERS = 4
_BRIEF = """\
# Worker {number}

You are one of several workers who carry out a plan side by side. Your own copy of the project is:

{folder}

Read and edit only inside that folder. Every path below is relative to it. Files that git ignores, such as \
installed dependencies, are not in the copy. Do not commit.

## Your steps

{steps}

The other steps belong to others, so leave their files alone even where your code depends on them.

When your steps are complete, write the word done to {marker} and reply with that one word. If you cannot \
complete them, do not write that file, and say why in one sentence.

## The whole plan, for context

{plan}"""
_DO = (
    "In one message, start a general-purpose Agent for each worker that has none running, with no isolation and "
    'the prompt "Read <brief> and do what it says." Edit nothing yourself. Once all have ended, well or not, call '
    'advance with executed="e1".'
)
_DO_THE_REST = (
    'Do what `say` leaves to do, yourself; do not commit. Then call advance with executed="e1".'
)


def groups(steps: list[Json]) -> list[list[int]]:
    """Step numbers, from 1, so that no two groups share a file. A step that names no file is in none."""
    found: list[tuple[list[int], set[str]]] = []
    for number, step in enumerate(steps, 1):
        numbers, files = [number], {path.casefold() + "/" for path in _files(step)}
        for group in [
            g for g in found if any(a.startswith(b) or b.startswith(a) for a in files for b in g[1])
        ]:
            found.remove(group)
            numbers, files = numbers + group[0], files | group[1]
        if files:
            found.append((sorted(numbers), files))
    apart = sorted(numbers for numbers, _ in found)
    return [
        sorted(n for group in apart[i::MAX_WORKERS] for n in group)
        for i in range(min(len(apart), MAX_WORKERS))
    ]


def _files(step: Json) -> list[str]:
    return [posixpath.normpath(path.strip("` ").replace("\\", "/")) for path in step["files"]]


def _lock(run: Run) -> Lock:
    return Lock(run.journal.file("workers.lock"))


def _are_out(run: Run) -> bool:
    facts = run.state.visit.facts
    return "groups" in facts.get("split", {}) and "join" not in facts


def step(run: Run) -> Json:
    """The fields in which the first Execute step differs from an ordinary one."""
    with _lock(run):
        run.journal.refresh()
        if run.state.stage is Stage.EXECUTE and "split" not in run.state.facts:
            run.record("worked", name="split", facts=_split(run))
    facts, trees = run.state.facts, Worktrees(run.project, run.state.id)
    if "instead" in facts.get("split", {}):
        return {"say": facts["split"]["instead"]}
    if not _are_out(run):
        tidy(run)
        rest = facts.get("join", {}).get("rest")
        return {"say": rest, "do": _DO_THE_REST} if rest else {}
    workers = [
        {"folder": trees.path(number), "brief": trees.path(f"{number}.md")}
        for number in range(1, len(facts["split"]["groups"]) + 1)
        if trees.exists(number) and not os.path.exists(trees.path(f"{number}.done"))
    ]
    say = f"Work is open in {counted(len(workers), 'worktree')}."
    if not run.hosted:
        say += "".join(
            f"\n  {worker['folder']}  (its steps: {worker['brief']})" for worker in workers
        )
        say += "\nWork in those, and resume from the project's own folder."
    return {"say": say, "do": _DO, "workers": workers}


def _split(run: Run) -> Json:
    plan = run.state.plan or {}
    shares, trees = groups(plan["steps"]), Worktrees(run.project, run.state.id)
    if len(shares) < 2:
        return {"instead": "No workers: the plan does not have two steps on separate files."}
    try:
        for earlier in leftovers(
            run.project
        ):  # this run holds the project, so no other is using them
            Worktrees(run.project, earlier).remove(for_good=True)
        trees.create(len(shares))
        for number, share in enumerate(shares, 1):
            steps = "\n".join(f"{n}. {plan['steps'][n - 1]['action']}" for n in share)
            places = {"folder": trees.path(number), "marker": trees.path(f"{number}.done")}
            write_atomic(
                trees.path(f"{number}.md"),
                _BRIEF.format(number=number, steps=steps, plan=plan["text"], **places),
            )
    except (EnsembraError, OSError) as error:
        trees.remove(for_good=True)
        return {
            "instead": f"No workers: their worktrees could not be made ({one_line(str(error), 200)})."
        }
    return {
        "groups": shares,
        "steps": plan["steps"],
        "plan": run.journal.put(plan["text"]),
        "agents": run.hosted,
    }


def join(run: Run, apply: bool) -> bool:
    """Takes in the workers' results, or only saves them. True if Execute has work left. Safe to interrupt."""
    with _lock(run):
        run.journal.refresh()
        if not _are_out(run):
            return False
        split = run.state.facts["split"]
        faults = {
            number: _take(run, number, apply) for number in range(1, len(split["groups"]) + 1)
        }
        done = sorted(
            n
            for number, share in enumerate(split["groups"], 1)
            if not faults[number]
            for n in share
        )
        rest = _rest(run, done) if apply else ""
        for number, fault in faults.items():
            run.note("parallel", f"Worker {number}{fault or ': its edits are applied.'}")
        run.record(
            "worked", name="join", facts={"rest": rest, "all_ended": not any(faults.values())}
        )
    tidy(run)
    return bool(rest)


def _rest(run: Run, done: list[int]) -> str:
    split = run.state.facts["split"]
    left = [n for n in range(1, len(split["steps"]) + 1) if n not in done]
    if run.journal.get(split["plan"]) != (run.state.plan or {})["text"]:
        return "Back to ordinary Execute: the plan was revised after the workers began. Do what it still asks for."
    return (
        f"Back to ordinary Execute, in the project itself. Steps left: {', '.join(map(str, left))}."
        if left
        else ""
    )


def _take(run: Run, number: int, apply: bool) -> str:
    """Why a worker's edits were not applied, and where they are kept; empty if they were applied."""
    split, trees = run.state.facts["split"], Worktrees(run.project, run.state.id)
    if not trees.exists(number):
        return ": its worktree is gone."
    try:
        changes = trees.changes(number, [path for step in split["steps"] for path in _files(step)])
    except (EnsembraError, OSError) as error:
        return f": its edits could not be read ({one_line(str(error), 200)}). They are kept in {trees.set_aside(number)}"
    # At a terminal, `resume` is the user's own word that the edits are done.
    finished = os.path.exists(trees.path(f"{number}.done")) or (changes and not split["agents"])
    fault = (
        " was stopped." if not apply else _apply(run, changes) if finished else " did not finish."
    )
    if not (fault and changes):
        return fault
    patch = run.journal.file(f"worker-{number}.patch")
    write_atomic(patch, trees.patch(number))
    return f"{fault} Its edits are not applied, and are kept in {run.project.relative(patch)}"


def _apply(run: Run, changes: list[Swap]) -> str:
    """All of a worker's files, or none if one is in conflict."""
    found, swaps = restore.survey(run.project.root, changes), []
    for path, start, wanted in changes:
        try:
            swaps.append(Swap(path, found[path], merged(start, found[path], wanted)))
        except Conflict:
            return f" is in conflict with another change to {one_line(path)}."
    missed = restore.apply(run.project.root, [swap for swap in swaps if swap.now != swap.wanted])
    return f" met a change to {one_line(missed[0])} part of the way through." if missed else ""


def tidy(run: Run) -> None:
    """Removes worktrees whose edits are applied or saved, also those that a crash or a late worker left."""
    joined = run.state.facts.get("join")
    if joined and run.state.id in leftovers(run.project):
        cancelled = run.state.outcome == Signal.CANCELLED
        Worktrees(run.project, run.state.id).remove(
            joined["all_ended"] or (bool(run.state.ending) and not cancelled)
        )
