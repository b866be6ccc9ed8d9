"""Builds a commit from given contents, beside whatever else the user has staged or edited."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import joined, split
from ensembra.evidence.repo.scratch_files import lay_out
from ensembra.evidence.repo.working_files import PLAIN, Entry
from ensembra.evidence.repo.writer import Repository
from ensembra.git import git

_SIGNING_PROGRAMS = r"gpg\.(.*\.)?(program|defaultkeycommand)"


@contextmanager
def _scratch_index(repo: Repository) -> Iterator[tuple[str, dict[str, str]]]:
    """A temporary folder, and the environment for an index in it that holds HEAD."""
    with tempfile.TemporaryDirectory() as scratch:
        plain = dict.fromkeys(("core.splitIndex", "core.sparseCheckout", "core.safecrlf"), "false")
        env = {**repo.environment(plain), "GIT_INDEX_FILE": os.path.join(scratch, "index")}
        repo.git("read-tree", repo.head or "--empty", env=env)
        yield scratch, env


def as_added(
    repo: Repository, files: Mapping[str, Entry], attributes: Mapping[str, Entry]
) -> dict[str, Entry]:
    """What `git add` would store for these files, by the repository's rules. It leaves the repository as it is."""
    with _scratch_index(repo) as (scratch, env):
        work, objects = os.path.join(scratch, "work"), os.path.join(scratch, "objects")
        os.mkdir(work)
        lay_out(objects, {"info/alternates": (PLAIN, os.fsencode(repo.shared("objects")))})
        lay_out(work, {**attributes, **files})
        env.update(GIT_WORK_TREE=work, GIT_OBJECT_DIRECTORY=objects)
        present = [path for path, entry in files.items() if entry]
        rows = split(
            git(work, "check-attr", "-z", "--stdin", "filter", stdin=joined(present), env=env)
        )
        for path, name in zip(rows[::3], rows[2::3]):
            if (
                name in repo.filters
            ):  # without it, a file that git-crypt guards would be committed in the clear
                raise EnsembraError(
                    f"{path} needs the git filter {name}, and Ensembra runs none. Commit by hand."
                )
        git(
            work,
            "update-index",
            "-z",
            "--add",
            "--replace",
            "--stdin",
            stdin=joined(present),
            env=env,
        )
        return {**dict.fromkeys(files), **repo.staged(present, env)}


def will_sign(repo: Repository) -> bool:
    if repo.optional("config", "--type=bool", "commit.gpgsign") != "true":
        return False
    key = repo.own_setting(_SIGNING_PROGRAMS)
    if key:
        raise EnsembraError(
            f"This repository sets {key}, a program that Ensembra will not run. Commit by hand."
        )
    return True


def create(
    repo: Repository,
    files: Mapping[str, Entry],
    staged: Mapping[str, Entry],
    message: str,
    branch: str,
) -> str:
    """Commits `files` on top of HEAD, on `branch`, and leaves `staged` in the user's index."""
    with _scratch_index(repo) as (_, env):
        base = repo.git("write-tree", env=env)
        _stage(repo, files, env)
        tree = repo.git("write-tree", env=env)
    stray = set(
        repo.git("diff-tree", "-r", "-z", "--name-only", base, tree).split("\0")[:-1]
    ) - set(files)
    if stray:
        raise EnsembraError(
            f"The commit would also remove {min(stray)}, which is your own change. Commit that first."
        )
    options = (["-p", repo.head] if repo.head else []) + (["-S"] if will_sign(repo) else [])
    commit = repo.git("commit-tree", *options, tree, stdin=message.encode("utf-8", "replace"))
    # The index goes first: a crash between the two leaves the change staged, and not staged in reverse.
    earlier = repo.staged(staged)
    _stage(repo, staged, repo.env)
    try:
        expected = repo.head if branch == repo.branch else ""
        reason = "commit: " + message.partition("\n")[0]
        repo.git("update-ref", "-m", reason, f"refs/heads/{branch}", commit, expected)
    except EnsembraError:
        _stage(repo, earlier, repo.env)
        raise
    if branch != repo.branch:
        repo.git(
            "symbolic-ref", "-m", f"publish: moving to {branch}", "HEAD", f"refs/heads/{branch}"
        )
    repo.optional("update-index", "-q", "--ignore-submodules", "--refresh")
    return commit


def _stage(repo: Repository, entries: Mapping[str, Entry], env: Mapping[str, str]) -> None:
    present = {path: entry for path, entry in entries.items() if entry}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (_, data) in enumerate(present.values()):
            with open(os.path.join(scratch, str(number)), "wb") as file:
                file.write(data)
        names = "".join(f"{number}\n" for number in range(len(present))).encode()
        stored = git(
            scratch, "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names, env=env
        )
    nothing = "0" * len(repo.git("hash-object", "--stdin"))
    rows = [f"0 {nothing}\t{path}" for path in entries if path not in present]
    rows += [
        f"{mode} {oid}\t{path}"
        for (path, (mode, _)), oid in zip(present.items(), stored.decode().split())
    ]
    repo.git("update-index", "-z", "--index-info", stdin=joined(rows), env=env)
