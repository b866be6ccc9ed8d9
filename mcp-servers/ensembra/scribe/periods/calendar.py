"""Local days and ISO weeks."""

from __future__ import annotations

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ensembra.errors import EnsembraError

KINDS = ("daily", "weekly")
YEARS = range(1971, 2100)  # a run's id has two digits of the year


class Period(NamedTuple):
    kind: str
    first: date
    last: date

    @property
    def name(self) -> str:
        year, week, _ = self.first.isocalendar()
        return f"{year}-W{week:02}" if self.kind == "weekly" else self.first.isoformat()

    def edges(self) -> tuple[float, float]:
        """From one local midnight to another, which is not always a multiple of 24 hours."""
        start, end = (
            datetime.combine(day, time()) for day in (self.first, self.last + timedelta(1))
        )
        return start.timestamp(), end.timestamp()


def period(kind: str, when: str = "") -> Period:
    """The day that `when` names, or the week that holds it."""
    try:
        day = _day(kind, unicodedata.normalize("NFKC", when).strip(" \"'").lower())
    except ValueError:
        day = None
    if day is None or day.year not in YEARS:
        weeks = ", a week such as 2026-W53" * (kind == "weekly")
        raise EnsembraError(
            f"{when[:40]!r} is not a date. Give year-month-day{weeks}, today, yesterday or last."
        )
    first = day - timedelta(day.weekday()) if kind == "weekly" else day
    return Period(kind, first, first + timedelta(6 if kind == "weekly" else 0))


def _day(kind: str, when: str) -> date | None:
    ago = {"": 0, "today": 0, "yesterday": 1, "last": 1}
    if kind == "weekly":
        ago.update({"this week": 0, "last": 7, "last week": 7})
    if when in ago:
        return date.today() - timedelta(ago[when])
    week = re.fullmatch(r"(\d{4})-?w(\d\d?)", when)
    if week and kind == "weekly":
        return date.fromisocalendar(int(week[1]), int(week[2]), 1)
    day = re.fullmatch(r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?", when) or re.fullmatch(
        r"(\d{4})(\d\d)(\d\d)", when
    )
    return date(*map(int, day.groups())) if day else None
