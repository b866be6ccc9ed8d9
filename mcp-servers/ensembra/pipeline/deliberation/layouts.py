"""Reads a plan's files, steps and criteria out of Markdown, however its author laid it out."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ensembra.pipeline.model.records import Step
from ensembra.text import with_code_marked

Part = Literal["files", "steps", "criteria", "limits", "other"]

# What a heading calls each part. The first that matches its opening words counts.
_HEADINGS: dict[Part, str] = {
    "limits": r"left out|out of scope|non-goals?|not included",
    "criteria": r"criteria|definition of done|done when|verification",
    "files": r"\bfiles?\b",
    "steps": r"steps\b|tasks\b|^implementation(?: plan)?$|^(?:proposed )?changes$",
}
_OPENING_WORDS = 3
_LABEL_LEVEL = 7  # a line such as `**Files:**` ranks below every heading
_ITEM = r" {0,3}(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(\S.*)"
_HEADING = r"(#{1,6})\s+(.*)"
_LABEL = r"(?:\*\*|__)([^*_]{1,40}?):?(?:\*\*|__):?\s*$|([A-Z][\w ]{1,40}):\s*$"
_BARE_LABELS = ("files", "steps", "criteria", "acceptance criteria")
_STEP_HEADING = r"(?i)(?:\[M\d+\] )?(?:task|step) \d+\b"
_TASK_HEADING = r"(?i)(?:\[M\d+\] )?task \d+\b"
_NUMBERED = r"(?:\[M\d+\] )?\d+[.)] "
_PHASE = r"(?i)(?:phase|milestone) \d+\b"
_STEP_FILES = r"(?i)\(files?: ([^\n]{1,4000})\)\.?$"
_VERB = r"(?i)^\**(?:create|modify|update|edit|delete|remove|add|new|test)\**:\**\s+"
_PATH = r"[^\s`*:]*[./][^\s`*:]*|[A-Z]\w*file|[A-Z]{4,}"
_LONGEST_ENTRY = 400


class Layout(NamedTuple):
    files: list[str]
    steps: list[Step]
    criteria: list[str]
    limits: list[str]  # what it knowingly leaves out
    ticked: list[str]  # the first line of each step whose box is ticked


class _Section(NamedTuple):
    level: int
    part: Part
    step: Step | None  # the step that its heading names


def read(text: str) -> Layout:
    lists: dict[Part, list[str]] = {part: [] for part in (*_HEADINGS, "other")}
    headed: list[Step] = []
    ticked = []
    sections = [_Section(0, "other", None)]
    is_in_item = False
    for line in _outside_code(text):
        opened = _open_section(line, sections)
        current = lists[sections[-1].part]
        item = re.match(_ITEM, line)
        if opened:
            headed += [opened.step] if opened.step else []
            is_in_item = False
        elif item and not (is_in_item and line.startswith("  ")):
            current.append(item[1].strip())
            is_in_item = True
            _note_file(sections, item[1])
            if sections[-1].part == "steps" and "[x]" in line[: item.start(1)].lower():
                ticked.append(current[-1])
        elif line.startswith("|") and sections[-1].part == "files":
            current += [cell for cell in line.split("|") if _path_in(cell.strip())][:1]
        elif is_in_item and line[:1].isspace():
            current[-1] += " " + line.strip()
    steps = _only_tasks(headed) or [_step(action) for action in lists["steps"]]
    files = [_path_in(entry.strip()) for entry in lists["files"]]
    files += [path for step in steps for path in step["files"]]
    named = list(dict.fromkeys(filter(None, files)))
    return Layout(named, steps, lists["criteria"], lists["limits"], ticked)


def _only_tasks(headed: list[Step]) -> list[Step]:
    """Returns the tasks of a plan that begins with one. Its `Step 1` is then a part of a task."""
    tasks = [step for step in headed if re.match(_TASK_HEADING, step["action"])]
    return tasks if tasks[:1] == headed[:1] else headed


def _outside_code(text: str) -> list[str]:
    marked = with_code_marked(text.replace("\N{NO-BREAK SPACE}", " ").splitlines())
    return [line for line, is_code in marked if line.strip() and not is_code]


def _open_section(line: str, sections: list[_Section]) -> _Section | None:
    """Puts the section that this line begins, if any, in the place of those that it ends."""
    heading = re.match(_HEADING, line)
    label = re.match(_LABEL, line)
    if heading:
        level = len(heading[1])
        title = heading[2]
    elif label or line.strip().lower() in _BARE_LABELS:
        level = _LABEL_LEVEL
        title = line
    else:
        return None
    while sections[-1].level >= level:
        sections.pop()
    title = title.strip(" #*_:")
    is_numbered_step = sections[-1].part == "steps" and re.match(_NUMBERED, title)
    if heading and (is_numbered_step or re.match(_STEP_HEADING, title)):
        sections.append(_Section(level, "other", {"action": title, "files": []}))
    elif (
        heading
        and level > 1
        and re.match(_PHASE, title)
        and sections[-1].part in ("other", "steps")
    ):
        sections.append(_Section(level, "steps", None))
    else:
        sections.append(_Section(level, _part(title, level) or sections[-1].part, None))
    return sections[-1]


def _part(title: str, level: int) -> Part | None:
    opening = " ".join(title.lower().split()[:_OPENING_WORDS])
    if level == 1 and opening not in _BARE_LABELS:  # the plan's title, whatever words it has
        return None
    return next((part for part, words in _HEADINGS.items() if re.search(words, opening)), None)


def _note_file(sections: list[_Section], entry: str) -> None:
    """Gives a listed file to the step under whose heading it stands."""
    path = _path_in(entry) if sections[-1].part == "files" else ""
    for section in sections:
        if path and section.step:
            section.step["files"].append(path)


def _path_in(entry: str) -> str:
    """Returns the file that an entry such as "Modify: `a.py:1-2` (why)" names, or nothing."""
    entry = re.sub(_VERB, "", entry[:_LONGEST_ENTRY])
    quoted = re.search(r"`([^`]+)`", entry)
    name = quoted[1] if quoted else re.split(r" [-–—(]|: ", entry)[0].strip("* ")
    name = re.sub(r"(?::|#L)\d[\d,L-]*$", "", name).removeprefix("./")
    return name if re.fullmatch(_PATH, name.replace(" ", "_")) and "(" not in name[-2:] else ""


def _step(action: str) -> Step:
    named = re.search(_STEP_FILES, action)
    files = named[1].split(",") if named else []
    return {"action": action, "files": [path.strip("` ") for path in files]}
