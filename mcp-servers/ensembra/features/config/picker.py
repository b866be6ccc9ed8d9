"""One walk through the menus: where the user is, and the changes that are not saved yet."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ensembra.errors import EnsembraError
from ensembra.evidence.finding.commands import typed_checks
from ensembra.features.config import changes, check_commands, outcome, phrases, value_text
from ensembra.features.config.changes import Preview
from ensembra.features.config.layers import DEVICES, LEVEL, LayeredSettings
from ensembra.features.config.menus import (
    BACK,
    Action,
    Menu,
    Menus,
    Navigation,
    OpenArea,
    OpenGroup,
    OpenSetting,
    Option,
    RuleOnCheck,
    Save,
    Switch,
)
from ensembra.features.config.outcome import Outcome
from ensembra.features.config.value_text import Change
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import undo_log, validate
from ensembra.store.config.settings import PROJECT, USER
from ensembra.store.project import Project
from ensembra.text import counted

_SAVE_LABELS = {USER: "Save for me", PROJECT: "Save for this project"}
_DONE = Option("Done", "Leave the picker.", "leave")
# What can be typed in any menu that has no option of that name.
_ALWAYS_UNDERSTOOD: dict[str, Navigation] = {
    "": "back",
    "back": "back",
    "done": "finish",
    "quit": "leave",
}


class Picker:
    """An entry point shows `menu` and gives the user's words to `answer`, until a `result`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._now = LayeredSettings(project)
        self._draft: Json = {}
        self._menus = Menus(self._now, self._draft)
        # What makes each menu on the way here. Each is made anew when shown, from the draft.
        self._trail: list[Callable[[], Menu]] = [self._home_menu]
        self._notices = self._now.problems()  # these go above the next question
        self._rulings: list[str] = []  # on check commands, which take effect at once
        self.result: Outcome | None = None
        self._refresh_menu()

    def offer(self, unclear: phrases.Unclear) -> None:
        """Opens at the settings that are nearest to some words."""
        if unclear.keys:
            self._open_keys(unclear.keys)
        self._notices.append(str(unclear))
        self._refresh_menu()

    def answer(self, text: str) -> None:
        """Takes an option's label, or anything typed. A refusal is shown above the same menu."""
        try:
            validate.refuse_secrets(text, is_command=self._trail[-1] == self._checks_menu)
            action = self._action_for(text.strip())
            if action is None:
                self._take_typed(text.strip())
            else:
                self._act(action)
        except EnsembraError as error:
            self._notices.append(str(error))
        if self.result is None:
            self._refresh_menu()

    def leave(self) -> None:
        self.result = {"say": "\n".join(self._rulings) or "Nothing was saved.", "saved": False}

    def _refresh_menu(self) -> None:
        menu = self._trail[-1]()
        self.menu = menu._replace(question="\n".join([*self._notices, menu.question]))
        self._notices = []

    def _action_for(self, text: str) -> Action | None:
        for option in self.menu.options:
            if option.label.lower() == text.lower():
                return option.action
        return _ALWAYS_UNDERSTOOD.get(text.lower())

    def _act(self, action: Action) -> None:
        if isinstance(action, OpenArea):
            self._trail.append(partial(self._menus.area, action.area))
        elif isinstance(action, OpenGroup):
            self._trail.append(partial(self._menus.group, action.title, action.keys))
        elif isinstance(action, OpenSetting):
            self._open_keys([action.key])
        elif isinstance(action, Change):
            self._choose(action)
        elif isinstance(action, Switch):
            self._switch(action)
        elif isinstance(action, RuleOnCheck):
            self._rule_on_check(action)
        elif isinstance(action, Save):
            self.result = outcome.of_save(changes.save(self._project, self._draft, action.scope))
        else:
            self._navigate(action)

    def _navigate(self, action: Navigation) -> None:
        if action == "history":
            self._trail.append(self._history_menu)
        elif action == "checks":
            self._trail.append(self._checks_menu)
        elif action == "undo":
            self.result = outcome.of_undo(changes.undo(self._project))
        elif action == "finish":
            self._finish()
        elif action == "leave":
            self.leave()
        elif action == "back" and len(self._trail) > 1:
            self._trail.pop()

    def _take_typed(self, text: str) -> None:
        """Takes text as the open setting's value, or else as a name or a whole change."""
        if self._trail[-1] == self._checks_menu:
            for command in typed_checks(text):
                self._rule_on_check(RuleOnCheck(command, allow=True))
            return
        known = self._now.known
        key = self.menu.key
        if key:
            self._choose(Change(key, value_text.parse(key, known[key], text)))
            return
        try:
            keys = phrases.keys_named(text, known)
        except phrases.Unclear:
            self._add_to_draft(phrases.change_meant(text, known))
            self._trail.append(self._review_menu)
        else:
            self._open_keys(keys)

    def _rule_on_check(self, ruling: RuleOnCheck) -> None:
        said = check_commands.rule(self._project, ruling)
        self._rulings.append(said)
        self._notices.append(said)

    def _checks_menu(self) -> Menu:
        return check_commands.menu(self._project)

    def _open_keys(self, keys: list[str]) -> None:
        if self.menu.key:  # the devices take the place of the levels
            self._trail.pop()
        if len(keys) == 1:
            self._trail.append(partial(self._menus.setting, keys[0]))
        else:
            self._trail.append(partial(self._menus.group, "Settings", keys))

    def _finish(self) -> None:
        """Closes the open setting, and goes to the review if there is anything to save."""
        is_at_an_end = len(self._trail) == 1 or self._trail[-1] == self._checks_menu
        if is_at_an_end and not self._draft:
            self.leave()
            return
        if self.menu.key:
            self._trail.pop()
        if self._draft and self._trail[-1] != self._review_menu:
            self._trail.append(self._review_menu)

    def _choose(self, change: Change) -> None:
        self._add_to_draft(change)
        self._finish()

    def _add_to_draft(self, change: Change) -> None:
        """Adds the change, or raises if the draft could then not be saved."""
        replaced = (LEVEL, DEVICES) if change.key in (LEVEL, DEVICES) else (change.key,)
        draft = {key: value for key, value in self._draft.items() if key not in replaced}
        if change.value != self._now.lookup(change.key).value:
            draft[change.key] = change.value
        self._possible_saves(draft)
        self._draft.clear()
        self._draft.update(draft)

    def _switch(self, switch: Switch) -> None:
        if switch.key == DEVICES:
            self._switch_device(int(switch.item))
            return
        switched = set(self._menus.items(switch.key)) ^ {switch.item}
        in_order = [item for item in self._now.known[switch.key].choices if item in switched]
        self._add_to_draft(Change(switch.key, in_order))

    def _switch_device(self, device: int) -> None:
        before = set(map(int, self._menus.items(DEVICES)))
        on = device not in before
        after = reuse.switch(before, device, on)
        self._add_to_draft(Change(DEVICES, after))
        others = sorted((set(after) ^ before) - {device})
        if others:
            position = "on" if on else "off"
            self._notices.append(
                f"Switching {device} {position} also switched {' and '.join(map(str, others))} "
                f"{position}: devices 3 and 4 work on the analysis that device 2 asks for."
            )

    def _possible_saves(self, draft: Json) -> list[Preview]:
        """Returns a preview for each file that can take the draft. Raises if neither can."""
        previews = []
        refusals = []
        for scope in _SAVE_LABELS:
            try:
                previews.append(changes.preview(self._project, draft, scope))
            except EnsembraError as error:
                refusals.append(error)
        if not previews:
            raise refusals[0]
        return previews

    def _home_menu(self) -> Menu:
        if self._draft:
            last = Option("Review and save", f"{counted(len(self._draft), 'change')}.", "finish")
        elif undo_log.last(self._project):
            last = Option("Undo or leave", "See the last save.", "history")
        else:
            last = _DONE
        return self._menus.home(last)

    def _history_menu(self) -> Menu:
        try:
            preview = changes.preview_undo(self._project)
        except EnsembraError as error:
            return Menu("Undo", f"The last save cannot be undone. {error}", [_DONE, BACK])
        question = "\n".join(["Undo the last save?", *preview.lines, *preview.notes])
        return Menu("Undo", question, [Option("Undo", f"In {preview.path}.", "undo"), _DONE, BACK])

    def _review_menu(self) -> Menu:
        try:
            previews = [each for each in self._possible_saves(self._draft) if each.after]
        except EnsembraError:  # a file has changed since the draft was made
            previews = []
        lines = previews[0].lines if previews else ["There is nothing to save."]
        options = [
            *(_option_to_save(preview, lines) for preview in previews),
            Option("Change more", "Keep these unsaved.", "back"),
            Option("Discard", "Save nothing.", "leave"),
        ]
        return Menu("Save", "\n".join(["Save these changes?", *lines]), options)


def _option_to_save(preview: Preview, lines_in_question: list[str]) -> Option:
    sentences = [*preview.notes, f"In {preview.path}."]
    if preview.lines != lines_in_question:
        sentences.insert(0, f"There the change is: {'; '.join(preview.lines)}.")
    return Option(_SAVE_LABELS[preview.scope], " ".join(sentences), Save(preview.scope))
