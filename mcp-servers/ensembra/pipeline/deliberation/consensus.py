"""Counts votes. Thresholds are compared with exact fractions, never with rounded figures."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import DEVIL
from ensembra.pipeline.model.table import Stage

ROUNDS = {Stage.PROPOSE: "R1", Stage.SIGN: "R2", Stage.RATIFY: "R3"}


class Rate(NamedTuple):
    yes: int
    no: int

    def reaches(self, percent: int) -> bool:
        return self.yes * 100 >= percent * (self.yes + self.no)

    def below(self, other: Rate) -> bool:
        return self.yes * (other.yes + other.no) < other.yes * (self.yes + self.no)


class Tally(NamedTuple):
    round: str
    stances: dict[str, str]  # by role; "failed" where there is no answer
    signatures: dict[str, dict[str, str]]  # signer, then author, then vote
    models: int

    @property
    def stance(self) -> Rate:
        cast = list(self.stances.values())
        return Rate(cast.count("support"), cast.count("oppose"))

    @property
    def rate(self) -> Rate | None:
        """None without a quorum."""
        if sum(self.stance) * 2 <= len(self.stances):
            return None
        votes = [vote for row in self.signatures.values() for vote in row.values()]
        signed = Rate(votes.count("agree"), votes.count("disagree"))
        return signed if signed.below(self.stance) else self.stance


def votes(visit: Visit) -> dict[str, Json]:
    """Each role's answer in a round. A follow-up replaces the answer that asked for it."""
    answers = sorted(visit.answers.values(), key=lambda answer: answer.call.again)
    return {answer.call.role: answer.body for answer in answers if answer.call.kind != "clarify"}


def proposals(state: State) -> dict[str, Json]:
    """The R1 answers in seat order, whatever order they came in."""
    visit = state.last(Stage.PROPOSE)
    bodies = votes(visit) if visit else {}
    return {role: bodies[role] for role in state.preset.get("seats", ()) if role in bodies}


def peers(state: State, reader: str) -> dict[str, str]:
    """Label to author. The seats are shuffled for the run and each reader starts after itself, so that every
    proposal comes first equally often."""
    circle = sorted(
        state.preset["seats"],
        key=lambda role: hashlib.sha256(f"{state.id}{role}".encode()).digest(),
    )
    place, given = circle.index(reader), proposals(state)
    authors = [role for role in circle[place + 1 :] + circle[:place] if role in given]
    return {f"P{number}": author for number, author in enumerate(authors, 1)}


def objections(state: State) -> dict[str, str]:
    on = reuse.OBJECTION in reuse.devices(state.settings)
    return reuse.passed_over(proposals(state)) if on else {}


def tally(state: State, visit: Visit) -> Tally:
    bodies = votes(visit)
    stances = {
        role: bodies[role]["stance"] if role in bodies else "failed"
        for role in state.preset["seats"]
    }
    signatures = {}
    if visit.stage is Stage.SIGN:
        weak = objections(state)
        signatures = {
            role: _signed(peers(state, role), role, body, weak) for role, body in bodies.items()
        }
    models = {(answer.by["link"], answer.by["model"]) for answer in visit.answers.values()}
    return Tally(ROUNDS[visit.stage], stances, signatures, len(models))


def _signed(
    labels: dict[str, str], signer: str, body: Json, weak: dict[str, str]
) -> dict[str, str]:
    row = {}
    for label, author in labels.items():
        cast = {entry["vote"] for entry in body["peer_signatures"] if entry["proposal"] == label}
        if author in weak and signer != DEVIL:
            cast = {"disagree"}
        row[author] = next((vote for vote in ("disagree", "agree") if vote in cast), "abstain")
    return row


def last_tally(state: State) -> Tally | None:
    visit = state.last(*ROUNDS)
    return tally(state, visit) if visit and state.mode == "change" else None


def approved(state: State) -> bool:
    last = last_tally(state)
    return bool(last and last.rate and last.rate.reaches(state.settings["gate.proceed"]))


def percent(state: State, count: Tally | None) -> int | None:
    """For display. A rate that missed a threshold is never rounded up to it."""
    rate = count.rate if count else None
    if rate is None:
        return None
    shown = round(100 * rate.yes / sum(rate))
    edges = (state.settings["gate.proceed"], state.settings["gate.halt"], 100)
    return shown - 1 if shown in edges and not rate.reaches(shown) else shown


def concerns(state: State) -> list[Json]:
    """What the plan must answer: blocking concerns, opposition, refused signatures and reuse objections."""
    raised = [(role, text) for role, text in objections(state).items()]
    for stage in (Stage.PROPOSE, Stage.SIGN):
        visit = state.last(stage)
        if visit and visit.index >= state.all(Stage.PROPOSE)[-1].index:
            raised += points_against(state, visit)
    unique = dict.fromkeys(raised)
    return [{"id": f"C{n}", "role": role, "text": text} for n, (role, text) in enumerate(unique, 1)]


def points_against(state: State, visit: Visit) -> list[tuple[str, str]]:
    points = []
    bodies = votes(visit)
    for role in filter(bodies.__contains__, state.preset["seats"]):
        body = bodies[role]
        blocking = [concern["text"] for concern in body.get("concerns", ()) if concern["blocking"]]
        if body["stance"] == "oppose" and not blocking:
            blocking = [body["summary"]]
        refusals = [s["reason"] for s in body.get("peer_signatures", ()) if s["vote"] == "disagree"]
        points += [(role, text) for text in blocking + refusals]
    return points
