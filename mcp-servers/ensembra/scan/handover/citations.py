"""Looks for each path, symbol and command that a seat cites. It shows that they exist, not that the claim is true."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from ensembra.git import list_files
from ensembra.languages import language_of
from ensembra.scan.code import references
from ensembra.scan.code.imports import module_name
from ensembra.scan.context.outlines import undocumented
from ensembra.scan.handover.scope import folders
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import commands, overview
from ensembra.text import counted

_PLACE = re.compile(
    r"(.+?)(?:(?::|#L)(\d{1,9})(?:[-–]L?(\d{1,9}))?|::?([A-Za-z_$][\w$.:]*)(?:\(\))?)?"
)
_SYMBOL = re.compile(r"(?:new |@)?([^\W\d][\w$]*(?:(?:\.|::?|#)[\w$]+)*)(?:\(.*\))?")
_COMMAND = re.compile(r"(?:\w+=\S* )*(?:[a-z.][\w./-]*)(?: [^=(].*)?")
_HEADER = re.compile(
    r"\w|\s+(?:(?:public|internal) (?:\w+ )*(?:class|struct|interface) |class [\w:]*\w(?: <.*)?$)"
)
_FILES = 400  # read for one citation
_NOWHERE = "not found in the project"


class Citations:
    def __init__(self, index: Index, known: Iterable[str]) -> None:
        """`known` is what code itself told the seats, such as commit ids and the names of ignored files."""
        self._index, self._known = index, set(known)
        self._texts: dict[str, str] = {}
        listed = [
            path
            for path in list_files(index.root)
            if os.path.lexists(os.path.join(index.root, path))
        ]
        self._paths = {*listed, *folders(listed)}
        self._names = {posixpath.basename(path) for path in listed}
        self._code = (
            index.paths(exclusions.SOURCE)
            + index.paths(exclusions.CONFIG, exclusions.OTHER)
            + index.paths(exclusions.TEST)
        )

    def doubt(self, cited: str) -> str:
        """Why it cannot be confirmed; empty if it can."""
        cited = cited.strip().removeprefix("$ ")
        place = _PLACE.fullmatch(cited)
        if not place or cited in self._known:
            return ""
        paths = self._found(place[1])
        if paths:
            return min((self._inside(path, place) for path in paths[:50]), key=len)
        if (
            cited in overview.test_commands(self._index)
            or commands.after_built_in(cited, self._names) == ""
        ):
            return ""
        if " " in cited and _COMMAND.fullmatch(cited):
            steps = re.split(r" (?:&&|\|\|?) |; ", cited.partition(" #")[0])
            return next(filter(None, map(self._command, steps)), "")
        if language_of(place[1]) and ("/" in cited or not self._is_written(cited, self._code)):
            return "" if self._is_symbol(cited) else "no such file"
        if self._is_symbol(cited) or self._is_written(cited, self._code):
            return ""
        if self._is_written(cited, self._index.paths(exclusions.DOC)):
            return (
                "only documents mention it"
                if _SYMBOL.fullmatch(cited) or re.match(r"[\w.-]+/", cited)
                else ""
            )
        return _NOWHERE

    def _found(self, written: str) -> list[str]:
        """A path may be given by its end, or as a pattern."""
        name = written.replace("\\", "/").removeprefix("./").rstrip("/")
        if name in self._paths or name in self._known or name == ".":
            return [name]
        if 0 < name.count("*") < 5:
            return [path for path in self._paths if fnmatchcase(f"/{path}", f"*/{name}")]
        return (
            [path for path in self._paths if path.endswith(f"/{name}")]
            if re.search(r"[./]", written)
            else []
        )

    def _inside(self, path: str, place: re.Match[str]) -> str:
        last, names = int(place[3] or place[2] or 0), references.name_parts(place[4] or "")
        if (last or names) and path not in self._index.files:
            return "the scan does not read this file"
        if last and last > len(self._index.lines(path)):
            return f"the file has {counted(len(self._index.lines(path)), 'line')}"
        return "" if all(_has(self._text(path), name) for name in names) else "not in that file"

    def _is_symbol(self, cited: str) -> bool:
        """A qualified name needs its owner: a module, a package, or a class that has or inherits it."""
        symbol = _SYMBOL.fullmatch(cited)
        if not symbol:
            return False
        index, parts = self._index, references.name_parts(symbol[1])
        if self._is_written(symbol[1], self._code):
            return True
        if len(parts) < 2:
            return False
        *_, owner, name = parts
        if any(path.rpartition(".")[0].endswith("/".join(parts)) for path in index.files):
            return True
        homes = [each.path for each in references.definitions(index, name)]
        if any(owner == module_name(path) or owner in path.split("/") for path in homes):
            return True
        family = self._family(owner)
        paths = dict.fromkeys([*family.values(), *homes[:50]])
        return any(family.keys() & self._owners(path, name) for path in paths)

    def _family(self, owner: str) -> dict[str, str]:
        """The type and those that it extends, each with its file."""
        family: dict[str, str] = {}
        waiting = [owner]
        while waiting and len(family) < 20:
            name = waiting.pop()
            for path, symbol in (
                references.definitions(self._index, name)[:1] if name not in family else ()
            ):
                family[name] = path
                waiting += re.findall(r"\b[A-Z]\w+", self._index.lines(path)[symbol.line - 1][:300])
        return family

    def _owners(self, path: str, name: str) -> set[str]:
        """The words of each header under which the name is declared: a class, an `impl`, a receiver."""
        spelled = re.escape(name)
        member = re.compile(
            rf"(?:(?<![\w.])|self\.|this\.){spelled}\s?[(=:<?;{{]|^\s*{spelled}\b|def {spelled}\b"
        )
        words, header = set[str](), ""
        for line in undocumented(self._index.lines(path)):
            header = line if _HEADER.match(line) else header
            words |= (
                set(re.findall(r"\w+", header[:300]))
                if name in line and member.search(line)
                else set()
            )
        return words

    def _command(self, command: str) -> str:
        script = commands.script_of(command)
        if script:  # a README may still show a script that has gone
            scripts = {(file, name.split()[-1]) for name, file in self._declared.items()}
            return "" if script in scripts else f"no {script[0]} declares it"
        bare = re.sub(f"^{commands.RUNNERS}", "", command)
        words = [
            word.strip("'\"") for word in re.sub(r"<[^<>]*>|\./\.\.\.|\.\.\.", " ", bare).split()
        ]
        for before, word in zip(["", *words], words):
            is_file = before in ("node", "sh", "bash", "pytest") or language_of(
                word.partition(":")[0]
            )
            if (
                is_file
                and "/" in word
                and (self.doubt(word) or not self._found(word.partition(":")[0]))
            ):
                return f"{word} is {_NOWHERE}"
        if re.sub("^tox run ", "tox ", bare) in self._declared or self._is_shown(words):
            return ""
        rest = commands.after_built_in(" ".join(words), self._names)
        if rest is None and not (words and "/" in words[0] and self._found(words[0])):
            given = [word for word in words if not self._found(word.partition(":")[0])]
            return "" if given and self._is_shown(given) else "no file shows this command"
        # One-letter options belong to the tool. Anything else has to come from the project.
        given = [
            word
            for word in (words[1:] if rest is None else rest.split())
            if not re.fullmatch(r"-\w", word)
        ]
        files = [path for word in words for path in self._found(word) if path in self._index.files]
        for word in given:
            # After a script, a plain word is one of its own subcommands.
            if (
                files
                and word.isalpha()
                and not any(_has(self._text(path), word) for path in files[:20])
            ):
                return f"{word} is not in that file"
            if self.doubt(word.partition("[")[0]):
                return f"{word} is {_NOWHERE}"
        return ""

    @cached_property
    def _declared(self) -> dict[str, str]:
        return {name: posixpath.basename(path) for name, path, _ in commands.declared(self._index)}

    def _is_shown(self, words: list[str]) -> bool:
        """Whether one line of the project has all of these words, the first two side by side."""
        start = r"[\s\"',]+".join(map(re.escape, words[:2]))
        rows = (
            row
            for text in self._holding(" ".join(words), list(self._index.files))
            for row in re.findall(rf"(?<![\w-]){start}(?![\w-]).*", text)
        )
        return bool(words) and any(all(_has(row, word) for word in words) for row in rows)

    def _is_written(self, cited: str, paths: list[str]) -> bool:
        return any(_has(text, cited.rstrip("/") or cited) for text in self._holding(cited, paths))

    def _holding(self, cited: str, paths: list[str]) -> Iterator[str]:
        for word in re.findall(r"\b[A-Za-z]\w+", cited, re.ASCII)[:8]:
            paths = self._index.mentioning(word, paths)
        return map(self._text, islice(paths, _FILES))

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._index.text(path)
        return self._texts[path]


def _has(text: str, word: str) -> bool:
    edges = (r"(?<!\w)" * word[0].isalnum(), r"(?!\w)" * word[-1].isalnum()) if word else ("", "")
    return word in text and re.search(re.escape(word).join(edges), text) is not None
