import pytest

from ensembra.pipeline import headline
from tests.support.players import finding
from tests.support.simulation import Simulation

LOST = {**finding(severity="critical", problem="It runs any code."), "located": False}


class Saying(Simulation):
    def __init__(self, lines):
        super().__init__("bugfix")
        self.lines = lines

    def say(self, call, schema):
        return self.lines.get(f"{call.kind}:{call.role}", {})


@pytest.mark.parametrize(
    "lines, is_unanimous",
    [
        ({}, True),
        ({"propose:qa": {"stance": "abstain"}}, False),
        ({"propose:qa": None}, False),
        ({"audit:qa": {"verdict": "rework"}}, False),
        ({"audit:qa": {"findings": [LOST]}}, False),
    ],
)
def test_unanimous_is_said_only_when_everyone_agreed(lines, is_unanimous):
    state = Saying(lines).run()
    assert state.outcome == "passed"
    assert ("unanimous" in headline.headline(state)) is is_unanimous


def test_a_grave_finding_that_was_not_located_is_in_the_closing_lines():
    state = Saying({"audit:qa": {"findings": [LOST]}}).run()
    assert any(LOST["problem"] in line for line in headline.closing(state, []))


def test_criteria_that_nobody_could_confirm_are_counted():
    marks = {"criteria": [{"status": "unknown", "evidence": ""}]}
    state = Saying({"final:final-auditor": marks}).run()
    assert "1 of 1 criteria unconfirmed" in headline.headline(state)
