"""How long a run waits for a project's checks, against one run of its suite.

    python -m benchmarks.waiting --project DIR --check COMMAND --file PATH --break OLD NEW
                                 [--seat-seconds N]

DIR is a clean checkout whose tests pass, with its dependencies installed. It is edited, and put
back. The sound edit adds an empty line to PATH, and the broken one replaces OLD with NEW there.
Seats are scripted. Unless each round of them is given some seconds, nothing overlaps the suite,
which is the worst case. Those seconds are not counted as waiting. Each run is made twice: as the
project's first, and with the suite's length known. The suite is timed before each pair, and
processor time is given too, since a busy machine stretches the clock.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import scratch_user
from tests.support.client import Client
from tests.support.players import Script, whole_brief
from tests.support.projects import cli


class Waiting(NamedTuple):
    before: float  # the seconds until Execute
    after: float
    processor: float  # of the server and of all that it ran
    said: str


def timed_run(project: Path, path: Path, edited: str, seat_seconds: float) -> Waiting:
    """Returns how long a run with this edit waited, and what it then said."""
    original = path.read_bytes()
    used = _processor_seconds()
    with PatientClient(project) as server:
        first = {"arguments": f"ops tidy {path.name}"}
        step, before = _follow(server, "start", first, seat_seconds)
        path.write_bytes(edited.encode())
        try:
            step, after = _follow(server, "advance", {"executed": step["id"]}, seat_seconds)
            if step["step"] != "done":
                server.call("decide", choice="cancel")
        finally:
            path.write_bytes(original)
    verdict = [line for line in step["say"].split("\n") if line.startswith(("Passed", "Sent"))]
    return Waiting(before, after, _processor_seconds() - used, verdict[0])


class PatientClient(Client):
    def reply(self, request: int, timeout: float = 3600) -> dict:
        return super().reply(request, timeout)


def _follow(server: Client, tool: str, arguments: dict, seat_seconds: float) -> tuple[dict, float]:
    """Returns the next Execute or the end, and the seconds that were not the seats' own."""
    began = time.monotonic()
    thinking = 0.0
    step = server.call(tool, **arguments)
    while step["step"] not in ("execute", "done"):
        if step["step"] == "ask":
            choice = "not-now" if "not-now" in step["choices"] else "continue"
            step = server.call("decide", choice=choice)
            continue
        if step.get("agents"):
            time.sleep(seat_seconds)
            thinking += seat_seconds
        for agent in step.get("agents", ()):
            answer = Script().answer(*whole_brief(server, agent["ticket"]))
            server.call("seat", ticket=agent["ticket"], answer=answer)
        step = server.call("advance", run=step["run"])
    return step, time.monotonic() - began - thinking


def _processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def timed_suite(project: Path, command: str) -> tuple[float, float]:
    """Returns the seconds of one suite, by the clock and of the processor."""
    began = time.monotonic()
    used = _processor_seconds()
    subprocess.run(command, shell=True, cwd=project, check=True, capture_output=True)
    return time.monotonic() - began, _processor_seconds() - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path)
    parser.add_argument("--check")
    parser.add_argument("--file")
    parser.add_argument("--break", nargs=2, dest="breaking", metavar=("OLD", "NEW"))
    parser.add_argument("--seat-seconds", type=float, default=0)
    given, _ = parser.parse_known_args()
    if not given.project:
        print("Skipped: it needs --project.")
        return
    path = given.project / given.file
    text = path.read_text("utf-8")
    with scratch_user():
        cli(given.project, "allow", "check", given.check)
        edits = {"broken": text.replace(*given.breaking), "sound": text}
        for turn, when in enumerate(("first", "later"), 1):
            suite, processor = timed_suite(given.project, given.check)
            print(f"one suite: {suite:.1f} s, and {processor:.1f} s of the processor", flush=True)
            for name, edited in edits.items():
                run = timed_run(given.project, path, edited + "\n" * turn, given.seat_seconds)
                print(
                    f"{when} run, {name} edit: {run.before / suite:.2f} suites before Execute, "
                    f"{run.after / suite:.2f} after, {run.processor / processor:.2f} of the "
                    f"processor. {run.said}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
