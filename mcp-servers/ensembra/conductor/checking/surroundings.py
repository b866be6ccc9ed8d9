"""What a check's result depends on besides the files that a snapshot holds."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ensembra.evidence.finding.commands import split
from ensembra.evidence.repo.paths import folders_above
from ensembra.folders import DEPENDENCIES, REPORTED
from ensembra.git import real_name
from ensembra.pipeline.risk.path_roles import is_cache
from ensembra.redact import keyless_environment

# These tell one terminal or session from another. Any other variable may change a result.
_OF_THE_SESSION = (
    r"_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|GPG_TTY|\w*SESSION_?ID"
    r"|(?:CLAUDE|MCP_|SSH_|TERM_|TMUX|ITERM_|KITTY_|WEZTERM_|VSCODE_|WT_)\w*"
)
# From an environment's folder. Installing or removing a package touches one of these.
_PACKAGE_FOLDERS = ("lib/*/*-packages", "Lib/site-packages", "lib/node_modules")
_IN_THE_PROJECT = (
    *DEPENDENCIES,
    ".env*",
    *(f"{folder}/{packages}" for folder in DEPENDENCIES for packages in _PACKAGE_FOLDERS),
)
# Checks write these and do not read them.
_ONLY_WRITTEN = (
    rf"{REPORTED}|(?:^|/)(?:coverage|__pycache__|\.\w*_?cache|\.vite(?:st|-temp)?|\.git)/"
    r"|\.(?:log|tsbuildinfo)$|/\.lock$"
)


def environment(root: str, command: str) -> list[object]:
    """Returns the variables, and when programs and packages were last installed."""
    variables = keyless_environment()
    names = sorted(name for name in variables if not re.fullmatch(_OF_THE_SESSION, name))
    seen: list[object] = [(name, variables[name]) for name in names]
    paths = []
    for folder in dict.fromkeys(["", split(command).folder]):
        paths += _matching(os.path.join(root, folder), _IN_THE_PROJECT)
    programs = [*os.get_exec_path(), os.path.expanduser("~/.local/bin")]
    if os.path.isabs(command):
        programs.append(os.path.dirname(command.split()[0]))
    for folder in filter(os.path.isabs, programs):
        paths += [folder, *_matching(os.path.dirname(folder), _PACKAGE_FOLDERS)]
    for path in paths:
        with suppress(OSError):
            seen.append((path, os.stat(path).st_mtime_ns))
    return seen


def _matching(folder: str, patterns: Iterable[str]) -> list[str]:
    start = glob.escape(folder)
    return sorted(path for pattern in patterns for path in glob.glob(os.path.join(start, pattern)))


def ignored_inputs(root: str, files: list[str]) -> list[str]:
    """Returns the outermost paths that a check may read, and that are not among git's `files`."""
    folders = {"", *(folder for path in files for folder in folders_above(path))}
    known = {*files, *folders, ".git", ".claude", real_name(root, ".claude")}
    return sorted(
        path
        for folder in folders
        if folder != ".claude"
        for path, entry in _inputs_in(root, folder)
        if path not in known and (entry.name in DEPENDENCIES or not is_cache(_marked(path, entry)))
    )


def has_changed_since(root: str, paths: list[str], moment: int) -> bool:
    """Returns whether anything at or below these paths was touched after a time in nanoseconds."""
    waiting = list(paths)
    while waiting:
        path = waiting.pop()
        place = os.path.join(root, path)
        with suppress(OSError):  # a link that leads nowhere
            status = os.stat(place)
            if max(status.st_mtime_ns, status.st_ctime_ns) > moment:
                return True
        if path in paths or not os.path.islink(place):
            waiting += [inner for inner, _ in _inputs_in(root, path)]
    return False


def _inputs_in(root: str, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
        for entry in entries:
            path = f"{folder}/{entry.name}".lstrip("/")
            if not re.search(_ONLY_WRITTEN, _marked(path, entry)):
                yield path, entry


def _marked(path: str, entry: os.DirEntry[str]) -> str:
    return f"{path}/" if entry.is_dir() else path
