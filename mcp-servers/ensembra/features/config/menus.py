"""The picker's menus, derived from the declarations. They are data: `picker` acts on a choice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, Union

from ensembra.errors import EnsembraError
from ensembra.features.config import value_text
from ensembra.features.config.layers import CUSTOM, DEVICES, LEVEL, LayeredSettings
from ensembra.features.config.value_text import Change, Item, Value
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.providers import PROVIDERS
from ensembra.store.config import settings, validate
from ensembra.store.config.declarations import AREAS, MEANINGS, NON_SPECIALISTS, topic_of

_MOST_UNGROUPED = 6  # a topic with more settings than this is split into its groups
_MOST_CHANGES_SHOWN = 3  # in the description of a group


class OpenArea(NamedTuple):
    area: str


class OpenGroup(NamedTuple):
    title: str
    keys: list[str]


class OpenSetting(NamedTuple):
    key: str


class Switch(NamedTuple):
    """Puts an item into a list, or takes it out."""

    key: str
    item: Item


class RuleOnCheck(NamedTuple):
    """Approves a command as a check, or withdraws it, at once."""

    command: str
    allow: bool


class Save(NamedTuple):
    scope: str


# An action that needs no argument. "history" shows the last save.
Navigation = Literal["history", "checks", "undo", "back", "finish", "leave"]
# What `Picker` does when an option is chosen. A `Change` goes into the draft.
Action = Union[OpenArea, OpenGroup, OpenSetting, Change, Switch, RuleOnCheck, Save, Navigation]


class Option(NamedTuple):
    label: str
    description: str
    action: Action


class Menu(NamedTuple):
    header: str
    question: str
    options: list[Option]
    key: str = ""  # the setting that typed text is a value for; with none, it looks for a setting


class _Offer(NamedTuple):
    values: Sequence[Value]  # those of a setting that are worth an option of their own
    remark: str = ""  # what to say about the rest


BACK = Option("Back", "To the menu before.", "back")


class Menus:
    """Makes each menu from the saved settings and the draft, which the picker changes in place."""

    def __init__(self, now: LayeredSettings, draft: Json) -> None:
        self._now = now
        self._draft = draft
        self._keys = [key for key in now.known if not _is_always_on(key)]

    def value(self, key: str) -> Value:
        """Returns what a setting would be if the draft were saved."""
        if key == LEVEL and DEVICES in self._draft:
            return CUSTOM
        if key == DEVICES and self._draft.get(LEVEL) in reuse.LEVELS:
            return reuse.LEVELS[self._draft[LEVEL]]
        if key not in self._draft:
            return self._now.lookup(key).value
        drafted = self._draft[key]
        value: Value = self._now.known[key].default if drafted is None else drafted
        return value

    def items(self, key: str) -> Sequence[Item]:
        """Returns what a setting that is a list would hold if the draft were saved."""
        value = self.value(key)
        return value if isinstance(value, list) else []

    def _value_in_words(self, key: str) -> str:
        value = self.value(key)
        if value == self._now.lookup(key).value:
            return self._now.described(key)
        return f"{value_text.shown(self._now.known[key], value)} (unsaved)"

    def home(self, last: Option) -> Menu:
        """Returns the first menu, which has the areas and then `last`."""
        areas = [
            Option(area, ", ".join(topics) + ".", OpenArea(area)) for area, topics in AREAS.items()
        ]
        question = "What do you want to change? You can also type a setting's name."
        return Menu("Settings", question, [*areas, last])

    def area(self, area: str) -> Menu:
        """Returns the menu of an area's topics."""
        options = []
        for topic in AREAS[area]:
            # The devices are reached through the custom level.
            keys = [key for key in self._keys if topic_of(key).topic == topic and key != DEVICES]
            options.append(self._option_to_open(topic, keys))
        return Menu(area.partition(",")[0], "Which part?", [*options, BACK])

    def group(self, title: str, keys: list[str]) -> Menu:
        """Returns a menu of these settings, or of their groups if there are many."""
        groups = _grouped(keys) if len(keys) > _MOST_UNGROUPED else {key: [key] for key in keys}
        options = [
            self._option_to_open(name.removeprefix("performers."), members)
            for name, members in groups.items()
        ]
        if title == "Limits":
            options.append(
                Option("Check commands", "What runs as this project's checks.", "checks")
            )
        return Menu(title, "Which one?", [*options, BACK])

    def _option_to_open(self, label: str, keys: list[str]) -> Option:
        if len(keys) == 1:
            key = keys[0]
            description = f"Now {self._value_in_words(key)}. {self._now.known[key].help}"
            return Option(label, description, OpenSetting(key))
        sentences = [", ".join(_grouped(keys)) + "."]
        shared = _count_shared_words(keys)
        changed = [key for key in keys if key in self._draft or self._now.is_set(key)]
        for key in changed[:_MOST_CHANGES_SHOWN]:
            short_name = key.split(".", shared)[-1]
            sentences.append(f"{short_name} is {self._value_in_words(key)}.")
        return Option(label, " ".join(sentences), OpenGroup(label, keys))

    def setting(self, key: str) -> Menu:
        """Returns the menu in which one setting gets its value."""
        setting = self._now.known[key]
        if isinstance(self.value(key), list) and not setting.usual:
            options = [*self._switches(key), Option("Done", "", "finish")]
            remark = "Pick one to switch it."
        else:
            offer = self._offer(key)
            options = self._choices(key, [one for one in offer.values if self._is_valid(key, one)])
            remark = offer.remark
        header = key.rpartition(".")[2].replace("_", " ")
        question = f"{key} is {self._value_in_words(key)}. {setting.help} {remark}"
        return Menu(header, question.strip(), options, key)

    def _switches(self, key: str) -> list[Option]:
        """Returns an option for each item that a list may hold."""
        current = self.items(key)
        options = []
        for item in self._now.known[key].choices:
            label = f"{item}: {'on' if item in current else 'off'}"
            options.append(Option(label, MEANINGS[key][item], Switch(key, item)))
        return options

    def _choices(self, key: str, values: list[Value]) -> list[Option]:
        """Returns an option for each distinct value, and then the ways out of the menu."""
        by_label = {}
        for value in values:
            option = self._choice(key, value)
            by_label[option.label] = option
        options = list(by_label.values())
        source = self._now.lookup(key).source
        if source in (settings.USER, settings.PROJECT):
            description = f"Take it out of the {source} settings."
            options.append(Option("Reset", description, Change(key, None)))
        # Choosing the value that is in use goes back too.
        if self.value(key) not in values or len(by_label) <= 1:
            options.append(BACK)
        return options

    def _choice(self, key: str, value: Value) -> Option:
        setting = self._now.known[key]
        label = value_text.shown(setting, value)
        meaning = self._meaning(key, label)
        sentences = [meaning] if meaning else []
        if value == self.value(key):
            sentences.append("In use.")
        if value == setting.default:
            sentences.append("The default.")
        description = " ".join(sentences)
        if key == LEVEL and value == CUSTOM:
            return Option(label, description, OpenSetting(DEVICES))
        return Option(label, description, Change(key, value))

    def _meaning(self, key: str, label: str) -> str:
        declared = MEANINGS.get(key, {})
        if label in declared:
            return declared[label]
        if key == "preset" and label in self._now.presets:
            return self._now.presets[label]["description"]
        return ""

    def _offer(self, key: str) -> _Offer:
        setting = self._now.known[key]
        current = self.value(key)
        link = _link_with_live_list(key)
        if link:
            live = self._fetch_models(link)
            return _Offer([current, *live.values, setting.default], live.remark)
        usual = [current, setting.default, *setting.usual]
        if isinstance(current, bool):
            return _Offer([True, False])
        if isinstance(current, int):
            low, high = setting.bounds
            return _Offer(sorted(set(usual)), f"Or type a number from {low:,} to {high:,}.")
        if isinstance(current, list):
            items = ", ".join(setting.choices)
            return _Offer(usual, f"Or type some of these, with commas: {items}.")
        if setting.choices:
            return _Offer(list(setting.choices))
        return _Offer(usual, "Or type your own.")

    def _is_valid(self, key: str, value: Value) -> bool:
        try:
            validate.check(key, value, settings.USER, self._now.known)
        except EnsembraError:
            return False
        return True

    def _fetch_models(self, link: str) -> _Offer:
        """Asks a provider for its models, at the address that the draft would give it."""
        from ensembra.transports.core.link import Fault
        from ensembra.transports.router import Router

        drafted = settings.merged(self._now.changed(settings.USER, self._draft))
        router = Router.for_project(self._now.project, drafted)
        try:
            models = router.models(link)
        except Fault as fault:
            reason = str(fault).rstrip(".")
            return _Offer([], f"There is no live list from {link}: {reason}. Type a model's name.")
        if not models:
            return _Offer([], f"{link} lists no models. Type a model's name.")
        return _Offer(models, "Or type a model's name.")


def _is_always_on(key: str) -> bool:
    """Says whether the key is the switch of a role that no run can do without."""
    return key.endswith(".enabled") and validate.role_of(key) in NON_SPECIALISTS


def _link_with_live_list(key: str) -> str | None:
    """Returns the provider whose model this key chooses, if it can list its models."""
    for name, provider in PROVIDERS.items():
        is_its_model = key == f"{name}.model" or key.endswith(f".{provider.role_model_setting}")
        if is_its_model and provider.lists_models:
            return name
    return None


def _grouped(keys: list[str]) -> dict[str, list[str]]:
    """Returns the keys under the first word in which they differ."""
    shared = _count_shared_words(keys)
    groups: dict[str, list[str]] = {}
    for key in keys:
        groups.setdefault(key.split(".")[shared], []).append(key)
    return groups


def _count_shared_words(keys: list[str]) -> int:
    """Returns how many leading words all of the keys have in common."""
    columns = zip(*(key.split(".") for key in keys))
    return next(count for count, words in enumerate(columns) if len(set(words)) > 1)
