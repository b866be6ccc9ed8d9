"""Source that git ignores is read if it is new work, and is otherwise named or left alone."""

import pytest

from tests.support.audited import audit, commit, either, fates, worked
from tests.support.players import Script, relay
from tests.support.projects import append, git, write


@either
def test_new_source_under_an_old_rule_is_read_and_output_and_private_files_are_not(
    server, project, preset
):
    rules = "lib/\ndist/\nprivate/\nsandbox/\nlocal_*.py\n"
    commit(project, {".gitignore": rules, "web/src/index.ts": "export {}\n"})
    files = {
        "shop/lib/plus.py": "PLUS = 1\n",
        "shop/lib/local_keys.py": "UNREAD = 1\n",
        "web/lib/index.js": "UNREAD = 1\n",
        "dist/shop.py": "UNREAD = 1\n",
        "private/rates.py": "UNREAD = 1\n",
        "sandbox/try_it.py": "UNREAD = 1\n",
    }
    done, briefs = audit(server, project, preset, files)
    assert fates(project, done) == {
        "shop/lib/plus.py": "read",
        "shop/lib/local_keys.py": "ignored by git",
        "web/lib/index.js": "ignored by git",
        "sandbox/try_it.py": "ignored by git",
    }
    assert worked(project, done)[-1]["ignored_source"] == ["shop/lib/plus.py"]
    assert "+PLUS = 1" in briefs
    assert "UNREAD" not in briefs


def test_a_run_reads_new_ignored_source_that_it_imports_and_not_the_old(server, project):
    commit(project, {".gitignore": "data/\n", "data/old.py": "UNREAD = 1\n"})
    files = {
        "main.py": "from data.loader import load\n",
        "data/loader.py": "load = print\n",
        "data/old.py": "UNREAD = 22\n",
    }
    done, briefs = audit(server, project, "ops", files)
    expected = {"main.py": "read", "data/loader.py": "read", "data/old.py": "ignored by git"}
    assert fates(project, done) == expected
    assert "UNREAD" not in briefs


def test_a_formerly_ignored_file_is_not_shown_as_a_rename(server, project):
    shared = "".join(f"option_{n} = {n}\n" for n in range(30))
    commit(project, {".gitignore": "mine.ini\n", "sample.ini": shared})
    write(project, {"mine.ini": shared + "note = private words\n"})

    def edit():
        (project / "sample.ini").unlink()
        write(project, {".gitignore": ""})

    done, briefs = audit(server, project, "ops", edit)
    assert fates(project, done)["mine.ini"] == "not shown"
    assert "sample.ini (deleted)" in briefs
    assert "private words" not in briefs


@pytest.mark.parametrize("what", ["--staged", "--range before"])
def test_a_chosen_change_names_the_source_that_an_old_rule_kept_out(server, project, what):
    commit(project, {".gitignore": "lib/\n"})
    git(project, "branch", "before")
    write(project, {"shop/lib/plus.py": "PLUS = 1\n"})
    append(project)
    git(project, "add", "-A")
    if what != "--staged":
        git(project, "commit", "-qm", "Use plus")
    done = relay(server, server.call("start", arguments=f"review --depth quick {what}"), Script())
    assert "left out (ignored by git): shop/lib/plus.py" in done["say"]
