"""What a project is: its layout, languages, entry points, tests and written conventions."""

from __future__ import annotations

import re
from collections import Counter

from ensembra.ecosystems import ECOSYSTEMS, usual_commands
from ensembra.languages import language_of
from ensembra.redact import redact
from ensembra.scan.code.excerpts import clipped, glimpse, listed
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import rules
from ensembra.scan.project.commands import project_files
from ensembra.scan.project.manifests import json_object

# How many of each the summary shows.
_LANGUAGES = 6
_ENTRY_POINTS = 8
_TOP_FILES = 16
_TOP_FOLDERS = 8
_INNER_FOLDERS = 10
_DEEPEST_FOLDER = 7

_ENTRY_FILE = re.compile(
    r"(?:^|/)(?:__main__|[mM]ain|Program|manage|[wa]sgi)\.\w+$"
    r"|^(?:src/)?(?:index|app|server|cli|lib)\."
)
_PYTHON_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
_CONSOLE_SCRIPT = r"(?m)^[ \t]{0,20}[\"']?[\w-]+ ?= ?[\"']?(\w+\.[\w.]+:\w+)"

_GUIDE = r"(?i)(?:\.github/|docs/)?(?:readme|contributing)\b[^/]*$"
_DECISION_RECORD = re.compile(r"(?i)(?:^|/)(?:adrs?|decisions)/|(?:^|/)adr[-_]?\d")
_GUIDES = 2
_DECISION_RECORDS = 20
# These are in characters.
_LONGEST_GUIDE = 600
_LONGEST_GIST = 240
_SHORTEST_OPENING = 60  # so little of a document says nothing
_OPENING_SEARCHED = 20_000
_PUNCTUATION = 10  # room for what stands around a document's path and opening
_BETWEEN_BLOCKS = "\n\n"


def summary(index: Index) -> list[str]:
    """Returns a few labelled lines that describe the whole project."""
    sources = index.paths(exclusions.SOURCE)
    tests = index.paths(exclusions.TEST)
    languages = Counter(language.name for language in map(language_of, sources) if language)
    folders = _folder_sizes(list(index.files), sources)
    rows = {
        "Files": (
            f"{len(index.files):,} read, of which {len(sources):,} are source "
            f"and {len(tests):,} are tests"
        ),
        "Languages": ", ".join(
            f"{name} ({count:,})" for name, count in languages.most_common(_LANGUAGES)
        ),
        "Entry points, by name or manifest": listed(entry_points(index), _ENTRY_POINTS),
        "How to test, by the files present": "; ".join(test_commands(index)),
        "Folders": ", ".join(f"{folder}/ ({folders[folder]:,})" for folder in sorted(folders)),
        "At the top": listed([path for path in index.files if "/" not in path], _TOP_FILES),
    }
    return [f"{label}: {text}" for label, text in rows.items() if text]


def _folder_sizes(paths: list[str], sources: list[str]) -> dict[str, int]:
    """Returns the largest top folders, and those at the first depth where the source branches."""
    top = Counter(path.partition("/")[0] for path in paths if "/" in path)
    sizes = dict(top.most_common(_TOP_FOLDERS))
    for depth in range(2, _DEEPEST_FOLDER + 1):
        split_paths = (path.split("/") for path in sources)
        inner = Counter("/".join(parts[:depth]) for parts in split_paths if len(parts) > depth)
        if len(inner) > 1:
            sizes.update(inner.most_common(_INNER_FOLDERS))
            break
    return sizes


def entry_points(index: Index) -> list[str]:
    """Returns those that a manifest declares, and then the files that are named like one."""
    packaging = "".join(map(index.text, _PYTHON_PACKAGING))
    declared = _node_entry_points(index) + re.findall(_CONSOLE_SCRIPT, packaging)
    named = [path for path in index.paths(exclusions.SOURCE) if _ENTRY_FILE.search(path)]
    named.sort(key=lambda path: path.count("/"))
    return list(dict.fromkeys([*map(glimpse, declared), *named]))


def _node_entry_points(index: Index) -> list[str]:
    package = json_object(index.text("package.json"))
    bin_field = package.get("bin")
    programs = list(bin_field.values()) if isinstance(bin_field, dict) else [bin_field]
    return [path for path in (package.get("main"), *programs) if isinstance(path, str)]


def test_commands(index: Index) -> list[str]:
    """Returns guesses at how the project is tested, to show to a reader. None is run."""
    return usual_commands(project_files(index), "hint") or _hints_from_test_files(index)


def _hints_from_test_files(index: Index) -> list[str]:
    hints = {row.test_ending: row.fallback_hint for row in ECOSYSTEMS if row.test_ending}
    endings = dict.fromkeys(path[path.rfind(".") :] for path in index.paths(exclusions.TEST))
    return [hints[ending] for ending in endings if ending in hints]


def conventions(index: Index, near: list[str], budget: int) -> str:
    """Returns what the project's documents ask of a change to the files in `near`.

    The rules for assistants come first, then decision records, then the start of the README.
    """
    decisions = _decisions(index, near, budget // 3)
    budget -= len(decisions)
    ruled = _openings(index, rules.files(index, near), budget, longest=budget)
    budget -= sum(map(_room_taken, ruled))
    guides = _openings(index, _guides(index), budget, longest=_LONGEST_GUIDE)
    return _BETWEEN_BLOCKS.join(filter(None, [*ruled, decisions, *guides]))


def _guides(index: Index) -> list[str]:
    guides = [path for path in index.paths(exclusions.DOC) if re.match(_GUIDE, path)]
    guides.sort(key=lambda path: "readme" not in path.lower())
    return guides[:_GUIDES]


def _decisions(index: Index, near: list[str], budget: int) -> str:
    """Returns a line for each decision record that fits, with those in `near` first."""
    records = [path for path in index.paths(exclusions.DOC) if _DECISION_RECORD.search(path)]
    records.sort(key=lambda path: path not in near)
    rows = (f"{path}: {_gist(index.text(path))}" for path in records[:_DECISION_RECORDS])
    return clipped(rows, budget)


def _gist(record: str) -> str:
    """Returns a decision record's title and its decision, in one line."""
    title, _, body = record.strip().partition("\n")
    decision = re.search(r"(?im)^#{1,4} decision(?: outcome)? *\n([^#]+)", body)
    return glimpse(f"{title.strip('# ')}. {decision[1] if decision else body}", _LONGEST_GIST)


def _openings(index: Index, paths: list[str], budget: int, longest: int) -> list[str]:
    """Returns the start of each document under its path. What one leaves goes to the next."""
    blocks = []
    for position, path in enumerate(paths):
        even_share = budget // (len(paths) - position)
        room = min(longest, even_share) - len(path) - _PUNCTUATION
        if room > _SHORTEST_OPENING:
            block = f"{path}:\n{_opening(index.text(path), room)}"
            blocks.append(block)
            budget -= _room_taken(block)
    return blocks


def _room_taken(block: str) -> int:
    return len(block) + len(_BETWEEN_BLOCKS)


def _opening(text: str, room: int) -> str:
    rows = filter(_has_words, text[:_OPENING_SEARCHED].split("\n"))
    shown = redact("\n".join(rows))
    if len(shown) <= room:
        return shown
    return shown[:room].rsplit(None, 1)[0] + " …"


def _has_words(row: str) -> bool:
    """Returns False for a blank line, a heading's underline, a badge or a picture."""
    return bool(row.strip(" =-")) and not row.lstrip().startswith(("[![", "<img"))
