"""`ensembra report weekly` over 1,000 and 10,000 runs, as a whole process.

Each journal is a copy of one scripted `feature` run with both rounds and a rework, sealed anew
under its own id, and every one falls in the week. "Spread" has the same number of runs over 50
weeks. "Parsing alone" is a process that only reads the 1,000 journals and parses each line as JSON.
Best of three, taking turns.
"""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from benchmarks.common import best_of, options, scratch_user
from tests.scribe import sample
from tests.scribe.journals import copy_to
from tests.support.projects import LAUNCH, events, journal_path, make_project

DAY = "2026-12-23"
SECONDS_IN_A_WEEK = 7 * 24 * 3600
ROUNDS = 3
PARSE_ALL = """import glob, json
for path in glob.glob('.claude/ensembra/runs/*/journal.jsonl'):
    with open(path, 'rb') as file:
        [json.loads(line) for line in file]
"""


class History(NamedTuple):
    runs: int
    weeks: int  # how many weeks they are spread over, back from `DAY`


REFERENCE = "1,000"
HISTORIES = {
    REFERENCE: History(runs=1_000, weeks=1),
    "10,000": History(runs=10_000, weeks=1),
    "1,000 spread": History(runs=1_000, weeks=50),
}


def make_history(folder, recorded, history):
    """Makes a project whose runs are copies of the recorded one, and returns its path."""
    project = make_project(folder)
    noon = time.mktime(time.strptime(f"{DAY} 12", "%Y-%m-%d %H"))
    for number in range(history.runs):
        weeks_ago = number % history.weeks
        moment = noon - weeks_ago * SECONDS_IN_A_WEEK
        run = copy_to(project, recorded, moment, number)
        os.utime(journal_path(project, run), (moment, moment))
    return project


def job(project, *command):
    """Returns a function that runs the command in the project."""
    return lambda: subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL)


def main():
    options()
    with scratch_user() as folder:
        source = make_project(os.path.join(folder, "source"))
        run = sample.make(source)
        recorded = events(source, run)
        size = journal_path(source, run).stat().st_size
        print(f"one journal: {len(recorded)} events, {size:,} bytes")
        projects = {
            name: make_history(os.path.join(folder, name), recorded, history)
            for name, history in HISTORIES.items()
        }
        jobs = {"parsing alone": job(projects[REFERENCE], sys.executable, "-c", PARSE_ALL)}
        for name, project in projects.items():
            jobs[name] = job(project, *LAUNCH, "report", "weekly", "--date", DAY)
        best = best_of(ROUNDS, **jobs)
    for name, seconds in best.items():
        print(f"{name}: {seconds:.2f} s, {seconds / best[REFERENCE]:.2f} times the {REFERENCE}")


if __name__ == "__main__":
    main()
