"""Puts each model that can be reached in each auditor's seat, on the seeded-defect cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TypedDict

from ensembra.cancel import Cancel
from ensembra.conductor.calls import budget
from ensembra.conductor.calls.briefs import brief
from ensembra.conductor.calls.check_answer import check_answer
from ensembra.conductor.calls.kinds.table import answer_schema
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.features.audition import programme, recommend, score
from ensembra.features.audition.cases import Case
from ensembra.features.audition.models import Lineup, Model
from ensembra.features.audition.programme import CALLS_PER_PAIR, SEATS, Turn
from ensembra.features.audition.recommend import Hearing, HearingResult
from ensembra.features.audition.scratch_review import held_at_audit
from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.model.records import By
from ensembra.pipeline.model.steps import Call, Undecided
from ensembra.sections import Section
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project
from ensembra.store.runs import daily_usage
from ensembra.transports.core.link import Fault, Request, some_of
from ensembra.transports.router import Router

_FEWEST_ROUNDS = 2  # for each model, before the calls go to one more that the user did not name
_MOST_OUTAGES = 2  # in a row, at which a model is given up
_NO_LIMIT = 0  # as a budget


class AuditionResult(TypedDict):
    hearings: list[HearingResult]
    proposal: dict[str, str | None]  # by seat, the best of the fit models
    settings: dict[str, str]  # the changes that would follow the proposal
    calls: int
    notes: list[str]


class _NoCallsLeft(Exception):  # noqa: N818
    pass


class Audition:
    """Tries models in some seats, or with no `seats` in all, in at most `most_calls` calls."""

    def __init__(
        self, folder: str, seats: Sequence[str], most_calls: int, progress: Callable[[str], None]
    ) -> None:
        project = Project(folder)
        settings = Configuration(project).settings
        self._seats = [seat for seat in SEATS if seat in seats or not seats]
        self._lineup = Lineup(project, settings, self._seats)
        self._budgets = _budgets(settings)
        self._most_calls = most_calls
        self._progress = progress
        self._hearings: list[Hearing] = []
        self._notes: list[str] = []
        self._calls = 0
        self._reviews: dict[tuple[str, bool], Run] = {}  # by a case's name and whether it is seeded
        self._open_reviews = ExitStack()

    def hold(self, named: Sequence[Model]) -> None:
        """Gives every model the same cases, as many as the calls allow."""
        calls_per_round = CALLS_PER_PAIR * len(self._seats)
        rounds = self._most_calls // calls_per_round  # to share among the models
        if rounds < 1:
            raise EnsembraError(
                "too-few-calls",
                f"Each seat takes two calls. Give --calls {calls_per_round} or more, or fewer "
                "seats with --seat.",
            )
        models = self._choose_models(named, rounds)
        turns = programme.draw_up(self._seats, rounds // len(models))
        names = ", ".join(map(str, models))
        self._progress(f"{CALLS_PER_PAIR * len(turns)} cases each for {names}.")
        with self._open_reviews:
            try:
                for model in models:  # one at a time, so that a local server loads each once
                    self._hear(model, turns)
            except Undecided as paused:
                self._notes.append(f"It stopped early, because {paused.ask.key} is used up.")
            except _NoCallsLeft:
                self._notes.append("It stopped early, because second tries used up the calls.")
            except KeyboardInterrupt:
                self._notes.append("It was stopped early.")

    def result(self) -> AuditionResult:
        proposal = {}
        settings = {}
        for seat in self._seats:
            best = recommend.best_model(self._hearings, seat)
            proposal[seat] = str(best) if best else None
            holder = self._lineup.replaceable_holder(seat)
            settings.update(recommend.settings_for(self._hearings, seat, holder))
        return {
            "hearings": [hearing.result() for hearing in self._hearings],
            "proposal": proposal,
            "settings": settings,
            "calls": self._calls,
            "notes": self._lineup.skipped + self._notes,
        }

    def _choose_models(self, named: Sequence[Model], rounds: int) -> list[Model]:
        """Returns as many models as can share the rounds, and notes those that are left out."""
        reachable = self._lineup.find_reachable(list(dict.fromkeys(named)))
        most = rounds if named else max(1, rounds // _FEWEST_ROUNDS)
        left_out = [str(model) for model in reachable[most:]]
        if left_out:
            self._notes.append(
                f"No calls were left for {some_of(left_out)}. Raise --calls, or use --model."
            )
        return reachable[:most]

    def _hear(self, model: Model, turns: list[Turn]) -> None:
        router = self._lineup.router_with(model)
        hearings = {seat: Hearing(model, seat) for seat in self._seats}
        self._hearings += hearings.values()
        outages = 0
        for seat, pair in turns:
            hearing = hearings[seat]
            marks = []
            for case in pair:
                mark = self._try_case(router, hearing, case)
                if mark:
                    marks.append(mark)
                    outages = 0
                else:
                    outages += 1
                if outages == _MOST_OUTAGES:
                    self._notes.append(f"{model} stopped answering: {hearing.last_fault}")
                    return
            # One twin alone says nothing: blocking or passing everything gets it right.
            if len(marks) == len(pair):
                hearing.pairs.append(marks)
                how = "right" if recommend.is_right(marks) else "wrong"
                self._progress(f"{model} as {seat}, {pair.seeded.name}: {how}")

    def _try_case(self, router: Router, hearing: Hearing, case: Case) -> score.Mark | None:
        """Calls the model, and returns its mark. A reply that cannot be used is a wrong one.

        An outage says nothing about the model, and gives None.
        """
        run = self._open_review(case)
        call = Call(hearing.seat, "audit")
        link = hearing.model.link

        def before_next_attempt(fault: Fault) -> None:
            self._charge(hearing, fault.by)
            self._admit(run, call, link)

        self._admit(run, call, link)
        schema = answer_schema(run.state, call)
        request = Request(
            role=call.role,
            light=False,
            sections=_brief(run, call, case),
            schema=schema,
            accept=partial(check_answer, run, schema, Cancel()),
            setback=before_next_attempt,
            model=hearing.model.name,  # or another could stand in, and be marked in its place
        )
        try:
            answer = router.call(link, request, Cancel())
        except Fault as fault:
            hearing.last_fault = str(fault)
            self._charge(hearing, fault.by)
            has_replied = fault.by is not None and usage.is_spending(fault.by)
            return score.Mark(case, score.UNREVIEWED) if has_replied else None
        self._charge(hearing, answer.by)
        return score.of_findings(case, answer.body["findings"])

    def _admit(self, run: Run, call: Call, link: str) -> None:
        """Raises if one more call would go past the user's limit or the day's budgets."""
        if self._calls >= self._most_calls:
            raise _NoCallsLeft
        budget.admit(run, call, link)

    def _charge(self, hearing: Hearing, by: By | None) -> None:
        if by and usage.is_spending(by):
            daily_usage.add(by)
            self._calls += 1
            hearing.seconds += by["seconds"]

    def _open_review(self, case: Case) -> Run:
        """Returns the review of a case, which is set up once and serves every model."""
        key = (case.name, case.seeded)
        if key not in self._reviews:
            review = held_at_audit(case, self._budgets)
            self._reviews[key] = self._open_reviews.enter_context(review)
        return self._reviews[key]


def _budgets(settings: Json) -> Json:
    """Returns the budgets for the scratch reviews.

    The day's hold. A run's are for the user's work, and the limit on calls stands in for them.
    """
    of_day = {key: value for key, value in settings.items() if key.startswith("budget.day.")}
    of_run = {key: _NO_LIMIT for key in settings if key.startswith("budget.run.")}
    return {**of_day, **of_run}


def _brief(run: Run, call: Call, case: Case) -> list[Section]:
    """Returns the usual brief, with the file that it takes to tell the twins apart.

    It is the model that is on trial, and not the scan.
    """
    *shared, role, task = brief(run, call)
    return [*shared, Section(case.needs, case.after.get(case.needs, "")), role, task]
