"""What a typed revision stands for."""

import pytest

from ensembra.errors import EnsembraError
from ensembra.evidence.diffs.range_meaning import span_of_review, with_comparison
from ensembra.evidence.repo.reader import History
from tests.support.projects import git, write


def commit(folder, name):
    write(folder, {name: ""})
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", name)


@pytest.fixture
def clone(project, tmp_path):
    """Returns a clone on `work`, two commits from `develop`, which has since gained one."""
    git(project, "checkout", "-qb", "develop")
    commit(project, "shared")
    git(project, "branch", "release")
    git(tmp_path, "clone", "-q", "-b", "main", str(project), "clone")
    folder = tmp_path / "clone"
    git(folder, "remote", "set-head", "origin", "main")
    git(folder, "checkout", "-q", "develop")
    git(folder, "checkout", "-qb", "work")
    commit(folder, "one")
    commit(folder, "two")
    git(folder, "checkout", "-q", "develop")
    commit(folder, "unpushed")
    git(folder, "checkout", "-q", "work")
    return folder


def opened(folder, word):
    return with_comparison(History(str(folder)), word, {})[1]


def reviewed(folder, options):
    found = span_of_review(History(str(folder)), options)
    return git(folder, "diff", "--name-only", found.base, found.tip).split()


@pytest.mark.parametrize(
    "here, word, files",
    [
        ("work", "develop", ["one", "two"]),
        ("work", "origin/develop", ["one", "two"]),
        ("work", "main", ["one", "shared", "two"]),
        ("work", "HEAD~1", ["two"]),
        ("work", "HEAD^..HEAD", ["two"]),
        ("work", "develop..", ["one", "two"]),
        ("work", "..develop", ["unpushed"]),
        ("main", "develop...work", ["one", "two"]),
        ("develop", "develop", ["unpushed"]),
        ("develop", "@{u}", ["unpushed"]),
        ("work^0", "develop", ["one", "two"]),
    ],
)
def test_a_word_that_is_a_revision_names_the_base(clone, here, word, files):
    git(clone, "checkout", "-q", here)
    assert reviewed(clone, opened(clone, word)) == files


def test_the_description_counts_the_commits_on_both_sides(clone):
    said = opened(clone, "develop")["comparing"]
    assert said.startswith("Comparing work with develop: it adds 2 commits (")
    assert said.endswith("and lacks 1 commit of develop.")


def test_a_newer_upstream_keeps_other_peoples_commits_out(project, clone):
    commit(project, "theirs")
    git(clone, "fetch", "-q")
    git(clone, "rebase", "-q", "origin/develop")
    options = opened(clone, "develop")
    assert reviewed(clone, options) == ["one", "two"]
    assert "with origin/develop: it adds 2 commits" in options["comparing"]


def test_a_base_that_only_the_remote_has_is_found(clone):
    _, options = with_comparison(History(str(clone)), "", {"range": "release"})
    assert reviewed(clone, options) == ["one", "two"]


@pytest.mark.parametrize("word", ["retry", "hmm...", "...", "cart.py", "release", "main is slow"])
def test_words_stay_words(clone, word):
    request, options = with_comparison(History(str(clone)), word, {})
    assert request == word
    assert "range" not in options
    assert options["comparing"].startswith("Comparing the uncommitted work with work (")


@pytest.mark.parametrize(
    "here, word, code, advice",
    [
        ("work", "HEAD~30", "no-such-commit", "HEAD~30"),
        ("work", "@{u}", "no-such-commit", "@{u}"),
        ("work", "HEAD^..wrok", "no-such-commit", "wrok"),
        ("work", "work", "empty-range", "that it started from"),
        ("main", "main", "empty-range", "awaits a push"),
        ("main", "work", "empty-range", "give main..work"),
    ],
)
def test_a_revision_with_nothing_to_review_is_refused(clone, here, word, code, advice):
    git(clone, "checkout", "-q", here)
    with pytest.raises(EnsembraError) as raised:
        opened(clone, word)
    assert raised.value.code == code
    assert advice in str(raised.value)


def test_naming_a_branch_from_the_main_line_says_how_to_review_that_one(clone):
    git(clone, "checkout", "-q", "main")
    commit(clone, "hotfix")
    assert opened(clone, "work")["comparing"].endswith("give main..work.")


@pytest.mark.parametrize(
    "here, name, files",
    [
        ("work", "develop", ["shared", "unpushed"]),
        ("main", "work", ["one", "shared", "two"]),
        ("work", "work", ["one", "shared", "two"]),
        ("work", "HEAD~1", ["two"]),
    ],
)
def test_a_review_from_the_first_release_keeps_its_meaning(clone, here, name, files):
    git(clone, "checkout", "-q", here)
    assert reviewed(clone, {"range": name}) == files
