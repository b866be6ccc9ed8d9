"""Runs checks with the real runners that `.ci/components/runners.sh` installs."""

import os
from pathlib import Path

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import run_check
from tests.support.projects import write

INSTALLED = os.environ.get("ENSEMBRA_TEST_RUNNERS", "")
needs_runners = pytest.mark.skipif(not INSTALLED, reason="needs the real test runners")
_PROGRAMS = ("bin", "py/bin", "node_modules/.bin", "go/bin", "rust/bin")


def make_folder(folder, files):
    """Writes a project that has the installed Node packages, and returns its folder."""
    write(folder, files)
    if INSTALLED and "package.json" in files:
        (folder / "node_modules").mkdir()
        for package in Path(INSTALLED, "node_modules").iterdir():
            (folder / "node_modules" / package.name).symlink_to(package)
    return folder


def check(command, folder, selection=None, env=None, **options):
    """Runs a command with the installed programs ahead of the test's own PATH."""
    folders = [os.path.join(INSTALLED, name) for name in _PROGRAMS if INSTALLED]
    path = os.pathsep.join([*folders, os.environ["PATH"]])
    return run_check(
        command, str(folder), 300, Cancel(), {"PATH": path, **(env or {})}, selection, **options
    )


def outcomes(result):
    assert result.tests is not None, result.output
    return {name: test.outcome for name, test in result.tests.items()}
