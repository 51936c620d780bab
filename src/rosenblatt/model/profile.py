"""What a table's training rows were like: the average row, and how each column's values were spread."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel
from rosenblatt.model.digest import Digest
from rosenblatt.tables.schema import Schema

Array = np.ndarray
QUANTILES = 40  # kept for each column
_KEPT_DIGESTS = 12


class Median(NamedTuple):
    """The median of one column over the training rows."""

    value: float
    is_exact: bool  # False if it comes from a sample of the rows


@kernel
def add_columns(values: Array, indices: Array, sums: Array) -> None:
    """Add a sparse matrix's column sums to ``sums``, given its stored values and their column indices."""
    for entry in range(len(values)):
        sums[uintp(indices[entry])] += values[entry]


def quantiles_of(values: Array) -> Array:
    """Return evenly spaced quantiles of each column, as (columns, QUANTILES), ignoring gaps.

    ``values`` is (columns, rows), with NaN for a gap. A column that has only gaps gets zeros.
    """
    ordered = np.sort(values, axis=1)  # gaps last
    filled_cells = np.count_nonzero(~np.isnan(values), axis=1)
    levels = (np.arange(QUANTILES) + 0.5) / QUANTILES
    positions = (levels * filled_cells[:, None]).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, positions, axis=1))


def medians_of(values: Array) -> Array:
    """Return each column's median, ignoring gaps, for ``values`` as (columns, rows). All gaps give 0."""
    ordered = np.sort(values, axis=1)  # gaps last
    filled_cells = np.count_nonzero(~np.isnan(values), axis=1)
    lower_middle = np.maximum(filled_cells - 1, 0) // 2
    upper_middle = filled_cells // 2
    middle_values = np.take_along_axis(ordered, np.stack([lower_middle, upper_middle], axis=1), axis=1)
    return np.nan_to_num((middle_values / 2).sum(axis=1))  # halving first avoids an overflow


@dataclass(eq=False)
class Profile:
    """Statistics of a table model's training rows, for explaining its scores and for detecting drift."""

    STORED: ClassVar[dict[str, Any]] = {
        "rows": int,
        "sums": Array,
        "quantiles": Array,
        "text_effects": Array,
        "term_sizes": Array,
        "medians": Array,
        "median_rows": int,
        "weight_unit": float | None,
        "digests": list[Digest],
        "least_known": Array,
    }
    rows: int
    sums: Array  # of each feature, over the rows
    quantiles: Array  # (columns other than text, QUANTILES)
    text_effects: Array  # each text column's mean absolute contribution
    term_sizes: Array = field(default_factory=lambda: np.zeros(0))  # the same for each term of a network
    medians: Array = field(default_factory=lambda: np.zeros(0))  # one for each row of ``quantiles``, or none
    median_rows: int = 0  # the number of rows from which the medians were taken
    weight_unit: float | None = None  # the weight that counts as one ordinary row, if the rows had weights
    digests: list[Digest] = field(default_factory=list)  # of the latest runs' rows
    # For each text column, or for none: the share of a text's n-grams that must be known for it to be sure.
    least_known: Array = field(default_factory=lambda: np.zeros(0))

    @property
    def means(self) -> Array:
        """Each feature's mean over the training rows."""
        return self.sums / self.rows

    def median(self, column: int) -> Median:
        """Return the training median of the column at this position. Older models estimate it."""
        if not len(self.medians):
            return Median(float(np.median(self.quantiles[column])), False)
        return Median(float(self.medians[column]), self.median_rows == self.rows)

    def joined(self, later: "Profile", moved: Array | slice) -> "Profile":
        """Return the profile of these rows and a ``later`` batch. ``moved`` has the old features' new places.

        Quantiles and medians cannot be merged, so they come from whichever profile has more rows.
        """
        sums = later.sums.copy()
        sums[moved] += self.sums
        larger = later if later.rows > self.rows else self
        return replace(
            larger,
            rows=self.rows + later.rows,
            sums=sums,
            weight_unit=self.weight_unit or later.weight_unit,
            digests=[*self.digests, *later.digests][-_KEPT_DIGESTS:],
        )

    def fits(self, schema: Schema) -> bool:
        """Return whether a profile read from a model file has the array sizes that ``schema`` needs."""
        texts = len(schema.text_columns)
        other_columns = len(schema.columns) - texts
        empty = (0,)
        return (
            self.sums.shape == (schema.width,)
            and len(self.quantiles) == other_columns
            and self.text_effects.shape == (texts,)
            and self.least_known.shape in (empty, (texts,))
            and self.term_sizes.shape in (empty, (len(schema.terms),))
            and self.medians.shape in (empty, (other_columns,))
        )

    def is_sound(self) -> bool:
        """Return whether a profile read from a model file has rows, and only finite numbers."""
        arrays = (
            self.sums,
            self.quantiles,
            self.text_effects,
            self.term_sizes,
            self.medians,
            self.least_known,
        )
        are_finite = all(array.dtype == float and np.isfinite(array).all() for array in arrays)
        if self.weight_unit is not None and self.weight_unit <= 0:
            return False
        return self.rows > 0 and are_finite and self.quantiles.shape[1:] == (QUANTILES,)
