"""What a run's audit is told about its change, through the server."""

import os

import pytest

from tests.support.players import Script, relay
from tests.support.projects import REQUEST, append, cli, configure, events, git, write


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


def test_auditors_are_shown_removed_tests_edited_configuration_and_drift(server, project):
    write(project, {"test_more.py": "def test_kept():\n    pass\ndef test_gone():\n    pass\n"})
    edits = {"test_more.py": "def test_kept():\n    pass\n", "pytest.ini": "[pytest]\n"}
    server.call("start", arguments=f"ops --depth quick {REQUEST}")
    script = Script()
    step = server.call("decide", choice="never")
    relay(server, step, script, lambda folder, step: write(folder, edits))
    brief = script.briefs["final:final-auditor"]
    assert "removed or renamed: test_gone" in brief
    assert "Edited check configuration\n```\npytest.ini" in brief
    assert "high: pytest.ini was changed" in brief
    assert "medium: shop/cart.py is in the plan" in brief


def test_a_folder_without_git_is_audited(server, project):
    os.rename(project / ".git", project.parent / "gone")
    done, brief = run(server, append)
    assert (
        done["outcome"] == "passed"
        and "+def discounted" in brief
        and not (project / ".git").exists()
    )
