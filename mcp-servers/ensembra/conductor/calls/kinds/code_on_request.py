"""Adds the code that seats have named to a brief, without showing any line twice."""

from __future__ import annotations

import re

from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.sections import Section


def numbered_lines(section: Section) -> set[str]:
    return set(re.findall(r"(?m)^\d+\| .*", section.text))


def more_code(run: Run, wanted: list[str], weight: int) -> list[Section]:
    """Returns the named files and symbols, less the lines that the scan has shown already."""
    if not wanted:
        return []
    scanned = run.sections(run.state.facts["gather"]["context"])
    shown = {section.title: numbered_lines(section) for section in scanned}
    sections = []
    for section in lookups.requested_code(run, list(dict.fromkeys(wanted))):
        known = shown.get(section.title, set())
        unseen = "\n".join("..." if line in known else line for line in section.text.split("\n"))
        if unseen.strip(".\n"):
            with_single_gaps = re.sub(r"(?m)(?:^\.\.\.$\n?)+", "...\n", unseen)
            sections.append(Section(section.title, with_single_gaps, weight))
    return sections
