"""Each command, tool and hook, on a five-file project and on a copy of each --project DIR.

The five files are added to each copy, and are what the scripted runs change. Seats answer at once,
so a figure is Ensembra's own time. It is the least of five rounds, after one that builds the index
and the first snapshot. With --beside DIR, the Ensembra in that folder takes turns with this one.

Each cell has the milliseconds by the clock, and then those of the processor, with git's share. A
busy machine moves the second less. Linux counts the server's share in ticks of 10 ms, so the second
is the mean of the rounds.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmarks.common import refuse_checks, scratch_user
from tests.support.client import Client
from tests.support.players import Script, relay, whole_brief
from tests.support.projects import LAUNCH, REQUEST, ROOT, SHOP, append, git, make_project

ROUNDS = 5
QUESTION = "parse the options and report an error for an unknown command"  # about the real files
AFTER_A_RUN = (
    ["status"],
    ["show"],
    ["show", "--html"],
    ["scan", QUESTION],
    ["config", "list"],
    ["report", "weekly"],
    ["lessons"],
    ["allow"],
    ["checks"],
    ["doctor"],
    ["publish"],
    ["undo"],
)
TO_A_FIRST_SEAT = (
    ["run", "--amend", "round the discount down"],
    ["review"],
    ["ask", "qa", QUESTION],
    ["transfer"],
    ["run", "security-audit"],
    ["run", "source-analysis", QUESTION],
    ["run", "feature", QUESTION],
)
TOOLS = (
    ("search", {}),
    ("search", {"query": QUESTION}),
    ("search", {"symbol": "total"}),
    ("search", {"file": "shop/cart.py"}),
    ("settings", {}),
    ("report", {"kind": "status"}),
)


def processor_seconds(server):
    """Returns what the server, its children and our finished children have used so far."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    ticks = sum(map(int, fields[11:15]))  # utime, stime, cutime and cstime
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ticks / os.sysconf("SC_CLK_TCK") + commands.ru_utime + commands.ru_stime


class Column:
    """One Ensembra on one project. What that Ensembra lacks or refuses gets no figure."""

    def __init__(self, product, project, stack):
        self.launch = [*LAUNCH[:-1], str(Path(product, "mcp-servers", "launch.py"))]
        self.project = refuse_checks(project)
        self.server = stack.enter_context(Client(project, command=[*self.launch, "serve"]))
        self.is_ours = product == ROOT
        self.times = defaultdict(list)

    @contextmanager
    def timing(self, name):
        used = processor_seconds(self.server)
        began = time.perf_counter()
        yield
        seconds = time.perf_counter() - began
        self.times[name].append((seconds, processor_seconds(self.server) - used))

    def command(self, *words, name=""):
        name = name or " ".join(word for word in words if " " not in word and word != "--json")
        lacking = () if self.is_ours else (LookupError,)
        with suppress(*lacking), self.timing(f"ensembra {name}"):
            done = subprocess.run(
                [*self.launch, *words], cwd=self.project, input="", capture_output=True, text=True
            )
            if "ensembra: " in done.stderr or done.stdout.startswith('{"error"'):
                raise LookupError(words, done.stdout, done.stderr)
            return done.stdout
        return ""

    def tool(self, tool, **arguments):
        with self.timing(f"{tool} {{{', '.join(arguments)}}}"):
            return self.server.call(tool, **arguments)

    def time_a_run(self):
        with self.timing("a whole feature run"):
            with self.timing("  start, to the first dispatch"):
                step = self.server.call("start", arguments=f"feature {REQUEST}")
            with self.timing("  seat and advance, to Execute"):
                step = relay(self.server, step, until=["execute"])
            if step["step"] == "ask":  # another Ensembra may find checks that were not refused
                step = self.server.call("decide", run=step["run"], choice="never")
                step = relay(self.server, step, until=["execute"])
            append(self.project)
            with self.timing("  advance, to the audit"):
                step = self.server.call("advance", run=step["run"], executed=step["id"])
            with self.timing("  seat and advance, to done"):
                assert relay(self.server, step)["outcome"] == "passed"
        return step["run"]

    def time_commands(self, run):
        for words in AFTER_A_RUN:
            self.command(*words)
        for words in TO_A_FIRST_SEAT:
            printed = self.command(*words, "--json")
            if not printed:
                continue
            step = json.loads(printed)
            if "feature" in words:
                self.command("seat", step["agents"][0]["ticket"], name="seat")
                self.command("resume", step["run"], name="resume")
            self.command("resume", step["run"], "--cancel", name="resume --cancel")
        self.command("undo", run, "--yes", name="undo --yes")

    def time_tools(self):
        for tool, arguments in TOOLS:
            self.tool(tool, **arguments)
        step = self.tool("qa_deliberate", prompt=QUESTION)
        self.tool("decide", run=step["run"], choice="cancel")

    def time_hooks(self):
        """Follows one sub-agent, in a server of its own: hooks change how seats are handed out."""
        with Client(self.project, command=[*self.launch, "serve"]) as server:
            step = server.call("start", arguments=f"source-analysis {QUESTION}")
            first, second = step["agents"][:2]
            answer = Script().answer(*whole_brief(server, second["ticket"]))
            seat = {"tool": "mcp__plugin_ensembra_engine__seat", "ticket": first["ticket"]}
            asked = json.dumps({"prompt": first["ticket"], "model": first["model"]})
            agent = {"agent_id": "a", "agent_type": first["agent"], "tool_use": "use"}
            hooks = {
                "launch": {**agent, "tool_input": asked},
                "start": agent,
                "tool": {**agent, **seat},
                "seated": agent,
                "stop": agent,
                "return": {**agent, "status": "completed"},
                "edit": {"cwd": str(self.project)},
                "turn": {},
            }
            for event, given in hooks.items():
                with self.timing(f"hook {event}"):
                    assert '"deny"' not in json.dumps(server.call("hook", event=event, **given))
                if event == "tool":
                    server.call("seat", ticket=first["ticket"], answer=answer)
            server.call("decide", run=step["run"], choice="cancel")

    def time_a_round(self):
        with self.timing("git status"):
            git(self.project, "status")
        self.time_commands(self.time_a_run())
        self.time_tools()
        if self.is_ours:
            self.time_hooks()

    def cell(self, name):
        if not self.times[name]:
            return ""
        clock, processor = zip(*self.times[name][1:])
        if name.startswith("hook"):  # their server is not the one that is watched
            return f"{min(clock) * 1000:.1f}{'':7}"
        return f"{min(clock) * 1000:.0f} {statistics.mean(processor) * 1000:6.0f}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--project", action="append", default=[], type=Path)
    parser.add_argument("--beside", type=Path)
    given = parser.parse_known_args()[0]
    products = {"": ROOT}
    if given.beside:
        products[", beside"] = given.beside.resolve()
    columns = {}
    with scratch_user() as folder, ExitStack() as stack:
        for source in [None, *given.project]:
            for suffix, product in products.items():
                copy = Path(folder, f"project-{len(columns)}")
                if source:
                    shutil.copytree(source, copy, ignore=shutil.ignore_patterns(".git"))
                title = source.resolve().name if source else "five files"
                columns[title + suffix] = Column(product, make_project(copy, SHOP), stack)
        for _ in range(1 + ROUNDS):
            for column in columns.values():
                column.time_a_round()
    print(f"{'':38}" + "".join(f"{title:>20}" for title in columns))
    for name in columns["five files"].times:
        print(f"{name:38}" + "".join(f"{column.cell(name):>20}" for column in columns.values()))


if __name__ == "__main__":
    main()
