"""How features enter a network, so that the caller need not prepare them.

Each input is centred and scaled. A curve's features are read as a softly clipped number plus a ramp for each
interval between knots (Gorishniy, Rubachev and Babenko, 2022). Ramps are dense, but their weights add up to
one for each knot, so the rows stay sparse.
"""

from dataclasses import dataclass, replace
from math import isfinite
from typing import ClassVar, NamedTuple

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.loop import Source
from rosenblatt.engine.neurons.moments import moments_of
from rosenblatt.engine.row_ops import column, span, value
from rosenblatt.engine.rows import Array, Batch, Csr, RowData, Rows
from rosenblatt.engine.state import finite
from rosenblatt.engine.structure import CurveFeatures, Structure

PLAIN, FIRST_KNOT, LATER_KNOT = 0, 1, 2  # an input's role
_MANY_INPUTS, _RARE = 2_000, 0.01  # of so many sparse inputs, the rare are updated only when they occur
_LEAST_SHARE = 0.05  # a feature between 0 and 1 that reaches this is left as it is
_WIDEST = 10  # the range of a scaled input is at most this
_RAMP, _RAMP_INTERVALS = 0.3, 16  # the height of each of so many ramps
_RAMP_POWER = 0.75  # with more ramps, their height falls by this power of their number
_SOFT_REACH = 3.0


class Staged(NamedTuple):
    """Some rows as a network's kernels take them: dense and scaled, or else sparse with input numbers."""

    dense: Array  # (rows, inputs), or empty
    values: Array
    inputs: Array
    starts: Array


@dataclass
class _Extremes:
    low: Array
    high: Array
    rows: Array  # that have the feature

    def __add__(self, other: "_Extremes") -> "_Extremes":
        return _Extremes(
            np.minimum(self.low, other.low), np.maximum(self.high, other.high), self.rows + other.rows
        )


@kernel
def _find_extremes(X: RowData, order: Array, low: Array, high: Array, rows: Array) -> None:
    for i in order:
        start, stop = span(X, uintp(i))
        for p in range(start, stop):
            j = column(X, p)
            x = np.float64(value(X, uintp(i), p))
            low[j] = min(low[j], x)
            high[j] = max(high[j], x)
            rows[j] = rows[j] + 1


def _extremes_of(batch: Batch) -> _Extremes:
    width = batch.rows.width
    found = _Extremes(np.full(width, np.inf), np.full(width, -np.inf), np.zeros(width))
    _find_extremes(batch.rows.data, batch.active, found.low, found.high, found.rows)
    absent = found.rows < len(batch.active)
    found.low[absent], found.high[absent] = (
        np.minimum(found.low[absent], 0),
        np.maximum(found.high[absent], 0),
    )
    return found


def _soft_line(curve: CurveFeatures, shares: Array) -> Array:
    """Return the knots measured from the median in interquartile ranges, and softly clipped."""
    lower, median, upper = np.interp([0.25, 0.5, 0.75], np.cumsum(shares) - shares / 2, curve.knots)
    deviation = np.sqrt(shares @ (curve.knots - shares @ curve.knots) ** 2)
    z = (curve.knots - median) / (max(upper - lower, deviation / _SOFT_REACH) or np.ptp(curve.knots))
    return z / np.hypot(1, z / _SOFT_REACH)


@kernel
def _stage_dense(X: Array, order: Array, centre: Array, scale: Array, staged: Array) -> int:
    """Return the number of rows before the first that is not finite."""
    for n in range(len(order)):
        row = X[uintp(order[n])]
        target = staged[n]
        sound = True
        for j in range(len(row)):
            target[j] = (row[j] - centre[j]) * scale[j]
            sound &= isfinite(target[j])
        if not sound:
            return n
    return len(order)


@kernel
def _stage_sparse(X: Csr, order: Array, input_of: Array, staged: Staged) -> int:
    count = 0
    for n in range(len(order)):
        start, stop = span(X, uintp(order[n]))
        for p in range(start, stop):
            staged.values[count] = X.values[p]
            staged.inputs[count] = input_of[column(X, p)]
            if not isfinite(staged.values[count]):
                return n
            count += staged.inputs[count] >= 0
        staged.starts[n + 1] = count
    return len(order)


@dataclass(frozen=True, eq=False)
class Inputs:
    """The first ``steady`` inputs are updated at every step. The others are rare, and are not centred."""

    STORED: ClassVar[dict] = {
        **dict.fromkeys(("input_of", "centre", "scale", "line", "role"), Array),
        "steady": int,
    }
    input_of: Array  # for each feature, its input's number, or -1 if the network does not read it
    centre: Array  # for each input
    scale: Array  # at a knot, the height of the ramp that ends there
    line: Array  # at a knot, the softly clipped number
    role: Array
    steady: int

    @classmethod
    def of(cls, source: Source, structure: Structure, is_sparse: bool, reads_rare: bool) -> "Inputs":
        moments = source.total(moments_of, False)
        extremes = source.total(_extremes_of)
        mean = moments.mean
        low = extremes.low
        high = extremes.high
        spread = np.maximum(np.sqrt(moments.diagonal / moments.mass), (high - low) / _WIDEST)
        spread = np.where(high > low, spread, np.where(high == 0, 1, np.abs(high)))
        scale = np.where((low >= 0) & (high <= 1) & (high >= _LEAST_SHARE), 1, 1 / np.maximum(spread, 1e-30))
        line = np.zeros(len(mean))
        role = np.full(len(mean), PLAIN, np.int32)
        is_read = np.ones(len(mean), bool)
        for curve in structure.curves:
            role[curve.span] = LATER_KNOT
            role[curve.start] = FIRST_KNOT
            line[curve.span] = _soft_line(curve, mean[curve.span])
            scale[curve.span] = _RAMP * min(1, _RAMP_INTERVALS / (len(curve.knots) - 1)) ** _RAMP_POWER
        for grid in structure.grids:  # finding pairs is the network's own work
            is_read[grid.span] = False
        is_rare = (extremes.rows < _RARE * source.count) & (role == PLAIN) & is_read
        is_rare &= is_sparse and np.count_nonzero(is_read) > _MANY_INPUTS
        steady = np.flatnonzero(is_read & ~is_rare)
        features = np.r_[steady, np.flatnonzero(is_rare & (reads_rare or not len(steady)))]
        input_of = np.full(len(mean), -1, np.int32)
        input_of[features] = np.arange(len(features))
        return cls(
            input_of,
            (mean * ~is_rare)[features],
            scale[features],
            line[features],
            role[features],
            len(steady),
        )

    def __len__(self) -> int:
        return len(self.centre)

    def grown(self, width: int, moved: Array | slice) -> "Inputs":
        """Return the inputs with a rare one added for each new feature."""
        added = width - len(self.input_of)
        input_of = np.full(width, -2, np.int32)
        input_of[moved] = self.input_of
        input_of[input_of == -2] = len(self) + np.arange(added)
        centre, line, role = (np.pad(array, (0, added)) for array in (self.centre, self.line, self.role))
        return replace(
            self,
            input_of=input_of,
            centre=centre,
            scale=np.r_[self.scale, np.ones(added)],
            line=line,
            role=role,
        )

    def stage(self, rows: Rows, order: Array) -> Staged:
        """Copy these rows for the kernels, and refuse one that is not finite."""
        if not rows.is_sparse and self.steady == rows.width and not self.role.any():
            staged = Staged(np.empty((len(order), rows.width), np.float32), *_no_entries(0, 0))
            sound = _stage_dense(rows.data, order, self.centre, self.scale, staged.dense)
        else:
            X = rows.data
            chosen = order
            if not rows.is_sparse:
                X = Rows(sparse.csr_array(X[order])).data
                chosen = np.arange(len(order), dtype=np.uint32)
            entries = int((X.indptr[chosen + 1] - X.indptr[chosen]).sum())
            staged = Staged(np.empty((0, 0), np.float32), *_no_entries(entries + 1, len(order)))
            sound = _stage_sparse(X, chosen, self.input_of, staged)
        if sound < len(order):
            raise rows.fault(order[sound])
        return staged

    def plain_weights(self, weights: Array, bias: Array) -> tuple[Array, Array]:
        """Return the first layer as it acts on the features themselves: (features, units), and its bias."""
        plain = weights * self.scale[:, None]
        for first in np.flatnonzero(self.role == FIRST_KNOT):
            knots = slice(first, first + 1 + np.argmin(np.r_[self.role[first + 1 :], PLAIN] == LATER_KNOT))
            plain[first] = 0
            plain[knots] = np.cumsum(plain[knots], axis=0) + np.outer(self.line[knots], weights[first])
        return np.vstack([plain, np.zeros(len(bias))])[self.input_of], bias - self.centre @ plain

    def is_sound(self) -> bool:
        floats = (self.centre, self.scale, self.line)
        wholes = (self.input_of, self.role)
        if any(array.ndim != 1 for array in (*floats, *wholes)) or any(
            array.dtype != np.int32 for array in wholes
        ):
            return False
        fit = all(array.dtype == float and len(array) == len(self.role) and finite(array) for array in floats)
        numbered = np.array_equal(np.sort(self.input_of[self.input_of >= 0]), np.arange(len(self.role)))
        return fit and numbered and 0 <= self.steady <= len(self) > 0 and self.input_of.min() >= -1


def _no_entries(room: int, rows: int) -> tuple[Array, Array, Array]:
    return np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(rows + 1, np.intp)
