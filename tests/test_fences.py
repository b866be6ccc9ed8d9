"""What the user has fenced off stays in."""

import json
from pathlib import Path

import pytest

from ensembra import fences
from ensembra.fences import Fences
from ensembra.store.project import Project
from tests.support.projects import cli, git, write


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
    monkeypatch.setattr(fences, "_MANAGED_FOLDERS", {})
    monkeypatch.setattr(fences, "_MANAGED_ELSEWHERE", str(tmp_path / "managed"))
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
