"""Which lines of a check's output are taken for those of a fenced file."""

import json

import pytest

from ensembra.conductor.checking import fenced_output
from ensembra.conductor.checking.fenced_output import LEFT_OUT, FencedOutput, without_fenced_text
from ensembra.evidence.checks.output import one_line
from ensembra.redact import redact
from tests.support.projects import write

CALL = 'connect("acme-merger-db", password="hunter22", plan="buy Initech")'
ROW = "Jürgen Müller,2024-03-01,owes  4000 EUR"


@pytest.fixture
def root(project):
    fence = {"permissions": {"deny": ["Read(./private/**)"]}}
    files = {
        ".claude/settings.json": json.dumps(fence),
        "private/deal.py": f"import json\nimport decimal\n{CALL}\nfee = 1.37 * n\nreturn None\n",
        "private/names.txt": "Ann Example\n",
        "shop/prices.py": "import decimal\n",
    }
    write(project, files)
    return str(project)


@pytest.mark.parametrize(
    ("form", "line"),
    [
        (">       {}", CALL),
        ("E   {}", "fee = 1.37 * n"),
        ("  4 | {}", "fee = 1.37 * n"),
        ("KeyError: no client {} in the list", "Ann Example"),
        ("assert 'a\\n{}\\n' == ''", "Ann Example"),
    ],
)
def test_only_the_fenced_line_is_taken_out(root, form, line):
    assert without_fenced_text(root, redact(form.format(line))) == form.format(LEFT_OUT)


@pytest.mark.parametrize(
    "line", ["import jsonschema", "TypeError: must not return None for user 7", "  import decimal"]
)
def test_the_errors_of_open_code_stay(root, line):
    assert without_fenced_text(root, line) == line


def test_a_project_without_a_fenced_file_is_listed_once(project, monkeypatch):
    listings = []
    monkeypatch.setattr(fenced_output, "list_files", lambda root: listings.append(root) or [])
    output = FencedOutput(str(project))
    assert [output.cleared_text(CALL), output.cleared_text(ROW)] == [CALL, ROW]
    assert len(listings) == 1


def test_a_fenced_file_that_a_later_check_writes_is_known(project, root):
    output = FencedOutput(root)
    assert output.cleared_text(ROW) == ROW
    write(project, {"private/export.csv": ROW})
    assert output.cleared_text(ROW) == LEFT_OUT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_row_is_known_however_it_was_saved_and_also_in_a_message(project, root, encoding):
    (project / "private/debts.csv").write_bytes(f"{ROW}\r\n".encode(encoding))
    assert without_fenced_text(root, ROW) == LEFT_OUT
    assert without_fenced_text(root, one_line(f"Bad row: {ROW}", root)) == f"Bad row: {LEFT_OUT}"
