"""The loop: ask the pipeline what is next, start it, and wait until the caller is needed."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from ensembra.cancel import Cancel
from ensembra.conductor import progress as narration
from ensembra.conductor import replies
from ensembra.conductor.calls import budget, chain
from ensembra.conductor.calls.tickets import Seats
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import plan_file
from ensembra.conductor.jobs.registry import WORK
from ensembra.errors import Interrupted
from ensembra.json_schema import Json
from ensembra.pipeline import flow
from ensembra.pipeline.fold import BACKGROUND_WORK, IllegalEvent
from ensembra.pipeline.model.steps import Ask, Call, Move, Task, Undecided, Work
from ensembra.pipeline.model.table import Stage
from ensembra.store.files import Lock

MAX_CALLS_AT_ONCE = 12
UNCLAIMED_SECONDS = 4
# When some seats are still with a provider, this long lets the others' tickets go out in one dispatch.
GATHERING_SECONDS = 0.5
WATCH_SECONDS = 0.5
POLL_SECONDS = 0.1  # for what another process appends; our own events wake the loop at once


class Driver:
    def __init__(self, run: Run) -> None:
        self.run, self.seats = run, Seats(run)
        self._jobs: dict[tuple[int, Task], Cancel] = {}
        self._lease = Lock(
            run.journal.file("drive.lock")
        )  # so that two processes never pay for one call
        self._driving = self._watching = False
        self._error: Exception | None = None
        self._told = len(run.state.events)

    def advance(self, seconds: float, cancel: Cancel, progress: Callable[[str], None]) -> Json:
        """Does all that can be done without the caller, and returns the step that needs it."""
        run, began = self.run, time.monotonic()
        said: list[Json] = []
        with run.changed:
            self._driving, self._error = True, None
            while True:
                self.pump()
                news, self._told = run.state.events[self._told :], len(run.state.events)
                said += news
                for line in narration.lines(run.state, news):
                    progress(line)
                if self._error and not self._calling():
                    raise self._error
                waited = time.monotonic() - began
                step = self._step(waited) or (replies.wait() if waited > seconds else None)
                if step:
                    return replies.told(run.state, step, said if run.hosted else [])
                if cancel.is_set:
                    self.interrupt()
                    raise Interrupted
                run.changed.wait(POLL_SECONDS)

    def _calling(self) -> bool:
        return any(isinstance(task, Call) for _, task in self._jobs)

    def _step(self, waited: float) -> Json | None:
        run, state = self.run, self.run.state
        if state.stage is Stage.DONE:
            return replies.done(run)
        if (
            self._jobs and not run.hosted
        ):  # the process is about to exit, and would take them with it
            return None
        idle = self.seats.idle() if run.hosted else self.seats.open()
        new = [ticket for ticket in idle if self.seats.is_new(ticket)]
        if new and self._calling() and abs(time.time() - new[-1].at) < GATHERING_SECONDS:
            return None
        if state.question and not (new and run.hosted):
            return replies.ask(state.question)
        if idle and (not run.hosted or waited > UNCLAIMED_SECONDS):
            return replies.dispatch(self.seats.hand_out(idle))
        if new:
            return replies.dispatch(self.seats.hand_out(new))
        if not self._jobs and {ticket.model for ticket in self.seats.open()} == {chain.HAND}:
            return replies.by_hand(self.seats.open())
        if state.stage is not Stage.EXECUTE:
            return None
        plan_file.take_edits(run)
        return replies.execute(run)

    def pump(self) -> None:
        """Makes every move that is due and starts every task that is not under way. Never waits."""
        run = self.run
        with run.changed:
            leased = self._driving and self._lease.acquire(wait=False)
            try:
                run.journal.refresh()
                self.seats.expire()
                if leased and "setup" in run.state.facts and not run.state.ending:
                    budget.notice(run)
                while leased and not self._error and not run.state.question:
                    step = flow.todo(run.state)
                    if not isinstance(step, Move):
                        self._start(step)
                        break
                    run.move(step)
            except IllegalEvent:  # another process got there first; the next look sees what it did
                pass
            except Exception as error:
                self._error = error
            self._drop_outdated()
            if not self._jobs:
                self._lease.release()

    def _start(self, tasks: list[Task]) -> None:
        visit = self.run.state.visit
        for task in tasks:
            key = (
                -1 if isinstance(task, Work) and task.name in BACKGROUND_WORK else visit.index,
                task,
            )
            if isinstance(task, Ask):
                self._ask(task, visit.index)
            elif isinstance(task, (Call, Work)) and key not in self._jobs:
                if isinstance(task, Call) and (task.seat in visit.tickets or self._crowded()):
                    continue
                self._jobs[key] = Cancel()
                if not self._watching:
                    self._watching = True
                    threading.Thread(target=self._watch, daemon=True).start()
                threading.Thread(target=self._perform, args=(key, visit.index), daemon=True).start()

    def _watch(self) -> None:
        """Between two tool calls, another process may end the run that our jobs are for, and wait for the lease."""
        with self.run.changed:
            while self._jobs:
                if not self.run.changed.wait(WATCH_SECONDS):
                    self.pump()
            self._watching = False

    def _crowded(self) -> bool:
        return len(self._jobs) + len(self.seats.open()) >= MAX_CALLS_AT_ONCE

    def _ask(self, ask: Ask, visit: int) -> None:
        with self.run.changed:
            if not self.run.state.question and ask.key not in self.run.state.decisions:
                self.run.record("asked", visit, **ask._asdict())

    def _perform(self, key: tuple[int, Task], visit: int) -> None:
        run, task, cancel = self.run, key[1], self._jobs[key]
        try:
            try:
                if isinstance(task, Call):
                    chain.perform(run, task, visit, cancel)
                elif isinstance(task, Work):
                    run.record("worked", visit, name=task.name, facts=WORK[task.name](run, cancel))
            except Undecided as waiting:
                self._ask(waiting.ask, visit)
        except (Interrupted, IllegalEvent):  # stopped, or no longer wanted
            pass
        except Exception as error:
            self._error = error
        with run.changed:
            del self._jobs[key]
            self.pump()
            run.changed.notify_all()

    def _drop_outdated(self) -> None:
        state = self.run.state
        for (visit, _), cancel in self._jobs.items():
            if state.ending if visit < 0 else visit != state.visit.index:
                cancel.set()

    def interrupt(self) -> None:
        """Closes sockets and ends child processes. The next `advance` takes up what was left."""
        with self.run.changed:
            self._driving = False
            for cancel in self._jobs.values():
                cancel.set()
