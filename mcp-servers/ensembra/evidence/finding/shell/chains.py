"""Splits shell text into its commands, and keeps how each is joined to the one before it."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple

_SEPARATORS = "();|&\n"
_OPERATOR = r"&&|\|\||;;|\|&|[();|&\n]"


class Link(NamedTuple):
    """One command of a chain or a pipe."""

    joint: str  # the operator before it, such as `&&` or a line's end, if there is one
    depth: int  # the number of brackets that are open at that operator
    words: list[str]


def links(command: str) -> list[Link]:
    """Returns the commands in some shell text."""
    found = [Link("", 0, [])]
    depth = 0
    for word in _words(command):
        if word.strip(_SEPARATORS):
            if not found[-1].words:
                depth += {"{": 1, "}": -1}.get(word, 0)
            found[-1].words.append(word)
            continue
        for operator in re.findall(_OPERATOR, word):
            if found[-1].words:
                found.append(Link("", depth, []))
            if operator == "(":
                depth += 1
            elif operator == ")":
                depth -= 1
                found[-1] = Link("", depth, [])
            elif operator == ";;" or not found[-1].joint:
                found[-1] = found[-1]._replace(joint=operator)
    return [link for link in found if link.words]


def _words(command: str) -> list[str]:
    command = re.sub(r"\\(?=\w)", "/", command)  # a Windows path, which the lexer would unescape
    command = re.sub(r"\$\([^()]*\)|`[^`]*`", "$_", command)  # it only supplies arguments
    command = re.sub(r"&?[<>]+&? ?[\w./-]+|\\\n", " ", command)  # redirections, continued lines
    command = re.sub(r"(#.*\n)", r"\1\n", command)  # the lexer takes a comment's line end with it
    lexer = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    try:
        return [word for word in lexer if word]
    except ValueError:  # a quote is left open
        return command.split()
