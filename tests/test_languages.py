"""The one table of languages is all that the scan and the risk rules know of them."""

import json
import shutil
import subprocess
import sys
from typing import get_args

import pytest

from ensembra.languages import language_of
from ensembra.languages.row import ImportStyle
from ensembra.languages.table import LANGUAGES
from ensembra.pipeline.risk import rules
from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.scan.code.imports import Imports
from ensembra.scan.code.resolvers import RESOLVERS
from ensembra.scan.index.index import Index
from ensembra.store.project import Project
from tests.support.projects import ROOT, make_project

EXTENSIONS = [extension for language in LANGUAGES for extension in language.extensions.split()]
NEW_ROW = r"""
LANGUAGES += (
    Language(
        "Nim",
        "nim",
        functions=(rf"proc {NAME}",),
        imports=(r"import ([\w/]{1,300})",),
        comments=Comments(";;"),
        heads=(r"^proc (\w+)\(",),
        tests=Tests(files=(r"^t_\w+\.nim$",), functions=(r'\bcase "(.+?)"',)),
    ),
)
"""
NIM_PROJECT = {
    "shop/tax.nim": "proc netPrice(a: int) =\n  a\n",
    "shop/cart.nim": "import tax\n;; netPrice(2)\nproc total() =\n  netPrice(1)\n",
    "shop/t_tax.nim": 'case "adds tax":\n  netPrice(1)\n',
}
OBSERVE = """
import json, sys
sys.path.insert(0, sys.argv[1])
from ensembra.pipeline.risk import drift, parameters, rules
from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.scan.code import references
from ensembra.scan.code.imports import Imports
from ensembra.scan.index.index import Index
from ensembra.store.project import Project

def edit(path, old, new):
    return [Change(path, "modified", path, [old], [new], [Hunk(range(1), range(1))])]

def risks(changes):
    return [risk.sentence for risk in rules.assessed(rules.Case(changes))]

index = Index(Project(sys.argv[2]))
print(json.dumps({
    "kinds": [index.files[path].kind for path in ("shop/tax.nim", "shop/t_tax.nim")],
    "defined": [found.place for found in references.definitions(index, "netPrice")],
    "used": [found.place for found in references.uses(index, "netPrice")],
    "imported": Imports(index).of("shop/cart.nim"),
    "risks of code": risks(edit("shop/tax.nim", "a", "b")),
    "risks of a comment": risks(edit("shop/tax.nim", ";; a", ";; b")),
    "parameters": parameters.changed(edit("shop/tax.nim", "proc f(a) =", "proc f(a, b) =")),
    "weakened": drift.weakened_tests(edit("shop/t_tax.nim", 'case "adds tax":', "")),
}))
"""


def test_no_extension_is_in_two_rows():
    assert len(EXTENSIONS) == len(set(EXTENSIONS))


@pytest.mark.parametrize("path", ["go", "bin/go", "vue", "v1.2/c"])
def test_a_name_with_no_extension_has_no_language(path):
    assert language_of(path) is None


def test_a_package_that_is_named_like_an_extension_keeps_its_name(tmp_path):
    files = {"app.js": 'import x from "vue";\n', "packages/vue/src/index.js": "export default 1;\n"}
    index = Index(Project(str(make_project(tmp_path / "project", files))))
    assert Imports(index).of("app.js") == ["packages/vue/src/index.js"]


def test_every_style_of_import_has_a_resolver():
    assert set(RESOLVERS) == set(get_args(ImportStyle))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_untested_auth_code_stops_a_run_in_every_language(extension):
    path = f"lib/auth.{extension}"
    change = Change(path, "modified", path, ["a = 1"], ["a = 2"], [Hunk(range(1), range(1))])
    stops = [risk.sentence for risk in rules.assessed(rules.Case([change])) if risk.rule.stops]
    assert stops == [f"Auth or session code changed with no test: {path}."]


def test_one_new_row_is_all_that_a_language_needs(tmp_path):
    project = make_project(tmp_path / "project", NIM_PROJECT)
    package = shutil.copytree(ROOT / "mcp-servers" / "ensembra", tmp_path / "copy" / "ensembra")

    def observe():
        command = [sys.executable, "-I", "-c", OBSERVE, package.parent, project]
        return json.loads(subprocess.check_output(command))

    assert observe()["kinds"] == [
        "other",
        "other",
    ]  # and the new row must outdate this scan's cache
    with open(package / "languages" / "table.py", "a", encoding="utf-8") as table:
        table.write(NEW_ROW)
    assert observe() == {
        "kinds": ["source", "test"],
        "defined": ["shop/tax.nim:1"],
        "used": ["shop/cart.nim:4"],
        "imported": ["shop/tax.nim"],
        "risks of code": ["Code changed, and no test was added or changed: shop/tax.nim."],
        "risks of a comment": [],
        "parameters": {"f": True},
        "weakened": ["shop/t_tax.nim: tests removed or renamed: adds tax"],
    }
