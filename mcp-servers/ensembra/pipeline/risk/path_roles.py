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
_MARKUP = r"(?i)\.(?:html?|css)$"
_CODE_WITHOUT_A_LANGUAGE = (
    r"(?i)\.(?:s[ac]ss|less|j2|jinja2?|erb|haml|hbs|ejs|pug|twig|liquid|mustache|njk|tmpl|jsp"
    r"|cshtml|aspx?|vb[sa]?|bas|reg|proto|graphql|cmake|mk)$|(?:^|/)(?:Dockerfile|Makefile)$"
)
_LOG = (
    r"(?i)\.log(?:\.[\d_-]+)?(?:\.gz)?$|(?:^|/)(?:nohup\.out|logs?/[^/]+\.(?:txt|out|err|jsonl))$"
)
_MAY_BE_LOG = r"(?i)\.(?:txt|out|err|jsonl|ndjson|csv|trace)$|(?:^|/)[\w-]*(?:log|out|output|err)$"
_KEPT_BY_HAND = r"(?i)requirements|constraints|CMakeLists|changelog|readme|robots|todo|notes"
_OUTPUT = (
    r"(?i)\.(?:pid|sqlite3?|db|lcov|tsbuildinfo|sw[op])$|\.(?:sqlite3?|db)-(?:wal|shm|journal)$"
    r"|(?:^|/)(?:junit[\w.-]*\.xml|coverage\.(?:xml|json|out)|lcov\.info|\.coverage\.[^/]+)$"
)
_TRANSLATION = (
    r"(?:^|/)(?i:lang(?:uage)?s?|locales?|i18n|translations?)/[a-z]{2,3}(?:[_-]\w+)*(?:/|\.\w+$)"
)
_TEXT_OR_WRAPPER = (
    r"(?s)([\"'`])(?:\\.|(?!\1)[^\\])*\1|/\*.*?\*/|(?://|#)[^\n]*"
    r"|\b(?:array|declare|require|freeze|define\w*) ?\("
)
_LOGIC = r"\(|\b(?:def|if|unless) |\b(?i:true|false)\b(?!:)"
_SAMPLES = r"(?i)(?:^|/)(?:fixtures?|examples?|samples?|docs?|testdata|assets|resources)/"
# Claude Code's sandbox guards these names by putting an empty file where there is none.
_SANDBOX_PLACEHOLDER = (
    r"(?:^|/)(?:\.(?:bash\w*|z\w+|profile|gitconfig|gitmodules|ripgreprc|mcp\.json|idea|vscode"
    r"|npmrc|yarnrc(?:\.yml)?|env(?:\.\w+)*|claude(?:/[^/]+)?))$|^(?:HEAD|config|hooks|objects|refs)$"
)


def is_source(path: str) -> bool:
    return row_of(path) is not NO_LANGUAGE


def is_code(path: str) -> bool:
    """Returns whether the file is source, or a template, a style sheet or a script like it."""
    if is_source(path) or re.search(_CODE_WITHOUT_A_LANGUAGE, path):
        return True
    return bool(re.search(_MARKUP, path) and re.search(folders.WRITTEN_MARKUP, path))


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


def is_log(path: str) -> bool:
    return re.search(_LOG, path) is not None and not _is_sample(path)


def may_be_log(path: str) -> bool:
    """Returns whether the file is a log if it grows while nobody is editing."""
    if is_log(path):
        return True
    return re.search(_MAY_BE_LOG, path) is not None and not re.search(_KEPT_BY_HAND, path)


def is_output(path: str) -> bool:
    """Returns whether a running program or a test runner writes such files, and no person."""
    if re.search(folders.REPORTED, path):
        return True
    if re.search(folders.MAYBE_REPORTED, path):
        return not is_code(path)
    return re.search(_OUTPUT, path) is not None and not _is_sample(path)


def _is_sample(path: str) -> bool:
    return is_among_tests(path) or re.search(_SAMPLES, path) is not None


def is_sandbox_placeholder(path: str) -> bool:
    """Returns whether an empty file of this name is one that the host's sandbox puts there."""
    return re.search(_SANDBOX_PLACEHOLDER, path) is not None


def is_translation(change: Change) -> bool:
    """Returns whether the file holds one language's messages, as `lang/de/auth.php` does.

    Its place cannot tell alone, since `languages/js/` and `i18n/db/` are named just so.
    """
    if not re.search(_TRANSLATION, change.path):
        return False
    sides = (re.sub(_TEXT_OR_WRAPPER, "", "\n".join(side)) for side in (change.old, change.new))
    return not any(re.search(_LOGIC, code) for code in sides)


def is_shared(path: str) -> bool:
    """Returns whether the path names code that much else depends on, such as `utils/`."""
    return re.search(folders.SHARED_CODE, path) is not None


def is_env(path: str) -> bool:
    """Returns whether the file holds real environment values, as against a template for them."""
    if not re.search(_ENV_FILE, path) or is_source(path):
        return False
    return not re.search(_TEMPLATE, path.rpartition("/")[2])
