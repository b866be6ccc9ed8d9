"""Counts votes. Thresholds are compared with exact fractions, never with rounded figures."""

from __future__ import annotations

import hashlib
from typing import Literal, NamedTuple

from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.model.records import Proposal, Stance, Vote
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import DEVIL
from ensembra.pipeline.model.table import Stage
from ensembra.providers import HAND
from ensembra.text import counted, one_line

_LONGEST_REASON = 200
ROUNDS = {Stage.PROPOSE: "R1", Stage.SIGN: "R2", Stage.RATIFY: "R3"}


class Rate(NamedTuple):
    yes: int
    no: int

    @property
    def total(self) -> int:
        return self.yes + self.no

    def reaches(self, percent: int) -> bool:
        return self.yes * 100 >= percent * self.total

    def is_below(self, other: Rate) -> bool:
        return self.yes * other.total < other.yes * self.total


class Tally(NamedTuple):
    round: str
    stances: dict[str, Stance | Literal["failed"]]  # by role; "failed" where there is no answer
    signatures: dict[str, dict[str, Vote]]  # by signer, then by the proposal's author
    models: int
    by_hand: int  # the seats that a person answered, for which no model is counted

    @property
    def voters(self) -> str:
        """Returns who voted, such as "2 models" or "1 model, 3 by hand"."""
        if not self.by_hand:
            return counted(self.models, "model")
        if not self.models:
            return "by hand"
        return f"{counted(self.models, 'model')}, {self.by_hand} by hand"

    @property
    def stance(self) -> Rate:
        cast = list(self.stances.values())
        return Rate(cast.count("support"), cast.count("oppose"))

    @property
    def rate(self) -> Rate | None:
        """Returns the lower of the stances' and the signatures' rates, or None without a quorum."""
        if self.stance.total * 2 <= len(self.stances):
            return None
        cast = [vote for row in self.signatures.values() for vote in row.values()]
        signed = Rate(cast.count("agree"), cast.count("disagree"))
        return signed if signed.is_below(self.stance) else self.stance


class RaisedConcern(NamedTuple):
    """A point that the plan must answer."""

    id: str
    role: str
    text: str


def votes(visit: Visit) -> dict[str, Proposal]:
    """Returns each role's answer in a round. A follow-up replaces the answer that asked for it."""
    answers = visit.answers_of("propose", "sign", "ratify")
    answers.sort(key=lambda answer: answer.call.again)
    return {answer.call.role: answer.proposal for answer in answers}


def proposals(state: State) -> dict[str, Proposal]:
    """Returns the answers of R1 in seat order, whatever order they came in."""
    visit = state.last(Stage.PROPOSE)
    given = votes(visit) if visit else {}
    return {role: given[role] for role in state.preset["seats"] if role in given}


def peers(state: State, reader: str) -> dict[str, str]:
    """Returns the author of each proposal that a reader signs, by the proposal's label."""
    return _peers_of_each(state)[reader]


def _peers_of_each(state: State) -> dict[str, dict[str, str]]:
    """Returns every seat's peers.

    The seats are shuffled for the run and each reader starts after itself, so that every proposal
    comes first equally often.
    """

    def shuffled(role: str) -> bytes:
        return hashlib.sha256(f"{state.id}{role}".encode()).digest()

    circle = sorted(state.preset["seats"], key=shuffled)
    given = proposals(state)
    labelled = {}
    for place, reader in enumerate(circle):
        authors = [role for role in circle[place + 1 :] + circle[:place] if role in given]
        labelled[reader] = {f"P{number}": author for number, author in enumerate(authors, 1)}
    return labelled


def objections(state: State) -> dict[str, str]:
    """Returns Reuse-First's objection to each role that chose new code with no case for it."""
    if reuse.OBJECTION not in reuse.devices(state.settings):
        return {}
    return reuse.passed_over(proposals(state))


def tally(state: State, visit: Visit) -> Tally:
    given = votes(visit)
    stances: dict[str, Stance | Literal["failed"]] = {
        role: given[role]["stance"] if role in given else "failed" for role in state.preset["seats"]
    }
    signatures = {}
    if visit.stage is Stage.SIGN:
        objected_to = objections(state)
        authors = _peers_of_each(state)
        for role, answer in given.items():
            signatures[role] = _signatures_of(role, answer, authors[role], objected_to)
    answers = visit.answers.values()
    models = {(each.by["link"], each.by["model"]) for each in answers if each.by["link"] != HAND}
    by_hand = {each.call.role for each in answers if each.by["link"] == HAND}
    return Tally(ROUNDS[visit.stage], stances, signatures, len(models), len(by_hand))


def _signatures_of(
    signer: str, answer: Proposal, authors: dict[str, str], objected_to: dict[str, str]
) -> dict[str, Vote]:
    """Returns one signer's vote on each author's proposal. Of two votes, the harsher counts."""
    row: dict[str, Vote] = {}
    for label, author in authors.items():
        cast = {entry["vote"] for entry in answer["peer_signatures"] if entry["proposal"] == label}
        if "disagree" in cast or (author in objected_to and signer != DEVIL):
            row[author] = "disagree"
        elif "agree" in cast:
            row[author] = "agree"
        else:
            row[author] = "abstain"
    return row


def last_tally(state: State) -> Tally | None:
    visit = state.last(*ROUNDS)
    return tally(state, visit) if visit and state.mode.edits else None


def is_for_an_earlier_plan(state: State) -> bool:
    """Returns whether the last vote was on a plan, and that plan has been changed since."""
    visit = state.last(*ROUNDS)
    if visit is None or visit.stage is not Stage.RATIFY:
        return False
    return state.plan is None or state.plan["visit"] > visit.index


def is_approved(state: State) -> bool:
    """Returns whether the last vote reached the gate, and was on the work that was then done."""
    last = last_tally(state)
    if last is None or last.rate is None or is_for_an_earlier_plan(state):
        return False
    return last.rate.reaches(state.settings["gate.proceed"])


def standing_percent(state: State) -> int | None:
    """Returns the last vote's rate, or None if there was none on the work that was then done."""
    return None if is_for_an_earlier_plan(state) else percent(state, last_tally(state))


def percent(state: State, count: Tally | None) -> int | None:
    """Returns the rate for display. One that missed a threshold is never rounded up to it."""
    rate = count.rate if count else None
    if rate is None:
        return None
    shown = round(100 * rate.yes / rate.total)
    thresholds = (state.settings["gate.proceed"], state.settings["gate.halt"], 100)
    if shown in thresholds and not rate.reaches(shown):
        return shown - 1
    return shown


def concerns(state: State) -> list[RaisedConcern]:
    """Returns the reuse objections and the points against the work, from R1 and its R2."""
    raised = list(objections(state).items())
    proposing = state.last(Stage.PROPOSE)
    signing = state.last(Stage.SIGN)
    if proposing:
        raised += points_against(state, proposing)
    if proposing and signing and signing.index > proposing.index:
        raised += points_against(state, signing)
    unique = enumerate(dict.fromkeys(raised), 1)
    return [RaisedConcern(f"C{number}", role, text) for number, (role, text) in unique]


def abstentions(visit: Visit) -> list[str]:
    """Returns why each seat that abstained did so, which is most often what it lacked."""
    return [
        f"{role} abstained: {one_line(answer['summary'], _LONGEST_REASON)}"
        for role, answer in votes(visit).items()
        if answer["stance"] == "abstain"
    ]


def points_against(state: State, visit: Visit) -> list[tuple[str, str]]:
    """Returns each blocking concern, opposition and refused signature, with its role."""
    points = []
    given = votes(visit)
    for role in state.preset["seats"]:
        if role not in given:
            continue
        answer = given[role]
        texts = [concern["text"] for concern in answer.get("concerns", ()) if concern["blocking"]]
        if answer["stance"] == "oppose" and not texts:
            texts = [answer["summary"]]
        for signature in answer.get("peer_signatures", ()):
            if signature["vote"] == "disagree":
                texts.append(signature["reason"])
        points += [(role, text) for text in texts]
    return points
