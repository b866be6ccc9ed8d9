"""What auditors need beside a diff: whole changed functions, their callers, conventions and near-copies."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from ensembra.pipeline.brief import Section
from ensembra.redact import redact
from ensembra.scan import excerpts, kinds, references, summary
from ensembra.scan.copies import Edited, near_copies
from ensembra.scan.excerpts import Span
from ensembra.scan.index import Index
from ensembra.scan.languages import language_of
from ensembra.scan.reader import MAX_FILE, decoded
from ensembra.scan.snapshot import CONVENTIONS
from ensembra.scan.symbols import FUNCTION, Symbol, parse

COPIES = "Added functions that nearly repeat existing ones (heuristic: by their tokens)"
_FUNCTIONS, _CALLERS = 30, 4


def sections(index: Index, changes: list[dict[str, Any]], budget: int, with_copies: bool) -> list[Section]:
    edits = edited(index, changes)
    touched = {edit.path: _touched(edit) for edit in edits}
    found = [
        Section(COPIES, excerpts.clipped(_copies(index, edits), budget // 5) if with_copies else "", 95),
        Section(CONVENTIONS, summary.conventions(index, [change["path"] for change in changes], budget // 8), 80),
        Section(
            "Callers of the changed functions (heuristic: by name)", _callers(index, edits, touched, budget // 6), 75
        ),
    ]
    budget -= sum(len(section.title) + len(section.text) for section in found)
    # The diff already shows the whole of a function that is new.
    spans = {edit.path: [s for s in touched[edit.path].values() if not _all_added(edit, s)] for edit in edits}
    partial = sorted((edit for edit in edits if spans[edit.path]), key=lambda edit: len(spans[edit.path]))
    for number, edit in enumerate(partial):
        share = min(budget, max(2_000, budget // (len(partial) - number))) - len(edit.path)
        text = excerpts.quoted(edit.lines, excerpts.fitting(edit.lines, spans[edit.path], share))
        found.append(Section(edit.path, text, 85 if kinds.kind_of(edit.path) == kinds.SOURCE else 60))
        budget -= len(text) + len(edit.path)
    return [section for section in found if section.text]


def edited(index: Index, changes: list[dict[str, Any]]) -> list[Edited]:
    """The changes to code that the scan would take in. One on another branch may have no file here."""
    edits = []
    for change in changes:
        path, language = change["path"], language_of(change["path"])
        data = (change["text"] or "").replace("\r\n", "\n").encode("utf-8", "replace")
        absent = not os.path.lexists(os.path.join(index.root, path)) and kinds.kind_of(path)
        if language and (path in index.files or absent) and len(data) <= MAX_FILE:
            text = redact(decoded(data))
            symbols = list(map(Symbol._make, parse(language, text)[0]))
            edits.append(Edited(path, text.removesuffix("\n").split("\n"), symbols, set(change["added"])))
    return edits


def _touched(edit: Edited) -> dict[Symbol, Span]:
    spans = {s: excerpts.span_of(edit.path, edit.lines, s) for s in edit.symbols if s.kind == FUNCTION and edit.added}
    return {symbol: span for symbol, span in spans.items() if not edit.added.isdisjoint(range(span[0], span[1] + 1))}


def _all_added(edit: Edited, span: Span) -> bool:
    return edit.added.issuperset(range(span[0], span[1] + 1))


def _callers(index: Index, edits: list[Edited], touched: Mapping[str, Mapping[Symbol, Span]], budget: int) -> str:
    sources = index.paths(kinds.SOURCE)
    changed = [(edit.path, s.name) for edit in edits if edit.path in sources for s in touched[edit.path]]
    blocks = []
    for path, name in [pair for pair in dict.fromkeys(changed) if not pair[1].startswith("__")][:_FUNCTIONS]:
        nearest = sorted(index.mentioning(name, sources), key=lambda other: -len(os.path.commonprefix([other, path])))
        uses = list(islice(references.uses(index, name, nearest), _CALLERS + 1))
        rows = [f"  {references.caller(index, u)}: {excerpts.glimpse(index.lines(u.path)[u.line - 1])}" for u in uses]
        rows[_CALLERS:] = ["  and others"] * (len(rows) > _CALLERS)
        blocks.append("\n".join([f"{name} ({path})", *(rows or ["  no use outside tests was found"])]))
    return excerpts.clipped(blocks, budget)


def _copies(index: Index, edits: list[Edited]) -> Iterator[str]:
    """Every pair first, so that a small budget loses code and not findings."""
    copies, now = near_copies(index, edits), {edit.path: edit.lines for edit in edits}
    for added, original, likeness in copies:
        yield f"{added.symbol.name} at {added.place} is {likeness:.0%} like {original.symbol.name} at {original.place}"
    for path, symbol in dict.fromkeys(copy.original for copy in copies):
        lines = now.get(path) or index.lines(path)
        yield f"\n{path}\n{excerpts.quoted(lines, [excerpts.span_of(path, lines, symbol)])}"
