"""The shape of the code and of the plugin."""

import ast
import json
import sys

import pytest

from ensembra import __version__
from tests.support.projects import ROOT

PACKAGE = ROOT / "mcp-servers" / "ensembra"
FLOORS = [
    {"cli", "mcp"},
    {"features"},
    {"conductor"},
    {"transports", "scan", "evidence", "scribe"},
    {"store"},
    {"pipeline"},
]
SOURCES = sorted(PACKAGE.rglob("*.py"))


def floor(part):
    return next((number for number, parts in enumerate(FLOORS) if part in parts), len(FLOORS))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_run_downward_only():
    for path in SOURCES:
        own = path.relative_to(PACKAGE).parts[0]
        for name in imports(path):
            if name[0] == "ensembra" and name[1] != own and name[1:3] != ["mcp", "server"]:
                assert floor(name[1]) > floor(own) or floor(own) == floor(name[1]) == len(FLOORS), (
                    path,
                    name,
                )


def test_the_pipeline_does_no_input_or_output():
    forbidden = {
        "os",
        "sys",
        "io",
        "time",
        "random",
        "subprocess",
        "socket",
        "threading",
        "pathlib",
        "git",
        "process",
    }
    for path in (PACKAGE / "pipeline").rglob("*.py"):
        assert not forbidden & {part for name in imports(path) for part in name[:2]}, path
        assert "open(" not in path.read_text("utf-8"), path


@pytest.mark.skipif(sys.version_info < (3, 10), reason="needs the list of standard modules")
def test_only_the_standard_library_is_imported():
    assert {name[0] for path in SOURCES for name in imports(path)} - sys.stdlib_module_names == {
        "ensembra"
    }


def test_commands_and_skills_cost_nothing_until_typed_and_never_approve_a_decision():
    commands, skills = list(ROOT.glob("commands/*.md")), list(ROOT.glob("skills/*/SKILL.md"))
    assert not {path.stem for path in commands} & {path.parent.name for path in skills}
    for path in commands + skills:
        head = path.read_text("utf-8").split("---")[1]
        assert (
            "disable-model-invocation: true" in head and "decide" not in head and "__*" not in head
        ), path


def test_the_nine_agents_can_only_read():
    agents = [path.read_text("utf-8") for path in ROOT.glob("agents/*.md")]
    assert len(agents) == 9
    for text in agents:
        assert "\ntools: Read, Grep, Glob, mcp__plugin_ensembra_engine__seat\n" in text
        # Briefs for other links leave out the last paragraph, so that is where the tool must be explained.
        assert ["`seat`" in paragraph for paragraph in text.strip().split("\n\n")][-2:] == [
            False,
            True,
        ]


def test_the_plugin_and_the_package_have_one_version():
    assert (
        json.loads((ROOT / ".claude-plugin" / "plugin.json").read_text())["version"] == __version__
    )
