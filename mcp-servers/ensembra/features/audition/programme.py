"""Which cases each seat is tried on."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ensembra.features.audition import cases
from ensembra.features.audition.cases import Pair

# The kinds of defect that each seat's prompt tells it to look for.
SEATS = {
    "architect": ("helper",),
    "developer": ("logic",),
    "security": ("injection", "authorization"),
    "qa": ("test",),
}
CALLS_PER_PAIR = 2


class Turn(NamedTuple):
    seat: str
    pair: Pair


def draw_up(seats: list[str], rounds: int) -> list[Turn]:
    """Returns a pair for every seat in each round, for as long as its pairs last."""
    unused = cases.pairs()
    turns: list[Turn] = []
    for _ in range(min(rounds, len(unused))):
        for seat in seats:
            suitable = [pair for pair in unused if pair.seeded.kind in SEATS[seat]]
            if suitable:
                pair = _least_seen(suitable, seat, turns)
                unused.remove(pair)
                turns.append(Turn(seat, pair))
    return turns


def _least_seen(suitable: list[Pair], seat: str, earlier: list[Turn]) -> Pair:
    """Returns the pair of the kind, and then of the language, that has come up least."""
    kinds = Counter(turn.pair.seeded.kind for turn in earlier)
    languages = Counter(turn.pair.seeded.language for turn in earlier)
    own_languages = Counter(turn.pair.seeded.language for turn in earlier if turn.seat == seat)

    def times_seen(pair: Pair) -> tuple[int, int, int]:
        case = pair.seeded
        return kinds[case.kind], own_languages[case.language], languages[case.language]

    return min(suitable, key=times_seen)
