"""Finds where a name is defined and where it is used.

It matches by name, so two things with one name are not told apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ensembra.languages import pooled, row_of
from ensembra.languages.row import BLOCK_COMMENT_LINES
from ensembra.scan.code.excerpts import enclosing
from ensembra.scan.code.imports import module_name
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import VALUE, Symbol, in_prose

NO_CALL = "  no call outside tests was found; it may be passed as a value"
# How a line starts that only mentions a name. `>>>` is an example in documentation.
_MENTION_STARTS = (*BLOCK_COMMENT_LINES, ">>>", *pooled(lambda language: language.import_starts))
_HANDS_ON = ("return ", "raise ", "throw ", "except ")
_CALL_FOLLOWS = re.compile(r"!?\(|<[^()<>]{0,100}>\(|::|\.\w{1,80}\(|\{")
_CALL_REACH = 120  # characters after a name
_LONGEST_NAME = 400
_MOST_TESTS_PARSED = 200
_MOST_OWNERS_CHECKED = 1_000


class Definition(NamedTuple):
    path: str
    symbol: Symbol

    @property
    def place(self) -> str:
        return f"{self.path}:{self.symbol.line}"


class Use(NamedTuple):
    path: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def is_plain_word(name: str) -> bool:
    """Returns whether a name is one word in lower case, as `get` is, which every library has."""
    return name.isalpha() and name.islower()


def name_parts(written: str) -> list[str]:
    """Returns the names in `Cart.total()`, `cart::total` or `shop/cart.py:total`, `total` last."""
    written = written[:_LONGEST_NAME]
    return re.findall(r"(?!\d)[\w$]+", written.partition("(")[0] or written)


def definitions(index: Index, written: str, path: str = "") -> list[Definition]:
    """Returns where a name is defined, in the class or module that qualifies it if there is one.

    Those in `path` come first, then functions and types, then the outermost.
    """
    parts = name_parts(written)
    if not parts:
        return []
    *qualifiers, name = parts
    found = []
    for home in _files_that_may_define(index, name, path):
        found += [Definition(home, symbol) for symbol in index.symbols(home) if symbol.name == name]
    if qualifiers:
        owned = [each for each in found[:_MOST_OWNERS_CHECKED] if _belongs(index, each, qualifiers)]
        found = owned or found
    return sorted(
        found, key=lambda each: (each.path != path, each.symbol.kind == VALUE, each.symbol.indent)
    )


def _files_that_may_define(index: Index, name: str, path: str) -> list[str]:
    sources = index.defining(name)
    if sources:
        return sources
    if path in index.files:
        return [path]
    if index.lexicon.character_of(name):
        return index.mentioning(name, index.paths(exclusions.TEST))[:_MOST_TESTS_PARSED]
    return []


def _belongs(index: Index, definition: Definition, qualifiers: list[str]) -> bool:
    """Returns whether the last qualifier names the definition's module, file, class or receiver."""
    path, symbol = definition
    owner = qualifiers[-1]
    if module_name(path) == owner or path.endswith(".".join(qualifiers[-2:])):
        return True
    if not index.mentioning(owner, [path]):
        return False
    further_left = rf"\s{{0,{max(0, symbol.indent - 1)}}}\w"
    upwards = reversed(index.lines(path)[: symbol.line])
    heading = next((line for line in upwards if re.match(further_left, line)), "")
    # The owner stands before the bases in `class Cart(Base)`, and inside `func (c *Cart) Total()`.
    owner_part = heading.partition("(" if symbol.indent else ")")[0]
    return owner in re.findall(r"\w+", owner_part)


def uses(index: Index, name: str, paths: Iterable[str] | None = None) -> Iterator[Use]:
    """Yields where a name is called or passed on as a value; by default in all but the tests."""
    if paths is None:
        paths = index.paths(exclusions.SOURCE)
    pattern = re.compile(rf"{re.escape(name)}(?![\w$])")
    for path in index.mentioning(name, paths):
        lines = index.lines(path)
        numbers = [number for number, line in enumerate(lines, 1) if name in line]
        if not numbers:
            continue
        passed_over = in_prose(path, lines)
        passed_over.update(symbol.line for symbol in index.symbols(path) if symbol.name == name)
        language = row_of(path)
        mention_starts = (*language.line_comments, *_MENTION_STARTS)
        # A plain word that is not called is more often a variable, or prose.
        must_be_called = is_plain_word(name) and language.calls_need_brackets
        for number in numbers:
            line = lines[number - 1].strip()
            if number in passed_over or line.startswith(mention_starts):
                continue
            if any(_is_use(line, match, must_be_called) for match in pattern.finditer(line)):
                yield Use(path, number)


def _is_use(line: str, name: re.Match[str], must_be_called: bool) -> bool:
    before = line[max(0, name.start() - 2) : name.start()]
    after = line[name.end() : name.end() + _CALL_REACH]
    if re.search(r"[\w$\"'`]$", before):  # the end of a longer name, or the start of a string
        return False
    if after.startswith(("(", "!(")) or before.endswith("@"):
        return True
    if must_be_called:
        return False
    if line.startswith(_HANDS_ON):
        return True
    if not before and after in ("", ","):  # alone on its line, as in an import of several lines
        return False
    follows_a_word = re.fullmatch(r"\w ", before)
    return not follows_a_word or _CALL_FOLLOWS.match(after) is not None


def caller(index: Index, use: Use) -> str:
    """Returns the place of a use, with the name of the definition that it is in."""
    holders = enclosing(use.path, index.lines(use.path), index.symbols(use.path), use.line)
    holder = next(holders, None)
    return f"{use.place} in {holder.name}" if holder else use.place
