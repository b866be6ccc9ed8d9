"""From marks to a proposal: which model is fit for which seat, and the settings that would seat it."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.features.audition import score
from ensembra.json_schema import Json

# The kinds of defect that each seat's prompt tells it to look for.
SEATS = {
    "architect": ("helper",),
    "developer": ("logic",),
    "security": ("injection", "authorization"),
    "qa": ("test",),
}
FIT, UNCLEAR, UNFIT, UNHEARD = "fit", "unclear", "unfit", "not heard"


class Model(NamedTuple):
    link: str
    name: str

    @classmethod
    def named(cls, link: str, name: str) -> Model:
        """Ollama lists a model with the tag that people leave out."""
        return cls(link, name.removesuffix(":latest") if link == "ollama" else name)

    def __str__(self) -> str:
        return f"{self.link}:{self.name}"


class Hearing:
    """One model in one seat. A pair is right when the defect is caught and its clean twin passes."""

    def __init__(self, model: Model, seat: str) -> None:
        self.model, self.seat = model, seat
        self.pairs: list[list[score.Mark]] = []
        self.seconds = 0.0
        self.fault = ""  # the last one

    @property
    def right(self) -> int:
        return sum(all(mark.right for mark in marks) for marks in self.pairs)

    @property
    def verdict(self) -> str:
        if not self.pairs:
            return UNHEARD
        if self.right * 2 > len(self.pairs):
            return FIT
        return UNCLEAR if self.right else UNFIT

    def result(self) -> Json:
        return {
            "model": str(self.model),
            "seat": self.seat,
            "verdict": self.verdict,
            "right": self.right,
            **score.tally([mark for marks in self.pairs for mark in marks]),
            "seconds": round(self.seconds, 1),
            "fault": self.fault,
        }


def best(hearings: list[Hearing], seat: str) -> Hearing | None:
    """The fit model with the most pairs right, and then the quickest."""
    fit = [hearing for hearing in hearings if hearing.seat == seat and hearing.verdict == FIT]
    return min(
        fit,
        key=lambda hearing: (-hearing.right, hearing.seconds / len(hearing.pairs)),
        default=None,
    )


def changes(hearings: list[Hearing], seat: str, holder: Model | None) -> dict[str, str]:
    """The settings to change. With no fit model, a seat goes to Claude only if its present `holder` is unfit."""
    chosen = best(hearings, seat)
    if chosen:
        link, name = chosen.model
        return {
            f"performers.{seat}.{link}_model": name,
            f"performers.{seat}.chain": f"{link},claude",
        }
    unfit = any((h.model, h.seat, h.verdict) == (holder, seat, UNFIT) for h in hearings)
    return {f"performers.{seat}.chain": "claude"} if unfit else {}
