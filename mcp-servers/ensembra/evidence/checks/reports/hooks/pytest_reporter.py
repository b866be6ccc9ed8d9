"""A pytest plugin that reports each test, and leaves out those that were not asked for."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

_NO_TESTS = 5
_RAN_TO_ITS_END = (0, 1, _NO_TESTS)


def attach(config_module: Any, channel_type: Any) -> None:
    get_config = config_module.get_config

    def get_config_with_plugin(*args: Any, **options: Any) -> Any:
        config = get_config(*args, **options)
        if channel_type.is_wanted():
            channel = channel_type("pytest")
            channel.hide("PYTEST_ADDOPTS")  # what it asks for is needed only without this plugin
            config.pluginmanager.register(Plugin(config, channel), "ensembra")
        return config

    config_module.get_config = get_config_with_plugin


class Plugin:
    def __init__(self, config: Any, channel: Any) -> None:
        self._config = config
        self._channel = channel
        self._files: dict[str, str] = {}  # by the first part of a test's id
        self._phases: dict[str, list[Any]] = {}  # by the id of a test under way
        self._unloadable: set[str] = set()
        self._finished = 0

    @property
    def _is_worker(self) -> bool:
        """Returns whether this is a worker of xdist, whose controller hears of every test."""
        return hasattr(self._config, "workerinput")

    def pytest_sessionstart(self) -> None:
        # One broken file fails the run either way, but must not hide what the others do.
        self._config.option.continue_on_collection_errors = True
        coverage = self._config.pluginmanager.getplugin("_cov")
        if coverage and coverage.options.cov_fail_under and not self._is_worker:
            self._channel.is_narrowed = False  # a part of the tests would miss the threshold
        if self._is_worker:
            self._channel.is_narrowed = self._config.workerinput.get("is_narrowed", False)
        if not self._config.pluginmanager.hasplugin("dsession"):  # its workers are yet to start
            self._channel.hide()
        if not self._is_worker:
            self._channel.begin()

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["is_narrowed"] = self._channel.is_narrowed

    pytest_configure_node.pytest_impl = {"optionalhook": True}  # type: ignore[attr-defined]

    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Returns an empty report for a file that is not wanted, which saves importing it."""
        if not isinstance(collector, sys.modules["pytest"].File):
            return None
        file = _file_of(collector)
        self._files[collector.nodeid] = file
        if not self._channel.is_narrowed or self._channel.wants_file(file):
            return None
        if file.endswith("__init__.py") or any("::" in str(word) for word in self._config.args):
            return None  # pytest must still find what is inside
        return sys.modules["_pytest.runner"].CollectReport(collector.nodeid, "passed", None, [])

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._channel.is_narrowed:
            wants = self._channel.wants_test
            items[:] = [item for item in items if wants(_file_of(item), _title(item.nodeid))]

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and report.nodeid not in self._unloadable:
            self._unloadable.add(report.nodeid)
            self._add(report, [])

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome == "rerun":
            self._phases.pop(report.nodeid, None)
            return
        self._phases.setdefault(report.nodeid, []).append(report)
        if report.when not in ("setup", "call"):  # the teardown, or the crash of a worker
            phases = self._phases.pop(report.nodeid)
            self._finished += 1
            self._add(max(phases, key=_gravity), _failed_parts(phases))

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if self._is_worker:
            return
        if exitstatus == _NO_TESTS and self._channel.is_narrowed:
            session.exitstatus = 0
        ran_all = self._finished >= session.testscollected
        stopped_collecting = self._unloadable and session.shouldfail
        self._channel.end(ran_all and exitstatus in _RAN_TO_ITS_END and not stopped_collecting)

    def _add(self, report: Any, parts: list[str]) -> None:
        if self._is_worker:
            return
        first = report.nodeid.partition("::")[0]
        root = getattr(self._config, "rootpath", None) or self._config.rootdir
        file = self._files.get(first) or os.path.join(str(root), first)
        detail = report.longreprtext if report.failed else ""
        self._channel.add(
            file, _title(report.nodeid), report.outcome, _message(report), detail, parts
        )


def _failed_parts(phases: list[Any]) -> list[str]:
    """Returns the name of each failing subtest, and "" if the test also fails outside them."""
    failed = [report for report in phases if report.failed]
    parts = [str(report.head_line) for report in failed if hasattr(report, "context")]
    own = [report.longreprtext for report in failed if not hasattr(report, "context")]
    if parts and any(not re.match(r"contains \d+ failed subtest", text) for text in own):
        parts.append("")
    return parts


def _gravity(report: Any) -> int:
    if report.failed:
        return 2
    is_subtest = hasattr(report, "context")
    return 1 if report.skipped and not is_subtest else 0


def _file_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def _title(nodeid: str) -> str:
    return nodeid.partition("::")[2]


def _message(report: Any) -> str:
    if not report.failed:
        return ""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return str(crash.message)
    lines = report.longreprtext.splitlines()
    errors = [line[1:] for line in lines if line.startswith("E ")]
    return str((errors or lines or [""])[-1])
