"""The picker's menus, derived from the declaration. They hold data only: `picker` acts on the choice."""

from __future__ import annotations

from typing import Any, NamedTuple

from ensembra.errors import EnsembraError
from ensembra.features.config import value_text
from ensembra.features.config.changes import DEVICES, LEVEL, Configuration
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import grants, settings, validate
from ensembra.store.config.declarations import AREAS, MEANINGS, OFFICERS, topic_of

FLAT = 6  # a topic with more settings than this is split into its groups
_LIVE = ("gemini", "ollama", "openai")


class Option(NamedTuple):
    label: str
    description: str
    action: str  # what `Picker` does when it is chosen
    argument: Any = None


class Menu(NamedTuple):
    header: str
    question: str
    options: list[Option]
    key: str = (
        ""  # the setting that typed text is a value for; otherwise typed text looks for a setting
    )


BACK = Option("Back", "To the menu before.", "back")


class Menus:
    def __init__(self, now: Configuration, draft: Json) -> None:
        self._now, self._draft = now, draft
        self._keys = [
            key
            for key in now.known
            if not (key.endswith(".enabled") and validate.role_of(key) in OFFICERS)
        ]

    def value(self, key: str) -> Any:
        if key == LEVEL and DEVICES in self._draft:
            return "custom"
        if key == DEVICES and self._draft.get(LEVEL) in reuse.LEVELS:
            return reuse.LEVELS[self._draft[LEVEL]]
        if key not in self._draft:
            return self._now.lookup(key)[0]
        return self._now.known[key].default if self._draft[key] is None else self._draft[key]

    def _state(self, key: str) -> str:
        unsaved = self.value(key) != self._now.lookup(key)[0]
        return (
            f"{value_text.shown(self._now.known[key], self.value(key))} (unsaved)"
            if unsaved
            else self._now.described(key)
        )

    def home(self, last: Option) -> Menu:
        areas = [
            Option(area, ", ".join(topics) + ".", "area", area) for area, topics in AREAS.items()
        ]
        return Menu(
            "Settings",
            "What do you want to change? You can also type a setting's name.",
            [*areas, last],
        )

    def area(self, area: str) -> Menu:
        options = []
        for topic in AREAS[area]:
            keys = [key for key in self._keys if topic_of(key)[1] == topic and key != DEVICES]
            options.append(self._entry(topic, keys))
        return Menu(area.partition(",")[0], "Which part?", [*options, BACK])

    def group(self, title: str, keys: list[str]) -> Menu:
        groups: dict[str, list[str]] = {key: [key] for key in keys}
        if len(keys) > FLAT:
            groups, depth = {}, _shared(keys)
            for key in keys:
                groups.setdefault(key.split(".")[depth], []).append(key)
        options = [
            self._entry(name.removeprefix("performers."), inside) for name, inside in groups.items()
        ]
        return Menu(title, "Which one?", [*options, BACK])

    def _entry(self, label: str, keys: list[str]) -> Option:
        if len(keys) == 1:
            return Option(
                label,
                f"Now {self._state(keys[0])}. {self._now.known[keys[0]].help}",
                "setting",
                keys[0],
            )
        depth = _shared(keys)
        inside = ", ".join(dict.fromkeys(key.split(".")[depth] for key in keys))
        changed = [
            key for key in keys if key in self._draft or self._now.lookup(key)[1] != "default"
        ]
        states = "".join(
            f" {key.split('.', depth)[-1]} is {self._state(key)}." for key in changed[:3]
        )
        return Option(label, f"{inside}.{states}", "group", (label, keys))

    def setting(self, key: str) -> Menu:
        setting, current = self._now.known[key], self.value(key)
        question = f"{key} is {self._state(key)}. {setting.help}"
        header = key.rpartition(".")[2].replace("_", " ")
        meanings = {
            name: preset["description"]
            for name, preset in self._now.presets.items()
            if key == "preset"
        }
        meanings.update(MEANINGS.get(key, {}))
        if isinstance(current, list) and not setting.usual:
            switches = [
                Option(
                    f"{item}: {'on' if item in current else 'off'}",
                    meanings[item],
                    "switch",
                    (key, item),
                )
                for item in setting.choices
            ]
            return Menu(
                header,
                f"{question} Pick one to switch it.",
                [*switches, Option("Done", "", "finish")],
                key,
            )
        offered, remark = self._offered(key)
        options = {}
        for value in offered:
            label = value_text.shown(setting, value)
            marks = ["In use."] * (value == current) + ["The default."] * (value == setting.default)
            text = " ".join(filter(None, [meanings.get(label), *marks]))
            custom = (key, value) == (LEVEL, "custom")
            options[label] = Option(
                label, text, *(("setting", DEVICES) if custom else ("choose", (key, value)))
            )
        last = (
            [] if current in offered and len(options) > 1 else [BACK]
        )  # choosing the same value goes back
        source = self._now.lookup(key)[1]
        if source in (settings.USER, settings.PROJECT):
            last.insert(
                0, Option("Reset", f"Take it out of the {source} settings.", "choose", (key, None))
            )
        return Menu(header, f"{question} {remark}".strip(), [*options.values(), *last], key)

    def _offered(self, key: str) -> tuple[list[Any], str]:
        """The values that are worth a line of their own, and what to say about the rest."""
        setting, current = self._now.known[key], self.value(key)
        link = next(
            (link for link in _LIVE if key.endswith((f"{link}.model", f"{link}_model"))), None
        )
        if link:
            live, remark = self._models(link)
            offered = [current, *live, setting.default]
        elif isinstance(current, bool):
            offered, remark = [True, False], ""
        elif isinstance(current, int):
            offered = sorted({current, setting.default, *setting.usual})
            remark = "Or type a number from {:,} to {:,}.".format(*setting.bounds)
        elif isinstance(current, list):
            offered = [current, setting.default, *setting.usual]
            remark = f"Or type some of these, with commas: {', '.join(setting.choices)}."
        else:
            offered = list(setting.choices) or [current, setting.default, *setting.usual]
            remark = "" if setting.choices else "Or type your own."
        return [value for value in offered if self._is_valid(key, value)], remark

    def _is_valid(self, key: str, value: Any) -> bool:
        try:
            validate.check(key, value, settings.USER, self._now.known)
        except EnsembraError:
            return False
        return True

    def _models(self, link: str) -> tuple[list[str], str]:
        from ensembra.transports.core.link import Fault
        from ensembra.transports.router import Router

        drafted = settings.merged(self._now.changed(settings.USER, self._draft))
        try:
            live = Router(
                drafted, lambda: grants.allowed(self._now.project, grants.DESTINATIONS)
            ).models(link)
        except Fault as fault:
            return (
                [],
                f"There is no live list from {link}: {str(fault).rstrip('.')}. Type a model's name.",
            )
        return (
            live,
            "Or type a model's name." if live else f"{link} lists no models. Type a model's name.",
        )


def _shared(keys: list[str]) -> int:
    """How many leading words all of the keys have in common."""
    columns = zip(*(key.split(".") for key in keys))
    return next(depth for depth, words in enumerate(columns) if len(set(words)) > 1)
