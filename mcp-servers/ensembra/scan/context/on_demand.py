"""Quotes the files, lines and definitions that a seat asked for by name."""

from __future__ import annotations

import re

from ensembra.scan.code import excerpts, references
from ensembra.scan.code.excerpts import Span
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import manifests
from ensembra.scan.ranking.query import files_named
from ensembra.sections import Section

_LINES = r"\s*L?(\d{1,8})(?:\s*(?:[-\u2013:]|\.\.)\s*L?(\d{1,8}))?"  # `12`, `L5-L9` or `5..9`
_MOST_DEFINITIONS = 3
_MOST_FILES = 4
_TWO_LINES = 120  # characters, for a line on each side


def asked_for(index: Index, wanted: list[str], budget: int) -> list[Section]:
    """Returns files by path and definitions by name, and then a list of what was not found."""
    sections = []
    missing = []
    for number, name in enumerate(wanted):
        share = budget // (len(wanted) - number)
        found = _spans_named(index, name.strip().strip("`"), share)
        if not found:
            missing.append(excerpts.glimpse(name))
        for path, spans in found.items():
            text = _quoted(index, path, spans, share // len(found) - len(path))
            sections.append(Section(path, text))
            budget -= len(text) + len(path)
    if missing:
        sections.append(Section("Not in the project, or not to be shown", "\n".join(missing)))
    return sections


def _quoted(index: Index, path: str, spans: list[Span], room: int) -> str:
    if index.files[path].kind == exclusions.CONFIG:  # a model chose it, so it gives no values
        keys = map(excerpts.glimpse, manifests.keys(index, path))
        return excerpts.clipped(["Keys only:", *keys], room)
    lines = index.lines(path)
    return excerpts.quoted(lines, excerpts.fitting(lines, spans, room))


def _spans_named(index: Index, name: str, budget: int) -> dict[str, list[Span]]:
    """Returns, by path, the lines that `path`, `path:lines`, `path:symbol` or `symbol` means."""
    before_colon, _, after_colon = name.partition(":")
    paths = files_named(index, name) or files_named(index, before_colon)
    numbers = re.fullmatch(_LINES, after_colon)
    if paths and numbers:
        ends = sorted(int(number) for number in numbers.groups() if number)
        span = _span_between(index.lines(paths[0]), ends, budget)
        return {paths[0]: [span]} if span else {}

    spans: dict[str, list[Span]] = {}
    is_path = bool(paths) or "/" in name
    if after_colon or not is_path:
        definitions = references.definitions(index, name, paths[0] if paths else "")
        for path, symbol in definitions[:_MOST_DEFINITIONS]:
            spans.setdefault(path, []).append(excerpts.span_of(path, index.lines(path), symbol))
    return spans or {path: [(1, len(index.lines(path)))] for path in paths[:_MOST_FILES]}


def _span_between(lines: list[str], ends: list[int], budget: int) -> Span | None:
    """Returns the lines around one number, or those between two that the file has."""
    if len(ends) == 1:
        return excerpts.around(lines, ends[0], budget // _TWO_LINES)
    first, last = ends
    if last < 1 or first > len(lines):
        return None
    return max(1, first), min(len(lines), last)
