"""Takes the lines of fenced files out of what a check prints, as in a traceback or a diff."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, get_args

from ensembra.conductor.checking.surroundings import ignored_inputs
from ensembra.evidence.checks.output import without_chance
from ensembra.evidence.diffs.readable import as_utf8, is_utf8
from ensembra.evidence.repo import working_files
from ensembra.fences import Fences
from ensembra.git import list_files
from ensembra.languages import language_of
from ensembra.pipeline.model.checks import Check
from ensembra.pipeline.risk.path_roles import is_built, is_cache
from ensembra.redact import has_placeholder, is_secret_file, redact

LEFT_OUT = "[a line of a fenced file]"
_SHORTEST = 10  # characters; a shorter line, such as `else:`, stands in every file
_COMPARED = 60  # characters from a line's start, since runners cut long lines short
_LONGEST_BY_CHANCE = 20  # characters of code that a message may have too, such as `return None`
_MOST_BYTES = 20_000_000  # over all the files
_MOST_IN_A_FOLDER = 2_000  # that git ignores
_ListOfNames = Literal["new_failures", "old_failures", "flaky", "newly_skipped", "gone"]
_NAMES: tuple[_ListOfNames, ...] = get_args(_ListOfNames)


class FencedOutput:
    """Clears the output of the checks of one change."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._may_have_fenced_files = True

    def cleared(self, check: Check) -> Check:
        """Returns the check with a note in place of each line that it quotes from a fenced file."""
        names = [name for key in _NAMES for name in check[key]]
        pattern = self._pattern_for("\n".join([check["output"], *names]))
        if not pattern:
            return check
        cleared = check.copy()
        cleared["output"] = re.sub(pattern, LEFT_OUT, check["output"])
        for key in _NAMES:
            cleared[key] = [re.sub(pattern, LEFT_OUT, name) for name in check[key]]
        return cleared

    def cleared_text(self, output: str) -> str:
        """Returns a command's output with a note in place of each line of a fenced file."""
        pattern = self._pattern_for(output)
        return re.sub(pattern, LEFT_OUT, output) if pattern else output

    def _pattern_for(self, printed: str) -> str:
        """Returns a pattern for the fenced lines in the text, which is empty if there are none."""
        if not (self._may_have_fenced_files and printed):
            return ""
        # Any folder or nested repository may have a fence of its own, so only a listing shows that
        # there is none. One is enough: without a fenced file, a check has nothing to copy from.
        listed = list_files(self._root)
        paths = list(listed)
        for name in ignored_inputs(self._root, listed):
            paths += islice(_files_at(self._root, name), _MOST_IN_A_FOLDER)
        fenced = set(paths).difference(Fences(self._root).outside(paths))
        self._may_have_fenced_files = bool(fenced)
        return _quoted_lines(self._root, printed, listed, fenced) if fenced else ""


def without_fenced_text(root: str, output: str) -> str:
    return FencedOutput(root).cleared_text(output)


def _quoted_lines(root: str, printed: str, listed: list[str], fenced: set[str]) -> str:
    printed = " ".join(printed.split())
    quoted: dict[str, str] = {}  # each line's file
    for path in sorted(fenced):
        for text in _as_printed(_start_of(root, path, len(fenced)), has_placeholder(printed)):
            quoted.update((line, path) for line in _lines(text) if line[:_COMPARED] in printed)

    # A line that an open file of the same kind has too, such as an import, gives nothing away.
    kinds = {os.path.splitext(path)[1] for path in quoted.values()}
    alike = [path for path in listed if os.path.splitext(path)[1] in kinds and path not in fenced]
    for path in alike:
        if not is_secret_file(path):
            for line in _lines(working_files.text_of(_start_of(root, path, len(alike)))):
                quoted.pop(line, None)
    longest_first = sorted(quoted, key=len, reverse=True)
    return "|".join(dict.fromkeys(_pattern_of(line, quoted[line]) for line in longest_first))


def _start_of(root: str, path: str, files: int) -> bytes:
    length = _MOST_BYTES // files // 2 * 2  # UTF-16 comes in pairs of bytes
    try:
        return as_utf8(working_files.start_of(root, path, length))
    except OSError:  # a check cannot read it either
        return b""


def _as_printed(data: bytes, is_redacted: bool) -> set[str]:
    """Returns a file's text in each form that it can have in a check's output."""
    texts = {working_files.text_of(data)}
    if not is_utf8(data):
        texts.add(data.decode("cp1252", "replace"))
    if is_redacted:
        for text in list(texts):
            hidden = redact(text)
            # A line that is printed alone may lose less than it does under a table's heading.
            pairs = zip(text.split("\n"), hidden.split("\n"))
            texts |= {hidden, "\n".join(redact(line) for line, left in pairs if line != left)}
    return texts | set(map(without_chance, texts))  # a failure's message has no dates or times


def _lines(text: str) -> Iterator[str]:
    for line in text.splitlines():
        spaced = " ".join(line.split())
        if len(spaced) >= _SHORTEST and any(map(str.isalnum, spaced)):
            yield spaced


def _pattern_of(line: str, path: str) -> str:
    start = r"[^\S\n]+".join(map(re.escape, line[:_COMPARED].split()))
    if len(line) > _COMPARED:
        return f"{start}.*"
    if len(line) > _LONGEST_BY_CHANCE:
        return start
    if language_of(path):
        return rf"(?<!\w)(?<![a-z] ){start}(?! ?\w)"
    return rf"{start}(?![A-Za-z])"


def _files_at(root: str, name: str) -> Iterator[str]:
    """Yields an ignored file, or those in a folder that holds no build and no packages."""
    full = os.path.join(root, name)
    if not os.path.isdir(full) or os.path.islink(full):
        yield name
    elif not (is_cache(f"{name}/") or is_built(f"{name}/")) and os.access(full, os.R_OK):
        for child in os.listdir(full):
            yield from _files_at(root, f"{name}/{child}")
