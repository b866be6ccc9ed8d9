"""Puts documents on disk: inside their folder, once, and never over anything that a person wrote.

A document ends with a comment that names its owner and has a digest of the text above it. A file is
replaced only for the same owner and while the digest holds, so nothing else has to be remembered,
even across a crash.
"""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import sys
import unicodedata

from ensembra.errors import EnsembraError
from ensembra.git import real_name
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project

PRIVATE = ".private.md"  # the ending of a document that git ignores
_IGNORE_RULE = f"*{PRIVATE}\n"
_LOCK = "documents.lock"
_COMMENT_START = "<!-- ensembra "
_DIGEST_LENGTH = 12
_LONGEST_TITLE = 500
_MOST_SLUG_BYTES = 60
_WORD_CATEGORIES = "LMN"  # in Unicode: letters, their accents and vowel signs, and digits
_DEVICES = r"con|prn|aux|nul|(?:com|lpt)\d"  # Windows refuses these as file names


def slug(title: str) -> str:
    """Returns the title's words, in any script, with hyphens between them, for a file's name."""
    lowered = unicodedata.normalize("NFKC", title[:_LONGEST_TITLE]).lower()
    storable = os.fsdecode(lowered.encode(sys.getfilesystemencoding(), "replace"))
    words = "".join(letter if _is_part_of_a_word(letter) else " " for letter in storable).split()
    name = "-".join(words)
    if len(name.encode()) > _MOST_SLUG_BYTES:
        cut = name.encode()[:_MOST_SLUG_BYTES].decode(errors="ignore")
        name = cut.rsplit("-", 1)[0]
    if re.fullmatch(_DEVICES, name):
        return f"{name}-task"
    return name or "task"


def _is_part_of_a_word(letter: str) -> bool:
    return unicodedata.category(letter)[0] in _WORD_CATEGORIES


def relative(path: str, start: str) -> str:
    """Returns the way to `path` from the document at `start`. Both are relative to the project."""
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{start}"))


def write(project: Project, path: str, owner: str, text: str) -> str:
    """Writes `text` at the first of `path`, `path-2`... that is free or the owner's.

    Returns which that was.
    """
    with Lock(project.private(_LOCK)):
        if path.endswith(PRIVATE):
            _keep_private_documents_out_of_git(project, posixpath.dirname(path))
        chosen = _first_usable_path(project, path, owner)
        write_atomic(path_in_project(project, chosen), _with_digest(text.encode(), owner))
    return chosen


def rewrite(project: Project, path: str, owner: str, text: str) -> None:
    """Replaces a document, but only if it is there just as this owner wrote it."""
    with Lock(project.private(_LOCK)):
        full_path = path_in_project(project, path)
        if os.path.exists(full_path) and _is_free_for(owner, full_path):
            write_atomic(full_path, _with_digest(text.encode(), owner))


def append(project: Project, path: str, owner: str, title: str, entry: str) -> str:
    """Adds the owner's entry to the end of a document, once. `title` opens a new document."""
    comment = f"{_COMMENT_START}{owner} -->"
    with Lock(project.private(_LOCK)):
        full_path = path_in_project(project, path)
        before = _content(full_path)
        if comment.encode() not in before:
            opening = "" if before else title
            _append_lines(full_path, f"{opening}\n{entry}\n{comment}\n")
    return path


def path_in_project(project: Project, path: str) -> str:
    """Returns the full path. A symlink could send a write anywhere, so none is followed.

    Only `.claude` itself may be one, to a folder inside the project.
    """
    named = real_name(project.root, posixpath.normpath(path))
    full_path = os.path.normpath(os.path.join(project.root, named))
    if not full_path.startswith(os.path.join(project.root, "")):
        raise EnsembraError(
            "folder-outside-project",
            f"{path} is outside the project. Set reports.folder to a folder inside it.",
        )
    if os.path.normcase(os.path.realpath(full_path)) != os.path.normcase(full_path):
        raise EnsembraError(
            "symlink-refused",
            f"{path} leads through a symbolic link, and Ensembra follows none. Remove the link.",
        )
    return full_path


def _keep_private_documents_out_of_git(project: Project, folder: str) -> None:
    gitignore = path_in_project(project, f"{folder}/.gitignore")
    # The rule must be the last, since a later one could undo it.
    if not _content(gitignore).endswith(f"\n{_IGNORE_RULE}".encode()):
        _append_lines(gitignore, f"# Security audits stay on this machine.\n{_IGNORE_RULE}")


def _first_usable_path(project: Project, path: str, owner: str) -> str:
    ending = PRIVATE if path.endswith(PRIVATE) else ".md"
    candidate = path
    number = 1
    while not _is_free_for(owner, path_in_project(project, candidate)):
        number += 1
        candidate = f"{path.removesuffix(ending)}-{number}{ending}"
    return candidate


def _is_free_for(owner: str, full_path: str) -> bool:
    """Returns whether nothing is there, or only a document just as this owner wrote it."""
    if not os.path.exists(full_path):
        return True
    content = _content(full_path)
    text = content.rpartition(f"\n{_COMMENT_START}".encode())[0]
    return content == _with_digest(text, owner)


def _with_digest(text: bytes, owner: str) -> bytes:
    digest = hashlib.sha256(text).hexdigest()[:_DIGEST_LENGTH]
    return text + f"\n{_COMMENT_START}{owner} {digest} -->\n".encode()


def _content(full_path: str) -> bytes:
    if not os.path.isfile(full_path):
        return b""
    with open(full_path, "rb") as file:
        return file.read().replace(b"\r\n", b"\n")  # git converts line ends, and that is no edit


def _append_lines(full_path: str, text: str) -> None:
    """Adds the text on a line of its own, with the line ends that the file already has."""
    os.makedirs(os.path.dirname(full_path), exist_ok=True)
    with open(full_path, "a+b") as file:
        file.seek(0)
        before = file.read()
        if before and not before.endswith(b"\n"):
            text = f"\n{text}"
        if b"\r\n" in before:
            text = text.replace("\n", "\r\n")
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
