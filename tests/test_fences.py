"""What the user has fenced off stays in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ensembra.fences import Fences, host_settings
from ensembra.process import parent
from ensembra.store.project import Project
from tests.support.projects import ROOT, cli, git, write


def denying(*rules):
    return json.dumps({"permissions": {"deny": rules}})


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("Read(./private/**)", "private/a/b.py", "privateer/b.py"),
        ("Read(private)", "shop/private/b.py", "shop/private.py"),
        ("Read(/private/**)", "private/b.py", "shop/private/b.py"),
        ("Read(*.csv)", "a/b/People.CSV", "a/csv"),
        ("Read(shop/*.py)", "shop/a.py", "shop/a/b.py"),
        ("Read(**/rates/**/*.py)", "a/rates/b.py", "a/rates/b.md"),
        ("Read(app/[id]/**)", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("Read(/{root}/a b/**)", "a b/c.py", "b/c.py"),
    ],
)
def test_a_deny_rule_is_read_in_the_hosts_syntax(project, rule, inside, outside):
    write(project, {".claude/settings.json": denying("Edit(**)", rule.format(root=project))})
    fenced = Fences(str(project))
    assert "deny Read(" in fenced.reason(inside)
    assert fenced.outside([inside, outside]) == [outside]


def test_every_settings_file_counts_and_none_lifts_anothers_rule(project, tmp_path, monkeypatch):
    monkeypatch.setattr(host_settings, "_MANAGED_FOLDERS", {})
    monkeypatch.setattr(host_settings, "_MANAGED_ELSEWHERE", str(tmp_path / "managed"))
    write(tmp_path, {"managed/managed-settings.d/1.json": denying("Read(a.py)")})
    write(Path.home(), {".claude/settings.json": denying("Read(b.py)")})
    write(
        project,
        {
            ".claude/settings.json": denying("Read(c*.py)", "Read(!cc.py)", "Read(!b.py)"),
            ".claude/settings.local.json": '\ufeff{"permissions": {"deny": ["Read(d.py)",]}}',
        },
    )
    assert Fences(str(project)).outside(["a.py", "b.py", "c.py", "cc.py", "d.py"]) == ["cc.py"]


def fenced_under_a_host(project, arguments, paths, **variables):
    """Returns which paths are fenced for a program whose parent has these arguments."""
    child = (
        f"from ensembra.fences import Fences; print(*filter(Fences('.').reason, {paths}), sep='|')"
    )
    host = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}], check=True)"
    variables.update(PYTHONPATH=str(ROOT / "mcp-servers"), CLAUDE_PROJECT_DIR=str(project))
    command = [sys.executable, "-c", host, *arguments]
    printed = subprocess.check_output(command, cwd=project, env={**os.environ, **variables})
    return printed.decode().strip()


@pytest.mark.skipif(sys.platform == "win32", reason="the host's command line is not read there")
@pytest.mark.parametrize(
    ("arguments", "fenced"),
    [
        (["--disallowedTools", "Bash(a Read b),Read(a) Read(b c)", "Read(/(d)/**)"], "a|b c|(d)/e"),
        (["--disallowed-tools=Read(a)", "--allowedTools", "Read(b c)"], "a"),
        (["--settings", denying("Read(b c)"), "--settings", denying("Read(a)"), "go"], "a"),
        (["--settings=conf/ci.json"], "conf/a"),
        (["--settings", "missing.json", "--", "--disallowedTools", "Read(a)"], ""),
    ],
)
def test_rules_on_the_hosts_command_line_count_for_its_server(project, arguments, fenced):
    write(project, {"conf/ci.json": denying("Read(/a)")})
    paths = ["a", "b c", "(d)/e", "conf/a"] if "conf" in fenced else ["a", "b c", "(d)/e"]
    assert fenced_under_a_host(project, arguments, paths, CLAUDE_PLUGIN_ROOT="x") == fenced
    assert fenced_under_a_host(project, arguments, paths) == ""


def test_the_record_of_macos_gives_the_arguments_and_not_the_environment():
    record = (3).to_bytes(4, sys.byteorder) + b"/bin/claude\0\0\0claude\0\0a b\0HOME=/a\0"
    assert parent._in_record(record) == ["claude", "", "a b"]


def test_rules_count_from_the_folder_in_which_the_host_was_started(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project / "api"))
    write(project, {"api/.claude/settings.json": denying("Read(./data/a.py)", "Read(/b.py)")})
    paths = ["api/data/a.py", "api/b.py", "api/c.py", "b.py"]
    assert Fences(str(project)).outside(paths) == ["api/c.py", "b.py"]


def test_a_link_opens_no_fence_however_the_path_is_spelt(project):
    rules = denying("Read(./private/**)", "Read(./linked/**)")
    write(project, {".claude/settings.json": rules, "private/a.py": "", "store/b.py": ""})
    (project / "alias.py").symlink_to("private/a.py")
    (project / "linked").symlink_to("store")
    paths = ["alias.py", "linked/b.py", "./linked/b.py", str(project.resolve() / "linked/b.py")]
    assert Fences(str(project)).outside([*paths, "c.py"]) == ["c.py"]


def test_encrypted_files_are_those_that_git_would_filter(project):
    git(project, "config", "filter.mine.clean", "sops --encrypt /dev/stdin")
    git(project, "config", "filter.tidy.clean", "nbstripout")
    rules = (
        "[attr]locked filter=git-crypt\nvault/** locked\nvault/README -filter\n*.bin filter=lfs\n"
        '"a b.txt" filter=crypt\n*.ipynb filter=tidy\nplain filter=crypt\n'
    )
    write(project, {".gitattributes": rules, "ops/.gitattributes": "/*.yml filter=mine\n"})
    paths = ["vault/a/b.py", "vault/README", "x.bin", "a b.txt", "n.ipynb", "plain/a.py"]
    paths += ["ops/a.yml", "ops/b/a.yml", "a.yml"]
    fenced = Fences(str(project))
    assert list(filter(fenced.reason, paths)) == ["vault/a/b.py", "a b.txt", "ops/a.yml"]


def test_a_file_that_is_fenced_later_leaves_the_scan_and_its_cache(project):
    write(project, {"private/rates.py": "def zanzibar():\n    return 1\n", "CLAUDE.md": "Quokka."})
    assert "private/rates.py" in cli(project, "scan", "zanzibar").stdout
    write(project, {".claude/settings.json": denying("Read(private/**)", "Read(CLAUDE.md)")})
    shown = cli(project, "scan", "--context", "the rates in the cart").stdout
    assert "cart" in shown and "zanzibar" not in shown and "Quokka" not in shown
    assert b"zanzibar" not in Path(Project(str(project)).private("scan.index")).read_bytes()
