"""`ensembra report daily|weekly [--date DATE]`"""

from __future__ import annotations

import os

from ensembra.cancel import Cancel
from ensembra.cli.console import report, show
from ensembra.cli.parser import Parser
from ensembra.errors import EnsembraError, unknown
from ensembra.features import period_report
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("report")
    parser.add_argument("kind", nargs="?", default="daily", help="daily (the default) or weekly")
    parser.add_argument(
        "--date", default="", help="2027-01-01, 2026-W53, yesterday or last; today if not given"
    )
    parser.add_argument(
        "--no-prose", action="store_true", help="do not ask the scribe for its sentences"
    )
    args = parser.parse_args(words)
    if args.kind not in period_report.KINDS:
        raise unknown("report", args.kind, period_report.KINDS)
    rolled = period_report.Report(Project(os.getcwd()), args.kind, args.date)
    report(as_json, rolled.as_json(), "" if as_json else rolled.as_text(whole=True))
    if not args.no_prose and rolled.wants_sentences(hosted=False):
        _add_sentences(rolled)
    return 0


def _add_sentences(rolled: period_report.Report) -> None:
    from ensembra.conductor.conductor import Conductor

    show("Asking the scribe for a few sentences…", aside=True)
    conductor = Conductor(os.getcwd(), hosted=False)
    try:
        rolled.ask_scribe(conductor, Cancel())
    except EnsembraError as error:  # the report is already written, so the command has not failed
        show(str(error), aside=True)
    finally:
        conductor.interrupt()
    show(rolled.sentences or period_report.NO_SENTENCES, aside=True)
