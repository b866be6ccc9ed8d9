"""What is read from pytest, unittest and Django's runner."""

import json

import pytest

from ensembra.evidence.checks.runner import Selection, can_narrow, from_json, to_json
from tests.support.projects import write
from tests.support.runners import check, make_folder, needs_runners, outcomes

PYTEST = "python3 -m pytest -q"
CART = """import pytest, sys

@pytest.mark.parametrize("text", ["a b", "c - d"])
def test_text(text):
    assert text == "a b"

class TestNested:
    def test_fails(self, tmp_path):
        sys.stdout.buffer.write(b"caf\\xe9 \\xff")
        raise ValueError(f"no {object()} in {tmp_path} or {__file__}")

    @pytest.mark.skip
    def test_skipped(self): ...

@pytest.fixture
def leaky():
    yield
    raise OSError("left open")

def test_teardown(leaky): ...
"""
FILES = {
    "tests/test_my cart.py": CART,
    "tests/test_broken.py": "def (:\n",
    "tests/unit/test_sum.py": "def test_sum(): ...\n",
}
EXPECTED = {
    "tests/test_broken.py": "failed",
    "tests/test_my cart.py::test_text[a b]": "passed",
    "tests/test_my cart.py::test_text[c - d]": "failed",
    "tests/test_my cart.py::TestNested::test_fails": "failed",
    "tests/test_my cart.py::TestNested::test_skipped": "skipped",
    "tests/test_my cart.py::test_teardown": "failed",
    "tests/unit/test_sum.py::test_sum": "passed",
}
UNIT = """import unittest

class Cart(unittest.TestCase):
    def test_passes(self): ...

    def test_parts(self):
        for number in range(3):
            with self.subTest(number):
                self.assertNotEqual(number, 1)

    @unittest.skip("later")
    def test_skipped(self): ...

class NoDatabase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("refused")

    def test_never(self): ...
"""
MANAGE = """import django.conf, django.core.management
django.conf.settings.configure()
django.core.management.execute_from_command_line()
"""


@pytest.fixture
def shop(tmp_path):
    return make_folder(tmp_path / "my shop", FILES)


@pytest.mark.parametrize(
    "command",
    [
        PYTEST,
        f"PYTHONPATH=src {PYTEST} --color=yes -s -rN",
        pytest.param("pytest -n 2", marks=needs_runners),
    ],
)
def test_every_test_is_named_with_its_outcome(shop, command):
    result = check(command, shop)
    assert outcomes(result) == EXPECTED
    assert result.is_complete and result.started and result.findings is None
    assert result.output.startswith("FAILED tests/test_")
    assert from_json(json.loads(json.dumps(to_json(result)))) == result


def test_names_and_messages_are_equal_in_another_folder(shop, tmp_path):
    here = check(PYTEST, shop)
    there = check(PYTEST, make_folder(tmp_path / "copy", FILES))
    assert here.tests == there.tests
    assert here.failure_hash == there.failure_hash
    assert here.tests["tests/test_my cart.py::test_teardown"].message == "OSError: left open"


@pytest.mark.parametrize("command", [PYTEST, pytest.param("pytest -n 2", marks=needs_runners)])
def test_only_the_selected_files_run(shop, command):
    files = ["tests/unit/test_sum.py"]
    first = check(command, shop, Selection(files=files))
    assert can_narrow(command, str(shop))
    assert first.passed and first.is_narrowed
    assert list(first.tests) == ["tests/unit/test_sum.py::test_sum"]


def test_one_test_is_run_again_by_its_name(shop):
    name = "tests/test_my cart.py::test_text[c - d]"
    again = check(PYTEST, shop, Selection(tests={name: check(PYTEST, shop).tests[name]}))
    assert outcomes(again) == {name: "failed"}


def test_a_selection_adds_nothing_to_the_command(shop):
    result = check(f"{PYTEST} tests/unit", shop, Selection(files=["tests/test_broken.py"]))
    assert result.tests == {}
    assert result.passed and result.is_narrowed


def test_paths_are_from_the_root_in_a_package(shop):
    result = check(f"cd tests/unit && {PYTEST}", shop)
    assert result.tests["tests/unit/test_sum.py::test_sum"].path == "tests/unit/test_sum.py"


def test_a_run_that_stops_early_is_incomplete(shop):
    assert not check(f"{PYTEST} -x", shop).is_complete
    assert not check(f"{PYTEST} -x --ignore tests/test_broken.py", shop).is_complete
    assert not check(f"false && {PYTEST}", shop).is_complete
    assert not check(f"{PYTEST} && {PYTEST} tests/unit", shop).is_complete
    assert check(f"{PYTEST} tests/unit && {PYTEST}", shop).is_complete


def test_a_test_that_ends_the_interpreter_leaves_the_run_incomplete(tmp_path):
    write(tmp_path, {"test_a.py": "import os\ndef test_a(): ...\ndef test_b(): os._exit(0)\n"})
    assert not check(PYTEST, tmp_path).is_complete


def test_a_broken_conftest_is_a_failed_test(shop):
    write(shop, {"tests/conftest.py": "import missing\n"})
    result = check(PYTEST, shop)
    assert outcomes(result) == {"tests/conftest.py": "failed"}
    assert result.started and not result.is_complete


def test_the_summary_is_read_where_a_script_sets_its_own_import_path(shop):
    write(shop, {"Makefile": f"test:\n\tPYTHONPATH=src {PYTEST} --continue-on-collection-errors\n"})
    command = "make test"
    read = outcomes(check(command, shop, Selection(files=["tests/unit/test_sum.py"])))
    assert not can_narrow(command, str(shop))
    assert read.pop("unnamed skipped test") == "skipped"
    assert read == {name: outcome for name, outcome in EXPECTED.items() if outcome != "skipped"}


def test_the_users_report_and_site_module_are_kept_and_tests_see_nothing_of_ours(tmp_path):
    test = """import os, sys
def test_environment():
    assert sys.customised
    assert os.environ["PYTHONPATH"] == "site"
    assert not {"NO_COLOR", "CI", "NODE_OPTIONS", "PYTEST_ADDOPTS"} & set(os.environ)
"""
    files = {
        "pytest.ini": "[pytest]\naddopts = --junitxml=own.xml\n",
        "site/sitecustomize.py": "import sys\nsys.customised = True\n",
        "test_a.py": test,
    }
    result = check(PYTEST, make_folder(tmp_path, files), env={"PYTHONPATH": "site"})
    assert outcomes(result) == {"test_a.py::test_environment": "passed"}, result.output
    assert (tmp_path / "own.xml").exists()


def test_a_runner_that_a_test_starts_is_not_counted(tmp_path):
    test = """import subprocess, sys
def test_outer():
    assert subprocess.run([sys.executable, "-m", "pytest", "inner.py"]).returncode == 1
"""
    write(tmp_path, {"test_a.py": test, "inner.py": "def test_inner(): assert False\n"})
    assert outcomes(check(f"{PYTEST} -s", tmp_path)) == {"test_a.py::test_outer": "passed"}


@needs_runners
def test_a_threshold_of_coverage_is_measured_on_every_test(shop):
    write(shop, {".coveragerc": "[report]\nfail_under = 50\n"})
    result = check("pytest --cov", shop, Selection(files=["tests/unit/test_sum.py"]))
    assert not result.is_narrowed and not can_narrow("pytest --cov", str(shop))
    assert outcomes(result) == EXPECTED


@pytest.mark.parametrize(
    "command",
    ["python3 -m unittest", pytest.param("python manage.py test", marks=needs_runners)],
)
def test_unittest_is_read_and_narrowed(tmp_path, command):
    files = {"app/__init__.py": "", "app/test_cart.py": UNIT, "app/test_bad.py": "import missing\n"}
    shop = make_folder(tmp_path / "shop", {**files, "manage.py": MANAGE})
    result = check(command, shop)
    assert outcomes(result) == {
        "app/test_bad.py": "failed",
        "app/test_cart.py::Cart.test_parts": "failed",
        "app/test_cart.py::Cart.test_passes": "passed",
        "app/test_cart.py::Cart.test_skipped": "skipped",
        "app/test_cart.py::NoDatabase.setUpClass": "failed",
    }
    assert result.tests["app/test_cart.py::Cart.test_parts"].message == "AssertionError: 1 == 1"
    for name, test in result.tests.items():
        again = check(command, shop, Selection(tests={name: test}))
        assert again.tests[name] == test
        assert len(again.tests) == 1 or name.endswith("setUpClass")  # which takes its whole file


@pytest.mark.parametrize("command", [PYTEST, "python3 -m unittest"])
def test_a_runner_that_collects_nothing_says_so(tmp_path, command):
    assert check(command, tmp_path).tests == {}
