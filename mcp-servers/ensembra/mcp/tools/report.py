"""The `report` tool, which serves the one-step commands."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ensembra.features import status
from ensembra.mcp.session import ToolCall

# Each has `report(call, kind, words)`.
_MODULES = {
    "daily": "period_report",
    "weekly": "period_report",
    "doctor": "doctor",
    "undo": "undo_publish",
    "publish": "undo_publish",
}


def report(call: ToolCall, kind: str, words: str = "") -> Any:
    if kind in _MODULES:
        return import_module(f"ensembra.mcp.tools.{_MODULES[kind]}").report(call, kind, words)
    return status.table(status.rows(call.conductor.project, words.split()), words.split())
