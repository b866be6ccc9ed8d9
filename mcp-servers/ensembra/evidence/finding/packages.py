"""Which of a project's packages have tests, and which checks cover them."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase

from ensembra.ecosystems import ECOSYSTEMS, NODE, Ecosystem
from ensembra.evidence.finding.commands import split, step_kind
from ensembra.evidence.finding.layout import Layout, Package, folders_above, is_within, resolve
from ensembra.evidence.finding.programs import is_shell_tool, option, without_options
from ensembra.evidence.finding.task_files import declared
from ensembra.evidence.finding.unfolding import Step, unfold
from ensembra.pipeline.risk.path_roles import is_test

_PROJECTS = r"\b(?:projects|workspace)\"?: *\[([^\]{}]*)"
# Tests that a project leaves out of its everyday command, or helpers that hold none.
_NOT_EVERYDAY = r"(?i)integration|e2e|functional|acceptance|bench|examples?/|conftest|__init__"
_WORKSPACE = r"(?m)^\[workspace\b"
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_NODE_RUNNERS = {"jest", "vitest", "mocha"}
_FILES_SEARCHED_FOR_INLINE_TESTS = 200


def untested(root: str, test_checks: list[str], changed: list[str]) -> list[str]:
    """Returns the folders of changed packages that have tests which none of these checks runs."""
    layout = Layout(root)
    steps = [step for check in test_checks for step in unfold(layout, *split(check))]
    folders = [
        package.folder
        for package in dict.fromkeys(map(layout.package_of, changed))
        if package and not is_covered(layout, package, steps) and has_tests(layout, package)
    ]
    return sorted(set(folders))


def has_tests(layout: Layout, package: Package) -> bool:
    if _has_test_script(layout, package) or any(layout.tests(package)):
        return True
    rust = [path for path in layout.sources(package) if path.endswith(".rs")]
    return any("#[test]" in layout.text(path) for path in rust[:_FILES_SEARCHED_FOR_INLINE_TESTS])


def _has_test_script(layout: Layout, package: Package) -> bool:
    if package.ecosystem is not NODE or "test" not in declared(layout, package.folder, "npm").tasks:
        return False
    steps = unfold(layout, package.folder, "npm test")
    return any(step_kind(step) == "test" and step.folder == package.folder for step in steps)


def _has_a_stale_script(layout: Layout, package: Package) -> bool:
    """Returns whether a member's test script calls a runner that its workspace no longer has."""
    places = (package.folder, *folders_above(package.folder))
    needs = [
        name
        for place in places
        for key, listed in layout.json(place, "package.json").items()
        if key.lower().endswith("dependencies") and isinstance(listed, dict)
        for name in listed
    ]
    called = {step.program for step in unfold(layout, package.folder, "npm test")} & _NODE_RUNNERS
    had = {runner for runner in _NODE_RUNNERS if any(runner in name for name in needs)}
    return bool(called and had) and called.isdisjoint(had)


def is_covered(layout: Layout, package: Package, steps: list[Step]) -> bool:
    """Returns whether any of these steps may run a package's tests."""
    running = [step for step in steps if not is_shell_tool(step.words)]
    return any(
        step_kind(step) in ("test", None) and _covers(layout, step, package) for step in running
    )


def leaves_tests_out(layout: Layout, package: Package, steps: list[Step]) -> bool:
    """Returns whether a command names some of a package's test folders, and not the others."""
    named = []
    for step in steps:
        if step.through or step.folder != package.folder or step_kind(step) != "test":
            return False
        words = [word for word in without_options(step.words)[1:] if word not in _ignored(step)]
        if step.program == "go":
            if "./..." not in words and any(
                posixpath.dirname(path) != package.folder for path in layout.tests(package)
            ):
                return True
        elif step.program in ("pytest", "jest", "vitest", "rspec"):
            named += _existing(layout, step.folder, words)
    return bool(named) and any(
        not any(is_within(path, one) for one in named)
        for path in layout.tests(package)
        if is_test(posixpath.basename(path)) and not re.search(_NOT_EVERYDAY, path)
    )


def needs_an_experiment(layout: Layout, package: Package) -> bool:
    """Returns whether Go builds none of a module's tests unless an experiment is switched on."""
    if package.ecosystem.name != "Go":
        return False
    tests = [path for path in layout.tests(package) if path.endswith("_test.go")]
    return bool(tests) and all(
        re.search(r"(?m)^//go:build [^|\n]*(?<!!)goexperiment\.[^|\n]*$", layout.text(path))
        for path in tests
    )


def _ignored(step: Step) -> list[str]:
    return option(step.words, "--ignore")


def ecosystem_of(step: Step) -> Ecosystem | None:
    rows = (
        row
        for row in ECOSYSTEMS
        if row.packaging and re.fullmatch(row.packaging.programs, step.program)
    )
    return next(rows, None)


def _covers(layout: Layout, step: Step, package: Package) -> bool:
    ecosystem = ecosystem_of(step)
    if ecosystem is None or ecosystem.packaging is None:  # it could run anything below it
        return is_within(package.folder, step.folder)
    if (
        package.ecosystem.packaging
        and ecosystem.packaging.sources != package.ecosystem.packaging.sources
    ):
        return False
    if step.folder == package.folder:
        return True
    if any(is_within(package.folder, resolve(step.folder, one)) for one in _ignored(step)):
        return False
    if is_within(step.folder, package.folder):  # as in `cd tests && pytest`
        return not any(one.ecosystem is ecosystem for one in layout.packages_in(step.folder))
    named = _paths_named(layout, step)
    if any(is_within(path, package.folder) for path in named):
        return True
    if not ecosystem.packaging.descends or not is_within(package.folder, step.folder):
        return False
    if named:
        return any(is_within(package.folder, path) for path in named)
    return _reaches_below(layout, step, package)


def _paths_named(layout: Layout, step: Step) -> list[str]:
    """Returns the files and folders to which a step is held, by its words or by its settings."""
    words = [word for word in without_options(step.words)[1:] if word not in _ignored(step)]
    paths = _existing(layout, step.folder, words)
    if paths or step.program != "pytest":
        return [
            path for path in paths if not re.search(r"\.(?:slnx?|toml|json|ini)$|\.config\.", path)
        ]
    settings = "\n".join(layout.text(step.folder, name) for name in _PYTEST_SETTINGS)
    listed = re.search(r"(?m)^testpaths *=(.*(?:\n[ \t].*)*)", settings)
    return _existing(layout, step.folder, re.findall(r"[\w./*-]+", listed[1])) if listed else []


def _existing(layout: Layout, folder: str, words: list[str]) -> list[str]:
    paths = [resolve(folder, re.split(r"\*|::|\.\.\.", word)[0]) for word in words]
    return [
        path
        for path in paths
        if layout.has(path) or any(is_within(one, path) for one in layout.names)
    ]


def _reaches_below(layout: Layout, step: Step, package: Package) -> bool:
    """Returns whether a runner that is given no paths finds the tests of a package below it."""
    if step.program == "cargo":
        manifest = layout.text(step.folder, "Cargo.toml")
        is_whole = "[package]" not in manifest or not {"--workspace", "--all"}.isdisjoint(
            step.words
        )
        is_apart = re.search(_WORKSPACE, layout.text(package.folder, "Cargo.toml"))
        return is_whole and bool(re.search(_WORKSPACE, manifest)) and not is_apart
    if not _has_test_script(layout, package) or _has_a_stale_script(layout, package):
        return True
    # It has its own way of being tested, so the runner above must list it among its projects.
    names = [name for name in layout.names.get(step.folder, ()) if re.match(r"vite|jest", name)]
    listed = ""
    for name in [*names, "package.json"]:
        text = layout.text(step.folder, name)
        listed += text if ".workspace." in name else "".join(re.findall(_PROJECTS, text))
    if step.program == "jest" and not listed and not any(layout.tests(Package(step.folder, NODE))):
        # With no tests of its own, it is there for the members that use it too.
        return any(one.program == "jest" for one in unfold(layout, package.folder, "npm test"))
    folder = posixpath.relpath(package.folder, step.folder or ".")
    globs = re.findall(
        r"""["'](?:<rootDir>/|\./)?([\w*./-]+?)(?:/[\w*.-]*config[\w.]*|/)?["']""", listed
    )
    return any(fnmatchcase(folder, glob) for glob in globs)
