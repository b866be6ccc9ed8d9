"""Triage, depth, budgets and clarifying questions."""

import pytest

from ensembra.pipeline.request import triage
from ensembra.pipeline.risk import rules
from tests.support.players import Script, relay
from tests.support.projects import REQUEST, configure, events, write


@pytest.mark.parametrize(
    "request_, preset, depth",
    [
        ("fix the typo in the README", "none", "quick"),
        ("Where is the cart total computed?", "none", "quick"),
        ("Why does total() crash on an empty cart?", "bugfix", "standard"),
        ("delete doesn't work on the last item", "bugfix", "standard"),
        ("Could you add a wish list?", "feature", "standard"),
        ("bump requests to 2.32", "ops", "quick"),
        ("rename total to subtotal", "refactor", "quick"),
        ("rename every handler across the app", "refactor", "standard"),
        ("add a --verbose flag", "feature", "quick"),
        ("audit the uploads for vulnerabilities", "security-audit", "standard"),
        ("Empty carts\n\nTraceback (most recent call last):\n  File 'a.py'", "bugfix", "standard"),
        ("장바구니 합계 버그 고쳐줘", "bugfix", "standard"),
        ("change the default session timeout for login", "feature", "standard"),
        ("rename the users table to people", "refactor", "standard"),
        ("bump the stripe client", "ops-safe", "standard"),
        ("fix the typo in the migration", "ops", "standard"),
        ("How does login work?", "source-analysis", "standard"),
    ],
)
def test_the_rules(request_, preset, depth):
    assert triage.guarded(request_, triage.sort(request_), rules.grounds(request_))[:2] == (
        preset,
        depth,
    )


def test_a_typo_needs_no_team_and_holds_nothing(server):
    done = server.call("start", arguments="fix the typo in the README")
    assert (done["step"], done["outcome"]) == ("done", "reported") and "No team is needed" in done[
        "say"
    ]
    assert server.call("start", arguments="ops fix the typo in the README")["step"] == "dispatch"


def test_one_light_call_settles_an_unclear_request_and_quick_takes_three_in_all(server):
    script = Script({"triage": {"preset": "feature", "depth": "quick", "reason": "One function."}})
    step = server.call("start", arguments="cart total, but with a discount")
    assert [agent["model"] for agent in step["agents"]] == ["haiku"]
    done = relay(server, step, script)
    assert script.calls == ["triage:orchestrator", "plan:orchestrator", "final:final-auditor"]
    assert (done["outcome"], done["consensus"], done["unanimous"]) == ("passed", None, False)
    assert "Lens: security" in script.briefs["plan:orchestrator"]


@pytest.mark.parametrize(
    "request_, risky", [("refunds, but in the cart", []), ("give it all back", ["payments"])]
)
def test_a_model_cannot_wave_risky_ground_through(server, request_, risky):
    script = Script({"triage": {"preset": "feature", "depth": "quick", "risky": risky}})
    relay(server, server.call("start", arguments=request_), script, until=["execute"])
    assert script.count("propose") == 6


def test_harmless_words_about_risky_code_get_the_team(server, project):
    write(project, {"shop/billing.py": "def settle(order):\n    return order\n"})
    assert "touches payments" in server.call("start", arguments="rename settle to close")["say"]


def test_risk_that_only_the_triage_model_saw_seats_the_security_auditor(server):
    script = Script({"triage": {"preset": "refactor", "depth": "standard", "risky": ["payments"]}})
    relay(server, server.call("start", arguments="give it all back"), script)
    assert "audit:security" in script.calls


def test_a_named_quick_depth_on_risky_ground_is_changed_only_by_asking(server):
    step = server.call("start", arguments="feature --depth quick let the cart take payments")
    assert step["step"] == "ask" and "payments" in step["say"]
    assert [agent["agent"] for agent in server.call("decide", choice="quick")["agents"]] == [
        "ensembra:orchestrator"
    ]


def test_a_budget_warns_then_pauses_and_can_be_lifted(server):
    configure({"budget.run.claude_calls": 5})
    script = Script()
    step = relay(server, server.call("start", arguments=f"feature {REQUEST}"), script)
    assert step["step"] == "ask" and len(script.calls) == 5
    assert "5 of 5" in step["say"] and any("80%" in text for _, text in server.results)
    assert relay(server, server.call("decide", choice="lift"), script)["outcome"] == "passed"


def test_the_days_budget_spans_runs_and_says_that_tokens_are_estimates(server):
    assert (
        relay(server, server.call("start", arguments="source-analysis the cart"))["outcome"]
        == "reported"
    )
    configure({"budget.day.tokens": 1000})
    step = server.call("start", arguments="source-analysis the cart")
    assert step["step"] == "ask" and "will pause" in step["say"] and "about " in step["say"]
    assert server.call("decide", choice="cancel")["outcome"] == "cancelled"


def test_the_other_seats_work_blind_while_the_planner_asks(server, project):
    script = Script(
        {"clarify": {"questions": ["Before or after tax?"]}, "plan": {"readings": ["After tax."]}}
    )
    step = relay(server, server.call("start", arguments=f"feature --clarify {REQUEST}"), script)
    assert "1. Before or after tax?" in step["say"] and script.count("propose") == 5
    step = relay(
        server,
        server.call("decide", choice="answer", note="Once tax is in."),
        script,
        until=["execute"],
    )
    told = [call for call, brief in script.briefs.items() if "Once tax is in." in brief]
    assert told == ["propose:planner", "plan:orchestrator"]
    assert "changed the reading\n- After tax." in step["plan"]
    assert len(events(project, step["run"], "asked")) == 1


@pytest.mark.parametrize(
    "request_",
    [
        "Reading an entry changes what is evicted. Add a peek that raises KeyError if it is gone.",
        "I'd like tab completion, and it must not break when a choice is invalid.",
    ],
)
def test_a_feature_that_is_asked_for_in_a_bugs_words_is_not_taken_for_one(request_):
    sorting = triage.sort(request_)
    assert (sorting.preset, sorting.sure) == ("feature", False)
