"""Each test has two files that only one kind of evidence tells apart. A tie would put `a` first."""

import pytest

from ensembra.scan.index.index import Index
from ensembra.scan.index.words import split
from ensembra.scan.ranking.ranking import Ranking
from ensembra.store.project import Project

PADDING = "".join(f"    gear.turn(wheel, spoke{n % 7}, axle)\n" for n in range(60))


@pytest.fixture
def order(build):
    def of_the_pair(files, request, paths=()):
        ranked = Ranking(Index(Project(str(build(files)))), request, paths).paths
        return "".join(
            path.rpartition("/")[2][0]
            for path in ranked
            if path.rpartition("/")[2][:2] in ("a.", "b.")
        )

    return of_the_pair


def test_words_that_stand_together_beat_the_same_words_far_apart(order):
    files = {
        "a.py": f"def run():\n    zebra(gear)\n{PADDING}    okapi(gear)\n",
        "b.py": f"def run():\n    zebra(gear)\n    okapi(gear)\n{PADDING}",
    }
    assert order(files, "the zebra sometimes chases an okapi") == "ba"


def test_a_quoted_message_beats_its_words_in_another_order(order):
    files = {"a.py": 'fail("zebra gate okapi left")\n', "b.py": 'fail("gate left zebra okapi")\n'}
    assert order(files, "it says: left zebra") == "ba"


@pytest.mark.parametrize("written", ["--dry-run", "dry run", "dry_run", "If-Dry-Run"])
def test_words_find_the_name_that_joins_them(order, written):
    assert (
        order({"a.ts": "use(runDry)\n", "b.ts": "use(dryRun)\n"}, f"{written} is ignored") == "ba"
    )


def test_a_file_name_with_hyphens_is_found_by_the_name_in_code(build, ranked):
    project = build(
        {"rules/shadow-no-var.js": "use(rule)\n", "rules/var-no-shadow.js": "use(rule)\n"}
    )
    assert ranked(project, "varNoShadow is too strict")[0] == "rules/var-no-shadow.js"


def test_what_the_best_file_imports_comes_first(order):
    files = {
        "a.py": "okapi(1)\n",
        "b.py": "okapi(1)\n",
        "herd.py": "import b\ndef zebra():\n    okapi(2)\n",
    }
    assert order(files, "zebra okapi") == "ba"


def test_what_lies_beside_the_best_file_comes_first(order):
    files = {
        "far/a.py": "okapi(1)\n",
        "near/b.py": "okapi(1)\n",
        "near/herd.py": "def zebra():\n    okapi(2)\n",
    }
    assert order(files, "zebra okapi") == "ba"


def test_a_term_that_the_best_file_uses_for_the_matter_leads_on(order):
    files = {
        "a.py": "okapi(manes)\n",
        "b.py": "okapi(stripes)\n",
        "herd.py": "def zebra():\n    okapi(stripes)\n",
    }
    assert order(files, "zebra okapi") == "ba"


@pytest.mark.parametrize("aside", ["examples/a.py", "tests/a.py", "docs/a.md"])
def test_examples_tests_and_documents_come_after_the_product(order, aside):
    assert order({aside: "okapi(zebra)\n", "src/b.py": "okapi(zebra)\n"}, "zebra okapi") == "ba"


def test_a_given_path_outranks_every_guess(order):
    files = {
        "zebra/a.py": "def zebra_okapi():\n    return zebra(okapi)\n",
        "tests/b.py": "gear = 1\n",
    }
    assert order(files, "zebra_okapi() loses the zebra", ["tests/b.py"]) == "ba"


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("getUsers", "getus get user"),
        ("__init__", "init"),
        ("HTTPServer", "httpserv http serv"),
        ("to_base64", "tobase64 base64 bas"),
        ("$store", "stor"),
        ("404", "404"),
        ("_", ""),
        ("a_" * 60, ""),
    ],
)
def test_a_name_gives_itself_and_its_parts(token, words):
    assert split(token) == words.split()


def test_a_word_that_says_little_is_no_reason_but_may_name_a_function(build):
    project = build({"a.py": "where(where(rows))\n", "b.py": "def where(rows):\n    return rows\n"})
    ranking = Ranking(Index(Project(str(project))), "`where()` drops rows")
    assert ranking.reason("b.py").startswith("defines where; has rows;")
