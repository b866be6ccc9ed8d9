"""`ensembra resume [run]`"""

from __future__ import annotations

import os

from ensembra.cli.console import show
from ensembra.cli.drive import drive
from ensembra.cli.parser import Parser
from ensembra.conductor import decisions
from ensembra.conductor.conductor import Conductor
from ensembra.pipeline import result
from ensembra.pipeline.audit import stages
from ensembra.pipeline.model.table import Stage


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("resume", "At Execute, a plain `resume` says that the edits are done.")
    parser.add_argument("run", nargs="?", help="by default, the newest that can go on")
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--choice", help="your answer to the run's question")
    one.add_argument(
        "--cancel", dest="choice", action="store_const", const="cancel", help="end the run"
    )
    one.add_argument(
        "--overrule",
        dest="choice",
        action="store_const",
        const="overrule",
        help="go on after a halt",
    )
    one.add_argument("--revise", metavar="WORDS", help="change the plan")
    one.add_argument(
        "--dispute",
        nargs=2,
        action="append",
        default=[],
        metavar=("ID", "WHY"),
        help="reject a finding",
    )
    one.add_argument("--as-is", action="store_true", help="end Execute though no file has changed")
    parser.add_argument(
        "--note", default="", metavar="WORDS", help="your reason or answers, with a choice"
    )
    args = parser.parse_args(words)
    conductor = Conductor(os.getcwd(), hosted=False)
    run = conductor.find(args.run)
    with conductor.opened(run) as held:
        if not args.run:
            show(f"Run {run}: {result.title(held.state)}", aside=True)
        if args.choice or args.revise is not None:
            decisions.decide(held, args.choice or "revise", args.revise or args.note)
        elif (
            held.state.stage is Stage.EXECUTE
            and not (args.dispute or args.as_is)
            and decisions.is_untouched(held)
        ):
            show("No file has changed yet. To go on regardless, add --as-is.", aside=True)
        elif held.state.stage is Stage.EXECUTE or args.dispute:
            disputes = [{"finding": finding, "reason": reason} for finding, reason in args.dispute]
            decisions.hand_in(held, stages.edit_id(held.state), disputes)
        else:
            decisions.resume(held)
    return drive(conductor, run, as_json)
