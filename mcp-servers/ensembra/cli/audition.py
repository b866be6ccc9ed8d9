"""`ensembra doctor --audition [--calls N] [--model PROVIDER:NAME] [--seat ROLE]`"""

from __future__ import annotations

import os
import shlex
import signal

from ensembra.cli.console import report, show
from ensembra.cli.parser import Parser
from ensembra.errors import EnsembraError
from ensembra.features.audition.audition import Audition
from ensembra.features.audition.recommend import SEATS, UNHEARD, Model
from ensembra.json_schema import Json
from ensembra.text import counted

DEFAULT_CALLS = 48


def main(words: list[str], as_json: bool) -> int:
    parser = Parser(
        "doctor", "The audition proposes a model for each auditor's seat, and changes no setting."
    )
    parser.add_argument(
        "--audition", action="store_true", help="try each reachable model on seeded defects"
    )
    parser.add_argument(
        "--calls", type=int, default=DEFAULT_CALLS, metavar="N", help="at most; default %(default)s"
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="PROVIDER:NAME",
        help="only this; repeatable",
    )
    parser.add_argument(
        "--seat", action="append", default=[], choices=SEATS, help="only this; repeatable"
    )
    args = parser.parse_args(words)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    audition = Audition(os.getcwd(), args.seat, args.calls, lambda line: show(line, aside=True))
    audition.hold(list(map(_model, args.model)))
    result = audition.result()
    result["commands"] = [
        f"ensembra config set {key} {shlex.quote(v)}" for key, v in result["settings"].items()
    ]
    report(as_json, result, _text(result))
    return 0 if any(row["verdict"] != UNHEARD for row in result["hearings"]) else 1


def _model(word: str) -> Model:
    link, _, name = word.partition(":")
    if not name:
        raise EnsembraError(
            f"--model takes a provider and a name, as in ollama:qwen2.5:14b, not {word[:60]!r}."
        )
    return Model.named(link, name)


def _text(result: Json) -> str:
    hearings = result["hearings"]
    rows = [
        ("Model", "Seat", "Caught", "False blocks", "Unusable", "Seconds", "Verdict"),
        *map(_row, hearings),
    ]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows
    ]
    faults = {row["model"]: row["fault"] for row in hearings if row["unreviewed"]}
    lines += [
        "",
        *(f"{model}, last unusable reply: {fault}" for model, fault in faults.items()),
        *result["notes"],
    ]
    lines += [
        f"{seat}: {model or 'no model showed itself fit'}"
        for seat, model in result["proposal"].items()
    ]
    most = max((row["seeded"] for row in hearings), default=0)
    lines.append(
        f"\nEach verdict rests on at most {counted(most, 'seeded defect')} and as many clean changes "
        f"({counted(result['calls'], 'call')} in all). So few can expose a weak model, but cannot rank close ones."
    )
    if result["commands"]:
        return "\n".join(
            [
                *lines,
                "Nothing was changed. To follow the proposal:",
                *map("  {}".format, result["commands"]),
            ]
        )
    return "\n".join([*lines, "Nothing was changed, and no change is proposed."])


def _row(row: Json) -> tuple[str, ...]:
    counts = (
        f"{row['caught']} of {row['seeded']}",
        f"{row['false_blocks']} of {row['clean']}",
        str(row["unreviewed"]),
    )
    return row["model"], row["seat"], *counts, str(row["seconds"]), row["verdict"]
