"""Sends the current branch to its remote, and nothing else to anywhere else."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.writer import Repository
from ensembra.evidence.writing import hooks, large_files
from ensembra.git import program
from ensembra.process import Finished, run_program
from ensembra.redact import redact
from ensembra.text import counted, one_line

_SECONDS = 90
_LONGEST_REASON = 300
# These name a program, or send the traffic elsewhere than to the address that the user was shown.
_UNTRUSTED_KEYS = (
    r"core\.(sshcommand|askpass|gitproxy|alternaterefscommand)|credential\.(.*\.)?helper"
    r"|remote\..*\.(receivepack|uploadpack|vcs|proxy)"
    r"|http\.(.*\.)?(proxy|cookiefile|curloptresolve|sslverify)"
)
# A URL, or `host:path`, but neither a drive letter nor `helper::address`.
_SERVER_ADDRESS = re.compile(r"(?:https?|ssh|git)://.*|[^/\\:]{2,}:(?!:|//).*")


class Push(NamedTuple):
    """What the user is shown and asked about."""

    remote: str
    addresses: list[str]
    branch: str
    commit: str
    ahead: int  # commits that the remote is not known to have
    warnings: list[str]
    hooks: list[str]  # the user's own, which run only on their word
    large_files: int  # how many Git LFS files go with the commits


def pending(repo: Repository) -> Push:
    """Returns the push that is due. Raises, with the reason, if Ensembra will not push."""
    remote = _remote(repo)
    if not (remote and repo.branch and repo.head):
        raise EnsembraError(
            "no-remote", "This branch has no remote to push to. See git remote add."
        )
    key = repo.own_key(_UNTRUSTED_KEYS)
    if key:
        raise EnsembraError(
            "untrusted-git-setting",
            f"This repository sets {key}, which Ensembra will not use. Push with git yourself.",
        )
    addresses = _addresses(repo, remote)
    folders = [address for address in addresses if not _SERVER_ADDRESS.fullmatch(address)]
    if not all(_is_folder_outside(repo.root, address) for address in folders):
        raise EnsembraError(
            "untrusted-remote",
            f"{remote} is neither a server nor a folder outside the project. "
            "Check it, and push with git yourself.",
        )
    warnings = []
    if folders:
        warnings.append("That is a folder, and its repository's own hooks will run.")
    large = large_files.count_due(repo, remote)
    if large:
        large_files.require_upload_possible(repo, addresses)
        warnings.append(f"It includes {counted(large, 'Git LFS file')}.")
    ahead = int(repo.git("rev-list", "--count", repo.head, "--not", f"--remotes={remote}", "--"))
    shown = list(map(redact, addresses))
    own_hooks = hooks.installed(repo, "pre-push")
    return Push(remote, shown, repo.branch, repo.head, ahead, warnings, own_hooks, large)


def _addresses(repo: Repository, remote: str) -> list[str]:
    return repo.git("remote", "get-url", "--push", "--all", "--", remote).split("\n")


def _remote(repo: Repository) -> str | None:
    """Returns the remote that git would choose for the current branch."""
    remotes = repo.git("remote").split("\n")
    candidates = [
        repo.settings.get(f"branch.{repo.branch}.pushremote"),
        repo.settings.get("remote.pushdefault"),
        repo.settings.get(f"branch.{repo.branch}.remote"),
        "origin",
    ]
    if len(remotes) == 1:
        candidates.append(remotes[0])
    return next((name for name in candidates if name and name in remotes), None)


def _is_folder_outside(root: str, address: str) -> bool:
    path = os.path.expanduser(address.removeprefix("file://"))
    folder = os.path.realpath(os.path.join(root, path))
    return os.path.isdir(folder) and not (folder + os.sep).startswith(root + os.sep)


def ask_hook(repo: Repository, push: Push, cancel: Cancel) -> None:
    """Runs the pre-push hook as git would, and raises if it refuses."""
    ref = f"refs/heads/{push.branch}"
    known = repo.optional(
        "rev-parse", "-q", "--verify", f"refs/remotes/{push.remote}/{push.branch}"
    )
    update = f"{ref} {push.commit} {ref} {known or '0' * len(push.commit)}\n"
    for address in _addresses(repo, push.remote):
        done = hooks.run(repo, ["pre-push", push.remote, address], cancel, stdin=update)
        hooks.require_consent("pre-push", done, "pushed")


def send(repo: Repository, push: Push, cancel: Cancel) -> None:
    """Pushes, and never by force.

    git has no terminal and a time limit, so a password prompt cannot hang the caller.
    """
    env = repo.environment({"core.hooksPath": os.devnull, "core.fsmonitor": "false"})
    env.update(GIT_ALLOW_PROTOCOL="file:git:http:https:ssh", GIT_TERMINAL_PROMPT="0")
    if push.large_files:
        uploaded = large_files.upload(repo, push.remote, push.commit, env, cancel)
        _require_success(uploaded, "upload of Git LFS files", large_files.SECONDS)
    options = ["--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
    refspec = f"{push.commit}:refs/heads/{push.branch}"
    command = [program(), "push", *options, "--", push.remote, refspec]
    _require_success(run_program(command, repo.root, _SECONDS, cancel, env=env), "push", _SECONDS)


def _require_success(done: Finished, what: str, seconds: int) -> None:
    if done.exit_code == 0:
        return
    if done.exit_code is None:
        reason = f"no answer in {seconds} s"
    else:
        reason = one_line(redact(done.errors or done.output), _LONGEST_REASON)
    raise EnsembraError(
        "push-failed", f"The {what} failed ({reason}). The commit is kept; push it with git."
    )
