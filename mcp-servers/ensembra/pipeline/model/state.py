"""A run as its journal describes it: the visits to each stage, and what was learned in each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from ensembra.pipeline.model import modes
from ensembra.pipeline.model.steps import Answer, Ask, Call, KindName, Task, Undecided
from ensembra.pipeline.model.table import Signal, Stage

if TYPE_CHECKING:  # building the records' classes would slow the start of every command
    from ensembra.json_schema import Json
    from ensembra.pipeline.model.events import Decided, Event, Opened
    from ensembra.pipeline.model.facts import Facts
    from ensembra.pipeline.model.records import Depth, Detail, Plan, Preset

_NO_PRESET: Preset = {
    "name": "",
    "description": "",
    "mode": "undecided",
    "seats": [],
    "rounds": [],
    "auditors": [],
    "documents": [],
    "checks": [],
    "approve": [],
    "prove": False,
    "riskiest_first": False,
    "private": False,
}


class Ticket:
    """A call that waits for a sub-agent or a person."""

    def __init__(self, id: str, call: Call, model: str, at: float) -> None:
        self.id = id
        self.call = call
        self.model = model
        self.at = at
        self.claimed_at: float | None = None
        self.releases = 0
        self.probes_tried = 0


class Visit:
    """One stay in one stage, which the move `via` began and handed its `detail` to."""

    def __init__(self, index: int, stage: Stage, via: Signal, detail: Detail, at: float) -> None:
        self.index = index
        self.stage = stage
        self.via = via
        self.detail = detail
        self.at = at
        self.facts: Facts = {}
        self.answers: dict[Call, Answer] = {}
        self.failures: dict[Call, str] = {}
        self.tickets: dict[Call, Ticket] = {}

    def is_settled(self, call: Call) -> bool:
        return call in self.answers or call in self.failures

    def pending(self, calls: Iterable[Call]) -> list[Task]:
        return [call for call in calls if not self.is_settled(call)]

    def answers_of(self, *kinds: KindName) -> list[Answer]:
        """Returns the answers to calls of these kinds. A role may make several kinds in a visit."""
        return [answer for call, answer in self.answers.items() if call.kind in kinds]


class State:
    def __init__(self, opened: Opened) -> None:
        self.id = opened["run"]
        self.request = opened["request"]
        self.options = opened["options"]
        self.events: list[Event] = [opened]
        self.aside: str | None = None  # while it is set aside, the working files at that moment
        self.visits = [Visit(0, Stage.SETUP, Signal.NEXT, {}, opened["at"])]
        self.facts: Facts = {}  # the latest result of each kind of work
        self.decisions: dict[str, Decided] = {}  # by the question's key
        self.question: Ask | None = None
        self.plan: Plan | None = None

    @property
    def visit(self) -> Visit:
        return self.visits[-1]

    @property
    def stage(self) -> Stage:
        return self.visit.stage

    @property
    def settings(self) -> Json:
        return self.facts["setup"]["settings"]

    @property
    def has_team(self) -> bool:
        """Returns False until triage has ended, and for a run that turned out to need no team."""
        return self.preset is not _NO_PRESET

    @property
    def preset(self) -> Preset:
        """Returns the preset as it was seated. Without a team, it has no name and no seats."""
        team = self.facts.get("team")
        return team.get("preset", _NO_PRESET) if team else _NO_PRESET

    @property
    def mode(self) -> modes.Mode:
        if "role" in self.options:
            return modes.CONSULT
        return modes.MODES.get(self.preset["mode"], modes.UNDECIDED)

    @property
    def depth(self) -> Depth:
        team = self.facts.get("team")
        return team.get("depth", "standard") if team else "standard"

    @property
    def ending(self) -> Visit | None:
        """Returns the visit to Document that closes the run. Its detail says why it ended."""
        return self.last(Stage.DOCUMENT) if self.stage in (Stage.DOCUMENT, Stage.DONE) else None

    @property
    def outcome(self) -> str | None:
        return self.ending.via.value if self.ending else None

    @property
    def fate_of_edits(self) -> Literal["undone", "published"] | None:
        """Returns what the user last did with a finished run's edits."""
        for event in reversed(self.events):
            if event["kind"] == "noted" and event["topic"] == "undo":
                return "undone"
            if event["kind"] == "noted" and event["topic"] == "publish":
                return "published"
        return None

    def require_plan(self) -> Plan:
        """Returns the plan, in a stage that no run comes to without one."""
        assert self.plan is not None
        return self.plan

    def all(self, *stages: Stage) -> list[Visit]:
        return [visit for visit in self.visits if visit.stage in stages]

    def last(self, *stages: Stage) -> Visit | None:
        return next((visit for visit in reversed(self.visits) if visit.stage in stages), None)

    def before(self, visit: Visit) -> Visit:
        """Returns the visit whose move led to this one."""
        return self.visits[visit.index - 1]

    def choice(self, key: str) -> str | None:
        decision = self.decisions.get(key)
        return decision["choice"] if decision else None

    def require_choice(self, ask: Ask) -> str:
        """Returns the user's choice, and raises `Undecided` until there is one."""
        choice = self.choice(ask.key)
        if choice is None:
            raise Undecided(ask)
        return choice
