"""Says whether a project has a path, a symbol, a text or a command line."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from ensembra.git import list_files
from ensembra.scan.code import references
from ensembra.scan.code.imports import module_name
from ensembra.scan.handover.outlines import undocumented
from ensembra.scan.handover.scope import folders
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index

SYMBOL = re.compile(r"(?:new |@)?([^\W\d][\w$]*(?:(?:\.|::?|#)[\w$]+)*)(?:\(.*\))?")
# A line that is not indented, or an indented one that opens a class.
_HEADING = re.compile(
    r"\w|\s+(?:(?:public|internal) (?:\w+ )*(?:class|struct|interface) |class [\w:]*\w(?: <.*)?$)"
)
_MOST_READ = 400  # files, for one citation
_MOST_WORDS = 8  # by which the index narrows those down
_MOST_STARS = 4  # in a pattern
_MOST_HOMES = 50  # files that define one name
_LARGEST_FAMILY = 20
_LONGEST_HEADING = 300


class Contents:
    """What a project holds, including the paths of files that the scan does not read."""

    def __init__(self, index: Index, known: set[str]) -> None:
        self._index = index
        self._known = known
        self._texts: dict[str, str] = {}
        present = [
            path
            for path in list_files(index.root)
            if os.path.lexists(os.path.join(index.root, path))
        ]
        self._paths = {*present, *folders(present)}
        self.file_names = {posixpath.basename(path) for path in present}
        self._code = index.paths(
            exclusions.SOURCE, exclusions.CONFIG, exclusions.OTHER, exclusions.TEST
        )

    def paths_like(self, written: str) -> list[str]:
        """Returns the paths that are meant. One may be given whole, by its end or as a pattern."""
        name = written.replace("\\", "/").removeprefix("./").rstrip("/")
        if name in self._paths or name in self._known or name == ".":
            return [name]
        if 0 < name.count("*") <= _MOST_STARS:
            return [path for path in self._paths if fnmatchcase(f"/{path}", f"*/{name}")]
        if "." in written or "/" in written:
            return [path for path in self._paths if path.endswith(f"/{name}")]
        return []

    def file_has(self, path: str, word: str) -> bool:
        return _has_word(self._text(path), word)

    def is_in_code(self, cited: str) -> bool:
        """Returns whether any file but a document has the text."""
        return self.is_written(cited, self._code)

    def is_written(self, cited: str, paths: list[str]) -> bool:
        sought = cited.rstrip("/") or cited
        return any(_has_word(text, sought) for text in self._likely_texts(cited, paths))

    def shows_command(self, words: list[str]) -> bool:
        """Returns whether one line has all of these words, the first two side by side."""
        if not words:
            return False
        start = r"[\s\"',]+".join(map(re.escape, words[:2]))
        for text in self._likely_texts(" ".join(words), list(self._index.files)):
            for line in re.findall(rf"(?<![\w-]){start}(?![\w-]).*", text):
                if all(_has_word(line, word) for word in words):
                    return True
        return False

    def has_symbol(self, cited: str) -> bool:
        """Returns whether the code has a name.

        A qualified name needs its owner: a module, a package, or a class that has or inherits it.
        """
        symbol = SYMBOL.fullmatch(cited)
        if not symbol:
            return False
        if self.is_in_code(symbol[1]):
            return True
        parts = references.name_parts(symbol[1])
        if len(parts) < 2:
            return False
        as_module = "/".join(parts)
        if any(path.rpartition(".")[0].endswith(as_module) for path in self._index.files):
            return True
        *_, owner, name = parts
        return self._is_member(owner, name)

    def _is_member(self, owner: str, name: str) -> bool:
        homes = [each.path for each in references.definitions(self._index, name)]
        if any(owner == module_name(path) or owner in path.split("/") for path in homes):
            return True
        family = self._family(owner)
        paths = dict.fromkeys([*family.values(), *homes[:_MOST_HOMES]])
        return any(family.keys() & self._owners(path, name) for path in paths)

    def _family(self, owner: str) -> dict[str, str]:
        """Returns the file of a type, and of each type that it extends."""
        family: dict[str, str] = {}
        waiting = [owner]
        while waiting and len(family) < _LARGEST_FAMILY:
            name = waiting.pop()
            if name in family:
                continue
            definitions = references.definitions(self._index, name)
            if definitions:
                path, symbol = definitions[0]
                family[name] = path
                heading = self._index.lines(path)[symbol.line - 1]
                waiting += re.findall(r"\b[A-Z]\w+", heading[:_LONGEST_HEADING])
        return family

    def _owners(self, path: str, name: str) -> set[str]:
        """Returns the words of each class, `impl` or receiver under which a name is declared."""
        spelled = re.escape(name)
        member = re.compile(
            rf"(?:(?<![\w.])|self\.|this\.){spelled}\s?[(=:<?;{{]|^\s*{spelled}\b|def {spelled}\b"
        )
        words: set[str] = set()
        heading = ""
        for line in undocumented(self._index.lines(path)):
            if _HEADING.match(line):
                heading = line
            if name in line and member.search(line):
                words.update(re.findall(r"\w+", heading[:_LONGEST_HEADING]))
        return words

    def _likely_texts(self, cited: str, paths: list[str]) -> Iterator[str]:
        """Returns the texts of those files that, by the index, have the citation's words."""
        for word in re.findall(r"\b[A-Za-z]\w+", cited, re.ASCII)[:_MOST_WORDS]:
            paths = self._index.mentioning(word, paths)
        return map(self._text, islice(paths, _MOST_READ))

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._index.text(path)
        return self._texts[path]


def _has_word(text: str, word: str) -> bool:
    """Returns whether the text has it, and not only as a part of a longer word."""
    if word not in text:
        return False
    pattern = re.escape(word)
    if word[:1].isalnum():
        pattern = rf"(?<!\w){pattern}"
    if word[-1:].isalnum():
        pattern = rf"{pattern}(?!\w)"
    return re.search(pattern, text) is not None
