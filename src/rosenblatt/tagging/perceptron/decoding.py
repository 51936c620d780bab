"""First-order Viterbi, over all tags or over a beam of the best.

``moves[a + 1, b + 1]`` scores tag b after tag a; row and column 0 are the sentence's start and end.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.jit import part
from rosenblatt.engine.lanes import LANES, larger, load, splat, store

Array = np.ndarray
FORBIDDEN = np.float32(-1e9)
_LOWEST = np.float32(-3e38)
_EXACT_TAGS = 64
_BEAM = 12


class Lattice(NamedTuple):
    """The state of the search, with a row for each token and a column for each tag in the beam."""

    tags: Array
    best: Array  # the score of the best path that ends in this tag
    local: Array  # the score of the tag itself at this token


def lattice(tokens: int, tags: int) -> Lattice:
    shape = tokens, tags if tags <= _EXACT_TAGS else _BEAM
    return Lattice(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape, np.float32))


def padded(tags: int) -> int:
    return -(-tags // LANES) * LANES


@part
def advance(moves: Array, lattice: Lattice, t: int, last: bool, scores: Array, paths: Array) -> None:
    """Fill row t of the lattice from that token's ``scores``. ``paths`` is scratch space."""
    tags, best, local = lattice
    count = len(moves) - 1
    beam = tags.shape[1]
    for k in range(0, count, LANES):
        top = load(moves, 1 + k, count - k) if t == 0 else splat(_LOWEST)
        for b in range(beam if t else 0):
            step = load(moves, (tags[t - 1, b] + 1) * (count + 1) + 1 + k, count - k)
            top = larger(top, splat(best[t - 1, b]) + step)
        store(paths, k, LANES, top + load(scores, k, LANES))
    for k in range(count if last else 0):
        paths[k] += moves[k + 1, 0]
        scores[k] += moves[k + 1, 0]
    peak = _LOWEST
    if beam == count:
        for k in range(count):
            tags[t, k] = k
            peak = max(peak, paths[k])
    else:
        for k in range(count):  # an insertion sort that keeps the best
            if k < beam or paths[k] > peak:
                b = min(k, beam - 1)
                while b and paths[tags[t, b - 1]] < paths[k]:
                    tags[t, b] = tags[t, b - 1]
                    b -= 1
                tags[t, b] = k
                peak = paths[tags[t, min(k, beam - 1)]]
        peak = paths[tags[t, 0]]
    for b in range(beam):  # subtracting the peak keeps a long sentence from losing precision
        best[t, b] = paths[tags[t, b]] - peak
        local[t, b] = scores[tags[t, b]]


@part
def trace_back(moves: Array, lattice: Lattice, path: Array) -> None:
    tags, best, _ = lattice
    for t in range(len(path) - 1, -1, -1):
        top = _LOWEST
        chosen = tags[t, 0]
        after = path[t + 1] + 1 if t + 1 < len(path) else 0
        for b in range(tags.shape[1]):
            score = best[t, b] + moves[tags[t, b] + 1, after] if after else best[t, b]
            top, chosen = max(top, score), tags[t, b] if score > top else chosen
        path[t] = chosen


@part
def find_margins(moves_back: Array, lattice: Lattice, path: Array, margins: Array, rest: Array) -> None:
    """Write, for each token, how far the best path leads the best path that has another tag there.

    This overwrites the lattice. ``moves_back`` is ``moves`` transposed, and ``rest`` is scratch space.
    """
    tags, best, local = lattice
    count = len(moves_back) - 1
    beam = tags.shape[1]
    for t in range(len(path) - 1, -1, -1):
        is_last = t + 1 == len(path)
        for k in range(0, count, LANES):
            top = splat(np.float32(0) if is_last else _LOWEST)
            for b in range(0 if is_last else beam):
                into = load(moves_back, (tags[t + 1, b] + 1) * (count + 1) + 1 + k, count - k)
                top = larger(top, into + splat(local[t + 1, b]))
            store(rest, k, LANES, top)
        chosen = other = _LOWEST
        for a in range(beam):
            if tags[t, a] == path[t]:
                chosen = best[t, a] + rest[tags[t, a]]
            else:
                other = max(other, best[t, a] + rest[tags[t, a]])
        for a in range(beam):
            local[t, a] += rest[tags[t, a]] - chosen
        margins[t] = min(chosen - max(other, FORBIDDEN), 1e4)
