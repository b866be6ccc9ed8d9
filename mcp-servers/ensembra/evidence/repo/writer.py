"""The user's own repository, used so that no program named in its configuration or its hooks ever runs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from functools import partial

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import blobs, joined, split
from ensembra.evidence.repo.reader import SUBMODULE
from ensembra.evidence.repo.working_files import Entry
from ensembra.git import GitError, git

_OLDEST_GIT = (
    2,
    31,
)  # the first to take settings from GIT_CONFIG_COUNT, on which the filters' silence rests
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


class Repository:
    def __init__(self, root: str) -> None:
        if not os.path.exists(os.path.join(root, ".git")):
            raise EnsembraError(
                "This project is not a git repository, so there is nothing to commit to. See git init."
            )
        if tuple(map(int, re.findall(rb"\d+", git(root, "version"))[:2])) < _OLDEST_GIT:
            raise EnsembraError(
                "Publishing needs git 2.31 or later. Upgrade it, or commit by hand."
            )
        self.root = root
        rows = split(git(root, "config", "-z", "--list", "--show-scope"))
        scoped = [(scope, *row.partition("\n")[::2]) for scope, row in zip(rows[::2], rows[1::2])]
        self.settings = {key: value for scope, key, value in scoped if scope != "command"}
        self._own_keys = [key for scope, key, _ in scoped if scope in ("local", "worktree")]
        self.filters = {
            key[7:].rpartition(".")[0] for _, key, _ in scoped if key.startswith("filter.")
        }
        folder = os.fsdecode(git(root, "rev-parse", "--absolute-git-dir")).rstrip("\n")
        self._place = {"GIT_DIR": folder, "GIT_WORK_TREE": root}
        self.env = self.environment({})
        self.head = self.optional("rev-parse", "-q", "--verify", "HEAD")
        self.branch = self.optional("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")

    def environment(self, settings: Mapping[str, str]) -> dict[str, str]:
        """Writing an index can make git read files that it was not asked about, so every filter is switched off."""
        silent = {
            f"filter.{name}.{key}": ""
            for name in self.filters
            for key in ("clean", "process", "required")
        }
        silent.update({key: "" for key in self.settings if re.fullmatch(r"hook\..*\.command", key)})
        pairs = {**silent, **settings}
        env = {**self._place, "GIT_CONFIG_COUNT": str(len(pairs))}
        for number, (key, value) in enumerate(pairs.items()):
            env.update({f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value})
        return env

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(git(self.root, *args, stdin=stdin, env=env or self.env)).rstrip("\n")

    def optional(self, *args: str, stdin: bytes = b"") -> str:
        """For a question to which git says no by failing."""
        try:
            return self.git(*args, stdin=stdin)
        except GitError:
            return ""

    def shared(self, name: str) -> str:
        """A path in the git folder that all worktrees of the repository share."""
        return os.path.join(
            self.git("rev-parse", "--path-format=absolute", "--git-common-dir"), name
        )

    def own_setting(self, pattern: str) -> str | None:
        """A matching key that the repository itself sets, as opposed to the user or the system."""
        return next((key for key in self._own_keys if re.fullmatch(pattern, key)), None)

    def hooks(self, *names: str) -> list[str]:
        custom = os.path.expanduser(self.settings.get("core.hookspath", ""))
        folder = os.path.join(self.root, custom) if custom else self.shared("hooks")
        return [name for name in names if os.access(os.path.join(folder, name), os.X_OK)]

    def require_at_rest(self) -> None:
        for name, what in _UNFINISHED.items():
            if os.path.exists(os.path.join(self._place["GIT_DIR"], name)):
                raise EnsembraError(
                    f"A {what} is under way in this repository. Finish or abort it first."
                )
        if self.git("ls-files", "--unmerged"):
            raise EnsembraError("The index has unresolved conflicts. Resolve them first.")

    def ignored(self, paths: Iterable[str]) -> set[str]:
        # With `./` before it, no name can be read as a pattern.
        found = self.optional(
            "check-ignore", "-z", "--stdin", stdin=joined(f"./{path}" for path in paths)
        )
        return {path[2:] for path in found.split("\0")}

    def committed(self, paths: Iterable[str]) -> dict[str, Entry]:
        rows = self.git("ls-tree", "-r", "-z", self.head) if self.head else ""
        return self._entries(rows, 2, paths, self.env)

    def staged(
        self, paths: Iterable[str], env: Mapping[str, str] | None = None
    ) -> dict[str, Entry]:
        return self._entries(
            self.git("ls-files", "-z", "--stage", env=env), 1, paths, env or self.env
        )

    def _entries(
        self, rows: str, column: int, paths: Iterable[str], env: Mapping[str, str]
    ) -> dict[str, Entry]:
        entries: dict[str, Entry] = dict.fromkeys(paths)
        listed = (row.partition("\t") for row in rows.split("\0"))
        named = {
            path: (fields.split()[0], fields.split()[column])
            for fields, _, path in listed
            if path in entries
        }
        contents = blobs(
            partial(git, self.root, env=env),
            (oid for mode, oid in named.values() if mode != SUBMODULE),
        )
        return {
            **entries,
            **{
                path: (mode, contents.get(oid, oid.encode())) for path, (mode, oid) in named.items()
            },
        }
