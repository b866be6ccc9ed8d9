"""What is compared in clones and submodules, and with a half-filled index."""

import pytest

from ensembra.errors import EnsembraError
from ensembra.evidence.diffs import range_meaning, review_range
from ensembra.evidence.repo.reader import History
from tests.support.finished_runs import head
from tests.support.players import Script, relay
from tests.support.projects import SHOP, append, git, make_project, write

CART = "shop/cart.py"


def clone_of_a_branch(project, *options):
    git(project, "config", "uploadpack.allowFilter", "true")
    git(project, "branch", "develop")
    git(project, "switch", "-qc", "feature")
    append(project)
    git(project, "commit", "-qam", "Add a discount")
    git(project.parent, "clone", "-q", *options, project.as_uri(), "clone")
    return History(str(project.parent / "clone"))


def add_submodule(project):
    library = make_project(project.parent / "library", {"a.py": "a = 1\n", "b.py": "b = 1\n"})
    git(project, "clone", "-q", library, "ext")
    write(project, {".gitmodules": f'[submodule "ext"]\n\tpath = ext\n\turl = {library}\n'})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Add a library")
    return library


@pytest.mark.parametrize("word", ["main", "develop", "develop..feature"])
def test_a_branch_that_only_the_remote_has_is_a_revision(project, word):
    request, options = range_meaning.with_comparison(clone_of_a_branch(project), word, {})
    assert request == ""
    assert options["comparing"].startswith("Comparing feature with origin/")


def test_a_main_line_that_was_not_fetched_is_refused_and_not_taken_for_a_word(project):
    with pytest.raises(EnsembraError) as raised:
        range_meaning.with_comparison(clone_of_a_branch(project, "--depth=1"), "main", {})
    assert raised.value.code == "no-such-commit"


def test_a_partial_clone_is_told_how_to_get_the_contents(project):
    history = clone_of_a_branch(project, "--filter=blob:none")
    with pytest.raises(EnsembraError) as raised:
        review_range.committed(history, "origin/main", "HEAD")
    assert raised.value.code == "missing-git-object"
    git(history.root, "diff", "origin/main", "HEAD")
    assert list(review_range.committed(history, "origin/main", "HEAD")) == [CART]


def test_a_file_that_is_only_announced_is_not_staged(project):
    write(project, {"later.py": "x = 1\n", "empty.py": ""})
    git(project, "add", "--intent-to-add", "later.py")
    git(project, "add", "empty.py")
    assert list(review_range.committed(History(str(project)), "HEAD", None)) == ["empty.py"]


@pytest.mark.parametrize("autocrlf", ["true", "false"])
@pytest.mark.parametrize("rule", ["", "text eol=crlf", "text=auto", "eol=crlf", "-text"])
def test_working_files_are_reviewed_with_the_endings_that_git_would_store(project, autocrlf, rule):
    git(project, "config", "core.autocrlf", autocrlf)
    write(project, {".git/info/attributes": f"*.py {rule}\n"})
    write(project, {CART: SHOP[CART].replace("\n", "\r\n") + "x = 1\r\n", "new.py": "y = 1\r\n"})
    working = review_range.uncommitted(History(str(project)), "HEAD", ["new.py"])
    git(project, "add", ".")
    assert working == review_range.committed(History(str(project)), "HEAD", None)


def test_a_submodule_that_lags_behind_a_pull_is_not_all_new(server, project):
    library = add_submodule(project)
    git(library, "commit", "-q", "--allow-empty", "-m", "Not fetched")
    git(project, "update-index", "--cacheinfo", f"160000,{head(library)},ext")
    git(project, "commit", "-qm", "Update the library")
    write(project, {"ext/a.py": "a = 2\n"})
    script = Script()
    relay(server, server.call("start", arguments="review"), script)
    brief = script.briefs["audit:qa"]
    assert f"-Subproject commit {head(library)}" in brief
    assert f"+Subproject commit {head(project / 'ext')}" in brief
    assert "+a = 2" in brief
    assert "+b = 1" not in brief
