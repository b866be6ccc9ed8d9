"""Where a project keeps its secrets. Names and places leave this module; values never do."""

from __future__ import annotations

import os
import re

from ensembra.git import list_files
from ensembra.redact import MARK, is_secret_file, secrets_in
from ensembra.scan.handover.components import is_aside
from ensembra.scan.handover.todos import holding
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.reader import decoded, read
from ensembra.scan.project import manifests

_SECRET_NAME = r"(?i:key|secret|token|pass|pwd|credential)"
_ASSIGNED = rf"(?m)^[^\n=:]{{0,80}}{_SECRET_NAME}\w{{0,40}}[\"']? ?[=:] ?[\"']?([^\s\"',]{{6,}})"
_FILES, _VARIABLES = 300, 40


def secret_files(root: str) -> dict[str, bool]:
    """With whether git would take each. Ignored folders are not entered."""
    listed = set(list_files(root))
    inside = {"", *(path[: path.rfind("/") + 1] for path in listed if path.count("/") < 3)}
    beside = [
        top + name
        for top in inside
        if _is_plain_folder(root, top)
        for name in os.listdir(f"{root}/{top}")
    ]
    found = [
        path
        for path in sorted({*listed, *beside})
        if is_secret_file(path) and os.path.isfile(f"{root}/{path}")
    ]
    return {path: path in listed for path in found}


def _is_plain_folder(root: str, folder: str) -> bool:
    full = os.path.normpath(os.path.join(root, folder))
    return os.path.realpath(full) == full and os.path.isdir(full) and os.access(full, os.R_OK)


def places(index: Index, paths: list[str]) -> list[tuple[str, str]]:
    """Each with what it is. Those of tests are left out."""
    found = [
        (path, "secret file that git does not ignore" if exposed else "secret file, ignored by git")
        for path, exposed in secret_files(index.root).items()
        if not exclusions.is_among_tests(path)
    ]
    found += [
        (path, "template for the environment")
        for path in index.files
        if re.search(r"(?:^|/)\.env\b", path)
    ]
    code = [
        path
        for path in paths
        if index.files[path].kind in (exclusions.SOURCE, exclusions.CONFIG, exclusions.OTHER)
    ]
    likely = holding(
        index,
        ("secret", "password", "token", "key"),
        [p for p in code if not exclusions.is_among_tests(p)],
    )
    for path in sorted(
        likely, key=lambda path: (index.files[path].kind == exclusions.SOURCE, path.count("/"))
    )[:_FILES]:
        written = secrets_in(decoded(read(index.root, path)))
        found += [
            (f"{path}:{line}", f"looks like a secret written into the file ({kind})")
            for line, kind in written
        ]
    return found


def variables(index: Index, paths: list[str]) -> dict[str, str]:
    """Environment variables and settings, with a file that names each. Those that sound secret come first."""
    found: dict[str, str] = {}
    sources = [
        path for path in paths if index.files[path].kind == exclusions.SOURCE and not is_aside(path)
    ]
    for path in holding(index, ("environ", "getenv", "env", "environment"), sources)[:_FILES]:
        found = {**dict.fromkeys(manifests.environment_keys(index, path), path), **found}
    for path in index.paths(exclusions.CONFIG):
        if re.search(r"(?:^|/)\.env\b", path):
            found = {**dict.fromkeys(manifests.keys(index, path), path), **found}
    names = [item for item in found.items() if len(item[0]) > 1]  # one letter is a type variable
    return dict(
        sorted(names, key=lambda item: (not re.search(_SECRET_NAME, item[0]), item[0]))[:_VARIABLES]
    )


def without_values(root: str, written: dict[str, list[str]]) -> dict[str, list[str]]:
    """A sub-agent can open a secret file by itself, and repeat a value that has no telling shape."""
    texts = (decoded(read(root, path)) for path in list(secret_files(root))[:_FILES])
    values = {value for text in texts for value in re.findall(_ASSIGNED, text)}
    # To hide an ordinary word such as `postgres` wherever it stands would give it away.
    telling = sorted(
        (value for value in values if not re.fullmatch("[a-z]{,11}", value)), key=len, reverse=True
    )
    hidden = re.compile("|".join(map(re.escape, telling)) or "(?!)")
    return {
        name: [hidden.sub(MARK, entry) for entry in entries] for name, entries in written.items()
    }
