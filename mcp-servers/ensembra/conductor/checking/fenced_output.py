"""Takes the lines of fenced files out of what a check prints, as in a traceback or a diff."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice

from ensembra.conductor.checking.surroundings import ignored_inputs
from ensembra.evidence.repo import working_files
from ensembra.fences import Fences
from ensembra.git import list_files
from ensembra.pipeline.model.checks import Check
from ensembra.pipeline.risk.path_roles import is_built, is_cache

LEFT_OUT = "[a line of a fenced file]"
_SHORTEST = 10  # characters; a shorter line, such as `else:`, stands in every file
_COMPARED = 60  # characters from a line's start, since runners cut long lines short
_MOST_BYTES = 20_000_000  # over all the files
_MOST_IN_A_FOLDER = 2_000  # that git ignores


def without_fenced_lines(root: str, check: Check) -> Check:
    """Returns the check with a note in place of each line that it quotes from a fenced file."""
    printed = "\n".join([check["output"], *check["new_failures"], *check["old_failures"]])
    quoted = {start for start in _starts_of_lines(root) if start in printed}
    if not quoted:
        return check
    pattern = re.compile("|".join(f"{re.escape(start)}.*" for start in quoted))
    return {
        **check,
        "output": pattern.sub(LEFT_OUT, check["output"]),
        "new_failures": [pattern.sub(LEFT_OUT, name) for name in check["new_failures"]],
        "old_failures": [pattern.sub(LEFT_OUT, name) for name in check["old_failures"]],
    }


def _starts_of_lines(root: str) -> Iterator[str]:
    paths = list_files(root)
    for name in ignored_inputs(root):
        paths += islice(_files_at(root, name), _MOST_IN_A_FOLDER)
    fenced = set(paths).difference(Fences(root).outside(paths))
    for path in fenced:
        data = working_files.start_of(root, path, _MOST_BYTES // len(fenced))
        for line in working_files.text_of(data).split("\n"):
            start = line.strip()[:_COMPARED]
            if len(start) >= _SHORTEST and any(map(str.isalnum, start)):
                yield start


def _files_at(root: str, name: str) -> Iterator[str]:
    """Yields an ignored file, or those in a folder that holds no build and no packages."""
    full = os.path.join(root, name)
    if not os.path.isdir(full) or os.path.islink(full):
        yield name
    elif not (is_cache(f"{name}/") or is_built(f"{name}/")) and os.access(full, os.R_OK):
        for child in os.listdir(full):
            yield from _files_at(root, f"{name}/{child}")
