"""Shows a file to someone who has no question about it yet, in little room."""

from __future__ import annotations

import re

from ensembra.redact import redact
from ensembra.scan.code.excerpts import cost, fitting, glimpse, listed, quoted, span_of
from ensembra.scan.context import best_code
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, VALUE, Symbol
from ensembra.scan.ranking.ranking import Ranking

_DECORATION = re.compile(
    r"\s*(?:\[?!\[|[-*] \[[^\]]*\]\(#|\.\. [\w-]+:|:[\w-]+:(?: |$)"
    r"|</?(?:img|p|div|a|br|picture|source|td|tr|table)\b|[-=~^\s]*$)"
)
_DRIVING = re.compile(
    r"(?i)(?:main|run|handle|dispatch|execute|serve|start|parse|process|__call__)$"
)
_DOCSTRING = re.compile(r'(?ms)^[ \t]{1,80}r?""".*?(?:"""|\Z)|^[ \t]{0,80}/\*\*.*?(?:\*/|\Z)')


def _prose(index: Index, path: str) -> list[str]:
    return [line for line in index.lines(path)[:600] if not _DECORATION.match(line[:300])]


def title(index: Index, path: str) -> str:
    return glimpse(next(iter(_prose(index, path)), "").strip("# "), 70)


def opening(index: Index, path: str, room: int) -> str:
    lines = (
        _prose(index, path) if index.files[path].kind == exclusions.DOC else index.lines(path)[:600]
    )
    text = redact("\n".join(line for line in lines if line.strip())[: room + 5_000])
    return text if len(text) <= room else text[:room].rsplit("\n", 1)[0] + "\n..."


def shell_lines(index: Index, path: str) -> list[str]:
    text = index.text(path)[:100_000]
    blocks = re.findall(r"(?m)^```(?:sh|bash|shell|console|zsh)\n([^`]*)", text)
    rows = [*"".join(blocks).splitlines(), *re.findall(r"(?m)^[ \t]{0,12}(\$ .+)", text)]
    return list(dict.fromkeys(map(glimpse, filter(str.strip, rows[:60]))))


def outline(index: Index, path: str) -> str:
    """One line: what the file says that it is, and its public names."""
    names = [
        s.name for s in index.symbols(path) if not s.indent and s.kind != VALUE and s.name[0] != "_"
    ]
    head = "\n".join(index.lines(path)[:3])
    said = re.match(r'(?:"""|//!?|/\*\*?)[\s*]*(?!Copyright|SPDX|eslint)(\w[^\n"*]{10,})', head)
    return " ".join(
        filter(
            None,
            [f"{path}:", said and glimpse(said[1], 110), listed(list(dict.fromkeys(names)), 6)],
        )
    )


def undocumented(lines: list[str]) -> list[str]:
    """Documentation can be most of a function. Its lines are left empty."""
    return _DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(lines)).split("\n")


def code(index: Index, ranking: Ranking | None, path: str, room: int) -> str:
    """Whole if it fits. Else the functions on the subject, or those that drive the file's others."""
    lines, symbols = index.lines(path), index.symbols(path)
    if cost(lines, (1, len(lines))) <= room or not symbols:
        return quoted(lines, fitting(lines, [(1, len(lines))], room))
    names = {symbol.name for symbol in symbols if symbol.kind == FUNCTION}
    spans = {
        symbol: span_of(path, lines, symbol) for symbol in symbols[:400] if symbol.kind == FUNCTION
    }

    def reach(symbol: Symbol) -> float:
        first, last = spans[symbol]
        called = names.intersection(re.findall(r"(\w{1,80})\(", "\n".join(lines[first:last])))
        own = {other.name for other in spans if first <= other.line <= last}
        return float(
            (len(called - own) + 3 * bool(_DRIVING.match(symbol.name))) / (10 + last - first) ** 0.2
        )

    matched = (
        [symbol for symbol in best_code.matched(ranking, path) if symbol in spans]
        if ranking
        else []
    )
    best = list(dict.fromkeys([*matched, *sorted(spans, key=reach, reverse=True)]))
    bare = undocumented(lines)
    headers = [symbol.line for symbol in symbols if not symbol.indent and symbol.kind != VALUE]
    taken = [n for n, _ in fitting(lines, [(number, number) for number in headers], room // 5)]
    left = room - sum(cost(lines, (number, number)) for number in taken)
    for symbol in best:
        numbers = [n for n in range(spans[symbol][0], spans[symbol][1] + 1) if bare[n - 1].strip()]
        needed = sum(cost(lines, (number, number)) - 3 for number in numbers)
        if needed <= left:
            taken, left = taken + numbers, left - needed
    blanks = [n + 1 for n in taken if n < len(lines) and not lines[n].strip()]
    return quoted(lines, [(number, number) for number in taken + blanks])
