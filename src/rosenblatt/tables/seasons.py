"""The seasonal cycles of a date column: which suit a table, their features, and the priors on those."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from rosenblatt.messages import Message
from rosenblatt.tables import calendar
from rosenblatt.tables.calendar import WEEK, YEAR, Array, Cadence
from rosenblatt.tables.encoding import MINUTES_A_DAY, Code, Kind


class Season(NamedTuple):
    """A seasonal cycle, such as the week's, with a feature for each month, weekday or evenly spaced knot."""

    kind: Kind
    period: float  # in days
    size: int  # the number of features
    least_span: float  # the days of data that it takes to tell this cycle from the trend
    expected: float  # the expected size of a month, a weekday or the slowest wave, in units of the noise
    decay: float = 0.0  # the expected size of wave k is that of the slowest, over k to this power

    def code(self, column: str) -> Code:
        """Return the code that makes the season's features from a date column."""
        if self.kind != Kind.CYCLE:
            return Code(self.kind, column, self.size)
        knots = np.linspace(0, self.period, self.size)
        return Code(Kind.CYCLE, column, self.size, scale=self.period, table=tuple(knots.tolist()))

    def shapes(self, smoothness: float = 1.0) -> Array:
        """Return the season's basis as (features, functions), each scaled by its prior standard deviation.

        A cycle with knots uses sines and cosines, so that its two ends meet. A higher ``smoothness`` shrinks
        the fast waves more. Months and weekdays get one indicator each.
        """
        if self.kind != Kind.CYCLE:
            return self.expected * np.eye(self.size)
        frequencies = np.arange(1, self.size // 2 + 1)
        angles = np.outer(np.linspace(0, 2 * np.pi, self.size), frequencies)
        sizes = self.expected / frequencies ** (self.decay * smoothness)
        return np.hstack([np.cos(angles) * sizes, np.sin(angles) * sizes])


_YEAR_AND_A_MONTH = YEAR + 30
# By their names in a model file.
SEASONS = {
    "month": Season(Kind.MONTH, YEAR, 12, _YEAR_AND_A_MONTH, expected=10.0),
    "year": Season(Kind.CYCLE, YEAR, 53, _YEAR_AND_A_MONTH, expected=4.0, decay=2.0),
    "weekday": Season(Kind.WEEKDAY, WEEK, 7, WEEK + 1, expected=10.0),
    "day": Season(Kind.CYCLE, 1.0, 49, 1.5, expected=10.0, decay=1.0),  # by the half hour
    "week": Season(Kind.CYCLE, WEEK, 169, 2 * WEEK, expected=0.3),  # what each weekday adds to each hour
}
_BUSY_HOURS = 0.02  # an hour with this share of the rows is in use


def seasons_for(dates: Array, cadence: Cadence) -> list[str]:
    """Return the names of the seasonal cycles that a table's distinct ``dates`` are fine enough to show.

    Monthly dates get only "month". Finer ones get "year", "weekday" if the weekday varies, and "day" and
    "week" if the hour does.
    """
    if cadence.months:
        return ["month"] if cadence.months < 12 else []
    names = ["year"]
    if len(np.unique(calendar.weekdays_of(dates))) > 1:
        names.append("weekday")
    hours = calendar.as_minutes(dates) % MINUTES_A_DAY // 60
    if np.count_nonzero(np.bincount(hours) >= _BUSY_HOURS * len(hours)) > 1:
        names += ["day", "week"]
    return names


def phase_name(code: Code, feature: int) -> Message:
    """Return the words for one feature of a season's code: a month, a weekday, a date or a time of day."""
    if code.kind == Kind.MONTH:
        return Message(f"month_{feature}")
    if code.kind == Kind.WEEKDAY:
        return Message(f"weekday_{feature}")
    moment = datetime(1970, 1, 1) + timedelta(minutes=round(code.table[feature] * MINUTES_A_DAY))
    if code.scale == YEAR:
        return Message("holiday_date", month=Message(f"month_{moment.month - 1}"), day=moment.day)
    if code.scale == WEEK:
        return Message("weekday_at", weekday=Message(f"weekday_{moment.weekday()}"), time=f"{moment:%H:%M}")
    return Message("named", name=f"{moment:%H:%M}")
