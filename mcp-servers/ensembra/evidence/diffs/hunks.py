"""Finds the lines in which two texts differ: from git's patch or, where it has none, by itself."""

from __future__ import annotations

import re

from ensembra.pipeline.risk.file_change import Hunk

# The line of a patch that gives a file's two ids, or the line that opens a hunk.
_IDS_OR_HUNK = rb"\n(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)"


def by_ids(patch: bytes) -> dict[tuple[str, str], list[Hunk]]:
    """Returns the hunks by the ids of the old and new content, which no odd name can confuse."""
    found: dict[tuple[str, str], list[Hunk]] = {}
    current: list[Hunk] = []
    for match in re.findall(_IDS_OR_HUNK, patch):
        old_id, new_id, old_start, old_length, new_start, new_length = match
        if old_id:
            current = []
            found[old_id.decode(), new_id.decode()] = current
        else:
            current.append(Hunk(_span(old_start, old_length), _span(new_start, new_length)))
    return found


def _span(start: bytes, length: bytes) -> range:
    """Returns the lines, counted from 0, that one side of a hunk's heading names."""
    count = int(length or 1)
    # git counts from 1, and gives an empty span by the line before it.
    first = int(start) - 1 if count else int(start)
    return range(first, first + count)


def fitted(git_hunks: list[Hunk], old: list[str], new: list[str]) -> list[Hunk]:
    """Returns git's hunks, cut to the lines that exist. To git, a lone byte-order mark is one."""
    return [Hunk(_within(hunk.old, old), _within(hunk.new, new)) for hunk in git_hunks]


def _within(span: range, lines: list[str]) -> range:
    return range(min(span.start, len(lines)), min(span.stop, len(lines)))


def between(old: list[str], new: list[str]) -> list[Hunk]:
    """Returns the hunks of lines that git has not compared, such as those of a summary."""
    if old == new:
        return []
    if not (old and new):
        return [Hunk(range(len(old)), range(len(new)))]
    from difflib import SequenceMatcher  # here, since most diffs do without it

    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [
        Hunk(range(old_start, old_stop), range(new_start, new_stop))
        for kind, old_start, old_stop, new_start, new_stop in edits
        if kind != "equal"
    ]
