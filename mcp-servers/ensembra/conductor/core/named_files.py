"""Reads the files that a request names. A spec is the request, so it is never cut to fit."""

from __future__ import annotations

import os
import posixpath
import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.repo import working_files
from ensembra.fences import Fences
from ensembra.git import unignored_files
from ensembra.pipeline.audit import requirements
from ensembra.redact import is_secret_file, redact
from ensembra.sections import REQUIRED, Section

MAX_TEXT = 200_000  # characters, over all the files
THEN = "\n\nThen: "  # stands between a request and each amendment of it
_MENTION = r"""(?<![\w@])@(?:"([^"\n]+)"|([^\s"'`<>()]+))"""
_EXTENSION = r"(?i:\.(?:mdx?|txt|rst|adoc|feature))"
_DOCUMENT = rf"(?<![\w@/.\\-])([\w./\\-]{{1,300}}{_EXTENSION})(?![A-Za-z0-9_])"
_AFTER_THE_NAME = r"#.*|[.,;:!?]+$|(?<=\.[a-z]{2})[가-힣]+$|(?<=\.[a-z]{3})[가-힣]+$"
# Words that make a document the thing to be built, and words that make it a thing to be edited.
_CUE = (
    r"(?i)\b(?P<build>implement\w*|(?<!the )build|carry out|per|(?:according|refer) to|follow\w*"
    r"|specs?|specifi\w+|requirements?|described|prd|rfc)\b|(?P<build_ko>구현)"
    r"|(?:^|[.,;:\n]|\b(?:and|then|also|please))\s{0,3}(?:update|edit|rewrite|reword|document"
    r"|mention|note|translate)\b|\btypos?\b|\bto\s*$"
)
_NAMED_AS_A_SPEC = r"(?i)(?<![a-z])(?:specs?|specifications?|requirements|prd|rfcs?)(?![a-z])"
_READ_BY_A_TOOL = r"(?i)(?:requirements|constraints|CMakeLists|robots).*\.txt$"


class Named(NamedTuple):
    sections: list[Section]
    requirements: list[str]  # numbered from 1, as they are marked in the sections


def read(root: str, requests: list[str]) -> Named:
    """Returns each file that the requests mention with `@`, and each document that they name."""
    sections = []
    found: list[str] = []
    mentions: dict[str, bool] = {}
    for request in requests:  # a spec stays one, however it is mentioned later
        for path, is_spec in _mentions(root, request).items():
            mentions[path] = mentions.get(path) or is_spec
    for path, is_spec in _showable(root, mentions).items():
        data = working_files.start_of(root, path, 4 * MAX_TEXT + 1)  # enough to tell if too long
        if b"\0" in data:
            continue
        text = redact(working_files.text_of(data))
        if is_spec:
            text, own = requirements.marked(text, first=len(found) + 1)
            found += own
            sections.append(Section(f"The spec, {path}", text))
        else:  # the scan shows the best of it anyway, so a small window may do without
            sections.append(Section(f"{path}, which the request names", text, REQUIRED - 1))
    if sum(len(section.text) for section in sections if section.weight == REQUIRED) > MAX_TEXT:
        raise EnsembraError(
            "spec-too-long",
            f"The spec is over {MAX_TEXT:,} characters. Split it, and name one part at a time.",
        )
    return Named([section for section in sections if len(section.text) <= MAX_TEXT], found)


def _mentions(root: str, request: str) -> dict[str, bool]:
    """Returns each path that the request names, and whether it is a spec."""
    names = re.compile(f"{_MENTION}|{_DOCUMENT}")
    prose = names.sub(lambda name: " " * len(name[0]), request)
    paths: dict[str, bool] = {}
    for name in names.finditer(request):
        typed = re.sub(_AFTER_THE_NAME, "", name[1] or name[2] or name[3]).replace("\\", "/")
        path = posixpath.normpath(typed.removeprefix(root.replace(os.sep, "/") + "/"))
        # A Korean verb may be glued to the name, and is then masked with it.
        after = name[0].rpartition(".")[2] + prose[name.end() :]
        paths[path] = paths.get(path) or _is_spec(path, prose[: name.start()], after)
    return paths


def _is_spec(path: str, before: str, after: str) -> bool:
    """Returns what the nearest telling word makes of a document, or else what its name does."""
    if not re.search(f"{_EXTENSION}$", path) or re.search(_READ_BY_A_TOOL, path):
        return False
    cues = list(re.finditer(_CUE, before))
    cue = cues[-1] if cues else re.search(_CUE, after)
    return cue.lastgroup is not None if cue else re.search(_NAMED_AS_A_SPEC, path) is not None


def _showable(root: str, mentions: dict[str, bool]) -> dict[str, bool]:
    """Returns the mentions of files that may enter a brief. Raises for a spec that may not."""
    files = [
        path
        for path in mentions
        if path.isprintable()
        and not is_secret_file(path)
        and working_files.mode_of(root, path) in (working_files.PLAIN, working_files.EXECUTABLE)
    ]
    if not files:
        return {}
    listed = set(unignored_files(root)())
    fences = Fences(root)
    showable = {}
    for path in files:
        why = fences.reason(path) if path in listed else "git ignores it"
        if not why:
            showable[path] = mentions[path]
        elif mentions[path]:  # the team would otherwise build it unseen
            raise EnsembraError(
                "spec-withheld",
                f"The seats may not read {path}: {why}. To share it, copy it to a place that is "
                "neither ignored nor fenced, and name the copy.",
            )
    return showable
