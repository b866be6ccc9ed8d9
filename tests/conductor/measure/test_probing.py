"""Whole runs in which auditors' probes run in the real sandbox."""

import json
import math
import sys
from unittest.mock import Mock

import pytest

from ensembra.cli.main import main
from ensembra.conductor.calls.tickets import MAX_PROBES_TRIED
from ensembra.conductor.measure import probing
from ensembra.errors import EnsembraError
from ensembra.evidence.probing import sandbox
from ensembra.evidence.probing.output import Outcome
from tests.evidence.probing.conftest import jail  # noqa: F401
from tests.support.client import refused_with
from tests.support.players import Script, finding, relay, relay_cli
from tests.support.projects import (
    EDIT,
    REQUEST,
    SHOP,
    append,
    cli,
    cli_json,
    configure,
    events,
    git,
    write,
)
from tests.support.providers import Gemini

CART = "shop/cart.py"
MENDED = SHOP[CART] + EDIT.replace("- percent", "- min(percent, 100)")
OUTPUT = "FAULT: costs -50"


def probe(code):
    return {"file": "probe.py", "code": code, "command": "python3 probe.py"}


NEGATIVE = probe(
    "from shop.cart import discounted\n"
    "cost = discounted([{'cents': 100}], 150)\n"
    "print('FAULT: costs %d' % cost if cost < 0 else 'MET')\n"
)
BROKEN = probe("import no_such_module\n")


def claims(probe, severity="low"):
    return {"findings": [{**finding(severity=severity), "probe": probe}]}


def shown(project, run, *options):
    return " ".join(cli(project, "show", run, *options).stdout.split())


def review(server, script, words=""):
    return relay(server, server.call("start", arguments=f"review {words}"), script)


def up_to_the_rework(server, script):
    step = server.call("start", arguments=f"bugfix {REQUEST}")
    step = relay(server, step, script, until=["execute"])
    append(server.folder)
    step = server.call("advance", run=step["run"], executed=step["id"])
    return relay(server, step, script, until=["execute"])


def hand_in(server, step, script, **more):
    step = server.call("advance", run=step["run"], executed=step["id"], **more)
    return relay(server, step, script, until=["execute"])


@pytest.fixture
def allowed(project, jail):  # noqa: F811
    assert "may now run probes" in cli(project, "allow", "probes").stdout


def test_a_reproduced_low_finding_goes_back_with_its_probe_and_is_run_again(allowed, server):
    said = claims(NEGATIVE)
    said["findings"].append(finding("def receipt(items):", "low", problem="It has no currency."))
    script = Script({"audit:qa": [said]})
    step = up_to_the_rework(server, script)
    blocker, lesser = step["findings"]
    assert (blocker["id"], blocker["probe"], blocker["output"]) == ("F1", NEGATIVE, OUTPUT)
    assert (lesser["id"], lesser["optional"]) == ("F2", True)
    assert "python3 " in script.briefs["audit:qa"].partition("How this project runs a script")[2]
    write(server.folder, {CART: MENDED})
    assert hand_in(server, step, script)["outcome"] == "passed"
    assert "its probe showed no fault: MET" in script.briefs["final:final-auditor"]
    assert "After the rework, its probe showed no fault." in shown(server.folder, step["run"])
    assert not (server.folder / "probe.py").exists()


def test_a_rework_that_leaves_the_fault_fails_with_no_model_call(allowed, server):
    script = Script({"audit:qa": [claims(NEGATIVE)]})
    step = up_to_the_rework(server, script)
    calls = len(script.calls)
    append(server.folder, "# Fixed.\n")
    assert hand_in(server, step, script)["outcome"] == "failed"
    assert script.calls[calls:] in ([], ["document:scribe"])


def test_a_reproduced_finding_can_be_disputed(allowed, server):
    script = Script({"audit:qa": claims(NEGATIVE)})
    step = up_to_the_rework(server, script)
    disputes = [{"finding": "F1", "reason": "A refund is meant."}]
    assert hand_in(server, step, script, disputes=disputes)["outcome"] == "passed"
    to_rule_on = script.briefs["final:final-auditor"].partition("Disputes to rule on")[2]
    assert OUTPUT in to_rule_on
    assert "A refund is meant." in to_rule_on


def test_a_criterion_is_confirmed_by_running(allowed, server):
    met = probe(NEGATIVE["code"].replace("150", "10"))
    script = Script({"final": {"criteria": [{"evidence": "e", "status": "unknown", "probe": met}]}})
    done = up_to_the_rework(server, script)
    assert done["outcome"] == "passed"
    assert "unconfirmed" not in done["say"]
    assert "met, by running" in shown(server.folder, done["run"])


def test_the_report_the_page_and_sarif_say_how_each_fault_is_known(allowed, project, tmp_path):
    append(project)
    said = claims(NEGATIVE)
    said["findings"].append(finding("def receipt(items):", "low", problem="It has no currency."))
    done = relay_cli(project, cli_json(project, "review"), Script({"audit:qa": said}))
    assert done["outcome"] == "failed"
    page = tmp_path / "run.html"
    cli(project, "show", done["run"], "--html", "-o", page)
    for text in (shown(project, done["run"]), page.read_text("utf-8")):
        assert "(qa; shown by running)" in text
        assert "(qa; by reading)" in text
        assert OUTPUT in text
    (sarif,) = json.loads(cli(project, "show", done["run"], "--sarif").stdout)["runs"]
    known = [(each["level"], each["properties"]["evidence"]) for each in sarif["results"]]
    assert known == [("error", "shown by running"), ("note", "by reading")]
    assert OUTPUT in sarif["results"][0]["message"]["text"]


def test_a_probe_that_shows_nothing_does_not_block_and_the_final_auditor_sees_it(allowed, server):
    append(server.folder)
    script = Script({"audit:qa": claims(probe("import shop.cart\nprint('It costs 0.')\n"), "high")})
    assert review(server, script)["outcome"] == "passed"
    assert script.calls == ["audit:qa", "final:final-auditor"]
    assert "showed nothing: It costs 0." in script.briefs["final:final-auditor"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what was opened")
def test_a_probe_of_another_changed_file_does_not_disarm_a_grave_finding(allowed, server):
    script = Script({"audit:qa": [claims(probe("import other\n"), "high")]})
    step = server.call("start", arguments=f"bugfix {REQUEST}")
    step = relay(server, step, script, until=["execute"])
    append(server.folder)
    (server.folder / "other.py").write_text("N = 1\n")
    (blocker,) = hand_in(server, step, script)["findings"]
    assert blocker["severity"] == "high"
    assert "optional" not in blocker


@pytest.mark.parametrize("failing", [BROKEN, probe("print('It costs 0.')\n")])
def test_a_probe_that_never_ran_the_code_does_not_disarm_a_grave_finding(allowed, server, failing):
    step = up_to_the_rework(server, Script({"audit:qa": [claims(failing, "high")]}))
    (blocker,) = step["findings"]
    assert blocker["severity"] == "high"
    assert "optional" not in blocker


def test_a_probe_that_redaction_altered_disproves_nothing():
    token = "ghp_" + "aB3dE6gH9" * 4
    bench = Mock(**{"run.return_value": Outcome(False, "")})
    assert probing._try(bench, probe(f"check('{token}')"), math.inf)["result"] == "broken"
    assert probing._try(bench, probe("check('a')"), math.inf)["result"] == "nothing"


@pytest.mark.parametrize("error", [EnsembraError("no-sandbox", "It failed."), OSError("Full.")])
@pytest.mark.parametrize("runs", [0, 1, 2])
def test_a_failure_in_any_run_of_a_probe_does_not_lose_the_answer(error, runs):
    bench = Mock(**{"run.side_effect": [*[Outcome(True, OUTPUT)] * runs, error]})
    assert probing._try(bench, NEGATIVE, math.inf)["result"] == "not-run"


def test_a_provider_gets_the_results_in_one_follow_up(allowed, project, monkeypatch):
    append(project)
    configure({"performers.final-auditor.chain": ["gemini"], "performers.qa.chain": ["gemini"]})
    script = Script({"audit:qa": [claims(BROKEN), claims(NEGATIVE)]})
    with Gemini(script) as gemini:
        gemini.use(monkeypatch, project)
        assert cli_json(project, "review")["outcome"] == "failed"
    assert script.calls == ["audit:qa", "audit:qa", "final:final-auditor"]
    assert "No module named 'no_such_module'" in script.briefs["audit:qa"]
    assert "--probe" not in script.briefs["audit:qa"]


def test_a_seat_tries_a_few_probes_before_it_answers(allowed, project, server):
    append(project)
    step = server.call("start", arguments="review")
    ticket = step["agents"][0]["ticket"]
    assert "--probe" in server.call("seat", ticket=ticket)["brief"]
    catching = "try:\n    from shop.cart import discounted\n    discounted(None, 1)\n"
    catching += "except Exception as error:\n    print('FAULT:', type(error))\n"
    tries = [
        (NEGATIVE, "reproduced"),
        (probe(catching), "reproduced"),
        (probe("print('FAULT: always')\n"), "old-too"),
        ({**NEGATIVE, "file": CART}, "not-run"),
    ]
    for tried, result in tries:
        assert server.call("seat", ticket=ticket, probe=tried)["result"] == result
    with refused_with("invalid-answer"):
        server.call("seat", ticket=ticket, probe={"file": "probe.py"})
    for _ in range(MAX_PROBES_TRIED - len(tries)):
        assert (
            cli_json(project, "seat", ticket, "--probe", json.dumps(BROKEN))["result"] == "broken"
        )
    with refused_with("no-probes"):
        server.call("seat", ticket=ticket, probe=NEGATIVE)
    server.call("seat", ticket=ticket, answer={"findings": [], "summary": "s", "verdict": "pass"})
    assert relay(server, server.call("advance", run=step["run"]))["outcome"] == "passed"


def test_without_leave_no_probe_runs_and_a_seat_cannot_claim_that_one_did(project, server):
    append(project)
    step = server.call("start", arguments="review")
    with refused_with("no-probes"):
        server.call("seat", ticket=step["agents"][0]["ticket"], probe=NEGATIVE)
    said = claims(NEGATIVE)
    said["findings"][0]["probed"] = {"result": "reproduced", "output": OUTPUT}
    script = Script({"audit:qa": said})
    assert relay(server, step, script)["outcome"] == "passed"
    assert "FAULT" not in script.briefs["audit:qa"]
    assert "by reading alone: probes are not allowed" in shown(project, step["run"])


def test_leave_that_is_withdrawn_in_mid_audit_stops_the_probes(allowed, project, server):
    append(project)
    step = server.call("start", arguments="review")
    cli(project, "allow", "--withdraw", "probes")
    assert relay(server, step, Script({"audit:qa": claims(NEGATIVE)}))["outcome"] == "passed"
    answer = events(project, step["run"], "answered")[0]["body"]
    assert answer["findings"][0]["probed"]["result"] == "not-run"


def test_where_the_sandbox_has_an_obstacle_the_audit_is_by_reading(allowed, project, monkeypatch):
    append(project)
    monkeypatch.setattr(sandbox, "obstacle", lambda: "this kernel has no Landlock")
    monkeypatch.chdir(project)
    monkeypatch.setattr("sys.argv", ["ensembra", "review"])
    assert main() == 2
    (row,) = cli_json(project, "status")["runs"]
    script = Script({"audit:qa": claims(NEGATIVE)})
    assert (
        relay_cli(project, cli_json(project, "resume", row["run"]), script)["outcome"] == "passed"
    )
    assert "by reading alone: this kernel has no Landlock" in shown(project, row["run"])


@pytest.mark.parametrize("words", ["--staged", "--range main..work"])
@pytest.mark.parametrize("is_checked_out", [True, False])
def test_a_probe_runs_only_on_the_code_that_is_reviewed(allowed, server, words, is_checked_out):
    project = server.folder
    git(project, "switch", "-qc", "work")
    append(project)
    git(project, "add", CART)
    if "range" in words:
        git(project, "commit", "-qm", "Discount")
    if not is_checked_out and "range" in words:
        git(project, "switch", "-q", "main")
    elif not is_checked_out:
        append(project, "# Not staged.\n", "shop/utils.py")
    done = review(server, Script({"audit:qa": claims(NEGATIVE)}), words)
    assert done["outcome"] == ("failed" if is_checked_out else "passed")
    says_why = "by reading alone: the working files differ" in shown(project, done["run"])
    assert says_why != is_checked_out


def test_a_review_reports_the_blocker_that_the_final_auditor_dismissed(project, server):
    append(project)
    done = review(server, Script({"audit:qa": {"findings": [finding()]}}))
    assert done["outcome"] == "passed"
    dismissed = shown(project, done["run"]).partition("Dismissed by the final auditor")[2]
    assert "Over 100 percent goes negative." in dismissed
