"""How features enter a network, so that the caller need not prepare them.

Each input is centred and scaled. A curve's features are read as a softly clipped number plus a ramp for each
interval between knots (Gorishniy, Rubachev and Babenko, 2022). Ramps are dense, but their weights add up to
one for each knot, so the rows stay sparse.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from typing import ClassVar, NamedTuple

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.loop import Source
from rosenblatt.engine.neurons.moments import Moments, moments_of
from rosenblatt.engine.row_ops import column, span, value
from rosenblatt.engine.rows import Array, Batch, Csr, RowData, Rows
from rosenblatt.engine.state import finite
from rosenblatt.engine.structure import CurveFeatures, Structure

PLAIN, FIRST_KNOT, LATER_KNOT = range(3)  # an input's role: an ordinary feature, or a knot of a curve
_UNREAD = -1  # the input number of a feature that the network leaves out
_OFFSET = -2  # likewise, of a feature that bypasses the network and is added to its score
# With more sparse inputs than this, those in less than this share of rows are updated only when they occur.
_MANY_INPUTS = 2_000
_RARE = 0.01
_LEAST_SHARE = 0.05  # a feature between 0 and 1 that reaches this is not scaled
_WIDEST = 10  # the range of a scaled input is at most this
_LEAST_SPREAD = 1e-30  # so that a scale is finite in float32
_FAR = 1e3  # a feature whose mean lies this many spreads from 0 would lose digits to rounding
_RAMP = 0.3  # the height of each of a curve's ramps,
_RAMP_INTERVALS = 16  # up to this many ramps
_RAMP_POWER = 0.75  # with more ramps, their height falls by this power of their number
_SOFT_REACH = 3.0  # a softly clipped number stays within this many interquartile ranges of the median


class Staged(NamedTuple):
    """Rows that have been copied into the form that a network's kernels take: dense and scaled, or sparse."""

    dense: Array  # (rows, inputs), or empty
    # Sparse rows, as in a CSR matrix: the entries' unscaled values, their inputs, and where each row starts.
    values: Array
    inputs: Array
    starts: Array


@dataclass
class _Extremes:
    """Each feature's lowest and highest value over some rows. Adding two merges their rows."""

    low: Array
    high: Array
    rows: Array  # the number of rows that have an entry for the feature

    def __add__(self, other: "_Extremes") -> "_Extremes":
        return _Extremes(
            np.minimum(self.low, other.low), np.maximum(self.high, other.high), self.rows + other.rows
        )


@kernel
def _find_extremes(X: RowData, order: Array, low: Array, high: Array, rows: Array) -> None:
    """Widen each feature's ``low`` and ``high`` to its entries in the rows, and count them in ``rows``."""
    for i in order:
        start, stop = span(X, uintp(i))
        for p in range(start, stop):
            j = column(X, p)
            x = np.float64(value(X, uintp(i), p))
            low[j] = min(low[j], x)
            high[j] = max(high[j], x)
            rows[j] += 1


def _extremes_of(batch: Batch) -> _Extremes:
    """Return each feature's lowest and highest value over the batch's active rows."""
    width = batch.rows.width
    low = np.full(width, np.inf)
    high = np.full(width, -np.inf)
    rows = np.zeros(width)
    _find_extremes(batch.rows.data, batch.active, low, high, rows)
    has_zeros = rows < len(batch.active)  # which a sparse matrix does not hold as entries
    low[has_zeros] = np.minimum(low[has_zeros], 0)
    high[has_zeros] = np.maximum(high[has_zeros], 0)
    return _Extremes(low, high, rows)


def _squared_deviations(batch: Batch, features: Array, mean: Array) -> Array:
    """Return the weighted sum of each of some features' squared deviations from their ``mean``."""
    values = batch.rows.matrix()[:, features][batch.active]
    if sparse.issparse(values):
        values = values.toarray()
    return batch.weights_of(batch.active) @ (values - mean) ** 2


def _deviations(source: Source, moments: Moments, extremes: _Extremes) -> Array:
    """Return each feature's standard deviation. For one far from 0 that takes a second pass over the rows."""
    squares = moments.diagonal.copy()
    ranges = extremes.high - extremes.low
    far = np.flatnonzero((ranges > 0) & (np.abs(moments.mean) > _FAR * ranges))
    if len(far):
        squares[far] = source.total(_squared_deviations, far, moments.mean[far])
    return np.sqrt(squares / moments.mass)


def _scales(deviation: Array, extremes: _Extremes) -> Array:
    """Return the factor that standardises each feature. Indicators and shares keep a factor of 1."""
    low = extremes.low
    high = extremes.high
    spread_if_varied = np.maximum(deviation, (high - low) / _WIDEST)
    spread_if_constant = np.where(high == 0, 1, np.abs(high))
    spread = np.where(high > low, spread_if_varied, spread_if_constant)
    is_share = (low >= 0) & (high <= 1) & (high >= _LEAST_SHARE)
    return np.where(is_share, 1, 1 / np.maximum(spread, _LEAST_SPREAD))


def _soft_line(curve: CurveFeatures, shares: Array) -> Array:
    """Return a curve's knots as robust z-scores: from the median, in interquartile ranges, softly clipped.

    ``shares`` holds the share of the rows at each knot.
    """
    lower, median, upper = np.interp([0.25, 0.5, 0.75], np.cumsum(shares) - shares / 2, curve.knots)
    deviation = np.sqrt(shares @ (curve.knots - shares @ curve.knots) ** 2)
    unit = max(upper - lower, deviation / _SOFT_REACH) or np.ptp(curve.knots)
    z = (curve.knots - median) / unit
    return z / np.hypot(1, z / _SOFT_REACH)


@kernel
def _stage_dense(X: Array, order: Array, centre: Array, scale: Array, staged: Array) -> int:
    """Write the dense rows in ``order``, centred and scaled, into ``staged``.

    Return the number of rows done, which falls short at a row that is not finite.
    """
    for n in range(len(order)):
        row = X[uintp(order[n])]
        target = staged[n]
        is_finite = True
        for j in range(len(row)):
            target[j] = (row[j] - centre[j]) * scale[j]
            is_finite &= isfinite(target[j])
        if not is_finite:
            return n
    return len(order)


@kernel
def _stage_sparse(X: Csr, order: Array, input_of: Array, staged: Staged) -> int:
    """Copy the sparse rows in ``order`` into ``staged``, with input numbers in place of their columns.

    Return the number of rows done, which falls short at a row that is not finite.
    """
    count = np.intp(0)
    for n in range(len(order)):
        i = uintp(order[n])
        start, stop = span(X, i)
        for p in range(start, stop):
            staged.values[count] = value(X, i, p)
            staged.inputs[count] = input_of[column(X, p)]
            if not isfinite(staged.values[count]):
                return n
            count += np.intp(staged.inputs[count] >= 0)  # an unread entry is overwritten, with no branch
        staged.starts[n + 1] = count
    return len(order)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Which features a network reads as its inputs, and how it centres and scales each.

    The weights of the first ``steady`` inputs are updated at every step. The other inputs are rare sparse
    features, which are not centred, and whose weights are updated only when they occur.
    """

    STORED: ClassVar[dict] = {
        **dict.fromkeys(("input_of", "centre", "scale", "line", "role"), Array),
        "steady": int,
    }
    input_of: Array  # for each feature, its input's number, or a negative one if the network does not read it
    centre: Array  # for each input
    scale: Array  # for each input, its factor. At a knot, the height of the ramp that ends there
    line: Array  # at a knot, the softly clipped number
    role: Array  # PLAIN, FIRST_KNOT or LATER_KNOT
    steady: int

    @classmethod
    def of(cls, source: Source, structure: Structure, is_sparse: bool, reads_rare: bool) -> "Inputs":
        """Choose a network's inputs and their scaling from the training rows.

        With ``reads_rare`` False, rare sparse features are left out, unless there are no others.
        """
        moments = source.total(moments_of, False)
        extremes = source.total(_extremes_of)
        mean = moments.mean
        scale = _scales(_deviations(source, moments, extremes), extremes)
        line = np.zeros(len(mean))
        role = np.full(len(mean), PLAIN, np.int32)
        is_read = np.ones(len(mean), bool)
        for curve in structure.curves:
            role[curve.span] = LATER_KNOT
            role[curve.start] = FIRST_KNOT
            line[curve.span] = _soft_line(curve, mean[curve.span])
            ramps = len(curve.knots) - 1
            scale[curve.span] = _RAMP * min(1, _RAMP_INTERVALS / ramps) ** _RAMP_POWER
            # A trend's knots go on past the rows. A ramp there could never be learned.
            reached = np.flatnonzero(mean[curve.span]).max(initial=0)
            scale[curve.start + reached + 1 : curve.span.stop] = 0
        for grid in structure.grids:  # finding pairs is the network's own work
            is_read[grid.span] = False
        is_read[structure.offsets] = False
        is_rare = np.zeros(len(mean), bool)
        if is_sparse and np.count_nonzero(is_read) > _MANY_INPUTS:
            is_rare = (extremes.rows < _RARE * source.count) & (role == PLAIN) & is_read
        steady = np.flatnonzero(is_read & ~is_rare)
        features = steady
        if reads_rare or not len(steady):
            features = np.r_[steady, np.flatnonzero(is_rare)]
        input_of = np.full(len(mean), _UNREAD, np.int32)
        input_of[structure.offsets] = _OFFSET
        input_of[features] = np.arange(len(features))
        centre = mean * np.where(is_rare, 0, 1)
        return cls(input_of, centre[features], scale[features], line[features], role[features], len(steady))

    def __len__(self) -> int:
        return len(self.centre)

    @cached_property
    def offsets(self) -> Array:
        """The positions of the features that are added to the score as they are."""
        return np.flatnonzero(self.input_of == _OFFSET)

    @cached_property
    def _origin(self) -> Array:
        """What is taken off each input of a sparse row before it is rounded to float32: mostly 0."""
        return np.where(np.abs(self.centre * self.scale) > _FAR, self.centre, 0.0)

    @cached_property
    def _has_origin(self) -> bool:
        return bool(self._origin.any())

    @cached_property
    def staged_centre(self) -> Array:
        """Each input's centre in staged sparse rows."""
        return self.centre - self._origin

    def _from_origin(self, rows: Rows, order: Array) -> sparse.csr_array:
        """Return the rows at the positions ``order`` as a sparse matrix, less the inputs' origin."""
        X = sparse.csr_array(rows.matrix(order))
        if not self._has_origin:
            return X
        origin = np.where(self.input_of >= 0, self._origin[np.maximum(self.input_of, 0)], 0.0)
        of_all_rows = sparse.csr_array(np.ones((len(order), 1))) @ sparse.csr_array(origin[None])
        return X - of_all_rows

    def grown(self, width: int, moved: Array | slice) -> "Inputs":
        """Return the inputs for ``width`` features, with the old ones at ``moved``. Each new one is rare."""
        added = width - len(self.input_of)
        is_new = np.ones(width, bool)
        is_new[moved] = False
        input_of = np.empty(width, np.int32)
        input_of[moved] = self.input_of
        input_of[is_new] = len(self) + np.arange(added)
        return replace(
            self,
            input_of=input_of,
            centre=np.pad(self.centre, (0, added)),
            scale=np.pad(self.scale, (0, added), constant_values=1),
            line=np.pad(self.line, (0, added)),
            role=np.pad(self.role, (0, added)),
        )

    def stage(self, rows: Rows, order: Array) -> Staged:
        """Copy the rows at the positions ``order`` into the kernels' form. Refuse one that is not finite."""
        are_all_plain = self.steady == rows.width and not self.role.any()
        if are_all_plain and not rows.is_sparse:
            staged = Staged(np.empty((len(order), rows.width), np.float32), *_entry_buffers(0, 0))
            done = _stage_dense(rows.data, order, self.centre, self.scale, staged.dense)
        else:
            X = rows.data
            positions = order
            if self._has_origin or not rows.is_sparse:
                X = Rows(self._from_origin(rows, order)).data
                positions = np.arange(len(order), dtype=np.uint32)
            entries = int((X.indptr[positions + 1] - X.indptr[positions]).sum())
            staged = Staged(np.empty((0, 0), np.float32), *_entry_buffers(entries + 1, len(order)))
            done = _stage_sparse(X, positions, self.input_of, staged)
        if done < len(order):
            raise rows.fault(order[done])
        return staged

    def plain_weights(self, weights: Array, bias: Array) -> tuple[Array, Array]:
        """Return a first layer's weights, as (features, units), and its bias, with the scaling folded in."""
        plain = weights * self.scale[:, None]
        for first in np.flatnonzero(self.role == FIRST_KNOT):
            is_later_knot = np.r_[self.role[first + 1 :], PLAIN] == LATER_KNOT
            later_knots = np.argmin(is_later_knot)  # up to the first input that is none
            knots = slice(first, first + 1 + later_knots)
            plain[first] = 0  # its weights are the line's slopes, and it has no ramp
            plain[knots] = np.cumsum(plain[knots], axis=0) + np.outer(self.line[knots], weights[first])
        with_unread = np.vstack([plain, np.zeros(len(bias))])  # the index _UNREAD picks this last row
        return with_unread[np.maximum(self.input_of, _UNREAD)], bias - self.centre @ plain

    def is_sound(self) -> bool:
        """Return whether the arrays, as read from a file, have types and shapes that fit one another."""
        floats = (self.centre, self.scale, self.line)
        integers = (self.input_of, self.role)
        if any(array.ndim != 1 for array in (*floats, *integers)):
            return False
        if any(array.dtype != np.int32 for array in integers):
            return False
        count = len(self.role)
        if not all(array.dtype == float and len(array) == count and finite(array) for array in floats):
            return False
        numbers_in_use = np.sort(self.input_of[self.input_of >= 0])
        if not np.array_equal(numbers_in_use, np.arange(count)):
            return False
        return count > 0 and 0 <= self.steady <= count and self.input_of.min() >= _OFFSET


def _entry_buffers(entries: int, rows: int) -> tuple[Array, Array, Array]:
    """Return arrays for the ``values``, ``inputs`` and ``starts`` of sparse ``Staged`` rows."""
    return np.empty(entries, np.float32), np.empty(entries, np.int32), np.zeros(rows + 1, np.intp)
