"""What an audit is held on, whether a run made the change or found it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.evidence.repo.working_files import Entry
from ensembra.pipeline.model.facts import Comparison, Tree

_DOCUMENT_FOLDERS = "reports|design|requests|transfer|lessons"
_OUR_LAST_LINE = rb"(?:<!-- ensembra [^\n]+ -->|\*\.private\.md)\s*\Z"
_LONGEST_LAST_LINE = 300


class Subject(NamedTuple):
    before: Tree
    after: Tree
    caveats: list[str]
    comparison: Comparison
    ignored_env: Sequence[str] = ()  # environment files that changed where no diff shows it
    private: Sequence[str] = ()  # files that were ignored until the change, and stay unread
    untracked: Sequence[str] = ()  # in a review, so that what the checks add can be told
    not_checkable: str = ""  # why the checks cannot see this change, if they cannot


def may_be_document(run: Run, path: str) -> bool:
    folder = posixpath.normpath(run.state.settings["reports.folder"])
    start = "" if folder == "." else f"{re.escape(folder)}/"
    pattern = rf"{start}(?:{_DOCUMENT_FOLDERS})/(?:.+\.md|(?:.+/)?\.gitignore)"
    return re.fullmatch(pattern, path) is not None


def is_document(run: Run, path: str, entry: Entry) -> bool:
    """Returns whether Ensembra wrote the file. The user's own pages may lie in the same folder."""
    if entry is None or not may_be_document(run, path):
        return False
    return re.search(_OUR_LAST_LINE, entry[1][-_LONGEST_LAST_LINE:]) is not None
