"""Sends the current branch to its remote, and nothing else to anywhere else."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.writer import Repository
from ensembra.process import run_program
from ensembra.redact import redact
from ensembra.text import one_line

SECONDS = 90
# These name a program, or send the traffic somewhere other than the address that the user was shown.
_UNTRUSTED = (
    r"core\.(sshcommand|askpass|gitproxy|alternaterefscommand)|credential\.(.*\.)?helper"
    r"|remote\..*\.(receivepack|uploadpack|vcs|proxy)|http\.(.*\.)?(proxy|cookiefile|curloptresolve|sslverify)"
)
_NETWORK = re.compile(r"(?:https?|ssh|git)://.*|[^/\\:]{2,}:(?!:|//).*")


class Push(NamedTuple):
    remote: str
    addresses: list[str]
    branch: str
    commit: str
    ahead: int  # commits that the remote is not known to have
    warnings: list[str]


def pending(repo: Repository) -> Push:
    """Raises, with the reason, if there is nothing that Ensembra will push."""
    remotes, settings = repo.git("remote").split("\n"), repo.settings
    keys = (
        f"branch.{repo.branch}.pushremote",
        "remote.pushdefault",
        f"branch.{repo.branch}.remote",
    )
    wanted = [*map(settings.get, keys), "origin", *(remotes if len(remotes) == 1 else ())]
    remote = next((name for name in wanted if name and name in remotes), None)
    if not (remote and repo.branch and repo.head):
        raise EnsembraError("This branch has no remote to push to. See git remote add.")
    key = repo.own_setting(_UNTRUSTED)
    if key:
        raise EnsembraError(
            f"This repository sets {key}, which Ensembra will not use. Push with git yourself."
        )
    addresses = repo.git("remote", "get-url", "--push", "--all", "--", remote).split("\n")
    folders = [address for address in addresses if not _NETWORK.fullmatch(address)]
    for address in folders:
        place = os.path.realpath(
            os.path.join(repo.root, os.path.expanduser(address.removeprefix("file://")))
        )
        if not os.path.isdir(place) or (place + os.sep).startswith(repo.root + os.sep):
            raise EnsembraError(
                f"{remote} is neither a server nor a folder outside the project. Check it, and push with git yourself."
            )
    warnings = ["That is a folder, and its repository's own hooks will run."] if folders else []
    warnings += [f"Your {hook} hook will not run." for hook in repo.hooks("pre-push")]
    ahead = int(repo.git("rev-list", "--count", repo.head, "--not", f"--remotes={remote}", "--"))
    return Push(remote, list(map(redact, addresses)), repo.branch, repo.head, ahead, warnings)


def send(repo: Repository, push: Push, cancel: Cancel) -> None:
    """Never forced. It has no terminal and a time limit, so a password prompt cannot hang the caller."""
    env = repo.environment({"core.hooksPath": os.devnull, "core.fsmonitor": "false"})
    env.update(GIT_ALLOW_PROTOCOL="file:git:http:https:ssh", GIT_TERMINAL_PROMPT="0")
    options = ["--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
    command = [
        "git",
        "push",
        *options,
        "--",
        push.remote,
        f"{push.commit}:refs/heads/{push.branch}",
    ]
    done = run_program(command, repo.root, SECONDS, cancel, env=env)
    if done.code != 0:
        reason = (
            f"no answer in {SECONDS} s" if done.code is None else one_line(redact(done.errors), 300)
        )
        raise EnsembraError(f"The push failed ({reason}). The commit is kept; push it with git.")
