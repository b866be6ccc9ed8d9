"""The parts of a project and their imports, as a Mermaid flowchart in which every name stays a label."""

from __future__ import annotations

from ensembra.json_schema import Json
from ensembra.scribe.formats.blocks import Block, Line, Paragraph, Verbatim, code
from ensembra.text import counted, one_line, shared_start


def diagram(graph: Json) -> list[Block]:
    """Nothing where no part imports another."""
    parts, arrows = graph["parts"], graph["arrows"]
    if not arrows:
        return []
    shared = shared_start([name.rstrip("/") for name, _, _ in parts])
    folder = shared[: shared.rfind("/") + 1]
    rows = ["flowchart TD"]
    for number, (name, files, inside) in enumerate(parts):
        label = _label(name[len(folder) :]) + (f" ({files})" if files > 1 else "")
        rows.append(f'    p{number}["{label}"]' if inside else f'    p{number}(["{label}"])')
    rows += [f"    p{start} -->{f'|{count}|' * (count > 1)} p{end}" for start, end, count in arrows]
    lesser = {"smaller part": graph["more_parts"], "other arrow": graph["more_arrows"]}
    left_out = " and ".join(counted(count, what) for what, count in lesser.items() if count)
    legend: Line = [
        "Drawn from the imports",
        [" under ", code(folder)] if folder else "",
        ": an arrow points at what is imported, and numbers count files.",
        " Rounded parts are outside the scope." * (not all(inside for _, _, inside in parts)),
        f" Not drawn: {left_out}." * bool(left_out),
    ]
    return [Verbatim("\n".join(rows), "mermaid"), Paragraph(legend)]


def _label(name: str) -> str:
    """Mermaid reads Markdown, HTML, formulas and directives inside quotes, so the rest is written by its number."""
    text = one_line(name, 60)
    is_inner = [
        0 < at < len(text) - 1 and (text[at - 1] + text[at + 1]).isalnum()
        for at in range(len(text))
    ]
    return "".join(
        c if c.isalnum() or c == "/" or (c in "._-" and inner) else f"#{ord(c)};"
        for c, inner in zip(text, is_inner)
    )
