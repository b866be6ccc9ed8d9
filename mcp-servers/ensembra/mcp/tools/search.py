"""The `search` tool."""

from __future__ import annotations

from ensembra.mcp.session import ToolCall
from ensembra.redact import redact
from ensembra.scan import search
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.store.config.configuration import Configuration
from ensembra.text import printable


def search_project(call: ToolCall, query: str = "", symbol: str = "", file: str = "") -> str:
    """Returns an answer for each argument that is given, or else a summary of the project."""
    project = call.conductor.project
    index = Index(project, Configuration(project).settings["reports.folder"])
    answers = []
    if query.strip():
        answers.append(search.files(Ranking(index, query), FILES))
    if symbol.strip():
        answers.append(search.symbol(index, symbol))
    if file.strip():
        answers.append(search.file(index, file.strip()))
    if not answers:
        answers.append(search.project(index))
    return printable(redact("\n\n".join(answer.text for answer in answers)))
