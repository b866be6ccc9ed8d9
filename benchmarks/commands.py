"""Each command and each tool, on a five-file project and on the last SymPy release in --trees.

Seats are scripted and answer at once, so a figure is Ensembra's own time. Each is the best of
three, after one round that builds the index and the first snapshot, and is given in milliseconds
and against `git status` there.
"""

import shutil
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.common import options, refuse_checks, scratch_user
from tests.support.client import Client
from tests.support.players import relay
from tests.support.projects import REQUEST, SHOP, append, cli, git, make_project

COMMANDS = (
    ["status"],
    ["show"],
    ["show", "--html"],
    ["scan", REQUEST],
    ["config", "list"],
    ["report", "weekly"],
    ["lessons"],
    ["allow"],
    ["doctor"],
    ["publish"],
    ["undo"],
    ["review"],
    ["ask", "qa", REQUEST],
    ["transfer"],
    ["run", "security-audit"],
    ["undo", "--yes"],
)
TOOLS = (
    ("search", {"query": REQUEST}),
    ("search", {"symbol": "total"}),
    ("settings", {}),
    ("report", {"kind": "status"}),
    ("qa_deliberate", {"prompt": REQUEST}),
)


def one_round(project, server, times):
    def timed(name, job, *args, **named):
        began = time.perf_counter()
        result = job(*args, **named)
        times[name].append(time.perf_counter() - began)
        return result

    timed("git status", git, project, "status")
    step = timed(
        "start, to the first dispatch", server.call, "start", arguments=f"feature {REQUEST}"
    )
    step = timed("seat and advance, to Execute", relay, server, step, until=["execute"])
    append(project)
    step = timed(
        "advance, to the audit", server.call, "advance", run=step["run"], executed=step["id"]
    )
    assert timed("seat and advance, to done", relay, server, step)["outcome"] == "passed"
    for words in COMMANDS:
        done = timed("ensembra " + " ".join(words).replace(REQUEST, "…"), cli, project, *words)
        assert "ensembra: " not in done.stderr, (words, done.stderr)
    for tool, arguments in TOOLS:
        timed(f"{tool} {{{', '.join(arguments)}}}", server.call, tool, **arguments)


def measured(project):
    times = defaultdict(list)
    with Client(refuse_checks(project)) as server:
        for _ in range(4):
            one_round(project, server, times)
    return {name: min(seconds[1:]) for name, seconds in times.items()}


def main():
    trees = sorted(Path(options().trees).glob("sympy-*"))[-1:] if options().trees else []
    with scratch_user() as folder:
        columns = {"five files": measured(make_project(Path(folder, "small"), SHOP))}
        for tree in trees:
            columns[tree.name] = measured(
                make_project(shutil.copytree(tree, Path(folder, "large")), SHOP)
            )
    print(f"{'':34}" + "".join(f"{name:>20}" for name in columns))
    for name in columns["five files"]:
        cells = (
            f"{best[name] * 1000:9.0f} ms {best[name] / best['git status']:6.1f}x"
            for best in columns.values()
        )
        print(f"{name:34}" + "".join(cells))


if __name__ == "__main__":
    main()
