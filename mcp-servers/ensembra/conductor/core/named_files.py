"""Reads the files that a request names. A spec is the request, so it is never cut to fit."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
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
# Words that stand right before a document which is to be read, so that it must be there already.
_POINTS_AT = (
    r"(?i)\b(?:implement|carry out|per|(?:according|refer) to|follow(?:ing)?|see|from|based on"
    r"|(?:described|specified|defined) (?:in|at|by))\W+"
    r"(?:(?:the|this|my|our|specs?|specification|requirements|in|at|and)\W+){0,4}$"
)
# Words, in the clause before a name or right after it, after which no file need be there.
_MAKES_OR_REMOVES = (
    r"(?i)\b(?:(?:creat|writ|generat|sav|mak|produc|mov|renam|remov|delet)(?:e[sd]?|ing)|new"
    r"|(?:add|draft|put|output|emit|export|document|start)(?:s|ing)?)\b[^.,;\n]{0,120}$"
)
_IS_TO_BE_MADE = (
    r"(?i)[^.;\n]{0,40}(?:\b(?:(?:create|write) it|be (?:created|written))\b|작성|생성)"
)
_DECORATOR = r"[\w.]+\.feature"  # such as `@allure.feature`
_LOADED_BY_THE_HOST = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")


class Named(NamedTuple):
    sections: list[Section]
    requirements: list[str]  # numbered from 1, as they are marked in the sections


class _Mention(NamedTuple):
    is_spec: bool
    must_be_shown: bool  # if it is there; the team would otherwise build it unseen
    must_be_there: bool


def read(root: str, requests: list[str]) -> Named:
    """Returns each file that the requests mention with `@`, and each document that they name."""
    sections = []
    found: list[str] = []
    for path, mention in _showable(root, _all_mentions(root, requests)).items():
        data = working_files.start_of(root, path, 4 * MAX_TEXT + 1)  # enough to tell if too long
        if b"\0" in data:
            if mention.must_be_shown:
                raise not_utf8(path)
            continue
        text = redact(working_files.text_of(data))
        if mention.is_spec:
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


def _all_mentions(root: str, requests: list[str]) -> dict[str, _Mention]:
    """Returns what the requests say of each path. Raises for a spec that is not there."""
    mentions: dict[str, _Mention] = {}
    for number, request in enumerate(requests, 1):
        for path, mention in _mentions(root, request):
            # An earlier run may have moved it, and earlier words may ask for it to be written.
            is_new = number == len(requests) and path not in mentions
            if is_new and mention.must_be_there and not _exists(root, path):
                raise EnsembraError(
                    "not-a-file", f"The spec {path} is not there. Give its path from {root}."
                )
            # A spec stays one, however it is mentioned later.
            mentions[path] = max(mention, mentions.get(path, mention))
    return mentions


def _mentions(root: str, request: str) -> Iterator[tuple[str, _Mention]]:
    """Yields each path that the request names, with what the words around it make of it."""
    names = re.compile(f"{_MENTION}|{_DOCUMENT}")
    prose = names.sub(lambda name: " " * len(name[0]), request)
    for name in names.finditer(request):
        typed = re.sub(_AFTER_THE_NAME, "", name[1] or name[2] or name[3]).replace("\\", "/")
        if not typed.isprintable():
            continue
        whole = os.path.expanduser(typed).replace(os.sep, "/")
        path = posixpath.normpath(whole.removeprefix(root.replace(os.sep, "/") + "/"))
        # A Korean verb may be glued to the name, and is then masked with it.
        after = name[0].rpartition(".")[2] + prose[name.end() :]
        before = prose[: name.start()]
        is_spec = _is_spec(path, before, after)
        is_pointed_at = re.search(_POINTS_AT, before) is not None
        is_expected = is_spec and (is_pointed_at or not _need_not_be_there(before, after))
        if is_expected and not _exists(root, path):
            path = _meant(root, path, request)
        is_needed = is_spec and _is_needed(path, is_pointed_at)
        is_given_as_a_file = name[0].startswith("@") and not re.fullmatch(_DECORATOR, path)
        yield path, _Mention(is_spec, is_needed, is_needed and is_expected and is_given_as_a_file)


def _need_not_be_there(before: str, after: str) -> bool:
    return bool(re.search(_MAKES_OR_REMOVES, before) or re.match(_IS_TO_BE_MADE, after))


def _is_needed(path: str, is_pointed_at: bool) -> bool:
    """Returns whether a run may not go on without this spec. A `.txt` is as often data."""
    if posixpath.basename(path) in _LOADED_BY_THE_HOST:
        return False
    may_be_data = path.lower().endswith(".txt") and not re.search(_NAMED_AS_A_SPEC, path)
    return is_pointed_at or not may_be_data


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


def _is_spec(path: str, before: str, after: str) -> bool:
    """Returns what the nearest telling word makes of a document, or else what its name does."""
    if not re.search(f"{_EXTENSION}$", path) or re.search(_READ_BY_A_TOOL, path):
        return False
    cues = list(re.finditer(_CUE, before))
    cue = cues[-1] if cues else re.search(_CUE, after)
    if cue is None or re.search(_TO_WRITE_IN, before[cues[-1].end() :] if cues else ""):
        return re.search(_NAMED_AS_A_SPEC, path) is not None
    return cue.lastgroup is not None


def _behind_links(root: str, path: str) -> str:
    """Returns the path from the root to the file that a name leads to, or else the name."""
    real = os.path.realpath(os.path.join(root, path))
    inside = os.path.join(root, "")
    return real.removeprefix(inside).replace(os.sep, "/") if real.startswith(inside) else path


def _showable(root: str, mentions: dict[str, _Mention]) -> dict[str, _Mention]:
    """Returns the mentions of files that may enter a brief. Raises for a spec that may not."""
    names = [name for name in mentions if not is_secret_file(name) and _exists(root, name)]
    if not names:
        return {}
    listed = set(unignored_files(root)())
    fences = Fences(root)
    showable: dict[str, _Mention] = {}
    for name in names:
        mention = mentions[name]
        path = _behind_links(root, name)
        if working_files.mode_of(root, path) not in (working_files.PLAIN, working_files.EXECUTABLE):
            why = "it is not a plain file in the project"
        elif is_secret_file(path):
            why = "it leads to a file of secrets"
        elif path not in listed:
            why = "git ignores it"
        else:
            why = fences.reason(name) or fences.reason(path)
        if not why:
            showable[path] = max(mention, showable.get(path, mention))
        elif mention.must_be_shown:
            raise EnsembraError(
                "spec-withheld",
                f"The seats may not read {name}: {why}. To share it, copy it to a place in the "
                "project that is neither ignored nor fenced, and name the copy.",
            )
    return showable
