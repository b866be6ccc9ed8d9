"""The `report` tool, which serves the one-step commands. Each kind loads only what it needs."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ensembra.features import status
from ensembra.mcp.session import ToolCall

_RUN_NAME = r"(?<!\S)(?<!--branch )(?:[0-9]{6}-)?[0-9a-f]{4}(?!\S)"  # an id, or the end of one


def report(call: ToolCall, kind: str, words: str = "") -> str | Mapping[str, object]:
    if kind in ("daily", "weekly"):
        from ensembra.mcp.tools import period_report

        return period_report.report(call, kind, words)
    if kind == "doctor":
        from ensembra.mcp.tools import doctor

        return doctor.report(call, words)
    if kind in ("undo", "publish"):
        from ensembra.mcp.tools import undo_publish

        named = re.search(_RUN_NAME, words)
        if named:
            call.turn_to(named[0])
        return undo_publish.offer(call, kind, words)
    wanted = words.split()
    return status.table(status.rows(call.conductor.project, wanted), wanted)
