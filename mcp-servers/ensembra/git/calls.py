"""Calls git so that a hostile repository's configuration cannot make it run a program."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ensembra.errors import EnsembraError
from ensembra.git.layout import is_repository
from ensembra.redact import keyless_environment

if TYPE_CHECKING:
    import subprocess

_HARMLESS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",  # git before 2.36 would take `false` for a program's name
    "core.quotePath=false",
    "core.longpaths=true",  # or Git for Windows stops at 260 characters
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
    "check-attr",
)
# The same holds for these, as long as they have no other words than those given.
_INERT_WITH = {
    "cat-file": {"--batch"},
    "ls-files": {
        "-z",
        "-v",
        "--stage",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    },
}
# Patterns for the keys whose value is a program.
SIGNING_KEYS = r"gpg\.(?:.*\.)?(?:program|defaultkeycommand)"
_HOOK_KEYS = r"(?s)hook\..*\.command"
_PROGRAM_KEYS = (
    rf"(?s)filter\..*\.(?:clean|smudge|process)|merge\..*\.driver|{SIGNING_KEYS}"
    r"|diff\.(?:external|.*\.(?:command|textconv))|trailer\..*\.(?:cmd|command)"
    r"|core\.alternaterefscommand"
)
_LONGEST_REASON = 300
_PROBE = "ensembra.probe"  # a key that shows whether git takes settings from the environment


class GitError(EnsembraError):
    """git is missing, or did not do what it was asked."""


class Setting(NamedTuple):
    """One line of git's configuration."""

    scope: str  # such as system, global, local, worktree, or command for what git was started with
    key: str
    value: str


def program() -> str:
    """Returns the full path of git. A bare name could start a file that came with the project."""
    path = _program_on(os.environ.get("PATH"))
    if path is None:
        raise GitError("no-git", "git was not found. Install it, or put it on PATH.")
    return path


@cache
def _program_on(search_path: str | None) -> str | None:
    """Returns where git is, and looks only once for each value of PATH."""
    from ensembra.process import find_program

    return find_program("git")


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
    if not _is_inert(*args) and "GIT_DIR" not in variables:
        variables.update(without_programs(read_configuration(root)))
    return finish(start(root, args, variables, settings), args[0], stdin)


def _is_inert(command: str, *words: str) -> bool:
    return command in _INERT or (command in _INERT_WITH and _INERT_WITH[command].issuperset(words))


def git_in_any_folder(root: str, *args: str) -> bytes:
    """Runs a command that needs only a folder's files and ignore rules, in git or outside it."""
    if is_repository(root):
        return git(root, *args)
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:  # the least that git takes for a repository
        for folder in ("objects", "refs"):
            os.mkdir(os.path.join(scratch, folder))
        with open(os.path.join(scratch, "HEAD"), "wb") as head:
            head.write(b"ref: refs/heads/main\n")
        return git(root, *args, env={"GIT_DIR": scratch, "GIT_WORK_TREE": root})


def require_usable_git(root: str) -> None:
    """Raises if git is missing or too old, or if it refuses the folder's repository."""
    read_configuration(root)
    if is_repository(root):
        git(root, "rev-parse", "--git-dir")


def split_nul(output: bytes) -> list[str]:
    """Returns the fields of what git prints with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def join_nul(fields: Iterable[str]) -> bytes:
    """Returns the fields as git reads them with `-z`."""
    return os.fsencode("".join(f"{field}\0" for field in fields))


def read_configuration(root: str) -> list[Setting]:
    """Returns every setting in git's order, in which a later one outranks an earlier one.

    A git that ignores the variables of `without_programs` is refused, as it would run them all.
    """
    probe = without_programs([], {_PROBE: "true"})
    try:
        fields = split_nul(git(root, "config", "--list", "--show-scope", "-z", env=probe))
    except GitError as error:
        if "show-scope" in str(error):  # an option that git has had since 2.26
            raise _too_old() from None
        raise
    settings = []
    for scope, entry in zip(fields[::2], fields[1::2]):
        key, has_value, value = entry.partition("\n")
        settings.append(Setting(scope, key, value if has_value else "true"))
    if _PROBE not in (setting.key for setting in settings):
        raise _too_old()
    return [setting for setting in settings if setting.key != _PROBE]


def _too_old() -> GitError:
    return GitError(
        "git-too-old",
        f"{program()} is older than 2.31, and cannot be kept from running the programs that a "
        "repository names. Install a newer git.",
    )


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
            # Or git would try to start the empty command, and take the failure for a refusal.
            overrides[key.removesuffix("command") + "enabled"] = "false"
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


def start(
    root: str, args: tuple[str, ...], env: Mapping[str, str], settings: Sequence[str] = ()
) -> subprocess.Popen[bytes]:
    """Starts git, for a caller that has seen to it that the command runs no other program."""
    import subprocess  # here, since every command loads this module and many start no git

    command = args[0]
    words = [program(), "--no-pager", "--no-optional-locks"]
    for setting in (*settings, *_HARMLESS):
        words += ["-c", setting]
    words += [command, *_FLAGS.get(command, ()), *args[1:]]
    # This also lacks what git sets for a hook, which would point us at the hook's repository.
    inherited = keyless_environment()
    # git starts helpers of its own by name, such as gpg and git-lfs.
    inherited["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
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
        raise GitError("no-git", f"{words[0]} cannot be started. Install git again.") from None


def finish(child: subprocess.Popen[bytes], command: str, stdin: bytes = b"") -> bytes:
    """Waits for git to end, and returns its output."""
    with child:
        output, errors = child.communicate(stdin)
    if child.returncode:
        reason = " ".join(errors.decode("utf-8", "replace").split())
        if "safe.directory" in reason:  # git's advice ends in a path, which must stay whole
            raise GitError("dubious-ownership", f"git refuses this repository: {reason}")
        raise GitError("git-failed", f"git {command} failed: {reason[:_LONGEST_REASON]}")
    return output
