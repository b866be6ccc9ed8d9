"""Scripted runs, and what the command line then says of them."""

import json

from tests.support.players import Script, relay
from tests.support.projects import REQUEST, cli, cli_json


def run(server, lines=None, words=f"bugfix {REQUEST}", **how):
    """Plays a run with seats that say `lines`, and returns its last step."""
    return relay(server, server.call("start", arguments=words), Script(lines), **how)


def sarif(project, *words):
    """Returns the one run in the SARIF that `ensembra show` prints."""
    return json.loads(cli(project, "show", "--sarif", *words).stdout)["runs"][0]


def roll_up(project, *words):
    """Runs `ensembra report`, and returns its figures and the text that it wrote."""
    figures = cli_json(project, "report", *words)
    return figures, (project / figures["documents"][0]).read_text(encoding="utf-8")
