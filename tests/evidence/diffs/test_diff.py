"""Snapshots, diffs and their layout, on real files."""

import os
import random
import re
import shutil
import sys

import pytest

from ensembra.evidence.diffs import diff, diff_text
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.sections import render
from ensembra.store.project import Project
from tests.support.projects import git, write

posix = pytest.mark.skipif(
    sys.platform == "win32", reason="it needs modes, symlinks and free file names"
)


def changes(project, edit):
    trees = Snapshots(Project(str(project)))
    before = trees.snapshot()
    edit()
    return [file.shown for file in diff.files(trees, before, trees.snapshot())]


def shown(found, room=100_000):
    return [render(part) for part in diff_text.parts(list(map(diff_text.redacted, found)), room)]


@posix
def test_every_kind_of_change_is_told(project):
    write(
        project,
        {
            "crlf.txt": b"one\r\ntwo\r\n",
            "lf.txt": "a\n",
            "run.sh": "true\n",
            "was.txt": "file\n",
            "d/f": "x",
        },
    )
    odd = os.fsdecode(b'-o "d"\n\t[*]\xff.py')

    def edit():
        (project / "shop/utils.py").rename(project / "shop/money.py")
        (project / "run.sh").chmod(0o755)
        for name in ("README.md", "was.txt"):
            (project / name).unlink()
        shutil.rmtree(project / "d")
        (project / "d").symlink_to("shop")
        (project / "was.txt").symlink_to("/etc/hostname")
        os.mkfifo(project / "pipe")
        write(
            project,
            {
                "crlf.txt": b"one\r\n2\r\n",
                "lf.txt": b"a\r\n",
                "logo.png": b"\x89\0",
                odd: "odd = 1\n",
            },
        )
        write(project, {"nul.js": b"//\0\nsteal()\n"})

    found = {change.path: change for change in changes(project, edit)}
    assert [change.heading for path, change in found.items() if path != odd] == [
        "README.md (deleted)",
        "crlf.txt (modified)",
        "d (added; a symbolic link)",
        "d/f (deleted)",
        "lf.txt (modified; line endings changed)",
        "logo.png (added; binary, so not shown)",
        "nul.js (added)",
        "run.sh (modified; mode 100644 to 100755)",
        "shop/money.py (renamed from shop/utils.py)",
        "was.txt (modified; a symbolic link; mode 100644 to 120000)",
    ]
    assert [found[path].added_text for path in ("crlf.txt", odd, "was.txt")] == [
        "2",
        "odd = 1",
        "/etc/hostname",
    ]
    assert "steal()" in found["nul.js"].added_text


def test_no_configuration_changes_a_snapshots_bytes_or_hides_a_hunk(project, monkeypatch):
    git(project, "config", "--global", "core.autocrlf", "true")
    git(project, "config", "--global", "core.bigFileThreshold", "1")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u5")
    write(
        project,
        {".gitattributes": "* binary\n*.txt text eol=lf ident\n", "a.txt": b"$Id: x $\r\nb\r\n"},
    )
    [change] = changes(project, lambda: write(project, {"a.txt": b"$Id: x $\r\nc\r\n"}))
    trees = Snapshots(Project(str(project)))
    assert change.added == [2]
    assert trees.entry(trees.snapshot(), "a.txt") == ("100644", b"$Id: x $\r\nc\r\n")


def test_a_file_that_is_ignored_later_leaves_the_snapshot(project):
    write(project, {"local.txt": "private\n"})
    found = changes(project, lambda: write(project, {".gitignore": "local.txt\n"}))
    assert [change.heading for change in found] == [".gitignore (modified)", "local.txt (deleted)"]


def test_a_diff_of_twenty_thousand_lines_is_split_and_never_cut(project):
    lines = [f"value_{n} = {n}" for n in range(20_000)]
    parts = shown(
        changes(
            project, lambda: write(project, {"big.py": "\n".join(lines), "wide.py": "é" * 50_000})
        ),
        9000,
    )
    assert max(map(len, parts)) <= 9000
    assert "".join(parts).count("é") == 50_000
    assert re.findall(r"(?m)^(\d+)\|\+(value.*)", "\n".join(parts)) == [
        (str(n), s) for n, s in enumerate(lines, 1)
    ]


def test_a_hunk_inside_a_key_shows_none_of_it(project):
    def key(middle):
        body = [f"{n:02}" + "QUJD" * 15 for n in range(40)]
        body[20] = middle * 16
        return {
            "a.py": "\n".join(
                ['K = """-----BEGIN PRIVATE KEY-----', *body, '-----END PRIVATE KEY-----"""\n']
            )
        }

    write(project, key("AAAA"))
    [part] = shown(changes(project, lambda: write(project, key("WFla"))))
    assert "22|+" in part
    assert "QUJD" not in part
    assert "WFla" not in part


def test_git_applies_the_patch_for_random_edits(project, tmp_path):
    chance = random.Random(1)

    def edited(line):
        """Returns the line, or now and then nothing, or the line and a new one."""
        return chance.choices([line, "", line + "+\n"], [20, 1, 1])[0]

    old = {f"f{n}.txt": [f"{chance.randrange(30)}\n" for _ in range(60)] for n in range(210)}
    before = {name: "".join(lines) for name, lines in old.items()}
    after = {name: "".join(map(edited, lines)) for name, lines in old.items()}
    write(project, before)
    write(tmp_path, {"patch": diff_text.patch(changes(project, lambda: write(project, after)))})
    write(project, before)
    git(project, "apply", str(tmp_path / "patch"))
    assert {name: (project / name).read_text() for name in after} == after


@pytest.mark.parametrize(
    "old, new, removed, added, remark",
    [
        (b"fee = '\xa35'\n", b"fee = '\x805'\n", r"fee = '\xa35'", r"fee = '\x805'", "not UTF-8"),
        (b"a = '\xa3'\n", b"a = '\\xa3'\n", r"a = '\xa3'", r"a = '\xa3'", "another encoding to"),
        (b"a = 1\n", b"#\0\xff\na = 1\n", "", r"#\x00\xff", "not UTF-8"),
        ("a\r\nb\r\n".encode("utf-16"), "a\r\né\r\n".encode("utf-16"), "b", "é", "UTF-16"),
        (b"a = 1\n", "a = 1\n".encode("utf-8-sig"), "", "", "to UTF-8 with a byte-order mark"),
    ],
)
def test_bytes_are_compared_and_stay_distinct(project, old, new, removed, added, remark):
    write(project, {"a.py": old})
    [change] = changes(project, lambda: write(project, {"a.py": new}))
    assert (change.removed_text, change.added_text) == (removed, added)
    assert remark in change.heading
