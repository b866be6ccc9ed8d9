"""So small a model proves transport and schemas.

Where its answer runs on and is cut, the seat must fall through.
"""

import json
import os
from urllib.request import urlopen

import pytest

from ensembra.cancel import Cancel
from ensembra.json_schema import record
from ensembra.sections import Section
from ensembra.store.config.declarations import SETTINGS
from ensembra.transports.core.link import Fault, Request
from ensembra.transports.router import Router
from tests.support.players import relay_cli
from tests.support.projects import REQUEST, cli_json, configure
from tests.support.real_ollama import MODEL, real_ollama
from tests.transports.runs import THREE_SEATS, run, seen


@pytest.fixture(scope="module")
def url():
    if not os.environ.get("ENSEMBRA_TEST_OLLAMA"):
        pytest.skip("needs the Ollama that .ci/run installs")
    with real_ollama(os.environ["ENSEMBRA_TEST_OLLAMA"]) as started:
        yield started


def through_the_command_line(project, arguments):
    return seen(project, relay_cli(project, cli_json(project, "run", arguments)))


@pytest.mark.parametrize(
    ("link", "drive"), [("ollama", run), ("ollama", through_the_command_line), ("openai", run)]
)
def test_source_analysis_runs_to_a_report(link, drive, url, project):
    endpoint = f"{url}/v1" if link == "openai" else url
    configure(
        {
            "profile": "local",
            f"{link}.endpoint": endpoint,
            f"{link}.model": MODEL,
            f"{link}.context": 4096,
        }
    )
    result = drive(project, THREE_SEATS)
    assert result.step["outcome"] == "reported"
    assert f"{link} {MODEL}" in result.report
    assert link in result.links
    assert all("cut off" in fault or "repeating" in fault for fault in result.faults)
    assert all(
        by["tokens_in"] > 300 and "estimated" not in by
        for by in result.answered
        if by["link"] == link
    )


def test_a_brief_denser_than_our_estimate_is_refused_and_not_cut(url):
    settings = {key: setting.default for key, setting in SETTINGS.items()}
    router = Router(
        {**settings, "ollama.endpoint": url, "ollama.model": MODEL, "ollama.context": 2048}, list
    )
    request = Request("qa", False, [Section("Digits", "1 2 3 " * 600)], record(), dict)
    with pytest.raises(Fault, match="too long for the window"):
        router.call("ollama", request, Cancel())


def test_every_schema_of_a_feature_run_becomes_a_grammar(url, project, serve):
    stand_in = serve("ollama")
    configure({"profile": "local"})
    run(project, f"feature --depth full {REQUEST}")
    schemas = {json.dumps(stand_in.schema(call)) for call in stand_in.calls}
    assert len(schemas) >= 6
    for schema in map(json.loads, schemas):
        options = {"num_ctx": 4096, "num_predict": 4}
        body = {
            "model": MODEL,
            "prompt": "Go.",
            "format": schema,
            "stream": False,
            "options": options,
        }
        with urlopen(f"{url}/api/generate", json.dumps(body).encode(), 300) as reply:
            assert json.load(reply)["response"].lstrip().startswith("{")
