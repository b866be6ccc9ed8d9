"""One open run: its journal, and what all of its work shares."""

from __future__ import annotations

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.model.events import Event, Topic
from ensembra.pipeline.model.facts import Stored
from ensembra.pipeline.model.records import Preset, Role
from ensembra.pipeline.model.state import State, Ticket
from ensembra.pipeline.model.steps import Ask, Call, Move
from ensembra.pipeline.model.table import Stage
from ensembra.redact import redact
from ensembra.sections import Section
from ensembra.store.config import grants
from ensembra.store.runs import backup, daily_usage, migrations
from ensembra.store.runs.journal import Journal

if TYPE_CHECKING:
    from ensembra.transports.router import Router

ALLOW = "allow"
NOT_NOW = "not-now"
NEVER = "never"


class SubAgent:
    """One of the host's agents that has, or had, a ticket. Only this process knows of it."""

    def __init__(self, id: str, visit: int, ticket: Ticket, transcript: str, model: str) -> None:
        self.id = id
        self.visit = visit
        self.ticket = ticket
        self.transcript = transcript
        self.model = model
        self.releases_before = ticket.releases
        self.tool_use = ""  # its latest call of ours
        self.last_seen = (0, False)  # its transcript's size, and whether it had answered by then
        self.is_counted = False


class Run:
    def __init__(self, journal: Journal, hosted: bool) -> None:
        journal.require_genuine()
        migrations.add_missing_settings(journal.state)
        self.journal = journal
        self.project = journal.project
        self.hosted = hosted  # whether Claude Code is there to start sub-agents
        self.changed = threading.Condition()  # guards the state; notified at each event
        self.admitted: dict[int, dict[Call, str]] = {}  # by visit, the link each call may use
        self.sub_agents: dict[str, SubAgent] = {}  # by the host's id
        self.activity = ""  # what a check is doing now, for whoever waits
        self._router: Router | None = None

    @property
    def state(self) -> State:
        return self.journal.state

    def record(self, event: Event, visit: int | None = None) -> None:
        """Appends an event to the journal.

        Work that took time gives the visit it began in, and is refused if the run has moved on.
        """
        with self.changed:
            self.journal.append(event, self.state.visit.index if visit is None else visit)
            if self.state.stage is Stage.EXECUTE:
                backup.keep(self.project, self.state.id)
            else:
                backup.drop(self.project, self.state.id)
            spent = usage.spent_by(event)
            if spent:
                daily_usage.add(spent)
            self.changed.notify_all()

    def move(self, step: Move) -> None:
        self.record({"kind": "moved", "signal": step.signal.value, "detail": step.detail})

    def note(self, topic: Topic, text: str) -> None:
        """Tells the user something, once, and keeps it for the report."""
        with self.changed:
            told = [event["text"] for event in self.state.events if event["kind"] == "noted"]
            if redact(text) not in told:
                self.record({"kind": "noted", "topic": topic, "text": text})

    def ask_for_grant(
        self, kind: grants.GrantKind, names: list[str], question: str, advice: str
    ) -> bool:
        """Asks the user to allow these, and remembers a lasting answer for the project.

        Raises `Undecided` until the user has spoken. `advice` is for when nobody is there.
        """
        key = redact(f"{kind}:{' '.join(names)}")  # as the journal will hold it
        ask = Ask(key, question, (ALLOW, NOT_NOW, NEVER), NOT_NOW, advice)
        choice = self.state.require_choice(ask)
        if choice != NOT_NOW:
            for name in names:
                grants.record(self.project, kind, name, choice == ALLOW)
        return choice == ALLOW

    def sections(self, name: Stored) -> list[Section]:
        """Returns sections of a brief that were stored beside the journal."""
        return [Section(*row) for row in self.journal.get(name)]

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Returns the prompts as they were when the run started."""
        roles: dict[str, Role] = self.journal.get(self.state.facts["setup"]["roles"])
        return roles

    @cached_property
    def presets(self) -> dict[str, Preset]:
        """Returns the presets as they were when the run started, and so redacted."""
        stored = self.journal.get(self.state.facts["setup"]["presets"])
        return {name: migrations.upgrade_preset(preset) for name, preset in stored.items()}

    @property
    def router(self) -> Router:
        """Returns the run's one router, so that its seats share what it learns of each provider."""
        with self.changed:
            return self._router or self.start_router(self.state.settings)

    def start_router(self, settings: Json) -> Router:
        from ensembra.transports.router import Router  # here, since undo and publish need none

        self._router = Router.for_project(self.project, settings)
        return self._router
