"""Start-up, memory and hook latency, against a Python that only imports `json`.

Both run in a fresh virtual environment's interpreter, so that no site package slows the bare start.
`status` lists ten of 200 finished runs. Memory is the server's resident size, read from /proc
(Linux).
"""

import json
import statistics
import subprocess
import time
import venv
from pathlib import Path

from benchmarks.common import best_of, scratch_user
from tests.support.client import Client
from tests.support.players import relay
from tests.support.projects import LAUNCH, REQUEST, SHOP, make_project, write

RUNS = 200


def resident_megabytes(client):
    status = Path(f"/proc/{client.process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def first_listing(command, project):
    messages = [{"id": 1, "method": "initialize", "params": {}}, {"id": 2, "method": "tools/list"}]
    lines = "".join(json.dumps(message) + "\n" for message in messages)
    assert (
        "advance"
        in subprocess.run(command, cwd=project, input=lines, capture_output=True, text=True).stdout
    )


def hook_milliseconds(server):
    agent = server.call("start", arguments=f"source-analysis {REQUEST}")["agents"][0]
    tool = "mcp__plugin_ensembra_engine__seat"
    times = []
    for _ in range(200):
        began = time.perf_counter()
        server.call(
            "hook",
            event="tool",
            tool=tool,
            ticket=agent["ticket"],
            agent_id="a",
            agent_type=agent["agent"],
        )
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def main():
    with scratch_user() as folder:
        venv.create(Path(folder, "venv"), symlinks=True)
        python = [str(Path(folder, "venv", "bin", "python")), "-I"]
        product, project = [*python, LAUNCH[-1]], make_project(Path(folder, "project"))
        with Client(project, command=[*product, "serve"]) as server:
            sizes = {"idle": resident_megabytes(server)}
            for number in range(1, RUNS + 1):
                write(project, SHOP)
                assert (
                    relay(server, server.call("start", arguments=f"feature {REQUEST}"))["outcome"]
                    == "passed"
                )
                if number in (1, 20, RUNS):
                    sizes[f"after run {number}"] = resident_megabytes(server)
            hook = hook_milliseconds(server)
        best = best_of(
            40,
            bare=lambda: subprocess.run([*python, "-c", "import json"], capture_output=True),
            listing=lambda: first_listing([*product, "serve"], project),
            status=lambda: subprocess.run(
                [*product, "status"], cwd=project, capture_output=True, check=True
            ),
        )
    print(f"bare start: {best['bare'] * 1000:.1f} ms")
    print(f"spawn to tools/list: {best['listing'] / best['bare']:.2f}x")
    print(f"status: {best['status'] / best['bare']:.2f}x")
    print(f"a hook call, median: {hook:.2f} ms")
    print("server memory: " + ", ".join(f"{size:.1f} MB {when}" for when, size in sizes.items()))


if __name__ == "__main__":
    main()
