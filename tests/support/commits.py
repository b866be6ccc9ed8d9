"""Reads what a publish has committed, and writes the programs that git may run."""

import subprocess

from tests.support.projects import git, write

CART = "shop/cart.py"
MINE = "# my own note\n"


def committed(folder):
    return git(folder, "show", "--format=", "--name-status", "--no-renames").splitlines()


def blob(folder, name):
    return subprocess.run(
        ["git", "cat-file", "blob", name], cwd=folder, capture_output=True, check=True
    ).stdout


def program(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return str(path)
