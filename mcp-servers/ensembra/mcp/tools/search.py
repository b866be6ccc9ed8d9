"""The `search` tool."""

from __future__ import annotations

from ensembra.mcp.session import ToolCall
from ensembra.redact import redact
from ensembra.scan import search as lookup
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.store.config import settings
from ensembra.text import printable


def search(call: ToolCall, query: str = "", symbol: str = "", file: str = "") -> str:
    project = call.conductor.project
    index = Index(project, settings.in_force(project)["reports.folder"])
    answers = [
        *([lookup.files(Ranking(index, query), FILES)] if query.strip() else []),
        *([lookup.symbol(index, symbol)] if symbol.strip() else []),
        *([lookup.file(index, file.strip())] if file.strip() else []),
    ]
    return printable(
        redact("\n\n".join(answer.text for answer in answers or [lookup.project(index)]))
    )
