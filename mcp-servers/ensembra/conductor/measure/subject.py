"""What an audit is held on, whether a run made the change or found it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ensembra.evidence.diffs.diff import FileDiff
from ensembra.pipeline.model.facts import Comparison, Tree

Stamps = dict[str, str]  # for each file that differs from the start, a sign of its content
Reasons = dict[str, str]  # by path, why a file is not this run's work


class Look(NamedTuple):
    """All that differs from the start at one moment, before any file has its fate."""

    stamps: Stamps
    # Stores and returns the trees before and after, in which the given files do not differ.
    trees: Callable[[Collection[str]], tuple[Tree, Tree]]
    comparison: Comparison
    unseen: Mapping[str, str]  # what has changed and was not looked into, with the reason
    empty: Collection[str] = ()  # the files that have no content on either side
    added: Collection[str] = ()  # between two snapshots, the files that are new
    is_chosen: bool = False  # somebody staged or committed each file, so all of it is work
    ignored_env: Sequence[str] = ()  # environment files that changed where no diff shows it
    private: Mapping[str, str] = MappingProxyType({})  # formerly ignored, with why they stay unread


class Subject(NamedTuple):
    """A change in which every file has its fate."""

    before: Tree
    after: Tree
    files: list[FileDiff]
    left_out: Reasons


def moved(earlier: Stamps, later: Stamps) -> list[str]:
    """Returns the files that have changed between two looks."""
    return sorted(path for path in {*earlier, *later} if earlier.get(path) != later.get(path))
