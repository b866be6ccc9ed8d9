"""Which code the context shows, and what a seat gets when it asks for more."""

import pytest

from ensembra.pipeline.risk.path_roles import is_test
from ensembra.scan.context.on_demand import asked_for
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.store.project import Project
from tests.support.client import Client
from tests.support.players import Script, relay
from tests.support.projects import REQUEST, configure

PROSE = "".join(f"        Remark {n}.\n" for n in range(30))
VAULT = (
    "from clock import stamp\n\n\nclass Vault:\n"
    "    def __init__(self):\n        self.slots = {}\n\n"
    f'    def load_voucher(self, name):\n        """Loads a voucher.\n{PROSE}        """\n'
    "        return stamp(name)\n\n    def other(self, width):\n        return width * 2\n"
)
PADDING = "".join(f"\n    def idle_{n}(self):\n" + "        self.spin()\n" * 40 for n in range(50))
FILES = {
    "vault.py": VAULT,
    "clock.py": "def stamp(text):\n    return text.upper()\n",
    "tests/test_vault.py": (
        "def test_other():\n    assert 2\n\n\ndef test_voucher():\n    assert Vault().slots == {}\n"
    ),
    "docs/vouchers.md": "How to load a voucher.\n",
}
ASKED = "Let me load one voucher per name"


def test_a_small_best_file_comes_whole_with_long_docstrings_folded(build, sections, filler):
    text = sections(build({**filler, **FILES}), ASKED)["vault.py"]
    assert "1| from clock" in text
    assert "return width * 2" in text
    assert "Remark 0." in text
    assert "Remark 9." not in text


def test_a_large_one_brings_its_constructor_its_callees_and_the_headings_of_the_rest(
    build, sections, filler
):
    found = sections(build({**filler, **FILES, "vault.py": VAULT + PADDING}), ASKED)
    text = found["vault.py"]
    assert "self.slots = {}" in text
    assert "def other(self, width):\n..." in text
    assert "def idle_49(self):" in text
    assert "spin" not in text
    assert "return text.upper()" in found["clock.py"]


def test_a_long_text_that_is_assigned_is_not_folded(build, sections, filler):
    assigned = VAULT.replace('"""Loads', 'query = """Loads')
    assert (
        "Remark 9." in sections(build({**filler, **FILES, "vault.py": assigned}), ASKED)["vault.py"]
    )


def test_the_best_file_comes_with_a_test_and_the_pages_that_match(build, sections, filler):
    project = build({**filler, **FILES, "notes.py": "# let it run once per day\n"})
    found = sections(project, ASKED)
    keywords = found["The request's keywords in the code"]
    assert "5| def test_voucher():\n6|     assert" in found["tests/test_vault.py"]
    assert "Documents with these words: docs/vouchers.md" in keywords
    assert "voucher: in 1 source file" in keywords
    assert "Let" not in keywords
    assert "per" not in keywords
    assert "no call outside tests was found" in found["Call graph (heuristic: matched by name)"]


def test_type_variables_are_no_keys_and_overloads_are_listed_once(build, sections):
    overloads = "@overload\ndef voucher(a: int): ...\n@overload\ndef voucher(a: str): ...\n"
    files = {
        "config.py": 'T = TypeVar("T")\nVOUCHER_DAYS = 3\n',
        "utils.py": overloads + "def voucher(\n    a,\n): ...\n",
    }
    found = sections(build(files), "voucher")
    assert found["Configuration keys, without values"] == "config.py: VOUCHER_DAYS"
    listed = found["Reusable symbols (heuristic: uses are counted by name)"]
    assert listed.count("def voucher") == 1
    assert "def voucher(a)" in listed


@pytest.mark.parametrize(
    "name, text, expected",
    [
        ("pyproject.toml", '[project]\nrequires-python = ">=3.9"\n', "Python >=3.9"),
        ("setup.cfg", "[options]\npython_requires = >=3.8\n", "Python >=3.8"),
        ("package.json", '{"engines": {"npm": "9", "node": ">=18"}}', "Node >=18"),
        ("go.mod", "module m\n\ngo 1.22\n", "Go 1.22"),
        (
            "Cargo.toml",
            '[package]\nedition = "2021"\nrust-version = "1.70"\n',
            "Rust 1.70, Rust edition 2021",
        ),
    ],
)
def test_the_language_version_is_given(build, sections, name, text, expected):
    assert sections(build({name: text}), REQUEST)["Dependencies"] == f"{name} requires {expected}"


@pytest.mark.parametrize(
    "lines, shown",
    [
        ("5-6", [5, 6]),
        ("L5\u2013L6", [5, 6]),
        ("6-5", [5, 6]),
        ("0-1", [1]),
        ("44-999", [44]),
        ("90-99", []),
    ],
)
def test_a_seat_may_ask_for_a_range_of_lines(build, lines, shown):
    (found,) = asked_for(Index(Project(str(build(FILES)))), [f"vault.py:{lines}"], 8_000)
    assert [int(row.partition("|")[0]) for row in found.text.split("\n") if "|" in row] == shown
    assert (found.title == "vault.py") == bool(shown)


@pytest.mark.parametrize(
    "path, expected",
    [
        ("integration_tests/run.py", True),
        ("packages/cart/test/total.js", True),
        ("src/test/java/Cart.java", True),
        ("src/__mocks__/db.ts", True),
        ("cart/total_test.go", True),
        ("django/test/client.py", False),
        ("infra/test/main.tf", False),
        ("src/spec/parser.ts", False),
        ("shop/latest.py", False),
    ],
)
def test_the_scan_and_the_audit_agree_on_what_a_test_is(path, expected):
    assert is_test(path) == (exclusions.kind_of(path) == exclusions.TEST) == expected


def test_earlier_reports_in_a_chosen_folder_stay_out(build, ranked):
    configure({"reports.folder": "docs/team"})
    script = Script()
    folder = build({"docs/team/reports/tasks/old.md": REQUEST, "docs/team/guide.md": REQUEST})
    with Client(folder) as server:
        relay(server, server.call("start", arguments=f"bugfix {REQUEST}"), script)
        searched = server.call("search", query=REQUEST)
    for shown in ("\n".join(script.briefs.values()), searched, " ".join(ranked(folder, REQUEST))):
        assert "docs/team/guide.md" in shown
        assert "tasks/old.md" not in shown


@pytest.mark.parametrize(
    "path",
    [
        ".docker/config.json",
        "ci/.kube/config",
        "app/.env~",
        ".kube/config.bak",
        ".docker/config.json~",
    ],
)
def test_a_secret_file_is_never_scanned_whether_its_name_or_its_place_tells(path):
    assert exclusions.kind_of(path) is None
