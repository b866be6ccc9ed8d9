"""The shape of the code and of the plugin."""

import ast
import json
import sys
from collections import Counter

import pytest

from ensembra import __version__
from tests.support.projects import ROOT

PACKAGE = ROOT / "mcp-servers" / "ensembra"
SOURCES = sorted(PACKAGE.rglob("*.py"))
MOST_MODULES = 12
# For each package, its folders from the top down. A module imports only from its own folder and
# from later layers. "." stands for the package's own modules.
LAYERS = {
    (): [
        {"cli", "mcp"},
        {"features"},
        {"conductor"},
        {"transports", "scan", "evidence", "scribe"},
        {"store"},
        {"pipeline"},
        {"."},
    ],
    ("conductor",): [{"."}, {"jobs"}, {"calls"}, {"measure"}, {"checking"}, {"core"}],
    ("transports",): [{"."}, {"providers"}, {"core"}],
    ("scan",): [{"."}, {"handover"}, {"context"}, {"project"}, {"ranking"}, {"code"}, {"index"}],
    ("evidence",): [
        {"probing"},
        {"judging"},
        {"checks"},
        {"finding"},
        {"writing"},
        {"diffs"},
        {"summaries"},
        {"repo"},
    ],
    ("scribe",): [{"periods", "page"}, {"documents"}, {"formats"}],
    ("store",): [{"runs"}, {"config"}, {"."}],
    ("pipeline",): [{"."}, {"request"}, {"deliberation"}, {"audit"}, {"risk"}, {"model"}],
}


def layer(layers, part):
    named = {name: number for number, names in enumerate(layers) for name in names}
    return named[part] if part in named else named["."]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def runs_downward(own, imported):
    for package, layers in LAYERS.items():
        depth = len(package)
        if own[:depth] == package == imported[:depth] and own[depth] != imported[depth]:
            above, below = layer(layers, own[depth]), layer(layers, imported[depth])
            return below > above or (below == above and "." in layers[above])
    return True


def test_imports_run_downward_only():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {'.'.join(name)}"
        for path in SOURCES
        for name in imports(path)
        if name[0] == "ensembra"
        and name[1:]
        and name[1:3] != ["mcp", "server"]  # `ensembra serve`
        and not runs_downward(path.relative_to(PACKAGE).parts, tuple(name[1:]))
    ]
    assert upward == []


def test_no_folder_but_the_commands_has_more_than_a_dozen_modules():
    sizes = Counter(path.parent for path in SOURCES if path.name != "__init__.py")
    assert [folder.name for folder, size in sizes.items() if size > MOST_MODULES] == ["cli"]


def is_condition(node):
    is_truth = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("bool", "any", "all")
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return is_truth or is_negation or isinstance(node, (ast.Compare, ast.BoolOp))


def hides_an_if(node):
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return is_condition(node.left) or is_condition(node.right)
    if isinstance(node, (ast.For, ast.comprehension)) and isinstance(node.iter, ast.IfExp):
        return ast.unparse(node.iter.orelse) in ("()", "[]")
    return False


def test_no_product_or_loop_stands_in_for_an_if():
    found = [
        f"{path.name}: {ast.unparse(node)[:80]}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if hides_an_if(node)
    ]
    assert found == []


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


def test_the_agents_can_only_read():
    agents = [path.read_text("utf-8") for path in ROOT.glob("agents/*.md")]
    assert len(agents) == 10
    for text in agents:
        assert "\ntools: Read, Grep, Glob, mcp__plugin_ensembra_engine__seat\n" in text
        # Briefs for other links leave out the last paragraph, so that is where the tool must be
        # explained.
        assert ["`seat`" in paragraph for paragraph in text.strip().split("\n\n")][-2:] == [
            False,
            True,
        ]


def test_the_plugin_and_the_package_have_one_version():
    assert (
        json.loads((ROOT / ".claude-plugin" / "plugin.json").read_text())["version"] == __version__
    )
