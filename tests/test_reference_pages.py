"""The generated parts of the docs match the code. ENSEMBRA_TEST_REWRITE=1 writes them anew."""

import os
import re

import pytest

from ensembra.cli.main import COMMANDS
from ensembra.conductor.calls.kinds.table import answer_schema
from ensembra.mcp.catalog import ROLE_TOOLS, TOOLS
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.model.table import TABLE, Signal, Stage
from ensembra.pipeline.request import arguments, seating
from ensembra.store.config import presets
from ensembra.store.config import roles as agents
from ensembra.store.project import Project
from tests.support.projects import ROOT, cli
from tests.support.simulation import Simulation


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def diagram(project):
    lines = ["```mermaid", "stateDiagram-v2", "  [*] --> setup"]
    for stage, moves in TABLE.items():
        for target in dict.fromkeys(moves.values()):
            signals = [
                signal.value
                for signal, to in moves.items()
                if to is target and signal is not Signal.CANCELLED
            ]
            if signals and target is not stage:
                lines.append(f"  {stage.value} --> {target.value}: {', '.join(signals)}")
    return "\n".join([*lines, "```"])


def transitions(project):
    rows = [
        [s.value, ", ".join(f"{g.value} → {to.value}" for g, to in moves.items())]
        for s, moves in TABLE.items()
    ]
    return table(["Stage", "Signal → next stage"], rows)


def preset_table(project):
    roles, rows = agents.load(Project(project), False), []
    for name, preset in presets.load(Project(project), roles, False).items():
        calls = "–".join(map(str, dict.fromkeys(seating.estimate(preset, "standard", {}))))
        lists = (
            ", ".join(preset[field]) or "none"
            for field in ("seats", "rounds", "auditors", "documents")
        )
        rows.append([f"`{name}`", "yes" if preset["mode"] == "change" else "no", *lists, calls])
    return table(["Preset", "Edits", "Seats", "Rounds", "Auditors", "Documents", "Calls"], rows)


def role_table(project):
    roles = agents.load(Project(project), False)
    return table(
        ["Role", "Claude model", "Tool"],
        [[role, roles[role]["model"], f"`{t}`"] for t, role in ROLE_TOOLS.items()],
    )


def fields(schema):
    if schema["type"] == "array":
        return f"[{fields(schema['items'])}]"
    if schema["type"] == "object":
        named = (
            (name + "?" * (name not in schema["required"]), fields(sub))
            for name, sub in schema["properties"].items()
        )
        return "{" + ", ".join(f"{name}: {inner}" if inner else name for name, inner in named) + "}"
    return "" if "P1" in schema.get("enum", ()) else "|".join(schema.get("enum", ()))


def answer_table(project):
    state = Simulation().run(until=Stage.FINAL)
    kinds = (
        "propose",
        "sign",
        "plan",
        "ratify",
        "audit",
        "final",
        "analyse",
        "document",
        "consult",
    )
    return table(
        ["Call", "Answer"],
        [[kind, f"`{fields(answer_schema(state, Call('qa', kind)))}`"] for kind in kinds],
    )


def tool_table(project):
    rows = []
    for tool in TOOLS[: -len(ROLE_TOOLS) + 1]:
        schema, role_tool = tool["inputSchema"], tool["name"] in ROLE_TOOLS
        given = ", ".join(
            name + "?" * (name not in schema["required"]) for name in schema["properties"]
        )
        name, text = (
            ("a role tool", "Ask one role one question.")
            if role_tool
            else (f"`{tool['name']}`", tool["description"])
        )
        rows.append([name, f"`{given}`", text])
    return table(["Tool", "Arguments", "Purpose"], rows)


def option_table(project):
    rows = [
        [f"`{name} {option.value_in_help}`".replace(" `", "`"), option.purpose]
        for name, option in arguments.OPTIONS.items()
    ]
    return table(["Option", "Effect"], rows)


def command_help(project):
    pages = {
        name: cli(project, name, "--help").stdout.strip() for name in COMMANDS if name != "serve"
    }
    assert all(page.startswith("usage: ensembra") for page in pages.values()), pages
    return "\n\n".join(f"### {name}\n\n```text\n{page}\n```" for name, page in pages.items())


def words(text):
    """argparse's wrapping, its short options and one of its headings differ between Python versions."""
    return (
        re.sub(r"( -\w) [A-Z]+, ", r"\1, ", text).replace("optional arguments:", "options:").split()
    )


@pytest.mark.parametrize("page", ["CONTRACT.md", "docs/running.md", "docs/commands.md"])
def test_the_generated_parts_are_current(page, project):
    text = (ROOT / page).read_text("utf-8")
    current, parts = re.subn(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{globals()[found[2]](project)}\n{found[3]}",
        text,
        flags=re.S,
    )
    if os.environ.get("ENSEMBRA_TEST_REWRITE"):
        (ROOT / page).write_text(text := current, "utf-8")
    assert parts and words(text) == words(current), (
        f"run: ENSEMBRA_TEST_REWRITE=1 .ci/test {__file__}"
    )


def test_every_link_and_every_test_that_the_docs_name_exists():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text("utf-8")
        for target in re.findall(
            r"\]\((?!http)([^)#]+)", re.sub(r"```.*?```", "", text, flags=re.S)
        ):
            assert (page.parent / target).exists(), (page.name, target)
        for name in re.findall(r"`(test_\w+)`", text) if page.name == "SECURITY.md" else ():
            assert f"def {name}(" in tests, name
