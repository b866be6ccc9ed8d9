"""What the pipeline can ask for, and what a seat gives back."""

# Annotations are not deferred here: NamedTuple would compile each, and every command loads this.
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, Union, cast

from ensembra.pipeline.model.table import Signal

if TYPE_CHECKING:  # building the records' classes would slow the start of every command
    from ensembra.pipeline.model import records
    from ensembra.pipeline.model.facts import WorkName

FINAL_AUDITOR = "final-auditor"
ORCHESTRATOR = "orchestrator"
SCRIBE = "scribe"
PLANNER = "planner"
QA = "qa"
BY_CODE = "code"  # stands for a role, in a finding that one of the code's own rules made
DEVIL = "devils-advocate"

# Each has a row in `conductor/calls/kinds/table.py`.
KindName = Literal[
    "triage",
    "terms",
    "commands",
    "clarify",
    "propose",
    "sign",
    "plan",
    "ratify",
    "analyse",
    "handover",
    "audit",
    "final",
    "document",
    "consult",
]


class Call(NamedTuple):
    """One model call. No two calls in a visit to a stage are equal."""

    role: str
    kind: KindName  # picks the brief and the schema
    part: int = 0  # which piece of a split diff or scope, from 0
    again: bool = False  # the one follow-up: missing files supplied, or quotes to correct

    @property
    def seat(self) -> str:
        """Returns the name that the user sees, such as `qa#2+` for a follow-up on part two."""
        name = self.role
        if self.part:
            name += f"#{self.part + 1}"
        if self.again:
            name += "+"
        if self.kind == "clarify":
            name += "?"
        return name

    @property
    def first(self) -> "Call":
        """Returns the call that this one follows up, or the call itself."""
        return self._replace(again=False)

    @property
    def follow_up(self) -> "Call":
        return self._replace(again=True)


class Answer(NamedTuple):
    """What a seat said. The body fitted its kind's schema, and is read through that kind's type."""

    call: Call
    body: Mapping[str, object]
    by: "records.By"
    at: float

    @property
    def proposal(self) -> "records.Proposal":
        return cast("records.Proposal", self.body)

    @property
    def draft(self) -> "records.Draft":
        return cast("records.Draft", self.body)

    @property
    def opinion(self) -> "records.Opinion":
        return cast("records.Opinion", self.body)

    @property
    def prose(self) -> "records.Prose":
        return cast("records.Prose", self.body)

    @property
    def triage(self) -> "records.Triage":
        return cast("records.Triage", self.body)

    @property
    def proposed_checks(self) -> "records.ProposedChecks":
        return cast("records.ProposedChecks", self.body)

    @property
    def dialogue(self) -> "records.Dialogue":
        return cast("records.Dialogue", self.body)

    @property
    def topics(self) -> "records.Topics":
        return cast("records.Topics", self.body)

    @property
    def position(self) -> str:
        """Returns the seat's stance or verdict, or nothing for a kind of call that has neither."""
        return self.proposal.get("stance") or self.opinion.get("verdict") or ""


class Work(NamedTuple):
    """Something that code does without a model. Its result is the facts of the same name."""

    name: "WorkName"


class Ask(NamedTuple):
    """A decision that only the user can make."""

    key: str
    text: str
    choices: tuple[str, ...]
    unattended: str = ""  # the refusal that a script gets; without one, the run waits
    advice: str = ""  # what follows from that refusal, and the command that avoids it


class Edit(NamedTuple):
    """Phase 2: somebody outside edits the project."""

    id: str


class Move(NamedTuple):
    signal: Signal
    detail: "records.Detail"


Task = Union[Call, Work, Ask, Edit]
Todo = Union[Move, list[Task]]


class Undecided(Exception):  # noqa: N818
    """Raised by a rule or by work that cannot go on until the user has answered."""

    def __init__(self, ask: Ask) -> None:
        super().__init__(ask.text)
        self.ask = ask


def move(signal: Signal, detail: "records.Detail | None" = None) -> Move:
    return Move(signal, detail or {})


def end(signal: Signal, reason: str) -> Move:
    """Returns the move that ends a run, for a reason that the user will read."""
    return Move(signal, {"reason": reason})
