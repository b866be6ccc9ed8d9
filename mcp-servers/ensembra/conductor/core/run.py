"""One open run: its journal, and what all of its work shares."""

from __future__ import annotations

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Move
from ensembra.pipeline.model.table import Stage
from ensembra.store.config import grants
from ensembra.store.runs import backup, daily_usage
from ensembra.store.runs.journal import Journal

if TYPE_CHECKING:
    from ensembra.transports.router import Router


class Run:
    def __init__(self, journal: Journal, hosted: bool) -> None:
        """`hosted` means that Claude Code is there to start sub-agents."""
        journal.require_genuine()
        self.journal, self.project, self.hosted = journal, journal.project, hosted
        self.changed = threading.Condition()  # guards the state; notified at each event
        self.admitted: dict[
            int, dict[str, str]
        ] = {}  # by visit and seat, the link that a budget let it use
        self._router: Router | None = None

    @property
    def state(self) -> State:
        return self.journal.state

    def record(self, kind: str, visit: int | None = None, **fields: Any) -> None:
        """Work that took time passes the visit it was begun in, and is refused if the run has moved on."""
        with self.changed:
            self.journal.append(
                kind, visit=self.state.visit.index if visit is None else visit, **fields
            )
            (backup.keep if self.state.stage is Stage.EXECUTE else backup.drop)(
                self.project, self.state.id
            )
            if usage.is_spending(fields.get("by", {})):
                daily_usage.add(fields["by"])
            self.changed.notify_all()

    def move(self, step: Move) -> None:
        self.record("moved", signal=step.signal.value, detail=step.detail)

    def note(self, topic: str, text: str) -> None:
        """Tells the user something, once, and keeps it for the report."""
        with self.changed:
            if not any(
                event["kind"] == "noted" and event["text"] == text for event in self.state.events
            ):
                self.record("noted", topic=topic, text=text)

    @cached_property
    def roles(self) -> dict[str, Json]:
        """The prompts as they were when the run started."""
        roles: dict[str, Json] = self.journal.get(self.state.facts["setup"]["roles"])
        return roles

    @cached_property
    def presets(self) -> dict[str, Json]:
        presets: dict[str, Json] = self.journal.get(self.state.facts["setup"]["presets"])
        return presets

    @property
    def router(self) -> Router:
        """One for the run, so that its seats share what it learns about each provider."""
        with self.changed:
            self._router = self._router or self.new_router(self.state.settings)
            return self._router

    def new_router(self, settings: Json) -> Router:
        from ensembra.transports.router import Router

        self._router = Router(settings, lambda: grants.allowed(self.project, grants.DESTINATIONS))
        return self._router
