"""Shows a commit to the user's hooks before it is made, and lets them change only its message."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.writer import Repository
from ensembra.evidence.writing import hooks
from ensembra.git import split_nul
from ensembra.text import some


class CommitHooks(NamedTuple):
    """The hooks that the user has agreed to."""

    names: list[str]
    cancel: Cancel

    def approve(self, repo: Repository, tree: str, paths: Iterable[str], message: bytes) -> bytes:
        """Runs the hooks that come before a commit of `tree`, and returns its message."""
        on_disk = {path: working_files.read(repo.root, path) for path in paths}
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            _fill_index(repo, index, tree)
            message_file = os.path.join(scratch, "COMMIT_EDITMSG")
            with open(message_file, "wb") as file:
                file.write(message)
            for words in (
                ["pre-commit"],
                ["prepare-commit-msg", message_file, "message"],
                ["commit-msg", message_file],
            ):
                name = words[0]
                if name not in self.names:
                    continue
                done = hooks.run(repo, words, self.cancel, env=index)
                compare = ("diff-index", "--cached", "-z", "--name-only", tree, "--")
                changed = set(split_nul(repo.runner({**repo.env, **index})(*compare)))
                for path, entry in on_disk.items():
                    if working_files.read(repo.root, path) != entry:
                        changed.add(path)
                if changed:
                    raise _rewritten(name, sorted(changed), hooks.said(done))
                hooks.require_consent(name, done, "committed")
            with open(message_file, "rb") as edited:
                approved = edited.read()
        if not approved.strip():
            raise EnsembraError(
                "empty-message", "Your hooks left the message empty, so nothing was committed."
            )
        return approved

    def announce(self, repo: Repository) -> None:
        """Runs the hook that follows a commit. As in git, how it ends changes nothing."""
        if "post-commit" in self.names:
            hooks.run(repo, ["post-commit"], self.cancel)


def _fill_index(repo: Repository, index: dict[str, str], tree: str) -> None:
    """Makes an index of the tree, which knows as much of the working files as the user's does."""
    env = {**repo.env, **index}
    users = repo.git("rev-parse", "--path-format=absolute", "--git-path", "index")
    if os.path.exists(users):
        shutil.copy2(users, index["GIT_INDEX_FILE"])
    repo.git("read-tree", "--reset", tree, env=env)
    repo.git("update-index", "-q", "--ignore-submodules", "--refresh", env=env)


def _rewritten(hook: str, paths: list[str], output: str) -> EnsembraError:
    return EnsembraError(
        "hook-changed-files",
        f"Your {hook} hook changed {some(paths)}, which nobody has audited, so nothing was "
        f"committed. Have it audited with /ensembra:review, and commit by hand. It said: {output}",
    )
