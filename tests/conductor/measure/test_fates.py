"""Every changed file has one fate, in a run and in a review."""

import hashlib
import json
import os
import sys

import pytest

from ensembra.conductor.measure import executed_change
from ensembra.evidence.repo.snapshots import Snapshots
from tests.support.audited import CART, VENV, audit, commit, either, fates, opened, posix, worked
from tests.support.players import Script, relay
from tests.support.projects import cli, git


@either
def test_each_file_has_one_fate_and_the_result_names_what_was_not_read(server, project, preset):
    files = {
        **VENV,
        "tools/mine.py": "MINE = 1\n",
        "shop/.gitkeep": "",
        "tests/fixtures/sample.log": "GET /\n",
        "logo.png": b"\x89\0",
        "rows.csv": "1,2,3\n" * 50_000,
        "server.log": "GET /\n",
        ".bashrc": "",
        ".mypy_cache/a.json": "{}",
    }
    done, briefs = audit(server, project, preset, files)
    assert fates(project, done) == {
        "tools/mine.py": "read",
        "shop/.gitkeep": "read",
        "tests/fixtures/sample.log": "read",
        "logo.png": "not shown",
        "rows.csv": "summarised",
        "tools/": "a virtual environment",
        "server.log": "a log",
        ".bashrc": "an empty file of the sandbox",
    }
    assert done["outcome"] == "passed"
    assert all(name in done["say"] for name in ("logo.png", "rows.csv", "tools/", "server.log"))
    assert "mypy_cache" not in done["say"]
    assert briefs.count("1,2,3") < 100
    [rows] = [file for file in worked(project, done)[-1]["files"] if file["path"] == "rows.csv"]
    assert rows["added"] == 50_000
    assert 0 < rows["size"] < 2000


def test_undo_and_a_cancelled_runs_tree_leave_out_what_is_not_work(server, project):
    done, _ = audit(server, project, "ops", {**VENV, "server.log": "GET /\n"})
    run = opened(project, done)
    edited = executed_change.edited_tree(run)
    assert Snapshots(run.project).changed(run.state.facts["prepare"]["tree"], edited) == [CART]
    assert cli(project, "undo", "--yes").returncode == 0
    assert all((project / path).exists() for path in [*VENV, "server.log"])


def test_an_edit_that_destroys_characters_is_a_finding(server, project):
    source = "<?php\n$label = 'Ação';\n".encode("cp1252")
    commit(project, {"a.php": source})
    done, _ = audit(
        server, project, "review", {"a.php": source.decode("utf-8", "replace").encode()}
    )
    assert done["outcome"] == "failed"
    assert "a.php:2" in done["say"]
    assert "not UTF-8: a.php" in done["say"]


@either
@pytest.mark.parametrize("choice, outcome", [("continue", "passed"), ("cancel", "cancelled")])
def test_code_that_cannot_be_shown_needs_the_users_word(server, project, preset, choice, outcome):
    denied = {"permissions": {"deny": ["Read(./rates/**)"]}}
    commit(project, {".claude/settings.json": json.dumps(denied)})
    files = {
        "rates/margin.py": "MARGIN = 'fenced words'\n",
        "run.ps1": "Remove-Item *\n".encode("utf-16-le"),
    }
    step, _ = audit(server, project, preset, files)
    assert step["choices"] == ["continue", "cancel"]
    assert all(path in step["say"] for path in files)
    script = Script({"final": {}})
    assert relay(server, server.call("decide", choice=choice), script)["outcome"] == outcome
    kept = [path.read_bytes() for path in (project / ".claude").rglob("*") if path.is_file()]
    assert "fenced words" not in repr([script.briefs, kept])


@posix
@either
def test_a_link_in_a_folders_place_hides_no_move(server, project, preset):
    commit(project, {"old/a.py": "A = 1\n"})

    def edit():
        (project / "old").rename(project / "new")
        (project / "old").symlink_to("new")

    _, briefs = audit(server, project, preset, edit)
    assert "new/a.py (renamed from old/a.py)" in briefs
    assert "old (added; a symbolic link)" in briefs


@posix
def test_a_filtered_file_that_was_only_touched_is_no_change(server, project):
    image = b"\0picture"
    pointer = (
        "version https://git-lfs.github.com/spec/v1\n"
        f"oid sha256:{hashlib.sha256(image).hexdigest()}\nsize {len(image)}\n"
    )
    git(project, "config", "filter.git-crypt.clean", f"{sys.executable} -m base64")
    encrypted = {"c.py": "C = 1\n", "c.ini": "c = 1\n"}
    commit(project, {".gitattributes": "c.* filter=git-crypt\n", **encrypted, "a.png": pointer})
    os.utime(project / "c.py", (1, 1))
    git(project, "add", "c.py")
    os.utime(project / "c.ini", (1, 1))
    done, _ = audit(server, project, "review", {"a.png": image})
    assert fates(project, done) == {"c.ini": "encrypted, and saved again at the same size"}
    step, _ = audit(server, project, "review", {"c.py": "C = 2\n"})
    assert step["step"] == "ask"


@either
def test_code_is_read_whatever_its_place_resembles(server, project, preset):
    work = {"src/app/test-results/list.ts": "export {}\n", "bin/pipeline.sh": "true\n"}
    others = {"test-results/a.json": "{}", "pyvenv.cfg": "home = /usr\n", "bin/pip3.12": ""}
    done, _ = audit(server, project, preset, {**work, **others})
    assert fates(project, done) == {
        **dict.fromkeys(work, "read"),
        "test-results/a.json": "written by a tool",
        "./": "a virtual environment",
    }


@either
def test_a_linked_worktree_is_not_work(server, project, preset):
    done, _ = audit(
        server,
        project,
        preset,
        lambda: git(project, "worktree", "add", "-q", ".claude/worktrees/a"),
    )
    assert done["outcome"] == "passed"
    assert fates(project, done) == {}
