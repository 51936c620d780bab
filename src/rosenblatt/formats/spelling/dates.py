"""Reading dates as people write them: 2024-03-05, 2024. 3. 5., 2024년 3월 5일, 5/3/24 or Mar 5, 2024."""

import re
from datetime import datetime
from functools import lru_cache

import numpy as np
import pyarrow as pa

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_TIME = (
    r"(?:[t ,:]+(?:at )?(?P<korean>오전|오후)? ?(?P<hour>\d\d?)"
    r"(?:(?:[:.]|시 ?|(?=\d{4}(?!\d)))(?P<minute>\d\d?)분?(?:[:. ]?(?P<second>\d\d?)(?P<part>[.,]\d+)?초?)?"
    r"|(?= ?[ap]m)) ?(?P<half>[ap]\.?m\.?|오전|오후)?"
    # The hour on the writer's own clock is the useful one, so the zone is passed over.
    r"(?P<zone>(?: ?(?:z|utc|[a-z]{1,3}t|[a-z]+/[a-z_]+|[+-]\d\d?(?::?\d\d)?)){0,2}))?"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<m>[a-z]{3,9})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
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
_FULL_YEAR = re.compile(r"(?<!\d)(19|20)\d\d\b")
_MONTH_NAME = re.compile("(?<![a-z])(" + "|".join(name[:3] for name in _MONTHS) + ")")
_LONGEST = 70  # characters
ORDERS = ("dmy", "mdy", "ymd")
_START = datetime(1970, 1, 1)


def _days(year: str, month: str, day: str, match: re.Match) -> float | None:
    hour = int(match["hour"] or 0)
    half = match["half"] or match["korean"]
    hour = hour % 12 + 12 * (half[0] == "p" or half == "오후") if half else hour
    try:
        number = int(month) if month.isdigit() else [m[: len(month)] for m in _MONTHS].index(month) + 1
        full = int(year) if len(year) == 4 else int(year) + (1900 if int(year) >= 69 else 2000)
        moment = datetime(full, number, int(day), hour, int(match["minute"] or 0))
    except ValueError:
        return None
    return (moment - _START).total_seconds() / 86_400


def _spelled_out(text: str) -> float | None:
    """Return the days of any other date with a month's name and a full year, as mail and logs write them."""
    if not (_FULL_YEAR.search(text) and _MONTH_NAME.search(text)):
        return None
    from dateutil import parser

    text = re.sub(r" \([^)]*\)$", "", text.upper())
    try:
        # A part that the text lacks is taken from the default, and would then differ.
        one, other = (parser.parse(text, default=_START.replace(day=day), ignoretz=True) for day in (1, 2))
    except (ValueError, OverflowError):
        return None
    return (one.replace(second=0, microsecond=0) - _START).total_seconds() / 86_400 if one == other else None


def _match(text: str) -> re.Match | None:
    return next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)


def whole_seconds(cell: str) -> int | None:
    """Return the seconds of a date's time, or None if it may also have a fraction of a second or a zone."""
    match = _match(cell.strip().lower())
    if not match:
        return None if ":" in cell else 0
    return None if match["zone"] or (match["part"] or "").strip(".,0") else int(match["second"] or 0)


@lru_cache(2**14)
def readings(cell: str) -> dict[str, float]:
    """Return the cell as days since 1970, under each order of day, month and year that fits it."""
    text = cell.strip().lower()
    if not 6 <= len(text) <= _LONGEST:
        return {}
    match = _match(text)
    if not match:
        days = _spelled_out(text)
        return {} if days is None else dict.fromkeys(ORDERS, days)
    if "a" in match.groupdict():
        a, b, c = match.group("a", "b", "y")
        parts = {"dmy": (c, b, a), "mdy": (c, a, b)} | ({"ymd": (a, b, c)} if len(a) == len(c) == 2 else {})
        if f"{a}.{b}" in text.replace(" ", ""):  # no country puts the month first between dots
            del parts["mdy"]
    else:
        parts = dict.fromkeys(ORDERS, (match["y"], match["m"], match["d"]))
    found = {order: _days(*part, match) for order, part in parts.items()}
    return {order: days for order, days in found.items() if days is not None}


def _cast(cells: pa.Array) -> np.ndarray | None:
    try:
        cells[:20].cast(pa.timestamp("us"))
        moments = cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return np.where(np.isnat(moments), np.nan, moments.astype("M8[m]").astype(np.int64) * 60 / 86_400)


def read(cells: pa.Array, order: str) -> np.ndarray:
    """Return each cell as days since 1970, to the minute, or NaN if it is no date."""
    days = _cast(cells)
    if days is None:
        days = np.array([readings(cell or "").get(order, np.nan) for cell in cells.to_pylist()], float)
    return days


def survey(cells: pa.Array) -> tuple[np.ndarray, dict[str, int]]:
    """Return a mask of the cells that are dates, and the signs of their order.

    The signs map an order to the position of a cell that rules it out, and "?" to a cell that fits several.
    """
    days = _cast(cells)
    if days is not None:
        return ~np.isnan(days), {}
    found = [readings(cell or "") for cell in cells.to_pylist()]
    signs: dict[str, int] = {}
    for at, reading in enumerate(found):
        for order in ORDERS:
            if reading and order not in reading:
                signs.setdefault(order, at)
        if len(set(reading.values())) > 1:
            signs.setdefault("?", at)
    return np.array([bool(reading) for reading in found], bool), signs
