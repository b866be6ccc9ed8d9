"""Bytes that the plugin adds to the main model's requests, in Claude Code with a scripted model.

Idle is the first request with the plugin less the same request without it. Starting is the growth
from that idle request to the one that holds the first step. Then come all tool results of a whole
`feature` run, with and without R2: Ensembra's own and the host's for each sub-agent, leaving out
the edit itself. Needs ENSEMBRA_TEST_CLAUDE and .ci/isolated.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.common import options, refuse_checks
from tests.support.anthropic import flatten, scripted
from tests.support.main_model import Claude
from tests.support.players import Script
from tests.support.projects import REQUEST, ROOT, SHOP, make_project


def results_by_tool(request):
    blocks = [
        block for m in request.messages if isinstance(m["content"], list) for block in m["content"]
    ]
    names = {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
    sizes = {"engine": 0, "Agent": 0}
    for block in blocks:
        tool = names.get(block.get("tool_use_id"), "")
        kind = "engine" if "ensembra" in tool else tool
        if kind in sizes:
            sizes[kind] += len(json.dumps(flatten(block["content"]), ensure_ascii=False).encode())
    return sizes


def measure(binary, folder, tree):
    from tests.support.host import Host

    host = Host(binary, folder)
    if tree:
        shutil.copytree(tree, host.project, dirs_exist_ok=True)
    make_project(host.project, SHOP)
    with mock.patch.dict(os.environ, ENSEMBRA_HOME=str(host.home / ".ensembra")):
        refuse_checks(host.project)
    bare, idle = (
        host.ask("hi", scripted(["ok"]), plugins).main[0].size for plugins in ([], [ROOT])
    )
    for depth in ("standard", "full"):
        claude = Claude(host.project, Script())
        main = host.ask(
            f"/ensembra:run feature --depth {depth} {REQUEST}", claude, [ROOT], allow=["Write"]
        ).main
        assert claude.steps[-1]["outcome"] == "passed", claude.steps[-1]
        results, start = results_by_tool(main[-1]), main[1].size - idle
        print(
            f"{tree.name if tree else 'a five-file project'}, {depth} depth, "
            f"{len(claude.script.calls)} seats:"
        )
        print(f"  idle                       {idle - bare:6,}")
        print(f"  to start                   {start:6,}")
        print(f"  Ensembra's tool results    {results['engine']:6,}")
        print(f"  the host's Agent results   {results['Agent']:6,}")
        print(f"  everything, first to last  {main[-1].size - idle:6,}  in {len(main)} requests")


def main():
    binary, trees = os.environ.get("ENSEMBRA_TEST_CLAUDE"), options().trees
    if not binary:
        print("skipped: ENSEMBRA_TEST_CLAUDE does not name a Claude Code")
        return
    for tree in [None, *([Path(trees, "django-4.2")] if trees else [])]:
        with tempfile.TemporaryDirectory() as folder:
            measure(binary, folder, tree)


if __name__ == "__main__":
    main()
