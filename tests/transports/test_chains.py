"""Profiles, consent, the repair, the breaker, and picking a chain up again."""

import base64
import hashlib
import json
import os
import threading

import pytest

from tests.support.client import Client, assert_failed
from tests.support.players import Script, finding, relay, role_of
from tests.support.projects import REQUEST, append, cli, cli_json, configure, events, write
from tests.support.providers import KEY
from tests.transports.runs import ONE_SEAT, THREE_SEATS, chain, in_turn, run, seen

FEATURE = f"feature {REQUEST}"


def far(provider):
    """Returns our own server's URL, in a spelling that Ensembra does not take for this machine."""
    return provider.url.replace("127.0.0.1", "127.1")


def choosing(choice, asked):
    def elicit(form):
        asked.append(form["message"])
        return {"action": "accept", "content": {"choice": choice}}

    return elicit


def holders(project, step):
    return {
        event["call"][0]: event["by"]["link"] for event in events(project, step["run"], "answered")
    }


@pytest.fixture
def far_ollama(serve, monkeypatch):
    ollama = serve("ollama")
    monkeypatch.setenv("http_proxy", ollama.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("OLLAMA_HOST", far(ollama))
    return ollama


def test_with_no_key_and_no_ollama_nothing_is_asked_or_said(project):
    asked = []
    result = run(project, elicit=choosing("allow", asked))
    assert result.links == ["claude"]
    assert not asked
    assert "skipped" not in result.said
    assert "gemini was skipped: no key" in result.report


def test_a_key_is_not_consent_and_the_question_says_what_is_at_stake(project, serve):
    gemini = serve("gemini", consent=False)
    asked = []
    result = run(project, elicit=choosing("not-now", asked))
    assert result.links == ["claude"]
    assert not gemini.requests
    assert "ensembra allow gemini" in result.said
    assert all(words in asked[0] for words in ("Google's Gemini API", "read by people", "training"))
    assert run(project, elicit=choosing("allow", asked)).links == run(project).links == ["gemini"]
    assert len(asked) == 2


def test_with_nobody_to_consent_the_run_gives_the_command(project, serve):
    gemini = serve("gemini", consent=False)
    said = cli(project, "run", "feature", REQUEST).stderr
    assert "so: not-now. Nothing is sent there" in said
    assert "  ensembra allow gemini" in said.splitlines()
    assert not gemini.requests


def test_consent_withdrawn_in_mid_run_stops_the_next_call(project, serve):
    gemini = serve("gemini")
    with Client(project) as client:
        step = relay(client, client.call("start", arguments=FEATURE), until=("execute",))
        cli(project, "allow", "--withdraw", "gemini")
        before = len(gemini.requests)
        assert relay(client, step)["outcome"] == "passed"
        assert len(gemini.requests) == before
    assert cli_json(project, "allow")["refused"] == ["gemini"]
    assert "skipped" not in run(project).said


def test_consent_for_gemini_does_not_cover_another_base_url(project, serve, monkeypatch):
    gemini = serve("gemini")
    monkeypatch.setenv("http_proxy", gemini.url)
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", far(gemini))
    assert "does not cover" in cli(project, "allow", "gemini").stdout
    assert far(gemini) in run(project).step["say"]
    assert not gemini.requests
    cli(project, "allow", f"{far(gemini).upper()}/")
    assert run(project).links == ["gemini"]
    cli(project, "allow", "--withdraw", "gemini")
    assert cli_json(project, "allow")["destinations"] == []


def test_another_host_is_not_even_probed_until_that_address_is_allowed(
    project, far_ollama, monkeypatch
):
    assert f"{far(far_ollama)}. The connection is not encrypted" in run(project).step["say"]
    cli(project, "doctor")
    assert not far_ollama.requests
    assert cli_json(project, "allow", "ollama")["destinations"] == [far(far_ollama)]
    assert run(project).links == ["ollama"]
    assert far_ollama.calls[0].path == f"{far(far_ollama)}/api/chat"
    assert far_ollama.calls[0].headers["Proxy-Authorization"]
    monkeypatch.setenv("OLLAMA_HOST", far(far_ollama).replace("127.1", "127.0.1"))
    assert run(project).step["step"] == "ask"


def test_allow_checks_what_it_is_given(project):
    for words, code, named in [
        (["gemni"], "unknown-name", "'gemini'"),
        (["openai"], "unusable-address", "openai.endpoint"),
        (["--withdraw"], "bad-usage", "allow"),
    ]:
        assert_failed(cli(project, "allow", *words), code, named)
    assert "needs no consent" in cli(project, "allow", "ollama").stdout
    cli(project, "allow", "check", "pytest -q")
    mistyped = cli(project, "allow", "--withdraw", "check", "pytest")
    assert_failed(mistyped, "unknown-name", "'pytest -q'")
    assert cli_json(project, "allow") == {
        "destinations": [],
        "checks": ["pytest -q"],
        "refused": [],
        "probes": False,
        "project": None,
    }


def test_the_mixed_and_claude_profiles_seat_as_they_say(project, serve):
    serve("gemini")
    serve("ollama")
    seats = holders(project, run(project, f"feature --profile mixed {REQUEST}").step)
    assert [seats.pop(role) for role in ("architect", "security", "qa")] == [
        "gemini",
        "ollama",
        "ollama",
    ]
    assert set(seats.values()) == {"claude"}
    assert run(project, f"{ONE_SEAT} --profile claude").links == ["claude"]


def test_the_local_profile_keeps_every_seat_here_whatever_a_chain_says(project, serve):
    gemini = serve("gemini")
    serve("ollama")
    chain("gemini", "codex", profile="local")
    seats = holders(project, run(project, FEATURE).step)
    assert set(seats.values()) == {"ollama"}
    assert "final-auditor" in seats
    assert not gemini.requests


def test_the_local_profile_uses_no_allowed_host_and_no_claude_program(project, far_ollama, install):
    install("claude", "sys.exit('must not run')")
    cli(project, "allow", "ollama")
    cli(project, "allow", "claude")
    configure({"profile": "local"})
    step = cli_json(project, "run", ONE_SEAT)
    assert step["step"] == "dispatch"
    assert not far_ollama.requests
    assert not seen(project, step).faults


def test_the_local_profile_falls_back_on_a_loopback_openai_server(project, serve, monkeypatch):
    openai = serve("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai-1")
    configure({"profile": "local", **openai.settings()})
    assert run(project).links == ["openai"]
    assert openai.calls[0].path == "/v1/chat/completions"
    assert "Authorization" not in openai.calls[0].headers


def test_an_openai_server_that_cut_the_prompt_is_not_believed(project, serve):
    openai = serve("openai")
    openai.tokens = lambda text, request: (512, 10)
    chain("openai", "claude", **openai.settings())
    result = run(project, f"{ONE_SEAT} {'cart ' * 600}")
    assert result.links == ["claude"]
    assert "read only 512 tokens" in result.report


def test_a_chain_with_no_answer_ends_unreviewed_and_tries_afresh_on_resume(project, serve):
    ollama = serve("ollama", before=in_turn((401, {"error": "not yet"})))
    chain("ollama")
    with Client(project) as client:
        step = relay(client, client.call("start", arguments=ONE_SEAT))
        assert step["outcome"] == "unreviewed"
        assert (
            relay(client, client.call("advance", run=step["run"], resume=True))["outcome"]
            == "reported"
        )
    assert len(ollama.calls) == 2


def test_an_invalid_answer_gets_one_repair_that_names_the_field(project, serve):
    gemini = serve("gemini", script=Script({"analyse": [{"summary": 7}]}))
    result = run(project)
    assert result.links == ["gemini"]
    assert "invalid answer: answer.summary must be a string" in result.report
    first, second = map(gemini.prompt, gemini.calls)
    assert second.startswith(first)
    assert "answer.summary must be a string" in second
    assert events(project, result.step["run"], "tried")[0]["by"]["tokens_in"] > 0
    gemini.script = Script({"analyse": {"summary": 7}})
    assert run(project).links == ["claude"]
    assert len(gemini.calls) == 4


def test_a_provider_that_dies_is_not_tried_by_later_seats(project, serve):
    gemini = serve("gemini", before=lambda request: (402, {}))
    assert run(project, FEATURE).step["outcome"] == "passed"
    assert all("Answer your role's own question" in gemini.prompt(call) for call in gemini.calls)


def test_the_seats_of_a_round_are_called_at_once(project, serve):
    together = threading.Barrier(3, timeout=60)

    def meet(request):
        if role_of(gemini.prompt(request)) != "scribe":
            together.wait()

    gemini = serve("gemini", before=meet)
    assert run(project, THREE_SEATS).links == ["gemini"] * 4


def test_a_backup_on_the_same_account_is_pointed_out(project, serve, install):
    serve("gemini")
    install("gemini", "")
    cli(project, "allow", "gemini-cli")
    chain("gemini", "gemini-cli", "claude")
    assert "gemini-cli is a weak backup for gemini: both depend on Google" in run(project).said


@pytest.mark.parametrize(("choice", "links"), [("claude", {"claude"}), ("skip", set())])
def test_falling_back_to_claude_is_asked_once_for_a_round_and_repeats_no_call(
    choice, links, project, serve
):
    gemini = serve("gemini", before=lambda request: (400, {"error": {"message": "no"}}))
    asked = []
    configure({"claude.ask_first": True, "performers.scribe.chain": ["claude"]})
    result = run(project, THREE_SEATS, choosing(choice, asked))
    assert len(asked) == 1
    assert len(gemini.calls) == 3
    assert set(result.links[:3]) <= {"claude"}
    assert {
        link for role, link in holders(project, result.step).items() if role != "scribe"
    } == links


def hanging(arrived, closed):
    def wait_for_the_client_to_go(handler):
        arrived.set()
        handler.rfile.read(1)
        closed.set()

    return wait_for_the_client_to_go


def test_a_crash_in_mid_chain_repeats_no_finished_call(project, serve):
    arrived = threading.Event()
    closed = threading.Event()
    gemini = serve("gemini", script=Script({"analyse": None}))
    ollama = serve("ollama", script=Script({"analyse": [{"summary": 7}]}))
    ollama.before = in_turn(None, hanging(arrived, closed))
    with Client(project) as client:
        client.begin("tools/call", name="start", arguments={"arguments": ONE_SEAT})
        assert arrived.wait(60)
        client.process.kill()
    assert cli_json(project, "resume")["outcome"] == "reported"
    assert len(gemini.calls) == 1
    assert ollama.calls[1].body == ollama.calls[2].body  # only the lost repair, again


def test_cancelling_closes_the_socket_and_records_no_failure(project, serve):
    arrived = threading.Event()
    closed = threading.Event()
    serve("ollama", before=in_turn(hanging(arrived, closed)))
    with Client(project) as client:
        request = client.begin("tools/call", name="start", arguments={"arguments": ONE_SEAT})
        assert arrived.wait(60)
        client.send(method="notifications/cancelled", params={"requestId": request})
        assert closed.wait(60)
        result = seen(project, relay(client, client.call("advance")))
    assert result.links == ["ollama"]
    assert not result.faults


def test_no_secret_reaches_a_provider_a_journal_or_a_report(project, serve, monkeypatch):
    token = "ghp_" + "a1B2" * 9
    password = "swordfish99"
    own = "shapeless-value-77"
    monkeypatch.setenv("SHOP_SECRET_KEY", own)
    write(
        project,
        {"shop/cart_total.py": f'# the cart total\nHUB = "{token}"\npassword = "{password}"\n'},
    )
    check = (
        "python3 -c \"import os; print(os.environ['SHOP_SECRET_KEY'], "
        "'GEMINI_API_KEY' in os.environ); exit(1)\""
    )
    cli(project, "allow", "check", check)
    gemini = serve("gemini", script=Script({"document": {"summary": f"It uses {token}."}}))
    assert run(project, f"{FEATURE} for postgres://app:{password}@db").step["outcome"] == "passed"
    sent = json.dumps([call.body for call in gemini.calls])
    kept = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(project / ".claude")
        for name in names
    ]
    texts = [sent, *(project.joinpath(path).read_text(errors="replace") for path in kept)]
    assert not [
        secret for secret in (token, password, own, KEY) for text in texts if secret in text
    ]
    assert "[REDACTED:" in sent and "] False" in sent
    assert "HUB = " in sent


def test_a_redacted_line_can_be_quoted_in_a_finding(project, serve):
    write(project, {"shop/cart_total.py": '# the cart total\npassword = "swordfish99"\n'})
    quoted = finding('password = "[REDACTED]"', path="shop/cart_total.py", line=9)
    serve("gemini", script=Script({"analyse": {"findings": [quoted]}}))
    (found,) = events(project, run(project).step["run"], "answered")[0]["body"]["findings"]
    assert (found["located"], found["line"]) == (True, 2)


def test_a_private_key_that_a_change_adds_blocks_it_and_is_never_sent(project, serve):
    body = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(4)]
    key = "\n".join(
        ['KEY = """-----BEGIN PRIVATE ' + "KEY-----", *body, '-----END PRIVATE KEY-----"""', ""]
    )
    gemini = serve("gemini")
    with Client(project) as client:
        step = relay(
            client,
            client.call("start", arguments=FEATURE),
            edit=lambda folder, step: append(folder, key),
        )
        sent = json.dumps([[call.body for call in gemini.calls], client.results])
    assert step["outcome"] == "failed"
    assert "private key" in seen(project, step).report
    assert not [line for line in body if line in sent]
