"""Turns what a seat said into an answer: validated, with each claim about the code checked."""

from __future__ import annotations

from typing import Any

from ensembra.conductor import gather, measure
from ensembra.conductor.run import Run
from ensembra.pipeline import answers
from ensembra.pipeline.steps import Call, Json


def accepted(run: Run, call: Call, schema: Json, raw: Any) -> Json:
    body = answers.validated(raw, schema)
    if body.get("findings"):
        body["findings"] = measure.located(run, body["findings"])
    candidates = body.get("reuse_analysis", {}).get("candidates")
    for candidate, place in zip(candidates or (), gather.definitions(run, candidates) if candidates else ()):
        candidate["found"] = place
    return body
