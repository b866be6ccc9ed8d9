"""A first scan gives the same index whatever its helper processes do."""

import os
import sys
import threading

import pytest

from ensembra.scan.index import parallel_read
from ensembra.scan.index.lexicon import Lexicon
from ensembra.scan.index.reader import File
from tests.support.projects import write


@pytest.fixture
def read_with(tmp_path, monkeypatch):
    """Reads a hundred files with some cores, and spells the entries out: lexicons differ."""
    files = {
        f"gears/gear{n}.py": f"import gear{n + 1}\ndef turnWheel{n}(été):\n    return 1\n"
        for n in range(96)
    }
    files |= {
        "tests/test_a.py": "turnWheel7\n",
        "README.md": "바퀴\n",
        "empty.py": "",
        "blob": "\0",
    }
    write(tmp_path / "many", files)
    kinds = {"tests/test_a.py": "test", "README.md": "doc", "blob": "other"}
    monkeypatch.setattr(parallel_read, "_WORTH_A_PROCESS", 1_000)

    def read(cores):
        monkeypatch.setattr(os, "cpu_count", lambda: cores)
        lexicon = Lexicon(["learned", "earlier"])
        jobs = [parallel_read.Job(path, kinds.get(path, "source"), 50) for path in files]
        entries = parallel_read.read_all(str(tmp_path / "many"), jobs, lexicon)
        words = {ord(character): f"{word} " for word, character in lexicon.items()}

        def spelled(file):
            return file._replace(
                encoded=file.encoded.translate(words),
                encoded_path=file.encoded_path.translate(words),
                encoded_names=file.encoded_names.translate(words),
            )

        return {path: fields and spelled(File(*fields)) for path, fields in entries.items()}

    return read


@pytest.mark.parametrize("cores", [2, 4])
def test_what_helpers_deliver_is_not_read_again(read_with, monkeypatch, cores):
    alone = read_with(1)
    read_here = []
    finished = threading.Semaphore(0)
    listen = parallel_read._listen
    read_entry = parallel_read.read_entry

    def after_the_helpers(encoder, root, path, kind):
        assert read_here or all(finished.acquire(timeout=60) for _ in range(cores - 1))
        read_here.append(path)
        return read_entry(encoder, root, path, kind)

    monkeypatch.setattr(
        parallel_read, "_listen", lambda *given: (listen(*given), finished.release())
    )
    monkeypatch.setattr(parallel_read, "read_entry", after_the_helpers)
    assert read_with(cores) == alone
    assert len(read_here) <= 1


@pytest.mark.parametrize(
    "helper", ["raise SystemExit(1)", "import time; time.sleep(3600)", "print('s', end='')"]
)
def test_a_helper_that_fails_hangs_or_breaks_off_changes_nothing(read_with, monkeypatch, helper):
    monkeypatch.setattr(parallel_read, "_HELPER", helper)
    threads = threading.active_count()
    assert read_with(2) == read_with(1)
    assert threading.active_count() <= threads


def test_a_helper_that_cannot_start_changes_nothing(read_with, monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    assert read_with(2) == read_with(1)
