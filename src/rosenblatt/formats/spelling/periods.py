"""Reading months, quarters, half years and weeks: 2024-03, Mar-24, 2024년 3월, 2024Q1, 2024.1/4 or 2024-W05.

A period is read as its first day.
"""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from rosenblatt.formats.spelling import dates

MONTHS_IN = {"month": 1, "quarter": 3, "half": 6}
KINDS = (*MONTHS_IN, "week")

_YEAR = r"(?P<year>(?:18|19|20|21)\d\d)"
_ANY_YEAR = r"'?(?P<year>(?:18|19|20|21)?\d\d)"
_KOREAN_YEAR = rf"{_ANY_YEAR} ?[년年.-]? ?"
_NAME = r"(?P<number>[a-z]{3,9})\.?"
_PROVISIONAL = r"(?: ?\(?[pe]\))?"  # statistics offices mark provisional and estimated figures
_FORMS = [
    (kind, re.compile(form + _PROVISIONAL, re.ASCII))
    for kind, form in (
        ("month", rf"{_YEAR}(?:[-/]|\. |[ -]?m)(?P<number>\d\d?)\.?"),
        ("month", rf"{_YEAR}\.(?P<number>\d\d?)(?:\.|(?= ?\(?[pe]\)))"),
        ("month", rf"{_ANY_YEAR} ?[년年. -] ?(?P<number>\d\d?) ?[월月]"),
        ("month", rf"(?P<number>\d\d?)[-/]{_YEAR}"),
        ("month", rf"{_NAME}(?:[-/]|,? ?(?='|\d{{4}})){_ANY_YEAR}"),
        ("month", rf"{_YEAR}[ /-]?{_NAME}"),
        ("quarter", rf"{_ANY_YEAR}[ ./:-]?q(?P<number>[1-4])"),
        ("quarter", rf"{_KOREAN_YEAR}(?P<number>[1-4])(?:/4)? ?(?:분기|q)"),
        ("quarter", rf"{_YEAR}(?:\. ?|년 ?| )(?P<number>[1-4])/4"),
        ("quarter", rf"q(?P<number>[1-4])[ /-]?{_ANY_YEAR}"),
        ("quarter", rf"(?P<number>[1-4])q[ /-]?{_ANY_YEAR}"),
        ("half", rf"{_YEAR}[ -]?[hs](?P<number>[12])"),
        ("half", rf"h(?P<number>[12])[ /-]{_YEAR}"),
        ("half", rf"{_KOREAN_YEAR}(?P<number>[상하])반기"),
        ("half", rf"{_YEAR}(?:\. ?| )(?P<number>[12])/2"),
        ("week", rf"{_YEAR}[ -]?(?:w|wk ?|week )(?P<number>\d\d?)"),
        ("week", rf"(?:w|wk ?|week )(?P<number>\d\d?),?[ /-]{_YEAR}"),
        ("week", rf"{_YEAR} ?[년.-]? ?(?P<number>\d\d?) ?주차?"),
        ("week", rf"{_YEAR} ?[년.-] ?(?P<month>\d\d?) ?월 ?(?P<number>[1-5]) ?주차?"),
    )
]
# A month that is also a number: 2024.03, 2024.3 or 202403. Only its column can say which it is.
NUMERIC_MONTH = re.compile(
    r"(?P<year>(?:19|20)\d\d)(?:\.(?=[1-9]$)|\.?(?=\d\d$))(?P<number>0?[1-9]|1[0-2])", re.ASCII
)
_HALVES = {"상": 1, "하": 2}
_LONGEST = 24  # characters in a period
_THURSDAY = 3


class Period(NamedTuple):
    """A cell read as a period."""

    kind: str  # one of KINDS
    first_day: int  # in days since 1970
    match: re.Match  # has the groups "year" and "number"


def _first_day(kind: str, match: re.Match) -> date:
    """Return the first day of a matched period. Raise a ValueError if there is no such period."""
    year = dates.full_year(match["year"])
    number = _HALVES.get(match["number"]) or dates.month_number(match["number"])
    if kind != "week":
        return date(year, 1 + (number - 1) * MONTHS_IN[kind], 1)
    # As in ISO 8601, a week begins on Monday, and the first is the one with the first Thursday.
    month = int(match.groupdict().get("month", 1))
    if not 0 <= number <= 53:
        raise ValueError(number)
    start = date(year, month, 1)
    first_thursday = start + timedelta((_THURSDAY - start.weekday()) % 7)
    return first_thursday + timedelta(days=-_THURSDAY, weeks=number - 1)


@lru_cache(2**14)
def read(cell: str) -> Period | None:
    """Return the period that a cell names, or None. A plain number, such as 2024.03, names none."""
    text = cell.strip().lower()
    if len(text) > _LONGEST:
        return None
    for kind, form in _FORMS:
        match = form.fullmatch(text)
        if match:
            try:
                return Period(kind, dates.days_of(_first_day(kind, match)), match)
            except ValueError:
                return None
    return None


def read_numeric_month(cell: str, point_one: int) -> Period | None:
    """Return the month that a number such as 2024.03 or 202403 stands for, or None.

    ``point_one`` is the month of 2024.1: 10 where a spreadsheet has dropped the last zero of 2024.10, 1 where
    months have no leading zero, and 0 if that is not known.
    """
    match = NUMERIC_MONTH.fullmatch(cell)
    if not match:
        return None
    month = point_one if match["number"] == "1" else int(match["number"])
    if not month:
        return None
    return Period("month", dates.days_of(date(int(match["year"]), month, 1)), match)
