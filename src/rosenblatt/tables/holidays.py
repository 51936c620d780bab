"""Finding the days that recur and are unlike their neighbours: holidays, paydays, the ends of months.

No country is assumed. A *rule* picks days, such as the fourth Thursday of each November, and it is kept if a
model's errors on those days lean one way, year after year.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from dateutil.easter import easter

from rosenblatt.messages import Message
from rosenblatt.tables import calendar
from rosenblatt.tables.calendar import YEAR, Array

_YEARS_AHEAD = 30  # for which a holiday's days are listed
_MOST_HOLIDAYS = 40
_CLEAR = 4.0  # standard errors. Among some 1,500 rules, chance seldom reaches this
_NEIGHBOURS = 7  # days on either side, with which a day is compared
_NEIGHBOURING_WEEKS = 4
_FEAST_REACH = 3  # days on either side of a moving feast, which may each be a holiday
_NO_RULE = -1
_LAST_WEEK = 4  # in place of a week's number within its month, from 0
_SATURDAY = 5
_SUNDAY = 6
_KOREAN_CLOCK = 9 / 24  # days ahead of Greenwich
_LUNAR_MONTH = 29.530588861  # days
_NEW_MOON = 10_962.59766  # the first mean new moon of 2000, in days since 1970
# Two solar terms of 2000, in days since 1970. The first lunar month holds one, and the eighth the other.
_RAIN_WATER = 11_006.356
_AUTUMN_EQUINOX = 11_222.727
_FEASTS = ("easter", "lunar_new_year", "chuseok")


def _new_moons(count: Array) -> Array:
    """Return the dates in Korea of new moons, as days since 1970. ``count`` numbers them from January 2000.

    The formula is that of Meeus: the mean new moon, plus the largest periodic corrections.
    """
    sun = np.radians(2.5534 + 29.1053567 * count)
    moon = np.radians(201.5643 + 385.81693528 * count)
    latitude = np.radians(160.7108 + 390.67050284 * count)
    correction = (
        -0.4072 * np.sin(moon)
        + 0.17241 * np.sin(sun)
        + 0.01608 * np.sin(2 * moon)
        + 0.01039 * np.sin(2 * latitude)
        + 0.00739 * np.sin(moon - sun)
        - 0.00514 * np.sin(moon + sun)
        + 0.00208 * np.sin(2 * sun)
    )
    return np.floor(_NEW_MOON + _LUNAR_MONTH * count + correction + _KOREAN_CLOCK)


def _lunar_months(term_of_2000: float, years: Array) -> Array:
    """Return, for each year, the first day of the lunar month that contains a given point of the solar year.

    That point is a "solar term", such as an equinox. ``term_of_2000`` is its date in 2000. Both it and the
    result are in days since 1970.
    """
    terms = np.floor(term_of_2000 + 365.2422 * (years - 2000) + _KOREAN_CLOCK)
    nearest = np.rint((terms - _NEW_MOON) / _LUNAR_MONTH)
    starts = _new_moons(nearest)
    return np.where(starts <= terms, starts, _new_moons(nearest - 1))


def feast_days(feast: str, years: Array) -> Array:
    """Return the date, as days since 1970, of "easter", "lunar_new_year" or "chuseok" in each year."""
    if feast == "easter":
        dates = [easter(year) for year in np.clip(years, 1, 9999).tolist()]
        return np.array(dates, "datetime64[D]").astype(np.int64)
    if feast == "lunar_new_year":
        return _lunar_months(_RAIN_WATER, years).astype(np.int64)
    return _lunar_months(_AUTUMN_EQUINOX, years).astype(np.int64) + 14  # the 15th of the 8th lunar month


# Each function below is a family of rules. It gives each day the number of the one rule that picks it.


def _by_day_of_month(days: Array) -> Array:
    """Return each day's position within its month, from 0, given days since 1970."""
    return days - calendar.first_days(calendar.months_of(days))


def _by_end_of_month(days: Array) -> Array:
    """Return 0 for each day that is the last of its month, and ``_NO_RULE`` for the others."""
    return np.where(_by_day_of_month(days + 1) == 0, 0, _NO_RULE)


def _by_date(days: Array) -> Array:
    """Return a number for each day's month and day of the month, which is the same in every year."""
    return calendar.months_of(days) % 12 * 31 + _by_day_of_month(days)


def _by_working_date(days: Array) -> Array:
    """Return a number for each day's month and day of the month, or ``_NO_RULE`` on a weekend."""
    return np.where(calendar.weekdays_of(days) < _SATURDAY, _by_date(days), _NO_RULE)


def _by_date_made_up(days: Array) -> Array:
    """Return for each Monday the number of the date before it, and ``_NO_RULE`` for other days.

    This finds substitute holidays, which are given when the real one falls on a Sunday.
    """
    return np.where(calendar.weekdays_of(days - 1) == _SUNDAY, _by_date(days - 1), _NO_RULE)


def _weekday_rules(days: Array, weeks: Array | int) -> Array:
    """Return a number for each day's combination of month, weekday and week of the month, from 0 to 4."""
    return (calendar.months_of(days) % 12 * 5 + weeks) * 7 + calendar.weekdays_of(days)


def _by_weekday(days: Array) -> Array:
    """Return the number of each day's rule, such as "the 4th Thursday of November", or ``_NO_RULE``."""
    weeks = _by_day_of_month(days) // 7
    return np.where(weeks < _LAST_WEEK, _weekday_rules(days, weeks), _NO_RULE)


def _by_last_weekday(days: Array) -> Array:
    """Return the number of each day's rule, such as "the last Monday of May", or ``_NO_RULE``."""
    is_last = calendar.months_of(days + 7) > calendar.months_of(days)
    return np.where(is_last, _weekday_rules(days, _LAST_WEEK), _NO_RULE)


def _by_day_after_weekday(days: Array) -> Array:
    """Return the number of each day's rule, such as "the day after the 4th Thursday of November"."""
    return _by_weekday(days - 1)


def _by_feast(days: Array) -> Array:
    """Return a number for each day's nearby moving feast and its distance from it, or ``_NO_RULE``."""
    years, year_of_day = np.unique(1970 + calendar.months_of(days) // 12, return_inverse=True)
    rules = np.full(len(days), _NO_RULE)
    for number, feast in enumerate(_FEASTS):
        offsets = days - feast_days(feast, years)[year_of_day]
        is_near = np.abs(offsets) <= _FEAST_REACH
        rules[is_near] = number * (2 * _FEAST_REACH + 1) + _FEAST_REACH + offsets[is_near]
    return rules


# By their names in a model file. Of two rules that pick the same days, the earlier is taken.
_FAMILIES: dict[str, Callable[[Array], Array]] = {
    "date": _by_date,
    "feast": _by_feast,
    "weekday": _by_weekday,
    "last_weekday": _by_last_weekday,
    "after_weekday": _by_day_after_weekday,
    "working_date": _by_working_date,
    "made_up": _by_date_made_up,
    "end_of_month": _by_end_of_month,
    "day_of_month": _by_day_of_month,
}


@dataclass(frozen=True)
class Holiday:
    """A recurring special day, such as the 4th Thursday of November: its calendar rule, and its dates.

    A date that several holidays share is listed only under the one with the strongest effect.
    """

    STORED: ClassVar[dict] = {"family": str, "rule": int, "days": list}
    family: str
    rule: int  # its number within the family
    days: list[int]  # since 1970

    @property
    def name(self) -> Message:
        """The rule in words, such as "the 4th Thursday of November"."""
        if self.family == "feast":
            feast, place = divmod(self.rule, 2 * _FEAST_REACH + 1)
            name = Message(f"holiday_{_FEASTS[feast % len(_FEASTS)]}")
            offset = place - _FEAST_REACH
            if not offset:
                return name
            return Message("holiday_before" if offset < 0 else "holiday_after", feast=name, days=abs(offset))
        if self.family.endswith("weekday"):
            month_and_week, weekday = divmod(self.rule, 7)
            month, week = divmod(month_and_week, 5)
            return Message(
                f"holiday_{self.family}",
                month=Message(f"month_{month % 12}"),
                week=Message(f"week_{week}"),
                weekday=Message(f"weekday_{weekday}"),
            )
        month, day = divmod(self.rule, 31)
        return Message(f"holiday_{self.family}", month=Message(f"month_{month % 12}"), day=day + 1)

    def is_sound(self) -> bool:
        """Return whether a holiday that was read from a model file is valid."""
        are_days = all(type(day) is int and abs(day) < 2**31 for day in self.days)
        return self.family in _FAMILIES and self.rule >= 0 and len(self.days) > 0 and are_days


def _less_neighbours(values: Array, reach: int) -> Array:
    """Return each value less the median of those within ``reach`` places of it."""
    padded = np.pad(values, reach, mode="reflect")
    return values - np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1)


def _standing_out(days: Array, errors: Array) -> Array:
    """Return how unusual a model's error is on each of the ``days``, roughly as a z-score.

    The median of the nearby days is subtracted, and then that of the same weekday in nearby weeks.
    """
    distances = _less_neighbours(errors, _NEIGHBOURS)
    weekdays = calendar.weekdays_of(days)
    for weekday in np.unique(weekdays):  # if all Sundays of a winter are high, none of them is a holiday
        distances[weekdays == weekday] = _less_neighbours(distances[weekdays == weekday], _NEIGHBOURING_WEEKS)
    usual = 1.5 * np.abs(distances).mean()  # a little above a normal distribution's standard deviation
    return distances / (usual or 1.0)


def _gains(rules: Array, distances: Array) -> Array:
    """Return, for each calendar rule, how much a constant on its days would lower the squared error.

    ``rules`` has the number of the rule that picks each day, and ``distances`` each day's error as a z-score.
    A rule gets 0 unless it has several days, and their mean is ``_CLEAR`` standard errors from 0.
    """
    is_picked = rules != _NO_RULE
    rules = rules[is_picked]
    distances = distances[is_picked]
    counts = np.bincount(rules, minlength=1)
    means = np.bincount(rules, distances, len(counts)) / np.maximum(counts, 1)
    scatter = np.bincount(rules, (distances - means[rules]) ** 2, len(counts))
    # One odd day must not make a rule, so a rule's own scatter counts if it is above the usual.
    variances = np.maximum(scatter / np.maximum(counts - 1, 1), 1.0)
    gains = counts * means**2
    return np.where((counts > 1) & (gains > _CLEAR**2 * variances), gains, 0.0)


def find_holidays(dates: Array, errors: Array) -> list[Holiday]:
    """Return the holidays that a model's ``errors`` on rows with these ``dates`` show, strongest first.

    The search is greedy. Each round takes the calendar rule whose days have the most unusual errors, and
    removes those days from all other rules.
    """
    days, day_of_row = np.unique(calendar.whole_days(dates), return_inverse=True)
    if len(days) <= 2 * _NEIGHBOURS:
        return []
    # A day's sum is divided by the root of its row count, so that all days have the same noise.
    distances = _standing_out(days, np.bincount(day_of_row, errors) / np.sqrt(np.bincount(day_of_row)))
    listed = np.arange(days[0], days[-1] + round(_YEARS_AHEAD * YEAR))
    rules_by_family = {family: rules_of(listed) for family, rules_of in _FAMILIES.items()}
    seen = days - days[0]  # as positions among the listed days
    holidays: list[Holiday] = []
    while len(holidays) < _MOST_HOLIDAYS:
        gains = {family: _gains(rules[seen], distances) for family, rules in rules_by_family.items()}
        family = max(gains, key=lambda family: gains[family].max())
        if not gains[family].any():
            break
        rule = int(gains[family].argmax())
        is_taken = rules_by_family[family] == rule
        holidays.append(Holiday(family, rule, listed[is_taken].tolist()))
        for rules in rules_by_family.values():
            rules[is_taken] = _NO_RULE
    return holidays
