"""The project's code in a brief from before any edit: the scan's, and what seats have named."""

from __future__ import annotations

import re

from ensembra.conductor.calls.kinds.kind import named_files
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.steps import Call
from ensembra.scan.code.excerpts import clipped
from ensembra.scan.context import for_request
from ensembra.sections import Section

_ITEM_CHARACTERS = 700
# What each role's own question needs from the scan, beside the likeliest code.
_ITEMS_OF_A_ROLE = {
    "planner": (),
    "architect": (for_request.CALL_GRAPH.title, for_request.REUSABLE.title),
    "developer": (for_request.DEPENDENCIES.title, for_request.REUSABLE.title),
    "security": (for_request.DATA_FLOW.title, for_request.KEYS.title),
    "qa": (for_request.TESTS.title,),
    "devils-advocate": (for_request.HISTORY.title,),
    "orchestrator": (for_request.TESTS.title,),
}


def scanned_code(run: Run, call: Call) -> list[Section]:
    """Returns the files that the request names, and what the scan found for it."""
    return named_files(run, call) + _from_the_scan(run, call)


def gets_short_context(run: Run, call: Call) -> bool:
    """Returns whether the seat is one of a team, and can open whatever else it needs."""
    state = run.state
    plans_alone = call.kind == "plan" and not consensus.proposals(state)
    can_open_files = call in state.visit.tickets
    return can_open_files and not plans_alone and "short_context" in state.facts["gather"]


def _from_the_scan(run: Run, call: Call) -> list[Section]:
    gathered = run.state.facts["gather"]
    whole = run.sections(gathered["context"])
    if not gets_short_context(run, call):
        return whole
    wanted = _ITEMS_OF_A_ROLE.get(call.role, (for_request.STRUCTURE,))
    items = [
        item._replace(text=clipped(item.text.split("\n"), _ITEM_CHARACTERS))
        for item in whole
        if item.title in wanted and item.text != for_request.NONE_FOUND
    ]
    # The project's own rules bind the plan, so whoever writes it gets them whole.
    if call.kind == "plan":
        items += [item for item in whole if item.title == for_request.CONVENTIONS]
    return run.sections(gathered["short_context"]) + items


def numbered_lines(section: Section) -> set[str]:
    return set(re.findall(r"(?m)^\d+\| .*", section.text))


def more_code(run: Run, call: Call, wanted: list[str], weight: int) -> list[Section]:
    """Returns the named files and symbols, less the lines that the scan has shown already."""
    if not wanted:
        return []
    scanned = _from_the_scan(run, call)
    shown = {section.title: numbered_lines(section) for section in scanned}
    sections = []
    for section in lookups.requested_code(run, list(dict.fromkeys(wanted))):
        known = shown.get(section.title, set())
        unseen = "\n".join("..." if line in known else line for line in section.text.split("\n"))
        if unseen.strip(".\n"):
            with_single_gaps = re.sub(r"(?m)(?:^\.\.\.$\n?)+", "...\n", unseen)
            sections.append(Section(section.title, with_single_gaps, weight))
    return sections
