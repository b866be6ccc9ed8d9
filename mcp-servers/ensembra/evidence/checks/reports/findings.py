"""Reads what linters, type checkers and format checks found, from the text that they print."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ensembra.evidence.checks.output import relative
from ensembra.evidence.repo.paths import from_root

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^\s:(][^:\n]*?)"
_UNFORMATTED = "format The file is not formatted."
# Each names a `path`, and most a `text`. One counts only if its path is a file that exists.
_FORMS = (
    # ruff, clippy and rustc put the place below the message.
    rf"^(?P<text>\S.*)\n *--> {_PATH}:(?:cell \d+:)?\d+:\d+$",
    rf"^ *{_PATH}:\d+:\d+ - (?P<text>(?:error|warning)\b.*)",  # pyright, and tsc with --pretty
    rf"^{_PATH}\(\d+,\d+\): (?P<text>.+)",  # tsc and MSBuild
    rf"^{_PATH}(?::\d+:\d+)? (?P<rule>[\w/]+) [ A-Z]*━+\n\n +[×✖!⚠i] (?P<text>.+)",  # biome
    rf"^ +[×x⚠!] (?P<text>.+)\n +(?:╭─|,-)\[{_PATH}:\d+:\d+\]",  # oxlint
    rf"^(?:vet: )?{_PATH}(?::\d+){{1,2}}:? (?!note: |- |.*━$)(?P<text>.+)",  # the general form
    rf"^{_PATH}: (?P<text>error: .+)",  # mypy, about a whole file
    rf"^\[error\] {_PATH}: (?P<text>.+)",  # prettier cannot parse it
    rf"^error: (?:cannot format|Failed to parse) {_PATH}:(?P<text>.+)",  # black or ruff cannot
    rf"^(?:\[warn\]|[Ww]ould reformat:?) {_PATH}$",  # prettier, black and ruff
    rf"^Diff in {_PATH}(?::| at line )\d+:$",  # rustfmt
    rf"^ERROR: {_PATH} Imports are incorrectly sorted",  # isort
    rf"^--- (?:a/)?{_PATH}(?:\.orig|:before)?(?:\t.*)?\n\+\+\+ ",  # any of them with --diff
)
_ESLINT_LINE = r" +\d+:\d+ +(?:error|warning) +(.+?)(?:  +(\S+))?"
_LISTS_FILES = r"\b(?:gofmt|gofumpt|goimports|shfmt|prettier)\b.* (?:-l|--list-different)\b"
_PLACES = r"\bline \d+|\(\d+:\d+\)|(?<=:)\d+\b|^ ?\d+(?=:)|\[\*\] "
_SHOWS_ONLY_SOME = r"Diagnostics not shown|errors prevented further checking|too many errors"


def read_findings(output: str, folder: str, root: str, programs: str) -> list[str]:
    """Returns each finding as "path: rule message", without anything that moves with an edit."""
    findings = []
    for path, text in _candidates(output, programs):
        file = os.path.join(folder, path)
        if os.path.isfile(file):
            name = from_root(root, file)
            message = re.sub(_PLACES, "", relative(text, root))
            finding = f"{name}: {' '.join(message.split())}"
            if _UNFORMATTED not in finding or finding not in findings:  # once, however many hunks
                findings.append(finding)
    return sorted(findings)


def shows_all(output: str) -> bool:
    """Returns False if a tool says that it stopped looking, or kept findings back."""
    return not re.search(_SHOWS_ONLY_SOME, output)


def _candidates(output: str, programs: str) -> Iterator[tuple[str, str]]:
    for form in _FORMS:
        for found in re.finditer(form, output, re.MULTILINE):
            parts = found.groupdict()
            yield parts["path"], f"{parts.get('rule', '')} {parts.get('text', _UNFORMATTED)}"
    lists_files = re.search(_LISTS_FILES, programs)
    heading = ""
    for line in output.split("\n"):
        if eslint := re.fullmatch(_ESLINT_LINE, line):
            yield heading, f"{eslint[2] or ''} {eslint[1]}"
        elif line[:1].strip():
            heading = line
            if lists_files:
                yield line, _UNFORMATTED
