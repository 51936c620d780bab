"""Finding "strays": outliers that are typos ("slips"), or codes such as 999 for "unknown".

A stray is separated from the column's other values by an empty interval several times as wide as their whole
range. Skewed data has no such interval, and the more skewed a column is, the wider the interval must be.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

Array = np.ndarray

FAR_AMOUNT = -1  # in place of a row's class: its label is an amount far from all others
_FAR_DECILES = 5  # such an amount lies this many times the middle 80% outside that middle

_NINES = re.compile(r"-?9{2,}[789]?(\.9+)?")  # such as 999, -99 or 9998
# The days since 1970 of 0001-01-01, 1899-12-30, 1900-01-01, 1970-01-01, 2099-12-31, 2999-12-31, 9999-12-31.
_CODE_DAYS = (-719_162, -25_569, -25_567, 0, 47_481, 376_199, 2_932_896)
_END_VALUES = 10  # different values that are kept apart at each end of a column
_MIN_ROWS = 20  # fewer do not show what is usual
_MIN_VALUES = 10  # among fewer different values, only nines are taken for a code
_MAX_SLIP_SHARE = 0.01  # of the rows, though one cell may always be a slip
# Gaps, in widths of the other values' range: the least for any stray, and for a code that is not nines.
_MIN_GAP = 4
_CODE_GAP = 100


@dataclass
class Moments:
    """The running mean and variance of some numbers."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0  # the sum of squared deviations from the mean

    @property
    def deviation(self) -> float:
        """The standard deviation."""
        return (self.squares / self.count) ** 0.5

    def add(self, values: Array, row_counts: Array) -> None:
        """Merge in ``row_counts[i]`` copies of each ``values[i]``, by Chan, Golub and LeVeque's formula."""
        count = int(row_counts.sum())
        if not count:
            return
        with np.errstate(all="ignore"):
            chunk_mean = values[0] + ((values - values[0]) * row_counts).sum() / count
            chunk_squares = ((values - chunk_mean) ** 2 * row_counts).sum()
            step = chunk_mean - self.mean
            chunk_share = count / (self.count + count)
            self.squares += float(chunk_squares + step * (step * self.count) * chunk_share)
            self.mean = float(self.mean + step * chunk_share)
        self.count += count


class Kept(NamedTuple):
    """A column's statistics without its outliers, and the limits beyond which a value is one."""

    moments: Moments
    low: float
    high: float
    low_fence: float | None  # a value below this is a stray, if any was
    high_fence: float | None
    has_codes: bool  # some of the strays stand for "unknown", and are no slips


def far_amounts(amounts: Array) -> Array:
    """Return a mask of the amounts that lie far outside the range from the 10th to the 90th percentile."""
    low, high = np.quantile(amounts, [0.1, 0.9])
    margin = _FAR_DECILES * (high - low)
    return (amounts < low - margin) | (amounts > high + margin)


@dataclass
class Ends:
    """A running summary of a column's numbers, from which outliers can be found in bounded memory.

    It keeps the few lowest and highest distinct values with their row counts, and only the mean and variance
    of all the values between.
    """

    are_dates: bool = False
    values: Array = field(default_factory=lambda: np.zeros(0))  # in rising order
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # of each value
    inner: Moments = field(default_factory=Moments)
    borne_out: set[float] = field(default_factory=set)  # values in rows whose label is far out too

    def add(self, values: Array, row_counts: Array) -> None:
        """Add ``row_counts[i]`` copies of each ``values[i]``."""
        values = np.concatenate([self.values, values])
        row_counts = np.concatenate([self.rows, row_counts])
        ends = np.unique(values)
        if len(ends) > 2 * _END_VALUES:
            is_inner = (values >= ends[_END_VALUES]) & (values < ends[-_END_VALUES])
            self.inner.add(values[is_inner], row_counts[is_inner])
            values = values[~is_inner]
            row_counts = row_counts[~is_inner]
            ends = np.concatenate([ends[:_END_VALUES], ends[-_END_VALUES:]])
        self.values = ends
        self.rows = np.bincount(ends.searchsorted(values), row_counts).astype(np.int64)

    def _is_known_code(self, value: float) -> bool:
        """Return whether a value is a usual code for "unknown", such as 999 or the date 9999-12-31."""
        if self.are_dates:
            return np.floor(value) in _CODE_DAYS
        return bool(_NINES.fullmatch(f"{value:.15g}"))

    def _runs_between_gaps(self) -> Iterator[tuple[int, int]]:
        """Yield each candidate for the column's normal range, as its first and last position in ``values``.

        A candidate is separated from any value outside it by more than ``_MIN_GAP`` times its own width, and
        contains all the values that ``inner`` sums up. Those with the fewest values come first.
        """
        gaps = np.diff(self.values)
        widths = self.values - self.values[:, None]  # by first and last
        gap_below = np.concatenate([[np.inf], gaps])[:, None]
        gap_above = np.concatenate([gaps, [np.inf]])
        is_set_off = (widths > 0) & (np.minimum(gap_below, gap_above) > _MIN_GAP * widths)
        is_set_off[0, -1] = False  # the whole column
        for first, last in sorted(np.argwhere(is_set_off).tolist(), key=lambda run: run[1] - run[0]):
            holds_inner = first < _END_VALUES <= last
            if holds_inner or not self.inner.count:
                yield first, last

    def _kept(self, first: int, last: int) -> Kept | None:
        """Return the statistics of the range ``values[first]`` to ``values[last]``, if the rest are outliers.

        Each value outside must be a code for "unknown" or a typo, and typos must be rare. Otherwise return
        None.
        """
        moments = replace(self.inner)
        moments.add(self.values[first : last + 1], self.rows[first : last + 1])
        low = float(self.values[first])
        high = float(self.values[last])
        width = high - low
        if not 0 < moments.deviation < np.inf:
            return None
        has_many_values = self.inner.count > 0 or last - first >= _MIN_VALUES - 1
        slip_gap = max(_MIN_GAP, width / moments.deviation)  # 6 for a bell curve, and more for a long tail
        slip_rows = 0
        has_codes = False
        for n in [*range(first), *range(last + 1, len(self.values))]:
            value = float(self.values[n])
            gap = max(low - value, value - high) / width
            if self._is_known_code(value):
                has_codes = True
            # The value may be real: too few others show what is usual, it is near, or its label is extreme
            # too.
            elif not has_many_values or gap <= slip_gap or value in self.borne_out:
                return None
            elif gap > _CODE_GAP and self.rows[n] > 1:  # a typo would not repeat
                has_codes = True
            else:
                slip_rows += self.rows[n]
        if slip_rows > max(1, _MAX_SLIP_SHARE * moments.count):
            return None
        # A fence stands halfway across its gap.
        low_fence = (low + float(self.values[first - 1])) / 2 if first else None
        high_fence = (high + float(self.values[last + 1])) / 2 if last + 1 < len(self.values) else None
        return Kept(moments, low, high, low_fence, high_fence, has_codes)

    def without_strays(self) -> Kept | None:
        """Return the column's statistics without typos and codes such as 999, or None if it has none."""
        if self.inner.count + self.rows.sum() < _MIN_ROWS:
            return None
        runs = (self._kept(first, last) for first, last in self._runs_between_gaps())
        return next(filter(None, runs), None)
