"""Tells which files the user has fenced off: from Claude Code, or by encrypting them in git."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ensembra.fences.files import posix, read_text
from ensembra.fences.host_settings import denied_by_source, host_folder, launch_folder
from ensembra.git import GitError, git, read_configuration

__all__ = ["Fences", "host_folder"]

# In the name of a filter, or in its commands.
_ENCRYPTING = (
    r"(?i)crypt|secret|cipher|vault|strongbox|sops"
    r"|(?<![a-z])(?:r?age|gpg2?|openssl|ejson|redact|glasses)(?![a-z])"
)
# Tools that use no filter list their files here, one a line.
_LISTS_OF_ENCRYPTED_FILES = (
    ".gitsecret/paths/mapping.cfg",
    ".blackbox/blackbox-files.txt",
    "keyrings/live/blackbox-files.txt",
)
_GLOB_PART = r"(?:(?<=/)|^)\*\*+(?:/|$)|\*+|\\.|\[[!^]?\]?[^\]/]*\]|."


class _Rule(NamedTuple):
    matches: Callable[[str], object]  # takes an absolute path with `/`
    value: str  # a reason or the name of a filter; "" takes back what an earlier rule said


class Fences:
    """The fences of one project. Each source is read once, when it is first needed."""

    def __init__(self, root: str) -> None:
        self._root = posix(os.path.realpath(root))
        self._filter_rules: dict[str, list[_Rule]] = {}  # by folder
        self._real_folders: dict[str, str] = {}
        self._macros: dict[str, str] = {}

    def reason(self, path: str) -> str:
        """Returns why the content of a file stays in, or "". The file need not exist."""
        full = self._full(path)
        for rules in self._deny_rules:
            for place in self._places(path):
                if reason := _last_word(rules, place):
                    return reason
        if full in self._listed_as_encrypted:
            return "it is kept encrypted in git"
        name = self.encrypting_filter(path)
        return f"git encrypts it with the filter {name}" if name else ""

    def encrypting_filter(self, path: str) -> str:
        """Returns the name of the filter that encrypts a file when it is committed, or ""."""
        full = self._full(path)
        name = _last_word(self._filters_in(full.rpartition("/")[0]), full)
        return name if name and self._encrypts(name) else ""

    def outside(self, paths: Iterable[str]) -> list[str]:
        """Returns those of git's paths that no fence holds. A folder with no rule costs little."""
        if self._deny_rules or self._listed_as_encrypted:
            return [path for path in paths if not self.reason(path)]
        start = f"{self._root}/"
        return [
            path
            for path in paths
            if not self._filters_in((start + path).rpartition("/")[0]) or not self.reason(path)
        ]

    def _full(self, path: str) -> str:
        path = posix(path)
        if os.path.isabs(path) or "./" in path:
            return posix(os.path.realpath(os.path.join(self._root, path)))
        return f"{self._root}/{path}"

    def _places(self, path: str) -> list[str]:
        """Returns a path as it is written and as its links lead. A rule may name either."""
        written = os.path.normpath(os.path.join(self._root, path))
        folder, name = os.path.split(written)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        real = os.path.join(self._real_folders[folder], name)
        if os.path.islink(real):
            real = os.path.realpath(real)
        return list(dict.fromkeys([posix(written), posix(real), self._full(path)]))

    @cached_property
    def _deny_rules(self) -> list[list[_Rule]]:
        """Returns the rules of each source apart, since a `!` counts only in its own."""
        by_source = []
        for entries, anchor in denied_by_source(self._root):
            # The host reads a relative rule from where it was started.
            for base in dict.fromkeys([self._root, launch_folder(self._root)]):
                rules = [rule for text in entries for rule in self._read_rules(text, anchor, base)]
                if rules:
                    by_source.append(rules)
        return by_source

    def _read_rules(self, text: str, anchor: str, base: str) -> Iterator[_Rule]:
        """Yields what one entry of `permissions.deny` says about reading."""
        match = re.fullmatch(r"Read(?:\((.*)\))?", text.strip())
        if not match:
            return
        pattern = (match[1] or "**").strip()
        reason = "" if pattern.startswith("!") else f"Claude Code's settings deny {match[0]}"
        pattern = pattern.removeprefix("!")
        if pattern.startswith(("//", "~/")):
            base = ""
            pattern = _absolute(pattern)
        elif pattern.startswith("/") and not base.startswith(f"{anchor}/.claude/worktrees/"):
            base = anchor  # but a worktree has the same files as the checkout above it
        # The host denies `secrets/**` at any depth, as it does `secrets`.
        glob = pattern.removeprefix("./").removesuffix("/**").rstrip("/") or "**"
        yield _Rule(_matcher(base, glob, "(?:/.*)?", re.IGNORECASE), reason)

    @cached_property
    def _listed_as_encrypted(self) -> set[str]:
        return {
            f"{self._root}/{line.strip().partition(':')[0]}"
            for name in _LISTS_OF_ENCRYPTED_FILES
            for line in read_text(f"{self._root}/{name}").splitlines()
        }

    def _filters_in(self, folder: str) -> list[_Rule]:
        """Returns the rules that name a filter for a folder's files, the strongest last."""
        if folder not in self._filter_rules:
            parent = folder.rpartition("/")[0]
            # `access` is the cheapest question, and a scan asks this of every folder.
            if os.access(f"{folder}/.git", os.F_OK) or not parent:
                home = os.path.expanduser("~")
                settings = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
                files = [f"{settings}/git/attributes", f"{home}/.gitattributes"]
                files += [f"{folder}/.gitattributes", _private_attributes(folder)]
                rules = [rule for file in files for rule in self._attributes(file, folder)]
            else:
                rules = self._filters_in(parent)
                if os.access(f"{folder}/.gitattributes", os.F_OK):
                    rules = [*rules, *self._attributes(f"{folder}/.gitattributes", folder)]
            self._filter_rules[folder] = rules
        return self._filter_rules[folder]

    def _attributes(self, file: str, folder: str) -> Iterator[_Rule]:
        text = read_text(file)
        if "filter" not in text and not self._macros:
            return
        for match in re.finditer(r'(?m)^[ \t]*(?:"(.+?)"|([^\s#]\S*))[ \t]+(.*)', text):
            glob = match[1] or match[2]
            for word in match[3].split():
                if word.startswith("filter=") or word in ("-filter", "!filter", *self._macros):
                    name = self._macros.get(word, word.partition("=")[2])
                    if glob.startswith("[attr]"):
                        self._macros[glob.removeprefix("[attr]")] = name
                    else:
                        yield _Rule(_matcher(folder, glob, "", re.UNICODE), name)

    def _encrypts(self, name: str) -> bool:
        if name == "lfs":
            return False
        return bool(re.search(_ENCRYPTING, name)) or name in self._configured_to_encrypt

    @cached_property
    def _configured_to_encrypt(self) -> set[str]:
        return {
            key.removeprefix("filter.").rpartition(".")[0]
            for _, key, command in read_configuration(self._root)
            if key.startswith("filter.") and re.search(_ENCRYPTING, command)
        }


def _absolute(pattern: str) -> str:
    """Returns a pattern that begins with `//` or `~/`, with the links in its start resolved."""
    if pattern.startswith("~/"):
        pattern = posix(os.path.expanduser("~")) + pattern[1:]
    elif os.name == "nt":
        pattern = re.sub(r"^//(\w)/", r"\1:/", pattern)
    pattern = re.sub("^/+", "/", pattern)
    plain = re.split(r"[*?\[\\]", pattern)[0].rpartition("/")[0]
    if not plain:
        return pattern
    real = re.sub(r"[*?\[]", r"\\\g<0>", posix(os.path.realpath(plain)))
    return real + pattern[len(plain) :]


def _private_attributes(repository: str) -> str:
    """Returns the path of `info/attributes`, which a linked worktree has elsewhere."""
    if os.path.isfile(f"{repository}/.git"):
        with suppress(GitError):
            printed = git(repository, "rev-parse", "--git-path", "info/attributes")
            return os.path.join(repository, os.fsdecode(printed).strip())
    return f"{repository}/.git/info/attributes"


def _last_word(rules: list[_Rule], full: str) -> str:
    for rule in reversed(rules):
        if rule.matches(full):
            return rule.value
    return ""


def _matcher(base: str, glob: str, ending: str, flags: int) -> Callable[[str], object]:
    """Returns a test for a pattern in the syntax of .gitignore, which stands in `base`."""
    start = re.escape(f"{base}/") if base else "/?"
    if "/" not in glob:
        start += "(?:.*/)?"
    parts = re.findall(_GLOB_PART, glob.removeprefix("/"))
    try:
        pattern = re.compile(start + "".join(map(_as_regex, parts)) + ending, flags | re.DOTALL)
    except re.error:  # such as [z-a], which matches nothing
        return lambda _: False
    return pattern.fullmatch


def _as_regex(part: str) -> str:
    if part.startswith("*"):
        return {"**/": "(?:.*/)?", "**": ".*"}.get(part, "[^/]*")
    if part == "?":
        return "[^/]"
    if part.startswith("[") and part != "[":
        inside = re.sub("^!", "^", part[1:-1]).replace("[", r"\[")
        # The folder `[id]` of a web framework is meant more often than one letter is.
        return f"(?:[{inside}]|{re.escape(part)})"
    return re.escape(part[-1])
