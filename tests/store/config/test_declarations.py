"""The declaration is sound, and the reference page is made from it."""

import os
import re
import shlex
from itertools import chain

import pytest

from ensembra.features.config import value_text
from ensembra.store.config import settings, validate
from ensembra.store.config.declarations import AREAS, SETTINGS, Setting, topic_of
from tests.support.projects import ROOT, cli, cli_json, write

PAGE = ROOT / "docs" / "settings.md"
KNOWN = settings.expanded(["qa"])


def takes(setting):
    if isinstance(setting.default, bool):
        return "on, off"
    if isinstance(setting.default, int):
        low, high = (value_text.shown(setting, bound) for bound in setting.bounds)
        return "0 or more" if setting.bounds == Setting("", 0, "").bounds else f"{low} to {high}"
    choices = ", ".join(str(choice) for choice in setting.choices if choice)
    return f"any of {choices}" if isinstance(setting.default, list) else choices or "text"


def row(setting):
    default = value_text.shown(setting, setting.default)
    meaning = setting.help
    if setting.user_only:
        meaning += " Never set by a project."
    return f"| `{setting.key}` | {default} | {takes(setting)} | {meaning} |"


def reference():
    lines = []
    for topic in chain.from_iterable(AREAS.values()):
        lines += [
            "",
            f"### {topic}",
            "",
            "| Setting | Default | Takes | Meaning |",
            "|---|---|---|---|",
        ]
        for key, setting in SETTINGS.items():
            if topic_of(key).topic == topic:
                lines.append(row(setting))
    return "\n".join(lines) + "\n"


def test_the_reference_page_matches_the_declaration():
    prose, marker, table = PAGE.read_text(encoding="utf-8").partition(" -->\n")
    if os.environ.get("ENSEMBRA_TEST_REWRITE"):
        table = reference()
        PAGE.write_text(prose + marker + table, encoding="utf-8")
    assert table == reference(), (
        "rewrite it with: ENSEMBRA_TEST_REWRITE=1 pytest tests/store/config/test_declarations.py"
    )


@pytest.mark.parametrize("key", KNOWN)
def test_every_value_on_offer_is_valid_and_reads_back_as_shown(key):
    setting = KNOWN[key]
    for value in (setting.default, *setting.usual):
        validate.check(key, value, "user", KNOWN)
        assert value_text.parse(key, setting, value_text.shown(setting, value)) == value


def test_the_commands_and_the_file_on_the_page_work(project):
    page = PAGE.read_text(encoding="utf-8")
    commands = re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines()
    for command in commands:
        done = cli(project, *shlex.split(command, comments=True)[1:])
        assert done.returncode == 0, (command, done.stderr)
        assert "Nothing to change" not in done.stdout, command
    write(
        os.environ["ENSEMBRA_HOME"], {"config.json": re.search(r"```json\n(.*?)```", page, re.S)[1]}
    )
    assert cli_json(project, "config", "get", "gate.proceed")["value"] == 80
