"""Whole processes of `ensembra scan --json`, which builds all ten items, on a committed copy of Django 4.2.

The floor is `git ls-files` and then reading every .py and .js file in Python. The peer is ensemble-mcp 0.1.0b7
(PyPI; it needs `mcp<2`), started as a server for `project_index` and one `project_query`; give its program with
`--peer`, and run this under `.ci/isolated`. A first run has no cache. All take turns, and the best time counts.
The large project is ten copies in which each copy's longer words are respelled, so that the vocabulary grows too.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.common import best_of, options, scratch_user
from tests.support.client import Client
from tests.support.projects import LAUNCH, append, git

REQUEST = """QuerySet.bulk_create() crashes on mixed case columns in unique_fields/update_fields.
When the model's fields have a db_column in mixed case and I ask for update_conflicts, PostgreSQL reports a syntax
error: the ON CONFLICT clause uses the name of the field, while the INSERT statement uses the quoted column."""
FLOOR = """import subprocess
for path in subprocess.check_output(["git", "ls-files", "-z"]).split(b"\\0"):
    if path.endswith((b".py", b".js")):
        open(path, "rb").read()"""
# The only child is the scan, so the children's peak is its own.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))"""
SCAN = [*LAUNCH, "scan", "--json", REQUEST]


def run(command, project):
    return subprocess.run(command, cwd=project, stdout=subprocess.PIPE, check=True).stdout


def forget(*folder):
    shutil.rmtree(Path(os.environ["HOME"], *folder), ignore_errors=True)


def peer(program, project):
    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    }
    calls = {"project_index": {}, "project_query": {"query": "bulk_create"}}
    messages = [
        {"id": "greeting", "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        *(
            {
                "id": name,
                "method": "tools/call",
                "params": {"name": name, "arguments": {"project_path": str(project), **more}},
            }
            for name, more in calls.items()
        ),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "serve"], encoding="utf-8", **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())["result"]
                assert not reply.get("isError"), reply


def tenfold(tree, project):
    for number in range(10):
        shutil.copytree(tree, project / f"copy{number}")
        for path in (project / f"copy{number}").rglob("*.py") if number else ():
            path.write_bytes(
                re.sub(
                    rb"\b[A-Za-z]\w{11,}", b"\\g<0>" + b"bcdfghjkmp"[number:][:1], path.read_bytes()
                )
            )
    git(project, "init", "-q")


def first_and_later(project):
    return {
        "first run": lambda: (forget("home"), run(SCAN, project)),
        "later run": lambda: run(SCAN, project),
    }


def peaks(project):
    forget("home")
    return [float(run([sys.executable, "-c", PEAK, *SCAN], project)) for _ in range(2)]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--peer", default=shutil.which("ensemble-mcp"))
    parser.add_argument("--small", action="store_true", help="leave out the tenfold project")
    own, tree = parser.parse_known_args()[0], Path(options().trees or "", "django-4.2")
    if not tree.is_dir():
        return print("skipped: --trees must name a folder that holds django-4.2")
    with scratch_user() as folder:
        project = Path(shutil.copytree(tree, Path(folder, "django")))
        for command in (
            ["init", "-q"],
            ["add", "-A"],
            ["-c", "gc.auto=0", "commit", "-qm", "Start"],
        ):
            git(project, *command)
        jobs = {
            "floor": lambda: run([sys.executable, "-I", "-c", FLOOR], project),
            **first_and_later(project),
        }
        jobs["after an edit"] = lambda: (
            append(project, "\n", "django/db/models/query.py"),
            run(SCAN, project),
        )
        if own.peer:
            jobs["peer's first run"] = lambda: (forget(".cache"), peer(own.peer, project))
            jobs["peer's later run"] = lambda: peer(own.peer, project)
        else:
            print("skipped the peer: give --peer")
        with Client(project) as server:
            jobs["search in a running server"] = lambda: server.call("search", query=REQUEST)
            best = best_of(7, **jobs)
        for name, seconds in best.items():
            rival = best.get(f"peer's {name}")
            beside = f", {seconds / rival:.2f} of the peer's" if rival else ""
            print(f"{name}: {seconds:.2f} s, {seconds / best['floor']:.1f} x the floor{beside}")
        small = peaks(project)
        print(f"peak memory: {small[0]:.0f} MB at first, {small[1]:.0f} MB later")
        if not own.small:
            large = Path(folder, "large")
            tenfold(tree, large)
            runs = first_and_later(project)
            best = best_of(
                4,
                **runs,
                **{f"tenfold, {name}": job for name, job in first_and_later(large).items()},
            )
            for name, before, peak in zip(runs, small, peaks(large)):
                growth = best[f"tenfold, {name}"] / best[name]
                print(f"tenfold, {name}: {growth:.1f} x the time, {peak / before:.1f} x the memory")
    return None


if __name__ == "__main__":
    main()
