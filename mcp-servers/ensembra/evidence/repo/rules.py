"""Finds and applies the files of rules that git reads in each folder, such as `.gitignore`."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Mapping

from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.scratch_files import lay_out
from ensembra.evidence.repo.working_files import PLAIN, Entry
from ensembra.git import git, split_nul


def rule_files(paths: Iterable[str], name: str) -> set[str]:
    """Returns each place where a file of that name would apply to one of the paths."""
    folders = {folder for path in paths for folder in folders_above(path)}
    return {name} | {f"{folder}/{name}" for folder in folders}


def ignored_by(paths: Iterable[str], rules: Mapping[str, Entry]) -> set[str]:
    """Returns the paths that a set of `.gitignore` files hides."""
    empty_files = dict.fromkeys(paths, (PLAIN, b""))
    present_rules = {path: rule for path, rule in rules.items() if rule}
    with tempfile.TemporaryDirectory() as scratch:
        git(scratch, "init", "-q", "--template=")
        lay_out(scratch, {**empty_files, **present_rules})
        listed = git(
            scratch, "ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.gitignore"
        )
    return set(split_nul(listed))
