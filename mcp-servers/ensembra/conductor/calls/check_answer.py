"""Turns what a seat said into an answer: validated, with each claim about the code checked."""

from __future__ import annotations

import json

from ensembra.cancel import Cancel
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.errors import InvalidAnswer
from ensembra.json_schema import Json, conform

MAX_ANSWER = 100_000


def check_answer(run: Run, schema: Json, cancel: Cancel, raw: object) -> Json:
    """Returns the answer's body with what code found out about it, or raises `InvalidAnswer`."""
    body = validated(raw, schema)
    if body.get("findings"):
        from ensembra.conductor.calls.locate_findings import located  # here, as few answers need it

        body["findings"] = located(run, body["findings"])
    claims = [*body.get("findings", ()), *body.get("criteria", ())]
    with_probes = [claim for claim in claims if isinstance(claim, dict) and "probe" in claim]
    if with_probes:
        from ensembra.conductor.measure import probing  # here, as few answers need it

        results = probing.run_probes(run, [claim["probe"] for claim in with_probes], cancel)
        for claim, result in zip(with_probes, results):
            claim["probed"] = result
    if body.get("reuse_analysis", {}).get("candidates"):
        lookups.locate_candidates(run, body["reuse_analysis"]["candidates"])
    return body


def validated(raw: object, schema: Json) -> Json:
    """Returns the answer, which may be an object, or JSON text with or without a code fence."""
    if isinstance(raw, str):
        bare = raw.strip().removeprefix("```json").removeprefix("```").removesuffix("```")
        try:
            raw = json.loads(bare)
        except (ValueError, RecursionError) as error:
            raise InvalidAnswer(f"answer is not JSON: {error}.") from None
    body: Json = conform(raw, schema)
    if len(json.dumps(body, ensure_ascii=False)) > MAX_ANSWER:
        raise InvalidAnswer(f"answer is longer than {MAX_ANSWER:,} characters.")
    return body
