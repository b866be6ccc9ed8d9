"""Naming the Python that starts the server, in the real Claude Code."""

import json
import shutil
import sys

import pytest

from tests.support.anthropic import call, scripted
from tests.support.main_model import TOOL
from tests.support.projects import ROOT, copy_of_product, write


@pytest.fixture
def folder(tmp_path):
    """Returns a folder for PATH that has git and a `python`, but no `python3`."""
    folder = tmp_path / "Program Files"
    write(folder, {"python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'})
    (folder / "python").chmod(0o755)
    (folder / "git").symlink_to(shutil.which("git"))
    return folder


def doctor(host, env, option=None, plugins=(ROOT,)):
    options = {} if option is None else {"python": option}
    settings = json.dumps({"pluginConfigs": {"ensembra@inline": {"options": options}}})
    model = scripted([call(TOOL + "report", kind="doctor")])
    return host.ask("/ensembra:doctor", model, plugins, args=["--settings", settings], env=env)


def has_started(seen):
    return "sub-agents of this session" in seen.main[-1].new_text


def test_without_python3_the_doctor_command_says_how_to_name_another(host, folder):
    seen = doctor(host, {"PATH": str(folder)})
    assert not has_started(seen)
    assert "ENSEMBRA_PYTHON" in seen.main[0].new_text


def test_the_option_takes_a_name_or_a_path_with_spaces(host, folder):
    for python in ("python", str(folder / "python")):
        assert has_started(doctor(host, {"PATH": str(folder)}, python))


def test_the_variable_outranks_the_option(host, folder):
    env = {"PATH": str(folder), "ENSEMBRA_PYTHON": str(folder / "python")}
    assert has_started(doctor(host, env, "no-such-python"))


def test_with_neither_it_is_python3(host, folder):
    (folder / "python").rename(folder / "python3")
    assert has_started(doctor(host, {"PATH": str(folder)}))


def test_the_option_can_be_given_at_installation(host, folder, tmp_path):
    clone = copy_of_product(tmp_path / "clone")
    install = ("install", "ensembra@ensembra", "--config", "python=python")
    for words in (("marketplace", "add", clone), install):
        done, _ = host.cli("plugin", *words)
        assert done.returncode == 0, done.stdout + done.stderr
    assert has_started(doctor(host, {"PATH": str(folder)}, plugins=()))
