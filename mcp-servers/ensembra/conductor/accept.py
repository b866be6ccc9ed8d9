"""Turns what a seat said into an answer: validated, with each claim about the code checked."""

from __future__ import annotations

from typing import Any

from ensembra.conductor import gather, measure
from ensembra.conductor.run import Run
from ensembra.errors import InvalidAnswer
from ensembra.pipeline import answers, findings
from ensembra.pipeline.steps import Call, Json


def accepted(run: Run, call: Call, schema: Json, raw: Any) -> Json:
    body = answers.validated(raw, schema)
    if call.kind == "final" and body["verdict"] == "rework" and not _has_grounds(body):
        raise InvalidAnswer(
            "answer.verdict is rework, which needs a high or critical finding, an unmet criterion or an upheld "
            "dispute. Lesser findings go with pass."
        )
    if body.get("findings"):
        body["findings"] = measure.located(run, body["findings"])
    candidates = body.get("reuse_analysis", {}).get("candidates")
    for candidate, place in zip(candidates or (), gather.definitions(run, candidates) if candidates else ()):
        candidate["found"] = place
    return body


def _has_grounds(body: Json) -> bool:
    return (
        any(map(findings.is_grave, body["findings"]))
        or any(mark["status"] == "unmet" for mark in body.get("criteria", ()))
        or any(ruling["ruling"] == "upheld" for ruling in body.get("rulings", ()))
    )
