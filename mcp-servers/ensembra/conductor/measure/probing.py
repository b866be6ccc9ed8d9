"""Runs auditors' probes in the sandbox, on the audited code and on the code before it."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Sequence
from itertools import zip_longest

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import reviewed_change
from ensembra.errors import EnsembraError
from ensembra.evidence.probing import bench, sandbox, scripts
from ensembra.evidence.probing.output import Outcome
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.audit import stages
from ensembra.pipeline.model.facts import ReprobeFacts
from ensembra.pipeline.model.records import Probe, Probed
from ensembra.pipeline.risk.path_roles import is_code
from ensembra.redact import redact_all
from ensembra.store.config import grants

PROBE_SECONDS = 20
# The host moves a tool call to the background at 120 seconds, and a seat waits for its probes.
# The last one to start may run three times.
SECONDS_FOR_AN_ANSWER = 115 - 3 * PROBE_SECONDS
_PLACE = r"(?<=\bline )\d+|(?P<ending>\.[A-Za-z]+)(?::\d+)+"
_ALTERED = "What looked like a secret in the probe was replaced. Assemble such a value from pieces."


def obstacle(run: Run) -> str:
    """Returns why no probe can run in this audit, or nothing if they can."""
    if not grants.allowed(run.project, grants.PROBES):
        return "probes are not allowed here (`ensembra allow probes`)"
    return reviewed_change.why_not_runnable(run) or sandbox.obstacle()


def how_to_probe(run: Run) -> str:
    paths = [file["path"] for file in run.state.facts["measure"]["files"]]
    return scripts.how_to_run(run.project.root, paths)


def run_probes(
    run: Run,
    probes: Sequence[Probe],
    cancel: Cancel,
    seconds: float = SECONDS_FOR_AN_ANSWER,
    about: Sequence[str] = (),
) -> list[Probed]:
    """Runs each probe, and returns what it showed. Obstacles are looked for each time.

    `about` has the file of each probe's finding, where that is known.
    """
    why_not = obstacle(run)
    if why_not:
        return [{"result": "not-run", "output": why_not} for _ in probes]
    measured = run.state.facts["measure"]
    snapshots = Snapshots(run.project)
    paths = snapshots.changed(measured["before"], measured["tree"])
    new_files = snapshots.entries(measured["tree"], paths)
    old_files = snapshots.entries(measured["before"], paths)
    deadline = time.monotonic() + seconds
    with bench.opened(run.project.root, new_files, old_files, cancel) as copy:
        return [
            _try(copy, probe, deadline, path or "") for probe, path in zip_longest(probes, about)
        ]


def _try(copy: bench.Bench, probe: Probe, deadline: float, about: str = "") -> Probed:
    if time.monotonic() > deadline:
        return {"result": "not-run", "output": "The probes before it used up the time."}
    # What the journal will hold is what runs, so that a later run of it is the same.
    kept = redact_all(probe)
    try:
        probed = _run_on_both_sides(copy, kept, about)
    except (EnsembraError, OSError) as error:  # such as a file outside the project, or a full disk
        return {"result": "not-run", "output": str(error)}
    if probed["result"] == "nothing" and kept != probe:
        return {"result": "broken", "output": f"{probed['output']}\n{_ALTERED}".lstrip()}
    return probed


def _run_on_both_sides(copy: bench.Bench, probe: Probe, about: str = "") -> Probed:
    first = copy.run(probe, "new", PROBE_SECONDS, about)
    if not first.shows_fault:
        return {"result": "nothing" if first.has_finished else "broken", "output": first.output}
    second = copy.run(probe, "new", PROBE_SECONDS)
    if not second.shows_fault:
        return {"result": "once", "output": first.output}
    old = copy.run(probe, "old", PROBE_SECONDS)
    # A probe of new code may take its absence from the old for a fault, but says so in other words.
    is_another = _faults(first) == _faults(second) and not _faults(first) <= _faults(old)
    is_old = old.shows_fault and not is_another
    return {"result": "old-too" if is_old else "reproduced", "output": first.output}


def _faults(outcome: Outcome) -> set[str]:
    """Returns the lines that show faults, without the line numbers that any edit moves."""
    lines = re.sub(_PLACE, _without_line_number, outcome.output).splitlines()
    return {line for line in lines if line.startswith("FAULT:")}


def _without_line_number(place: re.Match[str]) -> str:
    ending = place["ending"] or ""
    is_a_port = ending and not is_code(f"file{ending}")  # as in example.com:8080
    return place[0] if is_a_port else ending


def reprobe(run: Run, cancel: Cancel) -> ReprobeFacts:
    """Runs the probes of the findings that were sent back on the reworked code."""
    findings = stages.to_reprobe(run.state)
    probes = [finding["probe"] for finding in findings]
    results = run_probes(run, probes, cancel, seconds=math.inf)  # no seat waits for these
    return {"results": {finding["id"]: result for finding, result in zip(findings, results)}}
