"""Tells which commands of some shell text may fail while the text as a whole passes.

Text that looks at a status or an output itself is trusted to report what it finds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ensembra.evidence.finding.programs import is_shell_tool
from ensembra.evidence.finding.shell.chains import Link, links

# In the words that start or set up a shell. A file that is sourced may set anything.
_STOPS = r"\b(?:set|(?:ba|z)?sh|SHELLFLAGS)\b.*[ \"'=]-[a-z]*e[a-z]*\b|errexit|\btrap .*\bERR\b"
_SOURCES = r"(?:source|\.) (?!.*activate$)"
_REPORTS = r".*(?:\$\?|\$!|(?i:pipestatus))|(?:then |else |\{ )?(?:(?:exit|return)(?! 0)|false)\b"
_JUDGES_OUTPUT = r"!|(?:test|\[\[?|diff)(?: |$)"
# After one of these, what runs next cannot be told from the order of the text.
_BRANCHES = ("then", "else", "elif", "fi", "do", "esac", "}")


def with_forgiveness(text: str, setup: str, *, is_script: bool) -> Iterator[tuple[list[str], bool]]:
    """Yields each command's words, and whether its failure is lost.

    `setup` is whatever gives the shell its options. A task ends at the first line that fails, and a
    script does not. A task's line that begins with `- ` may fail, as in tox and Hatch.
    """
    chain = links(text)
    if shebang := re.search(r"(?m)^#!.*sh\b.*", text):  # a recipe of `just` may be a script
        setup = shebang[0]
        is_script = True
    stops = bool(re.search(_STOPS, setup))
    has_pipefail = "pipefail" in setup
    is_marked = False
    for position, link in enumerate(chain):
        said = " ".join(link.words)
        if not position or (link.joint == "\n" and not link.depth):
            is_marked = link.words[0] == "-"
        if re.match(r"set \+[a-z]*e", said):
            stops = False
        elif re.search(_STOPS, said) or re.match(_SOURCES, said):
            stops = True
        if "pipefail" in said or re.match(_SOURCES, said):
            has_pipefail = "+o" not in link.words
        ends = set() if is_script else {"\n"}
        if stops:
            ends = {"\n", ";"}
        yield link.words, is_marked or _is_lost(chain[position:], ends, has_pipefail=has_pipefail)


def _is_lost(chain: list[Link], ends: set[str], *, has_pipefail: bool) -> bool:
    """Returns whether the commands after the first one hide its failure."""
    depth = chain[1].depth if chain[1:] else 0
    is_piped = not has_pipefail and chain[0].words[0] != "!"
    for position, link in enumerate(chain[1:], 1):
        if link.depth > depth:  # it is inside a group that was passed over
            continue
        depth = link.depth
        if link.joint == "&&":
            is_piped = False
        elif link.joint in ("|", "|&"):
            # Another program, such as a formatter of test results, may fail in its place.
            if is_piped and is_shell_tool(link.words):
                return not _reports(chain[position:])
        elif link.joint == "||":
            is_silent = re.fullmatch(r"true|:|exit 0", " ".join(link.words))
            return bool(is_silent) or (is_shell_tool(link.words) and not _reports(chain[position:]))
        elif link.joint in ("", ";;", *ends) or link.words[0] in _BRANCHES:
            return False
        else:
            return not _reports(chain[position:])
    return False


def _reports(chain: list[Link]) -> bool:
    texts = [" ".join(link.words) for link in chain]
    is_judged = re.match(_JUDGES_OUTPUT, texts[-1])
    return bool(is_judged) or any(re.match(_REPORTS, text) for text in texts)
