"""`ensembra doctor [--audition]`"""

from __future__ import annotations

import os

from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.features import doctor
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    if "--audition" in words:
        from ensembra.cli import audition  # here, since it loads the whole conductor

        return audition.main(words, as_json)
    parser = Parser(
        "doctor", "It calls no model. The exit status is 1 if anything is marked `fail`."
    )
    parser.add_argument(
        "--audition",
        action="store_true",
        help="instead, try each reachable model on seeded defects",
    )
    parser.parse_args(words)
    signs = doctor.examine(Project(os.getcwd()), hosted=False)
    healthy = all(sign.status != doctor.FAIL for sign in signs)
    checks = [sign._asdict() for sign in signs]
    report(as_json, {"ok": healthy, "checks": checks}, doctor.table(signs))
    return 0 if healthy else 1
