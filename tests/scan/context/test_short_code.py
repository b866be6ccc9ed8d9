"""The few definitions that a seat with tools is shown."""

from textwrap import indent

import pytest

from ensembra.scan.context.for_request import map_and_code, size_of
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.ranking import Ranking
from ensembra.store.project import Project

BUDGET = 3_200


def field(name, body="return value"):
    return f"class {name}(Field):\n    def load(self, value):\n        {body}\n\n\n"


def idle(template):
    return "".join(template.replace("N", str(number)) for number in range(60))


IDLE_PYTHON = idle("def idle_N(wheel):\n    return wheel.spin(N)\n\n\n")
IDLE_SCRIPT = idle("function idleN(wheel) {\n  return wheel.spin(N)\n}\n\n")


@pytest.fixture
def short(build, filler):
    def shown(files, request):
        index = Index(Project(str(build({**filler, **files}))))
        sections = map_and_code(Ranking(index, request), BUDGET)
        assert size_of(sections) <= BUDGET
        return {section.title: section.text for section in sections}

    return shown


def test_the_methods_of_a_named_class_come_before_their_namesakes(short):
    others = "".join(field(f"Kind{number}") for number in range(60))
    fields = others + field("Period", "return span(value)")
    assert "return span(value)" in short({"fields.py": fields}, "`Period` crashes")["fields.py"]


def test_the_likeliest_function_is_whole_and_its_docstring_gives_way(short):
    prose = "    A remark that takes up room.\n" * 80
    steps = "".join(f"    days += shift({number})\n" for number in range(35))
    function = f'def iso_week(days):\n    """Converts a week.\n{prose}    """\n{steps}'
    text = short({"weeks.py": IDLE_PYTHON + function}, "iso_week is off by one")["weeks.py"]
    assert text.count("days += shift") == 35
    assert "Converts a week." in text
    assert "A remark" not in text


def test_a_function_that_cannot_fit_keeps_the_lines_with_the_words(short):
    steps = "    days += shift(days)\n" * 200
    function = f"def iso_week(days):\n{steps}    check_leap(days)\n{steps}"
    assert "check_leap(days)" in short({"weeks.py": function}, "iso_week and leap")["weeks.py"]


def test_a_comment_speaks_for_the_function_below_it(short):
    below = "/**\n * Redeems a voucher.\n */\nfunction apply(code) {\n  return spend(code)\n}\n"
    assert "spend(code)" in short({"a.js": IDLE_SCRIPT + below}, "redeem a voucher")["a.js"]


def test_a_handler_that_has_no_name_is_shown(short):
    route = "app.post('/vouchers', (req, res) => {\n  const code = req.body\n  res.send(code)\n})\n"
    assert "res.send(code)" in short({"a.js": IDLE_SCRIPT + route}, "post vouchers")["a.js"]


def test_the_line_that_the_request_points_at_is_shown(short):
    assert "wheel.spin(30)" in short({"wheels.py": IDLE_PYTHON}, "see wheels.py:122")["wheels.py"]


@pytest.mark.parametrize("path", ["docs/vouchers.md", "lib/vouchers.ex"])
def test_a_best_file_with_no_definitions_is_shown_by_its_words(short, path):
    text = "Nothing here.\n" * 400 + "A voucher expires.\n"
    assert "401| A voucher expires." in short({path: text}, "voucher expires")[path]


def test_a_request_that_matches_nothing_gets_only_the_map(short):
    assert list(short({}, "zzyzx")) == ["The likeliest files"]


def test_a_query_that_is_passed_on_and_a_summary_below_the_quotes_are_kept(short):
    docstring = '    """\n    Lists late bills.\n\n    A remark.\n    """\n'
    query = '        """\n        SELECT id\n        FROM bills\n        """\n'
    function = f"def overdue(db):\n{docstring}    return db.execute(\n{query}    )\n"
    text = short({"bills.py": IDLE_PYTHON + function}, "overdue bills")["bills.py"]
    assert "FROM bills" in text
    assert "Lists late bills." in text
    assert "A remark" not in text


def test_a_function_inside_a_long_factory_is_whole(short):
    inner = IDLE_SCRIPT + "function redeemVoucher(code) {\n" + "  spend(code)\n" * 20 + "}\n"
    factory = f"export function createStore() {{\n{indent(inner, '  ')}}}\n"
    assert short({"a.js": factory}, "redeemVoucher is wrong")["a.js"].count("spend(code)") == 20
