import os
import shutil

import pytest

from tests.support.projects import write


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Gives PATH only git, and returns a function that adds empty programs to it."""
    if os.name == "nt":
        pytest.skip("mode bits stand in for the tools")
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)

    def add(names):
        for name in names.split():
            write(folder, {name: ""})
            (folder / name).chmod(0o755)

    return add


@pytest.fixture
def tree(tmp_path):
    """Returns a function that writes a project, and gives its root. Every file may be run."""

    def make(files):
        root = tmp_path / "tree"
        root.mkdir(exist_ok=True)
        write(root, files)
        for name in files:
            (root / name).chmod(0o755)
        return str(root)

    return make
