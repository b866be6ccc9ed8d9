import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.defects import invented, located
from ensembra.features.audition import cases
from ensembra.store.runs import daily_usage
from tests.support.client import assert_failed
from tests.support.players import Script
from tests.support.projects import LAUNCH, cli, cli_json, configure, git
from tests.support.providers import Gemini, Ollama
from tests.support.real_ollama import MODEL, real_ollama

PAIRS = cases.pairs()
SEATS = ("architect", "developer", "security", "qa")


def objection_to(brief, script):
    seeded = next(seeded for seeded, _ in PAIRS if seeded.request in brief)
    return list(script(seeded, 0).lines.values())[0]


def sharp():
    """Objects the first time it sees a request, since the seeded twin comes first."""
    seen = []

    def line(brief):
        said = objection_to(brief, located)
        seen.append(said)
        return said if seen.count(said) == 1 else {}

    return Script({"audit": line})


@pytest.fixture
def ollama(monkeypatch):
    """Yields a server on which each model answers from the script that is named for it."""
    scripts = {
        "sharp:1b": sharp(),
        "blind:1b": Script(),
        "jumpy:1b": Script({"audit": lambda brief: objection_to(brief, located)}),
        "dreamy:1b": Script({"audit": lambda brief: objection_to(brief, invented)}),
        "mute:1b": Script({"audit": None}),
    }

    def choose(request):
        server.script = scripts[request.body["model"].removesuffix(":local")]

    with Ollama(models=scripts, before=choose) as server:
        server.use(monkeypatch)
        yield server


def audition(project, *words):
    return cli_json(project, "doctor", "--audition", *words)


def test_only_a_model_that_tells_twins_apart_is_proposed(project, ollama):
    result = audition(project, "--seat", "security", "--calls", 20)
    rows = {row["model"]: row for row in result["hearings"]}
    assert {model: row["verdict"] for model, row in rows.items()} == {
        "ollama:sharp:1b": "fit",
        **{f"ollama:{name}:1b": "unfit" for name in ("blind", "jumpy", "dreamy", "mute")},
    }
    assert (rows["ollama:sharp:1b"]["caught"], rows["ollama:sharp:1b"]["false_blocks"]) == (2, 0)
    assert rows["ollama:jumpy:1b"]["false_blocks"]
    assert rows["ollama:dreamy:1b"]["caught"] == rows["ollama:dreamy:1b"]["false_blocks"] == 0
    assert rows["ollama:mute:1b"]["unreviewed"] == 4
    assert result["proposal"] == {"security": "ollama:sharp:1b"}


def test_it_changes_nothing_and_its_commands_seat_the_model(project, ollama, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    done = cli(project, "doctor", "--audition", "--model", "ollama:sharp:1b", "--calls", 9)
    assert done.returncode == 0, done.stderr
    assert "rests on at most 1 seeded defect " in done.stdout
    assert [call.partition(":")[2] for call in ollama.script.calls[::2]] == list(SEATS)
    assert len(ollama.calls) == len(daily_usage.today()) == 8
    assert "You are the test engineer" in ollama.script.briefs["audit:qa"]
    assert "def format_amount" in ollama.script.briefs["audit:architect"]
    assert "shop/cart.py" not in json.dumps([call.body for call in ollama.calls])
    home = Path(os.environ["ENSEMBRA_HOME"])
    assert not [
        *home.glob("config.json"),
        *home.glob("projects/*"),
        *(tmp_path / "scratch").iterdir(),
    ]
    assert not git(project, "status", "--porcelain", "--ignored")
    for line in done.stdout.partition("To follow the proposal:\n")[2].splitlines():
        assert cli(project, *shlex.split(line)[1:]).returncode == 0
    assert cli_json(project, "ask", "qa", "Is the cart tested?")["say"].startswith(
        "qa (ollama sharp:1b)"
    )


def test_a_seat_whose_holder_is_unfit_is_offered_to_claude(project, ollama):
    words = ("--model", "ollama:blind:1b", "--seat", "qa", "--calls", 2)
    assert audition(project, *words)["commands"] == []
    configure({"ollama.model": "blind:1b"})
    assert audition(project, *words)["settings"] == {"performers.qa.chain": "claude"}


def test_the_model_in_use_comes_first_and_those_past_the_calls_are_named(project, ollama):
    configure({"ollama.model": "jumpy:1b"})
    result = audition(project, "--seat", "qa", "--calls", 3)
    assert [row["model"] for row in result["hearings"]] == ["ollama:jumpy:1b"]
    assert any(
        "No calls were left" in note and "ollama:sharp:1b" in note for note in result["notes"]
    )


def test_a_model_is_one_model_with_or_without_its_implied_tag(project, monkeypatch):
    with Ollama(sharp(), models=["sharp:latest"]) as ollama:
        ollama.use(monkeypatch)
        models = ("--model", "ollama:sharp:latest", "--model", "ollama:sharp")
        result = audition(project, *models, "--seat", "qa", "--calls", 4)
    assert [row["model"] for row in result["hearings"]] == ["ollama:sharp"]
    assert result["settings"]["performers.qa.ollama_model"] == "sharp"


def test_it_stops_at_the_days_budget_and_ignores_a_runs(project, ollama):
    configure({"budget.day.calls": 4, "budget.run.calls": 1})
    daily_usage.add({"link": "gemini", "tokens_in": 5})
    result = audition(project, "--model", "ollama:sharp:1b", "--seat", "qa")
    assert len(ollama.calls) == 3
    assert result["hearings"][0]["seeded"] == 1
    assert "budget.day.calls is used up" in result["notes"][-1]


def test_a_remote_destination_needs_this_projects_consent(project, monkeypatch):
    with Gemini(sharp()) as gemini:
        gemini.use(monkeypatch)
        for words in ((), ("--model", "gemini:gemini-helium")):
            done = cli(project, "doctor", "--audition", *words)
            assert_failed(done, "no-model-to-audition", "ensembra allow gemini")
        cli(project, "allow", "gemini")
        configure({"profile": "local"})
        assert_failed(cli(project, "doctor", "--audition"), "no-model-to-audition", "local profile")
        assert not gemini.requests
        configure({})
        result = audition(
            project, "--model", "gemini:gemini-3.8-flash", "--seat", "qa", "--calls", 2
        )
    assert result["proposal"] == {"qa": "gemini:gemini-3.8-flash"}
    assert {gemini.model(call) for call in gemini.calls} == {"gemini-3.8-flash"}


def test_an_outage_is_no_verdict(project, monkeypatch):
    with Ollama(before=lambda request: (400, {"error": "out of order"})) as ollama:
        ollama.use(monkeypatch)
        done = cli(project, "doctor", "--audition", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["calls"], result["commands"]) == (1, 0, [])
    assert {row["verdict"] for row in result["hearings"]} == {"not heard"}
    assert len(ollama.calls) <= 2


def test_no_other_model_stands_in_for_one_that_is_out(project, monkeypatch):
    with Gemini(
        before=lambda request: "helium" in request.path and (404, {"error": {"message": "gone"}})
    ) as gemini:
        gemini.use(monkeypatch, project)
        result = audition(project, "--model", "gemini:gemini-helium", "--seat", "qa")
    assert {gemini.model(call) for call in gemini.calls} == {"gemini-helium"}
    assert result["hearings"][0]["verdict"] == "not heard"


def test_repairs_count_toward_the_calls(project, monkeypatch):
    with Ollama(Script({"audit": {"verdict": "maybe"}})) as ollama:
        ollama.use(monkeypatch)
        result = audition(project, "--seat", "qa", "--calls", 5)
    assert len(ollama.calls) == len(daily_usage.today()) == result["calls"] == 5


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_stopped_audition_reports_what_it_has_heard(project, monkeypatch):
    def stop_at_the_third(request):
        if len(ollama.calls) == 3:
            process.send_signal(signal.SIGTERM)
            ollama.closing.wait()

    with Ollama(sharp(), before=stop_at_the_third) as ollama:
        ollama.use(monkeypatch)
        command = [*LAUNCH, "doctor", "--audition", "--json", "--seat", "qa"]
        process = subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE)
        result = json.loads(process.communicate(timeout=120)[0])
    assert (result["hearings"][0]["right"], result["notes"][-1]) == (1, "It was stopped early.")


def test_the_real_smollm2_is_unfit_for_the_security_seat(project):
    with real_ollama(
        os.environ.get("ENSEMBRA_TEST_OLLAMA") or pytest.skip("needs ollama.sh")
    ) as url:
        configure({"ollama.endpoint": url, "ollama.model": MODEL, "ollama.context": 4096})
        result = audition(project, "--seat", "security", "--calls", 3)
    assert [(row["model"], row["verdict"]) for row in result["hearings"]] == [
        (f"ollama:{MODEL}", "unfit")
    ]
    assert result["commands"] == ["ensembra config set performers.security.chain claude"]


@pytest.mark.parametrize(
    "words, code, named",
    [
        ((), "no-model-to-audition", "ensembra doctor"),
        (("--calls", "7"), "too-few-calls", "--calls 8"),
        (("--calls", "many"), "bad-usage", "--calls"),
        (("--seat", "scribe"), "bad-usage", "--seat"),
        (("--model", "llama"), "bad-option-value", "--model"),
        (("--model", "olama:x"), "unknown-name", "'ollama'"),
    ],
)
def test_bad_input_gets_one_line(project, words, code, named):
    assert_failed(cli(project, "doctor", "--audition", *words), code, named)
