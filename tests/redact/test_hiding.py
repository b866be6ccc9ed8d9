"""What holds for every redaction, and for the environment of a program."""

import random
import subprocess
import sys

import pytest

from ensembra.redact import (
    has_placeholder,
    keyless_environment,
    redact,
    redact_all,
)
from tests.redact.samples import (
    JWT,
    KEY,
    ORDINARY,
    REDACTED,
    TOKENS,
    WORD,
    hidden,
)
from tests.support.projects import ROOT


def test_any_mixture_keeps_its_lines_and_is_settled_in_one_pass():
    pieces = [
        *TOKENS,
        *KEY,
        *ORDINARY.split(),
        REDACTED,
        *"\n\n\n\"'=:@ ",
        "password",
        "://",
        "\\n",
    ]
    chance = random.Random(1)
    for _ in range(2000):
        text = "".join(chance.choices(pieces, k=12))
        once = redact(text)
        assert redact(once) == once
        assert once.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "eyJ",
        "sk-",
        "://a:",
        "password=",
        "password = abcd\n",
        'token="',
        " ",
        KEY[0],
        "1|",
        "bearer 1",
        "login(",
        "mysql ",
        "aB3!",
        "key,",
        "insert into a(password) values ('",
        "secret=['abcd',\"",
    ],
)
def test_a_very_long_line_is_no_trap(unit):
    # A search that took the square of the length would not finish.
    assert hidden(f"{KEY[0]} key {unit * (300_000 // len(unit))}\n{JWT}").endswith(f"\n{REDACTED}")


def test_every_string_of_a_json_value_is_redacted():
    shown = redact(JWT)
    assert has_placeholder(shown)
    assert redact_all({"a": [JWT, 1, (None, JWT)]}) == {"a": [shown, 1, [None, shown]]}


def test_a_random_id_or_path_survives_in_a_record_but_not_in_a_sentence():
    record = {"agent": WORD[:24], "path": f"uploads/{WORD[:24]}", "text": f"it is {WORD[:24]}"}
    assert redact_all(record) == {**record, "text": f"it is {redact(WORD[:24])}"}
    assert has_placeholder(redact(WORD[:24]))


def test_a_placeholder_follows_the_value_and_the_user(tmp_path, monkeypatch):
    line = 'password = "hunter2"'
    program = f"from ensembra.redact import redact; print(redact({line!r}), end='')"
    elsewhere = subprocess.check_output(
        [sys.executable, "-c", program], cwd=ROOT / "mcp-servers", text=True
    )
    assert redact(line) == elsewhere != redact(line.replace("2", "3"))
    monkeypatch.setenv("ENSEMBRA_HOME", str(tmp_path / "another"))
    assert redact(line) != elsewhere


def test_programs_lose_provider_keys_and_keep_what_the_project_needs(monkeypatch):
    ours = [
        "ENSEMBRA_GEMINI_API_KEY",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ]
    ours += ["GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY", "CLAUDE_PLUGIN_OPTION_ANYTHING"]
    theirs = ["SECRET_KEY", "DB_PASSWORD", "GOOGLE_MAPS_API_KEY", "TOKENIZERS_PARALLELISM"]
    for name in ours + theirs:
        monkeypatch.setenv(name, "x")
    assert [name for name in ours + theirs if name in keyless_environment()] == theirs
