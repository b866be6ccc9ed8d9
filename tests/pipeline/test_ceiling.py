import pytest

from tests.support.simulation import Simulation


class Large(Simulation):
    def __init__(self, size, parts, choice="continue", **settings):
        super().__init__("review", settings=settings)
        self.size = size
        self.parts = parts
        self.choice = choice
        self.asked = []

    def measure(self):
        files = [{"path": "small.py", "size": 10}, {"path": "big.py", "size": self.size}]
        return {"tree": 0, "files": files, "parts": ["p"] * self.parts}

    def choose(self, ask):
        self.asked.append(ask.text)
        return self.choice


@pytest.mark.parametrize(
    "size, parts, asks", [(60_000, 1, 0), (119_000, 1, 0), (9_000, 3, 1), (200_000, 2, 1)]
)
def test_twice_the_announced_calls_or_tokens_is_asked_about_once(size, parts, asks):
    run = Large(size, parts)
    assert run.run().outcome == "passed"
    assert len(run.asked) == asks


def test_the_question_names_the_cause_and_a_no_costs_nothing():
    run = Large(900_000, 8, "cancel")
    state = run.run()
    assert "are big.py (900 kB). " in run.asked[0]
    assert state.outcome == "cancelled"
    assert not any(event["kind"] == "answered" for event in state.events)


def test_the_ceiling_can_be_switched_off():
    run = Large(900_000, 8, "cancel", **{"budget.ceiling": 0})
    assert run.run().outcome == "passed"
