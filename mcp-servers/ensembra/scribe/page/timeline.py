"""The page's timeline: a row for each seat, and a bar for each answer or failed attempt."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.scribe.documents.provenance import source
from ensembra.scribe.formats.html import Html, tag
from ensembra.text import duration

LONGEST_PAUSE = 0.12  # of the time in which seats were answering
SHORTEST_BAR = 0.05  # seconds
_WORK = {Stage.EXECUTE: "edits", Stage.MEASURE: "checks"}
_LABELS = {**consensus.ROUNDS, Stage.DOCUMENT: "docs"}
_FAILED = "failed attempt"


class Bar(NamedTuple):
    row: str
    start: float
    end: float
    label: str
    key: str  # its entry in the legend; empty for work that is no model's
    story: str


def _call(state: State, event: Json) -> Bar:
    by, stage = event["by"], state.visits[event["visit"]].stage
    label = _LABELS.get(stage, stage.value)
    story = f"{label}: {source(by)}, {duration(by['seconds'])}"
    start = event["at"] - max(by["seconds"], SHORTEST_BAR)
    if event["kind"] == "tried":
        return Bar(
            event["call"][0], start, event["at"], "", _FAILED, f"{story}, failed: {event['fault']}"
        )
    return Bar(event["call"][0], start, event["at"], label, source(by), story)


def _bars(state: State) -> list[Bar]:
    bars = [_call(state, event) for event in state.events if event["kind"] in ("answered", "tried")]
    for visit, after in zip(state.visits, state.visits[1:]):
        if visit.stage in _WORK:
            label = "rework" if visit.via is Signal.REWORK else ""
            bars.append(
                Bar(
                    _WORK[visit.stage], visit.at, after.at, label, "", duration(after.at - visit.at)
                )
            )
    return sorted(bars, key=lambda bar: bar.start)


def _scale(bars: list[Bar]) -> dict[float, float]:
    """Each moment as a percentage of the width. Pauses are cut short, or a plan left overnight would fill it all."""
    moments = sorted({moment for bar in bars for moment in (bar.start, bar.end)})
    calls = [bar for bar in bars if bar.key]
    stretches = [
        (end - start, any(bar.start <= start and end <= bar.end for bar in calls))
        for start, end in zip(moments, moments[1:])
    ]
    pause = LONGEST_PAUSE * sum(length for length, busy in stretches if busy)
    offsets = list(
        accumulate(
            (length if busy else min(length, pause) for length, busy in stretches), initial=0.0
        )
    )
    return {moment: 100 * offset / offsets[-1] for moment, offset in zip(moments, offsets)}


def _colours(bars: list[Bar]) -> dict[str, str]:
    """Warm for Claude and cool for the rest, so that the share kept off Claude shows at a glance."""
    keys = list(dict.fromkeys(bar.key for bar in bars if bar.key not in ("", _FAILED)))
    warm = [key for key in keys if usage.is_claude(key)]
    cool = [key for key in keys if key not in warm]
    shades = {
        key: f"{name}{n % 3}"
        for name, group in (("cool", cool), ("warm", warm))
        for n, key in enumerate(group)
    }
    return {**shades, **{bar.key: "broken" for bar in bars if bar.key == _FAILED}}


def draw(state: State) -> Html:
    bars = _bars(state)
    if not any(bar.key for bar in bars):
        return Html()
    at, colours = _scale(bars), _colours(bars)
    rows: dict[str, list[Html]] = {}
    for bar in bars:
        place = f"left:{at[bar.start]:.2f}%;width:{at[bar.end] - at[bar.start]:.2f}%"
        drawn = tag(
            f"span.bar.{colours.get(bar.key, 'work')}",
            tag("b", bar.label),
            style=place,
            title=bar.story,
        )
        rows.setdefault(bar.row, []).append(drawn)
    cells = (
        cell
        for name, drawn in rows.items()
        for cell in (tag("span", name), tag("div.track", *drawn))
    )
    legend = (tag("span", tag(f"i.{colour}"), key) for key, colour in colours.items())
    return tag(
        "div",
        tag("div.timeline", *cells),
        tag("p.legend", *legend, tag("span", "Long pauses are shortened.")),
    )
