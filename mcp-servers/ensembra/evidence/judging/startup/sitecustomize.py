"""Makes a project's Python import from the scratch copy what it would import from the project.

An environment outside the project may point into it, through an editable install of any kind, or
hold an installed copy of the new code. This file is run by the project's own interpreter, which
may be older than Ensembra's.
"""

import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # `typing` would slow the start of every interpreter
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_ROOT = os.path.join(os.environ.get("ENSEMBRA_REAL_ROOT", os.devnull), "")
_COPY = os.path.join(os.environ.get("ENSEMBRA_COPY_ROOT", os.devnull), "")
_LOADED = os.environ.get("ENSEMBRA_LOADED_FILES", "")
_PLACES = os.environ.get("ENSEMBRA_PYTHON_PLACES", "")
_STARTED = os.environ.get("ENSEMBRA_STARTED_PROGRAMS", "")
_NEW = os.path.join(os.environ.get("ENSEMBRA_NEW_FILES", os.devnull), "")
_OWN = os.path.dirname(__file__)
# The events that start a program, and which of their arguments holds its words or its line.
_STARTS = {"subprocess.Popen": 1, "os.exec": 1, "os.posix_spawn": 1, "os.spawn": 2, "os.system": 0}


def _in_copy(path: str) -> str:
    real = os.path.join(os.path.realpath(path), "")
    if not real.startswith(_ROOT) or "site-packages" in real:
        return path
    return os.path.normpath(_COPY + real[len(_ROOT) :])


def _read(path: str) -> "bytes | None":
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


_CHANGED = os.fsdecode(_read(os.environ.get("ENSEMBRA_CHANGED_FILES", "")) or b"").split("\0")


def _source_of_installed(origin: str) -> "str | None":
    """Returns the copy's version of a changed file, if `origin` was installed from that file."""
    _, is_installed, inner = origin.replace(os.sep, "/").rpartition("-packages/")
    for path in _CHANGED:
        if (
            is_installed
            and f"/{path}".endswith(f"/{inner}")
            and _read(origin) == _read(_NEW + path)
        ):
            return _COPY + path
    return None


class _Redirector:
    """Asks the other finders, and points their answer at the copy."""

    _asking: "set[str]" = set()  # noqa: RUF012  # another finder may ask all the others too

    @classmethod
    def find_spec(cls, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name in cls._asking:
            return None
        cls._asking.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            answers = (finder.find_spec(name, path, target) for finder in finders)
            spec = next(filter(None, answers), None)
        finally:
            cls._asking.discard(name)
        if not (spec and spec.has_location and spec.origin):
            return spec
        source = _source_of_installed(spec.origin)
        origin = source or _in_copy(spec.origin)
        if origin == spec.origin:
            return spec
        if not os.path.exists(origin):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        redirected = importlib.util.spec_from_file_location(name, origin)
        if redirected and source:  # the rest of the package, which may be compiled, stays installed
            redirected.submodule_search_locations = spec.submodule_search_locations
        return redirected


# A test may patch any of these.
_open = os.open
_write = os.write
_close = os.close


def _append(log: str, text: str) -> None:
    file = _open(log, os.O_WRONLY | os.O_APPEND)
    _write(file, os.fsencode(text) + b"\0")
    _close(file)


def _note_loaded_file(event: str, arguments: "tuple[Any, ...]") -> None:
    """Lists the copy's files that this interpreter loads, as evidence that it was redirected."""
    if event == "exec":
        name = getattr(arguments[0], "co_filename", None)
    elif event == "compile":  # a file with a syntax error comes no further
        name = arguments[1]
    else:
        return
    if not (isinstance(name, str) and name.endswith(".py")):
        return
    try:
        path = os.path.abspath(name)
        if path.startswith(_COPY):
            _append(_LOADED, path[len(_COPY) :])
    except OSError:  # the result is then unknown, which is better than a failing test
        return


def _note_started_program(event: str, arguments: "tuple[Any, ...]") -> None:
    """Lists each program that this interpreter starts, since any may lead to another Python."""
    if event not in _STARTS:
        return
    given = arguments[_STARTS[event]]
    try:
        first = given[0] if isinstance(given, (list, tuple)) else given
        _append(_STARTED, os.fsdecode(first))
        _append(_PLACES, "\0".join(map(os.path.abspath, sys.path)))
    except (OSError, TypeError, IndexError):  # the call itself will tell what is wrong with it
        return


def _run_hidden_sitecustomize() -> None:
    """Runs the module of this name that the interpreter would have run without this one."""
    others = [folder for folder in sys.path if folder != _OWN]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.path[:] = map(_in_copy, sys.path)
sys.meta_path.insert(0, _Redirector)
if _LOADED and hasattr(sys, "addaudithook"):
    sys.addaudithook(_note_loaded_file)
    sys.addaudithook(_note_started_program)
_run_hidden_sitecustomize()
