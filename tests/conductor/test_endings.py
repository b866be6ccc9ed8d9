"""Whole runs through the real server, with scripted seats."""

import pytest

from tests.support.client import refused_with
from tests.support.players import Script, finding, objection, relay
from tests.support.projects import REQUEST, append, cli, events

OPPOSE = {"stance": "oppose", "summary": "The cart already has coupons."}
ALL_AUDITORS = "feature --depth full"


def run(server, script=None, preset="feature", **how):
    return relay(server, server.call("start", arguments=f"{preset} {REQUEST}"), script, **how)


@pytest.mark.fast
def test_a_feature_goes_from_request_to_documents(server, project):
    script = Script()
    done = run(server, script)
    assert (done["outcome"], done["consensus"], done["unanimous"]) == ("passed", 100, True)
    assert [
        script.count(kind) for kind in ("propose", "sign", "plan", "audit", "final", "document")
    ] == [
        6,
        0,
        1,
        1,
        1,
        1,
    ]
    assert len(done["documents"]) == 3 and all(
        (project / path).is_file() for path in done["documents"]
    )
    assert "no checks ran" in done["say"] and len(done["say"].splitlines()) < 20
    assert "+def discounted" in script.briefs["audit:qa"]
    assert server.call("advance", run=done["run"])["outcome"] == "passed"


def test_only_the_final_auditor_is_on_opus(server, project):
    done = run(server)
    assert [
        e["call"][0] for e in events(project, done["run"], "ticketed") if e["model"] == "opus"
    ] == ["final-auditor"]


@pytest.mark.parametrize(
    "preset, outcome, calls",
    [
        ("bugfix", "passed", 8),
        ("refactor", "passed", 8),
        ("ops", "passed", 7),
        ("ops-safe", "passed", 9),
        ("security-audit", "reported", 4),
        ("source-analysis", "reported", 4),
    ],
)
def test_each_preset_ends_with_a_report(server, project, preset, outcome, calls):
    script = Script()
    done = run(server, script, preset)
    assert (done["outcome"], len(script.calls)) == (outcome, calls)
    assert (project / done["documents"][0]).is_file()


def test_a_halt_comes_before_any_edit_and_can_be_overruled(server, project):
    done = run(server, Script({"propose": OPPOSE, "sign": OPPOSE}))
    assert (done["outcome"], done["consensus"]) == ("halted", 0)
    assert (
        "already has coupons" in done["say"]
        and "discounted" not in (project / "shop/cart.py").read_text()
    )
    done = relay(server, server.call("decide", choice="overrule", note="Coupons are going away."))
    assert (done["outcome"], done["unanimous"]) == ("passed", False)
    assert "overruled" in done["say"]


def test_a_split_on_the_plan_goes_to_the_user(server):
    script = Script(
        {f"{kind}:{role}": OPPOSE for kind in ("propose", "ratify") for role in ("qa", "architect")}
    )
    step = run(server, script, "bugfix")
    assert step["step"] == "ask" and "2 for, 2 against" in step["say"]
    assert server.call("advance", run=step["run"])["step"] == "ask"
    done = relay(server, server.call("decide", choice="proceed"), script)
    assert (done["outcome"], done["consensus"], done["unanimous"]) == ("passed", 50, False)


def test_without_a_quorum_only_the_missing_seats_are_retried(server):
    script = Script({"propose:qa": [None], "propose:planner": [None]})
    step = run(server, script, "bugfix")
    assert "No quorum in R1: 2 of 4" in step["say"]
    assert relay(server, server.call("decide", choice="retry"), script)["outcome"] == "passed"
    assert script.count("propose") == 6


def test_a_rework_calls_only_the_objector_again(server):
    script = Script({"audit:qa": [objection()]})
    step = run(server, script, ALL_AUDITORS, until=["execute"])
    step = relay(server, step, script, until=["dispatch"])
    step = relay(server, step, script, until=["execute"])
    assert [(f["id"], f["line"]) for f in step["findings"]] == [("F1", 13)]
    assert relay(server, step, script)["outcome"] == "passed"
    assert (script.count("audit:qa"), script.count("audit"), script.count("final")) == (2, 6, 1)


def test_an_invented_quote_is_asked_for_again_and_then_cannot_block(server):
    script = Script({"audit:qa": objection(quote="os.system(percent)")})
    assert run(server, script)["outcome"] == "passed"
    assert (
        script.count("audit:qa") == 2
        and "os.system(percent)" in script.briefs["final:final-auditor"]
    )


@pytest.mark.parametrize(
    "baseless", [objection(quote="os.system(percent)"), objection(severity="low")]
)
def test_a_final_verdict_without_grounds_is_asked_for_again_and_neither_blocks_nor_passes(
    server, baseless
):
    script = Script({"final": [baseless] * 3})
    done = run(server, script, "ops")
    assert (done["outcome"], script.count("final")) == ("unreviewed", 2) and "1 rework" not in done[
        "say"
    ]
    assert relay(server, server.call("advance", resume=True), script)["outcome"] == "passed"


def test_lesser_findings_cause_no_rework(server):
    script = Script({"audit": objection(severity="medium")})
    assert run(server, script, ALL_AUDITORS)["outcome"] == "passed" and script.count("audit") == 5


def test_a_rework_that_clears_nothing_ends_the_run(server):
    script = Script({"audit:qa": objection()})
    done = run(server, script)
    assert (
        done["outcome"] == "failed"
        and "cleared no blocker" in done["say"]
        and not script.count("final")
    )


def test_specialists_get_two_reworks_and_the_final_auditor_one(server):
    quotes = ["def discounted(items, percent):", "def total(items):", "def receipt(items):"]
    done = run(server, Script({"audit:qa": [objection(quote=quote) for quote in quotes]}))
    assert done["outcome"] == "failed" and "2 reworks" in done["say"]
    done = run(server, Script({"final": [objection(quote=quote) for quote in quotes]}))
    assert done["outcome"] == "failed" and "1 rework" in done["say"]


@pytest.mark.parametrize("ruling, outcome", [("dismissed", "passed"), ("upheld", "failed")])
def test_the_final_auditor_rules_on_a_dispute(server, ruling, outcome):
    def dispute(folder, step):
        if "findings" not in step:
            return append(folder)
        return [{"finding": step["findings"][0]["id"], "reason": "The form caps it at 100."}]

    def rule(brief):
        assert "The form caps it" in brief
        return {
            "rulings": [
                {"finding": "F2" if "F2" in brief else "F1", "reason": "Seen.", "ruling": ruling}
            ]
        }

    script = Script({"audit:qa": objection(), "final": rule})
    assert run(server, script, edit=dispute)["outcome"] == outcome
    assert script.count("audit:qa") == 1


def test_an_empty_diff_never_passes(server):
    script = Script()
    assert run(server, script, edit=lambda folder, step: None)["outcome"] == "failed"
    assert not script.count("audit")


def test_a_missing_auditor_is_neither_pass_nor_fail_and_resumes(server):
    script = Script({"audit:security": [None]})
    done = run(server, script, ALL_AUDITORS)
    assert done["outcome"] == "unreviewed" and done["documents"]
    assert relay(server, server.call("advance", resume=True), script)["outcome"] == "passed"
    assert script.count("audit") == 6


@pytest.mark.parametrize("kind", ["final", "document"])
def test_an_edit_during_the_audit_is_audited_by_everyone(server, project, kind):
    script = Script({kind: [lambda brief: append(project, "# slipped in\n") or {}]})
    assert run(server, script, ALL_AUDITORS)["outcome"] == "passed"
    assert script.count("audit") == 10 and "slipped in" in script.briefs["final:final-auditor"]


def test_a_newly_failing_check_sends_work_back_with_no_model_call(server, project):
    cli(project, "allow", "check", 'python3 -B -c "import shop.cart"')
    script = Script()

    def edit(folder, step):
        if "findings" not in step:
            return append(folder, "raise SystemExit('broken')\n")
        assert "broken" in step["findings"][0]["problem"] and not script.count("audit")
        path = folder / "shop/cart.py"
        path.write_text(path.read_text().replace("raise SystemExit('broken')", "RATE = 10"))
        return None

    done = run(server, script, edit=edit)
    assert done["outcome"] == "passed" and "1 rework" in done["say"]


def test_the_report_is_written_when_the_scribe_fails(server, project):
    done = run(server, Script({"document": None}))
    assert done["outcome"] == "passed" and REQUEST in (project / done["documents"][0]).read_text()


def test_a_pass_with_a_blocker_in_it_is_no_pass(server):
    assert (
        run(server, Script({"final": {"verdict": "pass", "findings": [finding()]}}))["outcome"]
        == "failed"
    )


def test_one_editing_run_at_a_time(server):
    first = server.call("start", arguments=f"feature {REQUEST}")
    with refused_with("another-run-editing", first["run"]):
        server.call("start", arguments="bugfix something else")
    assert server.call("start", arguments="source-analysis the cart")["step"] == "dispatch"
    cancelled = server.call("decide", choice="cancel")
    assert (cancelled["run"], cancelled["outcome"]) == (first["run"], "cancelled")
    assert cancelled["documents"] == []  # no seat had answered
    assert server.call("start", arguments="bugfix something else")["step"] == "dispatch"


def test_two_faults_in_one_line_are_both_kept_and_a_retelling_is_not(server):
    first = "A percent over 100 makes the discounted total negative, so the shop pays the customer."
    again = (
        "The discounted total goes negative for a percent over 100, and the customer gets money."
    )
    other = "Floor division drops the half cent that the receipt rounds upward, so they disagree."
    roles = {"audit:architect": first, "audit:developer": again, "audit:qa": other}
    script = Script({seat: objection(problem=problem) for seat, problem in roles.items()})
    step = run(server, script, ALL_AUDITORS, until=["execute"])
    step = relay(server, step, script, until=["dispatch"])
    (blocker,) = relay(server, step, script, until=["execute"])["findings"]
    assert blocker["problem"] == f"{first} Also: {other}"


def test_after_a_rework_only_specialists_are_told_to_leave_disputes_alone(server):
    script = Script({"audit:qa": [objection()]})
    relay(server, server.call("start", arguments=f"feature {REQUEST}"), script)
    recheck = "Check that those blockers are fixed, and that the fix is sound."
    leave = "One that is disputed is for the final auditor to rule on, so do not raise it again."
    assert f"{recheck} {leave}" in script.briefs["audit:qa"]
    assert recheck in script.briefs["final:final-auditor"]
    assert leave not in script.briefs["final:final-auditor"]
