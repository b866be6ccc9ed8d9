"""A locked package, and the words for what differs between two lists of them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from ensembra.text import capped, counted, some

_MOST_LISTED = 40  # of each of the added, removed and changed packages
_NAMES_TO_A_LINE = 10
_MANY = 50  # packages; a source that has this many, and most of the file, is the project's registry


class Package(NamedTuple):
    name: str
    version: str
    sources: tuple[str, ...] = ()  # where it comes from, as far as the file says
    hashes: frozenset[str] = frozenset()
    runs_code: bool = False  # when it is installed
    repository: str = ""  # where its code is kept, if the registry only points there

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}".strip()


def compare(old: list[Package], new: list[Package]) -> list[str]:
    """Returns a line for each difference. Those that deserve a look come first, and are all there.

    A package from the usual registry is expected to have no sources.
    """
    before = _by_name(old)
    after = _by_name(new)
    warnings = _new_sources(before, new)
    for name in after:
        warnings += _warnings(before.get(name, []), after[name])
    added = [f"added {name} {_versions(after[name])}" for name in after if name not in before]
    removed = [f"removed {name} {_versions(before[name])}" for name in before if name not in after]
    changed = [
        f"changed {name} {_versions(before[name])} -> {_versions(after[name])}"
        for name in after
        if name in before and _versions(before[name]) != _versions(after[name])
    ]
    if not (warnings or added or removed or changed):
        return []
    return [
        f"{counted(len(after), 'package')}: "
        f"{len(added):,} added, {len(removed):,} removed, {len(changed):,} changed",
        *dict.fromkeys(warnings),
        *capped(changed, _MOST_LISTED, " changed"),
        *capped(added, _MOST_LISTED, " added"),
        *capped(removed, _MOST_LISTED, " removed"),
    ]


def origin(url: str) -> str:
    """Returns a URL's scheme and host."""
    found = re.match(r"[\w+]+://[^/]*", url)
    return found[0] if found else url


def _by_name(packages: list[Package]) -> dict[str, list[Package]]:
    found = defaultdict(list)
    for package in sorted(packages, key=lambda package: (package.name, package.version)):
        found[package.name].append(package)
    return dict(found)


def _versions(packages: list[Package]) -> str:
    return ", ".join(dict.fromkeys(package.version or "(no version)" for package in packages))


def _new_sources(before: dict[str, list[Package]], new: list[Package]) -> list[str]:
    """Returns each unusual source with the packages that did not come from it before."""
    known = {(p.name, source) for same in before.values() for p in same for source in p.sources}
    served = Counter(source for package in new for source in package.sources)
    newcomers: dict[str, dict[str, None]] = defaultdict(dict)
    for package in new:
        for source in package.sources:
            if (package.name, source) not in known:
                newcomers[source][package.label] = None
    lines = []
    for source, found in newcomers.items():
        labels = list(found)
        start = f"not from the usual registry, but from {source}"
        if served[source] > max(_MANY, len(new) // 2):
            lines.append(f"{start} like most of this file: {some(labels, _NAMES_TO_A_LINE)}")
            continue
        for at in range(0, len(labels), _NAMES_TO_A_LINE):
            lines.append(f"{start}: {', '.join(labels[at : at + _NAMES_TO_A_LINE])}")
    return lines


def _warnings(old: list[Package], new: list[Package]) -> list[str]:
    """Returns what deserves a look in the entries of one name, apart from new sources."""
    lines = []
    old_sources = sorted({source for package in old for source in package.sources})
    if old_sources and not any(package.sources for package in new):
        # A public package may have taken the place of a private one.
        lines.append(f"now from the usual registry, not {some(old_sources)}: {new[0].label}")
    ran_code = any(package.runs_code for package in old)
    hashes: dict[str, set[str]] = defaultdict(set)
    for package in old:
        hashes[package.version] |= package.hashes
    unhashed = {package.version for package in old if not package.hashes}
    repositories = {package.repository for package in old if package.repository}
    for package in new:
        if repositories and package.repository and package.repository not in repositories:
            lines.append(f"moved to the repository {package.repository}: {package.label}")
        if package.runs_code and not ran_code:
            lines.append(f"new install script: {package.label}")
        known = hashes.get(package.version)
        if not (known and package.version):  # without a version, its source tells of the change
            continue
        if not package.hashes and package.version not in unhashed:
            lines.append(f"hash removed while the version is the same: {package.label}")
        elif package.hashes - known:
            what = "added" if known <= package.hashes else "changed"
            lines.append(f"hash {what} while the version is the same: {package.label}")
    return lines
