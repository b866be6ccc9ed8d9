"""The other ways in: a marketplace, the plugin's options, and the one-step commands."""

import json
import re
import shutil

from tests.support.anthropic import call
from tests.support.main_model import TOOL, Claude
from tests.support.players import Script
from tests.support.projects import REQUEST, ROOT, append, copy_of_product, events
from tests.support.providers import Gemini, Ollama

RUN = f"/ensembra:run ops {REQUEST}"
# Opens the form's list, picks its first choice, and accepts.
FORM = [("Choice", "\x1b[C"), ("never", " "), ("", "\r"), ("", "\r")]


def test_the_copy_that_a_marketplace_install_caches_runs_by_itself(host, tmp_path):
    clone = copy_of_product(tmp_path / "clone")
    for words in (("marketplace", "add", clone), ("install", "ensembra@ensembra")):
        done, _ = host.cli("plugin", *words)
        assert done.returncode == 0, done.stdout + done.stderr
    claude = Claude(host.project)
    host.ask(RUN, claude, allow=["Write"])
    assert claude.steps[-1]["outcome"] == "passed"
    # The host runs a local marketplace's plugin from its source, so the cached copy is run with
    # that gone.
    (cached,) = host.config.glob("plugins/cache/ensembra/ensembra/*")
    host.cli("plugin", "disable", "ensembra@ensembra")
    shutil.rmtree(clone)
    claude = Claude(host.project)
    host.ask(RUN, claude, [cached], allow=["Write"])
    assert claude.steps[-1]["outcome"] == "passed"


def test_the_ollama_option_moves_the_seats_there(host):
    with Ollama(Script()) as ollama:
        options = {
            "pluginConfigs": {"ensembra@inline": {"options": {"ollama_endpoint": ollama.url}}}
        }
        claude = Claude(host.project)
        host.ask(RUN, claude, [ROOT], allow=["Write"], args=["--settings", json.dumps(options)])
    done = claude.steps[-1]
    links = [event["by"]["link"] for event in events(host.project, done["run"], "answered")]
    assert done["outcome"] == "passed" and links == ["ollama"] * 5 + ["claude", "ollama"]


def test_without_hooks_a_run_works_and_its_answers_are_unattested(host):
    claude = Claude(host.project)
    host.ask(RUN, claude, [ROOT], allow=["Write"], args=["--settings", '{"disableAllHooks": true}'])
    done = claude.steps[-1]
    assert (
        done["outcome"] == "passed"
        and "unattested" in (host.project / done["documents"][0]).read_text()
    )


def test_resume_goes_on_in_a_new_session_and_status_shows_it(host):
    host.ask(f"/ensembra:run ops --plan-only {REQUEST}", Claude(host.project), [ROOT])
    claude = Claude(host.project, first=call(TOOL + "advance", resume=True))
    host.ask("/ensembra:resume", claude, [ROOT], allow=["Write"])
    assert claude.steps[-1]["outcome"] == "passed" and not claude.script.count("propose")
    seen = host.ask(
        "/ensembra:status", Claude(host.project, first=call(TOOL + "report", kind="status")), [ROOT]
    )
    assert re.search(f"passed .* tokens  {REQUEST}", seen.main[-1].new_text)


def test_the_model_cannot_decide_for_the_user_even_where_the_tool_is_allowed(host):
    claude = Claude(host.project)
    host.ask(f"/ensembra:run ops --supervised {REQUEST}", claude, [ROOT])
    assert claude.steps[-1]["step"] == "ask"
    eager = Claude(host.project, first=call(TOOL + "decide", choice="approve"))
    assert host.ask("/ensembra:resume", eager, [ROOT], allow=[TOOL + "decide"]).result[
        "permission_denials"
    ]
    assert not events(host.project, claude.steps[-1]["run"], "decided")


def test_a_key_in_the_environment_survives_the_unset_option_and_is_used_after_a_yes_in_the_form(
    host,
):
    claude = Claude(host.project)
    with Gemini(Script()) as gemini:
        env = {"GEMINI_API_KEY": "dummy-gemini-key", "GOOGLE_GEMINI_BASE_URL": gemini.url}
        how = {"args": ["--allowedTools", "Write"], "env": env, "timeout": 120, "keys": FORM}
        seen = host.interact(RUN, claude, lambda _: claude.finished, [ROOT], **how)
    done = claude.steps[-1]
    assert done.get("outcome") == "passed", seen.stderr[-1500:]
    assert {event["by"]["link"] for event in events(host.project, done["run"], "answered")} == {
        "gemini",
        "claude",
    }


def test_review_audits_uncommitted_work(host):
    append(host.project)
    claude = Claude(host.project, first=call(TOOL + "start", arguments="review"))
    assert not host.ask("/ensembra:review", claude, [ROOT]).result["permission_denials"]
    assert claude.steps[-1]["outcome"] == "passed" and len(claude.script.calls) == 2
