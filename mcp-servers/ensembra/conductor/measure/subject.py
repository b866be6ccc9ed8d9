"""What an audit is held on, whether a run made the change or found it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.evidence.repo.working_files import Entry
from ensembra.json_schema import Json

_SHELVES = "reports|design|requests|transfer|lessons"
_ENDING = rb"(?:<!-- ensembra [^\n]+ -->|\*\.private\.md)\s*\Z"


class Subject(NamedTuple):
    before: str
    after: str
    checks: list[Json]
    earlier: dict[str, str]  # by command, the output of a check that failed without the change
    caveats: list[str]
    facts: Json  # what `confirm` and `located` need later
    ignored_env: Sequence[str] = ()  # environment files that changed where no diff shows it
    private: Sequence[str] = ()  # files that were ignored until the change, and stay unread


def may_be_document(run: Run, path: str) -> bool:
    folder = posixpath.normpath(run.state.settings["reports.folder"])
    start = "" if folder == "." else f"{re.escape(folder)}/"
    return re.fullmatch(rf"{start}(?:{_SHELVES})/(?:.+\.md|(?:.+/)?\.gitignore)", path) is not None


def is_document(run: Run, path: str, entry: Entry) -> bool:
    """One that Ensembra wrote. The user's own pages may lie in the same folder."""
    return (
        may_be_document(run, path)
        and entry is not None
        and re.search(_ENDING, entry[1][-300:]) is not None
    )
