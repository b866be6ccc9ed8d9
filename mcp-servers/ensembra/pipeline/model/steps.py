"""What the pipeline can ask for, and what a seat gives back."""

# Annotations are not deferred here: NamedTuple would compile each one, and every command loads this file.
from typing import Any, NamedTuple, Union

from ensembra.json_schema import Json
from ensembra.pipeline.model.table import Signal

FINAL_AUDITOR = "final-auditor"
ORCHESTRATOR = "orchestrator"
SCRIBE = "scribe"
DEVIL = "devils-advocate"


class Call(NamedTuple):
    """One model call. `kind` picks the brief and the schema."""

    role: str
    kind: str
    part: int = 0  # which piece of a split diff or scope, from 0
    again: bool = False  # the one follow-up: missing files supplied, or quotes to correct

    @property
    def seat(self) -> str:
        """Unique within one visit to a stage."""
        part = f"#{self.part + 1}" if self.part else ""
        return (
            self.role + part + ("+" if self.again else "") + ("?" if self.kind == "clarify" else "")
        )


class Answer(NamedTuple):
    call: Call
    body: Json
    by: Json  # link, model, seconds, tokens_in, tokens_out, estimated, attested, dropped
    at: float


class Work(NamedTuple):
    """Something that code does without a model. Its result is a dict of facts."""

    name: str


class Ask(NamedTuple):
    """A decision that only the user can make."""

    key: str
    text: str
    choices: tuple[str, ...]
    unattended: str = ""  # the refusal that a script gets; without one, the run waits


class Edit(NamedTuple):
    """Phase 2: somebody outside edits the project."""

    id: str


class Move(NamedTuple):
    signal: Signal
    detail: Json


Task = Union[Call, Work, Ask, Edit]
Todo = Union[Move, list[Task]]


class Undecided(Exception):  # noqa: N818
    """Raised by work that cannot go on until the user has answered."""

    def __init__(self, ask: Ask) -> None:
        super().__init__(ask.text)
        self.ask = ask


def move(signal: Signal, **detail: Any) -> Move:
    return Move(signal, detail)
