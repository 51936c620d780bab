"""Arithmetic on dates, which the tables hold as days since 1970, and the step between a table's dates."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from rosenblatt.tables.encoding import MINUTES_A_DAY

Array = np.ndarray
YEAR = 365.2425  # days
MONTH = YEAR / 12
WEEK = 7.0
_MINUTES_A_WEEK = 7 * MINUTES_A_DAY
_REGULAR_SHARE = 0.6  # of the gaps between dates, that must be one step long for the step to count
_WEEKS_TO_SHOW_CLOSURES = 3  # in fewer, a time of the week may be missing by chance


def as_minutes(days: Array) -> Array:
    """Return dates as whole minutes since 1970."""
    return np.rint(days * MINUTES_A_DAY).astype(np.int64)


def whole_days(days: Array) -> Array:
    """Return dates as whole days since 1970, without their time of day."""
    return as_minutes(days) // MINUTES_A_DAY


def months_of(days: Array) -> Array:
    """Return each date's month, as months since January 1970."""
    return whole_days(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def first_days(months: Array) -> Array:
    """Return the first day of each month, given as months since January 1970."""
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def weekdays_of(days: Array) -> Array:
    """Return each date's day of the week, from 0 for Monday."""
    return (whole_days(days) + 3) % 7  # 1970 began on a Thursday


def _commonest(values: Array) -> tuple[float, float]:
    """Return the commonest of some values, and its share of them."""
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()]), float(counts.max() / len(values))


@dataclass(frozen=True)
class Cadence:
    """The spacing of a table's times, such as hourly, each working day or quarterly.

    A forecast uses it to list the times that come next.
    """

    STORED: ClassVar[dict] = {"step": float, "months": int, "is_regular": bool, "closed": list}
    step: float  # in days, or in the unit of a time that is a plain number. Irregular dates get a day or more
    months: int = 0  # the step, if it is a whole number of months
    is_regular: bool = True  # False if the times are those of events, such as orders
    closed: list[int] | tuple[int, ...] = ()  # the minutes of the week that the steps skip, such as weekends

    @classmethod
    def of_numbers(cls, times: Array) -> Self:
        """Return the cadence of two or more distinct, sorted times that are plain numbers, such as years."""
        step, share = _commonest(np.diff(times))
        if share < _REGULAR_SHARE:
            return cls(float(np.median(np.diff(times))), is_regular=False, closed=[])
        return cls(step, closed=[])

    @classmethod
    def of_dates(cls, dates: Array) -> Self:
        """Return the cadence of two or more distinct, sorted dates.

        The step is the commonest difference, in months if possible. If too few dates are that far apart, they
        count as irregular events, and the step is the median difference in whole days.
        """
        month_gaps = np.diff(months_of(dates))
        months, share = _commonest(month_gaps)
        if month_gaps.all() and share >= _REGULAR_SHARE:
            return cls(months * MONTH, int(months), closed=[])
        minutes = as_minutes(dates)
        step, share = _commonest(np.diff(minutes))
        if share < _REGULAR_SHARE or not step:
            usual_gap = float(np.median(np.diff(dates)))
            return cls(max(float(round(usual_gap)), 1.0), is_regular=False, closed=[])
        closed = []
        # Find the times of the week that never occur, such as weekends, so that a forecast skips them too.
        if _MINUTES_A_WEEK % step == 0 and dates[-1] - dates[0] >= _WEEKS_TO_SHOW_CLOSURES * WEEK:
            whole_week = minutes[-1] + np.arange(0, _MINUTES_A_WEEK, int(step))
            closed = np.setdiff1d(whole_week % _MINUTES_A_WEEK, minutes % _MINUTES_A_WEEK).tolist()
        return cls(step / MINUTES_A_DAY, closed=closed)

    def _following_months(self, last: float, count: int) -> Array:
        """Return the next dates of a monthly step: on the same day of the month, or on each month's last."""
        month = months_of(np.array([last]))
        start, next_start = first_days(np.r_[month, month + 1])
        months = month + self.months * np.arange(1, count + 1)
        last_days = first_days(months + 1) - 1 + last % 1
        if last >= next_start - 1:
            return last_days
        return np.minimum(first_days(months) + last - start, last_days)

    def following(self, last: float, count: int) -> Array:
        """Return the ``count`` times that come after ``last``."""
        if self.months:
            return self._following_months(last, count)
        if not self.is_regular:  # an event's own time of day, or its minutes, would mean nothing
            unit = min(self.step, 1.0)
            last = np.floor(np.round(last / unit, 6)) * unit
        if not self.closed:
            return last + self.step * np.arange(1, count + 1)
        week = last + self.step * np.arange(1, round(WEEK / self.step) + 1)
        open_times = week[~np.isin(as_minutes(week) % _MINUTES_A_WEEK, self.closed)]
        weeks, positions = np.divmod(np.arange(count), len(open_times))
        return open_times[positions] + WEEK * weeks

    def is_sound(self) -> bool:
        """Return whether a cadence that was read from a model file is valid."""
        if not all(type(minute) is int for minute in self.closed):
            return False
        if self.closed and not len(self.closed) < round(WEEK / self.step) <= _MINUTES_A_WEEK:
            return False
        return self.step > 0 and self.months >= 0


HOURLY_EVENTS = Cadence(1 / 24, is_regular=False)
