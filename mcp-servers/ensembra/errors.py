"""Errors whose text is written for the user: what happened, and what to do next."""

from __future__ import annotations

from collections.abc import Iterable


class EnsembraError(Exception):
    """A failure that is shown as one line, with no traceback.

    The message may be reworded in any release. The code stays, so programs and tests match that.
    """

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(message or code)
        self.code = code if message else "error"


class InvalidAnswer(EnsembraError):
    """A seat's answer breaks its schema. The text names the field."""

    def __init__(self, message: str) -> None:
        super().__init__("invalid-answer", message)


class Interrupted(Exception):  # noqa: N818
    """The user stopped the work in hand. Nothing has failed, so nothing is recorded."""


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name, list(known), 1, cutoff)), None)


def unknown(what: str, name: str, known: Iterable[str]) -> EnsembraError:
    names = sorted(known)
    name = name[:60]
    guess = nearest(name, names)
    hint = f"Did you mean {guess!r}?" if guess else f"Choose from: {', '.join(names)}."
    return EnsembraError("unknown-name", f"Unknown {what} {name!r}. {hint}")


def explain(error: BaseException) -> str:
    """The one line that a door shows for any failure."""
    if isinstance(error, EnsembraError):
        return str(error)
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror or error}{where}. Fix that and try again; finished work is kept."
    return f"Ensembra hit a bug: {error!r}. Finished work is kept; please report this."
