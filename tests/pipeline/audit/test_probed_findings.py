"""What blocks, what goes back and who must agree, once findings can be run."""

import pytest

from ensembra.pipeline import flow, result
from ensembra.pipeline.audit import rework, verdict
from tests.support.players import finding
from tests.support.simulation import Simulation, probed

QA = "qa"
FINAL = "final-auditor"
UPHELD = {"rulings": [{"finding": "F1", "reason": "It is real.", "ruling": "upheld"}]}


def found(severity="high", shows=None, line=1, **fields):
    located = {**finding(f"q{line}", severity, "a", line, f"p{line}"), "located": True}
    return {**located, **(probed(shows, f"probe {line}") if shows else {}), **fields}


def says(*findings, verdict="rework"):
    return {"findings": list(findings), "verdict": verdict}


def marks(status, shows, output, verdict="pass"):
    mark = {"status": status, "evidence": "e", **probed(shows, output=output)}
    return {"criteria": [mark], "verdict": verdict}


class Played(Simulation):
    """Each role's audits in turn, what each later run of the probes shows, and what is disputed."""

    def __init__(self, lines, preset="bugfix", depth="standard", again=(), disputed=(), **options):
        super().__init__(preset, depth, **options)
        if depth == "quick":
            self.preset["auditors"] = []
        self.lines = {role: list(said) for role, said in lines.items()}
        self.again = list(again)
        self.disputed = disputed
        self.asked = []

    def say(self, call, schema):
        if call.kind not in ("audit", "final"):
            return {}
        self.asked.append(call.role)
        said = self.lines.get(call.role)
        return said.pop(0) if said else {}

    def edit(self):
        self.tree += 1
        blockers = self.state.visit.detail.get("blockers", ())
        return [{**each, "reason": "No."} for each in blockers if each["id"] in self.disputed]

    def reprobe(self):
        self.still_there = self.again.pop(0) if self.again else ()
        return super().reprobe()

    def shows_again(self, finding):
        return "reproduced" if finding["line"] in self.still_there else "nothing"


def sent_back(state, field="blockers"):
    return [[each["problem"] for each in visit.detail[field]] for visit in rework.reworks(state)]


@pytest.mark.parametrize(
    "severity, shows, located, blocks",
    [
        ("low", "reproduced", True, True),
        ("low", "reproduced", False, True),
        ("critical", "nothing", True, False),
        *[("high", shows, True, True) for shows in (None, "old-too", "once", "broken", "not-run")],
        *[
            ("medium", shows, True, False)
            for shows in (None, "old-too", "once", "broken", "not-run")
        ],
    ],
)
def test_what_running_shows_outranks_the_label(severity, shows, located, blocks):
    state = Played({QA: [says(found(severity, shows, located=located))]}).run()
    assert state.outcome == "passed"
    assert sent_back(state) == ([["p1"]] if blocks else [])


@pytest.mark.parametrize("shows", ["nothing", "broken"])
def test_a_probe_that_showed_nothing_can_be_mended_once(shows):
    mended = Played({QA: [says(found("low", shows)), says(found("low", "reproduced"))]})
    assert sent_back(mended.run()) == [["p1"]]
    stubborn = Played({QA: [says(found("high", "nothing"))] * 5})
    assert stubborn.run().outcome == "passed"
    assert stubborn.asked.count(QA) == 2


@pytest.mark.parametrize("word", ["pass", "rework", "fail"])
def test_a_broken_probe_never_silences_the_final_auditors_grave_finding(word):
    broken = says(found("high", "nothing"), verdict=word)
    assert Played({FINAL: [broken, broken]}, depth="quick").run().outcome == "unreviewed"
    by_reading = Played({FINAL: [broken, says(found())]}, depth="quick")
    assert sent_back(by_reading.run()) == [["p1"]]
    withdrawn = Played({FINAL: [broken]}, depth="quick")
    assert withdrawn.run().outcome == "passed"
    assert withdrawn.asked == [FINAL, FINAL]


def test_a_wrong_quote_never_silences_the_final_auditors_grave_finding():
    lost = says(found("critical", located=False), verdict="pass")
    assert Played({FINAL: [lost, lost]}, depth="quick").run().outcome == "unreviewed"
    assert sent_back(Played({FINAL: [lost, says(found())]}, depth="quick").run()) == [["p1"]]


def test_each_probe_that_reproduced_a_fault_in_one_line_is_run_again():
    one = found("low", "reproduced")
    other = found(problem="Other.", **probed("reproduced", "other"))
    state = Played({QA: [says(one, other)], "security": [says(one)]}).run()
    assert sent_back(state) == [["Other.", "p1"]]
    assert list(rework.probed_again(state)) == ["F1", "F2"]


@pytest.mark.parametrize("shows", ["once", "old-too"])
def test_after_a_rework_any_sighting_of_a_reproduced_fault_blocks(shows):
    played = Played({QA: [says(found("low", "reproduced"))]})
    played.shows_again = lambda finding: shows
    assert played.run().outcome == "failed"


def test_a_blocker_on_the_line_of_a_reproduced_finding_keeps_its_severity():
    lines = {QA: [says(found("low", "reproduced"))], "security": [says(found(problem="Other."))]}
    (visit,) = rework.reworks(Played(lines).run())
    (blocker,) = visit.detail["blockers"]
    assert (blocker["severity"], blocker["also"]) == ("high", ["Other."])
    assert blocker["probed"]["result"] == "reproduced"


def test_every_located_finding_goes_back_and_whoever_found_one_reads_again():
    lesser = says(found("low", line=2), found("low", line=3, located=False), verdict="pass")
    played = Played({QA: [says(found())], "security": [lesser]}, "feature")
    state = played.run()
    assert sent_back(state, "lesser") == [["p2"]]
    assert [played.asked.count(role) for role in (QA, "security", "architect")] == [2, 2, 1]


def test_a_lesser_finding_on_the_line_of_the_final_auditors_blocker_goes_back_too():
    lines = {QA: [says(found("medium", problem="Slow."), verdict="pass")], FINAL: [says(found())]}
    assert sent_back(Played(lines).run(), "lesser") == [["Slow."]]


def test_a_fault_that_its_probe_still_shows_ends_the_run_with_no_further_call():
    played = Played({QA: [says(found("low", "reproduced"))]}, again=[[1]])
    assert played.run().outcome == "failed"
    assert played.asked == [QA, "security"]


def test_what_is_left_of_a_rework_goes_back_with_no_call_and_within_the_limit():
    three = says(*(found("low", "reproduced", line) for line in (1, 2, 3)))
    played = Played({QA: [three]}, again=[[2, 3], [3]])
    state = played.run()
    assert sent_back(state) == [["p1", "p2", "p3"], ["p2", "p3"]]
    assert state.outcome == "failed"
    assert played.asked == [QA, "security"]


def test_a_later_rework_that_undoes_a_fix_does_not_pass():
    lines = {QA: [says(found("low", "reproduced"))], FINAL: [says(found(line=2))]}
    state = Played(lines, again=[[], [1], [1]]).run()
    assert sent_back(state) == [["p1"], ["p2"], ["p1"]]
    assert state.outcome == "failed"


def test_a_disputed_probe_is_not_run_again_unless_the_finding_is_upheld():
    shown = says(found("low", "reproduced"))
    dismissed = Played({QA: [shown, shown]}, again=[[1]], disputed=["F1"]).run()
    assert dismissed.outcome == "passed"
    assert result.standing_findings(dismissed) == []
    upheld = Played({QA: [shown, shown], FINAL: [UPHELD]}, again=[[1], [1]], disputed=["F1"]).run()
    assert upheld.outcome == "failed"


@pytest.mark.parametrize("shows, reworks", [(None, 2), ("reproduced", 3)])
def test_a_dismissed_finding_blocks_again_only_once_it_is_shown_by_running(shows, reworks):
    lines = {
        QA: [says(found()), says(found()), says(found(shows=shows))],
        FINAL: [says(found(line=2))],
    }
    state = Played(lines, disputed=["F1"]).run()
    assert len(sent_back(state)) == reworks
    assert not any(sent_back(state, "lesser"))


@pytest.mark.parametrize(
    "status, shows, output, marked",
    [
        ("unknown", "nothing", "MET", ("met", True)),
        ("unknown", "nothing", "Exit code 1.", ("unknown", False)),
        ("met", "nothing", "Exit code 1.", ("met", False)),
        ("unknown", "once", "FAULT: 1\nMET", ("unknown", False)),
        ("unmet", "nothing", "MET", ("unmet", False)),
        ("met", "reproduced", "FAULT: 1", ("unmet", True)),
        ("met", "old-too", "FAULT: 1", ("unmet", True)),
    ],
)
def test_a_criterion_is_marked_by_its_probe(status, shows, output, marked):
    state = Played({FINAL: [marks(status, shows, output)] * 2}).run()
    (criterion,) = verdict.criteria(state)
    assert (criterion.status, criterion.was_run) == marked
    assert state.outcome == ("failed" if marked[0] == "unmet" else "passed")


def test_a_criterion_that_a_probe_shows_unmet_is_grounds_for_a_rework():
    state = Played({FINAL: [marks("unknown", "reproduced", "FAULT: 7", "rework")]}).run()
    ((problem,),) = sent_back(state)
    assert "FAULT: 7" in problem


@pytest.mark.parametrize(
    "ruling, outcome",
    [({}, "passed"), (UPHELD, "failed"), ({"rulings": []}, "failed"), (None, "unreviewed")],
)
def test_in_a_review_a_blocker_by_reading_needs_the_final_auditor(ruling, outcome):
    state = Played({QA: [says(found())], FINAL: [ruling]}, "review").run()
    assert state.outcome == outcome
    assert len(result.standing_findings(state)) == (0 if outcome == "passed" else 1)


def test_a_review_that_is_resumed_still_needs_the_ruling():
    played = Played({QA: [says(found())], FINAL: [None, UPHELD]}, "review")
    onward = flow.resumption(played.run())
    played.emit("moved", signal=onward.signal, detail=onward.detail)
    assert played.run().outcome == "failed"
    assert played.asked.count(QA) == 1


@pytest.mark.parametrize("final", [{}, {FINAL: [None]}, {FINAL: [{"verdict": "rework"}]}])
def test_a_review_fails_on_what_was_reproduced_whatever_the_final_auditor_says(final):
    played = Played({QA: [says(found("low", "reproduced"))], **final}, "review")
    assert [blocker["problem"] for blocker in result.of(played.run()).blockers] == ["p1"]
    assert played.asked.count(FINAL) == 1


def test_a_final_auditor_who_never_answered_has_agreed_to_nothing():
    lines = {QA: [says(found("low", "reproduced"), found(line=2))], FINAL: [None]}
    state = Played(lines, "review").run()
    assert [blocker["problem"] for blocker in result.of(state).blockers] == ["p1"]
    assert len(result.standing_findings(state)) == 2


def test_a_review_with_a_reproduced_fault_has_the_final_auditors_findings_too():
    lines = {QA: [says(found("low", "reproduced"))], FINAL: [says(found(line=2))]}
    state = Played(lines, "review").run()
    assert [blocker["problem"] for blocker in result.of(state).blockers] == ["p1", "p2"]


def test_an_upheld_blocker_keeps_all_that_was_said_about_its_line():
    lines = {QA: [says(found())], "security": [says(found(problem="Other."))], FINAL: [UPHELD]}
    (blocker,) = result.of(Played(lines, "review").run()).blockers
    assert blocker["also"] == ["Other.", "The final auditor agrees: It is real."]
