"""Uploads the files that commits keep in Git LFS, without which a push would send only pointers."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.writer import Repository
from ensembra.git import program
from ensembra.process import Finished, run_program

SECONDS = 1_800
_POINTER = b"\nversion https://git-lfs.github.com/spec/v1\n"
_LONGEST_POINTER = 1024
# These name a program, or send the files elsewhere than to the address that the user was shown.
_UNTRUSTED_KEYS = (
    r"lfs\.(customtransfer\..*|extension\..*|(.*\.)?standalonetransferagent|url|pushurl)"
    r"|remote\.(.*\.lfs(push)?url|lfs(push)?default)"
)
_SHARED_SETTINGS = ".lfsconfig"


def count_due(repo: Repository, remote: str) -> int:
    """Returns how many LFS files are in the commits that the remote is not known to have."""
    small = (f"--filter=blob:limit={_LONGEST_POINTER}", "--missing=allow-any", "--no-object-names")
    run = repo.runner()
    ids = run("rev-list", "--objects", *small, repo.head, "--not", f"--remotes={remote}", "--")
    rows = run("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=ids).splitlines(True)
    blobs = b"".join(row.removeprefix(b"blob ") for row in rows if row.startswith(b"blob "))
    # The header that each file gets tells a pointer at its start from a mention of one.
    return run("cat-file", "--batch=blob", stdin=blobs).count(b"blob" + _POINTER)


def require_upload_possible(repo: Repository, addresses: list[str]) -> None:
    """Raises unless git-lfs is there, and would send the files to the remote that was shown."""
    stored = repo.committed([_SHARED_SETTINGS])[_SHARED_SETTINGS]
    versions = [stored, working_files.read(repo.root, _SHARED_SETTINGS)]
    key = repo.own_key(_UNTRUSTED_KEYS)
    if key:
        reason = f"this repository sets {key}"
    elif any(b"url" in entry[1].lower() for entry in versions if entry):
        reason = f"{_SHARED_SETTINGS} names an address of its own for them"
    elif len(addresses) > 1:
        reason = "the remote has several addresses"
    elif not repo.optional("lfs", "version"):
        reason = "git-lfs is not installed"
    else:
        return
    raise EnsembraError(
        "lfs-not-uploaded",
        f"The commits hold Git LFS files, which Ensembra cannot upload: {reason}. "
        "Push with git yourself.",
    )


def upload(
    repo: Repository, remote: str, commit: str, env: Mapping[str, str], cancel: Cancel
) -> Finished:
    settings = ["-c", "lfs.allowincompletepush=false", "-c", f"core.hooksPath={os.devnull}"]
    command = [program(), *settings, "lfs", "push", "--", remote, commit]
    return run_program(command, repo.root, SECONDS, cancel, env=env)
