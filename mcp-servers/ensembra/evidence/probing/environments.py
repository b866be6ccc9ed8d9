"""Finds the virtual environments that Poetry and Pipenv keep for a project, outside of it."""

from __future__ import annotations

import base64
import glob
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ensembra.evidence.finding.layout import folders_above

_POETRY_HASH_LENGTH = 8


def managed_python(root: str, path: str) -> str:
    """Returns the interpreter that was made for the nearest folder above a path, or ""."""
    for above in folders_above(path):
        folder = os.path.realpath(os.path.join(root, above))
        found = [os.path.join(one, "bin") for one in (*_of_poetry(folder), *_of_pipenv(folder))]
        usable = [one for one in found if os.path.isfile(os.path.join(one, "python"))]
        if usable:  # there is one for each version of Python that the project has been used with
            return os.path.join(max(usable, key=os.path.getmtime), "python")
    return ""


def _of_poetry(folder: str) -> Iterator[str]:
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(folder)).digest()).decode()
    usual = os.path.join(_named("XDG_CACHE_HOME", "~/.cache"), "pypoetry")
    for cache in (usual, "~/Library/Caches/pypoetry"):
        inside = os.path.join(_named("POETRY_CACHE_DIR", cache), "virtualenvs")
        store = _named("POETRY_VIRTUALENVS_PATH", inside)
        mark = digest[:_POETRY_HASH_LENGTH]
        yield from glob.glob(f"{glob.escape(store)}/*-{mark}-py{_chosen_version(store, mark)}")


def _chosen_version(store: str, mark: str) -> str:
    """Returns the version of Python that `poetry env use` chose, or else a pattern for any."""
    with suppress(OSError):
        choices = Path(store, "envs.toml").read_text("utf-8", "replace")
        if found := re.search(rf'-{mark}"?\][^\[]*?minor = "([\d.]+)"', choices):
            return found[1]
    return "*"


def _of_pipenv(folder: str) -> Iterator[str]:
    usual = os.path.join(_named("XDG_DATA_HOME", "~/.local/share"), "virtualenvs")
    for note in Path(_named("WORKON_HOME", usual)).glob("*/.project"):
        with suppress(OSError):
            if os.fsdecode(note.read_bytes()).strip() == folder:
                yield str(note.parent)


def _named(variable: str, usual_place: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual_place))
