"""Calls git so that a hostile repository's configuration cannot make it run a program."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.folders import CLUTTER
from ensembra.redact import keyless_environment

OWN_FOLDER = ".claude/ensembra"
SUBMODULE = "160000"  # git's mode for one
Listing = Callable[[], list[str]]  # waits for a listing that is under way, and returns its paths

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
_NO_HELPERS = ("--no-ext-diff", "--no-textconv")
# Looking inside a submodule would start a git that obeys the submodule's configuration.
_FLAGS = {
    "diff": (*_NO_HELPERS, "--ignore-submodules=dirty"),
    "status": ("--ignore-submodules=dirty",),
    "log": _NO_HELPERS,
    "show": _NO_HELPERS,
    "blame": ("--no-textconv",),
}
# These never filter, merge or sign, so they need no look at the configuration.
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
# Patterns for the keys whose value is a program.
SIGNING_KEYS = r"gpg\.(?:.*\.)?(?:program|defaultkeycommand)"
_HOOK_KEYS = r"(?s)hook\..*\.command"
_PROGRAM_KEYS = (
    rf"(?s)filter\..*\.(?:clean|smudge|process)|merge\..*\.driver|{SIGNING_KEYS}"
    r"|diff\.(?:external|.*\.(?:command|textconv))|trailer\..*\.(?:cmd|command)"
    r"|core\.alternaterefscommand"
)
_LONGEST_REASON = 300


class GitError(EnsembraError):
    """git is missing, or did not do what it was asked."""


class Setting(NamedTuple):
    """One line of git's configuration."""

    scope: str  # such as system, global, local, worktree, or command for what git was started with
    key: str
    value: str


def git(
    root: str,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    settings: Sequence[str] = (),
) -> bytes:
    """Runs git in `root` and returns its output.

    `args` start with the command. Each of `settings` is a `key=value` for this call alone.

    No program that the repository names is run, and where git cannot do without one, the call
    fails. A caller that sets GIT_DIR sees to that itself: the repository is Ensembra's own, or
    `env` holds the result of `without_programs`.
    """
    variables = dict(env or {})
    if args[0] not in _INERT and "GIT_DIR" not in variables:
        variables.update(without_programs(read_configuration(root)))
    return _finish(_start(root, args, variables, settings), args[0], stdin)


def split_nul(output: bytes) -> list[str]:
    """Returns the fields of what git prints with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def join_nul(fields: Iterable[str]) -> bytes:
    """Returns the fields as git reads them with `-z`."""
    return os.fsencode("".join(f"{field}\0" for field in fields))


def is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def read_configuration(root: str) -> list[Setting]:
    """Returns every setting in git's order, in which a later one outranks an earlier one."""
    fields = split_nul(git(root, "config", "--list", "--show-scope", "-z"))
    settings = []
    for scope, entry in zip(fields[::2], fields[1::2]):
        key, has_value, value = entry.partition("\n")
        settings.append(Setting(scope, key, value if has_value else "true"))
    return settings


def filter_names(configuration: Iterable[Setting]) -> set[str]:
    keys = (setting.key for setting in configuration if setting.key.startswith("filter."))
    return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}


def without_programs(
    configuration: Sequence[Setting], also: Mapping[str, str] | None = None, *, strict: bool = False
) -> dict[str, str]:
    """Returns the variables that silence a repository's programs, and set the keys in `also`.

    No hook runs, and any other program that the repository names goes back to the user's own
    choice, or to none. A required filter then fails, since it may be what encrypts a file.

    `strict` is for a call that may read files which it was not asked about. Every filter is then
    off, even the user's own, since one such as LFS writes to the repository. The settings that
    this process inherited through GIT_CONFIG_COUNT are dropped.
    """
    users_own = {}
    overrides = {}
    for scope, key, value in configuration:
        if re.fullmatch(_HOOK_KEYS, key):
            overrides[key] = ""
        elif scope in ("system", "global"):
            users_own[key] = value
        elif re.fullmatch(_PROGRAM_KEYS, key) and not (strict and scope == "command"):
            overrides[key] = users_own.get(key, "")
    if strict:
        for name in filter_names(configuration):
            for part in ("clean", "process", "required"):
                overrides[f"filter.{name}.{part}"] = ""
    overrides.update(also or {})

    inherited = 0 if strict else int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(inherited + len(overrides))}
    for number, (key, value) in enumerate(overrides.items(), inherited):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    return variables


def _start(
    root: str, args: tuple[str, ...], env: Mapping[str, str], settings: Sequence[str] = ()
) -> subprocess.Popen[bytes]:
    command = args[0]
    words = ["git", "--no-pager", "--no-optional-locks"]
    for setting in (*settings, *_HARMLESS):
        words += ["-c", setting]
    words += [command, *_FLAGS.get(command, ()), *args[1:]]
    # This also lacks what git sets for a hook, which would point us at the hook's repository.
    inherited = keyless_environment()
    if "GIT_DIR" not in env and command != "init" and is_repository(root):
        inherited["GIT_WORK_TREE"] = os.path.abspath(root)  # or core.worktree could name any folder
    try:
        return subprocess.Popen(
            words,
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, **_UNATTENDED, **env},
        )
    except (FileNotFoundError, NotADirectoryError):
        if not os.path.isdir(root):
            raise GitError("no-such-folder", f"There is no folder {root}.") from None
        raise GitError("no-git", "git was not found. Install it, or put it on PATH.") from None


def _finish(child: subprocess.Popen[bytes], command: str, stdin: bytes = b"") -> bytes:
    with child:
        output, errors = child.communicate(stdin)
    if child.returncode:
        reason = " ".join(errors.decode("utf-8", "replace").split())
        raise GitError("git-failed", f"git {command} failed: {reason[:_LONGEST_REASON]}")
    return output


def list_files(root: str) -> list[str]:
    """Returns the project's files: tracked or not, never ignored, and never Ensembra's own.

    Folders are separated by `/`. Submodules and nested repositories are entered. A tracked file is
    listed even if it was deleted, or matches an ignore rule.
    """
    return _start_listing(root, use_index=True)()


def unignored_files(root: str) -> Listing:
    """Starts listing the files that exist and match no ignore rule, tracked or not."""
    return _start_listing(root, use_index=False)


def _start_listing(root: str, use_index: bool) -> Listing:
    command = ("ls-files", "-z", "--others", "--exclude-standard")
    if not is_repository(root):
        return lambda: _listed_files(root, _without_repository(root, command), use_index)
    if use_index:
        child = _start(root, (*command, "--stage"), {})
    else:
        # With an index that does not exist, every file is one of the others.
        no_index = os.path.join(os.path.dirname(__file__), "no-index")
        child = _start(root, command, {"GIT_INDEX_FILE": no_index})
    return lambda: _listed_files(root, _finish(child, command[0]), use_index)


def _listed_files(root: str, output: bytes, use_index: bool) -> list[str]:
    """Returns the files that `ls-files` printed, and those of each repository that it named."""
    names = split_nul(output)
    if use_index:
        # A file in conflict has several rows.
        names = [name for name in dict.fromkeys(map(_path_in_row, names)) if name]
    paths = []
    for name in names:
        if name[-1] != "/":
            paths.append(name)
            continue
        inner = os.path.normpath(os.path.join(os.path.realpath(root), name))
        if is_repository(inner) and os.path.realpath(inner) == inner:
            paths += [name + path for path in _start_listing(inner, use_index)()]
    return [path for path in paths if not path.startswith(OWN_FOLDER + "/")]


def _path_in_row(row: str) -> str:
    """Returns the path in a row of `ls-files --stage --others`, or "" if it leads outside.

    A forged index may name such a path. A submodule gets the closing `/` of a nested repository.
    """
    mode = row[:6]
    is_staged = mode.isdigit() and row[6:7] == " " and "\t" in row
    path = row.partition("\t")[2] if is_staged else row
    if os.path.isabs(path) or {".", ".."} & set(path.split("/")):
        return ""
    return path + "/" if is_staged and mode == SUBMODULE else path


def _without_repository(root: str, command: tuple[str, ...]) -> bytes:
    """Runs `ls-files` in a plain folder.

    The least that git takes for a repository lets it apply the folder's ignore files.
    """
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        for folder in ("objects", "refs"):
            os.mkdir(os.path.join(scratch, folder))
        with open(os.path.join(scratch, "HEAD"), "wb") as head:
            head.write(b"ref: refs/heads/main\n")
        clutter = [f"--exclude={name}" for name in CLUTTER]
        return git(root, *command, *clutter, env={"GIT_DIR": scratch, "GIT_WORK_TREE": root})
