"""Finds the hooks that plain git would run, and runs them for a user who has said so."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.writer import Repository
from ensembra.git import GitError, git, program, split_nul
from ensembra.process import Finished, run_program
from ensembra.redact import redact
from ensembra.text import one_line

OF_A_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_SECONDS = 600
_LONGEST_OUTPUT = 2_000
_LONGEST_LFS_HOOK = 600
# Through an alias, a hook gets git's own shell and PATH, on any system and with any release of git.
_ALIAS = "ensembra-hook"
_RUN_THE_WORDS = '!run() { "$@" 2>&1; }; run'
_ONLY_LFS = rb'#!/bin/sh\s+command -v git-lfs [^\n]*\s+git lfs [a-z-]+ "\$@"\s*'


def installed(repo: Repository, *names: str) -> list[str]:
    """Returns those of the named hooks that hold something of the user's."""
    folder = _folder(repo)
    return [name for name in names if _does_something(folder, name) or _is_configured(repo, name)]


def _is_configured(repo: Repository, name: str) -> bool:
    """Returns whether git's configuration declares a command for the hook, and git would run it."""
    if not any(key.startswith("hook.") for key in repo.settings):
        return False
    try:
        # Listing starts nothing. The rest of `repo.env` would have every hook listed as disabled.
        rows = git(repo.root, "hook", "list", "-z", name, env={"GIT_DIR": repo.env["GIT_DIR"]})
    except GitError:  # there is none, or this git is older than 2.54 and passes over them
        return False
    return any("disabled\t" not in row for row in split_nul(rows))


def _folder(repo: Repository) -> str:
    custom = os.path.expanduser(repo.settings.get("core.hookspath", ""))
    return os.path.normpath(
        os.path.join(repo.root, custom) if custom else repo.common_path("hooks")
    )


def _does_something(folder: str, name: str) -> bool:
    path = os.path.join(folder, name)
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        return False
    above, last = os.path.split(folder)
    if last == "_" and os.path.isfile(os.path.join(folder, "h")):
        # Husky installs every hook, and each only starts the user's script if there is one.
        return os.path.isfile(os.path.join(above, name))
    with open(path, "rb") as file:  # a push uploads for Git LFS without its hook
        return re.fullmatch(_ONLY_LFS, file.read(_LONGEST_LFS_HOOK)) is None


def foretold(names: list[str], will_run: bool) -> list[str]:
    """Returns a sentence about each hook, for a preview."""
    fate = "will run" if will_run else "will not run unless you ask for it"
    return [f"Your {name} hook {fate}." for name in names]


def recounted(names: list[str], have_run: bool) -> list[str]:
    """Returns a sentence about each hook, for what is said afterwards."""
    fate = "ran" if have_run else "did not run"
    return [f"Your {name} hook {fate}." for name in names]


def run(
    repo: Repository,
    words: list[str],
    cancel: Cancel,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
) -> Finished:
    """Runs the hook that the first word names, with the others as its arguments."""
    name, *arguments = words
    variables = {"GIT_EDITOR": ":", **(env or {})}
    if _is_configured(repo, name):  # git then runs them in its own order, and the folder's too
        with tempfile.TemporaryDirectory() as scratch:
            given = os.path.join(scratch, "input")
            with open(given, "wb") as file:
                file.write(os.fsencode(stdin))
            command = [program(), "hook", "run", f"--to-stdin={given}", name, "--", *arguments]
            return run_program(command, repo.root, _SECONDS, cancel, env=variables)
    alias = f"alias.{_ALIAS}={_RUN_THE_WORDS}"
    command = [program(), "-c", alias, _ALIAS, os.path.join(_folder(repo), name), *arguments]
    return run_program(command, repo.root, _SECONDS, cancel, stdin=stdin, env=variables)


def require_consent(name: str, done: Finished, what: str) -> None:
    """Raises with the hook's last words, unless it let the commit or the push go ahead."""
    if done.exit_code == 0:
        return
    how = f"did not end in {_SECONDS} s" if done.exit_code is None else "refused"
    raise EnsembraError(
        "hook-refused", f"Your {name} hook {how}, so nothing was {what}. It said: {said(done)}"
    )


def said(done: Finished) -> str:
    """Returns the end of a hook's output, on one line and without colours."""
    text = redact(re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", done.output + done.errors))
    lines = filter(None, map(one_line, text.splitlines()))
    return " | ".join(lines)[-_LONGEST_OUTPUT:] or "nothing"
