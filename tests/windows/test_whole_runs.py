"""Runs and reviews of a project as Git for Windows checks it out. They hold on every system."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.client import Client
from tests.support.finished_runs import QUICK, files, finished, status
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import (
    EDIT,
    LAUNCH,
    SHOP,
    cli,
    cli_json,
    git,
    make_project,
    write,
)

CART = "shop/cart.py"
CHECK = f'"{sys.executable}" -m pytest -q -p no:cacheprovider'
TESTS = """from shop.cart import total


def test_total():
    assert total([{"cents": 2}]) == 2


def test_fails_already():
    assert total([]) == "없음"
"""
FILES = {
    **SHOP,
    "test_cart.py": TESTS,
    "build.bat": "@echo old\n",
    "build.sh": "#!/bin/sh\necho old\n",
    "문서/읽어 보기.md": "# 장바구니\n",
}
only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows alone")


def crlf(text):
    return text.replace("\n", "\r\n")


@pytest.fixture
def project(tmp_path):
    """Returns a project with CRLF on disk, in which only git knows what is executable."""
    folder = make_project(tmp_path / "R&D (새)", {n: crlf(FILES[n]) for n in FILES}, commit=False)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "config", "core.autocrlf", "true")
    git(folder, "config", "core.fileMode", "false")
    git(folder, "add", "-A")
    git(folder, "update-index", "--chmod=+x", "build.sh")
    git(folder, "commit", "-qm", "Start")
    return folder


def edit(folder):
    changes = {
        CART: SHOP[CART] + EDIT,
        "build.bat": "@echo new\n",
        "build.sh": "#!/bin/sh\necho new\n",
        "tools/새 도구.cmd": "@echo added\n",
    }
    write(folder, {name: crlf(text) for name, text in changes.items()})


def test_a_run_with_a_check_is_audited_and_published(project):
    cli_json(project, "allow", "check", CHECK)
    script = Script()
    with Client(project) as server:
        run = finished(server, edit, script)
    shown = cli(project, "show", run).stdout
    assert "Passed" in shown
    assert "test_cart.py::test_fails_already" in shown
    assert "+def discounted" in script.briefs["final:final-auditor"]
    assert "error" not in cli_json(project, "publish", "--yes")
    assert status(project) == []
    assert git(project, "show", "--format=", "--numstat", "--", ":!.claude").splitlines()[:3] == [
        "1\t1\tbuild.bat",
        "1\t1\tbuild.sh",
        f"4\t0\t{CART}",
    ]
    modes = [
        row.split()[0]
        for row in git(project, "ls-tree", "HEAD", "build.bat", "build.sh", "tools/").splitlines()
    ]
    assert modes == ["100644", "100755", "100644"]


def test_a_change_that_breaks_a_test_is_sent_back_for_that_test_alone(server, project):
    cli_json(project, "allow", "check", CHECK)
    step = relay(server, server.call("start", arguments=QUICK), until=["execute"])
    write(project, {CART: crlf(SHOP[CART].replace("sum(", "1 + sum("))})
    step = server.call("advance", run=step["run"], executed=step["id"])
    step = relay(server, step, until=["execute"])
    assert "test_cart.py::test_total" in str(step["findings"])


def test_undo_puts_back_every_byte_and_a_read_only_file(server, project):
    git(project, "rm", "-q", "test_cart.py")  # or pytest would run, and leave its cache
    (project / "build.bat").chmod(0o444)
    before = files(project)

    def edit_all(folder):
        (folder / "build.bat").chmod(0o666)
        edit(folder)
        (folder / "tools/새 도구.cmd").chmod(0o444)
        shutil.rmtree(folder / "문서")
        write(folder, {"문서": "a file in the place of a folder"})

    finished(server, edit_all)
    assert "error" not in cli_json(project, "undo", "--yes", "--all")
    assert files(project) == before


def test_a_review_in_the_terminal_sees_no_change_of_line_ends_or_modes(project):
    edit(project)
    script = Script()
    assert relay_cli(project, cli_json(project, "review"), script)["outcome"] == "passed"
    brief = script.briefs["final:final-auditor"]
    assert "+echo new" in brief
    assert "+def total" not in brief
    assert "100755" not in brief


def test_piped_output_keeps_its_letters(project):
    assert "문서/읽어 보기.md" in cli(project, "scan", "장바구니").stdout


def test_a_reader_that_has_gone_is_no_error(project):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run([*LAUNCH, "--help"], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@only_on_windows
def test_a_git_that_came_with_the_project_is_not_run(project):
    write(project, {"git.exe": "not a program", "git.cmd": "@echo ran > ran\r\n"})
    assert CART in cli(project, "scan", "cart").stdout
    assert not (project / "ran").exists()


@only_on_windows
def test_the_doctor_finds_no_fault(project):
    done = cli(project, "doctor")
    assert done.returncode == 0, done.stdout + done.stderr
