"""Starts with each Python of a check, and attaches a reporter if a test runner is loaded.

It runs in the project's interpreter, from a copy in the folder that takes the reports.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow every Python that a check starts
if TYPE_CHECKING:
    from typing import Any

_FOLDER = os.path.dirname(__file__)
_REPORTERS = {"_pytest.config": "pytest_reporter", "unittest.runner": "unittest_reporter"}


def _load(name: str) -> dict[str, Any]:
    """Returns the names of a file beside this one. The project sees no new module."""
    path = os.path.join(_FOLDER, name + ".py")
    names: dict[str, Any] = {"__name__": name, "__file__": path}
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), names)
    return names


class _Finder:
    """Lets the usual finders find a runner's module, and attaches the reporter once it has run."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        reporter = _REPORTERS.pop(name, None)
        if reporter is None:
            return None
        from importlib.util import find_spec

        spec: Any = find_spec(name)
        if spec is None or not hasattr(spec.loader, "path"):  # such a loader serves many modules
            return spec
        execute = spec.loader.exec_module

        def execute_and_attach(module: Any) -> None:
            execute(module)
            _load(reporter)["attach"](module, _load("channel")["Channel"])

        spec.loader.exec_module = execute_and_attach
        return spec


def _run_the_hidden_sitecustomize() -> None:
    """Runs the module of this name that the project or the system has, if there is one."""
    sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


sys.meta_path.insert(0, _Finder())
_run_the_hidden_sitecustomize()
