"""Data and vendored code are summarised, and large untracked data is only named."""

import os
from pathlib import Path

import pytest

from ensembra.evidence.repo.unkept import LARGE_DATA
from ensembra.store.project import Project
from tests.support.audited import audit, commit, either, fates, worked
from tests.support.players import Script, objection
from tests.support.projects import cli, write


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
def test_a_large_untracked_dump_is_data(server, project, preset):
    done, _ = audit(server, project, preset, {"backup.sql": "(1),\n" * (LARGE_DATA // 4)})
    assert fates(project, done) == {"backup.sql": "large untracked data"}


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
