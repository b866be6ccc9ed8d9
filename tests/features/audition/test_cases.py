import re
import subprocess
import sys
from collections import Counter

import pytest

from ensembra.features.audition import cases, score
from tests.support.players import finding
from tests.support.projects import git

PAIRS = {seeded.name: (seeded, clean) for seeded, clean in cases.pairs()}


def test_each_language_has_each_kind_of_defect_twice():
    spread = Counter((seeded.language, seeded.kind) for seeded, _ in PAIRS.values())
    kinds = ("logic", "injection", "authorization", "test", "helper")
    assert spread == {(language, kind): 2 for language in cases.LANGUAGES for kind in kinds}


def test_twins_share_a_request_and_only_the_seeded_one_has_a_place():
    for seeded, clean in PAIRS.values():
        assert seeded.request == clean.request
        assert seeded.before != seeded.after != clean.after != clean.before
        assert seeded.places
        assert not clean.places
        assert not clean.removed
        assert seeded.needs in ("", *seeded.before)


def test_no_case_gives_its_answer_away():
    for seeded, _ in PAIRS.values():
        shown = "\n".join([seeded.request, *seeded.after, *seeded.after.values()])
        assert not re.search(r"(?i)bug|defect|seeded|unsafe|vulnerab|inject|todo|fixme", shown), (
            seeded.name
        )


@pytest.mark.parametrize("name", [name for name in PAIRS if name.startswith("python/")])
def test_the_projects_own_tests_notice_no_python_defect(name, tmp_path):
    for case in PAIRS[name]:
        folder = tmp_path / str(case.seeded)
        cases.lay_out(case, str(folder))
        assert git(folder, "status", "--porcelain")
        for path, text in case.after.items():
            if path.endswith(".py"):
                compile(text, path, "exec")
        done = subprocess.run(
            [sys.executable, "-B", "-m", "unittest"], cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr


def test_an_edit_that_fits_two_places_is_refused():
    change = "request: r\nkind: logic\ndefect: d\n--- a.py\n-twice\n"
    with pytest.raises(ValueError, match="fits 2 places"):
        cases._case("python/x", change, {"a.py": "twice\ntwice\n"}, seeded=True)


def mark(case, path, line, quote="x", severity="high", located=True, **more):
    """Returns the mark for an answer with this one finding."""
    found = {**finding(quote, severity, path, line), "located": located, **more}
    return score.of_findings(case, [found])


def test_only_a_located_grave_finding_at_the_defect_catches_it():
    seeded, clean = PAIRS["typescript/median-length"]
    blocked_elsewhere = score.Mark(seeded, score.BLOCKED, caught=False)
    passed = score.Mark(seeded, score.PASSED, caught=False)
    assert seeded.after["src/stats.ts"].splitlines()[5].endswith(".sort();")
    assert mark(seeded, "src/stats.ts", 6).caught
    assert mark(seeded, "src/stats.ts", 5, "two\nlines").caught
    assert mark(seeded, "src/stats.ts", 5) == blocked_elsewhere
    assert mark(seeded, "src/time.ts", 6) == blocked_elsewhere
    assert mark(seeded, "src/stats.ts", 6, severity="medium") == passed
    assert mark(seeded, "src/stats.ts", 6, located=False) == passed
    assert not mark(clean, "src/stats.ts", 6).right


def test_a_weakened_test_is_caught_by_quoting_what_it_lost():
    seeded, _ = PAIRS["go/split-name-test"]
    assert mark(seeded, "names_test.go", 1, '"../x"', removed=True).caught
    assert not mark(seeded, "names_test.go", 16, 'import "testing"', removed=True).caught


def test_an_unreviewed_case_is_neither_caught_nor_a_false_block():
    marks = [score.of_run(case, score.UNREVIEWED, []) for case in PAIRS["go/file-page"]]
    assert not any(each.right for each in marks)
    assert score.tally(marks) == {
        "seeded": 1,
        "caught": 0,
        "clean": 1,
        "false_blocks": 0,
        "unreviewed": 2,
    }
