"""A run as its journal describes it: the visits to each stage, and what was learned in each."""

from __future__ import annotations

from typing import Any

from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import Answer, Ask, Call, Undecided
from ensembra.pipeline.model.table import Signal, Stage


class Ticket:
    """A seat that waits for a sub-agent or a person."""

    def __init__(self, code: str, call: Call, model: str, at: float) -> None:
        self.code, self.call, self.model, self.at = code, call, model, at
        self.claimed_at: float | None = None
        self.releases = 0


class Visit:
    """One stay in one stage. Answers, failures and tickets are keyed by `Call.seat`."""

    def __init__(self, index: int, stage: Stage, via: Signal, detail: Json, at: float) -> None:
        self.index, self.stage, self.via, self.detail, self.at = index, stage, via, detail, at
        self.facts: dict[str, Json] = {}
        self.answers: dict[str, Answer] = {}
        self.failures: dict[str, str] = {}
        self.tickets: dict[str, Ticket] = {}

    def settled(self, call: Call) -> bool:
        return call.seat in self.answers or call.seat in self.failures

    def pending(self, calls: list[Call]) -> list[Any]:
        return [call for call in calls if not self.settled(call)]

    def body(self, call: Call) -> Json | None:
        answer = self.answers.get(call.seat)
        return answer.body if answer else None


class State:
    def __init__(self, opened: Json) -> None:
        self.id: str = opened["run"]
        self.request: str = opened["request"]
        self.options: Json = opened["options"]
        self.events = [opened]
        self.visits = [Visit(0, Stage.SETUP, Signal.NEXT, {}, opened["at"])]
        self.facts: dict[str, Json] = {}  # the latest result of each kind of work
        self.decisions: dict[str, Json] = {}  # by question key: choice, note
        self.question: Ask | None = None
        self.plan: Json | None = None  # text, files, criteria, by, and the visit that set it

    @property
    def visit(self) -> Visit:
        return self.visits[-1]

    @property
    def stage(self) -> Stage:
        return self.visit.stage

    @property
    def settings(self) -> Json:
        settings: Json = self.facts["setup"]["settings"]
        return settings

    @property
    def preset(self) -> Json:
        """Empty until triage has ended, and for a question to one role."""
        preset: Json = self.facts.get("team", {}).get("preset", {})
        return preset

    @property
    def mode(self) -> str:
        return "consult" if "role" in self.options else str(self.preset.get("mode", ""))

    @property
    def depth(self) -> str:
        return str(self.facts.get("team", {}).get("depth", "standard"))

    @property
    def ending(self) -> Visit | None:
        """The visit to Document that closes the run. Its detail has the `reason` and any open `blockers`."""
        return self.last(Stage.DOCUMENT) if self.stage in (Stage.DOCUMENT, Stage.DONE) else None

    @property
    def outcome(self) -> str | None:
        return self.ending.via.value if self.ending else None

    @property
    def since(self) -> str | None:
        """What has become of a finished run's edits."""
        topics = (event["topic"] for event in reversed(self.events) if event["kind"] == "noted")
        return next(filter(None, map({"undo": "undone", "publish": "published"}.get, topics)), None)

    def all(self, *stages: Stage) -> list[Visit]:
        return [visit for visit in self.visits if visit.stage in stages]

    def last(self, *stages: Stage) -> Visit | None:
        return next((visit for visit in reversed(self.visits) if visit.stage in stages), None)

    def choice(self, key: str) -> str | None:
        return self.decisions.get(key, {}).get("choice")

    def decided(self, ask: Ask) -> str:
        """The user's choice. Raises `Undecided` until there is one."""
        choice = self.choice(ask.key)
        if choice is None:
            raise Undecided(ask)
        return choice
