"""What part a changed file plays."""

from __future__ import annotations

import re
from functools import lru_cache

from ensembra.pipeline.risk.file_change import Change

_SOURCE = (
    r"(?i)\.(?:py|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|rb|php|cs|fs|swift|mm?|c|cc|cpp|cxx|h|hpp"
    r"|exs?|erl|hs|ml|clj|dart|lua|pl|r|jl|zig|sol|sh|bash|zsh|ps1|bat|sql|tf)$"
)
_TEST_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:(?:\w+[_.-])?tests|__tests__|__mocks__|testdata|e2e|src/test|test/fixtures)/"
    r"|^(?:test|testing|spec)/"
)
_TEST_NAME = r"^(?:test_|conftest\.py$|tests?\.\w+$)|(?:[._-](?:tests?|spec)|[a-z0-9]Tests?)\.\w+$"
_CACHE = (
    r"(?:^|/)(?:__pycache__|node_modules|\.venv|\.tox|\.nox|\.hypothesis|\.\w+_cache|\.nyc_output|[^/]+\.egg-info)/"
    r"|(?:^|/)(?:\.coverage|\.DS_Store|\.eslintcache)$"
)
_BUILT = r"(?:^|/)(?:dist|build|target|out|vendor|venv|coverage|htmlcov|site-packages|\.next|\.nuxt|\.gradle)/"
_ENV = r"(?i)(?:^|/)(?:\.env(?:\.[^/]+)?|\.envrc|[^/]+\.env)$"
_TEMPLATE = r"(?i)[._-](?:example|sample|template|dist|tpl)\b"


def is_source(path: str) -> bool:
    return re.search(_SOURCE, path) is not None


def is_test(path: str) -> bool:
    return is_among_tests(path) or re.search(_TEST_NAME, path.rpartition("/")[2]) is not None


def is_among_tests(path: str) -> bool:
    """Below the top, `test` may also be an environment, or a Python package that helps its users to test."""
    nested = (
        "/test/" in path and is_source(path) and not path.endswith((".py", ".sql", ".tf", ".sh"))
    )
    return nested or _is_test_folder(path[: path.rfind("/") + 1])


@lru_cache(maxsize=64)  # files come folder by folder
def _is_test_folder(folder: str) -> bool:
    return _TEST_FOLDER.search(folder) is not None


def holds_tests(change: Change) -> bool:
    """Whether it adds tests beside the code, as Rust does."""
    return re.search(r"#\[(?:\w+::)?test\b", change.added_text) is not None


def is_product(path: str) -> bool:
    """Code that runs for the project's users."""
    return is_source(path) and not is_test(path)


def is_cache(path: str) -> bool:
    """What tools keep for themselves."""
    return re.search(_CACHE, path) is not None


def is_built(path: str) -> bool:
    return re.search(_BUILT, path) is not None


def is_env(path: str) -> bool:
    """A file of real environment values, as against a template for one."""
    return bool(re.search(_ENV, path)) and not (
        is_source(path) or re.search(_TEMPLATE, path.rpartition("/")[2])
    )
