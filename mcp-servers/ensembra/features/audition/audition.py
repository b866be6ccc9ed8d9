"""Puts each model that can be reached in each auditor's seat, on the seeded-defect cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from ensembra.cancel import Cancel
from ensembra.conductor.calls import budget
from ensembra.conductor.calls.briefs import brief
from ensembra.conductor.calls.check_answer import check_answer
from ensembra.conductor.calls.kinds.table import answer_schema
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError, unknown
from ensembra.features.audition import cases, recommend, score
from ensembra.features.audition.recommend import SEATS, Hearing, Model
from ensembra.features.audition.scratch_review import held_at_audit
from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.model.records import By
from ensembra.pipeline.model.steps import Call, Undecided
from ensembra.sections import Section
from ensembra.store.config import grants, settings
from ensembra.store.project import Project
from ensembra.store.runs import daily_usage
from ensembra.transports.core.link import Fault, Request, some_of
from ensembra.transports.providers.gemini_models import LADDER
from ensembra.transports.router import Router

LINKS = ("gemini", "ollama", "openai")  # those on which a seat can name its model
MIN_PAIRS = 2  # for each seat, before the calls go to one more model that the user did not name
MAX_OUTAGES = 2


class _NoCallsLeft(Exception):  # noqa: N818
    pass


class Audition:
    def __init__(
        self, folder: str, seats: Sequence[str], limit: int, progress: Callable[[str], None]
    ) -> None:
        self._project, self._limit, self._progress = Project(folder), limit, progress
        self._settings = settings.in_force(self._project)
        self._usual = Router(self._settings, self._allowed)
        self._seats = [seat for seat in SEATS if seat in seats or not seats]
        self._hearings: list[Hearing] = []
        self._notes: list[str] = []
        self._calls = 0
        self._runs: dict[tuple[str, bool], Run] = {}
        self._scratch = ExitStack()

    def hold(self, named: Sequence[Model]) -> None:
        """Every model gets the same cases, as many as the calls allow."""
        calls, least = self._limit, 2 * len(self._seats)
        if calls < least:
            raise EnsembraError(
                f"Each seat takes two calls. Give --calls {least} or more, or fewer seats with --seat."
            )
        models = self._reachable(list(dict.fromkeys(named)))
        room = calls // least if named else max(1, calls // (least * MIN_PAIRS))
        heard, rest = models[:room], list(map(str, models[room:]))
        if rest:
            self._notes.append(
                f"No calls were left for {some_of(rest)}. Raise --calls, or use --model."
            )
        programme = _programme(self._seats, calls // (least * len(heard)))
        self._progress(f"{2 * len(programme)} cases each for {', '.join(map(str, heard))}.")
        with self._scratch:
            try:
                for model in heard:  # one at a time, so that a local server loads each once
                    self._hear(model, programme)
            except Undecided as paused:
                self._notes.append(f"It stopped early, because {paused.ask.key} is used up.")
            except _NoCallsLeft:
                self._notes.append("It stopped early, because second tries used up the calls.")
            except KeyboardInterrupt:
                self._notes.append("It was stopped early.")

    def result(self) -> Json:
        chosen = {seat: recommend.best(self._hearings, seat) for seat in self._seats}
        changes = [
            recommend.changes(self._hearings, seat, self._holder(seat)) for seat in self._seats
        ]
        return {
            "hearings": [hearing.result() for hearing in self._hearings],
            "proposal": {seat: hearing and str(hearing.model) for seat, hearing in chosen.items()},
            "settings": {key: value for change in changes for key, value in change.items()},
            "calls": self._calls,
            "notes": self._notes,
        }

    def _holder(self, seat: str) -> Model | None:
        """Who answers for the seat today, if Claude could be put in its place."""
        link = next(
            (link for link in self._usual.providers(seat) if not self._usual.absent(link, seat)),
            None,
        )
        if link is None or self._settings["profile"] == "local":
            return None
        return Model.named(link, self._usual.model(link, seat))

    def _router(self, model: Model) -> Router:
        chosen = {f"performers.{seat}.{model.link}_model": model.name for seat in self._seats}
        return Router({**self._settings, **chosen}, self._allowed)

    def _allowed(self) -> list[str]:
        return grants.allowed(self._project, grants.DESTINATIONS)

    def _reachable(self, named: list[Model]) -> list[Model]:
        for model in named:
            if model.link not in LINKS:
                raise unknown("provider", model.link, LINKS)
        models = []
        for model in named or [model for link in LINKS for model in self._offered(link)]:
            reason = self._router(model).absent(model.link, self._seats[0])
            if reason:
                self._notes.append(f"{model} was skipped: {reason}")
            else:
                models.append(model)
        if not models:
            raise EnsembraError(
                f"There is no model to audition. {'; '.join(self._notes)}. See `ensembra doctor`."
            )
        places = Counter[
            str
        ]()  # providers take turns, so that one long list does not use up the calls
        return sorted(models, key=lambda model: _counted(places, model.link))

    def _offered(self, link: str) -> list[Model]:
        """The model in use comes first, and then those that a run would step down to."""
        try:
            models = [Model.named(link, name) for name in self._usual.models(link)]
        except Fault as fault:
            self._notes.append(f"{link} was skipped: {fault}")
            return []
        in_use = {Model.named(link, self._usual.model(link, seat)) for seat in self._seats}
        return sorted(models, key=lambda model: (model not in in_use, model.name not in LADDER))

    def _hear(
        self, model: Model, programme: list[tuple[str, tuple[cases.Case, cases.Case]]]
    ) -> None:
        router, hearings = self._router(model), {seat: Hearing(model, seat) for seat in self._seats}
        self._hearings += hearings.values()
        outages = 0
        for seat, pair in programme:
            marks = []
            for case in pair:
                mark = self._marked(router, hearings[seat], case)
                outages = 0 if mark else outages + 1
                if outages == MAX_OUTAGES:
                    self._notes.append(f"{model} stopped answering: {hearings[seat].fault}")
                    return
                marks += [mark] if mark else []
            if len(marks) == len(
                pair
            ):  # one twin alone says nothing: blocking or passing everything gets it right
                hearings[seat].pairs.append(marks)
                right = all(mark.right for mark in marks)
                self._progress(
                    f"{model} as {seat}, {pair[0].name}: {'right' if right else 'wrong'}"
                )

    def _marked(self, router: Router, hearing: Hearing, case: cases.Case) -> score.Mark | None:
        """None for an outage, which says nothing about the model. A reply that cannot be used is a wrong one."""
        run, call, model = self._run(case), Call(hearing.seat, "audit"), hearing.model

        def admit() -> None:
            if self._calls >= self._limit:
                raise _NoCallsLeft
            budget.admit(run, call, model.link)

        def setback(fault: Fault) -> None:
            self._charge(hearing, fault.by)
            admit()

        admit()
        schema = answer_schema(run.state, call)
        accept = partial(check_answer, run, schema)
        # The model is named in the request, or another could stand in for it and be marked in its place.
        request = Request(
            call.role, False, _brief(run, call, case), schema, accept, setback, model=model.name
        )
        try:
            body, by = router.call(model.link, request, Cancel())
        except Fault as fault:
            hearing.fault = str(fault)
            self._charge(hearing, fault.by)
            spent = fault.by and usage.is_spending(fault.by)
            return score.Mark(case, score.UNREVIEWED) if spent else None
        self._charge(hearing, by)
        return score.of_answer(case, body)

    def _charge(self, hearing: Hearing, by: By | None) -> None:
        if by and usage.is_spending(by):
            daily_usage.add(by)
            self._calls += 1
            hearing.seconds += by["seconds"]

    def _run(self, case: cases.Case) -> Run:
        if (case.name, case.seeded) not in self._runs:
            # The day's budgets hold. A run's are for the user's work, and the limit on calls stands in for them.
            limits = {
                key: value for key, value in self._settings.items() if key.startswith("budget.day.")
            }
            limits.update({key: 0 for key in self._settings if key.startswith("budget.run.")})
            self._runs[case.name, case.seeded] = self._scratch.enter_context(
                held_at_audit(case, limits)
            )
        return self._runs[case.name, case.seeded]


def _brief(run: Run, call: Call, case: cases.Case) -> list[Section]:
    """The model is on trial, and not the scan: both twins come with the file that it takes to tell them apart."""
    *shared, role, task = brief(run, call)
    return [*shared, Section(case.needs, case.after.get(case.needs, "")), role, task]


def _counted(counter: Counter[str], name: str) -> int:
    counter[name] += 1
    return counter[name]


def _programme(seats: list[str], rounds: int) -> list[tuple[str, tuple[cases.Case, cases.Case]]]:
    """In each round every seat gets one pair, of the kind and the language that it has seen least."""
    left, programme = cases.pairs(), []
    seen = Counter[str]()
    for seat in seats * min(rounds, len(left)):
        own = [pair for pair in left if pair[0].kind in SEATS[seat]]
        if own:
            pair = min(
                own,
                key=lambda p: (seen[p[0].kind], seen[seat + p[0].language], seen[p[0].language]),
            )
            seen.update([pair[0].kind, seat + pair[0].language, pair[0].language])
            left.remove(pair)
            programme.append((seat, pair))
    return programme
