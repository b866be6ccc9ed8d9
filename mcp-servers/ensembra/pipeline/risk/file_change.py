"""One file's part in a diff."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # the records take time to load, and nothing here needs them at run time
    from ensembra.pipeline.model.facts import Fate, FileStatus


class Hunk(NamedTuple):
    """The lines that went and the lines that came, counted from 0, with no context."""

    old: range
    new: range


class Change(NamedTuple):
    path: str
    status: FileStatus
    old_path: str
    old: list[str]  # both are empty if the content is withheld
    new: list[str]
    hunks: list[Hunk]
    remarks: tuple[str, ...] = ()  # what no hunk shows, such as a new mode
    withheld: str = ""  # why the content is not shown
    summarised: str = ""  # the kind of file, if the lines are a summary and not its own

    @property
    def fate(self) -> Fate:
        if self.withheld:
            return "not shown"
        return "summarised" if self.summarised else "read"

    @property
    def added(self) -> list[int]:
        """Returns the numbers that the added lines have in the new text."""
        return [index + 1 for hunk in self.hunks for index in hunk.new]

    @property
    def removed(self) -> list[int]:
        """Returns the numbers that the removed lines had in the old text."""
        return [index + 1 for hunk in self.hunks for index in hunk.old]

    @property
    def added_text(self) -> str:
        return "\n".join(self.new[line - 1] for line in self.added)

    @property
    def removed_text(self) -> str:
        return "\n".join(self.old[line - 1] for line in self.removed)

    @property
    def heading(self) -> str:
        status = f"renamed from {self.old_path}" if self.status == "renamed" else self.status
        notes = [status, *self.remarks]
        if self.withheld:
            notes.append(f"{self.withheld}, so not shown")
        if self.summarised:
            notes.append(f"{self.summarised}, so summarised by code")
        return f"{self.path} ({'; '.join(notes)})"
