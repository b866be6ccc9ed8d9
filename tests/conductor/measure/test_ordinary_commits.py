"""Everyday commits are audited without a needless question, and with no more than they need."""

import pytest

from tests.conductor.measure.test_fates import audit, commit, fates, worked
from tests.support.players import Script, relay_cli
from tests.support.projects import append, cli, cli_json, git, write

FUNCTIONS = "".join(f"def step_{n}(value):\n    return value + {n}\n" for n in range(300))


def test_another_branch_of_a_partial_clone_is_reviewed_once_its_diff_is_fetched(project):
    git(project, "config", "uploadpack.allowFilter", "true")
    git(project, "switch", "-qc", "feature")
    append(project)
    git(project, "commit", "-qam", "Add a discount")
    git(project, "switch", "-q", "main")
    commit(project, {"README.md": "The branch has the text that was here before.\n"})
    git(project.parent, "clone", "-q", "--filter=blob:none", project.as_uri(), "clone")
    clone = project.parent / "clone"
    git(clone, "diff", "main...origin/feature")
    script = Script()
    done = relay_cli(clone, cli_json(clone, "review", "--range", "main..feature"), script)
    assert done["outcome"] == "passed"
    assert "+def discounted" in script.briefs["audit:qa"]


@pytest.mark.parametrize("lines, slices", [(100, 2), (250, 1)])
def test_slices_never_cause_the_question_about_cost(server, project, lines, slices):
    # New modules that run commands, so that every auditor sits.
    text = "".join(f"os.system(command_for('the step numbered {n:03}'))\n" for n in range(lines))
    write(project, {f"shop/steps_{number}.py": text for number in range(8)})
    step = server.call("start", arguments="review")
    assert step["step"] == "dispatch"
    assert len(worked(project, step)[-1]["parts"]) == slices


@pytest.mark.parametrize(
    "path, text, stops",
    [
        ("lang/de/auth.php", "<?php\nreturn ['failed' => 'Falsche Daten.'];\n", False),
        ("src/locales/pt-BR/login.ts", "export default { title: 'Entrar' };\n", False),
        ("vendor/aws/credentials.py", FUNCTIONS, False),
        ("lang/fil/auth.php", "<?php // it's (new)\nreturn array('a' => 'Mali (1)');\n", False),
        ("shop/i18n/db/login.py", FUNCTIONS, True),
        ("src/languages/js/auth.js", "export const may = (user) => user.admin;\n", True),
        ("shop/i18n/login.py", FUNCTIONS, True),
        ("shop/credentials.py", FUNCTIONS, True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_only_auth_code_that_could_have_a_test_stops_a_run(server, project, path, text, stops):
    step, _ = audit(server, project, "ops", {path: text})
    assert (step["step"] == "ask") == stops
    assert worked(project, step)[-1]["auditors"] == ["security"]


@pytest.mark.parametrize("count, fate", [(20, "read"), (400, "summarised")])
def test_small_edits_to_a_library_are_read_unless_they_are_an_upgrade(server, project, count, fate):
    paths = [f"vendor/library/m{number}.py" for number in range(count)]
    commit(project, dict.fromkeys(paths, FUNCTIONS[:2000]))
    edited = FUNCTIONS[:2000].replace("+ 9\n", "- 9\n")
    step, _ = audit(server, project, "review", dict.fromkeys(paths, edited))
    assert step["outcome"] == "passed"
    assert fates(project, step) == dict.fromkeys(paths, fate)


def test_a_long_line_is_whole_if_it_changed_and_cut_if_it_did_not(server, project):
    long = "word " * 1000
    commit(project, {"page.txt": f"{long}stays\n"})
    _, briefs = audit(server, project, "review", {"page.txt": f"{long}stays\n{long}comes\n"})
    assert f"2|+{long}comes" in briefs
    assert f"1| {long[:500]}…\n" in briefs


@pytest.mark.parametrize("folder", ["vendor", "api/vendor/example.com/firm"])
def test_a_patch_to_one_library_is_read_beside_the_upgrade_of_another(server, project, folder):
    upgraded = [f"{folder}/library/p{number}/m.py" for number in range(300)]
    patched = f"{folder}/other/m.py"
    commit(project, dict.fromkeys([*upgraded, patched], FUNCTIONS[:2000]))
    edited = FUNCTIONS[:2000].replace("+ 9\n", "- 9\n")
    step, _ = audit(server, project, "review", dict.fromkeys([*upgraded, patched], edited))
    assert fates(project, step) == {**dict.fromkeys(upgraded, "summarised"), patched: "read"}


def test_a_review_that_stops_over_its_cost_with_nobody_there_names_the_setting(project):
    write(project, {f"shop/steps_{number}.py": FUNCTIONS * 4 for number in range(12)})
    git(project, "add", ".")
    stopped = cli(project, "review", "--staged")
    assert stopped.returncode != 0
    assert "raise the setting `budget.ceiling`; 0 never asks. Audit it?" in stopped.stdout
