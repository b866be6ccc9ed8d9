"""What auditors need beside a diff: the code that it uses, that uses it and that is next to it."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from typing import TypedDict

from ensembra.languages import language_of
from ensembra.redact import redact
from ensembra.scan.code import references
from ensembra.scan.code.excerpts import clipped, glimpse, quoted, span_of
from ensembra.scan.code.imports import Imports
from ensembra.scan.code.line_budget import Source
from ensembra.scan.code.references import Definition
from ensembra.scan.code.related import Related
from ensembra.scan.context import reusable, weights
from ensembra.scan.context.diff_code import MOST_CALLERS, Changed, Reach, code_around, in_turn
from ensembra.scan.context.for_request import CONVENTIONS, size_of
from ensembra.scan.context.near_copies import Edited, near_copies
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.reader import MAX_FILE, decoded
from ensembra.scan.index.symbols import FUNCTION, TYPE, Symbol, parse
from ensembra.scan.project import overview
from ensembra.scan.ranking.ranking import Ranking
from ensembra.sections import Section

COPIES = "Added functions that nearly repeat existing ones (heuristic: by their tokens)"
CALLERS = "Uses of the changed definitions (heuristic: by name)"
HELPERS = (
    "Existing helpers that the change does not use (heuristic: by the words of the added code)"
)
_MOST_FILES = 40
_MOST_HELPERS = 10
_LONGEST_QUERY = 8_000  # characters of added code by which helpers are ranked


class _ChangeText(TypedDict):
    path: str
    text: str  # the whole file after the change
    added: Collection[int]  # the numbers of the added lines


class ChangeText(_ChangeText, total=False):
    """One file of a diff."""

    removed: str  # the removed lines
    deleted_after: Collection[int]  # the lines after which others were removed and none added


def sections(
    index: Index, changes: list[ChangeText], budget: int, with_reuse: bool
) -> list[Section]:
    """Returns notes about the change, and then as much code as fits in the rest of the budget."""
    by_path = {change["path"]: change for change in changes}
    edits = edited(index, changes)
    reach = Reach(
        Related(index, Imports(index), map(_source, edits)),
        [_changed(edit, by_path[edit.path]) for edit in _foremost(edits)],
        {path: change["added"] for path, change in by_path.items()},
    )
    helpers = []
    copies = ""
    if with_reuse:
        helpers = _helpers(index, reach)
        copies = clipped(_copy_rows(index, edits), budget // 5)
    conventions = overview.conventions(index, list(by_path), budget // 8)
    callers = clipped(_caller_rows(index, reach), budget // 10)
    helper_list = clipped((reusable.row(index, each) for each in helpers), budget // 20)
    notes = [
        Section(COPIES, copies, weights.DIFF_COPIES),
        Section(CONVENTIONS, conventions, weights.DIFF_CONVENTIONS),
        Section(CALLERS, callers, weights.DIFF_CALLERS),
        Section(HELPERS, helper_list, weights.DIFF_HELPERS),
    ]
    texts = code_around(reach, [each.definition for each in helpers], budget - size_of(notes))
    code = [Section(path, text, _weight_of(path, by_path)) for path, text in texts.items()]
    return [section for section in notes + code if section.text]


def _weight_of(path: str, changed_paths: Collection[str]) -> int:
    if exclusions.kind_of(path) != exclusions.SOURCE:
        return weights.DIFF_OTHER_FILE
    return weights.DIFF_CHANGED_SOURCE if path in changed_paths else weights.DIFF_UNCHANGED_SOURCE


def edited(index: Index, changes: list[ChangeText]) -> list[Edited]:
    """Returns the changes to code that the scan would take in, parsed."""
    edits = []
    for change in changes:
        path = change["path"]
        language = language_of(path)
        data = change["text"].replace("\r\n", "\n").encode("utf-8", "replace")
        if language and _would_be_scanned(index, path) and len(data) <= MAX_FILE:
            text = redact(decoded(data))
            lines = text.removesuffix("\n").split("\n")
            symbols = list(map(Symbol._make, parse(language, text)[0]))
            edits.append(Edited(path, lines, symbols, set(change["added"])))
    return edits


def _would_be_scanned(index: Index, path: str) -> bool:
    if path in index.files:
        return True
    # A change on another branch may have no file here.
    is_absent = not os.path.lexists(os.path.join(index.root, path))
    return is_absent and exclusions.kind_of(path) is not None


def _source(edit: Edited) -> Source:
    return Source(edit.path, edit.lines, edit.symbols)


def _foremost(edits: list[Edited]) -> list[Edited]:
    """Returns the edits to look into: source before tests, and the largest first."""

    def order(edit: Edited) -> tuple[bool, int]:
        return exclusions.kind_of(edit.path) != exclusions.SOURCE, -len(edit.added)

    return sorted(edits, key=order)[:_MOST_FILES]


def _changed(edit: Edited, change: ChangeText) -> Changed:
    source = _source(edit)
    marks = set(edit.added)
    for line in change.get("deleted_after", ()):
        marks.update((line, line + 1))
    touched = []
    for symbol in dict.fromkeys(edit.symbols):
        if symbol.kind != TYPE:
            first, last = source.span(symbol)
            if not marks.isdisjoint(range(first, last + 1)):
                touched.append(symbol)
    inside = sorted(mark for mark in marks if 1 <= mark <= len(edit.lines))
    return Changed(source, edit.added, inside, touched, change.get("removed", "").split("\n"))


def _helpers(index: Index, reach: Reach) -> list[reusable.Shared]:
    """Returns existing functions that have the words of the added code, which does not use them."""
    code = "\n".join([line for each in reach.product for line in each.added_lines])[:_LONGEST_QUERY]
    if not code.strip():
        return []
    touched = [
        Definition(each.source.path, symbol) for each in reach.product for symbol in each.touched
    ]
    # The words of what the change already uses would find other callers, and no helper.
    used_names = {each.symbol.name for each in reach.used}
    words = [word for word in re.findall(r"\w+", code) if word not in used_names]
    # A request's first line counts most, so it gets the names of the changed functions.
    first_line = " ".join(each.symbol.name for each in touched)
    ranking = Ranking(index, " ".join([first_line, "\n", *words]))

    known = {*touched, *reach.used}
    alike = [each for each in reusable.alike(ranking) if each.definition not in known]
    shared = [
        each
        for each in reusable.shared(ranking)
        if each.definition.symbol.kind == FUNCTION and each.definition not in known
    ]
    # A call through `self` may reach any override, so no function of that name is unused.
    on_itself = set(re.findall(r"\b(?:self|this)\.(\w+)\(", code))
    found = dict.fromkeys(in_turn([alike, shared]))
    return [each for each in found if each.definition.symbol.name not in on_itself][:_MOST_HELPERS]


def _caller_rows(index: Index, reach: Reach) -> Iterator[str]:
    for (path, name), uses in reach.uses.items():
        rows = [f"{name} ({path})"]
        for use in uses[:MOST_CALLERS]:
            line = index.lines(use.path)[use.line - 1]
            rows.append(f"  {references.caller(index, use)}: {glimpse(line)}")
        if not uses:
            rows.append(references.NO_CALL)
        elif len(uses) > MOST_CALLERS:
            rows.append("  and others")
        yield "\n".join(rows)


def _copy_rows(index: Index, edits: list[Edited]) -> Iterator[str]:
    """Yields every pair before any code, so that a small budget loses code and not findings."""
    copies = near_copies(index, edits)
    for added, original, likeness in copies:
        yield (
            f"{added.symbol.name} at {added.place} is {likeness:.0%} "
            f"like {original.symbol.name} at {original.place}"
        )
    edited_lines = {edit.path: edit.lines for edit in edits}
    for path, symbol in dict.fromkeys(copy.original for copy in copies):
        lines = edited_lines.get(path) or index.lines(path)
        yield f"\n{path}\n{quoted(lines, [span_of(path, lines, symbol)])}"
