"""Finds the methods that a class gets from its bases, which their names alone cannot tell apart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from ensembra.scan.code.line_budget import Source
from ensembra.scan.code.references import Definition
from ensembra.scan.code.related import Related, without_overloads
from ensembra.scan.index.symbols import FUNCTION, TYPE, Symbol

_LONGEST_HEADING = 8  # lines
_LONGEST_LINE = 300
_NEAR_THE_TOP = 30  # lines of a class, in which it takes in mixins
_MOST_ANCESTORS = 12
_MOST_OF_A_NAME = 2  # since the nearest may be an interface's, or only pass the call on

_HEADING_GOES_ON = r"\s*(?:extends|implements|with|[:,)>])"
_END_OF_HEADING = r"\{|:\s*(?:#.*)?$|//"
# Type arguments, a constructor's parameters and `metaclass=Meta` name types, but no base.
_NO_BASE = r"<[^<>]*>|\[[^\[\]]*\]|\([^()]*(?::|\w \w)[^()]*\)|\w+ ?= ?[\w.]+"
_MIXIN = r"\s+(?:include|prepend|extend|use) ([A-Z\\][\w\\:, ]*);?\s*$"
_NAME = r"[A-Za-z_]\w*(?![\w.\\]|::)"  # without what qualifies it
# Its groups are the receiver, if that is the base, and the name.
_OWN_CALL = (
    r"(?:\b(super(?:\([\w, ]*\))?|parent|base)(?:\.|::)"
    r"|\b(?:self|this|cls|Self|static)(?:\.|::|->)|(?<![\w.>:$]))([A-Za-z_]\w*)\("
)


def _base_names(source: Source, line: int) -> list[str]:
    """Returns the names of what the type on this line extends, implements or mixes in."""
    top = [text[:_LONGEST_LINE] for text in source.lines[line - 1 : line - 1 + _NEAR_THE_TOP]]
    heading = ""
    for text, following in zip(top[:_LONGEST_HEADING], [*top[1:], ""]):
        start, *rest = re.split(_END_OF_HEADING, text)
        heading += f" {start}"
        is_open = heading.count("(") > heading.count(")") or heading.endswith((",", ":"))
        if rest or not (is_open or re.match(_HEADING_GOES_ON, following)):
            break
    removed = 1
    while removed:  # brackets may be nested
        heading, removed = re.subn(_NO_BASE, " ", heading)
    body = takewhile(lambda text: not re.match(r"[^\s{]", text), top[1:])
    mixins = [found[1] for text in body if (found := re.match(_MIXIN, text))]
    names = re.findall(_NAME, " ".join([heading, *mixins]))
    own = next((each.name for each in source.symbols if each.line == line), "")
    return names[names.index(own) + 1 :] if own in names else names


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
        for member in _methods(related.source(path), base.line):
            name = method.name if is_constructor and member.name == base.name else member.name
            if name in by_name:
                by_name[name].append(Definition(path, member))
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
    margin = min((each.indent for each in inside), default=0)
    methods = [each for each in inside if each.kind == FUNCTION and each.indent == margin]
    return list(without_overloads(methods))


def _ancestors(related: Related, path: str, heading: int) -> Iterator[Definition]:
    """Yields the project's types that the one on this line comes from, nearest first."""
    places = [(path, heading)]
    for home, line in places:
        for name in _base_names(related.source(home), line):
            for base in related.bases(home, line, name):
                place = (base.path, base.symbol.line)
                if place not in places and len(places) <= _MOST_ANCESTORS:
                    places.append(place)
                    yield base
