import os
import shutil
import sys

import pytest

from tests.support.projects import ROOT, make_project

# ENSEMBRA_TEST_* variables are kept too: they say where `.ci/run` put the real components.
KEPT = ("SYSTEMROOT", "TEMP", "TMP", "COMSPEC", "PATHEXT", "PYTEST_CURRENT_TEST")
# What `.ci/test -m fast` runs: folders and modules under tests/, and one whole run through each
# entry point, which carries the marker itself.
FAST = (
    "evidence/diffs/test_quotes.py",
    "pipeline",
    "scan/index/test_symbols.py",
    "scan/ranking",
    "scribe/formats/test_markdown.py",
    "scribe/formats/test_terminal.py",
    "store/config/test_declarations.py",
    "store/test_front_matter.py",
    "store/test_migrations.py",
    "redact",
    "evidence/summaries",
    "test_fences.py",
    "test_reference_pages.py",
    "test_structure.py",
)
# What `.ci/wine/test -m windows` runs with Python for Windows. Most of it runs everywhere else too.
WINDOWS = (
    "evidence/checks/test_checks.py",
    "store/test_files.py",
    "test_process.py",
    "windows",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "windows: WINDOWS in tests/conftest.py lists what it takes")


def pytest_ignore_collect(collection_path, config):
    """Keeps `-m windows` from loading other modules, some of which import what Windows lacks."""
    if config.getoption("markexpr") != "windows" or collection_path.is_dir():
        return None
    paths = (ROOT / "tests" / name for name in WINDOWS)
    return None if any(map(collection_path.resolve().is_relative_to, paths)) else True


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for marker, names in (("fast", FAST), ("windows", WINDOWS)):
        paths = [ROOT / "tests" / name for name in names]
        missing = [str(path) for path in paths if not path.exists()]
        assert not missing, f"{marker.upper()} names what is not there: {missing}"
        for item in items:
            if any(map(item.path.resolve().is_relative_to, paths)):
                item.add_marker(marker)


@pytest.fixture(scope="session")
def tools_folder(tmp_path_factory):
    """A PATH with git and Python, and no coding CLI that happens to be on this machine."""
    folder = tmp_path_factory.mktemp("bin")
    if sys.platform == "win32":
        (folder / "python3.cmd").write_text("@python %*\n")
        installed = (os.path.dirname(path) for path in (sys.executable, shutil.which("git")))
        return os.pathsep.join([*installed, str(folder)])
    for name in (
        "git",
        "sh",
        "sleep",
        "cat",
        "env",
        "true",
        "false",
        "make",
        "unshare",
        "mount",
        "ip",
        "dirname",
        "uname",
    ):
        found = shutil.which(name)
        if found:
            (folder / name).symlink_to(found)
    (folder / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (folder / "python3").chmod(0o755)
    return str(folder)


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch, tools_folder):
    """No test sees the developer's home, keys or providers. Nothing listens on port 9."""
    for name in list(os.environ):
        if name not in KEPT and not name.startswith("ENSEMBRA_TEST_"):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    for name, value in {
        "HOME": home,
        "USERPROFILE": home,
        "ENSEMBRA_HOME": home / ".ensembra",
        "PATH": tools_folder,
        "LANG": "C.UTF-8",
        "OLLAMA_HOST": "127.0.0.1:9",
        "GOOGLE_GEMINI_BASE_URL": "http://127.0.0.1:9",
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def project(tmp_path):
    """A small committed project with one shared helper."""
    return make_project(tmp_path / "project")


@pytest.fixture
def server(project):
    from tests.support.client import Client

    with Client(project) as client:
        yield client
