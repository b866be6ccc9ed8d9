"""Tells which language a file is in, and so how to read it.

To add a language, add a row to `table.py`; `row.py` explains the columns. A name, extensions and
comments are enough for the risk rules. If its imports work like no other language's, also add an
`ImportStyle` and one function for it in `scan/code/resolvers.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ensembra.languages.row import Language
from ensembra.languages.table import LANGUAGES

NO_LANGUAGE = Language("", "")
_BY_EXTENSION = {
    extension: language for language in LANGUAGES for extension in language.extensions.split()
}


def row_of(path: str) -> Language:
    """Returns the file's row of the table, or `NO_LANGUAGE`, whose columns hold the defaults."""
    _, dot, extension = path.rpartition(".")
    return _BY_EXTENSION.get(extension.lower(), NO_LANGUAGE) if dot else NO_LANGUAGE


def language_of(path: str) -> Language | None:
    """Returns the file's language, if it is one in which the scan can find definitions."""
    language = row_of(path)
    return language if language.is_scanned else None


def pooled(column: Callable[[Language], Iterable[str]]) -> tuple[str, ...]:
    """Returns the entries of all rows in one column, each once, in the table's order.

    Languages borrow each other's habits, and most rows name none. So a pooled column is tried on
    files of every language.
    """
    return tuple(dict.fromkeys(entry for language in LANGUAGES for entry in column(language)))
