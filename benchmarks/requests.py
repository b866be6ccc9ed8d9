"""Every API request of a run in the real Claude Code, with scripted seats that answer at once.

The project is pytest 5.4 under `--trees`, with its checks switched off. Bytes are "new" unless an
earlier request to the same model began with the same tools, system blocks and message blocks, so
only whole blocks count as cached, as at the API. `--plugin DIR` measures another copy of Ensembra.
Needs ENSEMBRA_TEST_CLAUDE and .ci/isolated.
"""

import argparse
import hashlib
import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.common import options, refuse_checks
from tests.support.main_model import Claude
from tests.support.players import Script
from tests.support.projects import ROOT, append, make_project

REQUEST = "add an option for a least duration, to hide fast tests from the list of the slowest"
EDITED = "src/_pytest/runner.py"
EDIT = "\n\ndef _slow(reports, least):\n    return [r for r in reports if r.duration >= least]\n"
PLAN = {"steps": [{"action": "Add _slow(reports, least).", "files": [EDITED]}]}
RUNS = {
    "feature": f"/ensembra:run feature {REQUEST}",
    "quick": f"/ensembra:run feature --depth quick {REQUEST}",
    "review": f"/ensembra:review {REQUEST}",
}
QUIET_SECONDS = 2  # a terminal can wake the main model after the run has ended


def blocks_of(request):
    """The request's parts, in the order in which the API caches them."""
    yield request.body.get("tools", [])
    yield from request.body.get("system", [])
    for message in request.messages:
        content = message["content"]
        yield from content if isinstance(content, list) else [{"type": "text", "text": content}]


def new_bytes(requests):
    seen, total = set(), 0
    for request in requests:
        start = hashlib.sha256(request.model.encode())
        for block in blocks_of(request):
            if isinstance(block, dict):
                if block.get("text", "").startswith("x-anthropic-billing-header"):
                    continue  # it differs each time, and is no part of the prompt
                block = {key: value for key, value in block.items() if key != "cache_control"}
            data = json.dumps(block, ensure_ascii=False).encode()
            start.update(data)
            if start.digest() not in seen:
                seen.add(start.digest())
                total += len(data)
    return total


def requests_of(host, plugin, run, mode):
    claude = Claude(host.project, Script({"plan": PLAN}), edit=(EDITED, EDIT))
    if run == "review":
        append(host.project, EDIT, EDITED)
    if mode == "print":
        seen = host.ask(RUNS[run], claude, [plugin], allow=["Write"], timeout=300)
    else:

        def has_ended(requests):
            return claude.finished and time.time() - requests[-1].time > QUIET_SECONDS

        # The prompt is typed, since one on the command line is sent before any server has started.
        keys = [("❯", RUNS[run]), ("slowest", "\r")]
        allowed = ["--allowedTools", "Write"]
        seen = host.interact("", claude, has_ended, [plugin], mode, allowed, timeout=300, keys=keys)
    assert claude.steps[-1].get("outcome") == "passed", (claude.steps[-1:], seen.stderr[-2000:])
    return seen, len(claude.script.calls)


def measure(binary, tree, plugin, run, mode):
    from tests.support.host import Host

    with tempfile.TemporaryDirectory() as folder:
        host = Host(binary, folder)
        shutil.copytree(tree, host.project, dirs_exist_ok=True)
        make_project(host.project, {})
        with mock.patch.dict(os.environ, ENSEMBRA_HOME=str(host.home / ".ensembra")):
            refuse_checks(host.project)
        seen, seats = requests_of(host, plugin, run, mode)
    main = [request for request in seen.main if request.tools]
    sent = sum(request.size for request in seen.subagents)
    print(
        f"{run:8} {mode:7} {seats:2} seats, {len(seen.requests):2} requests, {len(main):2} of them "
        f"the main model's; the seats send {sent / 1000:.0f} kB, "
        f"{new_bytes(seen.subagents) / 1000:.0f} kB of it new",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--plugin", default=ROOT)
    parser.add_argument("--modes", nargs="+", default=["print", "manual", "auto"])
    given = parser.parse_known_args()[0]
    binary, trees = os.environ.get("ENSEMBRA_TEST_CLAUDE"), options().trees
    if not binary or not trees:
        print("skipped: it needs --trees, and a Claude Code in ENSEMBRA_TEST_CLAUDE")
        return
    for mode in given.modes:
        for run in RUNS:
            measure(binary, Path(trees, "pytest-5.4"), given.plugin, run, mode)


if __name__ == "__main__":
    main()
