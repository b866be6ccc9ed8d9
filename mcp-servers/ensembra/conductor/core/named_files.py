"""Reads the files that a request names. A spec is the request, so it is never cut to fit."""

from __future__ import annotations

import os
import posixpath
import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.repo import working_files
from ensembra.fences import Fences
from ensembra.pipeline.audit import requirements
from ensembra.redact import is_secret_file, redact
from ensembra.sections import REQUIRED, Section

MAX_TEXT = 200_000  # characters, over all the files
_MOST_FILES = 10
_MENTION = r"""(?<![\w@])@(?:"([^"\n]+)"|([^\s"'`<>()]+))"""
_DOCUMENT = r"(?i)(?<![\w@/.\\-])([\w./\\-]{1,300}\.(?:mdx?|txt|rst|adoc|feature))\b"
# Words that make a document the thing to be built, and not the thing to be edited.
_BUILD_WHAT_IT_SAYS = (
    r"(?i)\b(?:implement\w*|build|carry out|per|according to|follow\w*|specs?|specifi\w+"
    r"|requirements?|described|prd|rfc)\b|구현"
)


class Named(NamedTuple):
    sections: list[Section]
    requirements: list[str]  # numbered from 1, as they are marked in the sections


def read(root: str, request: str) -> Named:
    """Returns each file that the request mentions with `@`, and each document that it names."""
    is_spec = re.search(_BUILD_WHAT_IT_SAYS, request) is not None
    sections = []
    found: list[str] = []
    for path, text in _texts(root, request).items():
        if is_spec and re.fullmatch(_DOCUMENT, path.replace(" ", "_")):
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


def _texts(root: str, request: str) -> dict[str, str]:
    names = [quoted or bare for quoted, bare in re.findall(_MENTION, request)]
    names += re.findall(_DOCUMENT, request)
    fences = Fences(root) if names else None
    texts = {}
    for name in names[:_MOST_FILES]:
        typed = re.sub(r"#.*|[.,;:!?]+$", "", name).replace("\\", "/")
        path = posixpath.normpath(typed.removeprefix(root.replace(os.sep, "/") + "/"))
        is_private = is_secret_file(path) or path.split("/")[0] == ".git"
        if is_private or (fences and fences.reason(path)) or not path.isprintable():
            continue
        if working_files.mode_of(root, path) in (working_files.PLAIN, working_files.EXECUTABLE):
            with open(os.path.join(root, path), "rb") as file:
                data = file.read(4 * MAX_TEXT + 1)  # enough to tell that it is too long
            if b"\0" not in data:
                texts[path] = redact(working_files.text_of(data))
    return texts
