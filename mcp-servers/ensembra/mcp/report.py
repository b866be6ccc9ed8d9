"""The `report` tool, which serves the one-step commands."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ensembra.conductor import listing
from ensembra.mcp.session import ToolCall

# Each has `report(call, kind, words)`.
_MODULES = {"daily": "periods", "weekly": "periods", "doctor": "doctor", "undo": "aftermath", "publish": "aftermath"}


def report(call: ToolCall, kind: str, words: str = "") -> Any:
    if kind in _MODULES:
        return import_module(f"ensembra.mcp.{_MODULES[kind]}").report(call, kind, words)
    return listing.table(listing.rows(call.conductor.project, words.split()), words.split())
