"""Reads the files that hold rules, and spells paths as the rules do."""

import os
from contextlib import suppress


def posix(path: str) -> str:
    return path.replace(os.sep, "/")


def read_text(file: str) -> str:
    if os.path.isfile(file):
        with suppress(OSError), open(file, encoding="utf-8-sig", errors="surrogateescape") as text:
            return text.read()
    return ""
