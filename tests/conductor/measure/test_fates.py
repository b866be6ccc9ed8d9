"""Every changed file has one fate, in a run and in a review."""

import hashlib
import json
import os
import sys
from pathlib import Path

import pytest

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import executed_change, measure
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.unkept import LARGE_DATA
from ensembra.features import find_run
from ensembra.store.project import Project
from tests.support.players import Script, objection, relay
from tests.support.projects import REQUEST, append, cli, events, git, write

CART = "shop/cart.py"
VENV = {"tools/pyvenv.cfg": "home = /usr\n", "tools/lib/python3.9/six.py": "", "tools/bin/x.py": ""}
either = pytest.mark.parametrize("preset", ["ops", "review"])
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs symlinks or a shell")


def audit(server, project, preset, files, script=None):
    """Returns the last step of a run that makes these edits or of a review that finds them."""

    def edit(*_):
        append(project)
        if callable(files):
            files()
        else:
            write(project, files)

    if preset == "review":
        edit()
    request = "" if preset == "review" else REQUEST
    script = script or Script()
    step = relay(
        server, server.call("start", arguments=f"{preset} --depth quick {request}"), script, edit
    )
    return step, "\n".join(script.briefs.values())


def worked(project, step, name="measure"):
    done = events(project, step["run"], "worked")
    return [event["facts"] for event in done if event["name"] == name]


def fates(project, step):
    """Returns the fate of each file but the cart, with the reason if it is not work."""
    facts = worked(project, step)[-1]
    found = {file["path"]: file["fate"] for file in facts["files"] if file["path"] != CART}
    return {**found, **{each["path"]: each["why"] for each in facts["left_out"]}}


def commit(project, files):
    write(project, files)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "More")


def during_the_verdict(action):
    return Script({"final": [lambda brief: action() or {}]})


def opened(project, step):
    return Run(find_run.to_undo_or_publish(Project(str(project)), step["run"]), hosted=False)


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


def test_a_vendored_folder_is_one_summary_that_findings_may_quote(server, project):
    files = {f"vendor/example.com/lib/f{n}.go": "package lib\n" * 50 for n in range(30)}
    finding = objection()
    finding["findings"][0].update(path="vendor/example.com/lib/", quote="30 files (vendored)")
    done, _ = audit(server, project, "review", files, Script({"final": finding}))
    assert done["outcome"] == "failed"
    assert set(fates(project, done).values()) == {"summarised"}
    assert "summarised: vendor/example.com/lib/" in done["say"]
    assert sum(file["size"] for file in worked(project, done)[-1]["files"]) < 3000


def test_a_secret_in_a_summarised_file_is_found(server, project):
    rows = "".join(f"{n},name\n" for n in range(30_000))
    commit(project, {"users.csv": rows})
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    more = "".join(f"{n},other\n" for n in range(2000))
    done, briefs = audit(server, project, "review", {"users.csv": f"{rows}{more}1,{token}\n{more}"})
    assert fates(project, done) == {"users.csv": "summarised"}
    assert "users.csv:32001" in done["say"]
    assert token not in briefs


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
def test_what_is_saved_while_the_checks_run_is_read_if_it_is_code_and_else_named(
    server, project, preset
):
    writer = (
        "import os\nif 'def discounted' in open('shop/cart.py').read():\n"
        "    for name in ('shop/late.py', 'templates/pay.html', 'result.json'):\n"
        "        open(name, 'w').write('1')\n"
    )
    commit(project, {"check.py": writer, "templates/base.html": ""})
    cli(project, "allow", "check", "python3 check.py")
    done, _ = audit(server, project, preset, {})
    assert fates(project, done) == {
        "shop/late.py": "read",
        "templates/pay.html": "read",
        "result.json": "written while the checks ran",
    }


def test_what_late_checks_write_is_no_change_until_somebody_edits_it(server, project):
    done, _ = audit(server, project, "ops", {})
    run = opened(project, done)
    write(project, {"result.json": "1"})
    run.state.visit.facts["verify"] = {"litter": measure.by_products_of_late_checks(run)}
    confirmed = measure.confirm(run, Cancel())
    assert confirmed["tree"] == run.state.facts["measure"]["tree"]
    assert confirmed["caveats"] == ["left out (written while the checks ran): result.json"]
    assert executed_change.edited_tree(run) == confirmed["tree"]
    write(project, {"result.json": "2"})
    assert executed_change.edited_tree(run) != confirmed["tree"]


@either
@pytest.mark.parametrize("log", ["server.log", "server.out"])
def test_a_growing_log_makes_no_verdict_stale(server, project, preset, log):
    write(project, {log: "start\n"})
    script = during_the_verdict(lambda: append(project, "GET /\n", log))
    done, _ = audit(server, project, preset, {}, script)
    assert done["outcome"] == "passed"
    assert len(worked(project, done)) == 1


@either
@pytest.mark.parametrize("path", ["requirements.txt", "settings.yaml", "shop/new.py"])
def test_an_edit_during_the_audit_is_named_and_audited(server, project, preset, path):
    script = during_the_verdict(lambda: append(project, "more\n", path))
    done, _ = audit(server, project, preset, {path: "one\n"}, script)
    confirmed = worked(project, done, "confirm")
    assert confirmed[0]["changed"] == [path]
    assert confirmed[-1]["changed"] == []
    assert "+more" in script.briefs["final:final-auditor"]


@either
def test_large_untracked_data_is_named_and_never_stored(server, project, preset):
    done, _ = audit(server, project, preset, {"dump.bin": os.urandom(LARGE_DATA + 1)})
    assert fates(project, done) == {"dump.bin": "large untracked data"}
    store = Path(Project(str(project)).private("trees"))
    assert sum(path.stat().st_size for path in store.rglob("*")) < LARGE_DATA / 4


@pytest.mark.parametrize(
    "old, new", [(LARGE_DATA + 1, 5), (5, LARGE_DATA + 1), (LARGE_DATA + 1, LARGE_DATA + 2)]
)
def test_undo_leaves_large_data_as_the_run_left_it(server, project, old, new):
    write(project, {"dump.bin": bytes(old), "other.bin": bytes(LARGE_DATA + 1)})
    done, _ = audit(server, project, "ops", {"dump.bin": bytes(new)})
    assert fates(project, done) == {"dump.bin": "large untracked data"}
    undone = cli(project, "undo", "--yes", "--all")
    assert undone.returncode == 1
    assert "dump.bin: changed" in undone.stdout
    assert (project / "dump.bin").stat().st_size == new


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
def test_a_large_untracked_dump_is_data(server, project, preset):
    done, _ = audit(server, project, preset, {"backup.sql": "(1),\n" * (LARGE_DATA // 4)})
    assert fates(project, done) == {"backup.sql": "large untracked data"}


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


@either
def test_a_tracked_log_that_first_grows_during_the_audit_is_no_change(server, project, preset):
    commit(project, {"server.log": "start\n"})
    script = during_the_verdict(lambda: append(project, "GET /\n", "server.log"))
    done, _ = audit(server, project, preset, {}, script)
    assert done["outcome"] == "passed"
    assert len(worked(project, done)) == 1


def test_a_small_edit_to_a_huge_file_is_shown(server, project):
    rows = "".join(f"{n},{'name' * 20}\n" for n in range(30_000))
    commit(project, {"users.csv": rows})
    done, briefs = audit(server, project, "review", {"users.csv": rows + "0,the one new row\n"})
    assert fates(project, done) == {"users.csv": "summarised"}
    assert "added: 0,the one new row" in briefs


def test_what_runs_is_not_lost_among_many_data_files(server, project):
    files = {f"seed/{n}.csv": "1,2\n" * 500 for n in range(20)}
    files["seed/a.svg"] = "<svg><script>greet()</script></svg>\n"
    files["seed/b.sql"] = "INSERT INTO a VALUES (1);\n" * 900 + "DROP TABLE b;\n"
    _, briefs = audit(server, project, "review", files)
    assert all(text in briefs for text in ("20 files (data)", "greet()", "DROP TABLE b;"))


def test_an_edit_to_the_attributes_keeps_own_code_read(server, project):
    ours = "vendor/ours/** -linguist-vendored\n"
    commit(project, {".gitattributes": ours})
    code = "".join(f"VALUE_{n} = {n}\n" for n in range(900))
    files = {
        ".gitattributes": ours + "made.py linguist-generated\n",
        "vendor/ours/a.py": code,
        "made.py": code,
    }
    done, _ = audit(server, project, "review", files)
    assert fates(project, done) == dict.fromkeys(files, "read")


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
