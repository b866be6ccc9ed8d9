import pytest

from tests.support.client import Client, assert_failed
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import cli, cli_json, configure, write
from tests.support.providers import KEY
from tests.transports.runs import chain


def signs(project):
    return {
        (sign["name"], sign["status"]): sign["detail"]
        for sign in cli_json(project, "doctor")["checks"]
    }


def test_a_machine_with_no_provider_is_healthy_through_both_entry_points(project, server):
    assert cli(project, "doctor").returncode == 0
    assert {("python", "ok"), ("git", "ok"), ("gemini", "off"), ("ollama", "off")} <= set(
        signs(project)
    )
    assert "sub-agents of this session" in server.call("report", kind="doctor")


def test_each_model_is_checked_and_none_is_called(project, serve):
    gemini = serve("gemini")
    ollama = serve("ollama")
    configure({"performers.qa.ollama_model": "absent:7b"})
    found = signs(project)
    assert "gemini-helium, then" in found["gemini", "ok"]
    assert "16,384 tokens" in found["ollama", "ok"]
    assert "ollama pull absent:7b" in found["ollama", "fail"]
    assert cli(project, "doctor").returncode == 1
    assert not gemini.calls + ollama.calls


def test_a_bad_key_is_named_and_not_shown(project, serve):
    serve("gemini").describe = lambda request: (
        400,
        {"error": {"message": f"API key not valid: {KEY}"}},
    )
    detail = signs(project)["gemini", "fail"]
    assert "in GEMINI_API_KEY" in detail
    assert KEY not in detail


def test_settings_that_cannot_work_together_are_a_fault(project):
    configure({"preset": "featur"})
    assert "'feature'" in signs(project)["settings", "fail"]


def test_a_compatible_server_that_lacks_the_model_or_refuses_the_key_is_reported(project, serve):
    server = serve("openai", models=["coder:latest", "other"])
    settings = {**server.settings(), "performers.qa.chain": ["openai"]}
    configure({**settings, "openai.model": "coder"})
    assert ("chain", "warn") not in signs(project)
    configure({**settings, "openai.model": "codr"})
    assert "coder:latest, other" in signs(project)["chain", "warn"]
    server.describe = lambda request: (401, {"error": "Incorrect API key"})
    assert "ENSEMBRA_OPENAI_API_KEY" in signs(project)["chain", "warn"]


def test_a_seat_that_nobody_can_take_is_a_fault(project):
    chain("codex")
    assert "architect" in signs(project)["seats", "fail"]


@pytest.mark.parametrize(
    ("variables", "sign", "fix"),
    [
        ({"PATH": ""}, ("git", "fail"), "Install it"),
        ({"PATH": ""}, ("python", "warn"), "python3"),
        ({"PATH": "", "ENSEMBRA_PYTHON": ""}, ("python", "warn"), "`python3`"),
        ({"ENSEMBRA_PYTHON": "no-such-python"}, ("python", "warn"), "/plugin configure"),
        (
            {"SSL_CERT_FILE": "none", "SSL_CERT_DIR": "none"},
            ("certificates", "warn"),
            "SSL_CERT_FILE",
        ),
        ({"https_proxy": "socks5://127.0.0.1:9"}, ("proxy", "warn"), "HTTPS_PROXY"),
        ({"https_proxy": "me:pw@127.0.0.1:9"}, ("proxy", "ok"), "through 127.0.0.1:9,"),
        ({"OLLAMA_HOST": "not an address"}, ("ollama", "fail"), "http://host:port"),
    ],
)
def test_a_fault_of_the_machine_comes_with_its_fix(variables, sign, fix, project, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert fix in signs(project)[sign]


def test_broken_settings_and_unaccepted_files_are_reported(project):
    write(project, {".claude/ensembra/config.json": "{}"})
    assert "ensembra allow project" in signs(project)["project", "warn"]
    configure({"profle": "local"})
    assert "'profile'" in signs(project)["settings", "fail"]


def test_one_role_answers_a_question_through_both_entry_points(project, serve):
    ollama = serve("ollama", script=Script({"consult": {"answer": "It can go negative."}}))
    done = cli(project / "shop", "ask", "Security", "is", "it safe?", "--path", "utils.py")
    assert done.returncode == 0
    assert "security (ollama qwen2.5:14b):\nIt can go negative." in done.stdout
    assert "is it safe?" in ollama.prompt(ollama.calls[0])
    assert "def format_price" in ollama.prompt(ollama.calls[0])
    with Client(project) as client:
        assert (
            relay(client, client.call("qa_deliberate", prompt="safe?"))["answer"]
            == "It can go negative."
        )


def test_a_question_with_no_provider_is_answered_by_hand(project):
    assert relay_cli(project, cli_json(project, "ask", "qa", "safe?"))["answer"] == "As asked."


@pytest.mark.parametrize(
    "words, code, named",
    [
        (["securty", "why?"], "unknown-name", "'security'"),
        (["qa", " "], "empty-request", "qa"),
        (["qa", "why?", "--path", ".."], "path-not-in-project", ".."),
    ],
)
def test_a_bad_question_gets_one_line(words, code, named, project):
    assert_failed(cli(project, "ask", *words), code, named)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"code": 401, "msg": "token expired"}', "token expired"),
        (b'data: {"choices": []}\n\ndata: [DONE]\n\n', "streams its replies"),
        (b'{"choices": [{"message": {"content": "{\\"answer\\": \\"Yes\xe2\x82\\"}"}}]}', "Yes"),
    ],
)
def test_an_odd_reply_with_status_200_is_read_or_explained(project, serve, content, said):
    server = serve("openai", before=lambda request: (200, content))
    configure({**server.settings(), "performers.qa.chain": ["openai"]})
    assert said in cli(project, "ask", "qa", "Is it sound?").stdout
