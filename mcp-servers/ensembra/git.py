"""Calls git in a way that a hostile repository's configuration cannot turn into running a program."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping

from ensembra.errors import EnsembraError
from ensembra.redact import keyless_environment

OWN_FOLDER = ".claude/ensembra"
_HARMLESS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "log.showSignature=false",
    "protocol.allow=never",
    "gc.auto=0",
)
# Set when we run inside a git hook, where they would point every call at the hook's repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class GitError(EnsembraError):
    pass


def git(root: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Filters and text converters can still run: never ask the project's repository to read file contents."""
    options = [word for setting in _HARMLESS for word in ("-c", setting)]
    inherited = {name: value for name, value in keyless_environment().items() if name not in _REDIRECTS}
    try:
        done = subprocess.run(
            ["git", "--no-pager", "--no-optional-locks", *options, *args],
            cwd=root,
            input=stdin,
            capture_output=True,
            env={**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", **(env or {})},
            check=False,
        )
    except FileNotFoundError:
        raise GitError("git was not found. Install it, or put it on PATH.") from None
    if done.returncode:
        reason = " ".join(done.stderr.decode("utf-8", "replace").split())[:300]
        raise GitError(f"git {args[0]} failed: {reason}")
    return done.stdout


def list_files(root: str) -> list[str]:
    """The project's files, with `/` between folders: tracked or not, never ignored, never Ensembra's own.

    Submodules and nested repositories are entered. A tracked file that was deleted is still listed.
    """
    return [path for path in _listed(root) if not path.startswith(OWN_FOLDER + "/")]


def _listed(root: str) -> list[str]:
    if os.path.exists(os.path.join(root, ".git")):
        rows = git(root, "ls-files", "-z", "--stage", "--others", "--exclude-standard").split(b"\0")
    else:
        rows = _without_repository(root).split(b"\0")
    paths: dict[str, None] = {}
    for row in filter(None, rows):
        staged = row[:6].isdigit() and row[6:7] == b" " and b"\t" in row
        path = os.fsdecode(row.partition(b"\t")[2] if staged else row)
        if path.endswith("/") or (staged and row.startswith(b"160000")):
            folder = path.rstrip("/")
            inner = os.path.join(root, folder)
            if os.path.exists(os.path.join(inner, ".git")) and not os.path.islink(inner):
                paths.update(dict.fromkeys(f"{folder}/{name}" for name in _listed(inner)))
        else:
            paths[path] = None
    return list(paths)


def _without_repository(root: str) -> bytes:
    """An empty scratch repository lets git apply the folder's ignore files."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        git(scratch, "init", "-q", "--bare", "--template=")
        clutter = [f"--exclude={name}" for name in ("node_modules", "__pycache__", ".venv", ".*_cache")]
        env = {"GIT_DIR": scratch, "GIT_WORK_TREE": root}
        return git(root, "ls-files", "-z", "--others", "--exclude-standard", *clutter, env=env)
