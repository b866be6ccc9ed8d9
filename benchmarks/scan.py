"""Times whole processes of `ensembra scan --json`, on a committed copy of Django 4.2.

That command builds all ten items. The baseline is `git ls-files` and then reading every .py and .js
file in Python. The peer is ensemble-mcp 0.1.0b7 (PyPI; it needs `mcp<2`), started as a server for
`project_index` and one `project_query`; give its program with `--peer`, and run this under
`.ci/isolated`. A first run has no cache. All take turns, and the best time counts. The large
project is ten copies in which each copy's longer words are respelled, so that the vocabulary grows
too.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.common import best_of, options, scratch_user
from tests.support.client import Client
from tests.support.projects import LAUNCH, append, git

REQUEST = (
    "QuerySet.bulk_create() crashes on mixed case columns in unique_fields/update_fields.\n"
    "When the model's fields have a db_column in mixed case and I ask for update_conflicts, "
    "PostgreSQL reports a syntax\nerror: the ON CONFLICT clause uses the name of the field, "
    "while the INSERT statement uses the quoted column."
)
BASELINE = """import subprocess
for path in subprocess.check_output(["git", "ls-files", "-z"]).split(b"\\0"):
    if path.endswith((b".py", b".js")):
        open(path, "rb").read()"""
# The only child is the scan, so the children's peak is its own.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / megabyte)"""
SCAN = [*LAUNCH, "scan", "--json", REQUEST]
ROUNDS = 7
TENFOLD_ROUNDS = 4
# What is added to the longer words of each copy. The first copy stays as it is.
RESPELLINGS = ["", *"cdfghjkmp"]
LONGER_WORD = rb"\b[A-Za-z]\w{11,}"


def run(command, project):
    return subprocess.run(command, cwd=project, stdout=subprocess.PIPE, check=True).stdout


def remove_from_home(folder):
    shutil.rmtree(Path(os.environ["HOME"], folder), ignore_errors=True)


def scan(project):
    run(SCAN, project)


def scan_without_cache(project):
    remove_from_home("home")
    scan(project)


def edit_and_scan(project):
    append(project, "\n", "django/db/models/query.py")
    scan(project)


RUNS = {"first run": scan_without_cache, "later run": scan}


def run_peer(program, project):
    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    }
    messages = [
        {"id": "greeting", "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
    ]
    for tool, arguments in {"project_index": {}, "project_query": {"query": "bulk_create"}}.items():
        params = {"name": tool, "arguments": {"project_path": str(project), **arguments}}
        messages.append({"id": tool, "method": "tools/call", "params": params})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "serve"], encoding="utf-8", **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())["result"]
                assert not reply.get("isError"), reply


def run_peer_without_cache(program, project):
    remove_from_home(".cache")
    run_peer(program, project)


def make_committed_copy(tree, project):
    shutil.copytree(tree, project)
    git(project, "init", "-q")
    git(project, "add", "-A")
    git(project, "-c", "gc.auto=0", "commit", "-qm", "Start")


def make_tenfold_copy(tree, project):
    for number, ending in enumerate(RESPELLINGS):
        copy = shutil.copytree(tree, project / f"copy{number}")
        if ending:
            for path in copy.rglob("*.py"):
                path.write_bytes(
                    re.sub(LONGER_WORD, b"\\g<0>" + ending.encode(), path.read_bytes())
                )
    git(project, "init", "-q")


def measure_peaks(project):
    """Returns the peak megabytes of a first run and of a later one."""
    remove_from_home("home")
    return [float(run([sys.executable, "-c", PEAK, *SCAN], project)) for _ in RUNS]


def report_times(project, peer):
    jobs = {"baseline": partial(run, [sys.executable, "-I", "-c", BASELINE], project)}
    jobs |= {name: partial(job, project) for name, job in RUNS.items()}
    jobs["after an edit"] = partial(edit_and_scan, project)
    if peer:
        jobs["peer's first run"] = partial(run_peer_without_cache, peer, project)
        jobs["peer's later run"] = partial(run_peer, peer, project)
    else:
        print("skipped the peer: give --peer")
    with Client(project) as server:
        jobs["search in a running server"] = lambda: server.call("search", query=REQUEST)
        best = best_of(ROUNDS, **jobs)
    for name, seconds in best.items():
        rival = best.get(f"peer's {name}")
        beside = f", {seconds / rival:.2f} of the peer's" if rival else ""
        print(f"{name}: {seconds:.2f} s, {seconds / best['baseline']:.1f} x the baseline{beside}")


def report_growth(small, small_peaks, large):
    jobs = {name: partial(job, small) for name, job in RUNS.items()}
    jobs |= {f"tenfold, {name}": partial(job, large) for name, job in RUNS.items()}
    best = best_of(TENFOLD_ROUNDS, **jobs)
    for name, before, peak in zip(RUNS, small_peaks, measure_peaks(large)):
        growth = best[f"tenfold, {name}"] / best[name]
        print(f"tenfold, {name}: {growth:.1f} x the time, {peak / before:.1f} x the memory")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--peer", default=shutil.which("ensemble-mcp"))
    parser.add_argument("--small", action="store_true", help="leave out the tenfold project")
    own = parser.parse_known_args()[0]
    tree = Path(options().trees or "", "django-4.2")
    if not tree.is_dir():
        print("skipped: --trees must name a folder that holds django-4.2")
        return
    with scratch_user() as folder:
        project = Path(folder, "django")
        make_committed_copy(tree, project)
        report_times(project, own.peer)
        peaks = measure_peaks(project)
        print(f"peak memory: {peaks[0]:.0f} MB at first, {peaks[1]:.0f} MB later")
        if not own.small:
            large = Path(folder, "large")
            make_tenfold_copy(tree, large)
            report_growth(project, peaks, large)


if __name__ == "__main__":
    main()
