"""The estimate before a run, held to the calls that the run then makes."""

import pytest

from ensembra.pipeline.request import seating
from ensembra.pipeline.risk.specialists import SIT_BY_RULE
from tests.support.projects import ROOT
from tests.support.simulation import Simulation

PRESETS = sorted(path.stem for path in (ROOT / "presets").glob("*.json"))
OPTIONS = [{}, {"plan": "# Mine"}, {"plan_only": True}, {"clarify": True}]


class PlainChange(Simulation):
    """Its diff has nothing for any auditor who sits by rule."""

    def seated(self):
        named = self.preset["auditors"]
        return [role for role in named if self.depth == "full" or role not in SIT_BY_RULE]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "".join(options))
@pytest.mark.parametrize("depth", ["quick", "standard", "full"])
@pytest.mark.parametrize("preset", PRESETS)
def test_a_run_on_which_all_agree_makes_the_fewest_calls_announced(preset, depth, options):
    run = PlainChange(preset, depth)
    if run.preset["mode"] == "change":
        run.state.options.update(options)
    estimate = seating.estimate(run.preset, depth, run.state.options)
    roles = seating.roles(run.preset, depth, run.state.options)
    called = [event["call"][0] for event in run.run().events if event["kind"] == "answered"]
    assert len(called) == estimate.fewest
    assert set(called) <= set(roles)


@pytest.mark.parametrize("preset", ["bugfix", "ops", "review"])
def test_a_run_that_seats_every_auditor_makes_all_calls_but_those_of_a_third_round(preset):
    run = Simulation(preset)
    called = [event for event in run.run().events if event["kind"] == "answered"]
    sure, perhaps = seating.calls(run.preset, "standard", {})
    assert len(called) == len(sure) + len([call for call in perhaps if call.kind != "ratify"])
