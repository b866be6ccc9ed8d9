"""Builds a commit from given contents, beside whatever else the user has staged or edited."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import contents_of, index_rows, update_index
from ensembra.evidence.repo.scratch_files import lay_out
from ensembra.evidence.repo.working_files import PLAIN, Entry
from ensembra.evidence.repo.writer import Repository
from ensembra.evidence.writing.commit_hooks import CommitHooks
from ensembra.git import SIGNING_KEYS, git, join_nul, split_nul

_PLAIN_INDEX = {
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "core.safecrlf": "false",
}


@contextmanager
def _scratch_index(repo: Repository) -> Iterator[dict[str, str]]:
    """Yields the environment for a temporary index that holds HEAD."""
    with tempfile.TemporaryDirectory() as scratch:
        env = {**repo.environment(_PLAIN_INDEX), "GIT_INDEX_FILE": os.path.join(scratch, "index")}
        repo.git("read-tree", repo.head or "--empty", env=env)
        yield env


def as_added(
    repo: Repository, files: Mapping[str, Entry], attributes: Mapping[str, Entry]
) -> dict[str, Entry]:
    """Returns what `git add` would store for these files, and leaves the repository as it is."""
    present = [path for path, entry in files.items() if entry]
    with _scratch_index(repo) as env, tempfile.TemporaryDirectory() as scratch:
        work = os.path.join(scratch, "work")
        os.mkdir(work)
        lay_out(work, {**attributes, **files})
        # New objects go to the scratch folder, through which the repository's own can be read.
        objects = os.path.join(scratch, "objects")
        lay_out(objects, {"info/alternates": (PLAIN, os.fsencode(repo.common_path("objects")))})
        env.update(GIT_WORK_TREE=work, GIT_OBJECT_DIRECTORY=objects)

        _require_no_filter(repo, work, present, env)
        add = ("update-index", "-z", "--add", "--replace", "--stdin")
        git(work, *add, stdin=join_nul(present), env=env)
        return {**dict.fromkeys(files), **repo.staged(present, env)}


def _require_no_filter(
    repo: Repository, work: str, paths: list[str], env: Mapping[str, str]
) -> None:
    """Refuses a file that needs a filter. One that git-crypt guards would go in unencrypted."""
    output = git(work, "check-attr", "-z", "--stdin", "filter", stdin=join_nul(paths), env=env)
    fields = split_nul(output)  # for each file: its path, the word `filter`, and the filter's name
    for path, name in zip(fields[::3], fields[2::3]):
        if name in repo.filters:
            raise EnsembraError(
                "needs-git-filter",
                f"{path} needs the git filter {name}, and Ensembra runs none. Commit by hand.",
            )


def require_identity(repo: Repository) -> None:
    """Raises if git would refuse a commit for want of a name or an email address."""
    if not (
        repo.optional("var", "GIT_AUTHOR_IDENT") and repo.optional("var", "GIT_COMMITTER_IDENT")
    ):
        raise EnsembraError(
            "no-git-identity",
            "git does not know who you are, so it cannot commit. Run "
            '`git config --global user.name "Your Name"` and '
            "`git config --global user.email you@example.com`.",
        )


def will_sign(repo: Repository) -> bool:
    """Tells whether commits are signed. Raises if the repository names the program for that."""
    if repo.optional("config", "--type=bool", "commit.gpgsign") != "true":
        return False
    key = repo.own_key(SIGNING_KEYS)
    if key:
        raise EnsembraError(
            "untrusted-git-setting",
            f"This repository sets {key}, a program that Ensembra will not run. Commit by hand.",
        )
    return True


def create(
    repo: Repository,
    files: Mapping[str, Entry],
    staged: Mapping[str, Entry],
    message: str,
    branch: str,
    hooks: CommitHooks,
) -> str:
    """Commits `files` on top of HEAD, on `branch`, and returns the commit's id.

    It leaves `staged` in the user's index.
    """
    tree = _write_tree(repo, files)
    options = []
    if repo.head:
        options += ["-p", repo.head]
    if will_sign(repo):
        options.append("-S")
    text = message.encode("utf-8", "replace")
    with _on_branch(repo, branch) as ref:
        if hooks.names:
            text = hooks.approve(repo, tree, files, text)
        in_utf8 = repo.environment({"i18n.commitEncoding": "UTF-8"})
        commit = repo.git("commit-tree", *options, tree, stdin=text, env=in_utf8)
        # The index goes first: a crash between the two leaves the change staged, not its reverse.
        staged_before = repo.staged(staged)
        _stage_for_the_user(repo, staged)
        subject = message.partition("\n")[0]
        try:
            repo.git("update-ref", "-m", f"commit: {subject}", ref, commit, repo.head)
        except EnsembraError:
            _stage_for_the_user(repo, staged_before)
            raise
    repo.optional("update-index", "-q", "--ignore-submodules", "--refresh")
    hooks.announce(repo)
    return commit


@contextmanager
def _on_branch(repo: Repository, branch: str) -> Iterator[str]:
    """Yields the branch's ref. A new one is made first, since hooks ask which branch this is."""
    ref = f"refs/heads/{branch}"
    if branch == repo.branch:
        yield ref
        return
    if repo.head:
        repo.git("update-ref", "-m", "branch: Created from HEAD", ref, repo.head, "")
    repo.git("symbolic-ref", "-m", f"publish: moving to {branch}", "HEAD", ref)
    try:
        yield ref
    except BaseException:
        if repo.branch:
            repo.git("symbolic-ref", "HEAD", f"refs/heads/{repo.branch}")
        else:
            repo.git("update-ref", "--no-deref", "HEAD", repo.head)
        repo.optional("update-ref", "-d", ref, repo.head)
        raise


def _write_tree(repo: Repository, files: Mapping[str, Entry]) -> str:
    """Stores HEAD's tree with these files changed and no others, and returns its id."""
    with _scratch_index(repo) as env:
        # A partial clone lacks the contents of files that it has not checked out.
        base = repo.git("write-tree", "--missing-ok", env=env)
        _stage(repo, files, env)
        tree = repo.git("write-tree", "--missing-ok", env=env)
    changed = split_nul(repo.runner()("diff-tree", "-r", "-z", "--name-only", base, tree))
    strays = set(changed).difference(files)
    if strays:
        raise EnsembraError(
            "would-commit-own-change",
            f"The commit would also remove {min(strays)}, which is your own change. "
            "Commit that first.",
        )
    return tree


def _stage_for_the_user(repo: Repository, entries: Mapping[str, Entry]) -> None:
    """Stages the files, and keeps the marks with which the user hides local edits from git."""
    rows = [row for row in index_rows(repo.runner()) if entries.get(row.path)]
    _stage(repo, entries, repo.env)
    marks = {
        "--skip-worktree": [row.path for row in rows if row.tag in "Ss"],
        "--assume-unchanged": [row.path for row in rows if row.tag.islower()],
    }
    for mark, paths in marks.items():
        if paths:
            repo.git("update-index", mark, "-z", "--stdin", stdin=join_nul(paths))


def _stage(repo: Repository, entries: Mapping[str, Entry], env: Mapping[str, str]) -> None:
    ids = _store_blobs(contents_of(entries), env)
    id_length = len(repo.git("hash-object", "--stdin"))  # the repository may use SHA-256
    update_index(repo.runner(env), entries, ids, id_length)


def _store_blobs(contents: list[bytes], env: Mapping[str, str]) -> list[str]:
    """Stores the contents in the repository that `env` names, and returns their ids in order."""
    with tempfile.TemporaryDirectory() as scratch:
        for number, data in enumerate(contents):
            with open(os.path.join(scratch, str(number)), "wb") as file:
                file.write(data)
        names = "".join(f"{number}\n" for number in range(len(contents)))
        store = ("hash-object", "-w", "--no-filters", "--stdin-paths")
        return git(scratch, *store, stdin=names.encode(), env=env).decode().split()
