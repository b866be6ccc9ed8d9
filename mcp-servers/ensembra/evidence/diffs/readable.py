"""Turns a file's bytes into lines for auditors, without guessing and without losing a byte."""

from __future__ import annotations

import codecs
from contextlib import suppress

from ensembra.evidence.repo.working_files import text_of

NOT_UTF8 = "not UTF-8, so other bytes are shown as \\xNN"
_REPLACEMENT = "\ufffd"
_BYTES_SEARCHED_FOR_NUL = 8000  # as many as git looks at, to tell whether a file is binary
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])
# Code is text if it has a few control bytes, or one in this many. Compressed data has one in ten.
_FEW = 3
_BYTES_FOR_A_CONTROL = 50


def as_utf8(data: bytes) -> bytes:
    """Returns the content as it is or, if it declares itself UTF-16 and is that, as UTF-8."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-16").encode()
    return data


def is_binary(data: bytes, is_code: bool) -> bool:
    if b"\0" not in data[:_BYTES_SEARCHED_FOR_NUL]:
        return False
    # An interpreter runs a script with a NUL in a comment, so that alone must not hide one.
    controls = len(data) - len(data.translate(None, _CONTROL_BYTES))
    return not is_code or controls > max(_FEW, len(data) // _BYTES_FOR_A_CONTROL)


def is_utf8(data: bytes) -> bool:
    return data.isascii() or data.decode("utf-8", "ignore").encode() == data


def lines(data: bytes) -> list[str]:
    text = text_of(data).replace("\0", "\\x00")
    return text.removesuffix("\n").split("\n") if text else []


def lost_characters(old: bytes, new: bytes) -> bool:
    """Returns whether bytes that were not UTF-8 have become U+FFFD, as a careless editor does."""
    mark = _REPLACEMENT.encode()
    return new.count(mark) > old.count(mark) and not is_utf8(old)


def first_loss(new: list[str], added: list[int]) -> int:
    """Returns the number of the first added line that holds U+FFFD, or 0."""
    return next((number for number in added if _REPLACEMENT in new[number - 1]), 0)


def remarks_on_encoding(old: bytes, new: bytes) -> list[str]:
    """Returns what the lines of a file's two sides do not show of how they are stored."""
    sides = [_encoding(data) for data in (old, new) if data]
    remarks = [NOT_UTF8] if "another encoding" in sides else []
    if len(set(sides)) > 1:
        remarks.append(f"changed from {sides[0]} to {sides[1]}")
    elif "UTF-16" in sides:
        remarks.append("UTF-16")
    return remarks


def _encoding(data: bytes) -> str:
    if as_utf8(data) != data:
        return "UTF-16"
    if not is_utf8(data):
        return "another encoding"
    return "UTF-8 with a byte-order mark" if data.startswith(codecs.BOM_UTF8) else "UTF-8"
