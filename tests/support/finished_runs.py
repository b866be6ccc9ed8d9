"""Runs that have edited a project, for the tests of what comes after them."""

import os
from pathlib import Path

from tests.support.players import Script, relay
from tests.support.projects import REQUEST, append, git

QUICK = f"feature --depth quick {REQUEST}"
TWO_STEPS = {
    "steps": [
        {"action": "Add discounted(items, percent).", "files": ["shop/cart.py"]},
        {"action": "Describe it.", "files": ["docs/discount.md"]},
    ]
}


def finished(server, edit=append, script=None):
    """Returns the id of a run whose one Execute step called `edit` with the project's folder."""

    def edit_without_disputes(folder, step):
        edit(folder)

    done = relay(server, server.call("start", arguments=QUICK), script, edit_without_disputes)
    while done["step"] == "ask":  # an odd edit may be stopped as risky
        done = relay(
            server, server.call("decide", run=done["run"], choice=done["choices"][0]), script
        )
    assert done["step"] == "done", done
    return done["run"]


def at_execute(server, plan=None, options=""):
    start = server.call("start", arguments=f"{options} {QUICK}")
    return relay(server, start, Script({"plan": plan or {}}), until=["execute"])


def files(folder):
    """Returns the content and mode of each path, outside git's and Ensembra's own folders."""
    found = {}
    for path in Path(folder).rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name.split("/")[0] not in (".git", ".claude"):
            found[name] = (_content(path), path.lstat().st_mode)
    return found


def _content(path):
    if path.is_symlink():
        return os.readlink(path)
    return None if path.is_dir() else path.read_bytes()


def status(folder):
    return git(folder, "status", "--porcelain", "-uall", "--", ".", ":!.claude").splitlines()


def add_remote(folder):
    remote = folder.parent / "remote.git"
    git(folder, "clone", "-q", "--bare", ".", remote)
    git(folder, "remote", "add", "origin", remote)
    git(folder, "fetch", "-q", "origin")
    return remote


def head(folder, name="HEAD"):
    return git(folder, "rev-parse", name).strip()


def choosing(*choices):
    """Returns an `elicit` that fills in each form with the next choice, and keeps it in `seen`."""
    left = list(choices)

    def elicit(form):
        elicit.seen.append(form)
        return {"action": "accept", "content": {"choice": left.pop(0)}}

    elicit.seen = []
    return elicit
