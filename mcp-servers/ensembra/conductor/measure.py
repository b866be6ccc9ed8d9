"""The evidence of a run: the tree before and after Execute, the diff, and located findings."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor import reviewed
from ensembra.conductor.locating import located as located
from ensembra.conductor.run import Run
from ensembra.evidence import diff, layout
from ensembra.evidence.trees import Trees
from ensembra.pipeline.brief import Section
from ensembra.pipeline.steps import Json
from ensembra.process import run_program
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
    if run.state.mode == "review":
        return {"tree": reviewed.subject(run).after}
    return {"tree": Trees(run.project).snapshot()}


def measure(run: Run, cancel: Cancel) -> Json:
    """The facts that the audit's rules read.

    A check's status is `passed`, `broken` (newly failing) or `failed` (as before). `notes` and each of `parts`
    name a stored list of sections. `findings` are the code's own, `signals` stop for the user, `auditors` are
    called in for risk, and `caveats` go into the headline.
    """
    trees, now = Trees(run.project), baseline(run, cancel)
    if run.state.mode == "review":
        subject = reviewed.subject(run)
        before: Json = {"tree": subject.before, "checks": []}
        now["base"] = subject.base
    else:
        before = run.state.facts["prepare"]
    failed = {check["command"] for check in before["checks"] if check["status"] == "failed"}
    for check in now["checks"]:
        if check["status"] == "failed" and check["command"] not in failed:
            check.update(status="broken", signature=check["output"])
    changes = list(map(layout.redacted, diff.changes(trees, before["tree"], now["tree"])))
    results = "\n".join(f"{c['command']}: {c['status']}\n{c['output']}" for c in now["checks"])
    return {
        **now,
        "files": [
            {
                "path": c.path,
                "status": c.status,
                "added": len(c.added),
                "removed": len(c.removed),
                **({"old_path": c.old_path} if c.status == "renamed" else {}),
            }
            for c in changes
        ],
        "before": before["tree"],
        "patch": run.journal.put(layout.patch(changes)),
        "parts": [run.journal.put(part) for part in layout.parts(changes, run.router.room())],
        "notes": run.journal.put([Section("Checks", results or "No checks ran.")]),
        "caveats": [f"`{command}` failed before" for command in failed] if now["checks"] else ["no checks ran"],
        **{name: [] for name in ("findings", "signals", "auditors")},
    }
