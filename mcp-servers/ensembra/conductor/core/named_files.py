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
from ensembra.store.files import not_utf8

MAX_TEXT = 200_000  # characters, over all the files
THEN = "\n\nThen: "  # stands between a request and each amendment of it
_MENTION = r"""(?<![\w@])@(?:"([^"\n]+)"|([^\s"'`<>()]+))"""
_EXTENSION = r"(?i:\.(?:mdx?|txt|rst|adoc|feature))"
_DOCUMENT = rf"(?<![\w@/.\\-])(~?[\w./\\-]{{1,300}}{_EXTENSION})(?![A-Za-z0-9_])"
_AFTER_THE_NAME = r"#.*|:\d.*|[.,;:!?*\]]+$|(?<=\.[a-z]{2})[가-힣]+$|(?<=\.[a-z]{3})[가-힣]+$"
# Words that make a document the thing to be built, and words that make it a thing to be edited.
_CUE = (
    r"(?i)\b(?P<build>implement\w*|(?<!the )build|carry out|per|(?:according|refer) to"
    r"|(?<!the )follow\w*|specs?|specifi\w+|requirements?|described|prd|rfc)\b|(?P<build_ko>구현)"
    r"|(?:^|[.,;:\n]|\b(?:and|then|also|please))\s{0,3}(?:update|edit|rewrite|reword|document"
    r"|mention|note|translate)\b|\btypos?\b|\bto\s*$"
)
# A second job, as in "implement it and describe it in README.md".
_TO_WRITE_IN = (
    r"(?i)(?:[.,;\n]|\b(?:and|then|also))\s{0,3}(?:create\s+|(?:add|describe|explain|list|put"
    r"|record|write)\b[^.;\n]{0,80}\b(?:in|into|to)\s+(?:the\s+)?)\W?$"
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
    _require_new_specs(root, mentions, requests)
    for path, is_spec in _showable(root, mentions).items():
        data = working_files.start_of(root, path, 4 * MAX_TEXT + 1)  # enough to tell if too long
        if b"\0" in data:
            if is_spec:
                raise not_utf8(path)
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
        if not typed.isprintable():
            continue
        whole = os.path.expanduser(typed).replace(os.sep, "/")
        path = posixpath.normpath(whole.removeprefix(root.replace(os.sep, "/") + "/"))
        # A Korean verb may be glued to the name, and is then masked with it.
        after = name[0].rpartition(".")[2] + prose[name.end() :]
        is_spec = _is_spec(path, prose[: name.start()], after)
        if is_spec and not _exists(root, path):
            path = _meant(root, path, request)
        paths[path] = paths.get(path) or is_spec
    return paths


def _exists(root: str, path: str) -> bool:
    return os.path.lexists(os.path.join(root, path))


def _meant(root: str, name: str, request: str) -> str:
    """Returns the one file whose path ends with the name, or else the name.

    It may be typed from a sub-folder or in another case, or be what follows a space in the path.
    """
    files = list(unignored_files(root)())
    spaced = [
        path for path in files if path.endswith(f" {name}") and posixpath.basename(path) in request
    ]
    found = spaced or [path for path in files if f"/{path.lower()}".endswith(f"/{name.lower()}")]
    return found[0] if len(found) == 1 else name


def _require_new_specs(root: str, mentions: dict[str, bool], requests: list[str]) -> None:
    """Refuses a spec that `@` names and that is not there. An earlier run may have moved one."""
    for path, is_spec in mentions.items():
        is_new = f"@{path}" in requests[-1] and not any(path in each for each in requests[:-1])
        if is_spec and is_new and not _exists(root, path):
            raise EnsembraError(
                "not-a-file", f"The spec {path} is not there. Give its path from {root}."
            )


def _is_spec(path: str, before: str, after: str) -> bool:
    """Returns what the nearest telling word makes of a document, or else what its name does."""
    if not re.search(f"{_EXTENSION}$", path) or re.search(_READ_BY_A_TOOL, path):
        return False
    cues = list(re.finditer(_CUE, before))
    cue = cues[-1] if cues else re.search(_CUE, after)
    if cue is None or re.search(_TO_WRITE_IN, before[cues[-1].end() :] if cues else ""):
        return re.search(_NAMED_AS_A_SPEC, path) is not None
    return cue.lastgroup is not None


def _showable(root: str, mentions: dict[str, bool]) -> dict[str, bool]:
    """Returns the mentions of files that may enter a brief. Raises for a spec that may not."""
    files = [path for path in mentions if not is_secret_file(path) and _exists(root, path)]
    if not files:
        return {}
    listed = set(unignored_files(root)())
    fences = Fences(root)
    showable = {}
    for path in files:
        why = fences.reason(path) if path in listed else "git ignores it"
        if working_files.mode_of(root, path) not in (working_files.PLAIN, working_files.EXECUTABLE):
            why = "it is not a plain file in the project"
        if not why:
            showable[path] = mentions[path]
        elif mentions[path]:  # the team would otherwise build it unseen
            raise EnsembraError(
                "spec-withheld",
                f"The seats may not read {path}: {why}. To share it, copy it to a place in the "
                "project that is neither ignored nor fenced, and name the copy.",
            )
    return showable
