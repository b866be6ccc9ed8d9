"""Whether the right test commands are offered for real repositories, with no model.

    python -m benchmarks.detection --trees DIR

DIR holds a checkout of each repository in `data/detection.jsonl`, in a folder named `owner+name`.
The answers there are model-labelled, from each project's CI and contributor documents. `needed`
has patterns for the accepted commands of each folder, and `allowed` those that may be offered too.
A set counts as held out only the first time that it is scored, and is then marked as mended.
Empty programs stand in for the tools, so the result does not depend on what is installed.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.common import options
from ensembra.evidence.finding.detect import Finder

DATA = Path(__file__).parent / "data" / "detection.jsonl"
TOOLS = (
    "uv poetry pdm hatch tox nox pytest npm npx pnpm yarn bun deno node go cargo mvn gradle dotnet "
    "cmake ctest php composer bundle ruby just task make mix swift sbt dart flutter zig cabal "
    "stack lein clojure meson bats nvim rake pipenv poe Rscript"
)


class Case(NamedTuple):
    repository: str
    commit: str
    part: str  # "tuned", "mended" once it was scored and learnt from, or "held-out"
    needed: dict[str, list[str]]
    allowed: dict[str, list[str]] | None = None

    def tree_in(self, trees: Path) -> Path:
        return trees / self.repository.replace("/", "+")


def faults(case: Case, tree: Path) -> list[str]:
    """Returns each test command that is wrong, and each folder that has none."""
    accepted = {**(case.allowed or {}), **case.needed}
    tests = [found for found in Finder(str(tree)).offers if found.kind == "test"]
    wrong = [
        f"offered `{found.check}`"
        for found in tests
        if not any(
            re.fullmatch(one, found.command) for one in accepted.get(found.folder or ".", ())
        )
    ]
    missing = set(case.needed) - {found.folder or "." for found in tests}
    return wrong + [f"nothing for {folder}" for folder in sorted(missing)]


def score(cases: list[Case], trees: Path) -> int:
    """Prints what is wrong, and returns the number of repositories for which all is right."""
    right = 0
    for case in cases:
        tree = case.tree_in(trees)
        if not tree.is_dir():
            raise SystemExit(f"{tree} is missing. Check out {case.repository} at {case.commit}.")
        found = faults(case, tree)
        if found:
            print(f"  {case.repository}: {'; '.join(found)}")
        else:
            right += 1
    return right


def main() -> None:
    cases = [Case(**json.loads(line)) for line in DATA.read_text("utf-8").splitlines()]
    trees = Path(options().trees or ".")
    if not any(case.tree_in(trees).is_dir() for case in cases):
        print("Skipped: give --trees DIR, with the repositories in it.")
        return
    with tempfile.TemporaryDirectory() as programs:
        for name in TOOLS.split():
            Path(programs, name).touch(mode=0o755)
        with patch.dict(
            os.environ, PATH=programs + os.pathsep + os.environ["PATH"], VIRTUAL_ENV=""
        ):
            for part in dict.fromkeys(case.part for case in cases):
                chosen = [case for case in cases if case.part == part]
                print(f"{part}: {score(chosen, trees)} of {len(chosen)} right")


if __name__ == "__main__":
    main()
