"""The commands that people have written down: in instructions for agents, and in CI workflows."""

from __future__ import annotations

import posixpath
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.evidence.finding.commands import split
from ensembra.evidence.finding.layout import Layout, resolve
from ensembra.evidence.finding.programs import without_options

INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md")
GUIDES = ("CONTRIBUTING.md", ".github/CONTRIBUTING.md", "README.md")
_WORKFLOWS = ".github/workflows"
_OTHER_CI = (
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    ".travis.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
)
_OTHER_PURPOSE = r"release|publish|deploy|docs?\b|pages|bench|fuzz|nightly|codeql|stale|label|e2e"
_MOST_WORKFLOWS = 20
_CHARACTERS_READ = 60_000
_LONGEST_COMMAND = 200

_KEY_OF_COMMANDS = r"(?m)^( *(?:- +)?)(?:run|script|command|bash): *(.*)"
_CODE = r"(?ms)^[ \t]*```(\w*)[^\n]*\n(.*?)^[ \t]*```|`([^`\n]+)`|^ {4,}\$ ([^\n]+)"
_SHELL_BLOCKS = ("", "sh", "bash", "shell", "zsh", "console", "text")
_WARNING = r"(?i)\b(?:never|not|don['’]t|avoid|instead of|rather than|deprecated)\b[^.;:!,]*$"
_WARNING_AFTER = r"(?i) *(?:is deprecated|(?:must|should) (?:not|never))\b"
_LIST_ITEM = r"\s*(?:[-*+]|\d+\.) "
# Words and quoted words, with nothing that a shell would expand, redirect or chain.
_PLAIN = r"""(?:[\w@%+=:,./ -]|"[\w@%+=:,./ *()-]*"|'[\w@%+=:,./ *()-]*')+"""
# A command with one of these checks only a part, needs more than a checkout, is one cell of a
# matrix, or is there for its report.
_SPECIAL = (
    r"::|\s(?:-[ktpP]|-pl|-run|-bench|-fuzz|-Dtest|--grep|--filter|--tests(?= \w)|--lf|--doc"
    r"|--projects|--package|--testNamePattern|--shard|--no-run|--no-build|--collect-only|--help|--version"
    r"|--list(?!-)|--target|--python|--no-default-features|--activate-profiles|--release)\b"
    r"|\s-{1,2}(?:cov|junit|report|logger|collect)|\s\+\w|\s-P\w|skip.?[tT]est|test.skip"
    r"|\b(?:cover(?:age)?|external|e2e|playwright|cypress|miri|hack|smoke|perf|bench\w*)\b"
    r"|(?<!not )\bintegration|\bpytest\b.* -m (?![\"']not )"
    r"|^(?:cargo|cabal|stack|swift) run\b"  # it shows how the project's own program is used
    # A bare word after these picks tests by name.
    r"|(?:^(?:cargo|npm|pnpm|yarn)(?: run)? test(?: --)?|\bjest|\bvitest run)"
    r" (?!(?:run|tests?|src)\b)[\"']?\w[\w-]*(?:[ \"']|$)"
)
_SOURCE_FILE = r"\.(?:py|[cm]?[jt]sx?|rb|go|php|rs|sh|exs|dart|lua|bats)$"
_ONE_TEST = r"test_|[._](?:test|spec)\.|Test\."


class Written(NamedTuple):
    folder: str
    command: str
    source: str  # the path of the file that has it


def in_documents(layout: Layout, folders: list[str], names: tuple[str, ...]) -> list[Written]:
    """Returns the commands in these documents' code, apart from those that they warn against."""
    found: list[Written] = []
    for folder in folders:
        for name in names:
            path = posixpath.join(folder, name)
            text = layout.text(path)[:_CHARACTERS_READ]
            for code in re.finditer(_CODE, text):
                if _is_warned_against(text, code) or (code[1] or "") not in _SHELL_BLOCKS:
                    continue
                found += _commands(layout, folder, code[2] or code[3] or code[4] or "", path)
    return found


def _is_warned_against(text: str, code: re.Match[str]) -> bool:
    """Returns whether the sentence around some code, or the one that opens its list, forbids it."""
    lines = text[: code.start()].rstrip(":\n").split("\n")
    if re.search(_WARNING, lines[-1]) or re.match(_WARNING_AFTER, text[code.end() :]):
        return True
    if not re.fullmatch(_LIST_ITEM, lines[-1]):
        return False
    above = (line for line in reversed(lines) if line.strip() and not re.match(_LIST_ITEM, line))
    opening = next(above, "").rstrip("* ")
    return opening.endswith(":") and re.search(_WARNING, opening[:-1]) is not None


def workflow_files(layout: Layout) -> list[str]:
    names = sorted(layout.names.get(_WORKFLOWS, ()), key=lambda name: (len(name), name))
    paths = [
        f"{_WORKFLOWS}/{name}"
        for name in names
        if re.search(r"\.ya?ml$", name) and ("test" in name or not re.search(_OTHER_PURPOSE, name))
    ]
    return paths[:_MOST_WORKFLOWS] + list(filter(layout.has, _OTHER_CI))


def in_workflows(layout: Layout) -> list[Written]:
    """Returns the commands of the CI's steps, each with the folder that it is run in."""
    found: list[Written] = []
    for path in workflow_files(layout):
        text = re.sub(r"(?m)^\s*#.*\n", "", layout.text(path)[:_CHARACTERS_READ])
        lines = text.split("\n")
        for key in re.finditer(_KEY_OF_COMMANDS, text):
            number = text.count("\n", 0, key.start())
            script = _value(key[2], _block(lines, number, len(key[1])))
            folder = resolve("", _working_folder(lines, number, len(key[1])))
            found += _commands(layout, folder, script, path)
    return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _block(lines: list[str], number: int, indent: int) -> list[str]:
    """Returns the lines that belong to the YAML key on a line."""
    block = []
    for line in lines[number + 1 :]:
        is_item = _indent(line) == indent and line.lstrip().startswith("- ")
        if line.strip() and _indent(line) <= indent and not is_item:
            break
        block.append(line)
    return block


def _value(first: str, block: list[str]) -> str:
    """Returns a YAML value as a script: a scalar, a literal or folded block, or a list."""
    if first.startswith("|"):
        return textwrap.dedent("\n".join(block))
    if first:
        lines = [" ".join([first.lstrip(">-"), *map(str.strip, block)]).strip()]
    else:
        lines = [line.strip().removeprefix("- ") for line in block]
    return "\n".join(re.sub(r"^(['\"])(.*)\1$", r"\2", line) for line in lines)


def _working_folder(lines: list[str], number: int, indent: int) -> str:
    """Returns the folder that a step names, or else the default of its job or of its workflow."""
    while True:
        start = number
        while start > 0 and (not lines[start].strip() or _indent(lines[start]) >= indent):
            start -= 1
        # `start` is now the line that opens what holds the key: a list's item, a job or the file.
        inside = [lines[start], *_block(lines, start, indent - 1)] if indent else lines
        own_key = rf"(?m)^[ -]{{{indent}}}(?:defaults:\s+run:\s+(?:shell:.*\s+)?)?"
        named = re.search(own_key + r"working[-_]directory: *['\"]?([^'\"\s]*)", "\n".join(inside))
        if named:
            return named[1].replace("~/project", ".")
        if not indent:
            return ""
        number = start
        indent = min(_indent(lines[start]), indent - 1)


def _commands(layout: Layout, start: str, script: str, source: str) -> Iterator[Written]:
    """Yields each plain command of a script, and follows it from folder to folder."""
    folder = start
    for line in script.replace("\\\n", " ").split("\n"):
        line = " ".join(re.sub(r"(?:^|\s)#.*|^\s*\$ ", "", line).split())
        place = folder
        for part in line.split(" && "):
            if part.startswith("cd "):
                step = split(f"{part} && :").folder or part[3:]
                # A document's lines may each start from the top again.
                place = (
                    resolve(place, step)
                    if layout.has_folder(resolve(place, step))
                    else resolve(start, step)
                )
            elif is_plain(part) and layout.has_folder(place):
                yield Written(place, part, source)
        if not source.endswith(".md") or " && " not in line:
            folder = place


def is_general(layout: Layout, written: Written) -> bool:
    """Returns whether a command is for a whole package, and is no mere example or mention."""
    words = written.command.split()
    for word in without_options(words)[1:]:
        is_file = re.search(_SOURCE_FILE, word)
        if "*" in word or not (is_file or "/" in word):
            continue
        path = resolve(written.folder, word.strip("\"'").removesuffix("..."))
        is_one_test = is_file and re.search(_ONE_TEST, word)
        if is_one_test or not (layout.has(path) or layout.has_folder(path)):
            return False
    is_name = written.source.endswith(".md") and len(words) == 1 and "/" not in words[0]
    if is_name and words != ["pytest"]:
        return False
    never_fails = words[0] == "gofmt"
    return not never_fails and not re.search(_SPECIAL, written.command)


def is_plain(command: str) -> bool:
    """Returns whether a command is one program with its arguments, and no placeholder."""
    if len(command) > _LONGEST_COMMAND or re.search(r"path/to|(?<!/)\.\.\.", command):
        return False
    return re.fullmatch(_PLAIN, command) is not None
