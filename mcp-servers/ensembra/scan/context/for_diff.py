"""What auditors need beside a diff: the code that it uses, that uses it and that stands next to it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from ensembra.languages import language_of
from ensembra.redact import redact
from ensembra.scan.code import excerpts, references
from ensembra.scan.code.imports import Imports
from ensembra.scan.code.line_budget import Piece, Selection, Source
from ensembra.scan.code.references import Definition, Use
from ensembra.scan.context import reusable as inventory
from ensembra.scan.context.for_request import CONVENTIONS
from ensembra.scan.context.near_copies import Edited, near_copies
from ensembra.scan.context.related import Related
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
_FILES, _FUNCTIONS, _CALLERS, _HELPERS = 40, 30, 4, 10
_SHORT_FILE = 6_000  # characters
_Item = TypeVar("_Item")


class _Changed(NamedTuple):
    source: Source
    added: set[int]
    marks: list[int]  # the added lines, and those on each side of a deletion
    touched: list[Symbol]  # the functions and constants that hold a mark
    removed: list[str]

    @property
    def added_lines(self) -> list[str]:
        return [line for number, line in enumerate(self.source.lines, 1) if number in self.added]


def sections(
    index: Index, changes: list[dict[str, Any]], budget: int, with_reuse: bool
) -> list[Section]:
    edits, given = edited(index, changes), {change["path"]: change for change in changes}
    foremost = sorted(
        edits,
        key=lambda edit: (exclusions.kind_of(edit.path) != exclusions.SOURCE, -len(edit.added)),
    )
    changed = {edit.path: _changed(edit, given[edit.path]) for edit in foremost[:_FILES]}
    product = [
        each for path, each in changed.items() if exclusions.kind_of(path) == exclusions.SOURCE
    ]
    related = Related(
        index, Imports(index), [Source(edit.path, edit.lines, edit.symbols) for edit in edits]
    )

    def is_old(definition: Definition) -> bool:
        return definition.symbol.line not in given.get(definition.path, {}).get("added", ())

    used = _in_turn(
        related.used_by(path, each.added_lines + each.removed) for path, each in changed.items()
    )
    used = list(filter(is_old, dict.fromkeys(used)))
    uses = {pair: related.uses(*pair, _CALLERS + 1) for pair in _names(product)[:_FUNCTIONS]}
    helpers = _helpers(index, product, used) if with_reuse else []
    found = [
        Section(
            COPIES, excerpts.clipped(_copies(index, edits), budget // 5) if with_reuse else "", 95
        ),
        Section(CONVENTIONS, overview.conventions(index, list(given), budget // 8), 80),
        Section(CALLERS, excerpts.clipped(_callers(index, uses), budget // 10), 75),
        Section(
            HELPERS,
            excerpts.clipped((inventory.row(index, each) for each in helpers), budget // 20),
            72,
        ),
    ]
    selection = Selection(budget - sum(len(section.title) + len(section.text) for section in found))
    called = list(map(related.piece, used[: 2 * _FUNCTIONS]))
    # A helper was found on disk, and a change on another branch may have moved it.
    reusable = [d for _, d in helpers if d.symbol in related.source(d.path).symbols]
    # Each reason for showing code, with its percentage of what is left when its turn comes.
    reasons = [
        (45, _in_turn(list(_holding(each)) for each in changed.values())),
        (40, called),
        (35, _in_turn(list(related.around(_elsewhere(some, changed))) for some in uses.values())),
        (20, list(map(related.piece, reusable))),
        (70, _in_turn(list(_neighbours(each)) for each in changed.values())),
        (
            50,
            [
                related.piece(d)
                for piece in called[:8]
                for d in related.used_in(piece)[:6]
                if is_old(d)
            ],
        ),
        # What a type's fields mean shows in the code beside it.
        (
            50,
            [
                piece
                for d in used[:_CALLERS]
                if d.symbol.kind == TYPE
                for piece in _if_short(related.source(d.path))
            ],
        ),
    ]
    for percent, pieces in reasons:
        selection.take(pieces, selection.left * percent // 100)
    selection.take((piece for _, pieces in reasons[:3] for piece in pieces), selection.left)
    for path, text in selection.texts().items():
        found.append(
            Section(
                path,
                text,
                60
                if exclusions.kind_of(path) != exclusions.SOURCE
                else 85
                if path in given
                else 78,
            )
        )
    return [section for section in found if section.text]


def edited(index: Index, changes: list[dict[str, Any]]) -> list[Edited]:
    """The changes to code that the scan would take in. One on another branch may have no file here."""
    edits = []
    for change in changes:
        path, language = change["path"], language_of(change["path"])
        data = (change["text"] or "").replace("\r\n", "\n").encode("utf-8", "replace")
        absent = not os.path.lexists(os.path.join(index.root, path)) and exclusions.kind_of(path)
        if language and (path in index.files or absent) and len(data) <= MAX_FILE:
            text = redact(decoded(data))
            symbols = list(map(Symbol._make, parse(language, text)[0]))
            edits.append(
                Edited(path, text.removesuffix("\n").split("\n"), symbols, set(change["added"]))
            )
    return edits


def _changed(edit: Edited, change: dict[str, Any]) -> _Changed:
    source = Source(edit.path, edit.lines, edit.symbols)
    marks = edit.added | {
        line + side for line in change.get("deleted_after", ()) for side in (0, 1)
    }
    spans = {symbol: source.span(symbol) for symbol in edit.symbols if symbol.kind != TYPE}
    touched = [
        symbol
        for symbol, (first, last) in spans.items()
        if not marks.isdisjoint(range(first, last + 1))
    ]
    inside = sorted(marks.intersection(range(1, len(edit.lines) + 1)))
    return _Changed(source, edit.added, inside, touched, change.get("removed", "").split("\n"))


def _in_turn(groups: Iterable[list[_Item]]) -> list[_Item]:
    """The first of each, then the second of each, so that one large file does not use up the budget."""
    return [item for rank in zip_longest(*groups) for item in rank if item is not None]


def _names(product: list[_Changed]) -> list[tuple[str, str]]:
    """The path and name of what was changed, added or removed."""
    groups = []
    for each in product:
        language = language_of(each.source.path)
        gone = (
            [symbol[0] for symbol in parse(language, "\n".join(each.removed))[0]]
            if language
            else []
        )
        names = dict.fromkeys([*gone, *(symbol.name for symbol in each.touched)])
        groups.append([(each.source.path, name) for name in names if not name.startswith("__")])
    return _in_turn(groups)


def _holding(changed: _Changed) -> Iterator[Piece]:
    """The diff already shows the whole of a function that is new."""
    source = changed.source
    for symbol in changed.touched:
        first, last = source.span(symbol)
        if not changed.added.issuperset(range(first, last + 1)):
            piece = source.exactly((first, last))
            if piece.cost > _SHORT_FILE:  # in case the whole does not fit
                near = [
                    n
                    for mark in changed.marks
                    if first <= mark <= last
                    for n in range(mark - 12, mark + 13)
                ]
                yield Piece(
                    source, [symbol.line, *(number for number in near if first <= number <= last)]
                )
            yield piece


def _elsewhere(uses: list[Use], changed: dict[str, _Changed]) -> list[Use]:
    return [
        use for use in uses if use.path not in changed or use.line not in changed[use.path].added
    ]


def _neighbours(changed: _Changed) -> Iterator[Piece]:
    """The functions on each side of the change, and then all of a short file."""
    source = changed.source
    if not changed.marks or len(changed.added) >= len(source.lines):
        return
    functions = [symbol for symbol in source.symbols if symbol.kind == FUNCTION]
    touched = set(changed.touched)
    for symbol in [symbol for symbol in changed.touched if symbol.kind == FUNCTION][:_CALLERS]:
        alike = [
            other for other in functions if other.indent == symbol.indent and other not in touched
        ]
        before, after = (
            [s for s in alike if s.line < symbol.line],
            [s for s in alike if s.line > symbol.line],
        )
        yield from map(source.definition, _in_turn([before[::-1], after])[:3])
    yield from _if_short(source)


def _if_short(source: Source) -> list[Piece]:
    is_short = len(source.lines) * 10 < _SHORT_FILE and source.whole().cost <= _SHORT_FILE
    return [source.whole()] if is_short else []


def _helpers(
    index: Index, product: list[_Changed], used: list[Definition]
) -> list[inventory.Shared]:
    """Ranked as for a request whose first line, which counts most, is the names of the changed functions."""
    known = {
        definition.symbol.name for definition in used
    }  # their words would find other callers, and no helper
    code = "\n".join([line for each in product for line in each.added_lines])[:8_000]
    if not code.strip():
        return []
    names = " ".join([symbol.name for each in product for symbol in each.touched])
    ranking = Ranking(
        index, " ".join([names, "\n", *(w for w in re.findall(r"\w+", code) if w not in known)])
    )
    functions = [
        each for each in inventory.shared(ranking) if each.definition.symbol.kind == FUNCTION
    ]
    own = {
        Definition(each.source.path, symbol) for each in product for symbol in each.touched
    }.union(used)
    ranked = (
        [each for each in some if each.definition not in own]
        for some in (inventory.alike(ranking), functions)
    )
    return list(dict.fromkeys(_in_turn(ranked)))[:_HELPERS]


def _callers(index: Index, uses: dict[tuple[str, str], list[Use]]) -> Iterator[str]:
    for (path, name), some in uses.items():
        rows = [
            f"  {references.caller(index, u)}: {excerpts.glimpse(index.lines(u.path)[u.line - 1])}"
            for u in some
        ]
        rows[_CALLERS:] = ["  and others"] * (len(rows) > _CALLERS)
        yield "\n".join([f"{name} ({path})", *(rows or [references.NO_CALL])])


def _copies(index: Index, edits: list[Edited]) -> Iterator[str]:
    """Every pair first, so that a small budget loses code and not findings."""
    copies, now = near_copies(index, edits), {edit.path: edit.lines for edit in edits}
    for added, original, likeness in copies:
        yield f"{added.symbol.name} at {added.place} is {likeness:.0%} like {original.symbol.name} at {original.place}"
    for path, symbol in dict.fromkeys(copy.original for copy in copies):
        lines = now.get(path) or index.lines(path)
        yield f"\n{path}\n{excerpts.quoted(lines, [excerpts.span_of(path, lines, symbol)])}"
