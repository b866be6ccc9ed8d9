"""Whatever the folders are called, Mermaid's own parser finds the real parts and imports."""

import json
import re
import subprocess
import sys

import pytest

from ensembra.scribe.formats.mermaid import diagram
from tests.support.players import relay
from tests.support.projects import write

PARSE = """
import { JSDOM } from "jsdom";
import { readFileSync } from "fs";
globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");
const text = readFileSync(0, "utf8");
const { config } = await mermaid.parse(text);
const { db } = await mermaid.mermaidAPI.getDiagramFromText(text);
const parts = [...db.getVertices().values()];
const arrows = db.getEdges().map((edge) => [edge.start, edge.end]);
const rows = parts.map((part) => [part.id, part.text, part.link]);
console.log(JSON.stringify({ config, arrows, parts: rows }));
"""
NAMES = [
    *[
        "end",
        "graph",
        "결제",
        'a"] --> x["b',
        "%%{init: {'theme':'dark'}}%%",
        "<img src=x>",
        "`**a**`",
        "$$x$$",
    ],
    *[
        "a;click p0 href",
        "style x:#f00;",
        "#35;",
        "[id]",
        "(group)",
        "__init__",
        "1. a",
        "a|b",
        "fa:fa-user",
        "a&amp;",
    ],
]


@pytest.fixture
def parse(component):
    folder = component("mermaid")

    def run(text):
        command = [f"{folder}/node", "--input-type=module", "-e", PARSE]
        done = subprocess.run(
            command, cwd=folder, input=text, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr[-1000:]
        found = json.loads(done.stdout)
        assert not found["config"]
        assert not any(link for _, _, link in found["parts"])
        # This is how Mermaid holds a numbered character until it draws it.
        labels = {
            key: re.sub(r"ﬂ°°(\d+)¶ß", lambda n: chr(int(n[1])), text)
            for key, text, _ in found["parts"]
        }
        return {(labels[start], labels[end]) for start, end in found["arrows"]}

    return run


def test_no_name_is_syntax(parse):
    names = [*NAMES, "two\nlines", "```", "back\\slash"]
    arrows = [[number, 0, 1] for number in range(1, len(names))]
    drawn = diagram(
        {
            "parts": [[n, 1, len(n) % 2] for n in names],
            "arrows": arrows,
            "more_parts": 0,
            "more_arrows": 0,
        }
    )
    assert parse(drawn[0].text) == {(name.replace("\n", " "), "end") for name in names[1:]}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such folders")
def test_the_handover_draws_the_imports_between_oddly_named_folders(parse, server, project):
    write(project, {f"{name}/a.js": "import { b } from '../end/b.js';\n" for name in NAMES[1:9]})
    write(project, {"end/b.js": "export function b() {}\n"})
    done = relay(server, server.call("start", arguments="transfer"))
    text = (project / done["documents"][1]).read_text("utf-8")
    expected = {(f"{name}/a.js", "end/b.js") for name in NAMES[1:9]} | {
        ("shop/cart.py", "shop/utils.py")
    }
    assert parse(re.search(r"(?s)```mermaid\n(.*?)```", text)[1]) == expected
