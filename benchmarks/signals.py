"""How often the signals that stop for the user fire on ordinary real changes.

--history DIR takes the last 200 commits of a git repository, merges aside. --trees DIR takes the change from each
source release NAME-VERSION to the next of the same minor version; such a change is several commits, so its rate is
an upper bound for all signals but the one that a test in another commit silences. Each change goes through the real
snapshots, diff, caller search and risk table. Every alarm is printed, to be judged. For the fifth signal, the texts in
--cases FILE stand in for plans.
"""

import argparse
import json
import re
import shutil
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.common import options, scratch_user
from ensembra.evidence.diffs import diff
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.risk import rules, signatures
from ensembra.scan.code import references
from ensembra.scan.index.index import Index
from ensembra.store.project import Project
from tests.support.projects import git

COMMITS = 200


def commits(repository, work):
    """Puts each state in `work`, and yields its name, or None for one that only starts a change."""
    git(work.parent, "clone", "-q", str(Path(repository).resolve()), work.name)
    for row in git(
        work, "log", "--no-merges", "--min-parents=1", f"-{COMMITS}", "--format=%h"
    ).split():
        for revision, name in ((f"{row}^", None), (row, row)):
            git(work, "checkout", "-qf", revision)
            yield name


def releases(folder, work):
    def version(path):
        return [int(number) for number in re.findall(r"\d+", path.name.rpartition("-")[2])]

    series = {}
    for path in sorted(Path(folder).iterdir(), key=version):
        series.setdefault((path.name.rpartition("-")[0].lower(), *version(path)[:2]), []).append(
            path
        )
    for paths in (paths for paths in series.values() if len(paths) > 1):
        for path in paths:
            shutil.rmtree(work, ignore_errors=True)
            shutil.copytree(path, work, symlinks=True)
            yield None if path == paths[0] else path.name


def calls(project, changes, function):
    uses = [use.place for use in references.uses(Index(project), function)]
    return signatures.calls(changes, function, uses, partial(working_files.read_text, project.root))


def count(title, states, source):
    with scratch_user() as folder:
        work, before, fired, total = Path(folder, "work"), "", Counter(), 0
        for name in states(source, work):
            project = Project(str(work))
            after = Snapshots(project).snapshot()
            if name:
                changes = diff.changes(Snapshots(project), before, after)
                callers = {
                    function: calls(project, changes, function)
                    for function in signatures.changed(changes)
                }
                alarms = [
                    text
                    for rule, text in rules.assessed(rules.Case(changes, callers=callers))
                    if rule.stops
                ]
                fired[bool(alarms)] += 1
                total += 1
                for alarm in alarms:
                    print(f"  {name}: {alarm}")
            before = after
    print(
        f"{title}: a signal on {fired[True]} of {total} changes"
        if total
        else f"{title}: skipped, none follow another"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--history", action="append", default=[], help="a git repository")
    histories, given = parser.parse_known_args()[0].history, options()
    for history in histories:
        count(f"commits of {Path(history).resolve().name}", commits, history)
    if given.trees:
        count("patch releases", releases, given.trees)
    if given.cases:
        rows = map(json.loads, Path(given.cases).read_text(encoding="utf-8").splitlines())
        alarms = [
            rules.in_plan("\n".join(value for value in row.values() if isinstance(value, str)))
            for row in rows
        ]
        print(*(f"  {alarm[0]}\n" for alarm in alarms if alarm), end="", sep="")
        print(f"texts as plans: a signal on {sum(map(bool, alarms))} of {len(alarms)}")
    if not (histories or given.trees or given.cases):
        print("signals: skipped, since it needs --history, --trees or --cases")


if __name__ == "__main__":
    main()
