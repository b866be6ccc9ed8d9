"""The page's timeline: a row for each seat, and a bar for each answer or failed attempt."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ensembra.pipeline import usage
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.scribe.documents.provenance import role_of, source
from ensembra.scribe.formats.html import Html, tag
from ensembra.text import duration

if TYPE_CHECKING:  # building the records' classes would slow the start of `show`
    from ensembra.pipeline.model.events import Answered, Tried

_LONGEST_PAUSE = 0.12  # of the time in which seats were answering
_SHORTEST_BAR = 0.05  # seconds
_SHADES = 3  # how many warm colours page.css has, and how many cool ones
_WORK_ROWS = {Stage.EXECUTE: "edits", Stage.MEASURE: "checks"}
_LABELS = {**consensus.ROUNDS, Stage.DOCUMENT: "docs"}
_FAILED = "failed attempt"


class _Bar(NamedTuple):
    row: str
    start: float
    end: float
    label: str
    legend: str  # its entry in the legend; empty for work that is no model's
    tooltip: str


class _Stretch(NamedTuple):
    """The time between two moments at which a bar starts or ends."""

    end: float
    seconds: float
    is_busy: bool  # whether a seat was answering


def draw(state: State) -> Html:
    """Returns the timeline and its legend, or nothing if no model has been called."""
    bars = _bars(state)
    if not any(bar.legend for bar in bars):
        return Html()
    positions = _positions(bars)
    colours = _colours(bars)
    rows: dict[str, list[Html]] = {}
    for bar in bars:
        drawn = _draw_bar(bar, positions, colours.get(bar.legend, "work"))
        rows.setdefault(bar.row, []).append(drawn)
    cells = []
    for name, drawn_bars in rows.items():
        cells += [tag("span", name), tag("div.track", *drawn_bars)]
    legend = [tag("span", tag(f"i.{colour}"), entry) for entry, colour in colours.items()]
    legend.append(tag("span", "Long pauses are shortened."))
    return tag("div", tag("div.timeline", *cells), tag("p.legend", *legend))


def _draw_bar(bar: _Bar, positions: dict[float, float], colour: str) -> Html:
    left = positions[bar.start]
    width = positions[bar.end] - left
    style = f"left:{left:.2f}%;width:{width:.2f}%"
    return tag(f"span.bar.{colour}", tag("b", bar.label), style=style, title=bar.tooltip)


def _bars(state: State) -> list[_Bar]:
    bars = []
    for event in state.events:
        if event["kind"] == "answered" or event["kind"] == "tried":
            bars.append(_call_bar(state, event))
    for visit, following in zip(state.visits, state.visits[1:]):
        if visit.stage in _WORK_ROWS:
            bars.append(_work_bar(visit, end=following.at))
    return sorted(bars, key=lambda bar: bar.start)


def _call_bar(state: State, event: Answered | Tried) -> _Bar:
    by = event["by"]
    stage = state.visits[event["visit"]].stage
    label = _LABELS.get(stage, stage.value)
    tooltip = f"{label}: {source(by)}, {duration(by['seconds'])}"
    start = event["at"] - max(by["seconds"], _SHORTEST_BAR)
    bar = _Bar(role_of(event), start, event["at"], label, source(by), tooltip)
    if event["kind"] == "tried":
        tooltip += f", failed: {event['fault']}"
        return bar._replace(label="", legend=_FAILED, tooltip=tooltip)
    return bar


def _work_bar(visit: Visit, end: float) -> _Bar:
    label = "rework" if visit.via is Signal.REWORK else ""
    took = duration(end - visit.at)
    return _Bar(_WORK_ROWS[visit.stage], visit.at, end, label, legend="", tooltip=took)


def _positions(bars: list[_Bar]) -> dict[float, float]:
    """Returns each start and end of a bar as a percentage of the width.

    Pauses are cut short, or a plan left overnight would fill it all.
    """
    moments = sorted({bar.start for bar in bars} | {bar.end for bar in bars})
    calls = [bar for bar in bars if bar.legend]
    stretches = []
    for start, end in zip(moments, moments[1:]):
        is_busy = any(call.start <= start and end <= call.end for call in calls)
        stretches.append(_Stretch(end, end - start, is_busy))
    longest_pause = _LONGEST_PAUSE * sum(each.seconds for each in stretches if each.is_busy)
    total = 0.0
    offsets = {moments[0]: total}
    for stretch in stretches:
        total += stretch.seconds if stretch.is_busy else min(stretch.seconds, longest_pause)
        offsets[stretch.end] = total
    return {moment: 100 * offset / total for moment, offset in offsets.items()}


def _colours(bars: list[_Bar]) -> dict[str, str]:
    """Returns the class of each entry in the legend.

    Claude is warm and the rest are cool, so that the share kept off Claude shows at a glance.
    """
    entries = dict.fromkeys(bar.legend for bar in bars)
    sources = [entry for entry in entries if entry not in ("", _FAILED)]
    warm = [entry for entry in sources if usage.is_claude(entry)]
    cool = [entry for entry in sources if entry not in warm]
    colours = {**_shades("cool", cool), **_shades("warm", warm)}
    if _FAILED in entries:
        colours[_FAILED] = "broken"
    return colours


def _shades(family: str, entries: list[str]) -> dict[str, str]:
    return {entry: f"{family}{number % _SHADES}" for number, entry in enumerate(entries)}
