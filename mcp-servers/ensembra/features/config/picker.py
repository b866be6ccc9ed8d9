"""One walk through the menus: where the user is, and the changes that are not saved yet."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ensembra.errors import EnsembraError
from ensembra.features.config import changes, phrases, value_text
from ensembra.features.config.changes import DEVICES, LEVEL, NOT_ACCEPTED, Configuration, Preview
from ensembra.features.config.menus import BACK, Menu, Menus, Option
from ensembra.features.config.subcommands import outcome
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import undo_log, validate
from ensembra.store.config.settings import PROJECT, USER
from ensembra.store.project import Project
from ensembra.text import counted

_SAVE = {USER: "Save for me", PROJECT: "Save for this project"}
_DONE = Option("Done", "Leave the picker.", "leave")


class Picker:
    """A door shows `menu` and passes the user's words to `answer`, until there is a `result`."""

    def __init__(self, project: Project) -> None:
        self._project, self._now = project, Configuration(project)
        self._draft: Json = {}
        self._menus = Menus(self._now, self._draft)
        self._trail: list[Callable[[], Menu]] = [self._home]
        self.result: Json | None = None
        self._show(*self._now.conflicts(), *[NOT_ACCEPTED] * (not self._now.trusted))

    def offer(self, unclear: phrases.Unclear) -> None:
        """Opens at the settings that are nearest to some words."""
        if unclear.keys:
            self._open_keys(unclear.keys)
        self._show(str(unclear))

    def answer(self, text: str) -> None:
        """An option's label, or anything typed. A refused answer leaves the same menu, with the reason."""
        notice = None
        try:
            validate.refuse_secrets(text)
            option = self._matching(text.strip())
            if option:
                notice = self._act(option)
            else:
                self._read(text.strip())
        except EnsembraError as error:
            notice = str(error)
        if self.result is None:
            self._show(notice or "")

    def _show(self, *notices: str) -> None:
        menu = self._trail[-1]()
        self.menu = menu._replace(question="\n".join(filter(None, [*notices, menu.question])))

    def _matching(self, text: str) -> Option | None:
        always = [
            BACK,
            _DONE._replace(label="quit"),
            Option("done", "", "finish"),
            Option("", "", "back"),
        ]
        return next(
            (o for o in [*self.menu.options, *always] if o.label.lower() == text.lower()), None
        )

    def _act(self, option: Option) -> str | None:
        argument, menus = option.argument, self._menus
        actions: dict[str, Callable[[], str | None]] = {
            "area": lambda: self._trail.append(partial(menus.area, argument)),
            "group": lambda: self._trail.append(partial(menus.group, *argument)),
            "setting": lambda: self._open_keys([argument]),
            "history": lambda: self._trail.append(self._history),
            "choose": lambda: self._choose(*argument),
            "switch": lambda: self._switch(*argument),
            "save": lambda: self._end(
                changes.save(self._project, self._draft, argument), "Saved in"
            ),
            "undo": lambda: self._end(changes.undo(self._project), "Undone in"),
            "back": self._back,
            "finish": self._finish,
            "leave": self.leave,
        }
        return actions[option.action]()

    def _read(self, text: str) -> None:
        key, known = self.menu.key, self._now.known
        if key:
            self._choose(key, value_text.parse(key, known[key], text))
            return
        with suppress(phrases.Unclear):
            self._open_keys(phrases.under(text, known))
            return
        self._stage(*phrases.change(text, known))
        self._trail.append(self._review)

    def _open_keys(self, keys: list[str]) -> None:
        menus = self._menus
        if self.menu.key:  # the devices take the place of the levels
            self._trail.pop()
        self._trail.append(
            partial(menus.group, "Settings", keys) if keys[1:] else partial(menus.setting, keys[0])
        )

    def _back(self) -> None:
        if len(self._trail) > 1:
            self._trail.pop()

    def _finish(self) -> None:
        if len(self._trail) == 1 and not self._draft:
            self.leave()
        if self.menu.key:
            self._trail.pop()
        if self._draft and self._trail[-1] != self._review:
            self._trail.append(self._review)

    def _choose(self, key: str, value: Any) -> None:
        self._stage(key, value)
        self._finish()

    def _stage(self, key: str, value: Any) -> None:
        """Only a draft that could be saved is kept."""
        replaced = (LEVEL, DEVICES) if key in (LEVEL, DEVICES) else (key,)
        draft = {name: held for name, held in self._draft.items() if name not in replaced}
        if value != self._now.lookup(key)[0]:
            draft[key] = value
        previews, refusals = self._previews(draft)
        if not previews:
            raise EnsembraError(refusals[0])
        self._draft.clear()
        self._draft.update(draft)

    def _switch(self, key: str, item: Any) -> str | None:
        current = self._menus.value(key)
        on = item not in current
        if key != DEVICES:
            self._stage(
                key,
                [one for one in self._now.known[key].choices if (one in current) != (one == item)],
            )
            return None
        devices = reuse.switch(current, item, on)
        self._stage(key, devices)
        others = " and ".join(map(str, sorted((set(devices) ^ set(current)) - {item})))
        if not others:
            return None
        return (
            f"Switching {item} {'on' if on else 'off'} also switched {others} {'on' if on else 'off'}: "
            "devices 3 and 4 work on the analysis that device 2 asks for."
        )

    def _previews(self, draft: Json) -> tuple[list[Preview], list[str]]:
        previews, refusals = [], []
        for scope in _SAVE:
            try:
                previews.append(changes.preview(self._project, draft, scope))
            except EnsembraError as error:
                refusals.append(str(error))
        return previews, refusals

    def _home(self) -> Menu:
        if self._draft:
            return self._menus.home(
                Option("Review and save", f"{counted(len(self._draft), 'change')}.", "finish")
            )
        undoable = undo_log.last(self._project)
        return self._menus.home(
            Option("Undo or leave", "See the last save.", "history") if undoable else _DONE
        )

    def _history(self) -> Menu:
        try:
            done = changes.preview_undo(self._project)
        except EnsembraError as error:
            return Menu("Undo", f"The last save cannot be undone. {error}", [_DONE, BACK])
        question = "\n".join(["Undo the last save?", *done.lines, *done.notes])
        return Menu("Undo", question, [Option("Undo", f"In {done.path}.", "undo"), _DONE, BACK])

    def _review(self) -> Menu:
        previews = [done for done in self._previews(self._draft)[0] if done.after]
        lines = previews[0].lines if previews else ["There is nothing to save."]
        options = []
        for done in previews:
            own = [] if done.lines == lines else [f"There the change is: {'; '.join(done.lines)}."]
            text = " ".join([*own, *done.notes, f"In {done.path}."])
            options.append(Option(_SAVE[done.scope], text, "save", done.scope))
        options += [
            Option("Change more", "Keep these unsaved.", "back"),
            Option("Discard", "Save nothing.", "leave"),
        ]
        return Menu("Save", "\n".join(["Save these changes?", *lines]), options)

    def _end(self, done: Preview, verb: str) -> None:
        self.result = outcome(done, verb)

    def leave(self) -> None:
        self.result = {"say": "Nothing was saved.", "saved": False}
