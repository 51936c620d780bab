"""Time zones: reading a cell's offset from UTC, and moving times to the clock of one zone.

A zone is named by its offset, such as "+09:00", or, if it has summer time, by a name such as "Europe/Berlin".
"""

import re
from bisect import bisect_left
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache, partial

import numpy as np
from dateutil import tz

from rosenblatt.formats.spelling import dates

# Abbreviations with one common meaning, in hours east of UTC. CST and IST have several.
ABBREVIATIONS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "sgt": 8, "hkt": 8, "kst": 9, "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
    "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
}  # fmt: skip
# One zone for each of the common rules of summer time.
_WITH_SUMMER_TIME = (
    "Europe/London", "Europe/Berlin", "Europe/Athens", "Asia/Jerusalem", "Africa/Cairo",
    "America/Halifax", "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles",
    "America/Anchorage", "America/Mexico_City", "America/Santiago", "America/Sao_Paulo",
    "Australia/Adelaide", "Australia/Sydney", "Pacific/Auckland",
)  # fmt: skip
_OFFSET = re.compile(r"([+-])(1[0-4]|0?[0-9]):?([0-5][0-9])?(?![0-9])")
_PLACE = re.compile(r"[A-Z][a-z]+/[A-Za-z_]+")
_MINUTE = timedelta(minutes=1)
_EPOCH = datetime(1970, 1, 1)
_DAY_MINUTES = 1_440
_WEEK_MINUTES = 7 * _DAY_MINUTES
_LAST_DAY = 2_900_000  # Python's dates end soon after, in the year 9999
_FIRST_DAY = -719_000  # and begin in the year 1


def _minutes_in(offset: re.Match) -> int:
    sign, hours, minutes = offset.groups("0")
    total = 60 * int(hours) + int(minutes)
    return -total if sign == "-" else total


def _moment(days: float) -> datetime:
    return _EPOCH + timedelta(days=min(max(days, _FIRST_DAY), _LAST_DAY))


def written_offset(cell: str, days: float) -> int | None:
    """Return the minutes east of UTC that a date's cell states, or None if it states no known zone.

    ``days`` is the cell's date on its own clock, which tells whether a named zone has summer time.
    """
    text = dates.zone_text(cell)
    if not text:
        return None
    offset = _OFFSET.search(text)
    if offset:
        return _minutes_in(offset)
    if text in ABBREVIATIONS:
        return 60 * ABBREVIATIONS[text]
    place = _PLACE.search(cell)
    zone = tz.gettz(place[0]) if place else None
    if zone is None:
        return None
    return (zone.utcoffset(_moment(days)) or timedelta()) // _MINUTE


def is_known(zone: str) -> bool:
    """Return whether a model may name this zone."""
    return zone in _WITH_SUMMER_TIME or bool(_OFFSET.fullmatch(zone))


@lru_cache
def _rules(zone: str) -> tzinfo | None:
    offset = _OFFSET.fullmatch(zone)
    return timezone(_minutes_in(offset) * _MINUTE) if offset else tz.gettz(zone)


@lru_cache(2**14)
def offset_at(zone: str, utc_minutes: int) -> int:
    """Return a zone's minutes east of UTC at an instant, which is given in minutes since 1970 in UTC."""
    instant = _moment(utc_minutes / _DAY_MINUTES).replace(tzinfo=UTC)
    return (instant.astimezone(_rules(zone)).utcoffset() or timedelta()) // _MINUTE


def _instants(cells: list[str], days: np.ndarray) -> dict[int, tuple[int, int]]:
    """Return (minutes since 1970 in UTC, offset) for each cell that states a zone, by its position."""
    instants = {}
    for position in np.flatnonzero(~np.isnan(days)).tolist():
        cell_days = float(days[position])
        offset = written_offset(cells[position], cell_days)
        if offset is not None:
            instants[position] = round(cell_days * _DAY_MINUTES) - offset, offset
    return instants


def zone_of(cells: list[str], days: np.ndarray) -> str:
    """Return the zone in which a column's dates are written, or "" if they state none.

    ``days`` has each cell's date as written, in days since 1970. If the cells' offsets from UTC vary as the
    daylight saving time of a known zone does, that zone is named. Otherwise the commonest offset is taken.
    """
    instants = list(_instants(cells, days).values())
    if not instants:
        return ""
    offsets = Counter(offset for _, offset in instants)
    if len(offsets) > 1:
        for zone in _WITH_SUMMER_TIME:
            if all(offset_at(zone, instant) == offset for instant, offset in instants):
                return zone
    commonest, _ = offsets.most_common(1)[0]
    hours, minutes = divmod(abs(commonest), 60)
    sign = "-" if commonest < 0 else "+"
    return f"{sign}{hours:02}:{minutes:02}"


def on_clock_of(zone: str, cells: list[str], days: np.ndarray) -> np.ndarray:
    """Return dates converted to the local time of ``zone``. A cell that states no zone is left as it is.

    ``cells`` has the dates' texts, and ``days`` their values as written. Those and the result are days since
    1970.
    """
    moved = days.copy()
    for position, (instant, _) in _instants(cells, days).items():
        moved[position] = (instant + offset_at(zone, instant)) / _DAY_MINUTES
    return moved


def offsets_between(zone: str, first_day: int, last_day: int) -> list[tuple[int, int]]:
    """Return the periods in which a zone's offset from UTC is constant, in order, as (end, offset) pairs.

    They cover ``first_day`` to ``last_day``, counted from 1970. An offset is in minutes. An end is the first
    minute since 1970, in UTC, that is past the period.
    """
    spells = []
    start = first_day * _DAY_MINUTES
    for week_start in range(start, last_day * _DAY_MINUTES, _WEEK_MINUTES):
        offset = offset_at(zone, week_start)
        week = range(week_start, week_start + _WEEK_MINUTES + 1)
        if offset_at(zone, week[-1]) != offset:
            has_changed = partial(_differs, zone, offset)
            spells.append((week[bisect_left(week, True, key=has_changed)], offset))
    end = last_day * _DAY_MINUTES + _WEEK_MINUTES
    return [*spells, (end, offset_at(zone, end))]


def _differs(zone: str, offset: int, utc_minutes: int) -> bool:
    return offset_at(zone, utc_minutes) != offset
