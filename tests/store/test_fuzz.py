"""Any input gives a value, or one error that names the file."""

import json
import random

import pytest

from ensembra.errors import EnsembraError
from ensembra.features.config import subcommands
from ensembra.store.config import settings
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project
from tests.support.projects import write

KEYS = list(settings.expanded(["qa", "scribe"]))
FIELDS = [
    "extends",
    "name",
    "description",
    "mode",
    "seats",
    "rounds",
    "auditors",
    "documents",
    "checks",
    "approve",
]
WORDS = [
    "",
    "qa",
    "R1",
    "R2",
    "plan",
    "feature",
    "review",
    "custom",
    "opus",
    "openai",
    "ui",
    "http://[",
    "\ud800",
    "한",
]
ATOMS = [
    *WORDS,
    None,
    True,
    False,
    0,
    1,
    3,
    80,
    -1,
    1.5,
    10**40,
    float("nan"),
    "x" * 5_000,
    "a\0\n",
]
PIECES = [
    b"---\n",
    b"\r",
    b"\n",
    b":",
    b'"',
    b"{",
    b"[" * 2_000,
    b"\xff",
    b"\0",
    b" ",
    b"#",
    b"-",
    b"9" * 5_000,
]
AGENT = (
    b"---\nname: ui\ndescription: >\n  Looks.\nmodel: haiku\ntools:\n- Read\n---\nLook at labels.\n"
)


def value(dice, names, depth=0):
    kind = dice.random()
    if kind < 0.5 or depth > 2:
        return dice.choice(ATOMS)
    if kind < 0.85:
        return [value(dice, names, depth + 2) for _ in range(dice.randrange(3))]
    return {dice.choice(names): value(dice, names, depth + 1)}


def an_object(dice, names, start):
    return json.dumps(
        {**start, **{dice.choice(names): value(dice, names) for _ in range(dice.randrange(3))}}
    ).encode()


def damaged(dice, data):
    for _ in range(dice.randrange(3)):
        at = dice.randrange(len(data) + 1)
        data = data[:at] + dice.choice([*PIECES, b""]) + data[at + dice.randrange(6) :]
    return data


SAMPLES = {
    "config.json": lambda dice: an_object(
        dice, [*KEYS, "gate", "performers.", "", "reuse.devices"], {}
    ),
    "presets/ui.json": lambda dice: an_object(dice, FIELDS, {"extends": "feature"}),
    "agents/ui.md": lambda dice: AGENT,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_loads_or_is_named(project, name):
    dice = random.Random(6)
    here = Project(str(project))
    loaded = 0
    for _ in range(600):
        write(project, {f".claude/ensembra/{name}": damaged(dice, SAMPLES[name](dice))})
        try:
            Configuration(here, trusted=True).check()
            loaded += 1
        except EnsembraError as error:
            assert here.own(name) in str(error)
            assert "\n" not in str(error)
            assert error.code != "error"
    assert 20 < loaded < 580


def test_whatever_is_typed_leaves_valid_settings(project):
    dice = random.Random(6)
    here = Project(str(project))
    saved = 0
    said = [
        *WORDS,
        "off",
        "on",
        "80%",
        "1.5k",
        "1,2",
        "default",
        "=",
        "use",
        "--project",
        "²",
        "claude",
        "..",
        "'",
    ]
    for _ in range(400):
        start = dice.choice([*KEYS, "undo", "reset", "reuse", "get", "list", "set"])
        typed = " ".join([start, *dice.sample(said, dice.randrange(3))])
        try:
            if subcommands.perform(here, typed).get("saved"):
                saved += 1
        except EnsembraError as error:
            assert "\n" not in str(error)
    assert saved > 10
    assert subcommands.perform(here, "check")["accepted"]
