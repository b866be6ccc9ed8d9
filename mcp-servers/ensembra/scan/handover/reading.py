"""What a seat reads to write each topic of a handover."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from ensembra.languages import pooled
from ensembra.pipeline.model.handover_facts import HandoverFacts
from ensembra.scan.code.excerpts import clipped, listed
from ensembra.scan.context.for_request import NONE_FOUND, STRUCTURE
from ensembra.scan.handover import allowances, outlines, todos
from ensembra.scan.handover.allowances import Allowance
from ensembra.scan.handover.components import Components, is_aside
from ensembra.scan.handover.facts import is_manual, leading
from ensembra.scan.handover.scope import PROJECT, Scope
from ensembra.scan.index.index import Index
from ensembra.scan.project import manifests, overview
from ensembra.sections import Section
from ensembra.text import counted

# Patterns for paths.
_INTRODUCTION = r"(?i)claude|agents|design|index|overview|intro|concept"
_SET_UP = r"(?i)contributing|develop|hacking|install|getting.started|quickstart|setup"
_CHANGES = r"(?i)(?:^|/)(?:change(?:s|log)|history|news|releases?)\.\w+$"
_PLANS = r"(?i)(?:^|/)(?:todo|roadmap|backlog|known.issues)[^/]*$"
_AUTOMATION = (
    r"^\.github/workflows/|^\.gitlab-ci|^\.ci/[^/]*$"
    r"|^(?:Dockerfile|Makefile|justfile|Procfile|tox\.ini)$"
)
_FOLDER_SUMMARIES = pooled(lambda language: language.folder_summaries)
_FIXTURES = (
    r"(?:^|/)(?:conftest\.py|pytest\.ini|(?:jest|vitest)\.(?:config|setup)\.\w+"
    r"|(?:spec|test)_helper\.rb)$"
)

_SECURITY_WORDS = ("secret", "password", "auth", "token", "permission", "trust", "escape", "sign")
_MOST_COUNTED = 5  # times that one of those counts in a file
_MOST_OUTLINES = 30
_THIN_ENTRY_POINT = 20  # lines
_MOST_DEPENDENCIES = 40  # from one manifest
_SEARCHED_FOR_IMPORTS = 200  # files
_PASSAGES_READ = 2  # times their room. Further files would only fill its last gap.


class Reading:
    """The sections that every seat of a handover reads, and those for each topic."""

    def __init__(
        self, index: Index, scope: Scope, parts: Components, facts: HandoverFacts, budget: int
    ) -> None:
        self._index = index
        self._code = outlines.Code(index, scope.ranking)
        self._scope = scope
        self._parts = parts
        self._facts = facts
        self._budget = budget
        self._leading = leading(scope, parts)
        self.quoted: set[str] = set()  # the files of which some seat sees the text

    def shared(self) -> list[Section]:
        """Returns what every seat reads."""
        scope = self._scope
        size = self._facts["size"]
        covered = (
            "the whole project" if scope.kind == PROJECT else f"only the {scope.kind} {scope.name}"
        )
        amount = f"{counted(size['files'], 'source file')}, {size['lines']:,} lines"
        readmes = [path for path in self._facts["documents"] if "readme" in path.lower()]
        main_files = [
            outlines.outline(self._index, path) for path in self._leading[:_MOST_OUTLINES]
        ]
        return [
            Section("Scope", f"The handover covers {covered}: {amount}."),
            self._listing(STRUCTURE, overview.summary(self._index), allowances.STRUCTURE),
            *self._quote_openings(readmes[:1], allowances.README),
            self._listing("The main files, with what they define", main_files, allowances.OUTLINES),
        ]

    def of(self, topic: str) -> list[Section]:
        """Returns what the seat that writes this topic reads."""
        builders = {
            "summary": self._purpose,
            "purpose": self._purpose,
            "architecture": self._architecture,
            "build_and_run": self._build_and_run,
            "security": self._security,
            "tests": self._tests,
            "pitfalls": self._pitfalls,
            "recent_changes": self._recent_changes,
            "next_steps": self._next_steps,
            "further_reading": self._further_reading,
            "dependencies": self._dependencies,
        }
        return builders[topic]()

    def _purpose(self) -> list[Section]:
        guides = [path for path in self._documents() if not re.search(f"{_CHANGES}|readme", path)]
        guides.sort(key=lambda path: not re.search(_INTRODUCTION, path))
        return [
            *self._quote_openings(guides[:2], allowances.GUIDES),
            *self._quote_code(self._leading[:2], allowances.CODE_FOR_PURPOSE),
        ]

    def _architecture(self) -> list[Section]:
        graph = self._facts["graph"]
        names = [name for name, _, _ in graph["parts"]]
        imports = [
            f"{names[start]} imports {names[end]} (in {counted(files, 'file')})"
            for start, end, files in graph["arrows"]
        ]
        title = "The imports that the diagram will show"
        sections = [self._listing(title, imports, allowances.DIAGRAM_IMPORTS)]
        folders = [self._folder_row(name) for name, files, _ in graph["parts"] if files > 1]
        for_code = allowances.CODE_WITHOUT_FOLDERS
        if folders:
            sections.append(self._listing("What each folder holds", folders, allowances.FOLDERS))
            for_code = allowances.CODE_BESIDE_FOLDERS
        entry_points = self._entry_points()
        others = [path for path in self._leading if path not in entry_points]
        return [
            *sections,
            *self._quote_code(entry_points, allowances.ENTRY_POINTS),
            *self._quote_code(others[:6], for_code),
        ]

    def _entry_points(self) -> list[str]:
        declared = [path for path in self._facts["entry_points"] if path in self._leading][:2]
        # An entry point is often a few lines that pass on to the real one, which then comes first.
        passed_to = []
        for path in declared:
            if self._parts.lines(path) < _THIN_ENTRY_POINT:
                passed_to += self._parts.imports[path][:1]
        return list(reversed(dict.fromkeys(declared + passed_to)))

    def _folder_row(self, folder: str) -> str:
        """Returns what a folder's own index file says, and its central files."""
        names = [path.removeprefix(folder) for path in self._leading if path.startswith(folder)]
        indexes = [name for name in names if name in _FOLDER_SUMMARIES]
        others = [name for name in names if name not in indexes]
        start = outlines.outline(self._index, folder + indexes[0]) if indexes else folder
        return f"{start} Files: {listed(others, 6)}"

    def _build_and_run(self) -> list[Section]:
        declared = [f"{name} ({path}): {how}" for name, path, how in self._facts["commands"]]
        shown = [
            f"{path}: {command}"
            for path in self._documents(f"{_SET_UP}|readme")[:4]
            for command in outlines.shell_lines(self._index, path)
        ]
        return [
            self._listing("Declared commands", declared, allowances.DECLARED_COMMANDS),
            self._listing("Commands that documents show", shown, allowances.DOCUMENTED_COMMANDS),
            *self._quote_openings(self._manifests(), allowances.MANIFESTS),
            *self._quote_openings(self._documents(_SET_UP)[:2], allowances.SET_UP_GUIDES),
            *self._quote_openings(self._files_matching(_AUTOMATION)[:3], allowances.AUTOMATION),
            *self._variables(),
        ]

    def _security(self) -> list[Section]:
        index = self._index
        characters = [
            character for character in map(index.lexicon.character_of, _SECURITY_WORDS) if character
        ]

        def mentions(path: str) -> int:
            return sum(
                min(_MOST_COUNTED, index.files[path].encoded.count(each)) for each in characters
            )

        likeliest = sorted(self._leading, key=mentions, reverse=True)
        places = [f"{place}: {what}" for place, what in self._facts["secrets"]]
        title = "Code that guards something, or needs guarding"
        return [
            self._listing("Where secrets are", places, allowances.SECRET_PLACES),
            *self._variables(),
            *self._quote_openings(self._documents("(?i)security")[:1], allowances.SECURITY_GUIDE),
            self._quote_passages(title, likeliest, todos.GUARD, allowances.GUARDS),
        ]

    def _tests(self) -> list[Section]:
        tests = self._facts["tests"]
        if tests is None:
            return []
        fixtures = [path for path in self._files_matching(_FIXTURES) if not is_aside(path)][:2]
        samples = [path for path in tests if path not in fixtures][:2]
        runners = self._manifests() + self._files_matching(_AUTOMATION)[:6]
        set_up = todos.passages(self._index, runners, todos.TESTING)
        return [
            self._listing(f"Test files ({len(tests):,})", tests, allowances.TEST_FILES),
            self._listing("How tests are set up to run", set_up, allowances.TEST_SET_UP),
            *self._quote_openings(fixtures, allowances.FIXTURES),
            *self._quote_openings(samples, allowances.SAMPLE_TESTS),
        ]

    def _pitfalls(self) -> list[Section]:
        title = "Warnings in the code"
        cycles = self._parts.cycles()[:6]
        return [
            self._quote_passages(title, self._leading, todos.WARNING, allowances.WARNINGS),
            *self._churn(),
            self._listing("Files that import each other", cycles, allowances.CYCLES),
            self._todos(allowances.TODOS_FOR_PITFALLS),
            *self._quote_code(self._leading[:4], allowances.CODE_FOR_PITFALLS),
        ]

    def _recent_changes(self) -> list[Section]:
        return [
            *self._commits(allowances.COMMITS_FOR_CHANGES),
            *self._churn(),
            *self._quote_openings(self._documents(_CHANGES)[:1], allowances.CHANGE_LOG),
        ]

    def _next_steps(self) -> list[Section]:
        tasks = [
            f"{task['title']} ({task['outcome']}; {task['path']}) {' '.join(task['open'])}"
            for task in self._facts["tasks"]
        ]
        plans = self._documents(_PLANS)[:1] + self._documents(_CHANGES)[:1]
        title = "Earlier tasks, with what they left open"
        return [
            self._todos(allowances.TODOS_FOR_NEXT_STEPS),
            self._listing(title, tasks, allowances.EARLIER_TASKS),
            *self._commits(allowances.COMMITS_FOR_NEXT_STEPS),
            *self._quote_openings(plans, allowances.PLANS),
        ]

    def _further_reading(self) -> list[Section]:
        rows = [f"{path}: {outlines.title(self._index, path)}" for path in self._facts["documents"]]
        return [self._listing("Documents", rows, allowances.DOCUMENT_TITLES)]

    def _dependencies(self) -> list[Section]:
        declared = self._facts["dependencies"]
        if not declared:
            return []
        rows = [f"{path}: {listed(names, _MOST_DEPENDENCIES)}" for path, names in declared.items()]
        packages = [
            re.split(r"[\s<>=!~\[]", with_version)[0]
            for names in declared.values()
            for with_version in names[:_MOST_DEPENDENCIES]
        ]
        for package in dict.fromkeys(packages):
            importers = self._importers_of(package)
            if importers:
                rows.append(f"{package} is imported by {listed(importers, 2)}")
        return [self._listing("Dependencies", rows, allowances.DEPENDENCIES)]

    def _importers_of(self, package: str) -> list[str]:
        return [
            path
            for path in self._leading[:_SEARCHED_FOR_IMPORTS]
            if any(package in written for written in self._index.written_imports(path))
        ]

    def _commits(self, allowance: Allowance) -> list[Section]:
        history = self._facts["history"]
        if history is None:
            return []
        title = f"The latest commits ({history['recent']:,} in the last {history['days']} days)"
        return [self._listing(title, map(" ".join, history["commits"]), allowance)]

    def _churn(self) -> list[Section]:
        history = self._facts["history"]
        if history is None:
            return []
        rows = [f"Taken back: {' '.join(commit)}" for commit in history["reverts"]]
        for path, changes in history["hot"]:
            rows.append(f"{path} changed in {changes} of {history['hot_among']} commits")
        return [self._listing("Reverts and hot spots", rows, allowances.CHURN)] if rows else []

    def _todos(self, allowance: Allowance) -> Section:
        rows = [f"{place} {text}" for place, text in self._facts["todos"]["first"]]
        return self._listing("TODO comments", rows, allowance)

    def _variables(self) -> list[Section]:
        variables = self._facts["variables"]
        if not variables:
            return []
        rows = [f"{name} ({path})" for name, path in variables.items()]
        title = "Environment variables and settings, without values"
        return [self._listing(title, rows, allowances.VARIABLES)]

    def _files_matching(self, pattern: str) -> list[str]:
        """Returns the project's files whose paths match, outermost first."""
        paths = filter(re.compile(pattern).search, self._index.files)
        return sorted(paths, key=lambda path: path.count("/"))

    def _documents(self, pattern: str = "") -> list[str]:
        """Returns the documents whose paths match. For a whole project, only its manuals."""
        documents = self._facts["documents"]
        if self._scope.kind == PROJECT:
            documents = [path for path in documents if is_manual(path)]
        return [path for path in documents if re.search(pattern, path)]

    def _manifests(self) -> list[str]:
        """Returns the nearest manifests above the scope, or else the outermost."""
        if self._facts["dependencies"] is None:
            return []
        start = "" if self._scope.kind == PROJECT else self._scope.files[0]
        paths = manifests.manifests(self._index)
        above = [path for path in reversed(paths) if start.startswith(path[: path.rfind("/") + 1])]
        return (above or paths)[:2]

    def _room(self, allowance: Allowance) -> int:
        return self._budget * allowance.percent // 100

    def _listing(self, title: str, rows: Iterable[str], allowance: Allowance) -> Section:
        return Section(title, clipped(rows, self._room(allowance)) or NONE_FOUND, allowance.weight)

    def _quote_passages(
        self, title: str, paths: list[str], sign: todos.Sign, allowance: Allowance
    ) -> Section:
        rows = []
        room = self._room(allowance)
        unread = _PASSAGES_READ * room
        for row in todos.passages(self._index, paths, sign):
            if len(row) < room:
                rows.append(row)
                unread -= len(row)
            if unread < 0:
                break
        section = self._listing(title, rows, allowance)
        self.quoted.update(set(paths).intersection(section.text.split("\n")))
        return section

    def _quote_openings(self, paths: list[str], allowance: Allowance) -> list[Section]:
        return self._quote_files(paths, allowance, partial(outlines.opening, self._index))

    def _quote_code(self, paths: list[str], allowance: Allowance) -> list[Section]:
        return self._quote_files(paths, allowance, self._code.quote)

    def _quote_files(
        self, paths: list[str], allowance: Allowance, quote: Callable[[str, int], str]
    ) -> list[Section]:
        """Quotes each file. The first gets a double share, and what one leaves goes to the next."""
        sections = []
        left = self._room(allowance)
        for rank, path in enumerate(paths):
            to_come = len(paths) - rank
            share = 2 * left // (to_come + 1) if rank == 0 else left // to_come
            text = quote(path, share)
            sections.append(Section(path, text, allowance.weight - rank))
            left -= len(text)
        self.quoted.update(paths)
        return sections
