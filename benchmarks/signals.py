"""How often the risks that stop a run for the user fire on ordinary real changes.

--history DIR takes the last 200 commits of a git repository, merges aside. --trees DIR takes the
change from each source release NAME-VERSION to the next of the same minor version; such a change is
several commits, so its rate is an upper bound for all stops but the one that a test in another
commit silences. Each change goes through the real snapshots, diff, caller search and risk table.
Every alarm is printed, to be judged. For the fifth stop, a destructive command in the plan, the
texts in --cases FILE stand in for plans.

`commits` and `releases` put each state of a project in the folder `work` and yield its name, or
None for a state that only starts a change.
"""

import argparse
import json
import re
import shutil
from collections import defaultdict
from functools import partial
from pathlib import Path

from benchmarks.common import options, scratch_user
from ensembra.evidence.diffs import diff
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.risk import parameters, rules
from ensembra.scan.code import references
from ensembra.scan.index.index import Index
from ensembra.store.project import Project
from tests.support.projects import git

COMMITS = 200


def commits(repository, work):
    git(work.parent, "clone", "-q", str(Path(repository).resolve()), work.name)
    log = git(work, "log", "--no-merges", "--min-parents=1", f"-{COMMITS}", "--format=%h")
    for commit in log.split():
        git(work, "checkout", "-qf", f"{commit}^")
        yield None
        git(work, "checkout", "-qf", commit)
        yield commit


def releases(folder, work):
    by_minor_version = defaultdict(list)
    for path in sorted(Path(folder).iterdir(), key=version_of):
        project = path.name.rpartition("-")[0].lower()
        by_minor_version[project, version_of(path)[:2]].append(path)
    for series in by_minor_version.values():
        if len(series) < 2:
            continue
        for path in series:
            shutil.rmtree(work, ignore_errors=True)
            shutil.copytree(path, work, symlinks=True)
            yield None if path == series[0] else path.name


def version_of(path):
    return tuple(int(number) for number in re.findall(r"\d+", path.name.rpartition("-")[2]))


def stops_in(project, changes):
    """Returns the sentence of each rule that would stop a run for these changes."""
    read = partial(working_files.read_text, project.root)
    callers = {}
    for function in parameters.changed(changes):
        uses = [use.place for use in references.uses(Index(project), function)]
        callers[function] = parameters.calls(changes, function, uses, read)
    risks = rules.assessed(rules.Case(changes, callers=callers))
    return [risk.sentence for risk in risks if risk.rule.stops]


def report_changes(title, states, source):
    stopped = total = 0
    before = ""
    with scratch_user() as folder:
        work = Path(folder, "work")
        for name in states(source, work):
            project = Project(str(work))
            after = Snapshots(project).snapshot()
            if name:
                alarms = stops_in(project, diff.changes(Snapshots(project), before, after))
                total += 1
                if alarms:
                    stopped += 1
                for alarm in alarms:
                    print(f"  {name}: {alarm}")
            before = after
    if total:
        print(f"{title}: a signal on {stopped} of {total} changes")
    else:
        print(f"{title}: skipped, none follow another")


def report_plans(cases):
    lines = Path(cases).read_text(encoding="utf-8").splitlines()
    stopped = 0
    for case in map(json.loads, lines):
        texts = [value for value in case.values() if isinstance(value, str)]
        alarms = rules.in_plan("\n".join(texts))
        if alarms:
            stopped += 1
            print(f"  {alarms[0]}")
    print(f"texts as plans: a signal on {stopped} of {len(lines)}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--history", action="append", default=[], help="a git repository")
    histories = parser.parse_known_args()[0].history
    given = options()
    for history in histories:
        report_changes(f"commits of {Path(history).resolve().name}", commits, history)
    if given.trees:
        report_changes("patch releases", releases, given.trees)
    if given.cases:
        report_plans(given.cases)
    if not (histories or given.trees or given.cases):
        print("signals: skipped, since it needs --history, --trees or --cases")


if __name__ == "__main__":
    main()
