"""Seeded runs in which seats, checks, the user and the order of events are all left to chance."""

import json
import random
from collections import Counter

import pytest

from ensembra.pipeline import flow, fold, headline
from ensembra.pipeline.audit import rework
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.steps import Move
from ensembra.pipeline.model.table import TABLE, Signal, Stage
from tests.support.simulation import Simulation, a_check, probed

PRESETS = (
    "feature",
    "bugfix",
    "refactor",
    "ops",
    "ops-safe",
    "review",
    "security-audit",
    "transfer",
)
RESULTS = ("reproduced", "reproduced", "old-too", "once", "nothing", "nothing", "broken", "not-run")


def shows(claim):
    return claim["probed"]["result"] if "probed" in claim else None


class Chaos(Simulation):
    """Keeps its own account of what happened, to judge a pass without the pipeline's help."""

    def __init__(self, seed):
        self.random = chance = random.Random(seed)
        self.trouble = chance.choice((0.02, 0.08, 0.2, 0.5))
        options = {name: True for name in ("clarify", "plan_only") if chance.random() < 0.1}
        depth = chance.choice(("standard", "standard", "full", "quick"))
        super().__init__(
            chance.choice(PRESETS), depth, {"supervised": chance.random() < 0.1}, **options
        )
        self.measured = None
        self.reads = {}
        self.disputed = {}  # by id
        self.dismissed = set()  # of each finding, its quote and whether it had been reproduced
        self.unproven = set()  # the probes that have not been seen to stop showing their faults

    def goes_wrong(self, scale=1):
        return self.random.random() < self.trouble * scale

    def pick(self, tasks):
        return self.random.choice(tasks)

    def choose(self, ask):
        return self.random.choice(ask.choices) if self.goes_wrong() else ask.choices[0]

    def edit(self):
        self.tree += not self.goes_wrong()
        blockers = [
            b
            for b in self.state.visit.detail.get("blockers", ())
            if "quote" in b and self.goes_wrong(3)
        ]
        self.disputed.update({b["id"]: b for b in blockers})
        for visit in self.state.visits:
            sent = visit.detail.get("blockers", ())
            self.unproven |= {b["probe"]["code"] for b in sent if shows(b) == "reproduced"}
        return [{**blocker, "reason": "It is fine."} for blocker in blockers]

    def shows_again(self, finding):
        result = self.random.choice(RESULTS) if self.goes_wrong(2) else "nothing"
        if result in ("reproduced", "old-too", "once"):
            self.unproven.add(finding["probe"]["code"])
        else:
            self.unproven.discard(finding["probe"]["code"])
        return result

    def check(self, status=None):
        trouble = self.random.choice(("broken", "failed")) if self.goes_wrong() else "passed"
        self.check_status = status or trouble
        return a_check(self.check_status, signature=str(self.random.randrange(3)))

    def verify(self):
        return {"checks": [self.check()], "measured_in": self.state.last(Stage.MEASURE).index}

    def measure(self):
        self.measured = {
            "tree": self.tree,
            "files": [] if self.goes_wrong(0.3) else [{"path": "a", "size": 1}],
            "parts": ["p"] * (1 + self.tree % 3),
            "checks": [self.check("pending" if self.random.random() < 0.3 else None)],
            "signals": ["Auth changed."] if self.goes_wrong() else [],
        }
        return self.measured

    def say(self, call, schema):
        if self.goes_wrong(0.3):
            return None
        fields, said, chance = schema["properties"], {}, self.random
        if "stance" in fields and self.goes_wrong(2):
            said["stance"] = chance.choice(("oppose", "oppose", "abstain"))
        if "needs" in fields and self.goes_wrong():
            said["needs"] = ["a"]
        if "questions" in fields:
            said["questions"] = ["Which?"]
        if "findings" in fields and self.goes_wrong():
            line = chance.randrange(5)
            severity, located = chance.choice(("critical", "high", "low")), chance.random() < 0.7
            said["findings"] = [
                {
                    "path": "a",
                    "line": line,
                    "quote": f"q{line}",
                    "problem": "p",
                    "severity": severity,
                    "located": located,
                }
            ]
            if "verdict" in fields and chance.random() < 0.5:
                said["findings"][0].update(probed(chance.choice(RESULTS), code=f"q{line}"))
        if "verdict" in fields and "criteria" in fields and self.goes_wrong(0.5):
            said["criteria"] = [{"status": "met", "evidence": "", **probed(chance.choice(RESULTS))}]
        if "verdict" in fields and self.goes_wrong(0.5):
            said["verdict"] = chance.choice(("rework", "fail"))
        if "rulings" in fields:
            ids = fields["rulings"]["items"]["properties"]["finding"]["enum"]
            ruling = "upheld" if self.goes_wrong() else "dismissed"
            said["rulings"] = [{"finding": name, "reason": "r", "ruling": ruling} for name in ids]
            for visit in self.state.all(Stage.FINAL):  # in a review, code disputes
                self.disputed.update({b["id"]: b for b in visit.detail.get("disputes", ())})
            for dispute in [self.disputed[name] for name in ids if ruling == "dismissed"]:
                self.dismissed.add((dispute["quote"], False))
                if shows(dispute) == "reproduced":
                    self.dismissed.add((dispute["quote"], True))
        if call.kind in ("audit", "final"):
            self._remember(call, said)
        if call.kind in ("audit", "final", "document") and self.goes_wrong(0.2):
            self.tree += 1  # somebody edits a file while the seat is at work
        return said

    def _remember(self, call, said):
        read = self.reads.get(call.role)
        if read is None or read["tree"] != self.measured["tree"]:
            read = self.reads[call.role] = {
                "tree": self.measured["tree"],
                "total": len(self.measured["parts"]),
                "parts": {},
            }
        if not call.again:
            read["parts"][call.part] = []
        read["parts"][call.part].append(said)

    def check_pass(self):
        assert self.measured["tree"] == self.tree and self.measured["files"]
        assert self.check_status in ("passed", "failed")
        assert self.reads["final-auditor"]["tree"] == self.tree
        assert all(
            "verdict" not in part[-1] for part in self.reads["final-auditor"]["parts"].values()
        )
        for role in [*self.preset["auditors"], "final-auditor"]:
            read = self.reads[role]
            assert sorted(read["parts"]) == list(range(read["total"]))
            for said in (said for part in read["parts"].values() for said in part):
                for found in said.get("findings", ()):
                    is_grave = found["located"] and found["severity"] != "low"
                    is_shown = shows(found) == "reproduced"
                    if is_shown or (is_grave and shows(found) != "nothing"):
                        assert (found["quote"], is_shown) in self.dismissed
        for part in self.reads["final-auditor"]["parts"].values():
            for found in part[-1].get("findings", ()):  # nobody looks after its last word
                assert found["severity"] == "low" or shows(found) != "nothing"
                assert found["severity"] == "low" or found["located"]
            for mark in (mark for said in part for mark in said.get("criteria", ())):
                assert shows(mark) not in ("reproduced", "old-too")
        assert all((quote, True) in self.dismissed for quote in self.unproven)

    def finish(self):
        """Runs to the end, and goes on once from an ending that allows it."""
        state = self.run()
        onward = flow.resumption(state) or flow.overruling(state, "Because.")
        if onward:
            self.emit("moved", signal=onward.signal, detail=onward.detail)
        return self.run()


@pytest.mark.parametrize("batch", range(8))
def test_every_run_ends_and_none_passes_without_the_conditions(batch):
    outcomes = Counter()
    for seed in range(batch * 400, batch * 400 + 400):
        chaos = Chaos(seed)
        state = chaos.finish()
        outcomes[state.outcome] += 1
        print(seed)
        if state.outcome == "passed":
            chaos.check_pass()
        sources = Counter(visit.detail["source"] for visit in rework.reworks(state))
        for visit in rework.reworks(state):
            assert all(each["located"] for each in visit.detail["lesser"])
        ids = [
            each["id"]
            for visit in rework.reworks(state)
            for each in visit.detail["blockers"] + visit.detail["lesser"]
        ]
        assert len(ids) == len(set(ids))
        assert sources["specialists"] <= 2 and sources["final"] <= 1
        if state.all(Stage.EXECUTE) and state.depth != "quick":
            assert consensus.is_approved(state) or any(
                "overruled" in visit.detail for visit in state.visits
            )
        assert headline.closing(state, [], hosted=True)
    assert {"passed", "failed", "unreviewed", "reported", "cancelled"} <= set(outcomes)


@pytest.mark.parametrize("seed", range(40))
def test_any_prefix_of_a_journal_is_a_state_that_can_go_on(seed):
    events = json.loads(json.dumps(Chaos(seed).finish().events))
    for end in range(1, len(events) + 1):
        state = fold.fold(events[0], events[1:end])
        step = flow.todo(state)
        assert step or state.stage is Stage.DONE
        assert not isinstance(step, Move) or step.signal in TABLE[state.stage]
        assert headline.headline(state)


@pytest.mark.parametrize("seed", range(60))
def test_a_pass_is_refused_at_every_moment_but_the_right_one(seed):
    events = Chaos(seed).finish().events
    for end in range(1, len(events)):
        state = fold.fold(events[0], events[1:end])
        try:
            fold.check(state, {"kind": "moved", "visit": state.visit.index, "signal": "passed"})
        except fold.IllegalEvent:
            continue
        step = flow.todo(state)
        assert (
            step.signal in (Signal.PASSED, Signal.REDO, Signal.CANCELLED)
            if isinstance(step, Move)
            else step[0].key
        )


def test_every_stage_can_be_reached_and_every_unfinished_one_cancelled():
    assert {stage for moves in TABLE.values() for stage in moves.values()} == set(Stage) - {
        Stage.SETUP
    }
    assert all(
        Signal.CANCELLED in moves for stage, moves in TABLE.items() if stage is not Stage.DONE
    )
