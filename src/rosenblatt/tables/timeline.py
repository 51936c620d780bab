"""The parts of a model that depend on time: a trend, seasons, holidays, and each series' departures.

A trend has a feature for each knot, like a spline, and some knots lie in the future. No training row reaches
those, so their weights follow from the basis functions alone. The weights by themselves thus carry on the
slope, damped, and an export needs no special code.

A "span" is the time from the first training row to the last. An "expected size" is a prior standard
deviation.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from rosenblatt.engine.structure import CurveFeatures, GridFeatures, Structure
from rosenblatt.formats.stored import Lazy
from rosenblatt.messages import Message
from rosenblatt.tables.calendar import YEAR
from rosenblatt.tables.columns import Array, CategoryColumn, DateColumn, NumberColumn
from rosenblatt.tables.curves import axis_code, is_increasing_list
from rosenblatt.tables.encoding import Block, Code, Kind
from rosenblatt.tables.holidays import Holiday
from rosenblatt.tables.seasons import SEASONS
from rosenblatt.tables.terms import Term, gap_block

# Where the future knots lie, in spans of the data past its end. Beyond the last, the trend is level.
_FUTURE = np.array([0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.5, 4.0])
_PARTS = 10  # a trend's expected sizes are per tenth of the span, in units of the noise in a tenth's mean
_SLOPE = 30.0  # the expected rise of the straight line, which is next to no limit
_MOST_BENDS = 8
_LATER_WALK = 2.0  # the walk among the future knots, which only further training can use
_MOST_INTERVALS = 100
_HOLIDAY = 5.0  # the expected size of a holiday, in units of the noise
_SERIES_INTERVALS = 16
_SERIES_SEASON = 0.1  # the expected size of a series' own season, as a share of the common one's


@dataclass(frozen=True, eq=False)
class Trend(Lazy):
    """A piecewise linear trend over time: its knots, and the priors on changes of its slope and its level."""

    STORED: ClassVar[dict] = {
        **dict.fromkeys(("start", "end", "rows", "bend", "walk", "damping"), float),
        "intervals": int,
    }
    start: float  # the earliest time in training
    end: float  # the latest
    rows: float  # the number of training rows from the start to the end
    intervals: int  # the number of steps between knots, from the start to the end
    bend: float = 0.5  # the expected change of the slope
    walk: float = 2.0  # the expected shift of the level, which unlike a slope does not go on
    damping: float = 0.6  # the slope goes on for this many spans in all, ever more slowly

    @property
    def span(self) -> float:
        return self.end - self.start

    @cached_property
    def knots(self) -> Array:
        """The times at which the trend has a weight: evenly spaced up to the end, and then the future's."""
        return np.r_[np.linspace(self.start, self.end, self.intervals + 1), self.end + self.span * _FUTURE]

    def damped(self, times: Array) -> Array:
        """Return the ``times`` with those after training pulled back, so that a line through them levels off.

        Times up to ``end`` are unchanged. Later ones approach ``end + damping * span`` exponentially.
        """
        ahead = np.maximum(times - self.end, 0)
        reach = self.damping * self.span
        travelled = -reach * np.expm1(-ahead / reach) if reach else 0.0
        return times - ahead + travelled

    def shapes(self, shortest_piece: float) -> Array:
        """Return the trend's basis as (knots, functions), each scaled by its prior standard deviation.

        The functions are a line, hinges that change the slope, and steps that shift the level. The hinges are
        about ``shortest_piece`` or more apart, and as far from the end.
        """
        part = self.span / _PARTS
        times = self.damped(self.knots)[:, None]
        line = _SLOPE * (times - self.end) / part
        piece = max(self.span / _MOST_BENDS, shortest_piece)
        corners = self.end - piece * np.arange(1, round(self.span / piece))
        bends = self.bend * np.sqrt(piece / part) * np.maximum(times - corners, 0) / part
        # A random walk: each interval has a shift of its own, whose variance grows with its length.
        walk = np.where(self.knots[1:] > self.end, _LATER_WALK, self.walk)
        shifts = np.tri(len(times), len(walk), -1) * walk * np.sqrt(np.diff(self.knots) / part)
        return np.hstack([line, bends, shifts]) / np.sqrt(self.rows / _PARTS)

    def is_sound(self) -> bool:
        """Return whether a trend that was read from a model file is valid."""
        if not 1 <= self.intervals <= _MOST_INTERVALS or min(self.bend, self.walk, self.damping) < 0:
            return False
        return self.rows > 0 and is_increasing_list(self.knots.tolist(), 2)


@dataclass(frozen=True, eq=False)
class TimeTerm(Term):
    """The base of ``Timeline`` and ``SeriesTimeline``: a trend and seasons over the last of ``columns``."""

    STORED = {"trend": Trend | None, "seasons": list, "strength": float}
    trend: Trend
    seasons: list[str]  # keys of ``SEASONS``
    # Multiplies all prior standard deviations. It is the square root of the L2 penalty, and so cancels it.
    # At 0 the seasons and holidays are plain features, as a network wants them.
    strength: float

    @property
    def time(self) -> NumberColumn:
        return self.columns[-1]

    @property
    def _trend_code(self) -> Code:
        return axis_code(self.time, self.trend.knots.tolist())

    @property
    def _trend_shapes(self) -> Array:
        """The trend's basis. A date's bends are a year apart or more, so that they cannot follow a season."""
        shortest_piece = YEAR if isinstance(self.time, DateColumn) else 0.0
        return (self.strength or 1.0) * self.trend.shapes(shortest_piece)

    @property
    def trend_width(self) -> int:
        """The number of the term's first features, which are those of the trend."""
        return int(np.prod([code.size for code in self.blocks()[0]]))

    def until(self, end: float, share: float) -> Self:
        """Return a copy for a backtest that trains up to the time ``end``, on that ``share`` of the rows.

        Seasons that need a longer history are dropped.
        """
        trend = replace(self.trend, end=end, rows=share * self.trend.rows)
        seasons = [name for name in self.seasons if SEASONS[name].least_span <= trend.span]
        return replace(self, trend=trend, seasons=seasons)

    def _has_sound_time(self) -> bool:
        """Return whether the fields that both terms have are valid, as a check on a loaded model file."""
        if not all(type(name) is str and name in SEASONS for name in self.seasons):
            return False
        time_classes = (DateColumn,) if self.seasons else (DateColumn, NumberColumn)
        return type(self.time) in time_classes and isinstance(self.trend, Trend) and self.strength >= 0


@dataclass(frozen=True, eq=False)
class Timeline(TimeTerm):
    """The part of a model's score that depends on the time column alone: trend, seasons and holidays.

    A missing time counts as the mean time, in no season.
    """

    kind = "timeline"
    STORED = TimeTerm.STORED | {
        "holidays": list[Holiday],
        "half_life": float,
        "smoothness": float,
        "has_slips": bool,
    }
    holidays: list[Holiday] = field(default_factory=list)
    half_life: float = 0.0  # in spans: a row that is this much older counts half. At 0 all count alike
    smoothness: float = 1.0  # of the seasons that are made of waves
    # Some training rows have mistyped times far past the end, such as the year 9999, and get no weight.
    has_slips: bool = False

    @cached_property
    def _holiday_code(self) -> Code:
        by_day = {day: n for n, holiday in enumerate(self.holidays) for day in holiday.days}
        days = sorted(by_day)
        table = (*days, *(by_day[day] for day in days))
        return Code(Kind.DAYS, self.time.name, len(self.holidays), table=table)

    def blocks(self) -> list[Block]:
        """Return the blocks of the trend, each season, any holidays and any gap flag, in that order."""
        codes = [self._trend_code, *(SEASONS[name].code(self.time.name) for name in self.seasons)]
        if self.holidays:
            codes.append(self._holiday_code)
        blocks: list[Block] = [(code,) for code in codes]
        if self.time.had_gaps:
            blocks.append(gap_block(self.time.name))
        return blocks

    def add_to(self, structure: Structure, start: int) -> None:
        structure.curves.append(CurveFeatures(start, self.trend.damped(self.trend.knots), self._trend_shapes))
        if not self.strength:
            return
        bases = [SEASONS[name].shapes(self.smoothness) for name in self.seasons]
        if self.holidays:
            bases.append(_HOLIDAY * np.eye(len(self.holidays)))
        start += self.trend_width
        for shapes in bases:
            structure.curves.append(CurveFeatures(start, np.arange(len(shapes)), self.strength * shapes))
            start += len(shapes)

    @property
    def recency(self) -> Array | None:
        """How much a row at each of the trend's knots counts in training, or None if all rows count alike."""
        if not (self.half_life or self.has_slips):
            return None
        trend = self.trend
        ages = np.maximum(trend.end - trend.knots, 0) / trend.span
        weights = 0.5 ** (ages / (self.half_life or np.inf))
        if self.has_slips:
            weights[trend.knots > trend.end + 1.2 * trend.span] = 0
        return weights / weights[: trend.intervals + 1].mean()

    @property
    def detail(self) -> Message:
        parts = [Message("time_trend"), *(Message(f"season_{name}") for name in self.seasons)]
        if self.holidays:
            parts.append(Message("time_holidays", count=len(self.holidays)))
        return Message("detail_time", parts=tuple(parts))

    def is_sound(self) -> bool:
        if self.holidays and not isinstance(self.time, DateColumn):
            return False
        is_in_range = self.smoothness >= 0 and (self.half_life == 0 or self.half_life >= 0.01)
        return len(self.columns) == 1 and self._has_sound_time() and is_in_range


def _uncorrelated(shapes: Array, seen: int) -> Array:
    """Rotate ``shapes`` to be uncorrelated over their first ``seen`` rows, which speeds the solver."""
    centred = shapes[:seen] - shapes[:seen].mean(axis=0)
    return shapes @ np.linalg.eigh(centred.T @ centred).eigenvectors


@dataclass(frozen=True, eq=False)
class SeriesTimeline(TimeTerm):
    """How each value of a column, such as each shop, departs from the common trend and seasons."""

    kind = "series"
    STORED = TimeTerm.STORED | {"values": list}
    values: list[float]  # the categories that are kept apart, or a number's distinct values

    @classmethod
    def beside(cls, timeline: Timeline, column: CategoryColumn | NumberColumn, values: list[float]) -> Self:
        """Return the term that lets each of a column's ``values``, such as shops, depart from ``timeline``.

        Each series has only a share of the rows, so it gets fewer knots and coarser seasons.
        """
        common = timeline.trend
        trend = replace(
            common, rows=common.rows / len(values), intervals=min(common.intervals, _SERIES_INTERVALS)
        )
        seasons = ["month" if name == "year" else name for name in timeline.seasons if name != "week"]
        return cls((column, timeline.time), trend, seasons, timeline.strength, values)

    def blocks(self) -> list[Block]:
        """Return a grid for the trend and then one for each season, with the series down the side."""
        series = axis_code(self.column, self.values)
        codes = [self._trend_code, *(SEASONS[name].code(self.time.name) for name in self.seasons)]
        return [(series, code) for code in codes]

    def add_to(self, structure: Structure, start: int) -> None:
        bases = [_uncorrelated(self._trend_shapes, self.trend.intervals + 1)]
        bases += [(self.strength or 1.0) * _SERIES_SEASON * SEASONS[name].shapes() for name in self.seasons]
        for (series, _), shapes in zip(self.blocks(), bases):
            structure.grids.append(GridFeatures(start, np.eye(series.size), shapes))
            start += series.size * len(shapes)

    @property
    def detail(self) -> Message:
        return Message("detail_pair")

    def is_sound(self) -> bool:
        if len(self.columns) != 2 or not self._has_sound_time():
            return False
        if type(self.column) is CategoryColumn:
            return (
                is_increasing_list(self.values, 1)
                and 0 <= self.values[0] <= self.values[-1] < self.column.size
            )
        return type(self.column) is NumberColumn and is_increasing_list(self.values, 2)
