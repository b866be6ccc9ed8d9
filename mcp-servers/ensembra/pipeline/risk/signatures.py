"""Finds the functions whose parameters a diff changes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence

from ensembra.pipeline.risk import path_roles
from ensembra.pipeline.risk.file_change import Change

_HEAD = (
    r"(?m)^[ \t]*(?:[\w()]+ ){0,3}?(?:def|fn|fun|function\*?|func(?: \([^)\n]*\))?) +"
    r"(?:self\.)?(\w+)(?:[<\[][^(\n]*)?\("
    r"|^[ \t]*(?:export )?(?:const|let) (\w+) = (?:async )?\((?=[^;]{0,400}?=>)"
    r"|^[ \t]*(?:public|protected|private|static) (?:[\w<>\[\],.?]+ ){0,6}(\w+)\("
)
_CLASS = r"(?m)^class (\w+)"
_LONGEST = 3000


def changed(changes: Iterable[Change]) -> dict[str, bool]:
    """By name: whether calls that were valid may now fail. A new optional parameter breaks none."""
    found: dict[str, bool] = {}
    for change in changes:
        if not (path_roles.is_product(change.path) and change.old and change.new):
            continue
        old, new = (
            _declared("\n".join(lines), change.path.endswith(".py"))
            for lines in (change.old, change.new)
        )
        for name in sorted(old.keys() & new.keys()):
            gone, come = (
                [s for s in one[name] if s not in other[name]]
                for one, other in ((old, new), (new, old))
            )
            if gone and come:
                breaks = not all(any(_accepts(after, before) for after in come) for before in gone)
                found[name] = found.get(name, False) or breaks
    return found


def calls(
    changes: Sequence[Change], name: str, uses: Iterable[str], read: Callable[[str], str]
) -> list[str]:
    """Those uses of a name, each a `path:line`, that are calls and may well reach the function that changed."""
    homes = [change.path for change in changes if name in changed([change])]
    texts: dict[str, list[str]] = {}
    found = []
    for use in uses:
        path, _, number = use.rpartition(":")
        lines = texts[path] = texts.get(path) or read(path).split("\n")
        line = "".join(lines[int(number) - 1 : int(number)])
        if any(_reaches(name, home, path, line, lines) for home in homes):
            found.append(use)
    return found


def _reaches(name: str, home: str, path: str, line: str, lines: list[str]) -> bool:
    """A word such as `write` is the name of many functions, so its caller must also name where it comes from."""
    call = re.search(rf"(?:\b(\w+)(?:\.|::)|([.>]))?\b{name}(?:<[^(]*>)?\(|[@<]{name}\b", line)
    if call is None or not (name.isalpha() and name.islower()):
        return call is not None
    folder, file = posixpath.split(home)
    owners = {file.partition(".")[0], posixpath.basename(folder)} - {""}
    if call[1] or call[2]:
        return call[1] in owners or (path == home and call[1] in ("self", "this"))
    if path == home or (path.endswith((".go", ".kt")) and posixpath.dirname(path) == folder):
        return True
    return not owners.isdisjoint(re.findall(r"[\w-]+", "\n".join(lines)))


def _declared(text: str, python: bool) -> dict[str, list[list[str]]]:
    declared: dict[str, list[list[str]]] = {}
    classes = [(match.start(), match[1]) for match in re.finditer(_CLASS, text)] if python else []
    for match in re.finditer(_HEAD, text):
        name = match[match.lastindex or 0]
        if name == "__init__":  # it is called by its class's name
            name = next(
                (owner for start, owner in reversed(classes) if start < match.start()), name
            )
        if not name.startswith("__"):
            declared.setdefault(name, []).append(
                _parameters(text[match.end() : match.end() + _LONGEST], python)
            )
    return declared


def _parameters(text: str, python: bool) -> list[str]:
    """Each without its default, but ending in `=` if it has one. Python's annotations bind no caller."""
    text = re.sub(r"\"[^\"\n]*\"|(?<![&<])'[^'\n]*'|(?:#|//).*|[=-]>", "", text)
    openers, closers = ("([{", ")]}") if python else ("([{<", ")]}>")
    depth, parameters = 0, [""]
    for character in text:
        depth += (character in openers) - (character in closers)
        if depth < 0:
            break
        if character == "," and depth == 0:
            parameters.append("")
        elif not character.isspace() and not (python and depth):
            parameters[-1] += character
    named = (
        (re.split("[:=]" if python else "=", p)[0], "=" in p or "?:" in p)
        for p in filter(None, parameters)
    )
    return [name + "=" * optional for name, optional in named]


def _accepts(after: list[str], before: list[str]) -> bool:
    """Whether `after` takes every call that `before` took."""
    ordered = (
        before[: before.index("*")]
        if "*" in before
        else [p for p in before if not p.startswith("**")]
    )
    in_place = len(after) >= len(ordered) and all(
        new in (old, f"{old}=") for old, new in zip(ordered, after)
    )
    kept = all(old in after or f"{old}=" in after for old in before if old != "*")
    optional = all(
        new in before or new.endswith("=") or new.startswith(("*", "...")) for new in after
    )
    return in_place and kept and optional
