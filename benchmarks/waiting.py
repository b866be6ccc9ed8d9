"""How long a run waits for a project's checks, against one run of its suite.

    python -m benchmarks.waiting --project DIR --check COMMAND --file PATH --break OLD NEW

DIR is a clean checkout whose tests pass, with its dependencies installed. It is edited, and put
back. The sound edit adds an empty line to PATH, and the broken one replaces OLD with NEW there.
Seats are scripted and answer at once, so nothing overlaps the suite, which is the worst case.
Each run is made twice: as the project's first, and with the suite's length known.
"""

import argparse
import subprocess
import time
from pathlib import Path

from benchmarks.common import scratch_user
from tests.support.client import Client
from tests.support.players import relay
from tests.support.projects import cli


def timed_run(project: Path, path: Path, edited: str) -> tuple[float, float, str]:
    """Returns the seconds before Execute and after it, and what the run then said."""
    original = path.read_bytes()
    with Client(project) as server:
        began = time.monotonic()
        step = server.call("start", arguments=f"ops tidy {path.name}")
        step = _past_questions(server, step)
        before = time.monotonic() - began
        path.write_bytes(edited.encode())
        try:
            began = time.monotonic()
            step = _past_questions(server, server.call("advance", executed=step["id"]))
            after = time.monotonic() - began
            if step["step"] != "done":
                server.call("decide", choice="cancel")
        finally:
            path.write_bytes(original)
    verdict = [line for line in step["say"].split("\n") if line.startswith(("Passed", "Sent"))]
    return before, after, verdict[0]


def _past_questions(server: Client, step: dict) -> dict:
    while (step := relay(server, step, until=("execute",)))["step"] == "ask":
        choice = "not-now" if "not-now" in step["choices"] else "continue"
        step = server.call("decide", choice=choice)
    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path)
    parser.add_argument("--check")
    parser.add_argument("--file")
    parser.add_argument("--break", nargs=2, dest="breaking", metavar=("OLD", "NEW"))
    given, _ = parser.parse_known_args()
    if not given.project:
        print("Skipped: it needs --project.")
        return
    path = given.project / given.file
    text = path.read_text("utf-8")
    with scratch_user():
        cli(given.project, "allow", "check", given.check)
        began = time.monotonic()
        subprocess.run(given.check, shell=True, cwd=given.project, check=True, capture_output=True)
        suite = time.monotonic() - began
        print(f"one suite: {suite:.1f} s")
        edits = {"broken": text.replace(*given.breaking), "sound": text}
        for turn, when in enumerate(("first", "later"), 1):
            for name, edited in edits.items():
                before, after, said = timed_run(given.project, path, edited + "\n" * turn)
                ratios = f"{before / suite:.2f} suites before Execute, {after / suite:.2f} after"
                print(f"{when} run, {name} edit: {ratios}. {said}", flush=True)


if __name__ == "__main__":
    main()
