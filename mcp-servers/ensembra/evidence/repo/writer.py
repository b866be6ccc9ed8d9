"""The user's own repository, used so that no hook and no program in its configuration ever runs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property, partial

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import Git, index_files, index_rows, read_entries, tree_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.working_files import Entry
from ensembra.git import GitError, filter_names, git, join_nul, split_nul

# What git keeps in its folder while each operation is under way.
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


class Repository:
    """A repository to commit to. `head` and `branch` are empty where there is none."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._history = History(root)
        if not self._history.exists:
            raise EnsembraError(
                "not-a-repository",
                "This project is not a git repository, so there is nothing to commit to. "
                "See git init.",
            )
        configuration = self._history.configuration
        # The command's scope holds our own safeguards, which would hide the real hooks' folder.
        self.settings = {key: value for scope, key, value in configuration if scope != "command"}
        self.filters = filter_names(configuration)
        self.env = self.environment({})
        self.head = self.optional("rev-parse", "-q", "--verify", "HEAD")
        self.branch = self.optional("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")

    def environment(self, settings: Mapping[str, str]) -> dict[str, str]:
        """Returns the variables for a call with these settings.

        Writing an index can make git read files that it was not asked about, so no filter is on.
        """
        return self._history.strict_environment(settings)

    def runner(self, env: Mapping[str, str] | None = None) -> Git:
        """Returns a function that runs git here, and gives its output as bytes."""
        return partial(git, self.root, env=env or self.env)

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.runner(env)(*args, stdin=stdin)).rstrip("\n")

    def optional(self, *args: str, stdin: bytes = b"") -> str:
        """Returns git's answer, or "" for a question to which git says no by failing."""
        try:
            return self.git(*args, stdin=stdin)
        except GitError:
            return ""

    def common_path(self, name: str) -> str:
        """Returns a path in the git folder that all worktrees of the repository share."""
        return os.path.join(self._common_folder, name)

    @cached_property
    def _common_folder(self) -> str:
        return self.git("rev-parse", "--path-format=absolute", "--git-common-dir")

    def own_key(self, pattern: str) -> str | None:
        """Returns a matching key that the repository itself sets, not the user or the system."""
        for scope, key, _ in self._history.configuration:
            if scope in ("local", "worktree") and re.fullmatch(pattern, key):
                return key
        return None

    def uncommitted(self) -> list[str]:
        """Returns the files that are staged, changed or untracked."""
        run = self.runner()
        listed = run("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        if self.head:
            listed += run("diff-index", "--cached", "-z", "--name-only", self.head, "--")
        return sorted(set(split_nul(listed)))

    def require_at_rest(self) -> None:
        for name, operation in _UNFINISHED.items():
            if os.path.exists(os.path.join(self._history.git_folder, name)):
                raise EnsembraError(
                    "git-operation-under-way",
                    f"A {operation} is under way in this repository. Finish or abort it first.",
                )
        if self.git("ls-files", "--unmerged"):
            raise EnsembraError(
                "merge-conflict", "The index has unresolved conflicts. Resolve them first."
            )

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Returns those of the paths that git ignores now."""
        # With `./` before it, no name can be read as a pattern.
        names = join_nul(f"./{path}" for path in paths)
        found = self.optional("check-ignore", "-z", "--stdin", stdin=names)
        return {name.removeprefix("./") for name in found.split("\0") if name}

    def committed(self, paths: Iterable[str]) -> dict[str, Entry]:
        """Returns what HEAD has at each path."""
        run = self.runner()
        files = tree_files(run, self.head) if self.head else {}
        return read_entries(run, files, paths)

    def staged(
        self, paths: Iterable[str], env: Mapping[str, str] | None = None
    ) -> dict[str, Entry]:
        """Returns what the index has at each path. `env` may name another index."""
        run = self.runner(env)
        return read_entries(run, index_files(index_rows(run)), paths)
