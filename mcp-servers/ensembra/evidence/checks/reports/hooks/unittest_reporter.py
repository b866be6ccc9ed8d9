"""Reports each test that unittest's text runner runs, which Django's runner uses too."""

from __future__ import annotations

import re
import sys
from typing import Any

_OUTCOMES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
}
_GRAVITY = ("skipped", "passed", "failed")


def attach(runner_module: Any, channel_type: Any) -> None:
    run = runner_module.TextTestRunner.run
    follows_a_suite = False  # a script may run several, and the first has hidden the sign

    def run_and_report(runner: Any, suite: Any) -> Any:
        nonlocal follows_a_suite
        if not follows_a_suite and not channel_type.is_wanted():
            return run(runner, suite)
        follows_a_suite = False
        channel = channel_type("unittest")
        channel.hide()
        # Django's parallel suite has shared its tests out already.
        if hasattr(suite, "subsuites") or not hasattr(suite, "_tests"):
            channel.is_narrowed = False
        if channel.is_narrowed:
            _narrow(suite, channel)
        channel.begin()
        make_result = runner._makeResult
        runner._makeResult = lambda: Listener(make_result(), channel).result
        result = run(runner, suite)
        channel.end(not result.shouldStop)
        follows_a_suite = True
        return result

    runner_module.TextTestRunner.run = run_and_report


def _narrow(suite: Any, channel: Any) -> None:
    kept = []
    for test in suite._tests:
        if hasattr(test, "_tests"):
            _narrow(test, channel)
            kept.append(test)
        elif channel.wants_test(*_place(test)):
            kept.append(test)
    suite._tests = kept


def _place(test: Any) -> tuple[str, str]:
    """Returns a test's file, and its name there."""
    module = type(test).__module__
    if module == "unittest.loader":  # it stands for a module that could not be imported
        return _file_of(test._testMethodName), ""
    name = test.id()
    fixture = re.fullmatch(r"(\w+) \((.+)\)", name)  # as in `setUpClass (shop.tests.Cart)`
    if fixture:
        name = f"{fixture[2]}.{fixture[1]}"
    if not name.startswith(module + "."):
        module = name
        while module and module not in sys.modules:
            module = module.rpartition(".")[0]
    file = getattr(sys.modules.get(module), "__file__", None)
    return (file, name[len(module) + 1 :] or name) if file else ("", name)


def _file_of(module: str) -> str:
    """Returns the file of a module that cannot be imported, or its name if there is none."""
    from pathlib import Path

    for folder in sys.path:
        stem = Path(folder, *module.split(".")).absolute()
        for file in (stem.with_suffix(".py"), stem / "__init__.py"):
            if file.is_file():
                return str(file)
    return module


class Listener:
    """Hears all that a result is told, and reports each test once, with its subtests."""

    def __init__(self, result: Any, channel: Any) -> None:
        self.result = result
        self._channel = channel
        self._running: Any = None
        self._heard: list[tuple[str, str, str]] = []
        self._failed_parts: list[str] = []
        for method in ("startTest", "stopTest", *_OUTCOMES):
            self._listen(method)

    def _listen(self, method: str) -> None:
        original = getattr(self.result, method, None)
        if original is None:
            return

        def call_and_hear(test: Any, *args: Any, **options: Any) -> None:
            original(test, *args, **options)
            self._hear(method, test, args)

        setattr(self.result, method, call_and_hear)

    def _hear(self, method: str, test: Any, args: tuple[Any, ...]) -> None:
        if method == "startTest":
            self._running = test
            return
        if method == "stopTest":
            self._running = None
        elif method == "addSubTest" and args[-1] is None:
            self._heard.append(("passed", "", ""))
        elif _OUTCOMES[method] == "failed" and args:
            self._heard.append(("failed", *self._describe(test, args[-1])))
            part = args[0].id()[len(test.id()) :] if method == "addSubTest" else ""
            self._failed_parts.append(part)
        else:
            self._heard.append((_OUTCOMES[method], "", ""))
        if self._running is None and self._heard:
            gravest = max(self._heard, key=lambda heard: _GRAVITY.index(heard[0]))
            parts = self._failed_parts if any(self._failed_parts) else []
            self._channel.add(*_place(test), *gravest, parts)
            self._heard = []
            self._failed_parts = []

    def _describe(self, test: Any, error: Any) -> tuple[str, str]:
        """Returns the message and the traceback of a failure."""
        message = f"{error[0].__name__}: {error[1]}"
        if type(test).__module__ == "unittest.loader":
            message = message.strip().splitlines()[-1]
        for failed, detail in [*self.result.failures[-1:], *self.result.errors[-1:]]:
            if getattr(failed, "test_case", failed) is test:
                return message, detail
        return message, message
