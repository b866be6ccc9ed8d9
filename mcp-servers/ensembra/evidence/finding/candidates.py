"""The commands that might check one package, the most trusted first."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator

from ensembra.ecosystems import NODE, package_manager, suggested
from ensembra.evidence.finding.commands import quoted
from ensembra.evidence.finding.fitness import ENVIRONMENTS
from ensembra.evidence.finding.layout import Layout, Package, is_within
from ensembra.evidence.finding.packages import needs_an_experiment
from ensembra.evidence.finding.programs import kind_of_step
from ensembra.evidence.finding.python_tools import TOOLS, PythonTools
from ensembra.evidence.finding.task_files import TASK_FILES, declared
from ensembra.evidence.finding.unfolding import unfold
from ensembra.evidence.finding.written import INSTRUCTIONS, Written, workflow_files

# The names that tasks usually have, with `-` for any separator. The earlier is the better.
_TASK_NAMES = [
    "test",
    "tests",
    "lint",
    "typecheck",
    "type-check",
    "types-check",
    "check-types",
    "types",
    "test-types",
    "lint-types",
    "tsc",
    "typing",
    "mypy",
    "format-check",
    "check-format",
    "fmt-check",
    "check-fmt",
    "prettier-check",
    "lint-format",
    "test-format",
    "lint-check",
    "test-lint",
]
_RARER_TASK_NAMES = [
    "test-unit",
    "unit-test",
    "unit-tests",
    "unit",
    "unittest",
    "test-run",
    "test-ci",
    "test-once",
    "test-all",
    "pytest",
    "phpunit",
    "vitest",
    "jest",
    "spec",
    "check",
    "eslint",
    "lint-js",
    "phpstan",
    "analyse",
    "format",
    "fmt",
    "prettier",
]
_SETTING = r" (?:--bootstrap|--configuration|-c|--testsuite|--ds)[= ][\w./-]+(?= |$)"
_TEST_SCRIPTS = ("bin/test", "script/test", "scripts/test", "scripts/test.sh", "test/run")
_RUNNERS = ("make", "just", "task", "poe", "pdm", "hatch", "composer", "deno")
# The option that makes a runner which would wait for changes run once.
_RUN_ONCE = {
    r"react-scripts|react-app-rewired|craco": "--watchAll=false",
    r"kcd-scripts": "--no-watch",
    r"ng": "--watch=false",
    r"karma": "--single-run",
}
# By dependency, how a package is checked that has no fit script for it.
_NODE_TOOLS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}
_NODE_STARTERS = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bun run"}


def tasks(layout: Layout, package: Package, *, rarer: bool) -> Iterator[Written]:
    """Yields the tasks and scripts that have a usual name for a check, or else a rarer one."""
    folder = package.folder
    runners = ("npm", *_RUNNERS) if package.ecosystem is NODE else _RUNNERS
    for wanted in _RARER_TASK_NAMES if rarer else _TASK_NAMES:
        for runner in runners:
            path, bodies = declared(layout, folder, runner)
            for name in bodies:
                if re.sub(r"[:_.]", "-", name) != wanted:
                    continue
                if runner == "npm":
                    yield from _script(layout, folder, name, path)
                else:
                    yield Written(folder, f"{TASK_FILES[runner].runner} {name}", path)


def _script(layout: Layout, folder: str, name: str, path: str) -> Iterator[Written]:
    manager = package_manager(NODE, layout.files, folder)
    command = manager.command_for(name)
    yield Written(folder, command, path)
    for step in unfold(layout, folder, command)[-1:]:
        for programs, once in _RUN_ONCE.items():
            if re.fullmatch(programs, step.program):
                separator = " -- " if manager.name == "npm" else " "
                yield Written(folder, command + separator + once, path)


def from_inside_tasks(layout: Layout, package: Package) -> Iterator[Written]:
    """Yields the runner that a test task calls, if it is given settings that the usual one lacks.

    The task itself may be unfit, as one is that first installs what the tests need.
    """
    for task in tasks(layout, package, rarer=False):
        steps = unfold(layout, task.folder, task.command)
        running = [step for step in steps if kind_of_step(step.words) == "test"]
        if len(running) != 1 or running[0].folder != package.folder:
            continue
        command = " ".join(running[0].words)
        runner = re.match(r"(?:\./)?vendor/bin/\w+|pytest\b", command)
        settings = "".join(re.findall(_SETTING, command))
        if runner and settings:
            yield task._replace(command=runner[0] + settings)


def usual(layout: Layout, package: Package) -> Iterator[Written]:
    """Yields what the package's manifest and settings suggest."""
    folder = package.folder
    if needs_an_experiment(layout, package):
        return
    if package.ecosystem.name in _BY_RULE:
        marker = layout.marker_of(package)
        source = posixpath.join(folder, marker) if marker else next(layout.tests(package), "")
        for command in _BY_RULE[package.ecosystem.name](layout, package):
            yield Written(folder, command, source)
    for row in suggested(package.ecosystem, layout.files, "check", folder):
        yield Written(folder, row.command, posixpath.join(folder, row.marker))


def scripts(layout: Layout, package: Package) -> Iterator[Written]:
    """Yields the package's script files that have a usual name for running its tests."""
    for path in _TEST_SCRIPTS:
        if layout.has(package.folder, path):
            yield Written(package.folder, f"./{path}", posixpath.join(package.folder, path))


def _node(layout: Layout, package: Package) -> Iterator[str]:
    if not any(layout.tests(package)):
        return
    manager = package_manager(NODE, layout.files, package.folder).name
    needs = layout.json(package.folder, "package.json").get("devDependencies")
    for tool, command in _NODE_TOOLS.items():
        if isinstance(needs, dict) and tool in needs:
            yield f"{_NODE_STARTERS[manager]} {command}"
    first = layout.text(next((path for path in layout.tests(package) if "test." in path), ""))
    if "bun:test" in first:
        yield "bun test"
    elif "node:test" in first:
        yield "node --test"


def _dotnet(layout: Layout, package: Package) -> Iterator[str]:
    names = [name for name in layout.markers[package.folder] if re.search(r"\.slnx?$|proj$", name)]
    solutions = sorted((name for name in names if ".sln" in name), key=len)
    for name in solutions or names:
        if solutions or re.search(
            r"(?i)Test\.Sdk|xunit|nunit|mstest", layout.text(package.folder, name)
        ):
            yield "dotnet test" if len(names) == 1 else f"dotnet test {quoted(name)}"


def _cmake(layout: Layout, package: Package) -> Iterator[str]:
    text = layout.text(package.folder, "CMakeLists.txt")
    inner = [layout.text(package.folder, name, "CMakeLists.txt") for name in ("test", "tests")]
    if not re.search(r"(?i)enable_testing|include\(CTest", "".join([text, *inner])):
        return
    switches = dict(
        re.findall(r"(?i)option\(\s*(\w*TEST(?:S|ING)?)\s+\"[^\"]*\"\s*([^\s)]*)", text)
    )
    main = min(switches, key=len, default="")
    option = f" -D{main}=ON" if main and switches[main].upper() in ("", "OFF") else ""
    run = "ctest --test-dir build --output-on-failure"
    yield f"cmake -S . -B build{option} && cmake --build build && {run}"


def _meson(layout: Layout, package: Package) -> Iterator[str]:
    places = (place for place in layout.names if is_within(place, package.folder))
    if any(re.search(r"\btest\(", layout.text(place, "meson.build")) for place in places):
        yield "meson setup build && meson test -C build --print-errorlogs"


def _java(layout: Layout, package: Package) -> Iterator[str]:
    # Kotlin Multiplatform has no task `test`, so that would run only the other modules' tests.
    inside = (folder for folder in layout.names if is_within(folder, package.folder))
    if any(re.search(r"(?:^|/)src/(?:common|jvm)Test/", folder + "/") for folder in inside):
        yield "./gradlew check"


def _haskell(layout: Layout, package: Package) -> Iterator[str]:
    if layout.has(package.folder, "stack.yaml"):
        yield "stack test"
    if any(layout.tests(package)):
        yield "cabal test all"


def _go(layout: Layout, package: Package) -> Iterator[str]:
    said = "\n".join(map(layout.text, [*workflow_files(layout), "Makefile", *INSTRUCTIONS]))
    if re.search(r"\bgo test\b.* -p[ =]1\b", said):  # its packages share a port or a database
        yield "go test -p 1 ./..."
    if re.search(r"\bgo ?fmt\b", said):
        yield "! gofmt -l . | grep ."  # gofmt lists the files, but does not fail


_BY_RULE: dict[str, Callable[[Layout, Package], Iterator[str]]] = {
    "Node": _node,
    "Python": lambda layout, package: PythonTools(layout, package).usual(),
    "Go": _go,
    ".NET": _dotnet,
    "CMake": _cmake,
    "Meson": _meson,
    "Java": _java,
    "Haskell": _haskell,
}


def in_environment(layout: Layout, package: Package, written: Written) -> Written | None:
    """Returns a command as the package's environment runs it, or None if it would miss that."""
    if package.ecosystem.name != "Python":
        return written
    tools = PythonTools(layout, package)
    settings, program = re.findall(r"^((?:\w+=\S* )*)(.*)", written.command)[0]
    if re.fullmatch(TOOLS, program.partition(" ")[0]):
        is_missing = "pytest" in program.split() and not tools.has("pytest")
        return None if is_missing else written._replace(command=settings + tools.anywhere(program))
    for step in unfold(layout, written.folder, written.command):
        is_placed = "/" in step.words[0] or any(
            "/" in word or word in ENVIRONMENTS for word in step.starters
        )
        if (
            is_placed
            or not re.fullmatch(TOOLS, step.program)
            or not is_within(step.folder, package.folder)
        ):
            continue
        own = tools.in_own_environment(step.program)
        if own:  # a task that calls the bare tool expects the environment to be active
            manager = re.match(r"\w+ run(?: --\w+ \S+)? ", own)
            return written._replace(command=settings + manager[0] + program) if manager else None
    return written
