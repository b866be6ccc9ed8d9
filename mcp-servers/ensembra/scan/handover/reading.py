"""What a seat reads to write each part of a handover. Sizes are percentages of the scan's budget."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from ensembra.json_schema import Json
from ensembra.scan.code.excerpts import clipped, listed
from ensembra.scan.context import outlines as sketches
from ensembra.scan.handover import facts as wide
from ensembra.scan.handover import todos
from ensembra.scan.handover.components import Parts, is_aside
from ensembra.scan.handover.scope import PROJECT, Scope
from ensembra.scan.index.index import Index
from ensembra.scan.project import manifests, overview
from ensembra.sections import Section
from ensembra.text import counted

_SET_UP = r"(?i)contributing|develop|hacking|install|getting.started|quickstart|setup"
_CHANGES = r"(?i)(?:^|/)(?:change(?:s|log)|history|news|releases?)\.\w+$"
_PLANS = r"(?i)(?:^|/)(?:todo|roadmap|backlog|known.issues)[^/]*$"
_AUTOMATION = r"^\.github/workflows/|^\.gitlab-ci|^\.ci/[^/]*$|^(?:Dockerfile|Makefile|justfile|Procfile|tox\.ini)$"
_FOLDER_INDEX = r"__init__\.py|index\.[jt]sx?|(?:mod|lib)\.rs|doc\.go"
_FIXTURES = r"(?:^|/)(?:conftest\.py|pytest\.ini|(?:jest|vitest)\.(?:config|setup)\.\w+|(?:spec|test)_helper\.rb)$"


class Material:
    def __init__(self, index: Index, scope: Scope, parts: Parts, facts: Json, budget: int) -> None:
        self._index, self._scope, self._parts, self._facts, self._budget = (
            index,
            scope,
            parts,
            facts,
            budget,
        )
        self._leading = wide.leading(scope, parts)
        self.quoted: set[str] = set()  # the files of which some seat sees the text

    def shared(self) -> list[Section]:
        size, scope = self._facts["size"], self._scope
        covers = (
            "the whole project" if scope.kind == PROJECT else f"only the {scope.kind} {scope.name}"
        )
        about = f"The handover covers {covers}: {counted(size['files'], 'source file')}, {size['lines']:,} lines."
        readme = [path for path in self._facts["documents"] if "readme" in path.lower()][:1]
        outlines = (sketches.outline(self._index, path) for path in self._leading[:30])
        return [
            Section("Scope", about),
            *self._rows("Project structure", overview.summary(self._index), 5, 95),
            *self._openings(readme, 9, 90),
            *self._rows("The main files, with what they define", outlines, 12, 85),
        ]

    def of(self, topic: str) -> list[Section]:
        return {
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
        }[topic]()

    def _purpose(self) -> list[Section]:
        guides = [path for path in self._documents("") if not re.search(f"{_CHANGES}|readme", path)]
        guides.sort(
            key=lambda path: (
                not re.search(r"(?i)claude|agents|design|index|overview|intro|concept", path)
            )
        )
        return [*self._openings(guides[:2], 20, 70), *self._code(self._leading[:2], 18, 50)]

    def _architecture(self) -> list[Section]:
        parts, arrows = self._facts["graph"]["parts"], self._facts["graph"]["arrows"]
        rows = (
            f"{parts[start][0]} imports {parts[end][0]} (in {counted(n, 'file')})"
            for start, end, n in arrows
        )
        folders = [name for name, files, _ in parts if files > 1]
        starts = [path for path in self._facts["entry_points"] if path in self._leading][:2]
        # An entry point is often a few lines that pass on to the real one.
        passed_to = [
            to
            for path in starts
            if self._parts.lines(path) < 20
            for to in self._parts.imports[path][:1]
        ]
        entries = list(dict.fromkeys(starts + passed_to))[::-1]
        return [
            *self._rows("The imports that the diagram will show", rows, 5, 92),
            *self._rows("What each folder holds", map(self._folder, folders), 12, 91)
            * bool(folders),
            *self._code(entries, 12, 75),
            *self._code(
                [path for path in self._leading if path not in entries][:6],
                46 if folders else 54,
                80,
            ),
        ]

    def _folder(self, folder: str) -> str:
        """What its own index says, and its central files."""
        inside = [path for path in self._leading if path.startswith(folder)]
        own = [path for path in inside if re.fullmatch(_FOLDER_INDEX, path[len(folder) :])]
        names = listed([path[len(folder) :] for path in inside if path not in own], 6)
        return f"{sketches.outline(self._index, own[0]) if own else folder} Files: {names}"

    def _further_reading(self) -> list[Section]:
        rows = (f"{path}: {sketches.title(self._index, path)}" for path in self._facts["documents"])
        return self._rows("Documents", rows, 6, 88)

    def _build_and_run(self) -> list[Section]:
        rows = (f"{name} ({path}): {how}" for name, path, how in self._facts["commands"])
        guides = self._documents(f"{_SET_UP}|readme")[:4]
        shown = (
            f"{path}: {row}" for path in guides for row in sketches.shell_lines(self._index, path)
        )
        return [
            *self._rows("Declared commands", rows, 5, 92),
            *self._rows("Commands that documents show", shown, 5, 90),
            *self._openings(self._manifests(), 18, 88),
            *self._openings(self._documents(_SET_UP)[:2], 10, 70),
            *self._openings(self._matching(_AUTOMATION)[:3], 8, 60),
            *self._variables(),
        ]

    def _security(self) -> list[Section]:
        index, signs = (
            self._index,
            ("secret", "password", "auth", "token", "permission", "trust", "escape", "sign"),
        )
        letters = [letter for letter in map(index.lexicon.letter, signs) if letter]
        paths = sorted(
            self._leading,
            key=lambda path: -sum(min(5, index.files[path].code.count(c)) for c in letters),
        )
        return [
            *self._rows(
                "Where secrets are", (": ".join(row) for row in self._facts["secrets"]), 5, 95
            ),
            *self._variables(),
            *self._openings(self._documents("(?i)security")[:1], 10, 70),
            *self._passages(
                "Code that guards something, or needs guarding", paths, todos.GUARD, 48, 80
            ),
        ]

    def _tests(self) -> list[Section]:
        tests, index = self._facts["tests"], self._index
        if tests is None:
            return []
        fixtures = [path for path in self._matching(_FIXTURES) if not is_aside(path)][:2]
        samples = [path for path in tests if path not in fixtures][:2]
        places = [*self._manifests(), *self._matching(_AUTOMATION)[:6]]
        mentions = re.compile(r"(?i)pytest|jest|mocha|\btests?\b")
        return [
            *self._rows(f"Test files ({len(tests):,})", tests, 10, 92),
            *self._rows(
                "How tests are set up to run", todos.passages(index, places, mentions), 14, 90
            ),
            *self._openings(fixtures, 20, 80),
            *self._openings(samples, 18, 70),
        ]

    def _pitfalls(self) -> list[Section]:
        return [
            *self._passages("Warnings in the code", self._leading, todos.WARNING, 30, 85),
            *self._churn(),
            *self._rows("Files that import each other", self._parts.cycles()[:6], 2, 60),
            *self._todos(5),
            *self._code(self._leading[:4], 32, 70),
        ]

    def _recent_changes(self) -> list[Section]:
        return [
            *self._commits(12),
            *self._churn(),
            *self._openings(self._documents(_CHANGES)[:1], 8, 75),
        ]

    def _next_steps(self) -> list[Section]:
        rows = (
            f"{t['title']} ({t['outcome']}; {t['path']}) {' '.join(t['open'])}"
            for t in self._facts["tasks"]
        )
        return [
            *self._todos(10),
            *self._rows("Earlier tasks, with what they left open", rows, 8, 88),
            *self._commits(4),
            *self._openings(self._documents(_PLANS)[:1] + self._documents(_CHANGES)[:1], 8, 72),
        ]

    def _dependencies(self) -> list[Section]:
        declared = (self._facts["dependencies"] or {}).items()
        users = {
            name: [
                path
                for path in self._leading[:200]
                if any(name in w for w in self._index.written_imports(path))
            ]
            for _, names in declared
            for name in (re.split(r"[\s<>=!~\[]", name)[0] for name in names[:40])
        }
        rows = [f"{path}: {listed(names, 40)}" for path, names in declared]
        rows += [
            f"{name} is imported by {listed(paths, 2)}" for name, paths in users.items() if paths
        ]
        return self._rows("Dependencies", rows, 8, 80) if rows else []

    def _commits(self, percent: int) -> list[Section]:
        past = self._facts["history"]
        if past is None:
            return []
        title = f"The latest commits ({past['recent']:,} in the last {wide.DAYS} days)"
        return self._rows(title, map(" ".join, past["commits"]), percent, 86)

    def _churn(self) -> list[Section]:
        past = self._facts["history"] or {}
        rows = [f"Taken back: {' '.join(commit)}" for commit in past.get("reverts", ())]
        rows += [
            f"{path} changed in {count} of {past['hot_among']} commits"
            for path, count in past.get("hot", ())
        ]
        return self._rows("Reverts and hot spots", rows, 4, 84) if rows else []

    def _todos(self, percent: int) -> list[Section]:
        return self._rows(
            "TODO comments", map(" ".join, self._facts["todos"]["first"]), percent, 82
        )

    def _variables(self) -> list[Section]:
        rows = (f"{name} ({path})" for name, path in (self._facts["variables"] or {}).items())
        return (
            self._rows("Environment variables and settings, without values", rows, 4, 78)
            if self._facts["variables"]
            else []
        )

    def _rows(self, title: str, rows: Iterable[str], percent: int, weight: int) -> list[Section]:
        return [
            Section(
                title, clipped(rows, self._budget * percent // 100) or "None was found.", weight
            )
        ]

    def _passages(
        self, title: str, paths: list[str], sign: re.Pattern[str], percent: int, w: int
    ) -> list[Section]:
        sections = self._rows(title, todos.passages(self._index, paths, sign), percent, w)
        self.quoted.update(set(paths).intersection(sections[0].text.split("\n")))
        return sections

    def _matching(self, pattern: str) -> list[str]:
        return sorted(
            filter(re.compile(pattern).search, self._index.files), key=lambda path: path.count("/")
        )

    def _documents(self, pattern: str) -> list[str]:
        usable = (
            p for p in self._facts["documents"] if self._scope.kind != PROJECT or wide.is_manual(p)
        )
        return [path for path in usable if re.search(pattern, path)]

    def _manifests(self) -> list[str]:
        """The nearest above the scope."""
        start = "" if self._scope.kind == PROJECT else self._scope.files[0]
        found = [] if self._facts["dependencies"] is None else manifests.manifests(self._index)
        return [path for path in found[::-1] if start.startswith(path[: path.rfind("/") + 1])][
            :2
        ] or found[:2]

    def _openings(self, paths: list[str], percent: int, weight: int) -> list[Section]:
        return self._files(
            paths, percent, weight, lambda path, room: sketches.opening(self._index, path, room)
        )

    def _code(self, paths: list[str], percent: int, weight: int) -> list[Section]:
        ranking = self._scope.ranking
        return self._files(
            paths,
            percent,
            weight,
            lambda path, room: sketches.code(self._index, ranking, path, room),
        )

    def _files(
        self, paths: list[str], percent: int, weight: int, quote: Callable[[str, int], str]
    ) -> list[Section]:
        """The first gets a double share, and what one leaves goes to the next."""
        sections, left = [], self._budget * percent // 100
        for rank, path in enumerate(paths):
            rest = len(paths) - rank
            sections.append(
                Section(
                    path,
                    quote(path, left // rest if rank else 2 * left // (rest + 1)),
                    weight - rank,
                )
            )
            left -= len(sections[-1].text)
        self.quoted.update(paths)
        return sections
