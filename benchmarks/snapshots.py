"""A snapshot plus its diff, against `git status` plus `git diff`.

Each release in --trees whose name starts with "django" (the last one) or "pytest" (the first) is
copied and committed, and gets a first snapshot. Before each timed job, some Python files gain a
line, so both sides meet freshly touched files. The diff is the one that auditors read: redacted,
numbered and split. Best of nine, interleaved.
"""

import os
import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.common import options, scratch_user
from ensembra.evidence.diffs import diff, diff_text
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.store.project import Project
from tests.support.projects import append, git, make_project

ROUNDS, ROOM = 9, 120_000


def seconds(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def compare(release, folder):
    project = make_project(shutil.copytree(release, Path(folder, release.name), symlinks=True), {})
    trees = Snapshots(Project(str(project)))
    print(f"{release.name}: the first snapshot takes {seconds(trees.snapshot):.1f} s")
    time.sleep(1.1)  # git reads again whatever was written in the same second as its index
    git(project, "status")
    before, sources = trees.snapshot(), git(project, "ls-files", "*.py").splitlines()

    def ours():
        diff_text.parts(
            list(map(diff_text.redacted, diff.changes(trees, before, trees.snapshot()))), ROOM
        )

    def gits():
        for command in ("status", "diff"):
            subprocess.run(["git", command], cwd=project, capture_output=True, check=True)

    for count in (1, 10, 100):
        taken = {ours: [], gits: []}
        for job in [ours, gits] * ROUNDS:
            for path in sources[:: len(sources) // count][:count]:
                append(project, f"edit = '{os.urandom(4).hex()}'\n", path)
            taken[job].append(seconds(job))
        print(
            f"  {count:3} files edited: {min(taken[ours]) / min(taken[gits]):.1f}x git's "
            f"{min(taken[gits]):.3f} s"
        )


def main():
    trees = options().trees
    releases = (
        sorted(Path(trees).glob("pytest*"))[:1] + sorted(Path(trees).glob("[Dd]jango*"))[-1:]
        if trees
        else []
    )
    if not releases:
        print("snapshots: skipped, since --trees names no folder with a Django or pytest release")
    for release in releases:
        with scratch_user() as folder:
            compare(release, folder)


if __name__ == "__main__":
    main()
