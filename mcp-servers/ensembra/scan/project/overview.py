"""What a project is: its layout, languages, entry points, how it is tested, and what its documents ask of a change."""

from __future__ import annotations

import re
from collections import Counter

from ensembra.languages import language_of
from ensembra.redact import redact
from ensembra.scan.code.excerpts import clipped, glimpse, listed
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project.manifests import json_object

_ENTRY = re.compile(
    r"(?:^|/)(?:__main__|[mM]ain|Program|manage|[wa]sgi)\.\w+$|^(?:src/)?(?:index|app|server|cli|lib)\."
)
# A file at the top, what it must hold, and the command that this suggests.
_TESTING = (
    ("Makefile", r"(?m)^test:", "make test"),
    ("package.json", r"\"test\"\s*:\s*\"(?!echo)", "npm test"),
    ("tests/runtests.py", "", "python tests/runtests.py"),
    ("manage.py", "", "python manage.py test"),
    ("pytest.ini", "", "pytest"),
    ("conftest.py", "", "pytest"),
    ("tests/conftest.py", "", "pytest"),
    ("pyproject.toml", "pytest", "pytest"),
    ("setup.cfg", "pytest", "pytest"),
    ("tox.ini", "", "tox"),
    ("go.mod", "", "go test ./..."),
    ("Cargo.toml", "", "cargo test"),
    ("pom.xml", "", "mvn test"),
    ("build.gradle", "", "gradle test"),
    ("build.gradle.kts", "", "gradle test"),
    ("Gemfile", "rspec", "bundle exec rspec"),
    ("Rakefile", "(?i)test", "rake test"),
    ("composer.json", "phpunit", "vendor/bin/phpunit"),
    ("Package.swift", "", "swift test"),
    ("CMakeLists.txt", "enable_testing|CTest", "ctest"),
)
_RULES = (
    "CLAUDE.md",
    "AGENTS.md",
    ".claude/CLAUDE.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
)
_DECISION = re.compile(r"(?i)(?:^|/)(?:adrs?|decisions)/|(?:^|/)adr[-_]?\d")


def summary(index: Index) -> list[str]:
    sources, tests = index.paths(exclusions.SOURCE), index.paths(exclusions.TEST)
    languages = Counter(language.name for language in map(language_of, sources) if language)
    rows = {
        "Files": f"{len(index.files):,} read, of which {len(sources):,} are source and {len(tests):,} are tests",
        "Languages": ", ".join(f"{name} ({count:,})" for name, count in languages.most_common(6)),
        "Entry points, by name or manifest": listed(entry_points(index), 8),
        "How to test, by the files present": "; ".join(test_commands(index)),
        "Folders": ", ".join(
            f"{folder}/ ({count:,})" for folder, count in _folders(list(index.files), sources)
        ),
        "At the top": listed([path for path in index.files if "/" not in path], 16),
    }
    return [f"{label}: {text}" for label, text in rows.items() if text]


def _folders(paths: list[str], sources: list[str]) -> list[tuple[str, int]]:
    """The top ones, and inside whichever holds most of the source."""
    found = Counter(path.partition("/")[0] for path in paths if "/" in path).most_common(8)
    for depth in range(2, 8):
        inner = Counter(
            "/".join(parts[:depth]) for path in sources if len(parts := path.split("/")) > depth
        )
        if len(inner) > 1:
            return sorted(found + inner.most_common(10))
    return sorted(found)


def entry_points(index: Index) -> list[str]:
    package = json_object(index.text("package.json"))
    programs = package.get("bin")
    declared = [
        package.get("main"),
        *(programs.values() if isinstance(programs, dict) else [programs]),
    ]
    scripts = "".join(map(index.text, ("pyproject.toml", "setup.cfg", "setup.py")))
    declared += re.findall(r"(?m)^[ \t]{0,20}[\"']?[\w-]+ ?= ?[\"']?(\w+\.[\w.]+:\w+)", scripts)
    named = sorted(
        filter(_ENTRY.search, index.paths(exclusions.SOURCE)), key=lambda path: path.count("/")
    )
    return list(
        dict.fromkeys([*(glimpse(name) for name in declared if isinstance(name, str)), *named])
    )


def test_commands(index: Index) -> list[str]:
    """Guesses to show to a reader. Nothing here is run."""
    found = [
        how
        for path, sign, how in _TESTING
        if path in index.files and re.search(sign, index.text(path))
    ]
    by_ending = {".py": "python -m unittest, or pytest", ".cs": "dotnet test"}
    fallback = [
        by_ending[path[-3:]] for path in index.paths(exclusions.TEST) if path[-3:] in by_ending
    ]
    return list(dict.fromkeys(found or fallback))


def conventions(index: Index, near: list[str], budget: int) -> str:
    """The rules for assistants that apply to these files, then decision records, then the start of the README."""
    folders = ["", *(path[: match.end()] for path in near for match in re.finditer("/", path))]
    rules = [
        folder + name
        for folder in dict.fromkeys(folders)
        for name in _RULES
        if folder + name in index.files
    ]
    documents = index.paths(exclusions.DOC)
    guides = [
        path
        for path in documents
        if re.match(r"(?i)(?:\.github/|docs/)?(?:readme|contributing)\b[^/]*$", path)
    ]
    records = sorted(filter(_DECISION.search, documents), key=lambda path: path not in near)
    decided = clipped((f"{path}: {_gist(index.text(path))}" for path in records[:20]), budget // 3)
    blocks = []
    budget -= len(decided)
    for paths, most in (
        (rules, budget),
        (sorted(guides, key=lambda path: "readme" not in path.lower())[:2], 600),
    ):
        for number, path in enumerate(paths):
            share = min(most, budget // (len(paths) - number)) - len(path) - 10
            if share > 60:
                blocks.append(f"{path}:\n{_opening(index.text(path), share)}")
                budget -= len(blocks[-1]) + 2
    return "\n\n".join(filter(None, [*blocks[: len(rules)], decided, *blocks[len(rules) :]]))


def _opening(text: str, budget: int) -> str:
    rows = [
        row
        for row in text[:20_000].split("\n")
        if row.strip(" =-") and not row.lstrip().startswith(("[![", "<img"))
    ]
    shown = redact("\n".join(rows))
    return shown if len(shown) <= budget else shown[:budget].rsplit(None, 1)[0] + " …"


def _gist(text: str) -> str:
    """A decision record's title, and its decision."""
    title, _, rest = text.strip().partition("\n")
    decision = re.search(r"(?im)^#{1,4} decision(?: outcome)? *\n([^#]+)", rest)
    return glimpse(f"{title.strip('# ')}. {decision[1] if decision else rest}", 240)
