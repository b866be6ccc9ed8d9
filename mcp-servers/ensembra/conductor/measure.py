"""The evidence of a run: the tree before and after Execute, the diff, and located findings."""

from __future__ import annotations

import os

from ensembra.cancel import Cancel
from ensembra.conductor.run import Run
from ensembra.evidence.quotes import line_of
from ensembra.evidence.trees import Trees
from ensembra.pipeline.brief import Section
from ensembra.pipeline.steps import Json
from ensembra.process import run_program
from ensembra.redact import redact
from ensembra.store import grants


def approve_checks(run: Run, preset: Json) -> None:
    """Asks about the checks that a preset requires and the user has not ruled on."""
    from ensembra.conductor.setup import granted

    new = [command for command in preset["checks"] if command not in grants.answers(run.project, grants.CHECKS)]
    if new:
        granted(run, grants.CHECKS, new, f"May Ensembra run these as this project's checks? {'; '.join(new)}")


def baseline(run: Run, cancel: Cancel) -> Json:
    """The checks before any edit, and the tree as they leave it."""
    checks = []
    for command in grants.allowed(run.project, grants.CHECKS):
        done = run_program(command, run.project.root, run.state.settings["timeouts.check"], cancel)
        output = (done.output + done.errors)[-2000:]
        checks.append({"command": command, "status": "failed" if done.code != 0 else "passed", "output": output})
    return {"checks": checks, **confirm(run, cancel)}


def before_execute(run: Run, cancel: Cancel) -> Json:
    """The `tree` and `checks` that the change is measured against, and `signals` that stop for the user."""
    early = run.state.facts["baseline"]
    return {
        **(early if early["tree"] == confirm(run, cancel)["tree"] else baseline(run, cancel)),
        "signals": [],
    }


def confirm(run: Run, cancel: Cancel) -> Json:
    return {"tree": Trees(run.project).snapshot()}


def measure(run: Run, cancel: Cancel) -> Json:
    """The facts that the audit's rules read.

    A check's status is `passed`, `broken` (newly failing) or `failed` (as before). `notes` and each of `parts`
    name a stored list of sections. `findings` are the code's own, `signals` stop for the user, `auditors` are
    called in for risk, and `caveats` go into the headline.
    """
    trees, before, now = Trees(run.project), run.state.facts["prepare"], baseline(run, cancel)
    failed = {check["command"] for check in before["checks"] if check["status"] == "failed"}
    for check in now["checks"]:
        if check["status"] == "failed" and check["command"] not in failed:
            check.update(status="broken", signature=check["output"])
    paths = trees.changed(before["tree"], now["tree"])
    diff, room = "".join(trees.patch(before["tree"], now["tree"], path) for path in paths), run.router.room()
    pieces = [redact(diff)[start : start + room] for start in range(0, len(diff), room)]
    results = "\n".join(f"{c['command']}: {c['status']}\n{c['output']}" for c in now["checks"])
    return {
        **now,
        "files": [{"path": path} for path in paths],
        "parts": [run.journal.put([Section("The diff", piece)]) for piece in pieces],
        "notes": run.journal.put([Section("Checks", results or "No checks ran.")]),
        "caveats": [f"`{command}` failed before" for command in failed] if now["checks"] else ["no checks ran"],
        **{name: [] for name in ("findings", "signals", "auditors")},
    }


def located(run: Run, findings: list[Json]) -> list[Json]:
    """Each finding with `located`, and its line corrected."""
    marked = []
    for finding in findings:
        path = os.path.realpath(os.path.join(run.project.root, finding["path"]))
        line = None
        if path.startswith(run.project.root + os.sep) and os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                line = line_of(redact(finding["quote"]), redact(file.read()), finding["line"])
        marked.append({**finding, "located": line is not None, "line": line or finding["line"]})
    return marked
