"""From marks to a proposal: which model is fit for which seat, and the settings that seat it."""

from __future__ import annotations

from typing import Final, Literal

from ensembra.features.audition import score
from ensembra.features.audition.models import Model
from ensembra.providers import CLAUDE

Fitness = Literal["fit", "unclear", "unfit", "not heard"]
FIT: Final = "fit"
UNCLEAR: Final = "unclear"
UNFIT: Final = "unfit"
UNHEARD: Final = "not heard"


class HearingResult(score.Tally):
    model: str
    seat: str
    verdict: Fitness
    right: int  # pairs
    seconds: float
    fault: str


class Hearing:
    """One model in one seat. A pair is right if the defect is caught and its clean twin passes."""

    def __init__(self, model: Model, seat: str) -> None:
        self.model = model
        self.seat = seat
        self.pairs: list[list[score.Mark]] = []
        self.seconds = 0.0
        self.last_fault = ""

    @property
    def pairs_right(self) -> int:
        return sum(map(is_right, self.pairs))

    @property
    def verdict(self) -> Fitness:
        if not self.pairs:
            return UNHEARD
        if self.pairs_right > len(self.pairs) / 2:
            return FIT
        return UNCLEAR if self.pairs_right else UNFIT

    def result(self) -> HearingResult:
        return {
            "model": str(self.model),
            "seat": self.seat,
            "verdict": self.verdict,
            "right": self.pairs_right,
            **score.tally([mark for pair in self.pairs for mark in pair]),
            "seconds": round(self.seconds, 1),
            "fault": self.last_fault,
        }


def is_right(pair: list[score.Mark]) -> bool:
    return all(mark.right for mark in pair)


def best_model(hearings: list[Hearing], seat: str) -> Model | None:
    """Returns the fit model with the most pairs right, and among equals the quickest."""
    fit = [hearing for hearing in hearings if hearing.seat == seat and hearing.verdict == FIT]
    if not fit:
        return None
    return min(fit, key=lambda each: (-each.pairs_right, each.seconds / len(each.pairs))).model


def settings_for(hearings: list[Hearing], seat: str, holder: Model | None) -> dict[str, str]:
    """Returns the settings to change for a seat, with their values as the user would type them.

    With no fit model, the seat goes to Claude only if its present `holder` is unfit.
    """
    chain = f"performers.{seat}.chain"
    best = best_model(hearings, seat)
    if best:
        return {best.setting_for(seat): best.name, chain: f"{best.link},{CLAUDE}"}
    unfit = [each.model for each in hearings if each.seat == seat and each.verdict == UNFIT]
    return {chain: CLAUDE} if holder in unfit else {}
