"""Turns any failure into one line and a code. A bug's traceback is kept in the user's folder."""

from __future__ import annotations

import os
import re
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from ensembra import __version__
from ensembra.errors import EnsembraError, explain, explain_bug, with_code
from ensembra.redact import redact
from ensembra.store.files import write_atomic
from ensembra.store.project import home
from ensembra.text import one_line

FOLDER = "crashes"
MOST_KEPT = 20
_FILE_NAME = r"\d{8}-\d{6}-\d{9}-\d+\.txt"  # date, time, nanoseconds, process: they sort by age
_NANOSECONDS = 10**9
_OWNER_READS_AND_WRITES = 0o600
_LONGEST_SUMMARY = 200


class Failure(NamedTuple):
    message: str  # redacted
    code: str

    @property
    def line(self) -> str:
        return with_code(self.message, self.code)


def account_for(error: Exception) -> Failure:
    """Returns what to tell the user, and writes the traceback if it is a bug. Never raises."""
    try:
        if isinstance(error, EnsembraError):
            return Failure(redact(explain(error)), error.code)
        if isinstance(error, OSError):
            return Failure(redact(explain(error)), "os-error")
        return Failure(_record_bug(error), "bug")
    except Exception:  # the fault may be in redaction itself, so only the type is safe to show
        return Failure(explain_bug(type(error).__name__), "bug")


def _record_bug(error: Exception) -> str:
    """Writes the traceback if it can, and returns the line that says where it is."""
    import traceback  # here, since a mere refusal should not wait for it

    summary = "".join(traceback.format_exception_only(type(error), error))
    # Redaction comes first, since a secret that has been cut short is no longer recognised.
    line = explain_bug(one_line(redact(summary), _LONGEST_SUMMARY))
    heading = f"Ensembra {__version__}, Python {sys.version.split()[0]}, {sys.platform}\n\n"
    frames = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    path = home(FOLDER, _new_file_name())
    try:
        write_atomic(path, heading + redact(frames), _OWNER_READS_AND_WRITES)
    except OSError:
        return f"{line} The traceback could not be written to {home(FOLDER)}"
    with suppress(OSError):  # another process may be doing the same
        _remove_oldest(but=os.path.basename(path))
    return f"{line} The traceback is in {path}"


def _new_file_name() -> str:
    seconds, nanoseconds = divmod(time.time_ns(), _NANOSECONDS)
    moment = time.strftime("%Y%m%d-%H%M%S", time.gmtime(seconds))
    return f"{moment}-{nanoseconds:09}-{os.getpid()}.txt"


def _remove_oldest(but: str) -> None:
    """Removes all but the newest files. The one named stays even if the clock was set back."""
    ours = [name for name in os.listdir(home(FOLDER)) if re.fullmatch(_FILE_NAME, name)]
    others_newest_first = sorted((name for name in ours if name != but), reverse=True)
    for name in others_newest_first[MOST_KEPT - 1 :]:
        os.remove(home(FOLDER, name))
