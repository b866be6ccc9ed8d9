"""Turns what a seat said into an answer: validated, with each claim about the code checked."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.calls.weak_seats import make_advice_of
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json
from ensembra.transports.core.read_answer import validated


def check_answer(
    run: Run, schema: Json, cancel: Cancel, raw: object, is_small: bool = False
) -> Json:
    """Returns the answer's body with what code found out about it, or raises `InvalidAnswer`.

    `is_small` says that the model is too small to be relied on.
    """
    body = validated(raw, schema)
    if is_small:
        make_advice_of(body)
    if body.get("findings"):
        from ensembra.conductor.calls.locate_findings import located  # here, as few answers need it

        body["findings"] = located(run, body["findings"])
    claims = [*body.get("findings", ()), *body.get("criteria", ())]
    with_probes = [claim for claim in claims if isinstance(claim, dict) and "probe" in claim]
    if with_probes:
        from ensembra.conductor.measure import probing  # here, as few answers need it

        probes = [claim["probe"] for claim in with_probes]
        about = [claim.get("path", "") for claim in with_probes]
        results = probing.run_probes(run, probes, cancel, about=about)
        for claim, result in zip(with_probes, results):
            claim["probed"] = result
    if body.get("reuse_analysis", {}).get("candidates"):
        lookups.locate_candidates(run, body["reuse_analysis"]["candidates"])
    return body
