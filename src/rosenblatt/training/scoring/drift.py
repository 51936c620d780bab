"""How far each column of new rows has moved from training.

A distance is the share of rows that would have to change to make the two alike: for numbers the largest gap
between the two cumulative distributions, and for categories half the sum of the gaps between their shares.
"""

from typing import Literal, NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Median
from rosenblatt.tables.columns import CategoryColumn, NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.encoding import Kind, size_of
from rosenblatt.tables.terms import Term

# Limits on the sample of the new rows.
_SAMPLE_CELLS = 2_000_000
_SAMPLE_ROWS = 200_000
_CATEGORIES = 20  # the commonest are compared one by one, and the others together
_NOTABLE = 0.1  # a column has drifted if its distance exceeds that of chance by this much
_CHANCE = 1.6  # divided by the root of the rows, a distance that sampling alone seldom reaches
_MEDIAN_DIGITS = 6  # significant digits that are shown


class _Change(NamedTuple):
    """How far one column has moved from training, and the main difference in words."""

    distance: float
    description: Message


def _cumulative_distance(quantiles: Array, ordered: Array) -> float:
    """Return the largest gap between the cumulative distributions of two sorted arrays of numbers."""

    def largest_gap(side: Literal["left", "right"]) -> float:
        new_shares = np.searchsorted(ordered, quantiles, side) / len(ordered)
        old_shares = np.searchsorted(quantiles, quantiles, side) / len(quantiles)
        return float(np.abs(new_shares - old_shares).max())

    return max(largest_gap("left"), largest_gap("right"))


def _median_text(text: str, median: Median) -> str | Message:
    return text if median.is_exact else Message("about", value=text)


def _change_of_median(column: NumberColumn, old: Median, new: Median) -> Message:
    """Return the words for a column's median in training and in the new rows."""
    old_text, new_text = value_texts(column, [old.value, new.value], _MEDIAN_DIGITS)
    return Message("drift_median", old=_median_text(old_text, old), new=_median_text(new_text, new))


def _trained_gap_share(term: Term, feature_means: Array) -> float:
    """Return the share of training rows with an empty cell, from the means of a number term's features."""
    share = 0.0
    position = 0
    for block in term.blocks():
        (code,) = block
        if code.kind == Kind.GAP:
            share += feature_means[position]
        position += size_of(block)
    return float(share)


def _change_of_categories(column: CategoryColumn, old_shares: Array, values: Array) -> _Change:
    """Compare a column's new ``values`` with each category's share in training.

    ``values`` holds the number of each new row's category, or NaN for a category that training did not see.
    """
    is_unseen = np.isnan(values)
    unseen_share = float(is_unseen.mean())
    new_shares = np.bincount(values[~is_unseen].astype(int), minlength=len(old_shares)) / len(values)
    common = np.argsort(-old_shares, kind="stable")[:_CATEGORIES]
    moves = new_shares[common] - old_shares[common]
    move_of_others = abs(moves.sum() + unseen_share)
    distance = float((np.abs(moves).sum() + move_of_others + unseen_share) / 2)
    if unseen_share and unseen_share >= np.abs(moves).max():
        return _Change(distance, Message("drift_unseen", new=unseen_share))
    most_moved = common[np.abs(moves).argmax()]
    description = Message(
        "drift_share",
        name=column.spelling(most_moved),
        old=old_shares[most_moved],
        new=new_shares[most_moved],
    )
    return _Change(distance, description)


class Drift:
    """Measures how far a table's new rows are from a model's training rows, on a random sample of them."""

    def __init__(self) -> None:
        self.rows = 0  # that have been seen
        self._parts: list[Array] = []  # the sample's parsed values, each as (columns, rows)
        self._sampled_rows = 0
        self._sampled_share = 1.0  # halves whenever the sample outgrows its limit
        self._random = np.random.RandomState(0)

    def _thinned(self, values: Array, share: float) -> Array:
        """Return a random ``share`` of the rows in ``values``, which is (columns, rows)."""
        if share == 1:
            return values
        return values[:, self._random.random_sample(values.shape[1]) < share]

    def see(self, encoded: Encoded) -> None:
        """Offer some new rows to the sample. Rows that do not come from a table are ignored."""
        if not encoded.typed:
            return
        values = encoded.typed.values
        columns, rows = values.shape
        self.rows += rows
        part = self._thinned(values, self._sampled_share)
        self._parts.append(part)
        self._sampled_rows += part.shape[1]
        limit = min(_SAMPLE_ROWS, _SAMPLE_CELLS / max(columns, 1))
        while self._sampled_rows > limit:
            half = self._thinned(np.hstack(self._parts), 0.5)
            self._parts = [half]
            self._sampled_rows = half.shape[1]
            self._sampled_share /= 2

    def _change_of_numbers(
        self, column: NumberColumn, quantiles: Array, old_median: Median, old_gaps: float, values: Array
    ) -> _Change:
        """Compare a column's new ``values``, NaN where empty, with its figures from training.

        ``old_gaps`` was the share of empty cells. That share or the numbers count, whichever moved more.
        """
        ordered = np.sort(values[~np.isnan(values)])
        new_gaps = 1 - len(ordered) / len(values)
        of_gaps = _Change(abs(new_gaps - old_gaps), Message("drift_gaps", old=old_gaps, new=new_gaps))
        if not len(ordered):
            return of_gaps
        distance = _cumulative_distance(quantiles, ordered)
        if of_gaps.distance > distance:
            return of_gaps
        new_median = Median(float(np.nanmedian(values)), is_exact=self._sampled_share == 1)
        return _Change(distance, _change_of_median(column, old_median, new_median))

    def summary(self, model: Model) -> list[Facts] | None:
        """Return each column's drift, the largest first, or None if the model has no profile to compare."""
        profile = model.profile
        if not profile or not self._sampled_rows:
            return None
        schema = model.schema
        means = profile.means
        by_chance = _CHANCE * np.sqrt(1 / self._sampled_rows + 1 / profile.rows)
        entries = []
        for n, (term, start, values) in enumerate(zip(schema.terms, schema.starts, np.hstack(self._parts))):
            column = term.column
            if model.horizon and column.name == model.horizon.column:  # new rows are meant to be later
                continue
            feature_means = means[start : start + term.width]
            if isinstance(column, CategoryColumn):
                change = _change_of_categories(column, feature_means, values)
            else:
                old_gaps = _trained_gap_share(term, feature_means)
                change = self._change_of_numbers(
                    column, profile.quantiles[n], profile.median(n), old_gaps, values
                )
            entries.append(
                {
                    "column": column.name,
                    "distance": change.distance,
                    "drifted": bool(change.distance > _NOTABLE + by_chance),
                    "change": change.description,
                }
            )
        return sorted(entries, key=lambda entry: -entry["distance"])
