"""`ensembra report daily|weekly [--date DATE]`"""

from __future__ import annotations

import os

from ensembra.cancel import Cancel
from ensembra.cli.console import report, show, show_error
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
    written = period_report.Report(Project(os.getcwd()), args.kind, args.date)
    report(as_json, written.as_json(), "" if as_json else written.as_text(whole=True))
    if not args.no_prose and written.wants_sentences(hosted=False):
        _add_sentences(written)
    return 0


def _add_sentences(written: period_report.Report) -> None:
    from ensembra.conductor.conductor import Conductor  # here, since most reports need none

    show("Asking the scribe for a few sentences…", aside=True)
    conductor = Conductor(os.getcwd(), hosted=False)
    try:
        written.ask_scribe(conductor, Cancel())
    except EnsembraError as error:  # the report is already written, so the command has not failed
        show_error(error)
    finally:
        conductor.interrupt()
    show(written.sentences or period_report.NO_SENTENCES, aside=True)
