import sys
from contextlib import ExitStack

import pytest

from tests.support.providers import Gemini, Ollama, OpenAI


@pytest.fixture
def serve(monkeypatch, project):
    """Starts a provider for the length of the test, and points Ensembra at it with consent."""
    with ExitStack() as stack:

        def start(kind, consent=True, **options):
            provider = stack.enter_context(
                {"gemini": Gemini, "ollama": Ollama, "openai": OpenAI}[kind](**options)
            )
            if kind != "openai":
                provider.use(monkeypatch, project if consent else None)
            return provider

        yield start


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a Python script on PATH under the name of a coding CLI."""
    if sys.platform == "win32":
        pytest.skip("needs a script that runs by its first line")
    folder = tmp_path / "programs"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=":")

    def script(name, source):
        (folder / name).write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{source}\n")
        (folder / name).chmod(0o755)

    return script
