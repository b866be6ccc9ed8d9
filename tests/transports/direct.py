"""Calls through one link, with no run around them."""

import json
from functools import partial

from ensembra.cancel import Cancel
from ensembra.json_schema import one_of, record, text
from ensembra.sections import Section
from ensembra.store.config.declarations import SETTINGS
from ensembra.transports.core.link import Request
from ensembra.transports.core.read_answer import validated
from ensembra.transports.router import Router

SCHEMA = record(quote=text(), verdict=one_of(("pass", "rework")))
BODY = {"quote": "a * b", "verdict": "rework"}
TEXT = json.dumps(BODY)


def router_for(link, settings=None):
    defaults = {key: setting.default for key, setting in SETTINGS.items()}
    return Router({**defaults, **(settings or {})}, lambda: [link])


def call(router, link, code="a * b", schema=SCHEMA):
    request = Request(
        "qa", False, [Section("Code", code)], schema, partial(validated, schema=schema)
    )
    return router.call(link, request, Cancel())
