"""The command that the brief names runs in the sandbox, with the real tools."""

import os
import re
from pathlib import Path

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.probing import bench, scripts
from tests.support.projects import make_project
from tests.support.runners import INSTALLED, needs_runners

pytestmark = needs_runners

PROJECTS = {
    "src/n.ts": (
        "export const n: number = %d\n",
        {"package.json": '{"type": "module"}', ".gitignore": "node_modules\n"},
        'import { test } from "vitest"; import { n } from "./src/n"\n'
        'test("n", () => console.log(n === 2 ? "FAULT: two" : "MET"))',
    ),
    "n.go": (
        "package n\nconst n = %d\n",
        {"go.mod": "module example.com/n\ngo 1.20\n"},
        'package n\nimport "testing"\n'
        'func TestProbe(t *testing.T) { if n == 2 { t.Log("FAULT: two") } else { t.Log("MET") } }',
    ),
    "src/lib.rs": (
        "pub const N: u8 = %d;\n",
        {"Cargo.toml": '[package]\nname = "n"\nversion = "0.1.0"\nedition = "2021"\n'},
        'fn main() { println!("{}", if n::N == 2 { "FAULT: two" } else { "MET" }) }',
    ),
}


@pytest.mark.parametrize("path", PROJECTS)
def test_a_probe_tells_the_new_code_from_the_old(jail, tmp_path, monkeypatch, path):
    source, files, code = PROJECTS[path]
    root = make_project(tmp_path / "project", {**files, path: source % 2})
    if "package.json" in files:
        (root / "node_modules").symlink_to(Path(INSTALLED, "node_modules"))
    folders = [f"{INSTALLED}/{name}" for name in ("go/bin", "rust/bin", "bin")]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"], os.defpath]))
    named = re.search("file `(.*?)`, command `(.*?)`", scripts.how_to_run(str(root), [path]))
    probe = {"file": named[1], "code": code, "command": named[2]}
    new, old = ({path: ("100644", (source % number).encode())} for number in (2, 1))
    with bench.opened(str(root), new, old, Cancel()) as copy:
        shown = [copy.run(probe, side, 120).output for side in ("new", "old")]
    assert [output.partition("\n")[0] for output in shown] == ["FAULT: two", "MET"], shown
