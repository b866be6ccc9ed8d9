"""Who reads a change, and what the report says about it."""

import pytest

from tests.support.players import Script, relay
from tests.support.projects import append, cli, write


def review(server, words=""):
    """Returns the seats that a passing review called, their briefs, and the report."""
    script = Script()
    done = relay(server, server.call("start", arguments=f"review {words}"), script)
    assert done["outcome"] == "passed"
    return script, " ".join(cli(server.folder, "show", done["run"]).stdout.split())


def test_a_plain_change_is_read_by_qa_and_the_final_auditor(project, server):
    append(project)
    script, report = review(server)
    assert script.calls == ["audit:qa", "final:final-auditor"]
    assert "Seated: qa, who reads every change." in report
    assert "The diff had nothing for: architect, security." in report


def test_no_more_than_two_specialists_join_qa_and_the_report_names_the_rest(project, server):
    def edit(folder, step):
        files = {"shop/a.py": "import threading  # TODO\n", "shop/b.py": "password = input()\n"}
        write(folder, files)

    script = Script()
    done = relay(server, server.call("start", arguments="feature add a wish list"), script, edit)
    audits = {call for call in script.calls if call.startswith("audit")}
    assert audits == {"audit:qa", "audit:security", "audit:architect"}
    report = " ".join(cli(project, "show", done["run"]).stdout.split())
    assert "it would also have been read by: developer, devils-advocate." in report


def test_full_depth_seats_them_all(project, server):
    append(project)
    script, report = review(server, "--depth full")
    assert script.count("audit") == 3
    assert "Seated: architect, for full depth." in report


@pytest.mark.parametrize(
    "files, role, why",
    [
        ({"shop/run.py": "import os\nos.system(input())\n"}, "security", "shop/run.py"),
        ({"shop/a.py": "A = 1\n", "shop/b.py": "B = 1\n"}, "architect", "new modules: shop/a.py"),
    ],
)
def test_a_specialist_sits_for_what_the_diff_has(project, server, files, role, why):
    write(project, files)
    script, report = review(server)
    assert set(script.calls) == {f"audit:{role}", "audit:qa", "final:final-auditor"}
    assert why in report.partition(f"Seated: {role}, for ")[2].partition(". ")[0]


def test_a_review_of_400_lines_that_seats_everybody_takes_four_calls(project, server):
    lines = "".join(f"value_{number} = eval(input({'long ' * 30!r}))\n" for number in range(100))
    write(project, {f"shop/{name}.py": lines.replace("value", name) for name in "abcd"})
    script, _ = review(server)
    assert (script.count("audit"), script.count("final")) == (3, 1)


def test_slicing_alone_does_not_make_a_review_stop_and_ask(project, server):
    lines = "".join(f"LINE_{number} = {number}\n" for number in range(600))
    write(project, {f"shop/{name}.py": lines.replace("LINE", name) for name in "abcd"})
    script, _ = review(server)
    assert script.count("final") == 2


def test_the_reader_of_a_slice_is_shown_the_outline_of_the_rest(project, server):
    lines = "".join(f"LINE_{number} = {number}\n" for number in range(400))
    append(project, lines, "shop/cart.py")
    append(project, lines, "shop/utils.py")
    script, _ = review(server)
    assert script.calls.count("audit:qa") == 2
    brief = script.briefs["audit:qa"]
    assert ("Diff of shop/cart.py" in brief) != ("Diff of shop/utils.py" in brief)
    assert "shop/cart.py (modified, +400 -0)\nshop/utils.py (modified, +400 -0)" in brief


@pytest.mark.parametrize(
    ("options", "lines", "audits"),
    [
        ("", 150, set()),
        ("", 151, {"audit:qa", "audit:architect", "audit:devils-advocate"}),
        ("", 500, {"audit:qa", "audit:architect", "audit:devils-advocate"}),
        ("--depth quick", 151, set()),
    ],
)
def test_a_large_change_gets_the_team_unless_the_user_chose_quick_depth(
    project, server, options, lines, audits
):
    def edit(folder, step):
        text = "".join(f"rate_{number} = {'1 + ' * 10}{number}\n" for number in range(lines))
        write(folder, {"shop/a.py": text, "shop/b.py": text})

    script = Script()
    start = server.call("start", arguments=f"{options} add a --json flag to the cart")
    done = relay(server, start, script, edit)
    assert (done["outcome"], script.count("propose")) == ("passed", 0)
    assert {call for call in script.calls if call.startswith("audit")} == audits
    report = " ".join(cli(project, "show", done["run"]).stdout.split())
    assert ("Seated: qa, for the size of the change." in report) == bool(audits)


@pytest.mark.parametrize(("options", "audits"), [("", 1), ("--depth quick", 0)])
def test_a_large_amendment_of_such_a_run_gets_qa_too(project, server, options, audits):
    relay(server, server.call("start", arguments="add a --json flag to the cart"), Script())
    script = Script()
    start = server.call("start", arguments=f"--amend {options} and the rates")
    rates = "".join(f"rate_{number} = {number}\n" for number in range(400))
    done = relay(server, start, script, lambda folder, step: append(folder, rates))
    assert (done["outcome"], script.calls.count("audit:qa")) == ("passed", audits)
