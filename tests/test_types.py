"""The records have types, so that a slip in a name is found before anything runs."""

import re
from typing import get_args, get_type_hints

import pytest

from ensembra.conductor.calls.kinds.table import KINDS
from ensembra.pipeline.model import modes
from ensembra.pipeline.model.facts import Facts, WorkName
from ensembra.pipeline.model.records import ModeName
from ensembra.pipeline.model.steps import KindName
from tests.support.projects import ROOT

PREAMBLE = """\
from ensembra.conductor.core.run import Run
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Answer, Call, Work
def use(run: Run, state: State, answer: Answer) -> None:
    state.facts["measure"]["drift"], Work("recall"), state.preset["mode"] == "review"
"""
SLIPS = [
    'state.facts["drfit"]',
    'state.facts["measure"]["drfit"]',
    'state.facts["measure"]["tree"] = 42',
    'Work("recal")',
    'Call("qa", "audti")',
    'state.mode == "reviw"',
    'state.mode.name == "reviw"',
    'state.preset["mode"] == "reviw"',
    'state.options["tdd_"]',
    'state.require_plan()["critera"]',
    'state.visit.detail["blockers"][0]["problm"]',
    'answer.opinion["findings"][0]["severity"] == "hihg"',
    'run.record({"kind": "noted", "topic": "link"})',
]


def test_mypy_rejects_each_slip(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(ROOT / "mcp-servers"))
    source = tmp_path / "slips.py"
    source.write_text(PREAMBLE + "".join(f"    {slip}\n" for slip in SLIPS))
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={tmp_path}", "--config-file="]
    output, _, _ = mypy.run([*options, str(source)])
    lines = source.read_text().splitlines()
    rejected = {lines[int(n) - 1].strip() for n in re.findall(r"slips\.py:(\d+): error", output)}
    assert rejected == set(SLIPS)


def test_each_name_in_a_literal_has_its_row():
    assert set(get_args(KindName)) == set(KINDS)
    assert set(get_args(WorkName)) == set(get_type_hints(Facts))
    assert set(get_args(ModeName)) == {*modes.MODES, modes.UNDECIDED.name}
