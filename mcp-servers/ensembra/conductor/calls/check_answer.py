"""Turns what a seat said into an answer: validated, with each claim about the code checked."""

from __future__ import annotations

from typing import Any

from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import gather
from ensembra.conductor.measure import measure
from ensembra.json_schema import Json
from ensembra.pipeline import schemas
from ensembra.pipeline.model.steps import Call


def accepted(run: Run, call: Call, schema: Json, raw: Any) -> Json:
    body = schemas.validated(raw, schema)
    if body.get("findings"):
        body["findings"] = measure.located(run, body["findings"])
    candidates = body.get("reuse_analysis", {}).get("candidates")
    for candidate, place in zip(
        candidates or (), gather.definitions(run, candidates) if candidates else ()
    ):
        candidate["found"] = place
    return body
