import pytest

from tests.support.client import Client
from tests.support.players import relay
from tests.support.projects import REQUEST, events
from tests.support.providers import Gemini, Ollama


@pytest.mark.parametrize("kind", [Gemini, Ollama])
def test_a_provider_holds_every_seat_of_a_feature_run_but_the_final_auditors(
    kind, project, monkeypatch
):
    with kind() as provider:
        provider.use(monkeypatch, project)
        with Client(project) as client:
            step = relay(client, client.call("start", arguments=f"feature {REQUEST}"))
    assert step["outcome"] == "passed"
    answered = events(project, step["run"], "answered")
    links = {event["call"][0]: event["by"]["link"] for event in answered}
    assert links.pop("final-auditor") == "claude"
    assert set(links.values()) == {kind.__name__.lower()}
    assert len(provider.calls) == len(answered) - 1
    assert all(event["by"]["tokens_in"] and event["by"]["tokens_out"] for event in answered)
