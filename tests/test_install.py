"""Installed with pip, and run from outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import projects
from tests.support.players import relay_cli
from tests.support.projects import REQUEST, ROOT, cli_json, copy_of_product


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_pip_brings_the_command_the_agents_and_the_presets_and_nothing_else(
    source, project, tmp_path, monkeypatch
):
    pytest.importorskip("hatchling")
    clone, pip = copy_of_product(tmp_path / "clone"), [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-index", "--no-build-isolation"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, clone], check=True)
        wanted = next(tmp_path.glob("*.whl"))
    else:
        wanted = f"git+{clone.as_uri()}"
    subprocess.run(
        [*pip, "install", *offline, "--ignore-installed", "--target", tmp_path / "site", wanted],
        check=True,
    )
    shutil.rmtree(clone, ignore_errors=True)
    assert [path.name.split("-")[0] for path in (tmp_path / "site").glob("*.dist-info")] == [
        "ensembra"
    ]
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setattr(
        projects, "LAUNCH", [shutil.which("ensembra", path=tmp_path / "site" / "bin")]
    )
    assert relay_cli(project, cli_json(project, "run", "ops", REQUEST))["outcome"] == "passed"


def test_an_older_python_gets_one_clear_line():
    old = os.environ.get("ENSEMBRA_TEST_OLD_PYTHON")
    if not old:
        pytest.skip("needs the older Python that .ci/run installs")
    done = subprocess.run(
        [old, "-I", ROOT / "mcp-servers" / "launch.py", "serve"], capture_output=True, text=True
    )
    assert done.returncode and done.stderr.count("\n") == 1 and "needs Python 3.9" in done.stderr
