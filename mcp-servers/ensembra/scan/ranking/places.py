"""Finds the files that a request points at, by path, stack frame or dotted module name."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.folders import INSTALLED_PACKAGES
from ensembra.scan.index.index import Index

_PLACE = re.compile(r"([\w@+./-]+)(?:(?:\", line |:|\(| on line )(\d{1,7}))?")
# An extension that a particle follows with no space, as in Korean.
_BEFORE_PARTICLE = re.compile(r"(\.[a-z]{1,6})(?=[^\x00-\x7f])")
_INNERMOST_FRAME_IS_LAST = "most recent call last"

_PATH_WEIGHT = 1.0
_MODULE_WEIGHT = 0.5
_FRAME_DECAY = 0.75  # the frame nearest to the failure counts most
_LEAST_FRAME_WEIGHT = 0.25

_MOST_MENTIONS = 400
_MOST_MEANINGS = 4  # a name that fits more files points at none
_LONGEST_NAME = 400
_DEEPEST_PATH = 12


class Place(NamedTuple):
    path: str
    line: int  # 0 if none was given
    weight: float


class _Mention(NamedTuple):
    name: str
    line: int


def places_in(index: Index, text: str) -> list[Place]:
    """Returns the places that a text points at. A frame in it may come from another machine."""
    mentions = _mentions(index, text)
    if not mentions:
        return []
    by_stem: dict[str, list[str]] = {}
    for path in index.files:
        by_stem.setdefault(_stem(path), []).append(path)
    places = []
    frames = 0
    for name, line in mentions:
        paths = _by_ending(by_stem.get(_stem(name), []), name)
        if not paths:
            places += _shared_out(_by_module(by_stem, name), 0, _MODULE_WEIGHT)
        elif line:
            places += _shared_out(paths, line, max(_LEAST_FRAME_WEIGHT, _FRAME_DECAY**frames))
            frames += 1
        else:
            places += _shared_out(paths, 0, _PATH_WEIGHT)
    return places


def _mentions(index: Index, text: str) -> list[_Mention]:
    """Returns each word that may name a file once, with the innermost frame of a trace first."""
    spaced = _BEFORE_PARTICLE.sub(r"\1 ", text.replace("\\", "/"))
    mentions = []
    for written, line in _PLACE.findall(spaced):
        name = written.rstrip("./")
        if "." in name or "/" in name or name in index.files:
            mentions.append(_Mention(name[-_LONGEST_NAME:], int(line or 0)))
    if _INNERMOST_FRAME_IS_LAST in text:
        mentions.reverse()
    return list(dict.fromkeys(mentions))[:_MOST_MENTIONS]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _shared_out(paths: list[str], line: int, weight: float) -> list[Place]:
    if len(paths) > _MOST_MEANINGS:
        return []
    return [Place(path, line, weight / len(paths)) for path in paths]


def _by_ending(paths: list[str], name: str) -> list[str]:
    """Returns the paths that share the longest ending with the name."""
    parts = name.split("/")
    is_installed = any(folder in parts for folder in INSTALLED_PACKAGES) or "lib" in parts[:-2]
    for start in range(max(0, len(parts) - _DEEPEST_PATH), len(parts)):
        if is_installed and start == len(parts) - 1:
            break  # a library's file may have the bare name of one of the project's
        ending = "/".join(parts[start:])
        if ending in paths:
            return [ending]
        found = [path for path in paths if path.endswith(f"/{ending}")]
        if found:
            return found
    return []


def _by_module(by_stem: dict[str, list[str]], name: str) -> list[str]:
    """Returns the files of the deepest module in a name such as `shop.cart.total`."""
    parts = re.split(r"[./]", name)[:_DEEPEST_PATH]
    for depth in range(len(parts), 1, -1):
        ending = "/" + "/".join(parts[:depth])
        paths = by_stem.get(parts[depth - 1], [])
        found = [path for path in paths if f"/{path.rpartition('.')[0]}".endswith(ending)]
        if found:
            return found
    return []
