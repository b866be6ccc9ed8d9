"""The limits on waiting, made short."""

import threading

from ensembra.cancel import Cancel
from ensembra.conductor.calls import tickets as seats
from ensembra.conductor.conductor import Conductor
from tests.support.players import Script
from tests.support.projects import REQUEST
from tests.support.providers import Ollama


def advance(driver, seconds=60):
    return driver.advance(seconds, Cancel(), lambda line: None)


def test_advance_returns_in_time_and_the_work_goes_on(project, monkeypatch):
    go, planned = threading.Event(), threading.Event()
    script = Script(
        {"propose": lambda brief: go.wait(60) and {}, "plan": lambda brief: planned.set() or {}}
    )
    with Ollama(script) as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        conductor = Conductor(str(project), hosted=True)
        driver = conductor.driver(conductor.start(f"ops {REQUEST}"))
        assert advance(driver, 0.2)["step"] == "wait"
        go.set()
        assert planned.wait(60) and advance(driver)["step"] == "execute"


def test_a_claimed_seat_that_stays_silent_is_dispatched_once_more_and_then_fails(
    project, monkeypatch
):
    monkeypatch.setattr(seats, "CLAIM_SECONDS", 0)
    conductor = Conductor(str(project), hosted=True)
    driver = conductor.driver(conductor.consult("qa", "What is tested?"))
    tickets = []
    while (step := advance(driver))["step"] == "dispatch":
        tickets.append(step["agents"][0]["ticket"])
        driver.tickets.claim(tickets[-1])
    assert (
        len(tickets) == 2
        and step["outcome"] == "unreviewed"
        and "did not answer in time" in step["say"]
    )
