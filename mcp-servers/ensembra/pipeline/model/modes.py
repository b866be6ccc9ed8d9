"""One row for each mode. A rule asks what the mode does, and never what it is called."""

# Annotations are not deferred here: NamedTuple would compile each, and every command loads this.
from typing import TYPE_CHECKING, NamedTuple, Optional

from ensembra.pipeline.model.steps import KindName
from ensembra.pipeline.model.table import Signal

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import ModeName


class Mode(NamedTuple):
    name: "ModeName"
    seat_call: Optional[KindName]  # what a preset's seats are first asked; None if it has no seats
    resumes_with: Signal  # how a run that ended unreviewed goes on
    edits: bool = False  # the seats vote, a plan is made, and somebody carries it out
    reviews: bool = False  # it audits a change that is already there
    surveys: bool = False  # the seats read a scope of existing code, and report findings
    hands_over: bool = False  # the seats write a handover
    has_preset: bool = True
    has_scribe: bool = False
    needs_request: bool = False
    open_to_triage: bool = False  # triage may pick a preset of this mode

    @property
    def audits(self) -> bool:
        return self.edits or self.reviews


CHANGE = Mode(
    "change",
    seat_call="propose",
    resumes_with=Signal.REVIEW,
    edits=True,
    has_scribe=True,
    needs_request=True,
    open_to_triage=True,
)
ANALYSIS = Mode(
    "analysis",
    seat_call="analyse",
    resumes_with=Signal.RETRY,
    surveys=True,
    has_scribe=True,
    open_to_triage=True,
)
REVIEW = Mode("review", seat_call=None, resumes_with=Signal.REVIEW, reviews=True)
HANDOVER = Mode("handover", seat_call="handover", resumes_with=Signal.RETRY, hands_over=True)
CONSULT = Mode(
    "consult", seat_call=None, resumes_with=Signal.CONSULT, has_preset=False, needs_request=True
)
MODES = {mode.name: mode for mode in (CHANGE, ANALYSIS, REVIEW, HANDOVER, CONSULT)}

# A run is in this mode until triage has given it a team, and stays in it if it needs none.
UNDECIDED = Mode("undecided", seat_call=None, resumes_with=Signal.REVIEW, needs_request=True)
