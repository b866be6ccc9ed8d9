"""Linked worktrees are no part of the project, while submodules and nested repositories are."""

import pytest

from ensembra.evidence.repo.reader import History
from ensembra.git import list_files, main_worktree, other_worktrees, unignored_files
from tests.support.projects import SHOP, git, make_project, write


def listings(root):
    return [sorted(list_files(str(root))), sorted(unignored_files(str(root))())]


@pytest.mark.parametrize("place", [".claude/worktrees/fix", ".worktrees/a b", "shop/second"])
def test_a_linked_worktree_is_in_no_listing(project, place):
    git(project, "worktree", "add", "-q", place, "-b", "fix")
    write(project, {f"{place}/draft.py": ""})
    assert listings(project) == [sorted(SHOP)] * 2
    assert History(str(project)).untracked() == []
    assert "draft.py" in list_files(str(project / place))


def test_a_worktree_that_was_added_by_mistake_is_not_entered(project):
    git(project, "worktree", "add", "-q", "second", "-b", "fix")
    git(project, "add", "-A")
    assert listings(project) == [sorted(SHOP)] * 2


def test_the_hosts_worktrees_stay_out_after_the_project_has_moved(project, tmp_path):
    git(project, "worktree", "add", "-q", ".claude/worktrees/fix", "-b", "fix")
    assert listings(project.rename(tmp_path / "moved")) == [sorted(SHOP)] * 2


def test_a_plain_folder_among_the_hosts_worktrees_is_listed(project):
    write(project, {".claude/worktrees/plain/a.py": ""})
    assert ".claude/worktrees/plain/a.py" in list_files(str(project))


def test_submodules_and_other_repositories_stay(project, tmp_path):
    library = make_project(tmp_path / "library", {"a.py": ""})
    git(project, "clone", "-q", str(library), "worktrees/m")
    git(project, "add", "worktrees/m")
    (project / ".git/modules/worktrees").mkdir(parents=True)
    git(project / "worktrees/m", "init", "--separate-git-dir", project / ".git/modules/worktrees/m")
    make_project(project / "nested", {"a.py": ""})
    git(library, "worktree", "add", "-q", str(project / "guest"), "-b", "guest")
    git(project / "nested", "worktree", "add", "-q", "../again", "-b", "again")
    for listed in listings(project):
        found = [path for path in listed if path.endswith("/a.py")]
        assert found == ["guest/a.py", "nested/a.py", "worktrees/m/a.py"]


def test_worktrees_know_each_other(project, tmp_path):
    for name in ("one", "two"):
        git(project, "worktree", "add", "-q", str(tmp_path / name))
    assert main_worktree(str(tmp_path / "one")) == str(project)
    assert other_worktrees(str(tmp_path / "one")) == [str(project), str(tmp_path / "two")]
    assert other_worktrees(str(project)) == [str(tmp_path / "one"), str(tmp_path / "two")]


@pytest.mark.parametrize("target", [".git", ".git/worktrees/real", "missing", "\0"])
def test_a_folder_that_only_claims_to_be_a_worktree_is_none(project, tmp_path, target):
    git(project, "worktree", "add", "-q", str(tmp_path / "real"))
    write(tmp_path, {"claim/.git": f"gitdir: {project}/{target}\n"})
    assert main_worktree(str(tmp_path / "claim")) == str(tmp_path / "claim")
