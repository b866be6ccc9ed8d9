"""The events of a journal. A run's state is the fold of them, in order."""

# Annotations are not deferred here: TypedDict would compile each one when the file is loaded.
from collections.abc import Mapping
from typing import Literal, Optional, TypedDict, Union

from ensembra.pipeline.model.facts import PrepareFacts, WorkName
from ensembra.pipeline.model.records import By, Detail, Options, WrittenPlan
from ensembra.pipeline.model.steps import KindName

StoredCall = tuple[str, KindName, int, bool]  # the fields of a `Call`
Topic = Literal[
    "budget",
    "cleaning",
    "estimate",
    "handover",
    "lessons",
    "link",
    "parallel",
    "publish",
    "reports",
    "review",
    "skipped",
    "stop",
    "trust",
    "undo",
]


class _Stamped(TypedDict, total=False):
    """The journal adds these to whatever is appended."""

    at: float
    visit: int  # the index of the visit that the event belongs to


class Opened(_Stamped):
    """The first event of every journal."""

    kind: Literal["opened"]
    format: int
    run: str
    request: str
    options: Options


class Moved(_Stamped):
    """The run took a transition of the table, and so began a new visit."""

    kind: Literal["moved"]
    signal: str  # the value of a `Signal`
    detail: Detail


class Worked(_Stamped):
    """A piece of work without a model has ended."""

    kind: Literal["worked"]
    name: WorkName
    facts: Mapping[str, object]  # read them through `Visit.facts`, where each has its type


class Planned(_Stamped):
    """The plan was written, or has changed."""

    kind: Literal["planned"]
    plan: WrittenPlan


class SetAside(_Stamped):
    kind: Literal["set_aside"]
    tree: str  # the working files at that moment


class TakenUp(_Stamped):
    kind: Literal["taken_up"]
    prepare: Optional[PrepareFacts]  # the run's start, with what has changed meanwhile


class _Advised(_Stamped, total=False):
    advice: str  # earlier releases recorded none


class Asked(_Advised):
    kind: Literal["asked"]
    key: str
    text: str
    choices: list[str]
    unattended: str


class _Unattended(_Stamped, total=False):
    unattended: bool  # nobody was there, so the choice is not the user's


class Decided(_Unattended):
    kind: Literal["decided"]
    key: str
    choice: str
    note: str


class Ticketed(_Stamped):
    """A call waits for a sub-agent or a person."""

    kind: Literal["ticketed"]
    call: StoredCall
    ticket: str
    model: str


class Claimed(_Stamped):
    """Somebody has read a ticket's brief."""

    kind: Literal["claimed"]
    call: StoredCall


class ProbeTried(_Stamped):
    """Whoever holds a ticket has tried a probe before answering."""

    kind: Literal["probed"]
    call: StoredCall


class Released(_Stamped):
    """Whoever claimed a ticket has gone without answering."""

    kind: Literal["released"]
    call: StoredCall
    reason: str


class Tried(_Stamped):
    """One attempt at a call, through one link, brought no answer."""

    kind: Literal["tried"]
    call: StoredCall
    link: str
    fault: str
    by: By
    repair: str  # what was wrong with the answer, if the next attempt should be told
    gave_up: bool  # whether the link is done with this call


class Answered(_Stamped):
    kind: Literal["answered"]
    call: StoredCall
    body: Mapping[str, object]
    by: By


class Used(_Stamped):
    """The host's transcript tells what a sub-agent has used in all, whether it answered or not.

    It belongs to the visit of the agent's ticket, and can come at any time after that.
    """

    kind: Literal["used"]
    call: StoredCall
    by: By


class Failed(_Stamped):
    """No link of its chain answered a call."""

    kind: Literal["failed"]
    call: StoredCall
    reason: str


class Noted(_Stamped):
    """The user was told something."""

    kind: Literal["noted"]
    topic: Topic
    text: str


CallEvent = Union[Ticketed, Claimed, ProbeTried, Released, Tried, Answered, Used, Failed]
Event = Union[Opened, Moved, Worked, Planned, SetAside, TakenUp, Asked, Decided, Noted, CallEvent]
