"""The estimate before a run follows what the run will send."""

import re

from tests.support.players import relay
from tests.support.projects import REQUEST, append, configure, events


def estimate(server, arguments):
    """Returns the least and the most tokens that a run announces, and cancels it."""
    step = server.call("start", arguments=arguments)
    found = re.search(r"Estimate: ([\d,]+) tokens(?:, or ([\d,]+))?", step["say"])
    server.call("decide", choice="cancel", run=step["run"])
    return [int((figure or found[1]).replace(",", "")) for figure in found.groups()]


def test_each_option_that_adds_calls_adds_tokens(server):
    options = ["--depth quick", "--plan-only", "", "--depth full"]
    least = [estimate(server, f"feature {option} {REQUEST}")[0] for option in options]
    assert least == sorted(set(least))


def test_a_third_round_is_allowed_for_at_full_depth_too(server):
    least, most = estimate(server, f"feature --depth full {REQUEST}")
    assert most > least


def test_a_review_is_estimated_from_its_diff(server, project):
    append(project)
    small, _ = estimate(server, "review --depth quick")
    lines = "".join(f"RATE_{number} = {number}  # {'per cent ' * 8}\n" for number in range(400))
    append(project, lines)
    large, _ = estimate(server, "review --depth quick")
    assert len(lines) / 4 < large - small < len(lines)


def test_seats_that_are_answered_by_hand_cost_nothing(server):
    everyone, _ = estimate(server, f"feature {REQUEST}")
    configure({"performers.architect.chain": ["hand"]})
    assert estimate(server, f"feature {REQUEST}")[0] < everyone


def test_it_is_given_once_and_learns_nothing_from_its_own_guesses(server, project):
    first = server.call("start", arguments=f"feature {REQUEST}")
    assert "Seats that open files" in first["say"]
    relay(server, first)
    notes = events(project, first["run"], "noted")
    assert [note["topic"] for note in notes].count("estimate") == 1
    second = server.call("start", arguments=f"feature {REQUEST}")
    assert "Estimate: " in second["say"] and "Seats that open files" in second["say"]
