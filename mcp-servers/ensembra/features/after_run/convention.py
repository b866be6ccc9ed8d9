"""Words a commit's subject in the way that the project's history and rules show."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History

_COMMITS_READ = 60
_FEWEST_COMMITS = 3
_USUAL_SHARE = 0.6
_TYPES = {"feature": "feat", "bugfix": "fix", "refactor": "refactor"}
_GITMOJI = r"(?:[\u2190-\u2bff\U0001f300-\U0001faff]\ufe0f?|(:\w+:)) "
_EMOJI = {"feature": "✨", "bugfix": "🐛", "refactor": "♻️"}
_EMOJI_CODES = {"feature": ":sparkles:", "bugfix": ":bug:", "refactor": ":recycle:"}
_CONVENTIONAL = r"(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]+\))?!?: "
_AREA = r"[\w./-]+(?:, ?[\w./-]+)*: |\[[\w ./-]+\] "
_TICKET = r"[A-Z][A-Z0-9]{1,9}-\d+"
_TICKET_FIRST = rf"(\[?){_TICKET}(\]?:? )"
_RULES = ("CLAUDE.md", "AGENTS.md", "CONTRIBUTING.md", ".github/CONTRIBUTING.md", "package.json")
_ASKS_FOR_CONVENTIONAL = r"(?i)conventional[ -]?commits?|config-conventional"


def subject(root: str, title: str, preset: str, paths: Sequence[str], branch: str) -> str:
    """Returns the title as this project would write it, for a commit of those files."""
    history = History(root)
    subjects = _subjects(history)
    if re.match(_CONVENTIONAL, title):
        return title
    if _is_usual(_CONVENTIONAL, subjects) or _is_asked_for(root):
        subjects = [each for each in subjects if re.match(_CONVENTIONAL, each)] or ["fix: a"] * 3
        prefix = f"{_TYPES.get(preset, 'chore')}{_scope(history, subjects, paths)}: "
    elif _is_usual(_TICKET_FIRST, subjects):
        prefix = _ticket(subjects, branch)
    elif _is_usual(_GITMOJI, subjects):
        has_codes = _is_usual(":", subjects)
        emoji = _EMOJI_CODES.get(preset, ":wrench:") if has_codes else _EMOJI.get(preset, "🔧")
        prefix = f"{emoji} "
        if _is_usual(_GITMOJI + _CONVENTIONAL, subjects):
            prefix += f"{_TYPES.get(preset, 'chore')}: "
    elif _is_usual(_AREA, subjects):
        # Another commit's type or ticket is no area.
        others = f"{_CONVENTIONAL}|{_TICKET_FIRST}"
        areas = [each for each in _subjects(history, paths) if not re.match(others, each)]
        prefix = _commonest(_AREA, areas, 0)
    else:
        prefix = ""
    # Many projects begin in lower case after a prefix, and with a capital without one.
    any_prefix = f"^(?:{_CONVENTIONAL}|{_TICKET_FIRST}|{_GITMOJI}|{_AREA})"
    alike = [each for each in subjects if bool(re.match(any_prefix, each)) == bool(prefix)]
    texts = [re.sub(any_prefix, "", each) for each in alike or subjects]
    # Only an ordinary word changes its case, and not a name such as `HTTPServer` or `I/O`.
    if _is_usual(r"[a-z]", texts) and re.match(r"(?:[A-Z][a-z]+|A)(?![\w/.])", title):
        title = title[0].lower() + title[1:]
    ending = "." if _is_usual(r".*\w\.$", texts) and not title.endswith(".") else ""
    return f"{prefix}{title}{ending}"


def _subjects(history: History, paths: Sequence[str] = ()) -> list[str]:
    """Returns the subjects of people's latest commits, or of those that touched these files."""
    files = paths[:_COMMITS_READ]
    log = history.ask("log", f"-{_COMMITS_READ}", "--no-merges", "--format=%an%x00%s", "--", *files)
    rows = [line.partition("\0") for line in (log or "").split("\n") if line]
    return [text for author, _, text in rows if not author.endswith("[bot]")]


def _is_usual(pattern: str, subjects: list[str]) -> bool:
    matching = sum(1 for each in subjects if re.match(pattern, each))
    return len(subjects) >= _FEWEST_COMMITS and matching >= _USUAL_SHARE * len(subjects)


def _is_asked_for(root: str) -> bool:
    has_linter = any("commitlint" in name for name in os.listdir(root))
    texts = (working_files.read_text(root, name) for name in _RULES)
    return has_linter or any(re.search(_ASKS_FOR_CONVENTIONAL, text) for text in texts)


def _commonest(pattern: str, subjects: list[str], group: int) -> str:
    matches = filter(None, (re.match(pattern, each) for each in subjects))
    counts = Counter(match[group] for match in matches if match[group])
    return counts.most_common(1)[0][0] if counts else ""


def _scope(history: History, subjects: list[str], paths: Sequence[str]) -> str:
    if not _is_usual(r"\w+\(", subjects):
        return ""
    return _commonest(_CONVENTIONAL, _subjects(history, paths), 1)


def _ticket(subjects: list[str], branch: str) -> str:
    """Returns the branch's ticket in the usual brackets. An earlier commit's would be wrong."""
    named = re.search(_TICKET, branch)
    if named is None:
        return ""
    shapes = [re.sub(_TICKET, "#", each, count=1) for each in subjects]
    return _commonest(r"\[?#\]?:? ", shapes, 0).replace("#", named[0])
