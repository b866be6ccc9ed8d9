"""Finds the methods that a class gets from its bases, which their names alone cannot tell apart."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from ensembra.languages import row_of
from ensembra.languages.row import BLOCK_COMMENT_LINES
from ensembra.scan.code.line_budget import Source
from ensembra.scan.code.references import Definition
from ensembra.scan.code.related import Related
from ensembra.scan.index.symbols import FUNCTION, TYPE, Symbol

_LONGEST_LINE = 300
_NEAR_THE_TOP = 40  # lines of a definition, which hold its heading and a class's mixins
_MOST_ANCESTORS = 12
_MOST_OF_A_NAME = 2  # since the nearest may be an interface's, or only pass the call on

_HEADING_GOES_ON = r"\s*(?:extends|implements|with|[:,)>])"
_END_OF_HEADING = r"\{|:\s*$|\b(?:where|permits)\b"
_INNER_BRACKETS = r"(\([^()]*)\(([^()]*)\)"
# Type arguments, a constructor's parameters and `metaclass=Meta` name types, but no base.
_NO_BASE = r"<[^<>]*>|\[[^\[\]]*\]|\([^()]*(?::|\w \w)[^()]*\)|\w+ ?= ?[\w.]+"
_MIXIN = r"\s+(?:include|prepend|extend|use) ([A-Z\\][\w\\:, ]*);?\s*$"
# Its groups are the last part of what qualifies a name, and the name.
_NAME = r"\b(?:(?:crate|super|self)::|(\w+)(?:[.\\]|::))?([A-Za-z_]\w*)(?![\w.\\]|::)"
# Its groups are the receiver, if that is the base, and the name.
_OWN_CALL = (
    r"(?:\b(super(?:\([\w, ]*\))?|parent|base)(?:\.|::)"
    r"|\b(?:self|this|cls|Self|static)(?:\.|::|->)|(?<![\w.>:$]))([A-Za-z_]\w*)\("
)


def _top(source: Source, line: int) -> list[str]:
    """Returns the first lines of a definition, without the comments at their ends."""
    lines = [text[:_LONGEST_LINE] for text in source.lines[line - 1 : line - 1 + _NEAR_THE_TOP]]
    for mark in row_of(source.path).line_comments:
        lines = [text.partition(mark)[0].rstrip() for text in lines]
    return lines


def _heading(top: list[str]) -> str:
    """Returns a type's heading on one line, without the types in it that are no bases."""
    heading = ""
    for text, following in zip(top, [*top[1:], ""]):
        heading += f" {text}"
        if heading.count("(") > heading.count(")"):
            continue
        goes_on = text.endswith(",") or re.match(_HEADING_GOES_ON, following)
        if not goes_on or re.search(_END_OF_HEADING, text):
            break
    for pattern, replacement in ((_INNER_BRACKETS, r"\1,\2,"), (_NO_BASE, " ")):
        replaced = 1
        while replaced:  # brackets may be nested
            heading, replaced = re.subn(pattern, replacement, heading)
    return re.split(_END_OF_HEADING, heading)[0]


def _base_names(source: Source, line: int) -> list[tuple[str, str]]:
    """Returns the qualifier and name of what the type on this line extends or mixes in."""
    top = _top(source, line)
    body = takewhile(lambda text: not re.match(r"[^\s{]", text), top[1:])
    mixins = [found[1] for text in body if (found := re.match(_MIXIN, text))]
    written = re.findall(_NAME, " ".join([_heading(top), *mixins]))
    names = [name for _, name in written]
    own = next((each.name for each in source.symbols if each.line == line), "")
    start = names.index(own) + 1 if own in names else 0
    return [(qualifier, _before_import(source, line, name)) for qualifier, name in written[start:]]


def _before_import(source: Source, line: int, name: str) -> str:
    """Returns `Form` for `BaseForm` if a line above has `Form as BaseForm`, or else the name."""
    comment_starts = (*row_of(source.path).line_comments, *BLOCK_COMMENT_LINES)
    for text in source.lines[:line]:
        if f" as {name}" not in text or text.lstrip().startswith(comment_starts):
            continue
        if found := re.search(rf"\b([A-Z]\w*) as {name}\b", text[:_LONGEST_LINE]):
            return found[1]
    return name


def _parameters(source: Source, method: Symbol) -> Counter[str]:
    """Returns the words and commas of a method's parameters, by which overloads differ."""
    written = " ".join(_top(source, method.line)).partition(f"{method.name}(")[2]
    return Counter(re.findall(r"\w+|[,\[]", written.partition(")")[0]))


def _most_alike(source: Source, overloads: list[Symbol], parameters: Counter[str]) -> Symbol:
    """Returns the overload nearest to these parameters, and of equals the last."""

    def difference(overload: Symbol) -> int:
        other = _parameters(source, overload)
        return sum(((other - parameters) + (parameters - other)).values())

    return min(reversed(overloads), key=difference)


def inherited(related: Related, source: Source, method: Symbol) -> list[Definition]:
    """Returns what a method overrides, and then the methods of its bases that it calls."""
    heading = _heading_line(source, method)
    if not heading:
        return []
    own = {each.name for each in _methods(source, heading)}
    _, last = source.span(method)
    body = "\n".join(line[:_LONGEST_LINE] for line in source.lines[method.line - 1 : last])
    called = [name for of_base, name in re.findall(_OWN_CALL, body) if of_base or name not in own]
    is_constructor = any(
        each.line == heading and each.name == method.name for each in source.symbols
    )

    by_name: dict[str, list[Definition]] = {name: [] for name in [method.name, *called]}
    for path, base in _ancestors(related, source.path, heading):
        home = related.source(path)
        members = _methods(home, base.line)
        for name, found in by_name.items():
            is_overridden = name == method.name
            wanted = base.name if is_overridden and is_constructor else name
            overloads = [each for each in members if each.name == wanted]
            if overloads and is_overridden:
                alike = _most_alike(home, overloads, _parameters(source, method))
                found.append(Definition(path, alike))
            elif overloads:
                found.append(Definition(path, overloads[-1]))
    return [each for found in by_name.values() for each in found[:_MOST_OF_A_NAME]]


def _heading_line(source: Source, method: Symbol) -> int:
    """Returns the line of the type or the `impl` that a method is directly in, or else 0."""
    holders = [each for each in source.holders(method.line) if each != method]
    if holders:
        return holders[0].line if holders[0].kind == TYPE else 0
    if method.indent:
        for number in range(method.line - 1, 0, -1):
            if re.match(r"(?:unsafe )?impl\b", source.lines[number - 1]):
                return number
    return 0


def _methods(source: Source, heading: int) -> list[Symbol]:
    """Returns the functions directly under a heading."""
    line = source.lines[heading - 1]
    _, last = source.span(Symbol("", TYPE, heading, len(line) - len(line.lstrip())))
    inside = [each for each in source.symbols if heading < each.line <= last]
    # A file may mix tabs and spaces.
    widths = [len(source.lines[each.line - 1][: each.indent].expandtabs(4)) for each in inside]
    margin = min(widths, default=0)
    members = [each for each, width in zip(inside, widths) if width == margin]
    return [each for each in members if each.kind == FUNCTION]


def _ancestors(related: Related, path: str, heading: int) -> Iterator[Definition]:
    """Yields the project's types that the one on this line comes from, nearest first."""
    places = [(path, heading)]
    for home, line in places:
        for qualifier, name in _base_names(related.source(home), line):
            for base in related.bases(home, line, qualifier, name):
                place = (base.path, base.symbol.line)
                if place not in places and len(places) <= _MOST_ANCESTORS:
                    places.append(place)
                    yield base
