"""Has edits audited, by a run or a review, and reads what became of each file."""

import sys

import pytest

from ensembra.conductor.core.run import Run
from ensembra.features import find_run
from ensembra.store.project import Project
from tests.support.players import Script, relay
from tests.support.projects import REQUEST, append, events, git, write

CART = "shop/cart.py"
VENV = {"tools/pyvenv.cfg": "home = /usr\n", "tools/lib/python3.9/six.py": "", "tools/bin/x.py": ""}
either = pytest.mark.parametrize("preset", ["ops", "review"])
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs symlinks or a shell")


def audit(server, project, preset, files, script=None):
    """Returns the last step of a run that makes these edits or of a review that finds them."""

    def edit(*_):
        append(project)
        if callable(files):
            files()
        else:
            write(project, files)

    if preset == "review":
        edit()
    request = "" if preset == "review" else REQUEST
    script = script or Script()
    step = relay(
        server, server.call("start", arguments=f"{preset} --depth quick {request}"), script, edit
    )
    return step, "\n".join(script.briefs.values())


def worked(project, step, name="measure"):
    done = events(project, step["run"], "worked")
    return [event["facts"] for event in done if event["name"] == name]


def fates(project, step):
    """Returns the fate of each file but the cart, with the reason if it is not work."""
    facts = worked(project, step)[-1]
    found = {file["path"]: file["fate"] for file in facts["files"] if file["path"] != CART}
    return {**found, **{each["path"]: each["why"] for each in facts["left_out"]}}


def commit(project, files):
    write(project, files)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "More")


def opened(project, step):
    return Run(find_run.to_undo_or_publish(Project(str(project)), step["run"]), hosted=False)
