"""`ensembra report weekly` over 1,000 and 10,000 runs, as a whole process.

Each journal is a copy of one scripted `feature` run with both rounds and a rework, sealed anew under its own id, and
every one falls in the week. The floor is a process that only reads those journals and parses each line as JSON.
"Spread" has the same number of runs over 50 weeks. Best of three, taking turns.
"""

import os
import subprocess
import sys
import time

from benchmarks.common import best_of, options, scratch_user
from tests.scribe import sample
from tests.scribe.journals import copy_to
from tests.support.projects import LAUNCH, events, journal_path, make_project

DAY = "2026-12-23"
FLOOR = """import glob, json
for path in glob.glob('.claude/ensembra/runs/*/journal.jsonl'):
    with open(path, 'rb') as file:
        [json.loads(line) for line in file]
"""


def filled(folder, recorded, runs, weeks):
    project, noon = make_project(folder), time.mktime(time.strptime(f"{DAY} 12", "%Y-%m-%d %H"))
    for number in range(runs):
        moment = noon - number % weeks * 7 * 86400
        os.utime(
            journal_path(project, copy_to(project, recorded, moment, number)), (moment, moment)
        )
    return project


def process(project, *command):
    return lambda: subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL)


def main():
    options()
    with scratch_user() as folder:
        source = make_project(os.path.join(folder, "source"))
        run = sample.make(source)
        recorded = events(source, run)
        print(
            f"one journal: {len(recorded)} events, {journal_path(source, run).stat().st_size:,} bytes"
        )
        shapes = {"1,000": (1000, 1), "10,000": (10_000, 1), "1,000 spread": (1000, 50)}
        projects = {
            name: filled(os.path.join(folder, name), recorded, *shape)
            for name, shape in shapes.items()
        }
        jobs = {
            name: process(at, *LAUNCH, "report", "weekly", "--date", DAY)
            for name, at in projects.items()
        }
        best = best_of(3, floor=process(projects["1,000"], sys.executable, "-c", FLOOR), **jobs)
    for name, seconds in best.items():
        print(f"{name}: {seconds:.2f} s, {seconds / best['1,000']:.2f} times the 1,000")


if __name__ == "__main__":
    main()
