"""`ensembra doctor --audition [--calls N] [--model PROVIDER:NAME] [--seat ROLE]`"""

from __future__ import annotations

import os
import shlex
import signal
from argparse import Namespace
from functools import partial

from ensembra.cli.console import report, show
from ensembra.cli.parser import Parser
from ensembra.errors import EnsembraError
from ensembra.features.audition.audition import Audition, AuditionResult
from ensembra.features.audition.models import Model
from ensembra.features.audition.programme import SEATS
from ensembra.features.audition.recommend import UNHEARD, HearingResult
from ensembra.text import counted

DEFAULT_CALLS = 48
_LONGEST_WORD_SHOWN = 60
_HEADINGS = ["Model", "Seat", "Caught", "False blocks", "Unusable", "Seconds", "Verdict"]


def main(words: list[str], as_json: bool) -> int:
    args = _parse(words)
    # Like Ctrl-C, so that an audition which is ended still reports what it has heard.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    audition = Audition(os.getcwd(), args.seat, args.calls, partial(show, aside=True))
    audition.hold([_parse_model(word) for word in args.model])
    result = audition.result()
    commands = [
        f"ensembra config set {key} {shlex.quote(value)}"
        for key, value in result["settings"].items()
    ]
    report(as_json, {**result, "commands": commands}, _text(result, commands))
    heard_any = any(hearing["verdict"] != UNHEARD for hearing in result["hearings"])
    return 0 if heard_any else 1


def _parse(words: list[str]) -> Namespace:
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
    return parser.parse_args(words)


def _parse_model(word: str) -> Model:
    link, _, name = word.partition(":")
    if not name:
        raise EnsembraError(
            "bad-option-value",
            "--model takes a provider and a name, as in ollama:qwen2.5:14b, "
            f"not {word[:_LONGEST_WORD_SHOWN]!r}.",
        )
    return Model.named(link, name)


def _text(result: AuditionResult, commands: list[str]) -> str:
    hearings = result["hearings"]
    lines = [*_table(hearings), ""]
    faults = {hearing["model"]: hearing["fault"] for hearing in hearings if hearing["unreviewed"]}
    for model, fault in faults.items():
        lines.append(f"{model}, last unusable reply: {fault}")
    lines += result["notes"]
    for seat, best in result["proposal"].items():
        lines.append(f"{seat}: {best or 'no model showed itself fit'}")
    lines += ["", _caveat(result)]
    if commands:
        lines.append("Nothing was changed. To follow the proposal:")
        lines += [f"  {command}" for command in commands]
    else:
        lines.append("Nothing was changed, and no change is proposed.")
    return "\n".join(lines)


def _table(hearings: list[HearingResult]) -> list[str]:
    rows = [_HEADINGS, *map(_cells, hearings)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _cells(hearing: HearingResult) -> list[str]:
    return [
        hearing["model"],
        hearing["seat"],
        f"{hearing['caught']} of {hearing['seeded']}",
        f"{hearing['false_blocks']} of {hearing['clean']}",
        str(hearing["unreviewed"]),
        str(hearing["seconds"]),
        hearing["verdict"],
    ]


def _caveat(result: AuditionResult) -> str:
    most = max((hearing["seeded"] for hearing in result["hearings"]), default=0)
    return (
        f"Each verdict rests on at most {counted(most, 'seeded defect')} and as many clean changes "
        f"({counted(result['calls'], 'call')} in all). So few can expose a weak model, but cannot "
        "rank close ones."
    )
