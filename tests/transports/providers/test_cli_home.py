"""A coding CLI's own home, on systems that can make each kind of link or none."""

import os
import stat
from pathlib import Path

import pytest

from ensembra.providers import CliHome
from ensembra.transports.providers.cli_home import own_home
from tests.support.projects import write

HOME = CliHome("SOME_HOME", "~/.some", ("in/auth.json",))


def refuse(*paths):
    raise OSError("A required privilege is not held by the client")


@pytest.fixture(params=[(), ("symlink",), ("symlink", "link")], ids=["symbolic", "hard", "copy"])
def sign_in(request, monkeypatch, tmp_path):
    write(tmp_path / "usual", {"in/auth.json": "old", "AGENTS.md": "Private."})
    monkeypatch.setenv(HOME.variable, str(tmp_path / "usual"))
    for name in request.param:
        monkeypatch.setattr(os, name, refuse)
    path = tmp_path / "usual/in/auth.json"
    path.chmod(0o600)
    return path


def shared(env):
    return Path(env[HOME.variable], "in/auth.json")


def replace(path, text):
    path.unlink()
    path.write_text(text)


def test_only_the_sign_in_is_shared_and_it_is_left_alone(sign_in):
    inode = sign_in.stat().st_ino
    with own_home(HOME) as env:
        assert os.listdir(env[HOME.variable]) == ["in"]
        assert shared(env).read_text() == "old"
    assert not os.path.exists(env[HOME.variable])
    assert (sign_in.read_text(), sign_in.stat().st_ino) == ("old", inode)


@pytest.mark.parametrize("renew", [Path.write_text, replace])
def test_a_renewal_is_kept_whichever_seat_ends_first(renew, sign_in):
    mode = stat.S_IMODE(sign_in.stat().st_mode)
    with own_home(HOME), own_home(HOME) as env, own_home(HOME):
        renew(shared(env), "new")
    assert sign_in.read_text() == "new"
    assert stat.S_IMODE(sign_in.stat().st_mode) == mode


def test_a_sign_out_during_the_call_stands(sign_in):
    with own_home(HOME) as env:
        replace(shared(env), "new")
        sign_in.unlink()
    assert not sign_in.exists()
