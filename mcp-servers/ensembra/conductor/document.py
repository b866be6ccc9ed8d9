"""Phase 4: has the documents written."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.run import Run
from ensembra.pipeline.steps import Json
from ensembra.scribe import documents


def write(run: Run, cancel: Cancel) -> Json:
    """A question to one role, or a request that never got a team, leaves only its journal."""
    return {"documents": documents.write(run.project, run.state) if run.state.preset else []}
