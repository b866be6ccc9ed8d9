"""Knows where package managers and environments hold secrets, in files of ordinary names."""

from __future__ import annotations

import glob
import os
import re

from ensembra.evidence.repo.paths import is_behind_symlink
from ensembra.store.folders import remove_folder

# Users export their secrets in what activates an environment. A probe calls its Python directly.
_OF_AN_ENVIRONMENT = "bin/*activate bin/[Aa]ctivate[._]* pip.conf uv.toml .condarc conda-meta etc"
# Bundler has its sign-ins in the file that says where the gems are, and which to load.
_HARMLESS_TO_BUNDLER = (
    rb"(?m)^(?:---|BUNDLE_(?:PATH|PATH__SYSTEM|CACHE_PATH|GEMFILE|WITH|WITHOUT|ONLY|DEPLOYMENT"
    rb"|FROZEN|FORCE_RUBY_PLATFORM|DISABLE_SHARED_GEMS):).*\n?"
)


def private_parts(environment: str) -> list[str]:
    """Returns the settings and activation scripts of a folder, if it is a Python environment."""
    if not any(os.path.lexists(f"{environment}/{mark}") for mark in ("pyvenv.cfg", "conda-meta")):
        return []
    folder = glob.escape(environment)
    return [path for part in _OF_AN_ENVIRONMENT.split() for path in glob.glob(f"{folder}/{part}")]


def remove_private_parts(copy: str) -> None:
    """Removes them from the copy of an environment, and never through a link."""
    for path in private_parts(copy):
        if is_behind_symlink(copy, os.path.relpath(path, copy)):
            continue
        if os.path.islink(path) or not os.path.isdir(path):
            os.remove(path)
        else:
            remove_folder(path)


def is_composers_sign_in(path: str) -> bool:
    """Returns whether a file is Composer's `auth.json`. Elsewhere that is often a translation."""
    folder, name = os.path.split(path)
    return name == "auth.json" and os.path.exists(os.path.join(folder, "composer.json"))


def without_sign_ins(bundler_settings: bytes) -> bytes:
    return b"".join(re.findall(_HARMLESS_TO_BUNDLER, bundler_settings))
