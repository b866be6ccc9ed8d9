"""Reviews through both doors."""

import os
import shlex
import subprocess

import pytest

from tests.support.client import assert_failed
from tests.support.players import Script, objection, relay, relay_cli, upholding
from tests.support.projects import (
    LAUNCH,
    ROOT,
    append,
    cli,
    cli_json,
    configure,
    git,
    make_project,
    write,
)
from tests.support.providers import Gemini

QUICK = "review --depth quick"
IMPORTS = 'python3 -c "import shop.cart"'


def review(server, options="", script=None):
    script = script or Script()
    done = relay(server, server.call("start", arguments=f"{QUICK} {options}"), script)
    return done, script.briefs.get("final:final-auditor", "")


def diff_in(brief):
    return brief[brief.index("## Diff of") :]


def commit(project, files):
    write(project, files)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "More")


def test_uncommitted_work_is_reviewed_with_its_new_files(server, project):
    append(project)
    write(project, {"shop/tax.py": "RATE = 7\n"})
    script = Script()
    assert relay(server, server.call("start", arguments="review"), script)["outcome"] == "passed"
    assert (
        "12|+def discounted" in script.briefs["audit:qa"]
        and "1|+RATE = 7" in script.briefs["audit:qa"]
    )


def test_staged_content_is_judged_and_checked(server, project):
    cli(project, "allow", "check", IMPORTS)
    append(project)
    git(project, "add", "-A")
    write(project, {"shop/cart.py": "unstaged = 1\n"})
    done, brief = review(server, "--staged", Script({"final": objection()}))
    assert (
        done["outcome"] == "failed"
        and "shop/cart.py:13" in done["say"]
        and "unstaged = 1" not in diff_in(brief)
    )
    assert "1 check ran, no new failure" in done["say"]


@pytest.mark.parametrize(
    "here, revision",
    [("work", "main"), ("work", "--range main"), ("main", "main..work")],
)
def test_a_branch_is_reviewed_from_its_merge_base(server, project, here, revision):
    git(project, "checkout", "-qb", "work")
    commit(project, {"shop/mine.py": "MINE = 1\n"})
    git(project, "checkout", "-q", "main")
    commit(project, {"shop/theirs.py": "THEIRS = 1\n"})
    git(project, "checkout", "-q", here)
    done, brief = review(server, revision)
    assert done["outcome"] == "passed" and "+MINE" in brief and "theirs" not in diff_in(brief)


@pytest.mark.parametrize("revision", ["nope", "main..nope", "--output=x", "HEAD:README.md"])
def test_a_bad_revision_is_refused_before_a_run_is_opened(project, revision):
    done = cli(project, "review", f"--range={revision}")
    assert_failed(done, "no-such-commit", revision.split("..")[-1])
    assert not (project / ".claude").exists()


def test_nothing_to_review_is_no_pass(project):
    done = cli(project, "review")
    assert done.returncode == 2 and "no change to review" in done.stdout


def test_work_before_the_first_commit_is_reviewed(tmp_path):
    folder = make_project(tmp_path / "new", commit=False)
    assert_failed(cli(folder, "review"), "not-a-repository", "git init")
    git(folder, "init", "-q")
    script = Script()
    assert (
        relay_cli(folder, cli_json(folder, "review", "--depth", "quick"), script)["outcome"]
        == "passed"
    )
    assert "+def total" in script.briefs["final:final-auditor"]


def test_a_review_runs_no_configured_program_and_leaves_the_repository_alone(
    server, project, tmp_path
):
    write(project, {".gitattributes": "*.py -diff filter=own diff=own\n*.md filter=users\n"})
    ran = f"sh -c 'echo > {tmp_path / 'ran'}; cat'"
    for setting in (
        ["filter.own.clean"],
        ["diff.own.textconv"],
        ["core.fsmonitor"],
        ["--global", "filter.users.clean"],
    ):
        git(project, "config", *setting, ran)
    write(project, {"README.md": (project / "README.md").read_text()})
    append(project)
    held = {path: path.read_bytes() for path in (project / ".git").rglob("*") if path.is_file()}
    assert "+def discounted" in review(server)[1] and not (tmp_path / "ran").exists()
    assert held == {
        path: path.read_bytes() for path in (project / ".git").rglob("*") if path.is_file()
    }


def test_work_inside_a_submodule_is_reviewed(server, project):
    make_project(project / "lib", {"lib.py": "A = 1\n", "other.py": "B = 1\n"})
    git(project, "add", "lib")
    git(project, "commit", "-qm", "Library")
    write(project, {"lib/lib.py": "A = 2\n"})
    shown = diff_in(review(server)[1])
    assert "lib/lib.py (modified)" in shown and "other.py" not in shown


def test_a_deletion_during_the_review_is_reviewed_too(server, project):
    append(project)
    done, brief = review(
        server, script=Script({"final": [lambda brief: (project / "README.md").unlink() or {}]})
    )
    assert done["outcome"] == "passed" and "README.md (deleted)" in brief


def test_an_added_secret_blocks_and_no_brief_holds_one(server, project):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    write(project, {"shop/api.py": f'CLIENT = "{token}"\n', ".env": "PLAIN=hunter-two\n"})
    script = Script()
    done = relay(server, server.call("start", arguments="review"), script)
    assert done["outcome"] == "failed" and "shop/api.py:1" in done["say"]
    assert script.briefs and not any(
        token in brief or "hunter-two" in brief for brief in script.briefs.values()
    )


@pytest.mark.skipif(
    os.name == "nt", reason="the stand-in for the installed command is a shell script"
)
def test_the_example_hook_judges_the_commit_in_hand(project, tmp_path, monkeypatch):
    write(tmp_path, {"bin/ensembra": f'#!/bin/sh\nexec {shlex.join(LAUNCH)} "$@"\n'})
    write(project, {".git/hooks/pre-commit": (ROOT / "examples/pre-commit").read_bytes()})
    for program in (tmp_path / "bin/ensembra", project / ".git/hooks/pre-commit"):
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    cli(project, "allow", "check", 'test -z "$GIT_INDEX_FILE"')
    append(project)

    def commit_all():  # -a stages into an index of its own, which only the hook is told of
        return subprocess.run(
            ["git", "commit", "-qam", "Discount"], cwd=project, capture_output=True, text=True
        )

    assert "could not review" in commit_all().stderr
    configure({"performers.final-auditor.chain": ["gemini"]})
    with Gemini(Script({"audit:qa": [objection()], "final": upholding})) as gemini:
        gemini.use(monkeypatch, project)
        assert "blocked this commit" in commit_all().stderr
        done = commit_all()
    assert done.returncode == 0 and "Passed" in done.stderr


@pytest.mark.parametrize("chosen", ["--staged", "--range main..feature"])
def test_the_code_beside_the_diff_is_that_of_the_reviewed_tree(server, project, chosen):
    caller = "from shop.cart import total\n\n\ndef {}(items):\n    return total(items)\n"
    commit(project, {"shop/pay.py": caller.format("pay"), "shop/tip.py": caller.format("tip")})
    git(project, "switch", "-qc", "feature")
    cart = project / "shop/cart.py"
    cart.write_text(cart.read_text().replace("for item in items)", "for item in items) + 1"))
    git(project, "add", "-A")
    if chosen != "--staged":
        git(project, "commit", "-qm", "Add a cent")
        git(project, "switch", "-q", "main")
    write(project, {"shop/pay.py": caller.format("edited"), "shop/new.py": caller.format("stray")})
    (project / "shop/tip.py").unlink()
    _, brief = review(server, chosen)
    assert "def pay(items)" in brief and "def tip(items)" in brief
    assert "def edited" not in brief and "def stray" not in brief
    assert "shop/new.py\nshop/pay.py\nshop/tip.py" in brief
