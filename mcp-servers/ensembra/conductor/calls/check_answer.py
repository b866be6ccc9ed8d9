"""Turns what a seat said into an answer: validated, with each claim about the code checked."""

from __future__ import annotations

from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json
from ensembra.transports.core.read_answer import validated


def check_answer(run: Run, schema: Json, raw: object) -> Json:
    """Returns the answer's body with what code found out about it, or raises `InvalidAnswer`."""
    body = validated(raw, schema)
    if body.get("findings"):
        from ensembra.conductor.calls.locate_findings import located  # here, as few answers need it

        body["findings"] = located(run, body["findings"])
    if body.get("reuse_analysis", {}).get("candidates"):
        lookups.locate_candidates(run, body["reuse_analysis"]["candidates"])
    return body
