"""What a run's audit is told about its change, through the server."""

import os
import sys

import pytest

from tests.support.players import Script, relay
from tests.support.projects import REQUEST, append, cli, configure, events, git, write

UNITTEST = "python3 -m unittest -q"
TEST = (
    "import unittest\nfrom shop import cart\nclass T(unittest.TestCase):\n  def test_it(self):\n  "
    "  assert {}\n"
)


def run(server, edit, preset="ops", script=None):
    script = script or Script()
    start = server.call("start", arguments=f"{preset} --depth quick {REQUEST}")
    step = relay(server, start, script, lambda folder, step: edit(folder) and None)
    return step, script.briefs.get("final:final-auditor", "")


def facts(project, step):
    return [
        event["facts"]
        for event in events(project, step["run"], "worked")
        if event["name"] == "measure"
    ][-1]


def paths(project, step):
    return [file["path"] for file in facts(project, step)["files"]]


def test_earlier_work_litter_and_documents_stay_out_and_a_commit_changes_nothing(server, project):
    configure({"reports.folder": "docs"})
    cli(
        project,
        "allow",
        "check",
        "python3 -c \"import os; open('junit.xml', 'w').write(os.urandom(4).hex())\"",
    )
    cli(
        project,
        "allow",
        "check",
        "python3 -c \"import os; open(os.urandom(4).hex() + '.log', 'w')\"",
    )
    write(project, {"README.md": "Mine, from before.\n"})

    def edit(folder):
        append(folder)
        write(
            folder,
            {"docs/design/mine.md": "A page of the change.\n", "junit.xml": "From a run by hand."},
        )
        git(folder, "commit", "-qam", "Midway")
        assert cli(folder, "report", "daily").returncode == 0

    done, _ = run(server, edit)
    assert done["outcome"] == "passed" and paths(project, done) == [
        "docs/design/mine.md",
        "shop/cart.py",
    ]


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", "shop/extra/.gitignore"])
def test_a_new_ignore_rule_hides_no_code_and_exposes_no_data(server, project, rules):
    files = {"shop/extra/door.py": "OPEN = True\n", "shop/extra/local.json": '"private words"'}
    done, brief = run(
        server,
        lambda folder: write(folder, {**files, rules: "*\n" if "extra" in rules else "extra/\n"}),
    )
    assert (
        "+OPEN = True" in brief
        and "private words" not in brief
        and "shop/extra/local.json" in done["say"]
    )
    assert done["outcome"] == "passed"


def test_what_was_ignored_stays_unread(server, project):
    write(project, {".gitignore": "local.py\n*.gen.py\n", "local.py": "WORDS = 'private words'\n"})
    _, brief = run(
        server,
        lambda folder: write(folder, {".gitignore": "*.gen.py\n", "a.gen.py": "BUILT = 1\n"}),
    )
    assert (
        "local.py (added; it was ignored" in brief
        and "private words" not in brief
        and "BUILT" not in brief
    )


def test_an_ignored_env_file_that_changes_stops_for_the_user(server, project):
    write(project, {".gitignore": ".env\n", ".env": "MODE=test\n"})
    step, _ = run(server, lambda folder: append(folder) or write(folder, {".env": "MODE=live\n"}))
    assert step["step"] == "ask" and "An environment file changed: .env." in step["say"]
    script = Script()
    assert relay(server, server.call("decide", choice="continue"), script)["outcome"] == "passed"
    assert "MODE=live" not in script.briefs["audit:security"]


def test_a_changed_signature_with_six_callers_stops_for_the_user(server, project):
    write(
        project,
        {
            f"shop/use{n}.py": "from shop.utils import format_price\nformat_price(1)\n"
            for n in range(5)
        },
    )
    step, _ = run(
        server,
        lambda folder: write(
            folder, {"shop/utils.py": "def format_price(cents, sign):\n    pass\n"}
        ),
    )
    assert step["step"] == "ask" and "six or more callers changed: format_price" in step["say"]


def test_other_peoples_commits_are_asked_about_and_can_be_left_out(server, project):
    def edit(folder):
        write(folder, {"theirs.py": "THEIRS = 1\n"})
        git(folder, "add", "theirs.py")
        git(folder, "commit", "-qm", "Theirs", "--author", "Other <other@example.com>")
        append(folder)

    step, _ = run(server, edit)
    assert step["step"] == "ask" and "theirs.py" in step["say"]
    done = relay(server, server.call("decide", choice="leave-out"))
    assert done["outcome"] == "passed" and paths(project, done) == ["shop/cart.py"]


def test_detected_checks_are_asked_about_once(server, project):
    write(project, {"tests/__init__.py": "", "tests/test_cart.py": TEST.format("True")})
    step, _ = run(server, append)
    assert step["step"] == "ask" and "`python3 -m unittest discover`" in step["say"]
    done = relay(server, server.call("decide", choice="allow"))
    assert [check["status"] for check in facts(project, done)["checks"]] == ["passed"]
    assert run(server, append)[0]["outcome"] == "passed"


def test_a_required_check_that_is_refused_is_in_the_headline(server, project):
    write(project, {".claude/ensembra/presets/ops.json": '{"checks": ["true"]}'})
    cli(project, "allow", "project")
    assert run(server, append)[0]["step"] == "ask"
    assert (
        "required check `true` was not run"
        in relay(server, server.call("decide", choice="never"))["say"]
    )


def test_auditors_are_shown_old_failures_removed_tests_edited_configuration_and_drift(
    server, project
):
    write(
        project,
        {
            "test_cart.py": TEST.format("False, 'old fault'"),
            "test_more.py": "def test_gone():\n    pass\n",
        },
    )
    cli(project, "allow", "check", UNITTEST)
    done, brief = run(
        server, lambda folder: write(folder, {"test_more.py": "", "pytest.ini": "[pytest]\n"})
    )
    assert (
        "failed before and still fails" in done["say"]
        and brief.count("AssertionError: old fault") == 2
    )
    assert (
        "removed or renamed: test_gone" in brief
        and "Edited check configuration\n```\npytest.ini" in brief
    )
    assert (
        "high: pytest.ini was changed" in brief and "medium: shop/cart.py is in the plan" in brief
    )


@pytest.mark.parametrize(
    "command, claim, result",
    [
        (UNITTEST, "cart.discounted([{'cents': 10}], 10) == 9", "proven"),
        ("python3 -m pytest -q", "cart.discounted([{'cents': 10}], 10) == 9", "proven"),
        (UNITTEST, "cart.total([]) == 0", "not_proven"),
        (
            "cd {project} && " + UNITTEST,
            "cart.discounted([], 10) == 0",
            "unknown",
        ),  # as an editable install would
        (UNITTEST, "open('ignored.txt')", "unknown"),
    ],
)
def test_new_tests_are_tried_on_the_old_code(server, project, command, claim, result):
    write(
        project,
        {".gitignore": "ignored.txt\n", "ignored.txt": "", "test_old.py": TEST.format("True")},
    )
    cli(project, "allow", "check", command.format(project=project))
    written = []

    def edit(folder):
        append(folder)
        write(folder, {"test_cart.py": TEST.format(claim)})
        written.append((folder / "shop/cart.py").stat().st_mtime_ns)

    done, _ = run(server, edit, "bugfix")
    assert facts(project, done)["proof"]["result"] == result
    assert [(project / "shop/cart.py").stat().st_mtime_ns] == written


@pytest.mark.skipif(sys.platform == "win32", reason="it uses the shell's own words")
def test_a_check_has_no_input_and_a_time_limit(server, project):
    configure({"timeouts.check": 1})
    for command in ("cat", "sleep 60"):
        cli(project, "allow", "check", command)
    checks = facts(project, run(server, append)[0])["checks"]
    assert [check["status"] for check in checks] == [
        "passed",
        "failed",
    ] and "limit is 1 s" in checks[1]["output"]


def test_a_folder_without_git_is_audited(server, project):
    os.rename(project / ".git", project.parent / "gone")
    done, brief = run(server, append)
    assert (
        done["outcome"] == "passed"
        and "+def discounted" in brief
        and not (project / ".git").exists()
    )
