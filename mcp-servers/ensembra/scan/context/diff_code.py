"""Follows a diff to the code that it reaches, and chooses how much of that is shown."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from ensembra.languages import language_of
from ensembra.scan.code.inheritance import inherited
from ensembra.scan.code.line_budget import Piece, Selection, Source
from ensembra.scan.code.references import Definition, Use
from ensembra.scan.code.related import Related
from ensembra.scan.index import exclusions
from ensembra.scan.index.symbols import FUNCTION, TYPE, Symbol, parse

MOST_CALLERS = 4  # of one name
_MOST_NAMES = 30  # whose callers are looked for
_MOST_CALLED = 60
_CALLED_FOLLOWED = 8  # how many called definitions are followed one step further
_MOST_CALLED_NEXT = 6  # from each of those
_USED_WITH_FILE = 4  # a type among this many first definitions brings its file
_FUNCTIONS_WITH_NEIGHBOURS = 4  # in one file
_MOST_NEIGHBOURS = 3  # of one function
_NEAR_A_MARK = 12  # lines
_SHORT = 6_000  # characters
_Item = TypeVar("_Item")


class Changed(NamedTuple):
    """A file after the change, with where it changed."""

    source: Source
    added: set[int]
    marks: list[int]  # the added lines, and those on each side of a deletion
    touched: list[Symbol]  # the functions and constants that hold a mark
    removed: list[str]

    @property
    def added_lines(self) -> list[str]:
        return [line for number, line in enumerate(self.source.lines, 1) if number in self.added]


class Name(NamedTuple):
    """Something that was changed, added or removed."""

    path: str
    name: str


class Reach:
    """The files of a diff, the older definitions that they use, and the uses of what changed."""

    def __init__(
        self, related: Related, changed: list[Changed], added: Mapping[str, Collection[int]]
    ) -> None:
        """Follows `changed`. `added` has the added lines of every file, followed or not."""
        self.related = related
        self.changed = {each.source.path: each for each in changed}
        self._added = added
        self.product = [  # the changed files that are source, and not tests
            each
            for path, each in self.changed.items()
            if exclusions.kind_of(path) == exclusions.SOURCE
        ]
        used = in_turn(
            related.used_by(path, each.added_lines + each.removed)
            for path, each in self.changed.items()
        )
        of_bases = in_turn(_of_bases(related, each) for each in self.product)
        self.used = [each for each in dict.fromkeys(in_turn([of_bases, used])) if self.is_old(each)]
        # One more than is listed tells whether there are others.
        self.uses = {
            each: related.uses(each.path, each.name, MOST_CALLERS + 1)
            for each in in_turn(map(_changed_names, self.product))[:_MOST_NAMES]
        }

    def is_old(self, definition: Definition) -> bool:
        return definition.symbol.line not in self._added.get(definition.path, ())

    def is_in_diff(self, use: Use) -> bool:
        return use.path in self.changed and use.line in self.changed[use.path].added


class _Reason(NamedTuple):
    """A reason for showing code."""

    pieces: list[Piece]
    percent: int  # of the budget that is left when its turn comes


def code_around(reach: Reach, helpers: list[Definition], budget: int) -> dict[str, str]:
    """Returns, by path, the code that an auditor needs to judge the diff."""
    changed = reach.changed.values()
    holding = in_turn(list(_holding(each)) for each in changed)
    called = list(map(reach.related.piece, reach.used[:_MOST_CALLED]))
    callers = _callers(reach)
    neighbours = in_turn(list(_neighbours(each)) for each in changed)
    reasons = [
        _Reason(holding, percent=45),
        _Reason(called, percent=40),
        _Reason(callers, percent=35),
        _Reason(_helpers_in_place(reach.related, helpers), percent=20),
        _Reason(neighbours, percent=70),
        _Reason(_called_next(reach, called), percent=50),
        _Reason(_files_of_types(reach), percent=50),
    ]
    selection = Selection(budget)
    for pieces, percent in reasons:
        selection.take(pieces, selection.left * percent // 100)
    selection.take(holding + called + callers, selection.left)
    return selection.texts()


def in_turn(groups: Iterable[list[_Item]]) -> list[_Item]:
    """Returns the first of each, then the second of each, so that none uses up the budget."""
    return [item for rank in zip_longest(*groups) for item in rank if item is not None]


def _of_bases(related: Related, changed: Changed) -> list[Definition]:
    """Returns the methods of base classes that the changed methods override or call."""
    methods = [each for each in changed.touched if each.kind == FUNCTION][:_MOST_NAMES]
    return in_turn(inherited(related, changed.source, each) for each in methods)


def _changed_names(changed: Changed) -> list[Name]:
    path = changed.source.path
    language = language_of(path)
    names = []
    if language:
        removed_symbols, _ = parse(language, "\n".join(changed.removed))
        names = [name for name, *_ in removed_symbols]
    names += [symbol.name for symbol in changed.touched]
    return [Name(path, name) for name in dict.fromkeys(names) if not name.startswith("__")]


def _holding(changed: Changed) -> Iterator[Piece]:
    """Yields the definitions that hold the change."""
    source = changed.source
    for symbol in changed.touched:
        first, last = source.span(symbol)
        if changed.added.issuperset(range(first, last + 1)):
            continue  # the diff already shows the whole of a function that is new
        whole = source.exactly((first, last))
        if whole.cost > _SHORT:  # in case the whole does not fit
            yield Piece(source, [symbol.line, *_near_marks(changed.marks, first, last)])
        yield whole


def _near_marks(marks: list[int], first: int, last: int) -> Iterator[int]:
    for mark in marks:
        if first <= mark <= last:
            yield from range(max(first, mark - _NEAR_A_MARK), min(last, mark + _NEAR_A_MARK) + 1)


def _callers(reach: Reach) -> list[Piece]:
    """Returns the code around each use of what changed, unless the diff shows that use."""
    groups = []
    for uses in reach.uses.values():
        elsewhere = [use for use in uses if not reach.is_in_diff(use)]
        groups.append(list(reach.related.around(elsewhere)))
    return in_turn(groups)


def _helpers_in_place(related: Related, helpers: list[Definition]) -> list[Piece]:
    # A helper was found on disk, and a change on another branch may have moved it.
    return [
        related.piece(each) for each in helpers if each.symbol in related.source(each.path).symbols
    ]


def _neighbours(changed: Changed) -> Iterator[Piece]:
    """Yields the functions on each side of the change, and then all of a short file."""
    source = changed.source
    if not changed.marks or len(changed.added) >= len(source.lines):
        return
    touched = set(changed.touched)
    untouched = [each for each in source.symbols if each.kind == FUNCTION and each not in touched]
    functions = [each for each in changed.touched if each.kind == FUNCTION]
    for function in functions[:_FUNCTIONS_WITH_NEIGHBOURS]:
        siblings = [each for each in untouched if each.indent == function.indent]
        before = [each for each in reversed(siblings) if each.line < function.line]
        after = [each for each in siblings if each.line > function.line]
        yield from map(source.definition, in_turn([before, after])[:_MOST_NEIGHBOURS])
    if _is_short(source):
        yield source.whole()


def _called_next(reach: Reach, called: list[Piece]) -> list[Piece]:
    """Returns what the first of the called definitions use in their turn."""
    pieces = []
    for piece in called[:_CALLED_FOLLOWED]:
        used = reach.related.used_in(piece)[:_MOST_CALLED_NEXT]
        pieces += [reach.related.piece(each) for each in used if reach.is_old(each)]
    return pieces


def _files_of_types(reach: Reach) -> list[Piece]:
    """Returns the short files of used types: what fields mean shows in the code beside them."""
    sources = [
        reach.related.source(each.path)
        for each in reach.used[:_USED_WITH_FILE]
        if each.symbol.kind == TYPE
    ]
    return [source.whole() for source in sources if _is_short(source)]


def _is_short(source: Source) -> bool:
    # The number of lines rules most files out before their cost is worked out.
    return len(source.lines) * 10 < _SHORT and source.whole().cost <= _SHORT
