"""Choosing and naming the values of a column at which a report shows that column's effect on the score."""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.model.effects import Effect
from rosenblatt.tables.columns import CategoryColumn, NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.encoding import Kind
from rosenblatt.wording.words import Words

NO_BAND = -1
_TAIL = 0.01  # this share of the rows at either end is not drawn, since outliers would squeeze all others
_SHOWN_CLASSES = 4  # in one figure
_COMMON_VALUE = 1.5  # a value that fills this many bands' worth of rows gets a band to itself


class Bands(NamedTuple):
    """A division of rows into a few named groups, by their values in one column."""

    names: list[str]
    of_row: Array  # each row's band, as a position in ``names``, or ``NO_BAND``


def number_bands(column: NumberColumn, values: Array, most: int, say: Words) -> Bands:
    """Divide a column's values into about ``most`` ranges that hold equally many rows. Gaps are in none.

    A value that many rows share, as 0 may be, gets a band to itself.
    """
    is_gap = np.isnan(values)
    distinct, counts = np.unique(values[~is_gap], return_counts=True)
    if not len(distinct):
        return Bands([], np.full(len(values), NO_BAND))
    stands_alone = counts * most >= _COMMON_VALUE * counts.sum()
    if len(distinct) <= most:
        stands_alone[:] = True

    # The other values share the remaining bands, by the number of their rows that lie below each.
    other_counts = np.where(stands_alone, 0, counts)
    remaining_bands = max(most - stands_alone.sum(), 1)
    shared_bands = np.clip(2 + most * other_counts.sum() // counts.sum(), 1, remaining_bands)
    rows_below = np.cumsum(other_counts) - other_counts
    shared_band = rows_below * shared_bands // max(other_counts.sum(), 1)

    is_border = (np.diff(shared_band) > 0) | stands_alone[1:] | stands_alone[:-1]  # after each distinct value
    lows = distinct[np.r_[True, is_border]]
    highs = distinct[np.r_[is_border, True]]
    names = []
    for low, high in zip(value_texts(column, lows.tolist()), value_texts(column, highs.tolist())):
        name = low if low == high else say("from_to", low, high)
        names.append(name)
    return Bands(names, np.where(is_gap, NO_BAND, np.searchsorted(lows, values, "right") - 1))


def category_name(column: CategoryColumn, number: int, say: Words) -> str:
    """Return the text of the category with this number. The empty one gets the word for a gap."""
    is_empty = not column.bits and not column.values[number]
    return say("part_gap") if is_empty else column.spelling(number)


def category_bands(column: CategoryColumn, values: Array, most: int, say: Words) -> Bands:
    """Give each of the ``most`` commonest categories among ``values`` a band. Rarer ones are in none."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    commonest = distinct[np.argsort(-counts, kind="stable")[:most]]
    names = [category_name(column, int(number), say) for number in commonest]
    return Bands(names, np.select([values == number for number in commonest], range(len(commonest)), NO_BAND))


def category_shares(effect: Effect) -> Array:
    """Return the share of the training rows that has each category of the effect's column."""
    return effect.pieces[0].means


def commonest_categories(shares: Array, most: int) -> Array:
    """Return the numbers of up to ``most`` categories whose share is above 0, the commonest first."""
    count = min(most, np.count_nonzero(shares))
    return np.argsort(-shares, kind="stable")[:count]


def most_moved_outputs(effects: Array) -> list[int]:
    """Return the few outputs (classes) that a column moves most, given its effects as (rows, outputs)."""
    mean_sizes = np.abs(effects).mean(axis=0)
    return sorted(np.argsort(-mean_sizes, kind="stable")[:_SHOWN_CLASSES].tolist())


def curve_points(effect: Effect, values: Array) -> Array:
    """Return the values at which a number's or date's curve is drawn: its two ends, and the knots between.

    ``values`` are the rows' values, none of them missing. The ends are their 1st and 99th percentiles, so
    that outliers do not squeeze the curve, or their extremes if those percentiles are equal.
    """
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL], method="nearest")
    if low == high:
        low = values.min()
        high = values.max() if values.max() > low else low + 1
    inner_knots = effect.knots[(effect.knots > low) & (effect.knots < high)]
    return np.unique(np.r_[low, high, inner_knots])


def effect_of_values(effect: Effect, values: Array) -> Array:
    """Return what a number or date column adds to the score at these values, as (values, outputs).

    For a date this is the trend alone, without what its month, weekday and hour add.
    """
    mean_of_gaps = sum(piece.centre for piece in effect.pieces if piece.block[0].kind == Kind.GAP)
    return effect.curve(values) - mean_of_gaps


def effect_of_categories(effect: Effect, numbers: Array) -> Array:
    """Return what each of the categories with these numbers adds to the score, as (categories, outputs)."""
    return effect.at(numbers[None].astype(float))


def effect_of_gap(effect: Effect) -> Array:
    """Return what an empty cell in a column of numbers or dates adds to the score, as (1, outputs)."""
    return effect.at(np.full((1, 1), np.nan))
