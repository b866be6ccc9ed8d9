"""Carries out what follows `ensembra config` or /ensembra:config, the same for both doors."""

from __future__ import annotations

import re

from ensembra.errors import EnsembraError, unknown
from ensembra.features.config import changes as configuration
from ensembra.features.config import phrases, value_text
from ensembra.features.config.changes import NOT_ACCEPTED, Configuration, Preview
from ensembra.json_schema import Json
from ensembra.store.config import trust, validate
from ensembra.store.config.declarations import AREAS, NON_SPECIALISTS, topic_of
from ensembra.store.config.settings import PROJECT, USER
from ensembra.store.project import Project

USAGE = """\
  (nothing)        open the picker
  list [GROUP]     every setting with its value and source, or those of a group such as budget or qa
  get KEY          one value
  set KEY VALUE    change a setting; `KEY VALUE` and phrases such as `turn off gemini` work too
  reset KEY|GROUP  take settings out of the file; `reset --all` takes them all out
  undo             take back the last save
  check            validate the settings and the project's own roles and presets, accepted or not

  --project        save in this project's settings instead of your own
  --dry-run        show what would change, and save nothing"""
_FLAGS = ("--project", "--user", "--dry-run", "--all")
_FLAG = r"(?<!\S)(?:--|[—–])([a-z][\w-]*)(?!\S)"
_HERE = r"(?i)(?<!\S)(?:only )?(?:for|in) this (?:project|repo)(?: only)?[.,]?(?!\S)"


def perform(project: Project, text: str) -> Json:
    """The result, with the text for the user in `say`. Raises `Unclear` where a picker could help."""
    validate.refuse_secrets(text)
    text = re.sub(_HERE, "--project", text)
    flags = [f"--{name}" for name in re.findall(_FLAG, text)]
    for flag in flags:
        if flag not in _FLAGS:
            raise unknown("option", flag, _FLAGS)
    if "--project" in flags and "--user" in flags:
        raise EnsembraError("--project and --user name different files. Give one of them.")
    text = " ".join(re.sub(_FLAG, "", text).split())
    verb, _, rest = text.partition(" ")
    verb, dry, scope = verb.lower(), "--dry-run" in flags, PROJECT if "--project" in flags else USER
    if verb == "help":
        return {"say": USAGE}
    if verb == "undo" and rest:
        raise EnsembraError(
            "undo takes back the whole last save. For one setting, use `reset KEY`."
        )
    if verb == "check" and not rest:
        return _check(project)
    if verb == "undo":
        return outcome(
            (configuration.preview_undo if dry else configuration.undo)(project), "Undone in", dry
        )
    now = Configuration(
        project, True if scope == PROJECT and verb not in ("", "list", "show", "get") else None
    )
    if verb in ("", "list", "show") or (verb == "get" and rest):
        return _get(now, rest) if verb == "get" else _list(now, rest)
    if verb == "reset" and "--all" in flags and not rest:
        changes = dict.fromkeys(now.layers[scope])
    elif verb in ("get", "set", "reset") and not rest:
        raise EnsembraError(f"{verb} needs a setting's name. `list` shows them.")
    elif verb == "reset":
        changes = dict.fromkeys(phrases.under(rest, now.known))
    else:
        changes = dict([phrases.change(rest if verb == "set" else text, now.known)])
    done = (configuration.preview if dry else configuration.save)(project, changes, scope)
    if not done.after:
        done.lines.extend(
            f"{key}: {now.described(key)}" for key in _worth_showing(now, list(changes))
        )
    return outcome(done, "Saved in", dry)


def outcome(done: Preview, verb: str, dry: bool = False) -> Json:
    head = (
        f"{'Would change' if dry else verb} {done.path}:"
        if done.after
        else f"Nothing to change in {done.path}."
    )
    return {
        "say": "\n".join([head, *(f"  {line}" for line in done.lines), *done.notes]),
        "saved": bool(done.after) and not dry,
        "scope": done.scope,
        "path": done.path,
        "changes": [
            {"key": key, "before": done.before[key], "after": value}
            for key, value in done.after.items()
        ],
    }


def _worth_showing(now: Configuration, keys: list[str]) -> list[str]:
    return keys if len(keys) == 1 else [key for key in keys if now.lookup(key)[1] != "default"]


def _entry(now: Configuration, key: str) -> Json:
    value, source = now.lookup(key)
    return {"key": key, "value": value, "source": source}


def _get(now: Configuration, name: str) -> Json:
    key, *others = phrases.under(name, now.known)
    return (
        _list(now, name) if others else {**_entry(now, key), "say": f"{key}: {now.described(key)}"}
    )


def _list(now: Configuration, group: str) -> Json:
    keys = phrases.under(group, now.known) if group else list(now.known)
    topics: dict[str, list[str]] = {topic: [] for area in AREAS.values() for topic in area}
    width = max(map(len, keys))
    for key in keys:
        rows = topics[topic_of(key)[1]]
        value, source = now.lookup(key)
        if group or source != "default" or not validate.role_of(key):
            rows.append(f"  {key:{width}} {value_text.shown(now.known[key], value):24} {source}")
    if not group:
        topics["Performers"].append(
            "  Only what is set is shown. `list performers` or `list qa` shows the rest."
        )
    problems = now.conflicts() + [NOT_ACCEPTED] * (not now.trusted)
    lines = [line for topic, rows in topics.items() if rows for line in (topic, *rows)]
    return {
        "settings": [_entry(now, key) for key in keys],
        "problems": problems,
        "say": "\n".join(lines + problems),
    }


def _check(project: Project) -> Json:
    now = Configuration(project, trusted=True)
    problems = now.conflicts()
    if problems:
        raise EnsembraError(" ".join(problems))
    roles = {role: now.roles[role] for role in trust.named(project, "agents", ".md")}
    presets = {name: now.presets[name] for name in trust.named(project, "presets", ".json")}
    lines = ["The settings are valid."]
    for role, fields in roles.items():
        seated = [
            name
            for name, preset in now.presets.items()
            if role in preset["seats"] + preset["auditors"]
        ]
        where = (
            "every run that needs it"
            if role in NON_SPECIALISTS
            else ", ".join(seated) or "no preset yet"
        )
        lines.append(
            f"Role {role}: {'extended' if fields['prompt'] else 'new'}, {fields['model']}, sits in {where}."
        )
    for name, preset in presets.items():
        filled = [
            field for field in ("seats", "rounds", "auditors", "checks", "approve") if preset[field]
        ]
        lines += [
            f"Preset {name}: {preset['mode']}.",
            *(f"  {field}: {', '.join(preset[field])}" for field in filled),
        ]
    accepted = bool(trust.accepted(project))
    say = "\n".join(lines + [NOT_ACCEPTED] * (not accepted))
    return {"accepted": accepted, "roles": roles, "presets": presets, "say": say}
