"""The files in examples/, used as their comments and the manual say."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest

from tests.support.players import Script, objection, upholding
from tests.support.projects import (
    LAUNCH,
    ROOT,
    append,
    cli,
    configure,
    copy_of_product,
    git,
    make_project,
    write,
)
from tests.support.providers import Gemini

EXAMPLES = ROOT / "examples"
FINAL = "final:final-auditor"
BASH = shutil.which("bash")  # looked up before a test gets a PATH of its own
needs_a_shell = pytest.mark.skipif(os.name == "nt", reason="the command's stand-in is a script")


@pytest.fixture
def script(project, monkeypatch):
    """Yields the script by which a loopback Gemini answers."""
    answers = Script()
    with Gemini(answers) as gemini:
        gemini.use(monkeypatch, project)
        yield answers


@pytest.fixture
def installed(tmp_path, monkeypatch):
    write(tmp_path, {"bin/ensembra": f'#!/bin/sh\nexec {shlex.join(LAUNCH)} "$@"\n'})
    (tmp_path / "bin/ensembra").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(params=["copied", "framework"])
def hook(request, project, tmp_path, monkeypatch):
    configure({"performers.final-auditor.chain": ["gemini"]})
    if request.param == "copied":
        request.getfixturevalue("installed")
        shutil.copy(EXAMPLES / "pre-commit", project / ".git/hooks")
        return
    framework = os.environ.get("ENSEMBRA_TEST_PRE_COMMIT")
    if not framework:
        pytest.skip("needs the pre-commit framework that .ci/run installs")
    clone = copy_of_product(tmp_path / "clone")
    shutil.copymode(EXAMPLES / "pre-commit", clone / "examples/pre-commit")
    git(clone, "commit", "-qam", "Keep the mode")
    revision = git(clone, "rev-parse", "HEAD").strip()
    source = {"repo": str(clone), "rev": revision, "hooks": [{"id": "ensembra-review"}]}
    write(project, {".pre-commit-config.yaml": json.dumps({"repos": [source]})})
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Add the hook")
    subprocess.run([framework, "install"], cwd=project, check=True)
    (tmp_path / "shell").mkdir()
    for name in ("bash", "sed", "basename"):  # for the framework's own hook, and `git submodule`
        (tmp_path / "shell" / name).symlink_to(shutil.which(name, path=os.defpath))
    monkeypatch.setenv("PATH", str(tmp_path / "shell"), prepend=os.pathsep)


def commit(project, *words):
    command = ["git", "commit", "-qm", "Work", *words]
    return subprocess.run(command, cwd=project, capture_output=True, text=True)


def reviews_for(script, project, *words):
    """Makes a commit, which must succeed, and returns how many reviews it cost."""
    earlier = script.count(FINAL)
    done = commit(project, *words)
    assert done.returncode == 0, done.stderr
    return script.count(FINAL) - earlier


@needs_a_shell
def test_the_hook_serves_a_day_of_commits(project, script, hook):
    assert reviews_for(script, project, "--allow-empty") == 0

    append(project)
    script.lines = {"audit:qa": objection(), "final": upholding}
    for _ in range(2):  # a block is never remembered as a pass
        assert "blocked this commit" in commit(project, "-a").stderr
    script.lines = {}
    assert "Passed" in commit(project, "-a").stderr
    git(project, "reset", "--soft", "HEAD~")
    assert reviews_for(script, project) == 0
    assert reviews_for(script, project, "--amend") == 0

    git(project, "add", ".claude/ensembra/reports")
    assert reviews_for(script, project) == 0
    cli(project, "lessons", "add", "Prices are whole cents.")
    git(project, "add", ".claude/ensembra/lessons")
    assert reviews_for(script, project) == 0
    write(project, {".claude/ensembra/lessons/tool.py": "print(1)\n"})
    git(project, "add", ".claude/ensembra/lessons")
    assert reviews_for(script, project) == 1

    git(project, "rm", "-q", "README.md")
    assert reviews_for(script, project) == 1
    assert "README.md (deleted)" in script.briefs[FINAL]


@needs_a_shell
@pytest.mark.parametrize("has_conflict", [False, True])
def test_of_a_merge_the_hook_reviews_only_the_resolution(project, script, hook, has_conflict):
    git(project, "checkout", "-qb", "theirs")
    write(project, {"shop/theirs.py": "THEIRS = 1\n", "shop/rate.py": "RATE = 1\n"})
    git(project, "add", "shop")
    commit(project, "--no-verify")
    git(project, "checkout", "-q", "main")
    write(project, {"shop/rate.py" if has_conflict else "shop/ours.py": "RATE = 2\n"})
    git(project, "add", "shop")
    commit(project, "--no-verify")
    subprocess.run(["git", "merge", "--no-commit", "theirs"], cwd=project, capture_output=True)
    if not has_conflict:
        assert reviews_for(script, project) == 0
        return
    write(project, {"shop/rate.py": "RATE = 3\n"})
    assert reviews_for(script, project, "-a") == 1
    assert "+RATE = 3" in script.briefs[FINAL]
    assert "+THEIRS" not in script.briefs[FINAL]


@needs_a_shell
def test_the_hook_lets_through_reports_in_a_folder_of_your_own(project, script, hook):
    configure({"performers.final-auditor.chain": ["gemini"], "reports.folder": "docs/team"})
    append(project)
    assert reviews_for(script, project, "-a") == 1
    git(project, "add", "docs/team")
    assert reviews_for(script, project) == 0


@needs_a_shell
def test_the_hook_reviews_an_index_that_a_tool_keeps_elsewhere(
    project, script, hook, tmp_path, monkeypatch
):
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    append(project)
    git(project, "add", "-A")
    assert reviews_for(script, project) == 1
    assert "+def discounted" in script.briefs[FINAL]


@needs_a_shell
@pytest.mark.parametrize("is_named", [True, False])
def test_the_hook_needs_no_python3(project, script, hook, tmp_path, monkeypatch, is_named):
    name = "Program Files/python.exe" if is_named else "bin/python"
    own = f'#!/bin/sh\nPYTHONPATH="{ROOT}/mcp-servers" exec "{sys.executable}" "$@"\n'
    write(tmp_path, {name: own, "bin/python3": "#!/bin/sh\nexit 49\n"})  # as the Store's stub
    for program in (name, "bin/python3"):
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    if is_named:
        monkeypatch.setenv("ENSEMBRA_PYTHON", str(tmp_path / name))
        (tmp_path / "bin/ensembra").unlink(missing_ok=True)
    write(project, {"ensembra/__init__.py": "raise SystemExit(3)\n"})
    append(project)
    assert reviews_for(script, project, "-a") == 1


@needs_a_shell
def test_a_python_without_ensembra_gives_no_verdict(project, installed, tmp_path, monkeypatch):
    write(tmp_path, {"bare": f'#!/bin/sh\nexec "{sys.executable}" -E -S "$@"\n'})
    (tmp_path / "bare").chmod(0o755)
    monkeypatch.setenv("ENSEMBRA_PYTHON", str(tmp_path / "bare"))
    (tmp_path / "bin/ensembra").unlink(missing_ok=True)
    shutil.copy(EXAMPLES / "pre-commit", project / ".git/hooks")
    append(project)
    git(project, "add", "-A")
    said = commit(project).stderr
    assert "cannot start Ensembra" in said
    assert "--no-verify" in said


@needs_a_shell
def test_the_hook_stops_a_first_commit_that_nobody_can_review(tmp_path, installed):
    folder = make_project(tmp_path / "new", commit=False)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    shutil.copy(EXAMPLES / "pre-commit", folder / ".git/hooks")
    done = commit(folder)
    assert done.returncode
    assert "No provider could take these seats" in done.stderr
    assert "could not review" in done.stderr


@needs_a_shell
def test_the_workflows_commands_block_pass_and_export(project, script, installed, tmp_path):
    workflow = (EXAMPLES / "review.yml").read_text("utf-8")
    review = textwrap.dedent(re.search(r"run: \|\n((?: {10}.*\n)+)", workflow)[1])
    export = re.search(r"run: (ensembra show .*)", workflow)[1]

    def status_of(step):
        variables = {**os.environ, "BASE": "HEAD~", "RUNNER_TEMP": str(tmp_path)}
        return subprocess.run([BASH, "-ec", step], cwd=project, env=variables).returncode

    append(project)
    commit(project, "-a")
    assert status_of(review) == 0
    script.lines = {"audit:qa": objection(), "final": upholding}
    assert status_of(review) == 1
    assert status_of(export) == 0
    (run,) = json.loads((tmp_path / "review.sarif").read_bytes())["runs"]
    assert [result["level"] for result in run["results"]] == ["error"]
    git(project, "add", ".claude/ensembra/reports")
    commit(project)
    assert status_of(review) == 0
