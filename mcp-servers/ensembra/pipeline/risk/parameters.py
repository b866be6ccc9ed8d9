"""Finds the functions whose parameters a diff changes, and the calls that this may break."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from ensembra.languages import pooled, row_of
from ensembra.pipeline.risk import path_roles
from ensembra.pipeline.risk.file_change import Change

# One function's parameters. Each is without its default, but ends in `=` if it has one.
_Parameters = list[str]

_HEAD = "|".join(pooled(lambda language: language.heads))
_CLASS = r"(?m)^class (\w+)"
# Strings, comments and arrows, whose commas and brackets would mislead.
_DISTRACTION = r"\"[^\"\n]*\"|(?<![&<])'[^'\n]*'|(?:#|//).*|[=-]>"
_LONGEST_LIST = 3000  # characters of parameters
_TEXTS_REMEMBERED = 64  # several rules ask about the same change, and once more for each name


def changed(changes: Iterable[Change]) -> dict[str, bool]:
    """Returns, by function with other parameters, whether calls that were valid may now fail.

    A new optional parameter breaks none.
    """
    breaks: dict[str, bool] = {}
    for change in changes:
        if not (path_roles.is_product(change.path) and change.old and change.new):
            continue
        old = _declared("\n".join(change.old), change.path)
        new = _declared("\n".join(change.new), change.path)
        for name in sorted(old.keys() & new.keys()):
            removed = [overload for overload in old[name] if overload not in new[name]]
            added = [overload for overload in new[name] if overload not in old[name]]
            if removed and added:
                breaks[name] = breaks.get(name, False) or _loses_calls(removed, added)
    return breaks


def calls(
    changes: Sequence[Change], name: str, uses: Iterable[str], read: Callable[[str], str]
) -> list[str]:
    """Returns the uses of a name, each a `path:line`, that may well call the changed function."""
    homes = [change.path for change in changes if name in changed([change])]
    lines_of: dict[str, list[str]] = {}
    found = []
    for use in uses:
        path, _, number = use.rpartition(":")
        if path not in lines_of:
            lines_of[path] = read(path).split("\n")
        lines = lines_of[path]
        line = "".join(lines[int(number) - 1 : int(number)])  # empty if the file has got shorter
        if any(_reaches(name, home, path, line, lines) for home in homes):
            found.append(use)
    return found


def _reaches(name: str, home: str, path: str, line: str, lines: list[str]) -> bool:
    """Returns whether a line of the file at `path` calls the function that `home` defines."""
    call = re.search(rf"(?:\b(\w+)(?:\.|::)|([.>]))?\b{name}(?:<[^(]*>)?\(|[@<]{name}\b", line)
    if call is None:
        return False
    if not (name.isalpha() and name.islower()):
        return True
    # A word such as `write` names many functions, so a caller must also say where it comes from.
    folder, file = posixpath.split(home)
    owners = {file.partition(".")[0], posixpath.basename(folder)} - {""}
    owner, on_an_expression = call.groups()
    if owner or on_an_expression:
        return owner in owners or (path == home and owner in ("self", "this"))
    if path == home:
        return True
    if row_of(path).folder_access == "bare calls" and posixpath.dirname(path) == folder:
        return True
    return not owners.isdisjoint(re.findall(r"[\w-]+", "\n".join(lines)))


@lru_cache(_TEXTS_REMEMBERED)
def _declared(text: str, path: str) -> dict[str, list[_Parameters]]:
    """Returns, by the name that callers use, the parameters of each function of that name."""
    language = row_of(path)
    classes = list(re.finditer(_CLASS, text)) if language.constructor else []
    declared: dict[str, list[_Parameters]] = {}
    for head in re.finditer(_HEAD, text, re.MULTILINE):
        name = head[head.lastindex or 0]
        if name == language.constructor:
            above = (match[1] for match in reversed(classes) if match.start() < head.start())
            name = next(above, name)
        if not name.startswith("__"):
            rest = text[head.end() : head.end() + _LONGEST_LIST]
            declared.setdefault(name, []).append(_parameters(rest, language.types_bind_callers))
    return declared


def _parameters(text: str, with_types: bool) -> _Parameters:
    """Returns the parameters with which the text starts, up to the bracket that closes them."""
    parameters = []
    for written in filter(None, _split_at_commas(re.sub(_DISTRACTION, "", text), with_types)):
        name = re.split("=" if with_types else "[:=]", written)[0]
        is_optional = "=" in written or "?:" in written
        parameters.append(f"{name}=" if is_optional else name)
    return parameters


def _split_at_commas(text: str, with_types: bool) -> list[str]:
    """Returns each parameter without spaces. Unless types count, bracketed text is left out."""
    openers = "([{<" if with_types else "([{"
    closers = ")]}>" if with_types else ")]}"
    depth = 0
    pieces = [""]
    for character in text:
        if character in openers:
            depth += 1
        elif character in closers:
            depth -= 1
        if depth < 0:
            break
        if character == "," and depth == 0:
            pieces.append("")
        elif not character.isspace() and (with_types or depth == 0):
            pieces[-1] += character
    return pieces


def _loses_calls(removed: list[_Parameters], added: list[_Parameters]) -> bool:
    """Returns whether a removed overload has no added one that stands in for it."""
    return any(not any(_accepts(after, before) for after in added) for before in removed)


def _accepts(after: _Parameters, before: _Parameters) -> bool:
    """Returns whether `after` takes every call that `before` took."""
    if "*" in before:
        positional = before[: before.index("*")]
    else:
        positional = [name for name in before if not name.startswith("**")]
    in_place = len(after) >= len(positional) and all(
        new in (old, f"{old}=") for old, new in zip(positional, after)
    )
    all_kept = all(old in after or f"{old}=" in after for old in before if old != "*")
    none_newly_required = all(
        new in before or new.endswith("=") or new.startswith(("*", "...")) for new in after
    )
    return in_place and all_kept and none_newly_required
