"""A model that cannot do its job. Its replies here are model-written imitations."""

import json

import pytest

from tests.support.client import Client
from tests.support.players import Script, finding, objection, relay
from tests.support.projects import REQUEST, append, cli_json, configure, git, write
from tests.support.providers import Ollama
from tests.transports.direct import router_for
from tests.transports.runs import THREE_SEATS, run, seen

REVIEW = "review"
PROBE = {"file": "probe.py", "code": "print('FAULT: x')", "command": "python3 probe.py"}


class SmallOllama(Ollama):
    def describe(self, request):
        known = super().describe(request)
        if request.path.endswith("/show"):
            known[1]["model_info"]["general.parameter_count"] = 1_711_376_384
        return known


@pytest.fixture
def small(monkeypatch):
    with SmallOllama() as server:
        server.use(monkeypatch)
        yield server


def finding_schema(server, request):
    return server.schema(request)["properties"]["findings"]["items"]["properties"]


def offered(server):
    return [finding_schema(server, request)["path"].get("enum") for request in server.calls]


@pytest.mark.parametrize("link", ["ollama", "gemini", "openai"])
def test_the_changed_and_the_shown_files_are_offered_and_no_others(link, project, serve):
    caller = "from shop.cart import total\n\n\ndef pay(items):\n    return total(items)\n"
    write(project, {"shop/pay now é.py": caller, "docs/unrelated.txt": "Nothing.\n"})
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Pay")
    cart = (project / "shop/cart.py").read_text()
    write(project, {"shop/cart.py": cart.replace("def total(items)", "def total(items, tax)")})
    script = Script({"audit": objection(path="shop/pay now é.py", quote="return total(items)")})
    server = serve(link, script=script)
    if link == "openai":
        configure({"profile": "local", "ollama.enabled": False, **server.settings()})
    result = run(project, REVIEW)
    for paths in offered(server):
        assert paths[0] == "shop/cart.py"
        assert "shop/pay now é.py" in paths
        assert "docs/unrelated.txt" not in paths
    assert link in result.links
    assert '["shop/cart.py"' not in server.prompt(server.calls[0])


def test_a_sub_agent_gets_the_plain_schema(project):
    append(project)
    with Client(project) as client:
        step = relay(client, client.call("start", arguments=REVIEW), until=("dispatch",))
        schema = client.call("seat", ticket=step["agents"][0]["ticket"])["schema"]
    assert "shop/cart.py" not in json.dumps(schema)


@pytest.mark.parametrize(
    "names", [[f"shop/m{number}.py" for number in range(120)], ["shop/a.py", "shop/b" * 30 + ".py"]]
)
def test_the_offer_is_whole_or_there_is_none(names, project, serve):
    write(project, {name: f"X = {number}\n" for number, name in enumerate(names)})
    ollama = serve("ollama")
    assert run(project, REVIEW).step["outcome"] == "passed"
    assert ollama.calls
    for paths in offered(ollama):
        assert paths is None if len(names) > 100 else set(names) <= set(paths)


@pytest.mark.parametrize(
    ("link", "status", "message"),
    [
        ("gemini", 400, "Request contains an invalid argument."),
        ("ollama", 500, "invalid JSON schema in format"),
        ("openai", 400, "Invalid schema for response_format: too many enum values."),
    ],
)
def test_a_provider_that_refuses_the_paths_is_asked_without(link, status, message, project, serve):
    def refuse(request):
        has_paths = "enum" in finding_schema(server, request)["path"]
        return (status, {"error": {"message": message}}) if has_paths else None

    append(project)
    server = serve(link, before=refuse)
    if link == "openai":
        configure({"profile": "local", "ollama.enabled": False, **server.settings()})
    result = run(project, REVIEW)
    assert result.step["outcome"] == "passed"
    assert set(result.links[:-1]) == {link}
    assert offered(server)[-1] is None


def test_a_small_models_findings_stop_nothing_and_earn_no_second_call(project, small):
    lost = finding(quote="no such line", severity="critical")
    small.script = Script({"audit": {"findings": [{**finding(), "probe": PROBE}, lost]}})
    final = Script()
    with Client(project) as client:
        step = relay(client, client.call("start", arguments=f"feature {REQUEST}"), final)
    assert step["outcome"] == "passed"
    assert len(small.script.calls) == len(set(small.script.calls))
    assert finding()["problem"] in final.briefs["final:final-auditor"]
    assert "too few to judge code" in seen(project, step).report


def test_a_small_models_opposition_halts_nothing(project, small):
    concerns = [{"text": "No.", "blocking": True}]
    small.script = Script({"propose": {"stance": "oppose", "concerns": concerns, "needs": ["a"]}})
    step = run(project, f"bugfix {REQUEST}").step
    assert step["step"] == "ask"
    assert "No quorum" in json.dumps(step)
    assert len(small.script.calls) == len(set(small.script.calls))


def test_a_small_model_writes_neither_the_plan_nor_the_verdict(project, small):
    configure({"profile": "local"})
    run(project, f"bugfix {REQUEST}")
    assert {call.partition(":")[0] for call in small.script.calls} >= {"propose", "audit"}
    assert small.script.count("plan") == small.script.count("final") == 0


@pytest.mark.parametrize(("scribe", "stored"), [("ollama", 0), ("claude", 1)])
def test_a_small_scribe_stores_no_lesson(scribe, stored, project, small):
    lesson = {"kind": "pitfall", "text": "Prices are cents.", "path": "shop/cart.py", "symbol": ""}
    small.script = Script({"document": {"lessons": [lesson]}})
    configure({"performers.scribe.chain": [scribe]})
    with Client(project) as client:
        step = relay(client, client.call("start", arguments=f"feature {REQUEST}"), small.script)
    assert small.script.count("document") == 1
    assert seen(project, step).links[-1] == scribe
    assert len(cli_json(project, "lessons")["lessons"]) == stored


def test_a_review_with_only_a_small_final_auditor_is_no_pass(project, small):
    append(project)
    configure({"performers.final-auditor.chain": ["ollama"]})
    result = seen(project, cli_json(project, "run", REVIEW))
    assert result.step["outcome"] == "unreviewed"
    assert "cannot be the final-auditor" in result.report
    for request in small.calls:
        assert request.body["options"]["num_predict"] == 600
        assert small.schema(request)["properties"]["findings"]["maxItems"] == 3


@pytest.mark.parametrize(
    ("name", "is_small"),
    [
        ("HuggingFaceTB/SmolLM2-1.7B-Instruct", True),
        ("smollm2:135m", True),
        ("qwen2.5-coder-0.5b-q4_k_m.gguf", True),
        ("qwen2-0_5b-instruct-q4_k_m.gguf", True),
        ("internlm2_5-1_8b-chat", True),
        ("llama-3.1_8b", False),
        ("llama-2_7b", False),
        ("Qwen3-30B-A3B", False),
        ("Qwen1.5-MoE-A2.7B", False),
        ("qwen2.5-7b-instruct-1m", False),
        ("mixtral-8x7b", False),
        ("llama-3.1-8b-4bit", False),
        ("gpt-5-mini", False),
    ],
)
def test_a_size_is_read_from_the_name_where_the_server_gives_none(name, is_small, serve):
    server = serve("openai", models=[name])
    assert router_for("openai", server.settings()).is_small("openai", "qa") == is_small


def rambling(server, request):
    return 200, server.reply('{"summary": "and and', request, "length")


def test_a_model_that_keeps_failing_is_passed_over_in_later_processes_too(project, serve):
    ollama = serve("ollama", before=lambda request: rambling(ollama, request))
    with Client(project) as client:
        step = relay(client, client.call("start", arguments=f"bugfix {REQUEST}"), until=["execute"])
    before_the_edit = len(ollama.calls)
    with Client(project) as client:
        step = relay(client, step)
    assert step["outcome"] == "passed"
    assert len(ollama.calls) == before_the_edit
    assert "passed over for the rest of the run" in seen(project, step).report


def test_calls_that_wait_for_a_model_that_keeps_failing_are_dropped(project, serve):
    def answer_only_two(request):
        if not any(request is early for early in ollama.calls[:2]):
            ollama.closing.wait()
        return rambling(ollama, request)

    ollama = serve("ollama", before=answer_only_two)
    configure({"timeouts.local": 60})
    result = run(project, THREE_SEATS)
    assert result.step["outcome"] == "reported"
    assert not any("timed out" in fault for fault in result.faults)
    assert set(result.links) == {"claude"}
