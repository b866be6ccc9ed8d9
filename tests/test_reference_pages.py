"""The generated parts of the docs match the code. ENSEMBRA_TEST_REWRITE=1 writes them anew."""

import ast
import os
import re
import textwrap
from collections import defaultdict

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

# For the error codes whose messages are put together elsewhere, or are too varied for one to serve.
CAUSES = {
    "bad-argument": "A tool's argument has the wrong shape.",
    "bad-front-matter": "The fields at the top of a Markdown file cannot be read.",
    "bad-option-value": "An option lacks its value, or cannot take this one.",
    "bad-usage": "The command does not take these words.",
    "damaged-journal": "A run's journal or one of its files is missing or cannot be read.",
    "illegal-event": "The run cannot take this event in its present state.",
    "invalid-answer": "A seat's answer breaks its schema.",
    "missing-argument": "A tool call lacks an argument that it needs.",
    "no-such-scope": "The request names nothing that could be handed over.",
    "options-clash": "These options do not go together, or not with this preset.",
    "settings-conflict": "The settings are each valid, but do not work together.",
    "unclear-setting": "The words fit no setting, or several.",
    "unknown-name": "No command, option, preset, role or other choice has this name.",
    "wrong-type": "A setting or a preset's field has a value of the wrong type.",
}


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


def wording(node):
    """Returns a message's literal text, with … for each part that is filled in later."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.JoinedStr):
        return "".join(map(wording, node.values))
    return "…"


def start_of(message):
    first_sentence = re.split(r"(?<=[.?]) ", message)[0]
    return textwrap.shorten(first_sentence, 72, placeholder=" …").replace("<", "\\<")


def coded_errors():
    """Yields the code and the message of each error that the source makes."""
    package = ROOT / "mcp-servers" / "ensembra"
    trees = [ast.parse(path.read_text("utf-8")) for path in package.rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    makers = {"EnsembraError"}
    for node in nodes:
        if isinstance(node, ast.ClassDef) and "EnsembraError" in map(last_name, node.bases):
            supers = [call for call in ast.walk(node) if is_call_of(call, {"__init__"})]
            if supers:  # it has a code of its own
                yield supers[0].args[0].value, "…"
            else:
                makers.add(node.name)
    for node in nodes:
        if is_call_of(node, makers):
            code, message = node.args
            if last_name(code) != "code":  # which passes on another error's code
                assert isinstance(code, ast.Constant), f"not a literal code: {ast.unparse(node)}"
                yield code.value, wording(message)


def last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def is_call_of(node, names):
    return isinstance(node, ast.Call) and last_name(node.func) in names


def error_table(project):
    starts = defaultdict(list)
    for code, message in coded_errors():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", code), code
        starts[code].append(start_of(message))
    assert set(CAUSES) <= set(starts)
    rows = []
    for code in sorted(starts):
        fullest = max(sorted(starts[code]), key=len)
        text = f"*{CAUSES[code]}*" if code in CAUSES else fullest
        assert re.search(r"\w", text), f"describe {code} in CAUSES"
        rows.append([f"`{code}`", text])
    return table(["Code", "Start of a message, or *cause*"], rows)


def words(text):
    """Evens out what differs between Pythons: argparse's wrapping, short options and a heading."""
    return (
        re.sub(r"( -\w) [A-Z]+, ", r"\1, ", text).replace("optional arguments:", "options:").split()
    )


@pytest.mark.parametrize(
    "page", ["CONTRACT.md", "docs/running.md", "docs/commands.md", "docs/errors.md"]
)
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
