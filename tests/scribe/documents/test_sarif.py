"""A run's findings as SARIF."""

import json
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.scribe.runs import run, sarif
from tests.support.players import finding, objection
from tests.support.projects import append, cli


def file_of(result):
    (location,) = result["locations"]
    return location["physicalLocation"]["artifactLocation"]["uri"]


def test_sarif_places_each_finding_in_the_project(server, project):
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
    assert place["region"]["startLine"] == 1
    assert first["message"]["text"] == "See \\[this\\](x) for {{0}}."
    assert [result["level"] for result in (first, second, third)] == ["error", "warning", "note"]
    assert (project / unquote(file_of(third))).is_file()


@pytest.mark.parametrize(
    "claimed, anchor", [("shop/tax.py", "shop/tax.py"), ("/etc/invented", "shop/cart.py")]
)
def test_a_finding_that_was_not_located_is_put_on_a_changed_file(server, project, claimed, anchor):
    append(project)
    append(project, "RATE = 7\n", "shop/tax.py")
    (project / "README.md").unlink()
    run(server, {"audit:qa": {"findings": [finding("invented()", "low", claimed)]}}, "review")
    assert list(map(file_of, sarif(project)["results"])) == [anchor]


def test_a_failing_check_has_a_location_even_if_the_change_only_deletes(server, project):
    cli(project, "allow", "check", 'python3 -c "import shop.cart"')
    (project / "shop/utils.py").unlink()
    run(server, words="review")
    (result,) = sarif(project)["results"]
    assert (result["ruleId"], file_of(result)) == ("blocker", "shop/utils.py")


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
    schema = tool / "sarif-2.1.0.json"
    exports = tmp_path / "exports"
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
        assert all(map(file_of, sarif(project, done["run"])["results"]))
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
