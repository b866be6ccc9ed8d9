"""Short runs through the server, for looking at what a chain did."""

import re
from typing import NamedTuple

from tests.support.client import Client
from tests.support.players import relay
from tests.support.projects import configure, events

ONE_SEAT = "source-analysis --depth quick the cart total"  # the architect alone, and a report
THREE_SEATS = "source-analysis the cart total"


class Seen(NamedTuple):
    step: dict
    report: str
    said: str
    answered: list  # the `by` of each answer
    faults: list

    @property
    def links(self):
        return [by["link"] for by in self.answered]


def chain(*links, **more):
    """Sets the architect's chain, and any other settings, with `_` for the dot."""
    configure(
        {
            "performers.architect.chain": links,
            **{key.replace("_", ".", 1): v for key, v in more.items()},
        }
    )


def seen(project, step, said=""):
    report = "".join(
        (project / path).read_text(encoding="utf-8") for path in step.get("documents", ())
    )
    answered = [event["by"] for event in events(project, step["run"], "answered")]
    faults = [event["fault"] for event in events(project, step["run"], "tried")]
    return Seen(step, re.sub(r"[\\`]", "", report), said, answered, faults)


def run(project, arguments=ONE_SEAT, elicit=None):
    with Client(project, elicit) as client:
        step = relay(client, client.call("start", arguments=arguments))
        assert client.request("ping")["result"] == {}
        return seen(
            project, step, "\n".join(text for tool, text in client.results if tool != "seat")
        )


def in_turn(*replies):
    """Returns a `before` that gives the first calls these replies, and the rest the script's."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if waiting else None
