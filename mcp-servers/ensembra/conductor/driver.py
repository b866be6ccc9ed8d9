"""The loop: ask the pipeline what is next, start it, and wait until the caller is needed.

`advance` waits, `pump` moves the run on, and each task has a thread that pumps when it ends.
Three things hold throughout:

- The state is read and changed only under `run.changed`, and only by appending to the journal.
- Only the process that holds the lease starts tasks, so that no call is paid for twice.
- A task belongs to the visit that started it. Once the run has moved on, the task is cancelled and
  the fold refuses its result.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.conductor import progress, replies
from ensembra.conductor.calls import budget, chain, forecast
from ensembra.conductor.calls.tickets import Tickets
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import parallel, plan_file
from ensembra.conductor.jobs.registry import WORK
from ensembra.conductor.replies import Reply
from ensembra.errors import Interrupted
from ensembra.pipeline import flow
from ensembra.pipeline.audit import stages
from ensembra.pipeline.fold import BACKGROUND_WORK, IllegalEvent
from ensembra.pipeline.model.events import Asked, Event
from ensembra.pipeline.model.state import Ticket
from ensembra.pipeline.model.steps import Ask, Call, Move, Task, Undecided, Work
from ensembra.pipeline.model.table import Stage
from ensembra.providers import HAND
from ensembra.store.files import Lock

MAX_CALLS_AT_ONCE = 12
UNCLAIMED_SECONDS = 4
LATE_AGENT_SECONDS = 15  # for which an agent that is held back waits for earlier ones to be started
# While some seats are with a provider, this long lets the others' tickets go out in one dispatch.
GATHERING_SECONDS = 0.5
# A check that is running is shown after the first of these, and then at the second's pace.
FIRST_ACTIVITY_SECONDS = 1
ACTIVITY_SECONDS = 5
WATCH_SECONDS = 0.5
POLL_SECONDS = 0.1  # for what another process appends; our own events wake the loop at once


class _Job(NamedTuple):
    task: Call | Work
    visit: int | None  # None for work that outlives its stage


class Driver:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.tickets = Tickets(run)
        self._jobs: dict[_Job, Cancel] = {}
        self._lease = Lock(run.journal.file("drive.lock"))
        self._awaited: list[str] = []  # the roles whose agents the host is holding back
        self._is_driving = False
        self._is_watching = False
        self._error: Exception | None = None
        self._events_told = len(run.state.events)
        self._activity_due = 0.0

    def advance(self, seconds: float, cancel: Cancel, show: Callable[[str], None]) -> Reply:
        """Does all that can be done without the caller, and returns the step that needs it."""
        run = self.run
        began = time.monotonic()
        news: list[Event] = []
        with run.changed:
            self._is_driving = True
            self._error = None
            while True:
                self.pump()
                news += self._show_progress(show)
                if self._error and not self._is_calling():
                    raise self._error
                waited = time.monotonic() - began
                reply = self._reply(waited)
                if reply is None and waited > seconds:
                    reply = replies.wait(f"{run.activity or 'Still working'}.")
                if reply:
                    return replies.with_news(run.state, reply, news if run.hosted else [])
                if cancel.is_set:
                    self.interrupt()
                    raise Interrupted
                run.changed.wait(POLL_SECONDS)

    def wait_for_seat(
        self, role: str, may_wait: Callable[[], bool], cancel: Cancel
    ) -> Ticket | None:
        """Returns the role's next ticket, or None once the run needs something else first."""
        run = self.run
        all_held_at = time.monotonic()
        with run.changed:
            self._awaited.append(role)
            try:
                while not cancel.is_set and may_wait():
                    self.pump()
                    idle = self.tickets.idle()
                    own = [ticket for ticket in idle if ticket.call.role == role]
                    if own:
                        self.tickets.hand_out(own[:1])  # or `advance` would do so at once
                        return own[0]
                    if not idle:
                        all_held_at = time.monotonic()
                    is_stuck = time.monotonic() - all_held_at > LATE_AGENT_SECONDS
                    if is_stuck or self._needs_the_caller(idle):
                        break
                    run.changed.wait(POLL_SECONDS)
                if cancel.is_set:
                    self.interrupt()
                return None
            finally:
                self._awaited.remove(role)

    def _needs_the_caller(self, idle: list[Ticket]) -> bool:
        state = self.run.state
        if self._error or not self._is_driving or state.question or state.aside:
            return True
        if state.stage in (Stage.EXECUTE, Stage.DONE):
            return True
        if any(ticket.model == HAND for ticket in self.tickets.open()):
            return True
        new = filter(self.tickets.is_new, idle)
        return any(ticket.call.role not in self._awaited for ticket in new)

    def _show_progress(self, show: Callable[[str], None]) -> list[Event]:
        """Shows the events that the caller has not been told of, and returns them."""
        state = self.run.state
        news = state.events[self._events_told :]
        self._events_told = len(state.events)
        for line in progress.lines(state, news):
            show(line)
        activity = self.run.activity
        if not activity:
            self._activity_due = time.monotonic() + FIRST_ACTIVITY_SECONDS
        elif time.monotonic() >= self._activity_due:
            self._activity_due = time.monotonic() + ACTIVITY_SECONDS
            show(f"{activity}.")
        return news

    def _is_calling(self) -> bool:
        return any(isinstance(job.task, Call) for job in self._jobs)

    def _reply(self, waited: float) -> Reply | None:
        """Returns the step that needs the caller now, or None if it is better to wait."""
        run = self.run
        if run.state.stage is Stage.DONE:
            parallel.tidy(run)
            return replies.done(run)
        if run.state.aside:
            return replies.set_aside(run.state)
        reply = self._reply_to_host(waited) if run.hosted else self._reply_to_terminal()
        is_held_back = self._jobs and not run.hosted
        if reply is None and run.state.stage is Stage.EXECUTE and not is_held_back:
            return self._open_execute()
        return reply

    def _reply_to_terminal(self) -> Reply | None:
        if self._jobs:  # the process would exit, and take them with it
            return None
        if self.run.state.question:
            return replies.ask(self.run.state.question)
        waiting = self.tickets.open()
        return replies.dispatch(self.tickets.hand_out(waiting)) if waiting else None

    def _reply_to_host(self, waited: float) -> Reply | None:
        idle = [ticket for ticket in self.tickets.idle() if ticket.call.role not in self._awaited]
        new = list(filter(self.tickets.is_new, idle))
        if new and self._is_calling() and abs(time.time() - new[-1].at) < GATHERING_SECONDS:
            return None
        if self.run.state.question and not new:  # new agents can work while the user thinks
            return replies.ask(self.run.state.question)
        if idle and waited > UNCLAIMED_SECONDS:  # the main model never started their agents
            return replies.dispatch(self.tickets.hand_out(idle))
        if new:
            return replies.dispatch(self.tickets.hand_out(new))
        waiting = self.tickets.open()
        if not self._jobs and {ticket.model for ticket in waiting} == {HAND}:
            return replies.by_hand(waiting)
        return None

    def _open_execute(self) -> Reply:
        run = self.run
        plan_file.take_edits(run)
        if run.state.options.get("parallel") and stages.edit_id(run.state) == "e1":
            parallel.split_once(run)
            parallel.tidy(run)
        return replies.execute(run)

    def pump(self) -> None:
        """Makes every move that is due and starts every task that is not under way. Never waits."""
        run = self.run
        with run.changed:
            has_lease = self._is_driving and self._lease.acquire(wait=False)
            try:
                run.journal.refresh()
                self.tickets.release_overdue()
                if has_lease:
                    self._move_on()
            except IllegalEvent:  # another process got there first; the next look sees what it did
                pass
            except Exception as error:
                self._error = error
            self._cancel_outdated_jobs()
            if not self._jobs:
                self._lease.release()

    def _move_on(self) -> None:
        run = self.run
        if "setup" in run.state.facts and not run.state.ending:
            budget.warn_if_low(run)
        while not self._error and not run.state.question:
            step = flow.todo(run.state)
            if not isinstance(step, Move):
                for task in step:
                    self._start(task)
                return
            run.move(step)
            forecast.announce_when_due(run)

    def _start(self, task: Task) -> None:
        visit = self.run.state.visit
        if isinstance(task, Ask):
            self._ask(task, visit.index)
        elif isinstance(task, Work):
            self._launch(_Job(task, None if task.name in BACKGROUND_WORK else visit.index))
        elif isinstance(task, Call) and task not in visit.tickets and not self._is_crowded():
            self._launch(_Job(task, visit.index))

    def _launch(self, job: _Job) -> None:
        if job in self._jobs:
            return
        self._jobs[job] = Cancel()
        if not self._is_watching:
            self._is_watching = True
            threading.Thread(target=self._watch, daemon=True).start()
        visit = self.run.state.visit.index
        threading.Thread(target=self._perform, args=(job, visit), daemon=True).start()

    def _watch(self) -> None:
        """Pumps between two tool calls, when another process may end the run or want the lease."""
        with self.run.changed:
            while self._jobs:
                if not self.run.changed.wait(WATCH_SECONDS):
                    self.pump()
            self._is_watching = False

    def _is_crowded(self) -> bool:
        return len(self._jobs) + len(self.tickets.open()) >= MAX_CALLS_AT_ONCE

    def _ask(self, ask: Ask, visit: int | None) -> None:
        run = self.run
        asked: Asked = {
            "kind": "asked",
            "key": ask.key,
            "text": ask.text,
            "choices": list(ask.choices),
            "unattended": ask.unattended,
            "advice": ask.advice,
        }
        with run.changed:
            if not run.state.question and ask.key not in run.state.decisions:
                run.record(asked, visit)

    def _perform(self, job: _Job, visit: int) -> None:
        try:
            self._do_or_ask(job, visit, self._jobs[job])
        except (Interrupted, IllegalEvent):  # stopped, or no longer wanted
            pass
        except Exception as error:
            self._error = error
        with self.run.changed:
            del self._jobs[job]
            self.pump()
            self.run.changed.notify_all()

    def _do_or_ask(self, job: _Job, visit: int, cancel: Cancel) -> None:
        run = self.run
        task = job.task
        try:
            if isinstance(task, Call):
                chain.perform(run, task, visit, cancel)
            else:
                facts = WORK[task.name](run, cancel)
                run.record({"kind": "worked", "name": task.name, "facts": facts}, visit)
        except Undecided as waiting:
            self._ask(waiting.ask, job.visit)

    def _cancel_outdated_jobs(self) -> None:
        state = self.run.state
        for job, cancel in self._jobs.items():
            is_wanted = not state.ending if job.visit is None else job.visit == state.visit.index
            if state.aside or not is_wanted:
                cancel.set()

    def interrupt(self) -> None:
        """Closes sockets and ends child processes. The next `advance` takes up what was left."""
        with self.run.changed:
            self._is_driving = False
            for cancel in self._jobs.values():
                cancel.set()
