"""`ensembra show`, as text and as SARIF."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.scribe import sample
from tests.support.players import Script, finding, objection, relay
from tests.support.projects import REQUEST, append, cli, cli_json, journal_path


def run(server, lines=None, words=f"bugfix {REQUEST}", **how):
    return relay(server, server.call("start", arguments=words), Script(lines), **how)


def sarif(project, *words):
    return json.loads(cli(project, "show", "--sarif", *words).stdout)["runs"][0]


def forge(project, run, old, new):
    path = journal_path(project, run)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_run_is_printed_with_its_verdict_first_and_who_fell_back(project):
    run = sample.make(project)
    text = cli(project, "show").stdout
    assert text.splitlines()[3].startswith("Passed; 83% consensus in R2")
    assert "architect: gemini-flash failed: rate limited (429)" in text and "format_price" in text
    assert cli(project, "show", run[-4:]).stdout == text
    assert (cli_json(project, "show")["outcome"], cli_json(project, "show", run)["consensus"]) == (
        "passed",
        83,
    )


def test_a_run_can_be_shown_at_every_moment_of_its_life(project):
    from ensembra.features import show
    from ensembra.store.project import Project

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
    assert (
        "Tax." in cli(project, "show", asked["run"]).stdout
        and cli_json(project, "show")["run"] == task["run"]
    )


def test_no_terminal_escape_gets_through(hostile, project):
    for words in (["show"], ["show", "--json"], ["report", "daily"]):
        text = cli(project, *words).stdout
        assert "<img src=x>" in text and not {"\x1b", "\x07", "\u202e"} & set(text)


def test_an_edited_journal_is_unverified_in_every_form(server, project):
    forge(project, run(server)["run"], "a discount", "a rebate")
    page = Path(cli_json(project, "show", "--html")["path"]).read_text(encoding="utf-8")
    for text in (cli(project, "show").stdout, page):
        assert "Unverified" in text and "Passed" not in text
    assert cli_json(project, "show")["outcome"] == "unverified"
    assert not sarif(project)["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize(
    "old, new", [('"kind":"answered"', '"kind":answered'), ('"seconds":', '"seconds":[],"x":')]
)
def test_a_damaged_journal_gets_one_line(server, project, old, new):
    done = run(server)
    forge(project, done["run"], old, new)
    shown = cli(project, "show")
    assert shown.returncode == 2 and done["run"] in shown.stderr and "bug" not in shown.stderr


@pytest.mark.parametrize(
    "words, said",
    [
        ([], "no run in this project"),
        (["../x"], "no run '../x'"),
        (["--html", "--sarif"], "not allowed"),
        (["-o", "shop"], "a folder"),
    ],
)
def test_bad_input_gets_one_line(project, words, said):
    shown = cli(project, "show", *words)
    assert shown.returncode == 2 and said in shown.stderr and len(shown.stderr.splitlines()) == 1


def test_sarif_places_what_was_located_and_nothing_else(server, project):
    append(project, "name = input()\n", "shop/장 바구니.py")
    found = [
        finding("name = input()", "critical", "shop/장 바구니.py", 9, "See [this](x) for {0}."),
        finding("def total(items):", "medium"),
        finding("invented()", "low", "../../elsewhere"),
    ]
    run(server, {"analyse": {"findings": found}}, "security-audit the cart")
    first, second, third = sarif(project)["results"]
    place = first["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "shop/%EC%9E%A5%20%EB%B0%94%EA%B5%AC%EB%8B%88.py"
    assert (
        place["region"]["startLine"] == 1
        and first["message"]["text"] == "See \\[this\\](x) for {{0}}."
    )
    assert [result["level"] for result in (first, second, third)] == ["error", "warning", "note"]
    assert "locations" not in third


def test_sarif_tells_a_clean_run_from_one_that_was_not_judged(server, project):
    for lines, judged in (({}, True), ({"audit:qa": None}, False)):
        exported = sarif(project, run(server, lines)["run"])
        assert (exported["results"], exported["invocations"][0]["executionSuccessful"]) == (
            [],
            judged,
        )


def test_microsofts_validator_and_the_schema_accept_every_kind_of_run(
    component, hostile, server, project, tmp_path
):
    tool = Path(component("sarif"))
    runs = [
        hostile,
        run(server),
        run(server, {"audit:qa": objection()}),
        run(
            server,
            {
                "final": {
                    "verdict": "fail",
                    "criteria": [{"evidence": "No test.", "status": "unmet"}],
                }
            },
        ),
        run(server, {"propose": {"stance": "oppose"}}),
        run(server, until=["execute"]),
    ]
    jsonschema = pytest.importorskip("jsonschema")
    schema, exports = tool / "sarif-2.1.0.json", tmp_path / "exports"
    for done in runs:
        assert (
            cli(
                project, "show", done["run"], "--sarif", "-o", exports / f"{done['run']}.sarif"
            ).returncode
            == 0
        )
        jsonschema.validate(
            json.loads((exports / f"{done['run']}.sarif").read_text()),
            json.loads(schema.read_bytes()),
        )
    # One broken file shows that the validator is really looking.
    good = (exports / f"{hostile['run']}.sarif").read_text()
    (exports / "broken.sarif").write_text(good.replace('"uri": "shop', '"uri": "/../shop'))
    verdicts = tmp_path / "verdicts.json"
    command = [
        tool / "Sarif.Multitool",
        "validate",
        exports / "*.sarif",
        "-j",
        schema,
        "-o",
        verdicts,
        "--level",
        "Error",
    ]
    subprocess.run(
        command,
        env={"HOME": str(tmp_path), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"},
        check=True,
    )
    results = json.loads(verdicts.read_bytes())["runs"][0]["results"]
    faulted = {
        Path(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]).name
        for result in results
    }
    assert faulted == {"broken.sarif"}
