"""Where a project keeps its secrets. Names and places leave this module; values never do."""

from __future__ import annotations

import os
import re

from ensembra.git import list_files
from ensembra.pipeline.model.handover_facts import SecretPlace
from ensembra.pipeline.risk import path_roles
from ensembra.redact import is_secret_file, redact, sure_secrets_in, watch
from ensembra.scan.handover.components import is_aside
from ensembra.scan.handover.todos import holding
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.reader import decoded, read
from ensembra.scan.project import manifests

_SECRET_NAME = r"(?i:key|secret|token|pass|pwd|credential)"
_ENV_FILE = r"(?:^|/)\.env\b"
_SECRET_WORDS = ("secret", "password", "token", "key")
_ENVIRONMENT_WORDS = ("environ", "getenv", "env", "environment")
_MOST_FILES = 300
_MOST_VARIABLES = 40
_DEEPEST_FOLDER = 2  # in which ignored files are looked for


def _secret_files(root: str) -> dict[str, bool]:
    """Returns whether git would take each secret file. Ignored folders are not entered."""
    unignored = set(list_files(root))
    folders = {
        path[: path.rfind("/") + 1] for path in unignored if path.count("/") <= _DEEPEST_FOLDER
    }
    paths = set(unignored)
    for folder in {"", *folders}:
        if _is_plain_folder(root, folder):
            paths.update(folder + name for name in os.listdir(f"{root}/{folder}"))
    return {
        path: path in unignored
        for path in sorted(paths)
        if is_secret_file(path) and os.path.isfile(f"{root}/{path}")
    }


def _is_plain_folder(root: str, folder: str) -> bool:
    full = os.path.normpath(os.path.join(root, folder))
    return os.path.realpath(full) == full and os.path.isdir(full) and os.access(full, os.R_OK)


def places(index: Index, paths: list[str]) -> list[SecretPlace]:
    """Returns each place with what it is. Those of tests are left out."""
    found = []
    for path, is_exposed in _secret_files(index.root).items():
        if path_roles.is_among_tests(path):
            continue
        if is_exposed:
            found.append((path, "secret file that git does not ignore"))
        else:
            found.append((path, "secret file, ignored by git"))
    for path in index.files:
        if re.search(_ENV_FILE, path):
            found.append((path, "template for the environment"))
    for path in _likely_to_hold_secrets(index, paths):
        for line, kind, _ in sure_secrets_in(decoded(read(index.root, path))):
            found.append((f"{path}:{line}", f"looks like a secret written into the file ({kind})"))
    return found


def _likely_to_hold_secrets(index: Index, paths: list[str]) -> list[str]:
    """Returns the files with a secret's words: configuration before source, outermost first."""
    kinds = (exclusions.SOURCE, exclusions.CONFIG, exclusions.OTHER)
    searched = [
        path
        for path in paths
        if index.files[path].kind in kinds and not path_roles.is_among_tests(path)
    ]
    likely = holding(index, _SECRET_WORDS, searched)
    likely.sort(key=lambda path: (index.files[path].kind == exclusions.SOURCE, path.count("/")))
    return likely[:_MOST_FILES]


def variables(index: Index, paths: list[str]) -> dict[str, str]:
    """Returns a file that names each variable or setting. Those that sound secret come first."""
    sources = [
        path for path in paths if index.files[path].kind == exclusions.SOURCE and not is_aside(path)
    ]
    named_in: dict[str, str] = {}
    for path in holding(index, _ENVIRONMENT_WORDS, sources)[:_MOST_FILES]:
        for name in manifests.environment_keys(index, path):
            named_in.setdefault(name, path)
    for path in index.paths(exclusions.CONFIG):
        if re.search(_ENV_FILE, path):
            for name in manifests.keys(index, path):
                named_in.setdefault(name, path)
    names = [name for name in named_in if len(name) > 1]  # one letter is a type variable
    names.sort(key=lambda name: (not re.search(_SECRET_NAME, name), name))
    return {name: named_in[name] for name in names[:_MOST_VARIABLES]}


def without_values(root: str, written: dict[str, list[str]]) -> dict[str, list[str]]:
    """Returns what the seats wrote, with every value from a secret file hidden.

    A sub-agent can open a secret file by itself, and repeat a value that has no telling shape.
    """
    watch(root)
    return {topic: list(map(redact, entries)) for topic, entries in written.items()}
