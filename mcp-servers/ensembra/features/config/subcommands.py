"""Carries out what follows `ensembra config` or /ensembra:config, the same for both."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ensembra.errors import EnsembraError
from ensembra.features.config import changes, outcome, phrases, value_text
from ensembra.features.config.command import Command, parse_command
from ensembra.features.config.layers import NOT_ACCEPTED, LayeredSettings
from ensembra.features.config.outcome import Entry, Outcome
from ensembra.json_schema import Json
from ensembra.store.config import trust, validate
from ensembra.store.config.declarations import AREAS, NON_SPECIALISTS, topic_of
from ensembra.store.config.settings import misnamed
from ensembra.store.project import Project

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import Preset

USAGE = """\
  (nothing)        open the picker
  list [GROUP]     every setting with its value and source, or those of a group such as budget \
or qa
  get KEY          one value
  set KEY VALUE    change a setting; `KEY VALUE` and phrases such as `turn off gemini` work too
  reset KEY|GROUP  take settings out of the file; `reset --all` takes them all out
  undo             take back the last save
  check            validate the settings and the project's own roles and presets, accepted or not
  checks           list the commands that check this project; `checks add COMMAND`, \
`checks remove COMMAND` and `checks set COMMAND ;; COMMAND` change them

  --project        save in this project's settings instead of your own
  --dry-run        show what would change, and save nothing"""
_ABOUT_CHECKS = r"(?is)checks(?:\s+(add|remove|set)(?:\s+(.*))?)?"
_VALUE_WIDTH = 24  # in the listing


def perform(project: Project, text: str) -> Outcome:
    """Does what the text says. Raises `Unclear` where a picker could help."""
    # A shell command has options and spaces of its own, so it is taken as it was typed.
    if about_checks := re.fullmatch(_ABOUT_CHECKS, text.strip()):
        from ensembra.features.config import check_commands  # here, as it loads the finder

        return check_commands.perform(project, about_checks[1] or "", about_checks[2] or "")
    command = parse_command(text)
    if command.verb == "help":
        return {"say": USAGE}
    if command.verb in ("", "list", "show"):
        return _list(LayeredSettings(project), command.rest)
    if command.verb == "get":
        return _get(LayeredSettings(project), _required_words(command))
    if command.verb == "undo":
        return _undo(project, command)
    if command.verb == "check" and not command.rest:  # `check timeout 5 min` is a change
        return _check(project)
    return _change(project, command)


def _required_words(command: Command) -> str:
    """Returns the words after the verb, or raises if there are none."""
    if not command.rest:
        raise EnsembraError(
            "bad-usage", f"{command.verb} needs a setting's name. `list` shows them."
        )
    return command.rest


def _undo(project: Project, command: Command) -> Outcome:
    if command.rest:
        raise EnsembraError(
            "bad-usage",
            "undo takes back the whole last save. For one setting, use `reset KEY`.",
        )
    if command.dry_run:
        return outcome.of_dry_run(changes.preview_undo(project))
    return outcome.of_undo(changes.undo(project))


def _change(project: Project, command: Command) -> Outcome:
    now = LayeredSettings.for_editing(project, command.scope)
    wanted = _wanted_changes(now, command)
    if command.dry_run:
        done = changes.preview(project, wanted, command.scope)
    else:
        done = changes.save(project, wanted, command.scope)
    if not done.after:
        done = done._replace(lines=_as_they_stay(now, list(wanted)))
    return outcome.of_dry_run(done) if command.dry_run else outcome.of_save(done)


def _wanted_changes(now: LayeredSettings, command: Command) -> Json:
    if command.verb == "reset":
        if command.all_keys and not command.rest:
            return dict.fromkeys(now.layers[command.scope])
        return dict.fromkeys(phrases.keys_named(_required_words(command), now.known))
    phrase = _required_words(command) if command.verb == "set" else command.text
    change = phrases.change_meant(phrase, now.known)
    return {change.key: change.value}


def _as_they_stay(now: LayeredSettings, keys: list[str]) -> list[str]:
    """Returns a line for the one key, or for those among several that are set."""
    if len(keys) > 1:
        keys = list(filter(now.is_set, keys))
    return [f"{key}: {now.described(key)}" for key in keys]


def _get(now: LayeredSettings, name: str) -> Outcome:
    key, *others = phrases.keys_named(name, now.known)
    if others:
        return _list(now, name)
    value, source = now.lookup(key)
    return {"key": key, "value": value, "source": source, "say": f"{key}: {now.described(key)}"}


def _list(now: LayeredSettings, group: str) -> Outcome:
    """Returns the settings of a group, or with none, every setting."""
    keys = phrases.keys_named(group, now.known) if group else list(now.known)
    width = max(map(len, keys))
    entries: list[Entry] = []
    rows_by_topic: dict[str, list[str]] = {topic: [] for area in AREAS.values() for topic in area}
    for key in keys:
        value, source = now.lookup(key)
        entries.append({"key": key, "value": value, "source": source})
        if group or not validate.role_of(key) or now.is_set(key):
            shown = value_text.shown(now.known[key], value)
            row = f"  {key:{width}} {shown:{_VALUE_WIDTH}} {source}"
            rows_by_topic[topic_of(key).topic].append(row)
    if not group:
        rows_by_topic["Performers"].append(
            "  Only what is set is shown. `list performers` or `list qa` shows the rest."
        )
    lines = []
    for topic, rows in rows_by_topic.items():
        if rows:
            lines += [topic, *rows]
    problems = now.problems()
    return {"settings": entries, "problems": problems, "say": "\n".join(lines + problems)}


def _check(project: Project) -> Outcome:
    """Returns what the project's own roles and presets come to, accepted or not."""
    now = LayeredSettings(project, trusted=True)
    conflicts = now.conflicts()
    if conflicts:
        raise EnsembraError("settings-conflict", " ".join(conflicts))
    roles = {role: now.roles[role] for role in trust.named(project, "agents", ".md")}
    presets = {name: now.presets[name] for name in trust.named(project, "presets", ".json")}
    lines = ["The settings are valid.", *misnamed(project)]
    for name, role in roles.items():
        origin = "extended" if role["prompt"] else "new"
        lines.append(f"Role {name}: {origin}, {role['model']}, sits in {_where_seated(now, name)}.")
    for name, preset in presets.items():
        lines += _described_preset(name, preset)
    accepted = bool(trust.accepted(project))
    if not accepted:
        lines.append(NOT_ACCEPTED)
    return {"accepted": accepted, "roles": roles, "presets": presets, "say": "\n".join(lines)}


def _where_seated(now: LayeredSettings, role: str) -> str:
    if role in NON_SPECIALISTS:
        return "every run that needs it"
    names = [
        name for name, preset in now.presets.items() if role in preset["seats"] + preset["auditors"]
    ]
    return ", ".join(names) or "no preset yet"


def _described_preset(name: str, preset: Preset) -> list[str]:
    lines = [f"Preset {name}: {preset['mode']}."]
    for field in ("seats", "rounds", "auditors", "checks", "approve"):
        if preset[field]:
            lines.append(f"  {field}: {', '.join(preset[field])}")
    return lines
