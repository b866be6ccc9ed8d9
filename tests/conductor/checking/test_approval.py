"""Approving, editing and listing a project's checks."""

import pytest

from ensembra.conductor.calls.kinds.commands import COMMANDS
from ensembra.conductor.checking import approval, offers
from ensembra.conductor.core.run import Run
from ensembra.evidence.finding.detect import Finder
from ensembra.features.config.picker import Picker
from ensembra.pipeline.model.steps import ORCHESTRATOR, Call
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal
from tests.support.client import Client
from tests.support.projects import REQUEST, cli, cli_json, write

FOUND = "python3 -m pytest -q"
TESTS = {"tests/test_a.py": "import pytest\n"}
API = {"api/pyproject.toml": "", "api/tests/test_b.py": "import pytest\n"}
UNKNOWN = {"tests/cart_test.lua": "x = 1\n", "README.md": "Tests need python3 and `t.py`.\n"}


def start(project):
    with Client(project) as client:
        return client.call("start", arguments=f"feature --depth quick {REQUEST}")


def decide(project, step, choice, note=""):
    with Client(project) as client:
        return client.call("decide", run=step["run"], choice=choice, note=note)


def listed(project):
    return [(row["command"], row["approved"]) for row in cli_json(project, "checks")["checks"]]


def opened(project, step):
    return Run(Journal(Project(str(project)), step["run"]), hosted=False)


def test_the_list_gives_each_commands_folder_kind_and_source(project):
    write(project, API)
    cli(project, "config", "checks", "add", "mypy --strict shop")
    cli(project, "allow", "check", f"cd api && {FOUND}")
    fields = ("command", "folder", "kind", "source", "approved")
    rows = [
        ("mypy --strict shop", ".", "types", "user", True),
        (FOUND, "api", "test", "api/pyproject.toml", True),
    ]
    assert cli_json(project, "checks") == {"checks": [dict(zip(fields, row)) for row in rows]}


def test_an_edit_takes_the_place_of_what_was_offered(project):
    write(project, TESTS)
    step = start(project)
    assert f"`{FOUND}`" in step["say"]
    assert listed(project) == [(FOUND, False)]
    step = decide(project, step, "edit", "python3 t.py ;; echo b")
    assert step["step"] != "ask"
    assert listed(project) == [("python3 t.py", True), ("echo b", True)]
    assert not approval.was_declined(opened(project, step))


def test_an_edit_that_lost_a_secret_is_not_stored_and_is_asked_for_again(project):
    write(project, TESTS)
    step = decide(project, start(project), "edit", "TOKEN=ghp_" + "aB3x" * 9 + " pytest")
    assert step["step"] == "ask"
    assert listed(project) == [(FOUND, False)]


@pytest.mark.parametrize("choice, left", [("not-now", [(FOUND, False)]), ("never", [])])
def test_turning_the_tests_down_is_remembered(project, choice, left):
    write(project, TESTS)
    step = decide(project, start(project), choice)
    assert approval.was_declined(opened(project, step))
    assert listed(project) == left


def test_own_commands_end_the_guessing_except_for_tests_that_they_leave_out(project):
    write(project, {**TESTS, **API})
    cli(project, "allow", "check", "pytest tests")
    assert listed(project) == [("pytest tests", True), (FOUND, False)]
    cli(project, "config", "checks", "set", "pytest tests api")
    assert listed(project) == [("pytest tests api", True)]


def test_a_model_is_asked_once_for_the_same_files_and_its_fit_commands_are_offered(project):
    write(project, UNKNOWN)
    place = Project(str(project))
    assert offers.is_unsure(place)
    offers.keep_proposals(place, Finder(place.root), ["python3 t.py", "python3 t.py --watch"])
    assert not offers.is_unsure(place)
    assert listed(project) == [("python3 t.py", False)]
    write(project, {"README.md": "Something else.\n"})
    assert offers.is_unsure(place)


def test_the_model_is_shown_the_files_that_tell_of_tests(project):
    write(project, {**TESTS, **UNKNOWN, ".github/workflows/ci.yml": "run: busted\n"})
    sections = COMMANDS.material(opened(project, start(project)), Call(ORCHESTRATOR, "commands"))
    shown = {section.title: section.text for section in sections}
    assert "t.py" in shown["README.md"]
    assert "busted" in shown[".github/workflows/ci.yml"]


def test_the_picker_switches_commands_and_takes_typed_ones(project):
    write(project, TESTS)
    picker = Picker(Project(str(project)))
    for words in ("Scan, limits, reports", "Limits", "Check commands", "1: off", "ruff check ."):
        picker.answer(words)
    assert listed(project) == [(FOUND, True), ("ruff check .", True)]
    picker.answer("1: on")
    picker.answer("Done")
    assert listed(project) == [("ruff check .", True)]
    assert "ruff check ." in picker.result["say"]


def test_own_tests_in_one_language_leave_the_others_on_offer(project):
    write(project, {**TESTS, "Cargo.toml": "", "tests/a.rs": ""})
    cli(project, "config", "checks", "add", "cargo test")
    assert listed(project) == [("cargo test", True), (FOUND, False)]
