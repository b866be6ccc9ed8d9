"""Replacing, removing and locking files, by the rules of whichever system runs this."""

import os
import stat
import subprocess
import sys
import threading
import time

import pytest

from ensembra.store import files
from ensembra.store.files import Lock, remove_file, write_atomic
from ensembra.store.folders import is_link, make_link, remove_folder
from tests.support.projects import ROOT, write

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="others need not wait")
PRELUDE = f"""import pathlib, sys
sys.path.insert(0, {str(ROOT / "mcp-servers")!r})
from ensembra.store.files import Lock, write_atomic
"""
HOLDER = "Lock(sys.argv[1]).acquire(); print('held', flush=True); sys.stdin.read()"
COUNTER = """for _ in range(25):
    with Lock(sys.argv[1] + ".lock"):
        write_atomic(sys.argv[1], str(int(pathlib.Path(sys.argv[1]).read_text()) + 1))
"""


def start(code, path):
    command = [sys.executable, "-c", PRELUDE + code, str(path)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_bytes_are_written_as_they_are(tmp_path):
    data = "a\nb\r\n\x1a한글".encode()
    write_atomic(str(tmp_path / "새 폴더/file"), data)
    assert (tmp_path / "새 폴더/file").read_bytes() == data


def test_a_read_only_file_is_replaced_and_removed(tmp_path):
    path = tmp_path / "home/file"
    write_atomic(str(path), "old", stat.S_IREAD)
    write_atomic(str(path), "new", stat.S_IREAD)
    assert path.read_text() == "new"
    assert not path.stat().st_mode & stat.S_IWRITE
    remove_file(str(path))
    assert os.listdir(path.parent) == []


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    write(tmp_path, {"file": "old"})
    with (tmp_path / "file").open() as reader:
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        write_atomic(str(tmp_path / "file"), "new")
    assert (tmp_path / "file").read_text() == "new"


@only_on_windows
def test_a_file_that_stays_open_is_left_whole(tmp_path, monkeypatch):
    write(tmp_path, {"home/file": "old"})
    monkeypatch.setattr(files, "_PAUSE_SECONDS", 0)
    with (tmp_path / "home/file").open() as reader, pytest.raises(PermissionError):
        write_atomic(reader.name, "new")
    assert [path.read_text() for path in (tmp_path / "home").iterdir()] == ["old"]


def test_a_folder_is_removed_with_gits_read_only_objects(project):
    (project / "shop").chmod(stat.S_IREAD | stat.S_IEXEC)
    remove_folder(str(project))
    assert not project.exists()


def test_removing_a_folder_leaves_what_its_links_lead_to(tmp_path):
    write(tmp_path, {"kept/file": "", "doomed/file": ""})
    link = str(tmp_path / "doomed/link")
    try:
        make_link(os.path.join(os.pardir, "kept"), link, True, str(tmp_path))
    except OSError:
        pytest.skip("needs junctions, which wine lacks")
    assert is_link(link)
    assert os.listdir(link) == ["file"]
    remove_folder(str(tmp_path / "doomed"))
    assert not (tmp_path / "doomed").exists()
    assert (tmp_path / "kept/file").exists()


def test_a_lock_holds_against_another_instance_until_it_is_released(tmp_path):
    other = Lock(str(tmp_path / "lock"))
    with Lock(str(tmp_path / "lock")):
        assert not other.acquire(wait=False)
    assert other.acquire(wait=False)
    other.release()


def test_a_lock_is_waited_for_and_is_freed_when_its_holder_is_killed(tmp_path):
    lock = Lock(str(tmp_path / "lock"))
    with start(HOLDER, tmp_path / "lock") as holder:
        assert holder.stdout.readline().strip() == b"held"
        assert not lock.acquire(wait=False)
        threading.Timer(0.3, holder.kill).start()
        assert lock.acquire()
    lock.release()


def test_processes_that_take_turns_lose_no_write(tmp_path):
    write(tmp_path, {"count": "0"})
    for counter in [start(COUNTER, tmp_path / "count") for _ in range(3)]:
        counter.communicate()
        assert counter.returncode == 0
    assert (tmp_path / "count").read_text() == "75"
