"""The 70/40 gate, the quorum and Reuse-First, case by case."""

import pytest

from ensembra.pipeline import headline
from ensembra.pipeline.deliberation import consensus, plan, reuse
from ensembra.pipeline.deliberation.rounds import DRAFT
from ensembra.pipeline.model.table import Stage
from tests.support.simulation import Simulation

STANCES = {"y": "support", "n": "oppose", "-": "abstain"}
REAL = [{"symbol": "format_price", "path": "utils.py", "found": "utils.py:1"}]


class Vote(Simulation):
    """Each round is one letter for each seat: y, n, - for abstain, or x for no answer."""

    def __init__(self, r1, r2="", r3="", disagree=0, extra=None, **given):
        super().__init__(**given)
        self.rounds, self.disagree, self.extra = (
            {"propose": r1, "sign": r2, "ratify": r3},
            disagree,
            extra or {},
        )
        self.asked = []

    def say(self, call, schema):
        if call.kind not in self.rounds:
            return {}
        letter = self.rounds[call.kind][self.preset["seats"].index(call.role)]
        if letter == "x":
            return None
        said = {"stance": STANCES[letter], **self.extra.get(f"{call.kind}:{call.role}", {})}
        if call.kind == "sign":
            said["peer_signatures"] = []
            for label in consensus.peers(self.state, call.role):
                vote, self.disagree = (
                    "disagree" if self.disagree > 0 else "agree",
                    self.disagree - 1,
                )
                said["peer_signatures"].append({"proposal": label, "reason": "r", "vote": vote})
        return said

    def choose(self, ask):
        self.asked.append(ask.key.partition(":")[0])
        return ask.choices[-1]

    def result(self):
        state = self.run(until=Stage.EXECUTE)
        last = consensus.last_tally(state)
        return last.round, consensus.percent(state, last), state.outcome or "execute", *self.asked


@pytest.mark.parametrize(
    "vote, expected",
    [
        (Vote("yyyyyy"), ("R1", 100, "execute")),
        (Vote("yyyyyy", "yyyyyy", depth="full"), ("R2", 100, "execute")),
        (Vote("yyyyy-", "yyyyy-"), ("R2", 100, "execute")),
        (Vote("yyyyyx", "yyyyyx"), ("R2", 100, "execute")),
        (Vote("yyyyyn", "yyyyyn"), ("R2", 83, "execute")),
        (Vote("nnnnn-"), ("R1", 0, "halted")),
        (Vote("nnnnnn", "nnnnnn", depth="full"), ("R2", 0, "halted")),
        (Vote("ynnnnn", "nnnnnn"), ("R2", 0, "halted")),
        (Vote("yynnnn", "yynnnn"), ("R2", 33, "halted")),
        (Vote("yynnn-", "yynnn-", "yyyyyy"), ("R3", 100, "execute")),
        (Vote("yyyynn", "yyyynn", "yyyyyn"), ("R3", 83, "execute")),
        (Vote("yyyynn", "yyyynn", "yyyynn"), ("R3", 67, "halted", "split")),
        (Vote("yyyynn", "yyyynn", "yynnnn"), ("R3", 33, "halted")),
        (Vote("yyyyyn", "yyyyyy", disagree=9), ("R2", 70, "execute")),
        (Vote("yyyyyn", "yyyyyy", "yyyyyy", disagree=10), ("R3", 100, "execute")),
        (Vote("yyyyyn", "yyyyyy", "yyyyyy", disagree=30), ("R3", 100, "execute")),
        (Vote("yyyxx-"), ("R1", None, "cancelled", "quorum")),
        (Vote("yyyyxx", "yyy---"), ("R2", None, "cancelled", "quorum")),
        (Vote("yyyn", preset="bugfix"), ("R1", 75, "execute")),
        (Vote("ynnn", preset="bugfix"), ("R1", 25, "halted")),
        (Vote("yyn", r3="yyy", preset="ops"), ("R3", 100, "execute")),
        (Vote("yyn", preset="ops", settings={"gate.proceed": 66}), ("R1", 67, "execute")),
        (
            Vote("yyn", r3="yyn", preset="ops", settings={"gate.proceed": 67}),
            ("R3", 66, "halted", "split"),
        ),
    ],
)
def test_the_gate(vote, expected):
    assert vote.result() == expected


def test_a_blocking_concern_forces_r2_and_is_dissent_unless_the_plan_answers_it():
    vote = Vote(
        "yyyyyy",
        "yyyyyy",
        extra={"propose:qa": {"concerns": [{"text": "Rounding.", "blocking": True}]}},
    )
    assert vote.result() == ("R2", 100, "execute")
    assert plan.responses(vote.state)[0].resolution == "answered"
    vote.state.last(Stage.PLAN).answers[DRAFT].body["responses"] = []
    assert "## Dissent\n- qa: Rounding." in plan.render(vote.state)


def test_each_reader_sees_its_peers_in_its_own_order_without_itself():
    state = Vote("yyyyyy").run(until=Stage.PLAN)
    orders = {role: list(consensus.peers(state, role).values()) for role in state.preset["seats"]}
    assert all(sorted([role, *order]) == sorted(orders) for role, order in orders.items())
    assert len({order[0] for order in orders.values()}) == 6


def anew(reason, candidates=REAL):
    return {"reuse_analysis": {"decision": "new", "reason": reason, "candidates": candidates}}


@pytest.mark.parametrize(
    "reason, fault",
    [
        ("format_price is no good", "under 50"),
        (
            "A new helper would be much cleaner, simpler and more readable than format_price.",
            "only taste",
        ),
        ("The totals must be shown in yen, which has no minor unit at all.", "names no candidate"),
        ("format_price always divides by 100, and yen has no minor unit.", None),
        (
            "format_price는 항상 100으로 나누지만 엔화에는 보조 단위가 없어서 그대로는 쓸 수 "
            "없습니다.",
            None,
        ),
    ],
)
def test_the_case_for_new_code(reason, fault):
    found = reuse.passed_over({"developer": anew(reason)}).get("developer")
    assert fault in found if fault else found is None


def test_a_candidate_that_the_index_does_not_have_is_no_objection():
    assert not reuse.passed_over({"developer": anew("Cleaner.", [{**REAL[0], "found": None}])})


def test_a_weak_case_loses_every_signature_but_the_devils_advocates():
    named = {"reuse_analysis": {"decision": "reuse", "reason": "It fits.", "candidates": REAL}}
    vote = Vote(
        "yyyyyy",
        "yyyyyy",
        extra={"propose:developer": anew("Cleaner.", []), "propose:architect": named},
    )
    assert vote.result() == ("R2", 87, "execute")
    signatures = consensus.last_tally(vote.state).signatures
    assert [signer for signer, row in signatures.items() if row.get("developer") == "agree"] == [
        "devils-advocate"
    ]
    assert (
        vote.state.plan["text"].split("\n\n")[1]
        == "## Reuse that was missed\n- `format_price` at utils.py:1"
    )


@pytest.mark.parametrize(
    "level, last_round, opens_with_reuse",
    [
        ("maximum", "R2", True),
        ("strong", "R1", True),
        ("balanced", "R1", False),
        ("off", "R1", False),
    ],
)
def test_the_levels(level, last_round, opens_with_reuse):
    vote = Vote(
        "yyyyyy",
        "yyyyyy",
        extra={"propose:developer": anew("Cleaner.")},
        settings={"reuse.level": level},
    )
    assert (vote.result()[0], "Reuse that was missed" in vote.state.plan["text"]) == (
        last_round,
        opens_with_reuse,
    )


SOUND = "format_price rounds to whole cents, and a discount needs the fraction kept."
TAKING = {"reuse_analysis": {"decision": "reuse", "reason": "It fits.", "candidates": REAL}}


@pytest.mark.parametrize("qa", [anew(SOUND), anew("Cleaner."), TAKING])
def test_a_candidate_that_was_turned_down_with_a_reason_is_not_missed(qa):
    extra = {"propose:developer": anew(SOUND), "propose:architect": anew(SOUND), "propose:qa": qa}
    state = Vote("yyyyyy", "yyyyyy", extra=extra).run()
    text = state.plan["text"]
    assert text.split("\n\n")[1].startswith("## Decision")
    assert f"## Considered and not reused\n- `format_price` at utils.py:1: {SOUND}" in text
    assert not plan.missed_reuse(state)
    assert not plan.limits(text)
    assert state.plan["criteria"] == plan.draft(state)["criteria"]


def test_a_candidate_that_as_many_seats_build_on_is_neither_missed_nor_turned_down():
    proposals = {"developer": anew(SOUND), "qa": TAKING}
    assert (reuse.missed(proposals), reuse.declined(proposals)) == ({}, {})


def test_a_reason_against_one_candidate_does_not_excuse_another():
    other = [{"symbol": "total", "path": "cart.py", "found": "cart.py:4"}]
    proposals = {"developer": anew(SOUND), "qa": anew("Cleaner.", other)}
    assert reuse.missed(proposals) == {"total": "cart.py:4"}
    assert list(reuse.declined(proposals)) == ["format_price"]


def test_with_no_r2_the_plan_must_answer_the_objection():
    vote = Vote("yyyy", preset="bugfix", extra={"propose:developer": anew("Cleaner.")})
    vote.result()
    assert ["format_price" in response.text for response in plan.responses(vote.state)] == [True]


def test_devices_cascade():
    assert reuse.switch([1, 2, 3, 4], 2, on=False) == [1]
    assert reuse.switch([1], 4, on=True) == [1, 2, 4]


class SendsThePlanBackOnce(Vote):
    def __init__(self, choice, second_vote):
        super().__init__("yyynnn", "yyynnn", "yyyyyy", settings={"supervised": True})
        self.first_choice = choice
        self.second_vote = second_vote

    def choose(self, ask):
        if self.state.stage is Stage.READY and len(self.state.all(Stage.PLAN)) == 1:
            self.rounds["ratify"] = self.second_vote
            return self.first_choice
        return "approve"


@pytest.mark.parametrize("choice", ["revise", "redo"])
@pytest.mark.parametrize("vote, outcome", [("yyyyyy", "passed"), ("nnnnnn", "halted")])
def test_a_divided_team_votes_on_the_new_plan_too(choice, vote, outcome):
    state = SendsThePlanBackOnce(choice, vote).run()
    assert len(state.all(Stage.RATIFY)) == 2
    assert state.outcome == outcome


def test_a_vote_is_not_claimed_for_a_plan_that_the_user_has_changed_since():
    vote = Vote("yyynnn", "yyynnn", "yyyyyy")
    state = vote.run(until=Stage.EXECUTE)
    assert consensus.is_approved(state)
    vote.emit("planned", plan={**plan.parse("# Another plan"), "by": "user"})
    vote.run()
    assert not consensus.is_approved(state)
    assert headline.headline(state) == "Passed; 100% consensus in R3 (1 model), on an earlier plan."
