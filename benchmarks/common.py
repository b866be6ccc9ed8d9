"""What benchmarks share: their options, a throw-away user, and interleaved timing."""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager
from unittest import mock

from ensembra.evidence.finding import detect
from ensembra.store.config import grants
from ensembra.store.project import Project


def options():
    parser = argparse.ArgumentParser()
    parser.add_argument("--trees", help="a folder of unpacked source releases")
    parser.add_argument("--cases", help="localization cases, one JSON object to a line")
    return parser.parse_known_args()[0]


@contextmanager
def scratch_user():
    """A temporary folder, with a home in it and no provider in reach."""
    with tempfile.TemporaryDirectory() as folder:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "ENSEMBRA_HOME": os.path.join(folder, "home"),
            "OLLAMA_HOST": "127.0.0.1:9",
            **{
                f"GIT_{who}_{what}": "bench"
                for who in ("AUTHOR", "COMMITTER")
                for what in ("NAME", "EMAIL")
            },
        }
        with mock.patch.dict(os.environ, env, clear=True):
            yield folder


def best_of(rounds, **jobs):
    """The least seconds for each job. They take turns, so that a busy machine slows them alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - began)
    return best


def refuse_checks(project):
    """Switches a project's tests off: they are not our time, and asking would stop the script."""
    # A project may have only test files, or only a configuration for mypy.
    for command in [*detect.commands(str(project)), "pytest", "mypy", "mypy ."]:
        grants.record(Project(str(project)), grants.CHECKS, command, False)
    return project
