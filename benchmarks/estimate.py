"""How far the estimate before a run is from what the run then uses, in the real Claude Code.

Give it git repositories. In each, the latest commit that changes some source is made again: its
subject is the request, and its diff is the edit or what is reviewed. Seats are scripted, open no
files and answer briefly, and the mock of the API bills four bytes of a request as a token. So this
tests the sizes of requests and the number of calls, and not a tokenizer or a model's habits, except
in the last kind of run: there every seat opens a file, after one earlier run in which they did.
Needs ENSEMBRA_TEST_CLAUDE and .ci/isolated.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.common import refuse_checks
from ensembra.pipeline.risk.path_roles import is_product
from tests.support.anthropic import call
from tests.support.main_model import Claude
from tests.support.metered import Metered
from tests.support.players import Script
from tests.support.projects import ROOT

RUNS = {
    "quick": "/ensembra:run feature --depth quick {}",
    "feature": "/ensembra:run feature --depth standard {}",
    "full": "/ensembra:run feature --depth full {}",
    "3 rounds": "/ensembra:run feature --depth standard {}",
    "3 long rounds": "/ensembra:run feature --depth standard {}",
    "plan only": "/ensembra:run feature --depth standard --plan-only {}",
    "review": "/ensembra:review {}",
    "analysis": "/ensembra:run security-audit {}",
    "opens files": "/ensembra:run feature --depth standard {}",
}
AGAINST = {"stance": "oppose"}
DIVIDED = {f"{kind}:{role}": AGAINST for kind in ("propose", "sign") for role in ("qa", "security")}
# Proposals of 2 kB, which is the size that the estimate assumes of every answer.
POINTS = {"proposal": ["Keep the old behaviour for callers that pass nothing. " * 9] * 4}
WORDY = {**DIVIDED, "propose": POINTS, "propose:qa": {**AGAINST, **POINTS}}
WORDY["propose:security"] = WORDY["propose:qa"]
SCRIPTS = {"3 rounds": DIVIDED, "3 long rounds": WORDY}
CHANGED_LINES = range(10, 600)


def git(folder, *words):
    command = ["git", "-C", str(folder), *words]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def latest_change(project):
    """Returns a commit of ordinary size, its subject, and a source file that it edits."""
    for commit in git(project, "rev-list", "--min-parents=1", "--max-parents=1", "HEAD").split():
        stats = git(project, "show", "--numstat", "--format=", "--no-renames", commit)
        rows = re.findall(r"(?m)^(\d+)\t(\d+)\t(.+)$", stats)
        sources = [row for row in rows if is_product(row[2]) and int(row[0]) and int(row[1])]
        lines = sum(int(added) + int(removed) for added, removed, _ in rows)
        if sources and lines in CHANGED_LINES:
            subject = git(project, "show", "-s", "--format=%s", commit)
            return commit, " ".join(re.findall(r"\w+", subject)), sources[0][2]
    raise SystemExit(f"{project} has no commit of ordinary size")


class Replaying(Claude):
    """Its edit is the commit."""

    def __init__(self, project, script, change, opens_files):
        super().__init__(project, script)
        self.commit, _, self.source = change
        self.opens_files = opens_files

    def _follow(self, step):
        if step["step"] != "execute":
            return super()._follow(step)
        apply(self.project, self.commit)
        return [
            call("mcp__plugin_ensembra_engine__advance", run=step["run"], executed=step["id"]),
        ]

    def _seat(self, request):
        if not self.opens_files or "Read" not in request.tools:
            return super()._seat(request)
        if request.turn == 0:
            return call("Read", file_path=str(self.project / self.source))
        request.turn -= 1
        return super()._seat(request)


def apply(project, commit):
    git(project, "restore", "--source", commit, "--worktree", "--", ".")


def one_run(host, kind, change):
    """Returns the estimate over what was billed, or None if the run stopped to ask."""
    commit, request, _ = change
    git(host.project, "reset", "--quiet", "--hard", f"{commit}~")
    git(host.project, "clean", "--quiet", "-fd", "--exclude", ".claude")
    if kind == "review":
        apply(host.project, commit)
    script = Script(SCRIPTS.get(kind))
    claude = Replaying(host.project, script, change, kind == "opens files")
    with Metered(claude).reporting() as metered:
        host.ask(RUNS[kind].format(request), metered, [ROOT], timeout=300)
    if claude.steps[-1]["step"] != "done":
        return None
    said = "\n".join(step["say"] for step in claude.steps)
    least, most = re.search(r"Estimate: ([\d,]+) tokens(?:, or ([\d,]+))?", said).groups()
    estimate = most if kind in SCRIPTS else least
    return int(estimate.replace(",", "")) / metered.tokens_of_seats


def ratios(binary, repository, kinds):
    from tests.support.host import Host

    found = {}
    with tempfile.TemporaryDirectory() as folder:
        host = Host(binary, folder)
        git(folder, "clone", "--quiet", os.path.abspath(repository), str(host.project))
        change = latest_change(host.project)
        git(host.project, "reset", "--quiet", "--hard", f"{change[0]}~")
        with mock.patch.dict(os.environ, ENSEMBRA_HOME=str(host.home / ".ensembra")):
            refuse_checks(host.project)
        for kind in kinds:
            # An estimate learns from the project's earlier runs.
            shutil.rmtree(host.project / ".claude/ensembra/runs", ignore_errors=True)
            found[kind] = one_run(host, kind, change)
            if kind == "opens files":
                found["opens files, first run"] = found[kind]
                found[kind] = one_run(host, kind, change)
    return found


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--projects", nargs="+", default=[], help="git repositories")
    parser.add_argument("--kinds", nargs="+", default=list(RUNS), choices=list(RUNS))
    given = parser.parse_known_args()[0]
    binary = os.environ.get("ENSEMBRA_TEST_CLAUDE")
    if not binary or not given.projects:
        print("skipped: it needs --projects, and a Claude Code in ENSEMBRA_TEST_CLAUDE")
        return
    by_kind = {}
    for repository in given.projects:
        found = ratios(binary, repository, given.kinds)
        cells = [
            f"{kind} {ratio:.2f}" if ratio else f"{kind} asked" for kind, ratio in found.items()
        ]
        print(f"{Path(repository).name}: {'; '.join(cells)}", flush=True)
        for kind, ratio in found.items():
            if ratio:
                by_kind.setdefault(kind, []).append(ratio)
    print("\nThe estimate over what was billed:")
    for kind, each in by_kind.items():
        spread = f"{min(each):.2f} to {max(each):.2f}"
        print(f"{kind:24} median {statistics.median(each):.2f}, {spread}, {len(each)} runs")


if __name__ == "__main__":
    main()
