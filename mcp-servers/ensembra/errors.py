"""Errors whose text is written for the user: what happened, and what to do next."""

from __future__ import annotations

from collections.abc import Iterable

_CLOSE_ENOUGH = 0.6  # as difflib measures it, from 0 to 1
_LONGEST_NAME_SHOWN = 60


class EnsembraError(Exception):
    """A failure that is shown as one line, with no traceback.

    The message may be reworded in any release. The code stays, so programs and tests match that.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class InvalidAnswer(EnsembraError):
    """A seat's answer breaks its schema. The text names the field."""

    def __init__(self, message: str) -> None:
        super().__init__("invalid-answer", message)


class Interrupted(Exception):  # noqa: N818
    """The user stopped the work in hand. Nothing has failed, so nothing is recorded."""


def nearest(name: str, known: Iterable[str], cutoff: float = _CLOSE_ENOUGH) -> str | None:
    """Returns the known name that is spelled most like this one, if any is close."""
    import difflib  # here, since every command loads this module and few need a guess

    matches = difflib.get_close_matches(name, list(known), 1, cutoff)
    return matches[0] if matches else None


def unknown(what: str, name: str, known: Iterable[str]) -> EnsembraError:
    """Returns the error for a name that is not known, with a guess or else all the choices."""
    names = sorted(known)
    name = name[:_LONGEST_NAME_SHOWN]
    guess = nearest(name, names)
    hint = f"Did you mean {guess!r}?" if guess else f"Choose from: {', '.join(names)}."
    return EnsembraError("unknown-name", f"Unknown {what} {name!r}. {hint}")


def explain(error: BaseException) -> str:
    """Returns the user's line for a failure.

    It keeps no traceback, so whoever catches every exception calls `store.crashes.account_for`.
    """
    if isinstance(error, EnsembraError):
        return str(error)
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror or error}{where}. Fix that and try again; finished work is kept."
    return explain_bug(repr(error))


def explain_bug(summary: str) -> str:
    return f"Ensembra hit a bug: {summary}. Finished work is kept; please report this."


def with_code(message: str, code: str) -> str:
    """Returns an error's line as every entry point shows it."""
    return f"{message} [{code}]"
