"""What has happened to a project lately: its commits, and the tasks that Ensembra reported on."""

from __future__ import annotations

import html
import os
import posixpath
import re
import time
from collections import Counter
from collections.abc import Iterator

from ensembra.pipeline.model.handover_facts import CommitHistory, CommitRow, EarlierTask
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.handover.scope import PROJECT, Scope
from ensembra.scan.index.index import Index
from ensembra.scan.index.reader import decoded, read
from ensembra.scan.project.commits import Commit, commits

_RECENT_DAYS = 30
_SECONDS_A_DAY = 86_400
_MOST_COUNTED = 1_000  # commits
_BUSY = 10  # recent commits
_MOST_RECENT = 100
_MOST_OLDER = 10  # if none is recent
_MOST_REVERTS = 8
_MOST_HOT_FILES = 8
_MOST_REPORTS = 200
_MOST_OPEN_ITEMS = 4
_LONGEST_HEAD = 2_000

_REVERT = r"(?i)\W*(?:revert|roll ?back|back out)"
# A private report, such as a security audit's, has a second dot in its name, and so stays out.
_REPORT_NAME = r"\d{4}-\d\d-\d\d-[^.]*\.md"
# The title and the outcome, unless the report is of a handover.
_REPORT_HEAD = r"# (.+)\s+\*\*(\w+).*\s+(?!\s|transfer,)"
_LEFT_OPEN = r"(?m)^## (?:Open blockers|Next steps)\n((?:\n|[- ].*\n)*)"


def history(index: Index, scope: Scope) -> CommitHistory:
    latest = commits(index.root, scope.places, _MOST_COUNTED)
    since = time.strftime("%Y-%m-%d", time.localtime(time.time() - _RECENT_DAYS * _SECONDS_A_DAY))
    recent = [commit for commit in latest if commit.date >= since]
    reverts = [commit for commit in latest if re.match(_REVERT, commit.subject)]
    # A quiet project's hot spots come from further back, or it would have none.
    counted = recent if len(recent) >= _BUSY else latest
    changes = Counter(path for commit in counted for path in commit.files if path in index.files)
    return {
        "days": _RECENT_DAYS,
        "recent": len(recent),
        "capped": len(recent) == _MOST_COUNTED,
        "commits": _rows(recent[:_MOST_RECENT] or latest[:_MOST_OLDER]),
        "reverts": _rows(reverts[:_MOST_REVERTS]),
        "hot": [(path, count) for path, count in changes.most_common(_MOST_HOT_FILES) if count > 1],
        "hot_among": len(counted),
    }


def _rows(chosen: list[Commit]) -> list[CommitRow]:
    return [(commit.id, commit.date, commit.subject) for commit in chosen]


def earlier_tasks(root: str, scope: Scope, reports_folder: str) -> Iterator[EarlierTask]:
    """Yields the tasks that bear on the scope, latest first.

    They are read from the reports, which travel with the project as journals do not.
    """
    for path in _report_paths(root, reports_folder):
        text = _unescaped(decoded(read(root, path)))
        head = re.match(_REPORT_HEAD, text[:_LONGEST_HEAD])
        if head and (scope.kind == PROJECT or any(place in text for place in scope.places)):
            title, outcome = head.groups()
            yield {
                "path": path,
                "title": glimpse(title),
                "outcome": outcome.lower(),
                "open": _open_items(text),
            }


def _report_paths(root: str, reports_folder: str) -> list[str]:
    folder = posixpath.normpath(f"{reports_folder}/reports/tasks")
    full = os.path.join(root, folder)
    if not os.path.isdir(full):
        return []
    names = [name for name in os.listdir(full) if re.fullmatch(_REPORT_NAME, name)]
    return [f"{folder}/{name}" for name in sorted(names, reverse=True)[:_MOST_REPORTS]]


def _unescaped(markdown: str) -> str:
    return html.unescape(re.sub(r"\\([^\w\s]|_)", r"\1", markdown))


def _open_items(report: str) -> list[str]:
    items = re.findall(r"(?m)^- (.+)", "".join(re.findall(_LEFT_OPEN, report)))
    return [glimpse(item.replace("**", ""), 200) for item in items[:_MOST_OPEN_ITEMS]]
