import pytest

from ensembra.pipeline import headline
from ensembra.providers import HAND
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
    assert any(LOST["problem"] in line for line in headline.closing(state, [], hosted=True))


def test_criteria_that_nobody_could_confirm_are_counted():
    marks = {"criteria": [{"status": "unknown", "evidence": ""}]}
    state = Saying({"final:final-auditor": marks}).run()
    assert "1 of 1 criteria unconfirmed" in headline.headline(state)


class PartlyByHand(Simulation):
    def __init__(self, is_by_hand):
        super().__init__("bugfix")
        self.is_by_hand = is_by_hand

    def emit(self, kind, **fields):
        if kind == "answered" and self.is_by_hand(fields["call"].role):
            fields["by"] = {"link": HAND, "model": "", "seconds": 0}
        super().emit(kind, **fields)


@pytest.mark.parametrize(
    "is_by_hand, said",
    [
        (lambda role: True, "all seats answered by hand; 100% consensus in R1 (by hand)"),
        (
            lambda role: role == "qa",
            "1 of 8 seats answered by hand; 100% consensus in R1 (1 model, 1 by hand)",
        ),
        (
            lambda role: role == "final-auditor",
            "1 of 8 seats answered by hand; 100% consensus in R1 (1 model)",
        ),
        (lambda role: False, "100% consensus in R1 (1 model)"),
    ],
)
def test_seats_that_a_person_answered_are_told_and_are_no_model(is_by_hand, said):
    assert headline.headline(PartlyByHand(is_by_hand).run()) == f"Passed, unanimous; {said}."


def test_a_run_with_no_vote_due_says_that_none_was_held():
    assert headline.headline(Simulation(depth="quick").run()) == "Passed; no vote was held."


@pytest.mark.parametrize(
    "hosted, said",
    [
        (True, "Next: /ensembra:publish or /ensembra:undo."),
        (False, "Next: `ensembra publish` or `ensembra undo`."),
    ],
)
def test_the_closing_line_has_the_commands_of_the_place_where_it_is_read(hosted, said):
    assert headline.closing(Simulation().run(), [], hosted)[-1] == said
