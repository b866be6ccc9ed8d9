"""When the tests prove a change."""

import pytest

from tests.support.judging import Edited
from tests.support.projects import make_project

FIXED = "def add(a, b):\n    return a + b\n"
WRONG = FIXED.replace("+", "-")
MORE = WRONG + "\n\ndef double(a):\n    return a * 2\n"
OLD = "from calc import add\n\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
SUM = "\n\ndef test_sum():\n    assert add(1, 2) == 3\n"
IDLE = "\n\ndef test_idle():\n    assert add(1, 0) == 1\n"
DOUBLE = "\n\ndef test_double():\n    assert double(2) == 4\n"
IMPORTS = OLD.replace("import add", "import add, double")


@pytest.mark.parametrize(
    ("code", "tests", "result", "words"),
    [
        (FIXED, OLD + IDLE + SUM, "proven", "test_sum`"),
        (MORE, IMPORTS + IDLE + DOUBLE, "proven", "test_double`"),
        (MORE, IMPORTS + IDLE, "not_proven", "no new test uses"),
        (MORE, OLD + IDLE + "    from calc import double\n", "not_proven", "no new test uses"),
        (FIXED, OLD + IDLE, "not_proven", "pass on the old code too"),
        (MORE, OLD + SUM, "not_proven", "test_sum` fails on the new code"),
        (FIXED, "import missing\n" + OLD + SUM, "not_proven", "fails on the new code"),
    ],
)
def test_only_a_named_new_test_proves_a_change(tmp_path, code, tests, result, words):
    root = make_project(tmp_path / "shop", {"calc.py": WRONG, "test_calc.py": OLD})
    proof = Edited(root, {"calc.py": code, "test_calc.py": tests}).proof()
    assert proof["result"] == result
    assert words in proof["text"]


def test_a_test_of_a_new_module_proves_it(tmp_path):
    root = make_project(tmp_path / "shop", {"calc.py": WRONG})
    edits = {"more.py": MORE, "test_more.py": "from more import double" + DOUBLE}
    assert "test_double` fails on the old code" in Edited(root, edits).proof()["text"]


def test_a_test_that_was_red_before_is_not_new(tmp_path):
    root = make_project(tmp_path / "shop", {"calc.py": WRONG, "test_calc.py": OLD + SUM})
    proof = Edited(root, {"calc.py": FIXED, "test_calc.py": OLD + SUM + IDLE}).proof()
    assert proof["result"] == "not_proven"


@pytest.mark.parametrize(
    ("code", "added", "result"),
    [
        (FIXED, "assert add(1, 2) == 3\n", "proven"),
        (MORE, "from calc import double\n", "not_proven"),
    ],
)
def test_a_script_with_no_report_is_named_as_the_test(tmp_path, code, added, result):
    script = "from calc import add\n"
    root = make_project(tmp_path / "shop", {"calc.py": WRONG, "test_calc.py": script})
    edited = Edited(root, {"calc.py": code, "test_calc.py": script + added})
    assert edited.proof("python3 test_calc.py")["result"] == result
