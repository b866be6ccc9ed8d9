from ensembra.pipeline import result
from ensembra.pipeline.audit import verdict
from ensembra.pipeline.model.steps import FINAL_AUDITOR, Call
from ensembra.pipeline.model.table import Signal, Stage
from tests.support.players import PLAN, finding
from tests.support.simulation import Simulation

BY = {"link": "test", "model": "one", "seconds": 0}


def test_one_role_can_make_two_kinds_of_call_in_a_stage_and_the_rules_keep_them_apart():
    run = Simulation("ops")
    for stage, role in [
        (Stage.PROPOSE, "qa"),
        (Stage.AUDIT, "security"),
        (Stage.FINAL, FINAL_AUDITOR),
    ]:
        run.run(until=stage)
        run.emit("answered", call=Call(role, "consult"), body={"answer": "No."}, by=BY)
    state = run.run()
    assert state.outcome == "passed"
    assert set(state.last(Stage.AUDIT).answers) == {
        Call("security", "consult"),
        Call("security", "audit"),
        Call("qa", "audit"),
    }
    assert len(verdict.verdicts(state.last(Stage.FINAL))) == 1


class FindsALesserFault(Simulation):
    def say(self, call, schema):
        lesser = {**finding(severity="medium"), "located": True}
        return {"findings": [lesser]} if call.kind == "audit" else {}


def test_a_finished_run_hands_on_its_plan_its_tree_and_the_findings_that_stand():
    run = FindsALesserFault("ops")
    assert result.of(run.run(until=Stage.FINAL)) is None
    finished = result.of(run.run())
    assert finished.outcome is Signal.PASSED
    assert (finished.title, finished.decision) == (PLAN["title"], PLAN["decision"])
    assert finished.plan["criteria"] == PLAN["criteria"]
    assert finished.after == run.tree
    assert [found["roles"] for found in finished.findings] == [["qa", "security"]]
    assert finished.blockers == []
