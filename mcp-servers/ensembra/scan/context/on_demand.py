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

_LINES = r"\s*L?(\d{1,8})(?:\s*(?:[-\u2013:]|\.\.)\s*L?(\d{1,8}))?"


def asked_for(index: Index, wanted: list[str], budget: int) -> list[Section]:
    """Files by path and definitions by name. A model chose these, so configuration gives only its keys."""
    sections, missing = [], []
    for number, name in enumerate(wanted):
        share = budget // (len(wanted) - number)
        found = _spans_named(index, name.strip().strip("`"), share)
        missing += [excerpts.glimpse(name)] * (not found)
        for path, spans in found.items():
            lines, room = index.lines(path), share // len(found) - len(path)
            if index.files[path].kind == exclusions.CONFIG:
                text = excerpts.clipped(
                    ["Keys only:", *map(excerpts.glimpse, manifests.keys(index, path))], room
                )
            else:
                text = excerpts.quoted(lines, excerpts.fitting(lines, spans, room))
            sections.append(Section(path, text))
            budget -= len(text) + len(path)
    return sections + [
        Section("Not in the project, or not to be shown", "\n".join(missing))
    ] * bool(missing)


def _spans_named(index: Index, name: str, budget: int) -> dict[str, list[Span]]:
    path, _, rest = name.partition(":")
    paths = files_named(index, name) or files_named(index, path)
    numbers = re.fullmatch(_LINES, rest)
    if paths and numbers:
        lines, ends = (
            index.lines(paths[0]),
            sorted(int(number) for number in numbers.groups() if number),
        )
        if len(ends) == 1:
            return {paths[0]: [excerpts.around(lines, ends[0], budget // 120)]}
        return (
            {paths[0]: [(max(1, ends[0]), min(len(lines), ends[1]))]}
            if ends[1] and ends[0] <= len(lines)
            else {}
        )
    is_path = paths or "/" in name
    found = (
        references.definitions(index, name, paths[0] if paths else "")
        if rest or not is_path
        else []
    )
    spans: dict[str, list[Span]] = {}
    for each in found[:3]:
        spans.setdefault(each.path, []).append(
            excerpts.span_of(each.path, index.lines(each.path), each.symbol)
        )
    return spans or {path: [(1, len(index.lines(path)))] for path in paths[:4]}
