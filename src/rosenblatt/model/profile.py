"""What a table's training rows were like: the average row, and how each column's values were spread."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel
from rosenblatt.tables.schema import Schema

Array = np.ndarray
QUANTILES = 40


class Median(NamedTuple):
    value: float
    is_exact: bool  # False if it comes from a sample of the rows


@kernel
def add_columns(values: Array, indices: Array, sums: Array) -> None:
    for p in range(len(values)):
        sums[uintp(indices[p])] += values[p]


def quantiles_of(values: Array) -> Array:
    """Return each column's values at the middles of equal shares of its rows. Gaps are left out."""
    ordered = np.sort(values, axis=1)
    known = np.count_nonzero(~np.isnan(values), axis=1)
    positions = ((np.arange(QUANTILES) + 0.5) / QUANTILES * known[:, None]).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, positions, axis=1))


def medians_of(values: Array) -> Array:
    """Return each column's median, without its gaps. A column that has only gaps gets 0."""
    ordered = np.sort(values, axis=1)
    known = np.count_nonzero(~np.isnan(values), axis=1)
    middles = np.stack([np.maximum(known - 1, 0) // 2, known // 2], axis=1)
    return np.nan_to_num((np.take_along_axis(ordered, middles, axis=1) / 2).sum(axis=1))


@dataclass(eq=False)
class Profile:
    STORED: ClassVar[dict[str, Any]] = {
        "rows": int,
        "sums": Array,
        "quantiles": Array,
        "text_effects": Array,
        "term_sizes": Array,
        "medians": Array,
        "median_rows": int,
    }
    rows: int
    sums: Array  # of each feature
    quantiles: Array  # (columns but for text, QUANTILES)
    text_effects: Array  # each text column's mean absolute contribution
    term_sizes: Array = field(default_factory=lambda: np.zeros(0))  # each term's, if the model is a network
    medians: Array = field(default_factory=lambda: np.zeros(0))  # one for each row of ``quantiles``, or none
    median_rows: int = 0  # from which they were taken

    @property
    def means(self) -> Array:
        return self.sums / self.rows

    def median(self, column: int) -> Median:
        if not len(self.medians):
            return Median(float(np.median(self.quantiles[column])), False)
        return Median(float(self.medians[column]), self.median_rows == self.rows)

    def joined(self, later: "Profile", moved: Array | slice) -> "Profile":
        """Return the profile with later rows added. ``moved`` says where the old features now stand."""
        sums = later.sums.copy()
        sums[moved] += self.sums
        return replace(later if later.rows > self.rows else self, rows=self.rows + later.rows, sums=sums)

    def fits(self, schema: Schema) -> bool:
        texts = len(schema.text_columns)
        shapes = self.sums.shape, len(self.quantiles), self.text_effects.shape
        return (
            shapes == ((schema.width,), len(schema.columns) - texts, (texts,))
            and self.term_sizes.shape in ((0,), (len(schema.terms),))
            and self.medians.shape in ((0,), (len(self.quantiles),))
        )

    def is_sound(self) -> bool:
        arrays = self.sums, self.quantiles, self.text_effects, self.term_sizes, self.medians
        finite = all(array.dtype == float and np.isfinite(array).all() for array in arrays)
        return self.rows > 0 and finite and self.quantiles.shape[1:] == (QUANTILES,)
