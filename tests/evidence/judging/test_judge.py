"""What a check's result means for a change."""

import os

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import Selection, run_check
from tests.support.judging import PYTEST, SECONDS, Edited
from tests.support.projects import make_project

CALC = "def add(a, b):\n    return a + b\n"
WRONG = CALC.replace("+", "-")
HARMLESS = CALC + "\n\nLIMIT = 3\n"
GOOD = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
RED = "\n\ndef test_red():\n    assert 'old noise' == 2\n"
OTHER = "\n\ndef test_other():\n    assert add(0, 0) == 0\n"
CASES = "import pytest\n\n\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n):\n    assert n\n"


@pytest.fixture
def make(tmp_path):
    def made(files=()):
        base = {".gitignore": "__pycache__/\n", "calc.py": CALC, "test_calc.py": GOOD}
        return make_project(tmp_path / "shop", {**base, **dict(files)})

    return made


def titles(names):
    return [name.rpartition("::")[2] for name in names]


def test_a_passing_check_needs_no_copy(make):
    edited = Edited(make(), {"calc.py": HARMLESS, "test_calc.py": GOOD + OTHER})
    check = edited.check()
    assert (check["status"], check["tests_run"], edited.told) == ("passed", 2, [])


@pytest.mark.parametrize("has_old_run", [True, False])
def test_a_new_failure_on_a_red_suite_is_broken_and_shown_alone(make, has_old_run):
    root = make({"test_calc.py": GOOD + RED})
    old = run_check(PYTEST, str(root), SECONDS, Cancel()) if has_old_run else None
    check = Edited(root, {"calc.py": WRONG}).check(old=old)
    assert check["status"] == "broken"
    assert titles(check["new_failures"]) == ["test_add"]
    assert titles(check["old_failures"]) == ["test_red"]
    assert "-1 == 3" in check["output"]
    assert "old noise" not in check["output"]


@pytest.mark.parametrize(
    ("files", "edits", "status"),
    [
        ({"test_calc.py": GOOD + RED}, {"calc.py": HARMLESS}, "failed"),
        ({"test_calc.py": GOOD + RED, "calc.py": WRONG}, {"calc.py": CALC}, "failed"),
        ({"calc.py": WRONG}, {"calc.py": CALC.replace("+", "*")}, "failed"),
        ({"test_calc.py": RED}, {"calc.py": WRONG}, "failed"),
        ({"calc.py": WRONG}, {"calc.py": "def add(a, b:\n"}, "broken"),
        ({"calc.py": ""}, {"calc.py": "def add(a, b:\n"}, "broken"),
        (
            {"test_calc.py": GOOD + RED},
            {"test_calc.py": GOOD + RED + OTHER + "    1/0\n"},
            "broken",
        ),
        ({"conftest.py": "import calc\n", "test_b.py": RED}, {"calc.py": "def (\n"}, "broken"),
        ({"test_calc.py": ""}, {"calc.py": WRONG}, "empty"),
        ({}, {"test_calc.py": None}, "empty"),
    ],
)
def test_the_status_follows_the_tests_and_not_the_exit_code(make, files, edits, status):
    assert Edited(make(files), edits).check()["status"] == status


def test_an_old_failure_stays_old_in_a_renamed_file(make):
    root = make({"test_calc.py": GOOD + RED})
    check = Edited(root, {"test_sum.py": GOOD + RED}, {"test_sum.py": "test_calc.py"}).check()
    assert (check["status"], check["gone"]) == ("failed", [])


def test_a_test_that_passes_when_run_again_is_flaky(make, tmp_path):
    mark = repr(str(tmp_path / "ran"))
    once = f"import os\ndef test_once():\n    was = os.path.exists({mark})\n"
    once += f"    open({mark}, 'w').close()\n    assert was\n"
    check = Edited(make({"test_once.py": once}), {"calc.py": HARMLESS}).check()
    assert (check["status"], titles(check["flaky"])) == ("passed", ["test_once"])


@pytest.mark.parametrize(("was_polluted", "status"), [(False, "broken"), (True, "failed")])
def test_a_test_that_fails_only_in_company_is_not_flaky(make, was_polluted, status):
    clean = "SEEN = []\ndef add(a, b):\n    return a + b\n"
    dirty = clean.replace("    return", "    SEEN.append(a)\n    return")
    later = "import calc\ndef test_clean():\n    assert not calc.SEEN\n"
    root = make({"calc.py": dirty if was_polluted else clean, "test_later.py": later})
    check = Edited(root, {"calc.py": dirty + "LIMIT = 1\n"}).check()
    assert (check["status"], check["flaky"]) == (status, [])


@pytest.mark.parametrize(
    ("edits", "skipped", "gone"),
    [
        ({"test_calc.py": GOOD}, [], ["test_other"]),
        ({"test_cases.py": None}, [], ["test_n[1]", "test_n[2]"]),
        ({"test_cases.py": CASES.replace("1, 2", "1")}, [], ["test_n[2]"]),
        (
            {"test_cases.py": CASES.replace("def ", "@pytest.mark.skip\ndef ")},
            ["test_n[1]", "test_n[2]"],
            [],
        ),
        (
            {"test_cases.py": CASES.replace("\n", "\npytest.skip(allow_module_level=True)\n", 1)},
            ["test_n[1]", "test_n[2]"],
            [],
        ),
        ({"pytest.ini": "[pytest]\naddopts = -k 'not other'\n"}, [], ["test_other"]),
        ({"test_calc.py": GOOD + OTHER.replace("test_other", "other")}, [], ["test_other"]),
        ({"test_cases.py": CASES.replace("1, 2", "3, 4")}, [], []),
        ({"test_calc.py": GOOD + OTHER.replace("other", "zero")}, [], []),
        ({"test_calc.py": GOOD, "test_new.py": "from calc import add" + OTHER}, [], []),
    ],
)
def test_tests_that_are_newly_skipped_or_gone_weaken_a_check(make, edits, skipped, gone):
    check = Edited(make({"test_calc.py": GOOD + OTHER, "test_cases.py": CASES}), edits).check()
    assert (titles(check["newly_skipped"]), titles(check["gone"])) == (skipped, gone)
    assert check["status"] == ("weakened" if skipped or gone else "passed")


def test_a_test_that_was_skipped_before_weakens_nothing(make):
    root = make({"test_cases.py": CASES.replace("def ", "@pytest.mark.skip\ndef ")})
    assert Edited(root, {"calc.py": HARMLESS}).check()["status"] == "passed"


def test_a_narrowed_run_misses_no_test_of_other_files(make):
    root = make({"test_cases.py": CASES, "test_none.py": ""})
    old = run_check(PYTEST, str(root), SECONDS, Cancel())
    edited = Edited(root, {"calc.py": HARMLESS})
    for file in ("test_calc.py", "test_none.py"):
        assert edited.check(old=old, selection=Selection(files=[file]))["status"] == "passed"


LINT = """import glob, sys
found = [
    f"{path}:{number}:1: E100 a line is marked"
    for path in glob.glob("*.txt")
    for number, line in enumerate(open(path), 1)
    if "bad" in line
]
print(*found, sep="\\n")
sys.exit(bool(found))
"""


@pytest.mark.parametrize(
    ("edits", "renames", "status"),
    [
        ({"a.txt": "fine\nbad\n"}, {}, "failed"),
        ({"a.txt": "bad\nbad\n"}, {}, "broken"),
        ({"b.txt": "bad\n"}, {"b.txt": "a.txt"}, "failed"),
    ],
)
def test_findings_are_counted_and_follow_their_files(make, edits, renames, status):
    root = make({"lint.py": LINT, "a.txt": "bad\n"})
    assert Edited(root, edits, renames).check("python3 lint.py", "lint")["status"] == status


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("true", "exit 1", "broken"),
        ("echo a is wrong; exit 1", "echo a is wrong;  exit 1", "failed"),
        ("echo a failed; echo b failed; exit 1", "echo a failed; echo ok b; exit 1", "failed"),
        ("echo a failed; exit 1", "echo a failed; echo b failed; exit 1", "broken"),
        ("echo got 1.5; exit 1", "echo got 2.5; exit 1", "unknown"),
        ("true", "no-such-program", "broken"),
        ("no-such-program", "no-such-program --all", "unstartable"),
    ],
)
def test_without_a_report_the_outputs_are_compared(make, before, after, status):
    edited = Edited(make({"run.sh": before}), {"run.sh": after})
    assert edited.check("sh run.sh")["status"] == status


@pytest.mark.parametrize(("before", "status"), [("true", "broken"), ("sleep 601", "unknown")])
def test_a_time_out_is_broken_only_if_the_old_code_ends(make, before, status):
    edited = Edited(make({"run.sh": before}), {"run.sh": "sleep 600"}, seconds=3)
    assert edited.check("sh run.sh")["status"] == status


def test_the_second_half_of_a_chain_is_a_failure_of_its_own(make):
    edited = Edited(make({"style.sh": "true"}), {"style.sh": "exit 1"})
    assert edited.check(f"{PYTEST} && sh style.sh")["status"] == "broken"


def test_a_file_that_was_built_from_the_new_code_excuses_nothing(make):
    files = {".gitignore": "built/\n", "test_calc.py": GOOD.replace("calc", "built.calc")}
    root = make(files)
    edited = Edited(root, {"calc.py": WRONG})
    os.mkdir(root / "built")
    (root / "built/calc.py").write_text(WRONG)
    assert edited.check()["status"] == "unknown"


def test_a_test_that_fails_in_the_copy_for_want_of_a_file_excuses_nothing(make):
    test = GOOD + "    open('.cache/data')\n"
    root = make({".gitignore": ".cache/\n", ".cache/data": "", "test_calc.py": test})
    assert Edited(root, {"calc.py": WRONG}).check()["status"] == "unknown"


def test_an_old_failure_that_stops_a_chain_vouches_for_nothing_after_it(make):
    root = make({"test_calc.py": GOOD + RED, "style.sh": "true"})
    check = Edited(root, {"style.sh": "exit 1"}).check(f"{PYTEST} && sh style.sh")
    assert check["status"] == "unknown"


@pytest.mark.parametrize(
    ("option", "files"), [("-x", {"test_a.py": RED}), ("", {"test_a.py": "import missing\n"})]
)
def test_an_old_failure_that_would_stop_the_runner_hides_no_new_one(make, option, files):
    check = Edited(make(files), {"calc.py": WRONG}).check(f"{PYTEST} {option}")
    assert check["status"] in ("broken", "unknown")


def test_a_runner_that_reports_no_test_and_prints_nothing_is_empty(make):
    check = Edited(make(), {"calc.py": WRONG}).check(f"{PYTEST} -q -k nothing > {os.devnull}")
    assert check["status"] == "empty"
