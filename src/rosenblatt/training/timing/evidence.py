"""Quick tests of whether numbers differ between groups of rows, such as months, by more than chance."""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables import calendar


class Evidence(NamedTuple):
    """The significance and the effect size of a pattern in some outcomes, such as a monthly season."""

    clarity: float  # in standard errors: above 3, chance seldom does as well
    share: float  # of the variance, less what chance would explain


def _evidence(explained: float, total: float, freedom: int, rows: int) -> Evidence:
    """Return the z-score and the adjusted R² of a least-squares fit to ``rows`` rows, by an F test.

    ``explained`` and ``total`` are sums of squares. The fit has ``freedom`` parameters besides the mean.
    """
    remaining = rows - 1 - freedom
    if freedom < 1 or remaining < 1 or not total:
        return Evidence(0.0, 0.0)
    noise = max(total - explained, 1e-12 * total) / remaining
    # Paulson's approximation turns F into a normal deviate.
    root = np.cbrt(explained / freedom / noise)
    above = 2 / (9 * freedom)
    below = 2 / (9 * remaining)
    clarity = ((1 - below) * root - (1 - above)) / np.sqrt(below * root**2 + above)
    return Evidence(float(clarity), (explained - freedom * noise) / total)


def group_means(outcomes: Array, groups: Array) -> Array:
    """Return for each row the mean of its group's ``outcomes``, which are (rows, columns)."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(group_of_row, column) for column in outcomes.T])
    return (sums / sizes[:, None])[group_of_row]


def _strongest(outcomes: Array, fitted: Array, freedom: int) -> Evidence:
    """Return the evidence for whichever column of centred ``outcomes`` is most clearly ``fitted``."""
    sums = zip((fitted**2).sum(axis=0), (outcomes**2).sum(axis=0))
    return max(_evidence(explained, total, freedom, len(outcomes)) for explained, total in sums)


def of_groups(outcomes: Array, groups: Array) -> Evidence:
    """Return the evidence that ``outcomes``, as (rows, columns), differ between the rows' ``groups``."""
    centred = outcomes - outcomes.mean(axis=0)
    return _strongest(centred, group_means(centred, groups), len(np.unique(groups)) - 1)


def of_slope(outcomes: Array, times: Array) -> Evidence:
    """Return the evidence that ``outcomes``, as (rows, columns), rise or fall with ``times``."""
    centred = outcomes - outcomes.mean(axis=0)
    offsets = times - times.mean()
    slopes = offsets @ centred / (offsets @ offsets or 1.0)
    return _strongest(centred, np.outer(offsets, slopes), 1)


def bins_of(values: Array, count: int) -> Array:
    """Divide numbers into up to ``count`` bins of about equally many rows. Gaps get one more."""
    edges = np.sort(values)[np.arange(1, count) * len(values) // count]
    return np.where(np.isnan(values), count, np.searchsorted(edges, values))


def phases_of(season: str, dates: Array) -> Array:
    """Return the month, weekday or hour of each date, whichever places it within the named season."""
    if season in ("month", "year"):
        return calendar.months_of(dates) % 12
    if season == "weekday":
        return calendar.weekdays_of(dates)
    hours = calendar.as_minutes(dates) // 60
    return hours % (24 if season == "day" else 24 * 7)
