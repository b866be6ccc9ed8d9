"""What a runner is asked for, and what it reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

Outcome = Literal["passed", "failed", "skipped"]


class TestResult(NamedTuple):
    outcome: Outcome
    path: str  # from the project's root, or "" if unknown
    message: str  # the failure in one line, equal across runs and folders
    failed_parts: tuple[str, ...] = ()  # its failing subtests, with "" for its own body


TestResult.__test__ = False  # type: ignore[attr-defined]  # pytest goes by the name


class Selection(NamedTuple):
    """A part of what a command runs. Most runners take one of `tests` with the rest of its file."""

    files: Sequence[str] = ()  # only these test files, by their paths from the root
    tests: Mapping[str, TestResult] = {}  # and these tests, from an earlier result
    words: Sequence[str] = ()  # in `files`, Python's runners keep the tests named by one of these

    @property
    def wanted_files(self) -> list[str]:
        return sorted({*self.files, *(test.path for test in self.tests.values())})


class Case(NamedTuple):
    """One test, in its runner's own words."""

    file: str  # absolute, or from the command's folder, or "" if unknown
    title: str  # "" for a file that cannot be loaded
    outcome: Outcome
    message: str = ""
    detail: str = ""  # the traceback
    failed_parts: Sequence[str] = ()


class Report(NamedTuple):
    """What one start of one runner did."""

    runner: str
    cases: list[Case]
    is_complete: bool = True  # False if it stopped before its last test
    is_narrowed: bool = False
