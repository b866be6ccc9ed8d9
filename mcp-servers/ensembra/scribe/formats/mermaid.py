"""A project's parts and their imports, as a Mermaid flowchart in which every name stays a label."""

from __future__ import annotations

from ensembra.pipeline.model.handover_facts import Graph
from ensembra.scribe.formats.blocks import Block, Line, Paragraph, Verbatim, code
from ensembra.text import counted, one_line, shared_start

_LONGEST_LABEL = 60


def diagram(graph: Graph) -> list[Block]:
    """Returns the flowchart and its legend, or nothing if no part imports another."""
    if not graph["arrows"]:
        return []
    shared = shared_start([name.rstrip("/") for name, _, _ in graph["parts"]])
    folder = shared[: shared.rfind("/") + 1]
    rows = ["flowchart TD"]
    for number, (name, files, is_in_scope) in enumerate(graph["parts"]):
        label = _label(name.removeprefix(folder))
        if files > 1:
            label += f" ({files})"
        shape = f'["{label}"]' if is_in_scope else f'(["{label}"])'
        rows.append(f"    p{number}{shape}")
    for start, end, importers in graph["arrows"]:
        arrow = f"-->|{importers}|" if importers > 1 else "-->"
        rows.append(f"    p{start} {arrow} p{end}")
    return [Verbatim("\n".join(rows), "mermaid"), Paragraph(_legend(graph, folder))]


def _legend(graph: Graph, folder: str) -> Line:
    legend: list[Line] = ["Drawn from the imports"]
    if folder:
        legend += [" under ", code(folder)]
    legend.append(": an arrow points at what is imported, and numbers count files.")
    if not all(is_in_scope for _, _, is_in_scope in graph["parts"]):
        legend.append(" Rounded parts are outside the scope.")
    left_out = []
    if graph["more_parts"]:
        left_out.append(counted(graph["more_parts"], "smaller part"))
    if graph["more_arrows"]:
        left_out.append(counted(graph["more_arrows"], "other arrow"))
    if left_out:
        legend.append(f" Not drawn: {' and '.join(left_out)}.")
    return legend


def _label(name: str) -> str:
    """Returns the name with each character that could be syntax written by its number.

    Mermaid reads Markdown, HTML, formulas and directives even inside quotes.
    """
    text = one_line(name, _LONGEST_LABEL)
    return "".join(
        letter if _is_harmless(text, at) else f"#{ord(letter)};" for at, letter in enumerate(text)
    )


def _is_harmless(text: str, at: int) -> bool:
    if text[at].isalnum() or text[at] == "/":
        return True
    is_inside_a_word = 0 < at < len(text) - 1 and (text[at - 1] + text[at + 1]).isalnum()
    return text[at] in "._-" and is_inside_a_word
