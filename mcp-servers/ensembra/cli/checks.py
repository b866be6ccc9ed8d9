"""`ensembra checks`"""

from __future__ import annotations

import os

from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.features import checks
from ensembra.store.project import Project

_EPILOG = "It runs nothing. To change the list, see `ensembra config checks`."


def main(words: list[str], as_json: bool) -> int:
    Parser("checks", _EPILOG).parse_args(words)
    rows = checks.rows(Project(os.getcwd()))
    report(as_json, {"checks": rows}, checks.table(rows))
    return 0
