"""Puts documents on disk: inside their folder, once, and never over anything that a person wrote.

A document ends with a comment that names its owner and has a digest of the text above it. A file is replaced only
for the same owner and while the digest holds, so nothing else has to be remembered, even across a crash.
"""

from __future__ import annotations

import hashlib
import itertools
import os
import posixpath
import re
import sys
import unicodedata

from ensembra.errors import EnsembraError
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project

PRIVATE = ".private.md"  # the ending of a document that git ignores
_IGNORED = f"*{PRIVATE}\n"
SLUG_BYTES = 60
_DEVICES = r"con|prn|aux|nul|(?:com|lpt)\d"  # Windows refuses these as file names


def slug(title: str) -> str:
    """Letters and digits of any script, with their accents and vowel signs, and hyphens between the words."""
    letters = unicodedata.normalize("NFKC", title[:500]).lower()
    letters = os.fsdecode(
        letters.encode(sys.getfilesystemencoding(), "replace")
    )  # what a name here can hold
    name = "-".join(
        "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters).split()
    )
    if len(name.encode()) > SLUG_BYTES:
        name = name.encode()[:SLUG_BYTES].decode(errors="ignore").rsplit("-", 1)[0]
    return f"{name}-task" if re.fullmatch(_DEVICES, name) else name or "task"


def relative(path: str, start: str) -> str:
    """How the document at `start` links to `path`. Both are relative to the project."""
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{start}"))


def write(project: Project, path: str, owner: str, text: str) -> str:
    """Writes `text` at `path`, or at the first of `path-2`, `path-3`... that is free or the owner's. Returns which."""
    ending = PRIVATE if path.endswith(PRIVATE) else ".md"
    with Lock(project.private("documents.lock")):
        if ending == PRIVATE:
            ignore = located(project, f"{posixpath.dirname(path)}/.gitignore")
            if not _content(ignore).endswith(
                f"\n{_IGNORED}".encode()
            ):  # last, since a later rule could undo it
                _append(ignore, f"# Security audits stay on this machine.\n{_IGNORED}")
        names = (f"{path.removesuffix(ending)}-{number}{ending}" for number in itertools.count(2))
        name = next(
            name
            for name in itertools.chain([path], names)
            if _is_free(located(project, name), owner)
        )
        write_atomic(located(project, name), _signed(text.encode(), owner))
    return name


def append(project: Project, path: str, owner: str, title: str, entry: str) -> str:
    """Adds the owner's entry to the end of a document, once. `title` opens a new one."""
    with Lock(project.private("documents.lock")):
        full, marker = located(project, path), f"<!-- ensembra {owner} -->"
        before = _content(full)
        if marker.encode() not in before:
            _append(full, f"{'' if before else title}\n{entry}\n{marker}\n")
    return path


def located(project: Project, path: str) -> str:
    """The full path. A link on the way could send a write anywhere, so none is followed."""
    full = os.path.normpath(os.path.join(project.root, path))
    if not full.startswith(os.path.join(project.root, "")):
        raise EnsembraError(
            f"{path} is outside the project. Set reports.folder to a folder inside it."
        )
    if os.path.normcase(os.path.realpath(full)) != os.path.normcase(full):
        raise EnsembraError(
            f"{path} leads through a symbolic link, and Ensembra follows none. Remove the link."
        )
    return full


def _signed(text: bytes, owner: str) -> bytes:
    return text + f"\n<!-- ensembra {owner} {hashlib.sha256(text).hexdigest()[:12]} -->\n".encode()


def _content(full: str) -> bytes:
    if not os.path.isfile(full):
        return b""
    with open(full, "rb") as file:
        return file.read().replace(b"\r\n", b"\n")  # git converts line ends, and that is no edit


def _is_free(full: str, owner: str) -> bool:
    content = _content(full)
    return not os.path.exists(full) or content == _signed(
        content.rpartition(b"\n<!-- ensembra ")[0], owner
    )


def _append(full: str, text: str) -> None:
    """On a line of its own, with the line ends that the file already has."""
    os.makedirs(os.path.dirname(full), exist_ok=True)
    with open(full, "a+b") as file:
        file.seek(0)
        before = file.read()
        added = text if before[-1:] in (b"", b"\n") else f"\n{text}"
        file.write(added.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode())
        file.flush()
        os.fsync(file.fileno())
