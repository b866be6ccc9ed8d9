"""Looks for each path, symbol and command that a seat cites.

It shows that they exist, and not that the claim about them is true. Each method that returns a
doubt gives the reason why something cannot be confirmed, or an empty text if it can.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from ensembra.languages import language_of
from ensembra.scan.code import references
from ensembra.scan.handover.contents import SYMBOL, Contents
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import commands, overview
from ensembra.text import counted

# `path`, `path:12`, `path#L3-L9` or `path::name`. Any one line matches, as a path.
_PLACE = re.compile(
    r"(?P<path>.+?)"
    r"(?:(?::|#L)(?P<first>\d{1,9})(?:[-–]L?(?P<last>\d{1,9}))?"
    r"|::?(?P<symbol>[A-Za-z_$][\w$.:]*)(?:\(\))?)?"
)
_COMMAND = re.compile(r"(?:\w+=\S* )*(?:[a-z.][\w./-]*)(?: [^=(].*)?")
_BETWEEN_COMMANDS = r" (?:&&|\|\|?) |; "
_PLACEHOLDER = r"<[^<>]*>|\./\.\.\.|\.\.\."
_FOLLOWED_BY_A_FILE = ("node", "sh", "bash", "pytest")
_MOST_NAMESAKES = 50  # files that one path may mean
_MOST_SCRIPTS = 20  # files in one command
_NOWHERE = "not found in the project"


class Citations:
    def __init__(self, index: Index, known: Iterable[str]) -> None:
        """Takes as `known` what code told the seats, such as commit ids and ignored files."""
        self._index = index
        self._known = set(known)
        self._contents = Contents(index, self._known)

    def doubt(self, cited: str) -> str:
        """Returns why a citation cannot be confirmed, or an empty text if it can."""
        cited = cited.strip().removeprefix("$ ")
        place = _PLACE.fullmatch(cited)
        if not place or cited in self._known:
            return ""
        paths = self._contents.paths_like(place["path"])
        if paths:
            doubts = [self._doubt_inside(path, place) for path in paths[:_MOST_NAMESAKES]]
            return min(doubts, key=len)
        if self._is_standard_command(cited):
            return ""
        if " " in cited and _COMMAND.fullmatch(cited):
            return self._doubt_about_command_line(cited)
        return self._doubt_about_name(cited, is_named_as_source=bool(language_of(place["path"])))

    def _doubt_inside(self, path: str, place: re.Match[str]) -> str:
        """Returns the doubt about the lines or the symbol that are cited in a file."""
        last = int(place["last"] or place["first"] or 0)
        names = references.name_parts(place["symbol"] or "")
        if (last or names) and path not in self._index.files:
            return "the scan does not read this file"
        if last and last > len(self._index.lines(path)):
            return f"the file has {counted(len(self._index.lines(path)), 'line')}"
        if not all(self._contents.file_has(path, name) for name in names):
            return "not in that file"
        return ""

    def _doubt_about_name(self, cited: str, is_named_as_source: bool) -> str:
        """Returns the doubt about what is no command, and no path that exists."""
        contents = self._contents
        if contents.has_symbol(cited):
            return ""
        if is_named_as_source:
            # Without a folder it may be something else, such as `Node.js`.
            return "" if "/" not in cited and contents.is_in_code(cited) else "no such file"
        if contents.is_in_code(cited):
            return ""
        if not contents.is_written(cited, self._index.paths(exclusions.DOC)):
            return _NOWHERE
        belongs_in_code = SYMBOL.fullmatch(cited) or re.match(r"[\w.-]+/", cited)
        return "only documents mention it" if belongs_in_code else ""

    def _is_standard_command(self, cited: str) -> bool:
        if cited in overview.test_commands(self._index):
            return True
        return commands.after_built_in(cited, self._contents.file_names) == ""

    def _doubt_about_command_line(self, line: str) -> str:
        without_comment = line.partition(" #")[0]
        for command in re.split(_BETWEEN_COMMANDS, without_comment):
            doubt = self._doubt_about_command(command)
            if doubt:
                return doubt
        return ""

    def _doubt_about_command(self, command: str) -> str:
        script = commands.script_of(command)
        if script:  # a README may still show a script that has gone
            return self._doubt_about_script(*script)
        bare = re.sub(f"^{commands.RUNNERS}", "", command)
        words = [word.strip("'\"") for word in re.sub(_PLACEHOLDER, " ", bare).split()]
        missing = self._missing_file(words)
        if missing:
            return f"{missing} is {_NOWHERE}"
        is_declared = re.sub("^tox run ", "tox ", bare) in self._declared
        if is_declared or self._contents.shows_command(words):
            return ""
        arguments = self._arguments_of_known_program(words)
        if arguments is not None:
            return self._doubt_about_arguments(words, arguments)
        # The project may show the same command with other files.
        without_paths = [word for word in words if not self._names_a_path(word)]
        return "" if self._contents.shows_command(without_paths) else "no file shows this command"

    def _doubt_about_script(self, file_name: str, script: str) -> str:
        for command, declared_in in self._declared.items():
            if declared_in == file_name and command.split()[-1] == script:
                return ""
        return f"no {file_name} declares it"

    def _missing_file(self, words: list[str]) -> str | None:
        """Returns the first word of a command that is meant as a file and cannot be confirmed."""
        for before, word in zip(["", *words], words):
            is_file = before in _FOLLOWED_BY_A_FILE or language_of(word.partition(":")[0])
            if is_file and "/" in word and (self.doubt(word) or not self._names_a_path(word)):
                return word
        return None

    def _names_a_path(self, word: str) -> bool:
        return bool(self._contents.paths_like(word.partition(":")[0]))

    def _arguments_of_known_program(self, words: list[str]) -> list[str] | None:
        """Returns the arguments, if the program is a standard tool or a script of the project."""
        after_tool = commands.after_built_in(" ".join(words), self._contents.file_names)
        if after_tool is not None:
            return after_tool.split()
        if words and "/" in words[0] and self._contents.paths_like(words[0]):
            return words[1:]
        return None

    def _doubt_about_arguments(self, words: list[str], arguments: list[str]) -> str:
        contents = self._contents
        paths = [path for word in words for path in contents.paths_like(word)]
        scripts = [path for path in paths if path in self._index.files][:_MOST_SCRIPTS]
        for argument in arguments:
            # One-letter options belong to the tool. Anything else has to come from the project.
            if re.fullmatch(r"-\w", argument):
                continue
            # After a script, a plain word is one of its own subcommands.
            is_subcommand = scripts and argument.isalpha()
            if is_subcommand and not any(contents.file_has(path, argument) for path in scripts):
                return f"{argument} is not in that file"
            if self.doubt(argument.partition("[")[0]):
                return f"{argument} is {_NOWHERE}"
        return ""

    @cached_property
    def _declared(self) -> dict[str, str]:
        """Returns, for each command that the project declares, the name of its file."""
        return {name: posixpath.basename(path) for name, path, _ in commands.declared(self._index)}
