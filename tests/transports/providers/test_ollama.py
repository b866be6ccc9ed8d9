import threading

import pytest

from ensembra.transports.core import address
from ensembra.transports.core.fit_prompt import for_grammar
from ensembra.transports.core.link import Fault
from tests.support.client import Client
from tests.support.players import relay
from tests.support.projects import REQUEST, append, cli, configure, git, write
from tests.transports.runs import THREE_SEATS, in_turn, run, seen

STUB = {"name": "innocent:latest", "remote_model": "big", "remote_host": "https://ollama.com:443"}
OVERFLOW = 400, {"error": "the input length exceeds the context length"}


def grow(project):
    body = "".join(
        f"def cart_total_{n}(items):\n    return total(items) + {n}\n\n\n" for n in range(60)
    )
    write(project, {f"shop/cart_total_{n}.py": body for n in range(12)})
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Grow")


@pytest.mark.parametrize(
    ("spelling", "url", "loopback"),
    [
        ("", "http://127.0.0.1:11434", True),
        (":11500", "http://127.0.0.1:11500", True),
        ("0.0.0.0", "http://127.0.0.1:11434", True),
        ("0.0.0.0:8080", "http://127.0.0.1:8080", True),
        (' "LocalHost:11434" ', "http://localhost:11434", True),
        ("http://localhost", "http://localhost", True),
        ("localhost:99999", "http://localhost:11434", True),
        ("localhost:", "http://localhost:11434", True),
        ("::", "http://[::1]:11434", True),
        ("::1", "http://[::1]:11434", True),
        ("[::]:1234", "http://[::1]:1234", True),
        ("HTTP://127.0.0.2:11434/", "http://127.0.0.2:11434", True),
        ("https://gpu.example/ollama/", "https://gpu.example/ollama", False),
        ("gpu.example/ollama", "http://gpu.example:11434/ollama", False),
        ("2001:db8::7", "http://[2001:db8::7]:11434", False),
        ("127.0.0.1.example", "http://127.0.0.1.example:11434", False),
        ("localhost.example", "http://localhost.example:11434", False),
    ],
)
def test_every_spelling_of_the_host_is_read(spelling, url, loopback):
    found = address.parse(spelling, "OLLAMA_HOST", 11434)
    assert (found.origin + found.path, found.is_loopback) == (url, loopback)


@pytest.mark.parametrize(
    "spelling", ["ftp://host", "http://localhost:1@gpu.example", "two words", "http://h/?key=1"]
)
def test_what_is_no_address_is_refused_without_being_repeated(spelling):
    with pytest.raises(Fault, match="^OLLAMA_HOST is not an address"):
        address.parse(spelling, "OLLAMA_HOST")


def test_keywords_that_crash_it_are_stripped_and_fields_of_the_same_name_are_not():
    field = {"type": "string", "maxLength": 5000, "pattern": r"\d"}
    schema = {
        "type": "array",
        "maxItems": 3,
        "items": {"type": "object", "properties": {"pattern": field}},
    }
    assert for_grammar(schema) == {
        **schema,
        "items": {"type": "object", "properties": {"pattern": {"type": "string"}}},
    }


def test_every_call_has_one_window_forbids_truncation_and_shares_its_prefix(project, serve):
    ollama = serve("ollama", models=["qwen2.5:14b", "Coder:latest"])
    ollama.window = 8192
    configure({"performers.security.ollama_model": "coder"})
    run(project, THREE_SEATS)
    assert {
        (c.body["options"]["num_ctx"], c.body["truncate"], c.body["shift"]) for c in ollama.calls
    } == {(8192, False, False)}
    assert sorted(call.body["model"] for call in ollama.calls) == ["coder", *["qwen2.5:14b"] * 3]
    prompts = list(map(ollama.prompt, ollama.calls[:3]))
    assert len({prompt.partition("## Your role")[0] for prompt in prompts}) == 1
    assert all(
        "copied exactly from the file" in prompt for prompt in prompts
    )  # the schema's own words


def test_a_model_that_is_not_installed_is_never_replaced(project, serve):
    ollama = serve("ollama", models=["tiny:latest"])
    result = run(project)
    assert result.links == ["claude"]
    assert not ollama.calls
    assert "ollama pull qwen2.5:14b" in result.said
    assert "Installed: tiny:latest" in result.said


def test_a_version_that_would_truncate_is_not_used(project, serve):
    ollama = serve("ollama")
    ollama.version = "0.11.10"
    assert "Update Ollama" in run(project).said
    assert not ollama.calls


def test_a_brief_is_fitted_to_the_window_and_both_the_model_and_the_report_are_told(project, serve):
    grow(project)
    ollama = serve("ollama")
    configure({"ollama.context": 4096})
    result = run(project, f"feature --plan-only {REQUEST}")
    first = ollama.prompt(ollama.calls[0])
    assert all(len(ollama.prompt(call).encode()) < 4096 * 3 for call in ollama.calls)
    assert REQUEST in first
    assert "Left out for lack of room" in first
    assert len({ollama.prompt(call).partition("## Your role")[0] for call in ollama.calls[:6]}) == 1
    assert result.answered[0]["dropped"]
    assert "out to fit ollama" in result.report


def test_when_the_server_finds_the_brief_too_long_more_is_dropped(project, serve):
    grow(project)
    ollama = serve("ollama", before=in_turn(OVERFLOW))
    configure({"ollama.context": 8192})
    with Client(project) as client:
        result = seen(project, client.call("qa_deliberate", prompt="is the cart total right?"))
    first, second = map(ollama.prompt, ollama.calls)
    assert result.links == ["ollama"]
    assert len(second) < len(first)
    assert "too long for the window" in result.faults[0]


def test_what_is_required_is_never_dropped(project, serve):
    ollama = serve("ollama")
    configure({"ollama.context": 2048})
    result = run(project, f"source-analysis --depth quick the cart {'total ' * 1500}")
    assert set(result.links) == {"claude"}
    assert not ollama.calls
    assert "the window is 2,048" in result.report


def test_a_large_diff_reaches_each_auditor_whole_in_parts(project, serve):
    ollama = serve("ollama")
    configure({"ollama.context": 8192, "budget.ceiling": 0})
    lines = [f"RATE_{n} = {n}  # one of many" for n in range(1500)]
    with Client(project) as client:
        step = client.call("start", arguments=f"bugfix {REQUEST}")
        step = relay(
            client, step, edit=lambda folder, step: append(folder, "\n".join([*lines, ""]))
        )
    shown = [prompt for prompt in map(ollama.prompt, ollama.calls) if "as qa\nAudit" in prompt]
    assert step["outcome"] == "passed"
    assert len(shown) > 1
    assert not seen(project, step).faults
    assert all(any(line in prompt for prompt in shown) for line in lines)


def test_a_whole_answer_that_was_padded_to_the_limit_is_taken(project, serve):
    answer = '{"findings": [], "summary": "Fine."}      '
    ollama = serve("ollama", before=lambda request: (200, ollama.reply(answer, request, "length")))
    assert run(project).links == ["ollama"]


def test_time_in_the_queue_is_no_timeout(project, serve):
    one_at_a_time = threading.Lock()

    def work(request):
        with one_at_a_time:
            ollama.closing.wait(0.7)

    ollama = serve("ollama", before=work)
    configure({"timeouts.local": 3})
    result = run(project, "transfer")
    assert result.links.count("ollama") >= 6
    assert not result.faults


@pytest.mark.parametrize(
    ("name", "installed"), [("innocent", [STUB]), ("big:120b-cloud", []), ("big:cloud", [])]
)
def test_a_cloud_model_needs_consent_and_is_never_local(name, installed, project, serve):
    ollama = serve("ollama", models=installed)
    configure({"ollama.model": name})
    assert "Ollama's cloud" in run(project).step["say"]
    assert not ollama.calls
    cli(project, "allow", "ollama-cloud")
    assert run(project, "source-analysis --profile local --depth quick cart").links == ["claude"]
    assert not ollama.calls
    assert run(project).links == ["ollama"]


def test_loopback_bypasses_the_proxy(project, serve, monkeypatch):
    proxy = serve("openai")
    serve("ollama")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert run(project).links == ["ollama"]
    assert not proxy.requests
