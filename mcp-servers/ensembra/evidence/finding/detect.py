"""Chooses the checks to offer for a project: for each package, at most one of each kind."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from ensembra.ecosystems import ECOSYSTEMS, MAKE, NODE, suggested
from ensembra.evidence.finding import candidates, fitness, written
from ensembra.evidence.finding.commands import join, kind_of_steps, split, step_kind
from ensembra.evidence.finding.layout import Layout, Package, folders_above, is_within, resolve
from ensembra.evidence.finding.packages import ecosystem_of, has_tests, is_covered, leaves_tests_out
from ensembra.evidence.finding.programs import is_shell_tool
from ensembra.evidence.finding.task_files import TASK_FILES
from ensembra.evidence.finding.unfolding import Step, unfold
from ensembra.evidence.finding.written import Written
from ensembra.pipeline.model.checks import CheckKind

# The checks of a package in such a folder are not offered until a change touches it.
_ASIDE = (
    r"(?i)(?:^|/)_*(?:examples?|samples?|demos?|templates?|template-[^/]*|docs?|bench(?:es|marks?)?"
    r"|fuzz|dummy|playgrounds?|e2e|[\w-]+[_-]tests|[^/]*\{\{[^/]*)(?:/|$)"
)
# With no manifest, a test that lies deeper than this is likely to be somebody else's.
_LOOSE_TEST = r"(?:[^/]*/){0,2}(?:test[^/]*\.py|[^/]*(?:_test\.py|\.test\.[cm]?[jt]s))"
_MOST_TELLING_FILES = 12
_MOST_TEST_COMMANDS = 16  # beyond these, the one command that runs them all is offered


class Found(NamedTuple):
    folder: str
    command: str  # as it is run inside that folder
    kind: CheckKind
    source: str  # the file from which it comes
    steps: list[Step]

    @property
    def check(self) -> str:
        """Returns the string that the user approves."""
        return join(self.folder, self.command)


def commands(root: str) -> list[str]:
    """Returns the checks that a project seems to have, if their programs are installed."""
    return [found.check for found in Finder(root).offers]


class Finder:
    def __init__(self, root: str) -> None:
        self.layout = Layout(root)
        self._judged = cache(self._judge)  # a workflow's commands are met several times

    @cached_property
    def packages(self) -> list[Package]:
        """Returns the project's packages, outermost first. The root is always one."""
        layout = self.layout
        packages = [package for folder in layout.markers for package in layout.packages_in(folder)]
        for row in ECOSYSTEMS:
            root = Package("", row)
            if row.packaging:  # these two need no manifest
                is_there = row.name in ("Python", "Node") and any(
                    re.fullmatch(_LOOSE_TEST, path) for path in layout.tests(root)
                )
            else:
                is_there = any(suggested(row, layout.files, "check"))
            if is_there and root not in packages:
                packages.append(root)
        return [*(one for one in packages if not re.search(_ASIDE, one.folder)), Package("", MAKE)]

    @cached_property
    def offers(self) -> list[Found]:
        """Returns the test commands, and then the others."""
        chosen = self._tests()
        for package in self.packages:
            if self._is_member(package, chosen):
                continue
            for found in self._candidates(package, ("lint", "types", "format")):
                if found.kind not in _kinds_done(package, chosen):
                    chosen.append(found)
        return list({found.check: found for found in chosen}.values())

    @property
    def lacks_tests(self) -> bool:
        """Returns whether the project has tests, and no command was found for any of them."""
        return all(found.kind != "test" for found in self.offers) and self.layout.has_test_files()

    def _tests(self) -> list[Found]:
        def innermost_first(package: Package) -> tuple[bool, int]:
            depth = len(list(folders_above(package.folder)))
            is_whole = package.ecosystem.packaging and package.ecosystem.packaging.is_built_whole
            return package.ecosystem is MAKE, depth if is_whole else -depth

        chosen: list[Found] = []
        for package in sorted(self.packages, key=innermost_first):
            steps = [step for found in chosen for step in found.steps]
            is_done = (
                bool(chosen)
                if package.ecosystem is MAKE
                else is_covered(self.layout, package, steps)
            )
            best = None if is_done else self.test_command(package)
            if best and self._adds_to(best, package, steps):
                chosen = [one for one in chosen if not self._is_repeated(one, best)]
                chosen.append(best)
        whole = self.test_command(Package("", NODE)) if len(chosen) > 1 else None
        if whole and (len(chosen) > _MOST_TEST_COMMANDS or self._builds_first(whole)):
            places = {step.folder for step in whole.steps}
            chosen = [
                whole,
                *(
                    one
                    for one in chosen
                    if not (one.folder in places and one.source.endswith("package.json"))
                ),
            ]
        return sorted(chosen, key=lambda found: found.folder)

    def _builds_first(self, whole: Found) -> bool:
        """Returns whether members are tested against each other's builds, which may be stale."""
        if re.search(r'"test": *\{[^}]*"\^build"', self.layout.text("turbo.json")):
            return any("turbo" in step.starters for step in whole.steps)
        return any("build" in step.through and step.folder for step in whole.steps)

    def test_command(self, package: Package) -> Found | None:
        """Returns the best command for one package's tests."""
        return next(self._candidates(package, ("test",)), None)

    def _is_repeated(self, member: Found, outer: Found) -> bool:
        """Returns whether a workspace's own command runs a member's tests in any case."""
        package = Package(member.folder, NODE)
        is_node = all(
            ecosystem_of(step) is NODE for step in outer.steps if step_kind(step) == "test"
        )
        is_script = member.source.endswith("package.json")
        return is_node and is_script and is_covered(self.layout, package, outer.steps)

    def _adds_to(self, found: Found, package: Package, steps: list[Step]) -> bool:
        """Returns whether a command runs any tests that these steps do not."""
        layout = self.layout
        inside = [one for one in self.packages if is_within(one.folder, package.folder)]
        covered = [
            one
            for one in inside
            if one.ecosystem is not MAKE and is_covered(layout, one, found.steps)
        ]
        with_tests = [one for one in covered if has_tests(layout, one)]
        if with_tests:
            return not all(is_covered(layout, one, steps) for one in with_tests)
        # No test file was recognised, so only the project's own word says that there are tests.
        is_own_word = any(step.through for step in found.steps) or found.source.endswith(
            (".md", "ml")
        )
        if is_own_word and not found.source.endswith((".toml", ".xml")):
            return True
        # A second way to build another language's code, such as CMake for Swift, adds nothing.
        return not package.folder and (not steps or any(layout.sources(package)))

    def _is_member(self, package: Package, chosen: list[Found]) -> bool:
        """Returns whether a package is linted from a folder above it."""
        packaging = package.ecosystem.packaging
        if package.ecosystem is MAKE:
            return len(self.packages) > 1
        if not self.layout.marker_of(package):  # a few loose scripts, if there are real packages
            return sum(one.ecosystem is package.ecosystem for one in self.packages) > 1
        has_own_lock = any("lock" in name for name in self.layout.names.get(package.folder, ()))
        if not packaging or has_own_lock:
            return False
        above = [Package(folder, package.ecosystem) for folder in folders_above(package.folder)]
        if packaging.is_built_whole or package.ecosystem.name == "Go":
            return any(one in self.packages for one in above)
        return any(
            _kinds_done(one, chosen) - {"test", "build"} for one in above if one in self.packages
        )

    @cached_property
    def _instructions(self) -> list[Written]:
        folders = list(dict.fromkeys(package.folder for package in self.packages))
        return written.in_documents(self.layout, folders, written.INSTRUCTIONS)

    @cached_property
    def _workflows(self) -> list[Written]:
        return written.in_workflows(self.layout)

    @cached_property
    def _guides(self) -> list[Written]:
        return written.in_documents(self.layout, [""], written.GUIDES)

    def _candidates(self, package: Package, kinds: tuple[CheckKind, ...]) -> Iterator[Found]:
        """Yields a package's fit commands of these kinds, the most trusted first."""

        def fit(commands: Iterable[Written | None]) -> Iterator[Found]:
            for command in filter(None, commands):
                found = self._judged(package, command)
                if found and found.kind in kinds:
                    yield found

        def placed(commands: Iterable[Written]) -> Iterator[Written | None]:
            own = (one for one in commands if one.folder == package.folder)
            return (candidates.in_environment(self.layout, package, one) for one in own)

        def is_general(found: Found) -> bool:
            is_elsewhere = all(step.folder != found.folder for step in found.steps)
            command = Written(found.folder, found.command, found.source)
            return not is_elsewhere and written.is_general(self.layout, command)

        def general(commands: Iterable[Written]) -> list[Found]:
            found = {one.command: one for one in fit(placed(commands)) if is_general(one)}
            return list(found.values())

        def whole(commands: list[Found]) -> Iterator[Found]:
            return (
                one for one in commands if not leaves_tests_out(self.layout, package, one.steps)
            )

        instructed = general(self._instructions)
        yield from whole(instructed)
        yield from fit(placed(candidates.tasks(self.layout, package, rarer=False)))
        in_ci = general(self._workflows)
        is_matrix = (
            len({one.command for one in fit(placed(self._workflows)) if one.kind == "test"}) > 1
        )
        yield from (
            one
            for one in whole(in_ci)
            if _is_direct(one) and not (is_matrix and one.kind == "test")
        )
        yield from fit(placed(candidates.tasks(self.layout, package, rarer=True)))
        yield from fit(placed(candidates.from_inside_tasks(self.layout, package)))
        yield from fit(candidates.usual(self.layout, package))
        yield from instructed
        yield from in_ci
        yield from general(self._guides)
        yield from fit(placed(candidates.scripts(self.layout, package)))

    def _judge(self, package: Package, command: Written) -> Found | None:
        """Returns a command as a check of this package, if it is one and is fit to be offered."""
        steps = unfold(self.layout, command.folder, command.command)
        kind = _kind_for(package, steps)
        is_evident = package.ecosystem in map(ecosystem_of, steps) or command.source.endswith(
            "package.json"
        )
        if kind == "test" and package.ecosystem.packaging and not is_evident:
            # An unknown program is not taken to be for a few loose files, or for a bare manifest.
            is_likely = self.layout.marker_of(package) and has_tests(self.layout, package)
            kind = kind if is_likely else None
        if not kind or not fitness.is_fit(self.layout, command.folder, command.command, steps):
            return None
        return Found(command.folder, command.command, kind, command.source, steps)

    def telling_files(self) -> list[str]:
        """Returns the files from which a reader could tell how the project is tested."""
        layout = self.layout
        tasks = [name for task_file in TASK_FILES.values() for name in task_file.names]
        manifests = [
            resolve(folder, name) for folder, names in layout.markers.items() for name in names
        ]
        paths = [
            *written.INSTRUCTIONS,
            *written.workflow_files(layout),
            *tasks,
            *written.GUIDES,
            *manifests,
        ]
        return list(filter(layout.has, dict.fromkeys(paths)))[:_MOST_TELLING_FILES]

    def fit_proposals(self, checks: Iterable[str]) -> list[str]:
        """Returns those of a model's commands that pass the rules which all offers must pass."""
        fit = []
        for check in checks:
            folder, command = split(check)
            is_plain = all(map(written.is_plain, command.split(" && ")))
            if (
                not is_plain
                or not self.layout.has_folder(folder)
                or re.search(r"(?:^|&& )cd ", command)
            ):
                continue
            steps = unfold(self.layout, folder, command)
            does_only_checks = not any(
                is_shell_tool(step.words) and not step.through for step in steps
            )
            if does_only_checks and fitness.is_fit(self.layout, folder, command, steps):
                fit.append(check)
        return fit


def _kind_for(package: Package, steps: list[Step]) -> CheckKind | None:
    """Returns what steps do, or None if they are known to be for another language's files."""
    kind = kind_of_steps(steps)
    rows = [ecosystem_of(step) for step in steps if step_kind(step) == kind]
    if package.ecosystem.packaging and all(row not in (None, package.ecosystem) for row in rows):
        is_own_script = package.ecosystem is NODE and any(
            step.through and step.starters[0] != "make" for step in steps
        )
        return kind if is_own_script else None
    return kind


def _kinds_done(package: Package, chosen: list[Found]) -> set[CheckKind]:
    """Returns the kinds of check that a package has, alone or as a part of another command."""
    kinds = set()
    for found in chosen:
        for step in found.steps:
            kind = step_kind(step)
            is_own = ecosystem_of(step) in (None, package.ecosystem) or package.ecosystem is NODE
            if kind and is_own and package.folder in (found.folder, step.folder):
                kinds.add(kind)
    return kinds


def _is_direct(found: Found) -> bool:
    """Returns whether a command shows its tool, and may add something to the usual one."""
    if re.search(r"\b(?:tox|nox|ctest|gradlew?|mvnw?|dotnet|build)\b", found.command):
        return False
    running = [step for step in found.steps if step_kind(step) == found.kind]
    return found.kind != "test" or any(map(ecosystem_of, running))
