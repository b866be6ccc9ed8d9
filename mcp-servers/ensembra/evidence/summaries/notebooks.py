"""Turns a Jupyter notebook into its cells, without their outputs."""

from __future__ import annotations

import json
import re
from typing import Any

from ensembra.evidence.summaries.bulk import conflict_in
from ensembra.evidence.summaries.edits import Edit, shortened

_EMBEDDED_FILE = r"(?<=;base64,)[A-Za-z0-9+/=]{200,}"
_NOT_A_NOTEBOOK = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def both_sides(edit: Edit) -> tuple[list[str], list[str]] | None:
    """Returns the old and the new lines, or None if the file must be read as it is."""
    try:
        old = _lines(edit.old)
    except _NOT_A_NOTEBOOK:
        old = ["# The notebook did not parse."]
    try:
        new = _lines(edit.new)
    except _NOT_A_NOTEBOOK as error:
        if edit.is_small():
            return None
        # It may still hold code that will run once it is mended, so only long lines are cut.
        reason = conflict_in(edit.new) or error
        return [], [f"# The notebook does not parse: {reason}", *map(shortened, edit.added)]
    if old == new:
        return [], ["Only outputs or metadata changed. The source of every cell is the same."]
    return old, new


def _lines(text: str) -> list[str]:
    """Returns the cells in the percent format, without numbers, which a new cell would shift."""
    if not text:
        return []
    notebook = json.loads(text)
    if "worksheets" in notebook:  # version 3
        cells = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
    else:
        cells = notebook["cells"]
    kernel = notebook.get("metadata", {}).get("kernelspec", {}).get("name")
    lines = [f"# kernel: {kernel}"] if kernel else []
    for cell in cells:
        lines += _cell(cell)
    return "\n".join(lines).split("\n")


def _cell(cell: dict[str, Any]) -> list[str]:
    kind = cell["cell_type"]
    heading = "# %%" if kind == "code" else f"# %% [{kind}]"
    tags = cell.get("metadata", {}).get("tags")
    if tags:  # they decide which cells are skipped or given parameters
        heading += f" tags={json.dumps(tags)}"
    source = "".join(cell.get("source", cell.get("input", ""))).replace("\r\n", "\n")
    if kind == "markdown":
        source = re.sub(_EMBEDDED_FILE, "…", source)
    errors = [
        shortened(f"# The saved output is an error: {output['ename']}")
        for output in cell.get("outputs", [])
        if "ename" in output
    ]
    return [heading, source.rstrip("\n"), *errors]
