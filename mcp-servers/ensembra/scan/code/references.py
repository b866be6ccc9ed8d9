"""Where a name is defined and where it is used. Matched by name: two things with one name are not told apart."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ensembra.scan.code.excerpts import enclosing
from ensembra.scan.code.imports import module_name
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import VALUE, Symbol, in_prose

_NO_USE = (
    "#",
    "//",
    "/*",
    "* ",
    ">>>",
    "import ",
    "from ",
    "use ",
    "pub use ",
    "using ",
    "export {",
    "__all__",
)
_CALLED = re.compile(r"!?\(|<[^()<>]{0,100}>\(|::|\.\w{1,80}\(|\{")
_SHOWN = 200
NO_CALL = "  no call outside tests was found; it may be passed as a value"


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


def name_parts(written: str) -> list[str]:
    """`Cart.total()`, `cart::total` and `shop/cart.py:total` all end in `total`."""
    return re.findall(r"(?!\d)[\w$]+", written[:400].partition("(")[0] or written[:400])


def definitions(index: Index, written: str, path: str = "") -> list[Definition]:
    """Best first: in `path`, then in the class or module that qualifies the name, then the outermost."""
    *qualifiers, name = name_parts(written) or [""]
    paths = index.defining(name) if name else []
    if name and not paths and (path in index.files or index.lexicon.letter(name)):
        paths = (
            [path]
            if path in index.files
            else index.mentioning(name, index.paths(exclusions.TEST))[:_SHOWN]
        )
    found = [
        Definition(p, symbol) for p in paths for symbol in index.symbols(p) if symbol.name == name
    ]
    owner = qualifiers[-1] if qualifiers else ""
    if owner:
        found = [each for each in found[: 5 * _SHOWN] if _belongs(index, each, qualifiers)] or found
    return sorted(
        found, key=lambda each: (each.path != path, each.symbol.kind == VALUE, each.symbol.indent)
    )


def _belongs(index: Index, definition: Definition, qualifiers: list[str]) -> bool:
    path, symbol = definition
    if module_name(path) == qualifiers[-1] or path.endswith(".".join(qualifiers[-2:])):
        return True
    if not index.mentioning(qualifiers[-1], [path]):
        return False
    lines = index.lines(path)
    above = (
        line
        for line in reversed(lines[: symbol.line])
        if re.match(rf"\s{{0,{max(0, symbol.indent - 1)}}}\w", line)
    )
    return qualifiers[-1] in re.findall(
        r"\w+", next(above, "").partition("(" if symbol.indent else ")")[0]
    )


def uses(index: Index, name: str, paths: Iterable[str] | None = None) -> Iterator[Use]:
    """Calls, and a name passed on as a value. By default in all source outside tests."""
    pattern = re.compile(rf"{re.escape(name)}(?![\w$])")
    for path in index.mentioning(name, index.paths(exclusions.SOURCE) if paths is None else paths):
        lines = index.lines(path)
        numbers = [number for number, line in enumerate(lines, 1) if name in line]
        if not numbers:
            continue
        passed_over = in_prose(path, lines) | {
            symbol.line for symbol in index.symbols(path) if symbol.name == name
        }
        for number in numbers:
            line = lines[number - 1].strip()
            if (
                number not in passed_over
                and not line.startswith(_NO_USE)
                and _is_use(line, pattern, name, path)
            ):
                yield Use(path, number)


def _is_use(line: str, pattern: re.Pattern[str], name: str, path: str) -> bool:
    # A plain lower-case word that is not called is more often a variable, or prose.
    distinctive = not (name.isalpha() and name.islower()) or path.endswith(".rb")
    for match in pattern.finditer(line):
        before, after = (
            line[max(0, match.start() - 2) : match.start()],
            line[match.end() : match.end() + 120],
        )
        if re.search(r"[\w$\"'`]$", before):
            continue
        if after.startswith(("(", "!(")) or before.endswith("@"):
            return True
        listed_alone = not before and after in ("", ",")  # as in an import of several lines
        if (
            distinctive
            and not listed_alone
            and (_CALLED.match(after) or not re.fullmatch(r"\w ", before))
        ):
            return True
        if distinctive and line.startswith(("return ", "raise ", "throw ", "except ")):
            return True
    return False


def caller(index: Index, use: Use) -> str:
    """The place, with the definition that it is in."""
    holder = next(
        enclosing(use.path, index.lines(use.path), index.symbols(use.path), use.line), None
    )
    return f"{use.place} in {holder.name}" if holder else use.place
