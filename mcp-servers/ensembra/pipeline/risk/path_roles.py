"""Tells from its path what part a file plays: source, test, cache, build output or environment."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from ensembra import folders
from ensembra.languages import NO_LANGUAGE, pooled, row_of
from ensembra.languages.patterns import USUAL_TEST_FILE

if TYPE_CHECKING:  # every scan loads this module, and has no diff
    from ensembra.pipeline.risk.file_change import Change

_TEST_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:(?:\w+[_.-])?tests|__tests__|__mocks__|testdata|e2e|src/test|test/fixtures)/"
    r"|^(?:test|testing|spec)/"
)
_TEST_FILE = "|".join([USUAL_TEST_FILE, *pooled(lambda language: language.tests.files)])
_INLINE_TEST = "|".join(pooled(lambda language: language.tests.inline))
_ENV_FILE = r"(?i)(?:^|/)(?:\.env(?:\.[^/]+)?|\.envrc|[^/]+\.env)$"
_TEMPLATE = r"(?i)[._-](?:example|sample|template|dist|tpl)\b"


def is_source(path: str) -> bool:
    return row_of(path) is not NO_LANGUAGE


def is_test(path: str) -> bool:
    return is_among_tests(path) or re.search(_TEST_FILE, path.rpartition("/")[2]) is not None


def is_among_tests(path: str) -> bool:
    """Returns whether the file is in a folder of tests, whatever its own name is."""
    if "/test/" in path and is_source(path) and row_of(path).tests.in_any_test_folder:
        return True
    return _is_test_folder(path[: path.rfind("/") + 1])


@lru_cache(maxsize=64)  # files come folder by folder
def _is_test_folder(folder: str) -> bool:
    return _TEST_FOLDER.search(folder) is not None


def holds_tests(change: Change) -> bool:
    """Returns whether the change adds tests beside the code, as Rust does."""
    return re.search(_INLINE_TEST, change.added_text) is not None


def is_product(path: str) -> bool:
    """Returns whether the file is code that runs for the project's users."""
    return is_source(path) and not is_test(path)


def is_cache(path: str) -> bool:
    """Returns whether the file is one that tools keep for themselves."""
    return re.search(folders.CACHED, path) is not None


def is_built(path: str) -> bool:
    return re.search(folders.BUILT, path) is not None


def is_shared(path: str) -> bool:
    """Returns whether the path names code that much else depends on, such as `utils/`."""
    return re.search(folders.SHARED_CODE, path) is not None


def is_env(path: str) -> bool:
    """Returns whether the file holds real environment values, as against a template for them."""
    if not re.search(_ENV_FILE, path) or is_source(path):
        return False
    return not re.search(_TEMPLATE, path.rpartition("/")[2])
