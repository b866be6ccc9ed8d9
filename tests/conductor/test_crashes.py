"""A run outlives its process, its disk and its neighbours."""

import errno
import json
import os
import random
import shutil
import subprocess
import sys
import threading
from collections import Counter

import pytest

from ensembra.errors import EnsembraError
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal
from tests.support.client import Client, Refused, assert_error, assert_failed, refused_with
from tests.support.players import Script, objection, relay, relay_cli
from tests.support.projects import (
    LAUNCH,
    REQUEST,
    SHOP,
    append,
    cli,
    cli_json,
    events,
    journal_path,
    write,
)

# The real server, with its journal's `append` made to end the process, or to fail, at a chosen
# event.
SABOTAGED = """
import errno, os, sys
sys.path.insert(0, os.path.dirname(sys.argv[1]))
from ensembra.store.runs.journal import Journal
from ensembra.mcp.server import serve
how, left, real = sys.argv[2], [int(sys.argv[3])], Journal.append
def append(self, event, visit):
    left[0] -= 1
    if left[0] == 0 and how != "kill":
        with open(self.file("journal.jsonl"), "ab") as file:
            file.write(b'{"seal":"0123","kind":"answ')
        if how == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os._exit(9)
    real(self, event, visit)
    if left[0] == 0:
        os._exit(9)
Journal.append = append
serve()
"""


def sabotaged(project, how, after):
    return Client(
        project, command=[sys.executable, "-I", "-c", SABOTAGED, LAUNCH[-1], how, str(after)]
    )


def edit(folder, step):
    """The same bytes however often a step is repeated."""
    write(folder, {"shop/cart.py": SHOP["shop/cart.py"]})
    append(folder)
    append(folder, f"# {step['id']}\n")


def objecting_once():
    return Script({"audit": lambda brief: {} if "# e2" in brief else objection()})


def test_killed_after_every_single_event_a_run_still_ends_with_each_answer_given_once(project):
    script, first, lives = objecting_once(), {"tool": "start", "arguments": f"ops {REQUEST}"}, 0
    while True:
        lives += 1
        assert lives < 200
        try:
            with sabotaged(project, "kill", 1) as server:
                relay(server, server.call(first.pop("tool", "advance"), **first), script, edit)
                break
        except ConnectionError:
            first = {}
    (row,) = cli_json(project, "status")["runs"]
    assert row["outcome"] == "passed" and lives == len(events(project, row["run"]))
    answered = Counter(
        (event["visit"], *event["call"]) for event in events(project, row["run"], "answered")
    )
    assert list(answered.values()) == [1] * 8 and len(row["documents"]) == 1


@pytest.mark.parametrize("after", range(2, 50, 6))
def test_a_write_cut_short_loses_no_earlier_answer(project, after):
    script = objecting_once()
    with pytest.raises(ConnectionError), sabotaged(project, "tear", after) as server:
        relay(server, server.call("start", arguments=f"ops {REQUEST}"), script, edit)
    with Client(project) as server:
        done = relay(server, server.call("advance"), script, edit)
    assert done["outcome"] == "passed" and len(events(project, done["run"], "answered")) == 8
    assert (
        len(script.calls) <= 9
    )  # at most the one answer that was never acknowledged is given again


@pytest.mark.parametrize("after", range(1, 50, 7))
def test_a_full_disk_is_named_and_the_same_server_goes_on_once_there_is_room(project, after):
    script = objecting_once()
    with sabotaged(project, "full", after) as server:
        try:
            done = relay(server, server.call("start", arguments=f"ops {REQUEST}"), script, edit)
        except Refused as refusal:
            assert_error(str(refusal), "os-error", os.strerror(errno.ENOSPC))
            done = relay(server, server.call("advance", resume=True), script, edit)
    assert done["outcome"] == "passed" and len(events(project, done["run"], "answered")) == 8


@pytest.mark.skipif(
    not shutil.which("unshare") or not shutil.which("mount"), reason="needs Linux namespaces"
)
def test_a_read_only_project_gets_one_line(project):
    def read_only(*words):
        script = 'mount --bind -o ro "$PWD" "$PWD" && cd "$PWD" && exec "$@"'
        command = ["unshare", "-rm", "sh", "-c", script, "sh", *LAUNCH, *words]
        return subprocess.run(command, cwd=project, capture_output=True, text=True)

    if read_only("status").returncode:
        pytest.skip("this user may not mount")
    done = read_only("run", "ops", REQUEST)
    assert_failed(done, "os-error", os.strerror(errno.EROFS))


def test_two_windows_cannot_both_edit_and_can_both_follow_one_run(project):
    with Client(project) as one, Client(project) as two:
        step = one.call("start", arguments=f"ops {REQUEST}")
        with refused_with("another-run-editing"):
            two.call("start", arguments="feature something else")
        script = Script()
        step = relay(two, two.call("advance", run=step["run"]), script, until=["execute"])
        assert relay(one, one.call("advance", run=step["run"]), script)["outcome"] == "passed"
        assert (
            two.call("advance", run=step["run"])["outcome"] == "passed" and len(script.calls) == 7
        )


def test_the_command_line_answers_a_seat_that_the_server_is_waiting_for(server, project):
    step = server.call("start", arguments=f"ops {REQUEST}")
    answers = {
        a["ticket"]: Script().answer(**server.call("seat", ticket=a["ticket"]))
        for a in step["agents"]
    }
    waiting = server.begin("tools/call", name="advance", arguments={"run": step["run"]})
    hands = [
        threading.Thread(target=cli, args=(project, "seat", t, "--answer", json.dumps(a)))
        for t, a in answers.items()
    ]
    for hand in hands:
        hand.start()
    assert "ensembra:orchestrator" in server.reply(waiting)["result"]["content"][0]["text"]
    assert relay_cli(project, cli_json(project, "resume"))["outcome"] == "passed"


@pytest.mark.parametrize("shift", [-400 * 86400, 400 * 86400])
def test_a_changed_clock_neither_fails_a_seat_nor_holds_one(server, project, shift):
    step = server.call("start", arguments=f"ops {REQUEST}")
    server.call("seat", ticket=step["agents"][0]["ticket"])
    code = (
        "import runpy, sys, time; now = time.time; "
        f"time.time = lambda: now() + {shift}; del sys.argv[0]; "
    )
    command = [
        sys.executable,
        "-I",
        "-c",
        code + "runpy.run_path(sys.argv[0])",
        LAUNCH[-1],
        "serve",
    ]
    with Client(project, command=command) as later:
        done = relay(later, later.call("advance"))
    assert done["outcome"] == "passed" and not events(project, done["run"], "failed")
    assert all(event["by"]["seconds"] >= 0 for event in events(project, done["run"], "answered"))


def test_a_damaged_journal_is_named_and_never_taken_for_the_real_one(server, project):
    run = relay(server, server.call("start", arguments=f"ops {REQUEST}"))["run"]
    path, chance = journal_path(project, run), random.Random(2)
    original = path.read_bytes()
    for _ in range(400):
        cut = chance.randrange(len(original) - 1)
        junk = chance.choice([b"null", b"[]", b"{}", b"7", b'"', b"\n", b"\xff", b"[" * 5000])
        path.write_bytes(original[:cut] + junk + original[cut + chance.randrange(8) :])
        try:
            journal = Journal(Project(str(project)), run)
        except EnsembraError as error:
            assert run in str(error)
        else:
            assert not journal.genuine or original.startswith(
                path.read_bytes().rpartition(b"\n")[0]
            )
    path.write_bytes(b"\n".join([*original.split(b"\n")[:5], b"oops", b""]))
    assert_failed(cli(project, "resume", run), "damaged-journal", run, "line 6")
    assert cli_json(project, "status")["runs"][0]["outcome"] == "damaged"
