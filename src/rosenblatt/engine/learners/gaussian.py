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
_PANEL = 128  # rows for one thread
_WIDE = 400  # features, from which so many rows would not stay in the cache
_ROUNDER = np.float32(1.5 * 2**23 + 127)
_LOWEST_POWER = np.float32(-60)
_ONE = np.float32(1)
_SERIES = tuple(map(np.float32, exp2_series(6)))
_FARTHEST = 1e15  # whose square is still a float32


def scaled(rows: Array, centre: Array, gamma: float) -> Array:
    """Return the rows in float32, shifted and scaled so that K(x, z) is 2^(-‖x - z‖²)."""
    return ((rows - centre) * np.sqrt(gamma * LOG2_E)).clip(-_FARTHEST, _FARTHEST).astype(np.float32)


@part
def _exp2(power: np.float32) -> np.float32:
    power = _LOWEST_POWER if power < _LOWEST_POWER else power
    whole = power + _ROUNDER
    rest = power - (whole - _ROUNDER)
    series = np.float32(0)
    for coefficient in _SERIES:
        series = (series + coefficient) * rest
    return (_ONE + series) * np.int32(np.float32(whole).view(np.int32) << 23).view(np.float32)


@part
def _plus_square(total: Lanes, rows: Lanes, coordinate: float) -> Lanes:
    difference = rows - splat(coordinate)
    return multiply_add(difference, difference, total)


@part
def _distances(support: Array, first: int, panels: Array, room: Array) -> None:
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
        store(room[0], panel * LANES, LANES, to_a)
        store(room[1], panel * LANES, LANES, to_b)
        store(room[2], panel * LANES, LANES, to_c)
        store(room[3], panel * LANES, LANES, to_d)


@kernel
def _sweep(
    support: Array, alphas: Array, panels: Array, room: Array, scores: Array, best: Array, slots: Array
) -> None:
    """Add up the scores and, if ``best`` is not empty, find each row's nearest support vector.

    ``room`` is a ring buffer for the similarities, so it keeps them all if it has a row for each vector.
    """
    for first in range(0, len(support), _GROUP):
        group = room[first % len(room) :]
        _distances(support, first, panels, group)
        for slot in range(first, min(first + _GROUP, len(support))):
            similar = group[slot - first]
            for i in range(len(best)):
                slots[i] = slot if similar[i] < best[i] else slots[i]
                best[i] = similar[i] if similar[i] < best[i] else best[i]
            for i in range(len(similar)):
                similar[i] = _exp2(-similar[i])
            for k in range(len(scores)):
                alpha = np.float32(alphas[slot, k])
                class_scores = scores[k]
                if alpha != 0:
                    for i in range(len(similar)):
                        class_scores[i] += alpha * similar[i]


class Swept(NamedTuple):
    scores: Array  # (outputs, rows)
    slots: Array  # of the nearest support vectors
    closeness: Array  # K between each row and its nearest support vector


def _panels(rows: Array) -> Array:
    """Return the rows in groups of sixteen, transposed so that one load gets a feature of all sixteen."""
    padded = np.zeros((len(rows) + -len(rows) % LANES, rows.shape[1]), np.float32)
    padded[: len(rows)] = rows
    return np.ascontiguousarray(padded.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1))


def _run(support: Array, alphas: Array, rows: Array, kept: int, nearest: bool) -> tuple[Swept, Array]:
    panels = _panels(rows)
    count = len(rows)
    size = len(panels) * LANES
    room = np.empty((kept + -kept % _GROUP, size), np.float32)
    scores = np.zeros((alphas.shape[1], size), np.float32)
    best = np.full(size if nearest else 0, np.inf, np.float32)
    slots = np.zeros(size, np.int32)
    _sweep(support, alphas, panels, room, scores, best, slots)
    return Swept(scores[:, :count], slots[:count], np.exp2(-best[:count])), room[:kept, :count]


def between(left: Array, right: Array) -> Array:
    _, similar = _run(left, np.zeros((len(left), 0)), right, len(left), False)
    return similar.astype(float)


def sweep(support: Array, alphas: Array, rows: Array, nearest: bool, pool: Executor) -> Swept:
    size = _PANEL if rows.shape[1] < _WIDE else _PANEL // 2
    parts = pool.map(
        lambda start: _run(support, alphas, rows[start : start + size], _GROUP, nearest)[0],
        range(0, len(rows), size),
    )
    return Swept(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts)))
