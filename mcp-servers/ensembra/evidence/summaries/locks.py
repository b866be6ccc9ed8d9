"""The table of lock files, and the summary of a change to one.

To add a format, add a row, with a reader from `json_locks.py` or `line_locks.py`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ensembra.evidence.summaries import json_locks, line_locks
from ensembra.evidence.summaries.bulk import conflict_in, sizes
from ensembra.evidence.summaries.edits import Edit, labelled, shortened
from ensembra.evidence.summaries.packages import Package, compare
from ensembra.text import one_line

_SAMPLES = 20  # changed lines on each side, where no package explains the change
_NOT_A_LOCK_FILE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_NPM = r"https://registry\.(?:npmjs\.org|yarnpkg\.com)"
_PYPI = r"https://(?:pypi\.org/simple|pypi\.python\.org/simple|files\.pythonhosted\.org)"
_CRATES = (
    r"registry\+https://github\.com/rust-lang/crates\.io-index|sparse\+https://index\.crates\.io"
)
_PODS = r"trunk|https://(?:cdn\.cocoapods\.org|github\.com/(?i:cocoapods/specs)\.git)"
_ANY_LOCK_FILE = r"\.lock(?:\.json|\.hcl)?$|(?:^|/)conda-lock\.ya?ml$"
# A host, with the owner and the repository where the host serves anybody's code.
_PLACE = (
    r"\b\w{1,9}://(?:(?:github\.com|gitlab\.com|conda\.anaconda\.org)/[\w.-]+/[\w.-]+|[^/\s\"']+)"
)


class LockFormat(NamedTuple):
    name: str  # a pattern for the whole file name
    read: Callable[[str], Iterable[Package]]
    usual: str = ""  # a pattern for the whole of each source that needs no mention


FORMATS = (
    LockFormat(r"package-lock\.json|npm-shrinkwrap\.json", json_locks.npm, _NPM),
    LockFormat(r"yarn\.lock", line_locks.yarn, _NPM),
    LockFormat(r"pnpm-lock\.yaml", line_locks.pnpm, _NPM),
    LockFormat(r"bun\.lock", json_locks.bun, _NPM),
    LockFormat(r"deno\.lock", json_locks.deno, rf"{_NPM}|https://(?:deno\.land|jsr\.io)"),
    LockFormat(r"(?:uv|poetry|pdm|.+\.py)\.lock|pylock(?:\..+)?\.toml", line_locks.toml, _PYPI),
    LockFormat(r"Pipfile\.lock", json_locks.pipenv, _PYPI),
    LockFormat(r"Cargo\.lock", line_locks.toml, _CRATES),
    LockFormat(r"go(?:\.work)?\.sum", line_locks.go),
    LockFormat(
        r"(?i:.*gemfile.*)\.lock|gems\.locked", line_locks.bundler, r"https://rubygems\.org"
    ),
    LockFormat(r"composer\.lock", json_locks.composer),
    LockFormat(r"packages(?:\..+)?\.lock\.json", json_locks.nuget),
    LockFormat(r".+\.lockfile", line_locks.gradle),
    LockFormat(r"mix\.lock", line_locks.mix, r"hexpm"),
    LockFormat(r"pubspec\.lock", line_locks.pub, r"https://pub\.(?:dev|dartlang\.org)"),
    LockFormat(r"Package\.resolved", json_locks.swift),
    LockFormat(r"flake\.lock", json_locks.flake, r"github:(?i:nixos)/nixpkgs"),
    LockFormat(r"Podfile\.lock", line_locks.cocoapods, _PODS),
)


def format_of(path: str) -> LockFormat | None:
    name = path.rpartition("/")[2]
    return next((row for row in FORMATS if re.fullmatch(row.name, name)), None)


def describe(lock_format: LockFormat, edit: Edit) -> list[str]:
    """Returns the summary, or no lines if the change should be shown as it is."""
    try:
        new = _packages(lock_format, edit.new)
    except _NOT_A_LOCK_FILE as error:
        reason = shortened(str(error)) if isinstance(error, ValueError) else "an unknown layout"
        return [f"The lock file does not parse: {reason}", *edit.samples(_SAMPLES)]
    notes = []
    try:
        old = _packages(lock_format, edit.old)
    except _NOT_A_LOCK_FILE:
        old = []
        notes.append(
            "The lock file did not parse before the change, so every package counts as new."
        )
    if edit.new and not new and not old:
        return []  # a layout that the reader does not know must not hide anything
    lines = compare(old, new)
    if not lines:
        lines = ["No package, version, source or hash differs.", *edit.samples(_SAMPLES)]
    elif edit.new and not new:
        lines += [
            "No package is found in what is left.",
            *labelled("left", edit.new_lines, _SAMPLES),
        ]
    return [one_line(line) for line in notes + lines]


def has_no_reader(path: str) -> bool:
    """Returns whether the file is named like a lock file, and is of no known format."""
    return re.search(_ANY_LOCK_FILE, path) is not None and not format_of(path)


def describe_without_reader(edit: Edit) -> list[str]:
    """Returns what can be told without knowing the format: every new source, and a sample."""
    places = set(re.findall(_PLACE, edit.new)) - set(re.findall(_PLACE, edit.old))
    conflict = conflict_in(edit.new)
    return [
        "The format is not known, so the packages are not listed.",
        *([f"The file has {conflict}."] if conflict else []),
        *sizes(edit),
        *(f"new source: {shortened(place)}" for place in sorted(places)),
        *edit.samples(_SAMPLES),
    ]


def _packages(lock_format: LockFormat, text: str) -> list[Package]:
    """Returns the packages, each with only those of its sources that are unusual."""
    if not text.strip():
        return []
    conflict = conflict_in(text)
    if conflict:
        raise ValueError(conflict)
    usual = re.compile(rf"(?:{lock_format.usual})?/?")
    packages = []
    for package in lock_format.read(text):
        if not (isinstance(package.name, str) and isinstance(package.version, str)):
            raise ValueError("a package's name or version is not text")
        unusual = tuple(source for source in package.sources if not usual.fullmatch(source))
        packages.append(package._replace(sources=unusual))
    return packages
