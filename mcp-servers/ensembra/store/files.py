"""Reading what people saved, writing so that a crash leaves the old or the new, and locking."""

from __future__ import annotations

import errno
import json
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json

MAX_FILE = 1_000_000
USUAL_MODE = 0o666  # which the umask then narrows
OWNER_ONLY = 0o600
# JSON has no comments, so people write them as fields whose names start with these.
COMMENT_MARKS = ("//", "$", "_")
# What people save a file as by mistake. Passing over such a file would hide that.
_MISSAVED = (".txt", ".markdown", ".yaml", ".yml", ".toml", ".jsonc", ".json5", ".json", ".md")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_PAUSE_SECONDS = 0.05
_TRIES_WHILE_OPEN = 60
_HELD_BY_ANOTHER = (errno.EACCES, 0)  # wine gives no reason


def names_in(folder: str) -> list[str]:
    """Returns the names in a folder, sorted. A missing folder has none."""
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def names_meant_to_be_read(folder: str) -> list[str]:
    """Returns the names in a folder, without its README and what editors and systems hide there."""
    return [name for name in names_in(folder) if not name.lower().startswith((".", "readme."))]


def is_missaved(name: str, suffix: str) -> bool:
    """Returns whether a file is one that a person wrote, with another suffix than this one."""
    return name.lower().endswith(_MISSAVED) and not name.lower().endswith(suffix)


def read_text(path: str) -> str:
    """Returns a file's text, with Unix line breaks and without a byte order mark."""
    try:
        text = _read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise not_utf8(path) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: str) -> bytes:
    if not os.path.isfile(path):
        raise EnsembraError("not-a-file", f"{path} is not a file. Check the path.")
    with open(path, "rb") as file:
        data = file.read(MAX_FILE + 1)
    if len(data) > MAX_FILE:
        raise EnsembraError("file-too-large", f"{path} is over {MAX_FILE:,} bytes. Shorten it.")
    return data


def not_utf8(path: str) -> EnsembraError:
    return EnsembraError("not-utf8", f"{path} is not UTF-8 text. Save it as UTF-8.")


def read_object(path: str) -> Json:
    """Returns the JSON object in a file. A missing or blank file holds an empty one."""
    data = _read_bytes(path) if os.path.lexists(path) else b""
    if not data.removeprefix(_BYTE_ORDER_MARK).strip():
        return {}
    try:
        value = json.loads(data, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        raise not_utf8(path) from None
    except json.JSONDecodeError as error:
        where = f" at line {error.lineno}, column {error.colno}"
        raise _invalid_json(path, _name_the_mistake(error), where) from None
    except (ValueError, RecursionError) as error:
        raise _invalid_json(path, str(error)) from None
    if not isinstance(value, dict):
        raise EnsembraError("not-a-json-object", f"{path} must hold a JSON object, in braces.")
    return value


def _invalid_json(path: str, mistake: str, where: str = "") -> EnsembraError:
    return EnsembraError(
        "invalid-json", f"{path} is not valid JSON{where}: {mistake}. Fix the file or remove it."
    )


def _name_the_mistake(error: json.JSONDecodeError) -> str:
    """Returns the mistake as people make it by hand. The parser says only what it expected."""
    before = error.doc[: error.pos].rstrip()[-1:]
    found = error.doc[error.pos : error.pos + 1]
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


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    fields: Json = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"{key[:60]!r} is given twice")
        fields[key] = value
    return fields


def write_atomic(path: str, content: str | bytes, mode: int = USUAL_MODE) -> None:
    """Replaces a file in one step, and makes its folder if need be."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    os.makedirs(os.path.dirname(path), exist_ok=True)
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _displace(path, lambda: os.replace(scratch, path))
    finally:
        if os.path.exists(scratch):
            remove_file(scratch)


def remove_file(path: str) -> None:
    _displace(path, lambda: os.remove(path))


def _displace(path: str, action: Callable[[], None]) -> None:
    """Replaces or removes a file.

    Windows refuses that for a read-only file, and while a reader or a virus scanner has it open.
    """
    if sys.platform == "win32":
        for _ in range(_TRIES_WHILE_OPEN):
            with suppress(PermissionError):
                action()
                return
            if os.path.isfile(path) and not os.path.islink(path):
                os.chmod(path, stat.S_IWRITE)
            time.sleep(_PAUSE_SECONDS)
    action()


def json_bytes(value: Json) -> bytes:
    """Returns an object as a file that people can read and edit."""
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "replace")


def write_object(path: str, value: Json) -> None:
    write_atomic(path, json_bytes(value))


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """Puts the name of a file or a field in front of any complaint about what it holds."""
    try:
        yield
    except EnsembraError as error:
        error.args = (f"{source}: {error}",)
        raise


class Lock:
    """Held against other processes and other instances. The system frees it if its holder dies."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, wait: bool = True) -> bool:
        """Takes the lock. Without `wait`, returns False if another holds it."""
        if self._descriptor is not None:
            return True
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, OWNER_ONLY)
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
            _unlock(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *error: object) -> None:
        self.release()


def _lock(descriptor: int, wait: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        while True:  # LK_LOCK would give up after ten seconds
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                return
            except OSError as error:
                if not wait or error.errno not in _HELD_BY_ANOTHER:
                    raise
            time.sleep(_PAUSE_SECONDS)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _unlock(descriptor: int) -> None:
    if sys.platform == "win32":  # where closing frees the lock only some time later
        import msvcrt

        with suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
    os.close(descriptor)
