"""Reading dates as people write them: 2024-03-05, 2024. 3. 5., 2024년 3월 5일, 5/3/24 or Mar 5, 2024."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
# The optional time of day after a date. "half" is AM or PM, and "part" is a fraction of a second.
_TIME = (
    r"(?:[t ,:]+(?:at )?(?P<korean>오전|오후)? ?(?P<hour>\d\d?)"
    r"(?:(?:[:.]|시 ?|(?=\d{4}(?!\d)))(?P<minute>\d\d?)분?(?:[:. ]?(?P<second>\d\d?)(?P<part>[.,]\d+)?초?)?"
    r"|(?= ?[ap]m)|[시h]?$) ?(?P<half>[ap]\.?m\.?|오전|오후)?"
    # Dates are read on the writer's own clock here. ``zones`` moves them to another.
    r"(?P<zone>(?: ?(?:z|utc|[a-z]{1,3}t|[a-z]+/[a-z_]+|[+-]\d\d?(?::?\d\d)?)){0,2}))?"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<m>[a-z]{3,9})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
# The ways to write a date, each with an optional weekday and time. The groups y, m and d are the year, month
# and day. Where the order is open, as in 03/04/24, the first two numbers are a and b.
_FORMS = [
    re.compile(
        rf"(?:[a-z]{{3,9}}, |(?:mon|tue|wed|thu|fri|sat|sun) )?{form}(?: ?\(.\)| .요일)?{_TIME}", re.ASCII
    )
    for form in (
        r"(?P<y>\d{4}|\d\d(?=년)) ?[-/.년年] ?(?P<m>\d\d?) ?[-/.월月] ?(?P<d>\d\d?) ?[.일日]?",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        rf"{_DAY}[ /-]?{_NAME},?(?:[ /-]|(?=\d{{4}})){_YEAR}",
        rf"{_NAME} {_DAY},? {_YEAR}",
        r"(?P<a>\d\d?)([-/.]) ?(?P<b>\d\d?)\2 ?(?P<y>\d{4})",
        r"(?P<a>\d\d?)([-/])(?P<b>\d\d?)\2(?P<y>\d\d)",
        r"(?P<a>\d\d)\.(?P<b>\d\d)\.(?P<y>\d\d)",
    )
]
_DATE_WITH_HOUR = re.compile(r"((?:19|20)\d{6})(\d\d)", re.ASCII)  # such as 2024030514
_ZONE_AFTER_TIME = re.compile(r"\d:\d\d(?::[\d.,]+)? ?(?:[ap]m )?((?:[a-z]{3})?[+-][\d:]+|[a-z]{1,4}\b)")
_SERIAL = re.compile(r"[1-6]\d{4}([.,]\d+)?", re.ASCII)  # Excel's day numbers for 1927 to 2091
SERIAL_OF_1970 = 25_569
_PART = re.compile(r"[qQ]?(\d{1,4})(?:\.0|/4)? ?(?:[년월일시qQ]|년도|분기)?", re.ASCII)
PART_RANGES = {"year": (1800, 2199), "quarter": (1, 4), "month": (1, 12), "day": (1, 31), "hour": (0, 24)}
_FULL_YEAR = re.compile(r"(?<!\d)(19|20)\d\d\b")
_MONTH_NAME = re.compile("(?<![a-z])(" + "|".join(name[:3] for name in MONTHS) + ")")
_SHORTEST = 6  # characters in a date, as in 1/2/24
_LONGEST = 70
FIRST_SHORT_YEAR = 69  # two-digit years run from 1969 to 2068, as in POSIX
_DAY_SECONDS = 86_400
_TRIAL_CELLS = 20
ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = datetime(1970, 1, 1)


def days_of(day: date) -> int:
    """Return a date as days since 1970."""
    return (day - _EPOCH.date()).days


def full_year(year: str) -> int:
    """Return the year that two or four digits stand for."""
    number = int(year)
    if len(year) == 4:
        return number
    return number + (1900 if number >= FIRST_SHORT_YEAR else 2000)


def month_number(month: str) -> int:
    """Return a month's number, given as digits or as the start of its English name, in lower case.

    Any other text raises a ValueError.
    """
    if month.isdigit():
        return int(month)
    return 1 + [name[: len(month)] for name in MONTHS].index(month)


def part_number(part: str, cell: str) -> int | None:
    """Return the number in a cell that holds one part of a date, such as "3", "3월" or "Mar", or None.

    ``part`` is "year", "quarter", "month", "day" or "hour".
    """
    match = _PART.fullmatch(cell)
    if match:
        low, high = PART_RANGES[part]
        return int(match[1]) if low <= int(match[1]) <= high else None
    name = cell.lower().removesuffix(".")
    if part == "month" and len(name) >= 3 and any(month.startswith(name) for month in MONTHS):
        return month_number(name)
    return None


def from_serial(cell: str) -> float | None:
    """Return Excel's number for a day, such as 45478.5, as days since 1970, or None for any other cell."""
    if not _SERIAL.fullmatch(cell):
        return None
    seconds = round((float(cell.replace(",", ".")) - SERIAL_OF_1970) * _DAY_SECONDS)
    return seconds // 60 * 60 / _DAY_SECONDS


def _days(year: str, month: str, day: str, match: re.Match) -> float | None:
    """Return a date as days since 1970, or None if there is no such date.

    ``month`` is a number or the start of an English name. The time of day comes from ``match``.
    """
    hour = int(match["hour"] or 0)
    minute = int(match["minute"] or 0)
    half = match["half"] or match["korean"]
    if half:
        hour %= 12
        if half.startswith(("p", "오후")):
            hour += 12
    try:
        if (hour, minute) == (24, 0):  # the end of the day
            moment = datetime(full_year(year), month_number(month), int(day)) + timedelta(days=1)
        else:
            moment = datetime(full_year(year), month_number(month), int(day), hour, minute)
    except (ValueError, OverflowError):
        return None
    return (moment - _EPOCH).total_seconds() / _DAY_SECONDS


def _days_by_dateutil(text: str) -> float | None:
    """Return a free-form date, as mail and logs write it, as days since 1970, or None if it is not one.

    The text must have a day, a month's name and a four-digit year.
    """
    if not (_FULL_YEAR.search(text) and _MONTH_NAME.search(text)):
        return None
    from dateutil import parser

    text = re.sub(r" \([^)]*\)$", "", text.upper())
    try:
        # dateutil fills in a missing day from its default, so two defaults reveal a text that has no day.
        one, other = (parser.parse(text, default=_EPOCH.replace(day=day), ignoretz=True) for day in (1, 2))
    except (ValueError, OverflowError):
        return None
    if one != other:
        return None
    return (one.replace(second=0, microsecond=0) - _EPOCH).total_seconds() / _DAY_SECONDS


def _match(text: str) -> re.Match | None:
    """Return the match of the first known date form that fits lower-case text, or None."""
    for form in _FORMS:
        match = form.fullmatch(text)
        if match:
            return match
    return None


def _candidates(match: re.Match) -> dict[str, tuple[str, str, str]]:
    """Return the (year, month, day) of a matched date under each order that its form allows."""
    if "a" not in match.groupdict():
        return dict.fromkeys(ORDERS, (match["y"], match["m"], match["d"]))
    first, second, third = match.group("a", "b", "y")
    candidates = {"dmy": (third, second, first)}
    has_dots = f"{first}.{second}" in match.string.replace(" ", "")
    if not has_dots:  # no country puts the month first between dots
        candidates["mdy"] = (third, first, second)
    if len(first) == 2 and len(third) == 2:
        candidates["ymd"] = (first, second, third)
    return candidates


def zone_text(cell: str) -> str:
    """Return the time zone that a date's cell states, in lower case, or "" if it states none."""
    text = cell.strip().lower()
    match = _match(text)
    if match:
        return (match["zone"] or "").strip()
    after_time = _ZONE_AFTER_TIME.search(text)
    return after_time[1] if after_time else ""


def whole_seconds(cell: str) -> int | None:
    """Return the seconds of the time in a date's cell, from 0 to 59, for writing it to a workbook.

    Return None if the cell may also hold a fraction of a second or a time zone, which a workbook would lose.
    """
    match = _match(cell.strip().lower())
    if not match:
        return None if ":" in cell else 0
    fraction = (match["part"] or "").strip(".,0")
    if match["zone"] or fraction:
        return None
    return int(match["second"] or 0)


@lru_cache(2**14)
def readings(cell: str) -> dict[str, float]:
    """Return a cell's date as days since 1970, under each order ("dmy", "mdy", "ymd") that fits.

    The result is empty if the cell is not a date.
    """
    text = cell.strip().lower()
    if not _SHORTEST <= len(text) <= _LONGEST:
        return {}
    with_hour = _DATE_WITH_HOUR.fullmatch(text)
    if with_hour:
        text = " ".join(with_hour.groups())
    match = _match(text)
    if not match:
        days = _days_by_dateutil(text)
        return {} if days is None else dict.fromkeys(ORDERS, days)
    by_order = {order: _days(*parts, match) for order, parts in _candidates(match).items()}
    return {order: days for order, days in by_order.items() if days is not None}


def _days_if_iso(cells: pa.Array) -> np.ndarray | None:
    """Return a column as days since 1970 if Arrow can parse every cell as an ISO date, and else None."""
    try:
        cells[:_TRIAL_CELLS].cast(pa.timestamp("us"))  # fail early, since a failing cast reads to the end
        moments = cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    minutes = moments.astype("datetime64[m]").astype(np.int64)
    return np.where(np.isnat(moments), np.nan, minutes * 60 / _DAY_SECONDS)


def read(cells: pa.Array, order: str) -> np.ndarray:
    """Return a column of dates as days since 1970, to the minute, with NaN for a cell that is not a date.

    ``order`` is "dmy", "mdy" or "ymd", and settles dates such as 03/04/24.
    """
    days = _days_if_iso(cells)
    if days is None:
        days = np.array([readings(cell or "").get(order, np.nan) for cell in cells.to_pylist()], float)
    return days


def survey(cells: pa.Array) -> tuple[np.ndarray, dict[str, int]]:
    """Return a mask of the cells that are dates, and the evidence on the order of their day and month.

    The evidence maps an order to the position of the first cell that rules it out, and "?" to the first cell
    whose date depends on the order.
    """
    days = _days_if_iso(cells)
    if days is not None:
        return ~np.isnan(days), {}
    all_readings = [readings(cell or "") for cell in cells.to_pylist()]
    signs: dict[str, int] = {}
    for position, reading in enumerate(all_readings):
        for order in ORDERS:
            if reading and order not in reading:
                signs.setdefault(order, position)
        if len(set(reading.values())) > 1:
            signs.setdefault("?", position)
    return np.array([bool(reading) for reading in all_readings], bool), signs
