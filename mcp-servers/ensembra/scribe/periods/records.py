"""What is known of a day or a week. `ensembra report --json` prints these records."""

# Annotations are not deferred here: TypedDict would compile each one when the file is loaded.
from typing import Optional, TypedDict

from ensembra.pipeline.model.records import By


class TaskRow(TypedDict):
    """One run. Of a private or an unverified one, most fields are left empty."""

    run: str
    title: str
    preset: str
    outcome: str  # the run's own, "unfinished" or "unverified"
    since: Optional[str]  # "undone", "published" or "amended", if its edits have been
    consensus: Optional[int]  # as a percentage
    reworks: int
    report: str  # the path of its task report, if that has been written
    taken: dict[str, str]  # by symbol, the place of existing code that it reuses
    missed: dict[str, str]  # the same for code that it could have reused
    decisions: list[str]
    open: list[str]
    next: list[str]


class ProviderTotal(By):
    """All calls to one provider. It has the shape of one call's record, and is read as one."""

    calls: int


class Commit(TypedDict):
    commit: str
    author: str
    subject: str


class _Commits(TypedDict):
    commits: list[Commit]  # the oldest first


class Commits(_Commits, total=False):
    git_error: str  # why there are none, if git failed


class Figures(Commits):
    kind: str  # one of `calendar.KINDS`
    period: str  # such as 2027-01-01 or 2026-W53
    first: str  # its first and last days
    last: str
    outcomes: dict[str, int]  # how many tasks had each, the commonest first
    consensus: Optional[int]  # the mean over the tasks that have one
    reworks: int
    tasks: list[TaskRow]  # in the order in which work on them began
    providers: dict[str, ProviderTotal]
    off_claude: Optional[int]  # the percentage of tokens that other providers took
    fallbacks: dict[str, int]  # how many attempts failed in each way, the commonest first
    damaged: list[str]  # the runs whose journals could not be read
