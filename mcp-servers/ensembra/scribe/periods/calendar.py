"""Local days and ISO weeks."""

from __future__ import annotations

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ensembra.errors import EnsembraError

DAILY = "daily"
WEEKLY = "weekly"
KINDS = (DAILY, WEEKLY)
_YEARS = range(1971, 2100)  # a run's id has two digits of the year
_LONGEST_ECHO = 40
_DAYS_AGO = {"": 0, "today": 0, "yesterday": 1, "last": 1}
_DAYS_AGO_FOR_A_WEEK = {**_DAYS_AGO, "this week": 0, "last": 7, "last week": 7}
_WEEK = r"(\d{4})-?w(\d\d?)"
_DAY = r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?"
_DAY_IN_DIGITS_ALONE = r"(\d{4})(\d\d)(\d\d)"


class Period(NamedTuple):
    kind: str  # one of `KINDS`
    first: date
    last: date

    @property
    def name(self) -> str:
        if self.kind == WEEKLY:
            year, week, _ = self.first.isocalendar()
            return f"{year}-W{week:02}"
        return self.first.isoformat()

    @property
    def start(self) -> float:
        return _local_midnight(self.first)

    @property
    def end(self) -> float:
        """Returns the first moment after it. A day is not always 24 hours long."""
        return _local_midnight(self.last + timedelta(days=1))


def _local_midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def period(kind: str, when: str = "") -> Period:
    """Returns the day that `when` names, or the week that holds it."""
    try:
        day = _named_day(kind, unicodedata.normalize("NFKC", when).strip(" \"'").lower())
    except ValueError:  # it has the form of a date, as 2027-02-30 does, and is none
        day = None
    if day is None or day.year not in _YEARS:
        forms = "year-month-day, a week such as 2026-W53" if kind == WEEKLY else "year-month-day"
        raise EnsembraError(
            "not-a-date",
            f"{when[:_LONGEST_ECHO]!r} is not a date. Give {forms}, today, yesterday or last.",
        )
    if kind == WEEKLY:
        monday = day - timedelta(days=day.weekday())
        return Period(kind, monday, monday + timedelta(days=6))
    return Period(kind, day, day)


def _named_day(kind: str, when: str) -> date | None:
    days_ago = _DAYS_AGO_FOR_A_WEEK if kind == WEEKLY else _DAYS_AGO
    if when in days_ago:
        return date.today() - timedelta(days=days_ago[when])
    week = re.fullmatch(_WEEK, when)
    if week and kind == WEEKLY:
        return date.fromisocalendar(int(week[1]), int(week[2]), 1)
    day = re.fullmatch(_DAY, when) or re.fullmatch(_DAY_IN_DIGITS_ALONE, when)
    return date(*map(int, day.groups())) if day else None
