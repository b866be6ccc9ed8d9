"""Reading what people saved, writing so that a crash leaves the old or the new, and locking."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ensembra.errors import EnsembraError

MAX_FILE = 1_000_000


def _read(path: str) -> bytes:
    if not os.path.isfile(path):
        raise EnsembraError(f"{path} is not a file. Check the path.")
    with open(path, "rb") as file:
        data = file.read(MAX_FILE + 1)
    if len(data) > MAX_FILE:
        raise EnsembraError(f"{path} is over {MAX_FILE:,} bytes. Shorten it.")
    return data


def read_text(path: str) -> str:
    try:
        return _read(path).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise _not_utf8(path) from None


def _not_utf8(path: str) -> EnsembraError:
    return EnsembraError(f"{path} is not UTF-8 text. Save it as UTF-8.")


def read_object(path: str) -> dict[str, Any]:
    """A JSON object. A missing or blank file is an empty one."""
    data = _read(path) if os.path.lexists(path) else b""
    if not data.removeprefix(b"\xef\xbb\xbf").strip():
        return {}
    try:
        value = json.loads(data, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise EnsembraError(
            f"{path} is not valid JSON at {where}: {_slip(error)}. Fix the file or remove it."
        ) from None
    except (ValueError, RecursionError) as error:
        raise EnsembraError(
            f"{path} is not valid JSON: {error}. Fix the file or remove it."
        ) from None
    if not isinstance(value, dict):
        raise EnsembraError(f"{path} must hold a JSON object, in braces.")
    return value


def _slip(error: json.JSONDecodeError) -> str:
    """Names the mistakes that people make by hand, for which the parser says only what it expected."""
    before, found = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos : error.pos + 1]
    if found in ("/", "#"):
        return "JSON has no comments"
    if found and found in "'‘’“”":
        return "JSON takes only straight double quotes"
    if found == "`":
        return "the Markdown fence is no part of the JSON"
    if (before == "," and found in ("]", "}")) or "trailing comma" in error.msg:
        return "JSON takes no comma after the last item"
    if found > "~" and (found.isspace() or not found.isprintable()):
        return f"there is an invisible character, U+{ord(found):04X}"
    return error.msg.removesuffix(" at")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value: dict[str, Any] = {}
    for key, item in pairs:
        if key in value:
            raise ValueError(f"{key[:60]!r} is given twice")
        value[key] = item
    return value


def write_atomic(path: str, content: str | bytes, mode: int = 0o666) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(scratch, path)
    finally:
        if os.path.exists(scratch):
            os.remove(scratch)


def encoded(value: dict[str, Any]) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "replace")


def write_object(path: str, value: dict[str, Any]) -> None:
    write_atomic(path, encoded(value))


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """Puts the name of the file in front of any complaint about what it holds."""
    try:
        yield
    except EnsembraError as error:
        raise EnsembraError(f"{source}: {error}") from None


class Lock:
    """Held against other processes and other instances. The system frees it if its holder dies."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, wait: bool = True) -> bool:
        if self._descriptor is None:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                _lock(descriptor, wait)
            except OSError:
                os.close(descriptor)
                if wait:
                    raise
                return False
            self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *error: object) -> None:
        self.release()


def _lock(descriptor: int, wait: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
