"""Calls git in a way that a hostile repository's configuration cannot turn into running a program."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Mapping

from ensembra.errors import EnsembraError
from ensembra.redact import keyless_environment

OWN_FOLDER = ".claude/ensembra"
Listing = Callable[[], list[str]]
_HARMLESS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",  # git before 2.36 would take `false` for a program's name
    "core.quotePath=false",
    "log.showSignature=false",
    "log.mailmap=false",
    "submodule.recurse=false",
    "protocol.allow=never",
    "gc.auto=0",
    "maintenance.auto=false",
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_EDITOR": ":",
}
# Set when we run inside a git hook, where they would point every call at the hook's repository.
_REDIRECTS = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
_NO_HELPERS = ("--no-ext-diff", "--no-textconv")
# Looking inside a submodule's working tree would start a git that obeys the submodule's configuration.
_FLAGS = {
    "diff": (*_NO_HELPERS, "--ignore-submodules=dirty"),
    "status": ("--ignore-submodules=dirty",),
    "log": _NO_HELPERS,
    "show": _NO_HELPERS,
    "blame": ("--no-textconv",),
}
# These never filter, merge or sign, so they are spared a look at the configuration.
_INERT = (
    "config",
    "init",
    "log",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "symbolic-ref",
    "check-ignore",
)
_PROGRAMS = (
    r"(?s)filter\..*\.(?:clean|smudge|process)|merge\..*\.driver|gpg\.(?:.*\.)?(?:program|defaultkeycommand)"
    r"|diff\.(?:external|.*\.(?:command|textconv))|trailer\..*\.(?:cmd|command)|hook\..*\.command"
    r"|core\.alternaterefscommand"
)
_CLUTTER = ("node_modules", "__pycache__", ".venv", ".*_cache")


class GitError(EnsembraError):
    pass


def git(root: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """A program that the repository names is not run. Where git cannot do without it, the call fails."""
    own = dict(env or {})
    if args[0] not in _INERT and "GIT_DIR" not in own:
        own.update(_without_programs(root))
    return _finish(_start(root, args, own), args[0], stdin)


def _start(root: str, args: tuple[str, ...], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    options = [word for setting in _HARMLESS for word in ("-c", setting)]
    inherited = {
        name: value for name, value in keyless_environment().items() if name not in _REDIRECTS
    }
    if "GIT_DIR" not in env and args[0] != "init" and _is_repository(root):
        inherited["GIT_WORK_TREE"] = os.path.abspath(root)  # or core.worktree could name any folder
    try:
        return subprocess.Popen(
            [
                "git",
                "--no-pager",
                "--no-optional-locks",
                *options,
                args[0],
                *_FLAGS.get(args[0], ()),
                *args[1:],
            ],
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, **_UNATTENDED, **env},
        )
    except FileNotFoundError:
        raise GitError("git was not found. Install it, or put it on PATH.") from None


def _finish(child: subprocess.Popen[bytes], command: str, stdin: bytes = b"") -> bytes:
    with child:
        output, errors = child.communicate(stdin)
    if child.returncode:
        raise GitError(
            f"git {command} failed: {' '.join(errors.decode('utf-8', 'replace').split())[:300]}"
        )
    return output


def _without_programs(root: str) -> dict[str, str]:
    """Variables that put each program named by the repository back to the user's own choice, or to none."""
    fields = os.fsdecode(git(root, "config", "--list", "--show-scope", "-z")).split("\0")
    users, replaced = {}, {}
    for scope, entry in zip(fields[::2], fields[1::2]):
        key, _, value = entry.partition("\n")
        if scope in ("system", "global"):
            users[key] = value
        elif re.fullmatch(_PROGRAMS, key):
            replaced[key] = users.get(key, "")
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(replaced))}
    for number, (key, value) in enumerate(replaced.items(), first):
        variables.update({f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value})
    return variables


def _is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def list_files(root: str) -> list[str]:
    """The project's files, with `/` between folders: tracked or not, never ignored, never Ensembra's own.

    Submodules and nested repositories are entered. A tracked file is listed even if it was deleted, or
    matches an ignore rule.
    """
    return _listing(root, tracked=True)()


def unignored_files(root: str) -> Listing:
    """Starts listing the files that exist and match no ignore rule, tracked or not. Call the result for them."""
    return _listing(root, tracked=False)


def _listing(root: str, tracked: bool) -> Listing:
    command: tuple[str, ...] = ("ls-files", "-z", "--others", "--exclude-standard")
    if not _is_repository(root):
        return lambda: _entered(root, _without_repository(root, command), tracked)
    if tracked:
        child = _start(root, (*command, "--stage"), {})
    else:  # with an index that does not exist, every file is one of the others
        child = _start(
            root, command, {"GIT_INDEX_FILE": os.path.join(os.path.dirname(__file__), "no-index")}
        )
    return lambda: _entered(root, _finish(child, command[0]), tracked)


def _entered(root: str, output: bytes, tracked: bool) -> list[str]:
    rows = os.fsdecode(output).split("\0")[:-1]
    paths = []
    for path in dict.fromkeys(filter(None, map(_staged_path, rows))) if tracked else rows:
        if path[-1] != "/":
            paths.append(path)
            continue
        inner = os.path.normpath(os.path.join(os.path.realpath(root), path))
        if _is_repository(inner) and os.path.realpath(inner) == inner:
            paths += [path + name for name in _listing(inner, tracked)()]
    return [path for path in paths if not path.startswith(OWN_FOLDER + "/")]


def _staged_path(row: str) -> str:
    """A submodule gets the closing `/` that a nested repository has. A forged index may name a path outside."""
    staged = row[:6].isdigit() and row[6:7] == " " and "\t" in row
    path = row.partition("\t")[2] if staged else row
    if os.path.isabs(path) or {".", ".."} & set(path.split("/")):
        return ""
    return path + "/" if staged and row.startswith("160000") else path


def _without_repository(root: str, command: tuple[str, ...]) -> bytes:
    """The least that git takes for a repository lets it apply the folder's ignore files."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        for folder in ("objects", "refs"):
            os.mkdir(os.path.join(scratch, folder))
        with open(os.path.join(scratch, "HEAD"), "wb") as head:
            head.write(b"ref: refs/heads/main\n")
        clutter = [f"--exclude={name}" for name in _CLUTTER]
        return git(root, *command, *clutter, env={"GIT_DIR": scratch, "GIT_WORK_TREE": root})
