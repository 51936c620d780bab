"""The RBF kernel for training on many dense support vectors: distances, exponentials and sums in one pass.

It works in float32, which is enough to tell whether a row is inside the margin. Predictions never use it.
"""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, Lanes, load, multiply_add, splat, store
from rosenblatt.engine.learners.similarity import LOG2_E, exp2_series
from rosenblatt.engine.rows import Array

_GROUP = 4  # support vectors that share each load of the rows
_THREAD_ROWS = 128  # the rows that a thread takes at a time
_WIDE = 400  # from this many features on, a thread takes half as many rows, so that they stay in the cache
# Adding this to a float32 leaves a whole number, with the exponent's bias, in the last bits.
_ROUNDER = np.float32(1.5 * 2**23 + 127)
_LOWEST_POWER = np.float32(-60)  # of two. Smaller similarities are raised to this, since denormals are slow
_ONE = np.float32(1)
_SERIES = tuple(map(np.float32, exp2_series(6)))
_FARTHEST = 1e15  # a limit on scaled values, whose square is still a float32


def scaled(rows: Array, centre: Array, gamma: float) -> Array:
    """Return the rows in float32, shifted and scaled so that their RBF kernel is simply 2^(-‖x - z‖²)."""
    moved = (rows - centre) * np.sqrt(gamma * LOG2_E)
    return moved.clip(-_FARTHEST, _FARTHEST).astype(np.float32)


@part
def _exp2(power: np.float32) -> np.float32:
    """Return 2^power in float32, for power <= 0. Unlike the C library's, this vectorises on every CPU."""
    power = _LOWEST_POWER if power < _LOWEST_POWER else power
    rounded = power + _ROUNDER
    fraction = power - (rounded - _ROUNDER)
    series = np.float32(0)
    for coefficient in _SERIES:
        series = (series + coefficient) * fraction
    # Shifted into a float's exponent, the whole part of the power gives two to that power.
    exponent_bits = np.int32(np.float32(rounded).view(np.int32) << 23)
    return (_ONE + series) * exponent_bits.view(np.float32)


@part
def _plus_square(total: Lanes, rows: Lanes, coordinate: float) -> Lanes:
    """Return total + (rows - coordinate)², for one feature of sixteen rows."""
    difference = rows - splat(coordinate)
    return multiply_add(difference, difference, total)


@part
def _distances(support: Array, first: int, panels: Array, buffer: Array) -> None:
    """Write the squared distances from four support vectors to all rows into four rows of ``buffer``.

    The vectors begin at ``first``. ``panels`` holds the rows in groups of sixteen, as (groups, features, 16).
    """
    width = support.shape[1]
    last = len(support) - 1
    a = support[first]
    b = support[min(first + 1, last)]
    c = support[min(first + 2, last)]
    d = support[min(first + 3, last)]
    for panel in range(len(panels)):
        to_a = to_b = to_c = to_d = splat(np.float32(0))
        for j in range(width):
            rows = load(panels, (panel * width + j) * LANES, LANES)
            to_a = _plus_square(to_a, rows, a[j])
            to_b = _plus_square(to_b, rows, b[j])
            to_c = _plus_square(to_c, rows, c[j])
            to_d = _plus_square(to_d, rows, d[j])
        store(buffer[0], panel * LANES, LANES, to_a)
        store(buffer[1], panel * LANES, LANES, to_b)
        store(buffer[2], panel * LANES, LANES, to_c)
        store(buffer[3], panel * LANES, LANES, to_d)


@kernel
def _sweep(
    support: Array,
    alphas: Array,
    panels: Array,
    buffer: Array,
    scores: Array,
    least_distances: Array,
    slots: Array,
) -> None:
    """Add each support vector's RBF similarity to each row, times its ``alphas``, to the rows' ``scores``.

    Unless ``least_distances`` is empty, also write each row's nearest support vector into ``slots``.
    ``buffer`` is a ring for the similarities, so it keeps them all if it has a row for each vector.
    """
    for first in range(0, len(support), _GROUP):
        group = buffer[first % len(buffer) :]
        _distances(support, first, panels, group)
        for slot in range(first, min(first + _GROUP, len(support))):
            similar = group[slot - first]  # squared distances, until the second loop
            for i in range(len(least_distances)):
                slots[i] = slot if similar[i] < least_distances[i] else slots[i]
                least_distances[i] = similar[i] if similar[i] < least_distances[i] else least_distances[i]
            for i in range(len(similar)):
                similar[i] = _exp2(-similar[i])
            for k in range(len(scores)):
                alpha = np.float32(alphas[slot, k])
                class_scores = scores[k]
                if alpha != 0:
                    for i in range(len(similar)):
                        class_scores[i] += alpha * similar[i]


class SweepResult(NamedTuple):
    """Some rows' scores under the RBF kernel, and their nearest support vectors if those were asked for."""

    scores: Array  # (outputs, rows)
    slots: Array  # the position of each row's nearest support vector
    closeness: Array  # K between each row and its nearest support vector


def _panels(rows: Array) -> Array:
    """Return the rows in groups of sixteen, transposed so that one load gets a feature of all sixteen."""
    padded = np.zeros((len(rows) + -len(rows) % LANES, rows.shape[1]), np.float32)
    padded[: len(rows)] = rows
    return np.ascontiguousarray(padded.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1))


def _sweep_rows(
    support: Array, alphas: Array, rows: Array, buffer_rows: int, nearest: bool
) -> tuple[SweepResult, Array]:
    """Score ``scaled`` rows against the support vectors on one thread, as ``sweep`` does on several.

    Also return the buffer of RBF similarities, as (buffer_rows, rows). It holds those of all the vectors if
    ``buffer_rows`` is their number.
    """
    panels = _panels(rows)
    count = len(rows)
    padded_count = len(panels) * LANES
    buffer = np.empty((buffer_rows + -buffer_rows % _GROUP, padded_count), np.float32)
    scores = np.zeros((alphas.shape[1], padded_count), np.float32)
    searched_rows = padded_count if nearest else 0
    least_distances = np.full(searched_rows, np.inf, np.float32)
    slots = np.zeros(padded_count, np.int32)
    _sweep(support, alphas, panels, buffer, scores, least_distances, slots)
    result = SweepResult(scores[:, :count], slots[:count], np.exp2(-least_distances[:count]))
    return result, buffer[:buffer_rows, :count]


def between(left: Array, right: Array) -> Array:
    """Return the RBF similarities of two sets of ``scaled`` rows, as (left rows, right rows)."""
    no_alphas = np.zeros((len(left), 0))
    _, similarities = _sweep_rows(left, no_alphas, right, len(left), nearest=False)
    return similarities.astype(float)


def sweep(support: Array, alphas: Array, rows: Array, nearest: bool, pool: Executor) -> SweepResult:
    """Score ``scaled`` rows against the support vectors, whose coefficients are ``alphas``, on threads.

    If ``nearest`` is True, also find each row's nearest support vector. The scores have no bias.
    """
    size = _THREAD_ROWS if rows.shape[1] < _WIDE else _THREAD_ROWS // 2

    def sweep_piece(start: int) -> SweepResult:
        result, _ = _sweep_rows(support, alphas, rows[start : start + size], _GROUP, nearest)
        return result

    pieces = pool.map(sweep_piece, range(0, len(rows), size))
    return SweepResult(*(np.concatenate(arrays, axis=-1) for arrays in zip(*pieces)))
