"""`ensembra show`, in each of its forms."""

from pathlib import Path

import pytest

from ensembra.features import show
from ensembra.store.project import Project
from tests.scribe import sample
from tests.scribe.runs import run, sarif
from tests.support.client import assert_failed
from tests.support.players import Script, relay
from tests.support.projects import cli, cli_json, journal_path


def forge(project, run, old, new):
    path = journal_path(project, run)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_run_is_printed_with_its_verdict_first_and_who_fell_back(project):
    run = sample.make(project)
    text = cli(project, "show").stdout
    assert text.splitlines()[3].startswith("Passed; 1 check ran")
    assert "architect: gemini-flash failed: rate limited (429)" in text
    assert "format_price" in text
    assert cli(project, "show", run[-4:]).stdout == text
    assert cli_json(project, "show")["outcome"] == "passed"
    assert cli_json(project, "show", run)["consensus"] == 83


def test_a_run_can_be_shown_at_every_moment_of_its_life(project):
    run = sample.make(project)
    path = journal_path(project, run)
    lines = path.read_bytes().splitlines(keepends=True)
    for count in range(1, len(lines)):
        path.write_bytes(b"".join(lines[:count]))
        with show.opened(Project(project), run) as journal:
            ended = journal.state.outcome == "passed"
            assert (
                ("Passed" in show.as_text(journal)) == ("Passed" in show.as_page(journal)) == ended
            )
            assert (
                show.as_sarif(journal)["runs"][0]["invocations"][0]["executionSuccessful"] == ended
            )


def test_a_question_to_one_role_is_shown_by_name_but_is_never_the_latest(server, project):
    task = run(server)
    asked = relay(
        server,
        server.call("qa_deliberate", prompt="What breaks?"),
        Script({"consult": {"answer": "Tax."}}),
    )
    assert "Tax." in cli(project, "show", asked["run"]).stdout
    assert cli_json(project, "show")["run"] == task["run"]


def test_an_edited_journal_is_unverified_in_every_form(server, project):
    forge(project, run(server)["run"], "a discount", "a rebate")
    page = Path(cli_json(project, "show", "--html")["path"]).read_text(encoding="utf-8")
    for text in (cli(project, "show").stdout, page):
        assert "Unverified" in text
        assert "Passed" not in text
    assert cli_json(project, "show")["outcome"] == "unverified"
    assert not sarif(project)["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize(
    "old, new", [('"kind":"answered"', '"kind":answered'), ('"seconds":', '"seconds":[],"x":')]
)
def test_a_damaged_journal_gets_one_line(server, project, old, new):
    done = run(server)
    forge(project, done["run"], old, new)
    assert_failed(cli(project, "show"), "damaged-journal", done["run"])


@pytest.mark.parametrize(
    "words, code, named",
    [
        ([], "no-runs", "ensembra run"),
        (["../x"], "no-such-run", "'../x'"),
        (["--html", "--sarif"], "bad-usage", "--sarif"),
        (["-o", "shop"], "not-a-file", "shop"),
    ],
)
def test_bad_input_gets_one_line(project, words, code, named):
    assert_failed(cli(project, "show", *words), code, named)


def test_a_report_offers_no_resume_for_a_run_that_cannot_be_resumed(server, project):
    assert run(server, words="review")["outcome"] == "unreviewed"
    text = cli(project, "show").stdout
    assert "There is no change to review." in text
    assert "ensembra resume" not in text


@pytest.mark.parametrize("form, start", [("--sarif", "{"), ("--html", "<!")])
def test_a_dash_for_the_output_is_standard_output(project, form, start):
    sample.make(project)
    assert cli(project, "show", form, "-o", "-").stdout.startswith(start)
    assert not (project / "-").exists()
