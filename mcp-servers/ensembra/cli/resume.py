"""`ensembra resume [run]`"""

from __future__ import annotations

import os
from argparse import Namespace

from ensembra.cli.console import show
from ensembra.cli.drive import drive
from ensembra.cli.parser import Parser
from ensembra.conductor import decisions
from ensembra.conductor.conductor import Conductor
from ensembra.conductor.core.run import Run
from ensembra.features import find_run
from ensembra.pipeline import result
from ensembra.pipeline.audit import stages
from ensembra.pipeline.model.table import Stage


def main(words: list[str], as_json: bool) -> int:
    args = _parser().parse_args(words)
    conductor = Conductor(os.getcwd(), hosted=False)
    run = find_run.to_resume(conductor.project, args.run)
    with conductor.opened(run) as held:
        if not args.run:
            show(f"Run {run}: {result.title(held.state)}", aside=True)
        _tell_run(held, args)
    return drive(conductor, run, as_json)


def _tell_run(run: Run, args: Namespace) -> None:
    """Passes on what the user has decided or done since the run stopped."""
    is_at_execute = run.state.stage is Stage.EXECUTE and not run.state.aside
    if args.choice or args.revise is not None:
        decisions.decide(run, args.choice or "revise", args.revise or args.note)
    elif not (is_at_execute or args.dispute):
        decisions.resume(run)
    elif args.dispute or args.as_is or not decisions.is_untouched(run):
        disputes = [
            decisions.Objection(finding=finding, reason=reason) for finding, reason in args.dispute
        ]
        decisions.hand_in(run, stages.edit_id(run.state), disputes)
    else:
        show("No file has changed yet. To go on regardless, add --as-is.", aside=True)


def _parser() -> Parser:
    parser = Parser("resume", "At Execute, a plain `resume` says that the edits are done.")
    parser.add_argument("run", nargs="?", default="", help="by default, the newest that can go on")
    one_of = parser.add_mutually_exclusive_group()
    one_of.add_argument("--choice", help="your answer to the run's question")
    one_of.add_argument(
        "--cancel", dest="choice", action="store_const", const="cancel", help="end the run"
    )
    one_of.add_argument(
        "--aside",
        dest="choice",
        action="store_const",
        const="aside",
        help="stop where it is, so that another run can start",
    )
    one_of.add_argument(
        "--overrule",
        dest="choice",
        action="store_const",
        const="overrule",
        help="go on after a halt",
    )
    one_of.add_argument("--revise", metavar="WORDS", help="change the plan")
    one_of.add_argument(
        "--dispute",
        nargs=2,
        action="append",
        default=[],
        metavar=("ID", "WHY"),
        help="reject a finding",
    )
    one_of.add_argument(
        "--as-is", action="store_true", help="end Execute though no file has changed"
    )
    parser.add_argument(
        "--note", default="", metavar="WORDS", help="your reason or answers, with a choice"
    )
    return parser
