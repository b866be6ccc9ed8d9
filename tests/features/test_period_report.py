"""How a daily or weekly report is kept up to date, and how it gets the scribe's sentences."""

import re
import threading

import pytest

from tests.scribe.runs import roll_up, run
from tests.support.client import Client
from tests.support.players import Script
from tests.support.projects import cli, cli_json, configure
from tests.support.providers import Gemini, Ollama

SENTENCES = {"consult": {"answer": "A quiet day on the cart."}}


def test_a_report_is_brought_up_to_date_unless_the_user_has_edited_it(server, project):
    path = project / roll_up(project, "daily")[0]["documents"][0]
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    run(server)
    assert "1 passed" in roll_up(project, "daily")[1]
    assert len(list(path.parent.iterdir())) == 1
    mine = path.read_text(encoding="utf-8").replace("1 passed", "1 passed, at last")
    path.write_text(mine, encoding="utf-8")
    for _ in range(2):
        assert "left alone" in cli(project, "report").stdout
    assert path.read_text(encoding="utf-8") == mine
    assert len(list(path.parent.iterdir())) == 2


def test_the_figures_are_written_before_the_scribe_is_asked_and_it_is_asked_once(
    server, project, monkeypatch
):
    run(server)
    written = threading.Event()
    folder = project / ".claude/ensembra/reports/daily"
    with Ollama(
        Script(SENTENCES), before=lambda call: written.set() if list(folder.glob("*.md")) else None
    ) as ollama:
        ollama.use(monkeypatch)
        assert "quiet day" not in roll_up(project, "daily", "--no-prose")[1]
        assert not ollama.requests
        next(folder.iterdir()).unlink()
        for _ in range(2):
            figures, text = roll_up(project, "daily")
            assert "A quiet day on the cart." in text
            assert len(figures["tasks"]) == 1
        assert written.is_set()
        assert len(ollama.calls) == 1


def test_a_report_neither_asks_for_consent_nor_sends_without_it(server, project, monkeypatch):
    run(server)
    with Gemini() as gemini, Ollama(Script(SENTENCES)) as ollama:
        gemini.use(monkeypatch)
        assert cli(project, "report").stderr == ""
        ollama.use(monkeypatch)
        with Client(project, elicit=lambda form: pytest.fail("asked")) as host:
            assert (
                host.call("report", kind="daily", words="--prose")["say"]
                == "A quiet day on the cart."
            )
        assert not gemini.requests


def test_the_report_stands_when_the_scribe_fails(server, project, monkeypatch):
    run(server)
    with Ollama(Script({"consult": None})) as ollama:
        ollama.use(monkeypatch)
        done = cli(project, "report")
    assert done.returncode == 0
    assert "1 passed" in done.stdout
    assert "did not answer" in done.stderr
    assert all(row["outcome"] for row in cli_json(project, "status")["runs"])


def test_in_the_host_the_figures_come_first_and_a_sub_agent_adds_the_sentences(server, project):
    configure({"reports.folder": "docs/team", "reports.language": "Korean"})
    run(server)
    first = server.call("report", kind="weekly")
    words = re.search(r'words="(.*)"', first["do"])[1]
    assert "1 task: 1 passed." in first["say"]
    assert first["documents"][0].startswith("docs/team/reports/weekly/")
    (agent,) = server.call("report", kind="weekly", words=words)["agents"]
    assert "Write in Korean" in server.call("seat", ticket=agent["ticket"])["brief"]
    server.call("seat", ticket=agent["ticket"], answer=SENTENCES["consult"])
    assert server.call("report", kind="weekly", words=words)["say"] == "A quiet day on the cart."
    assert "A quiet day" in (project / first["documents"][0]).read_text(encoding="utf-8")


def test_a_sub_agent_that_gives_no_answer_is_not_sent_for_again_and_again(server, project):
    run(server)
    (agent,) = server.call("report", kind="daily", words="--prose")["agents"]
    cli(project, "seat", agent["ticket"], "--skip")
    assert server.call("advance", run=agent["ticket"].partition(".")[0])["outcome"] == "unreviewed"
    assert "did not answer" in server.call("report", kind="daily", words="--prose")["say"]
