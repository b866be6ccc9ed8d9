"""What a released version stored still opens. The files in released/ are never regenerated; their key is a dummy."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.players import relay_cli
from tests.support.projects import cli_json


@pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "released").glob("format-*")), ids=lambda p: p.name
)
def test_journals_settings_and_lessons_open_whole_and_a_paused_run_goes_on(project, stored):
    shutil.copytree(stored / "home", os.environ["ENSEMBRA_HOME"])
    shutil.copytree(stored / "project", project / ".claude" / "ensembra")
    runs = {row["outcome"]: row["run"] for row in cli_json(project, "status")["runs"]}
    assert set(runs) == {"passed", "planned"}
    assert "1 rework" in cli_json(project, "show", runs["passed"])["headline"]
    assert cli_json(project, "config", "get", "gate.proceed")["value"] == 75
    assert [lesson["symbol"] for lesson in cli_json(project, "lessons")["lessons"]] == ["total"]
    assert relay_cli(project, cli_json(project, "resume", runs["planned"]))["outcome"] == "passed"
