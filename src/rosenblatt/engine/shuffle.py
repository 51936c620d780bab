"""Shuffling with our own random numbers, so that a seed means the same in every release and on every CPU."""

import numpy as np
from numba import uint64

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: a product with it spreads bits well


def unsigned(number: int) -> np.uint64:
    """Return the low 64 bits of a whole number, as kernels take a seed."""
    return np.uint64(int(number) % 2**64)


@part
def mix(z: int) -> int:
    """Scramble 64 bits with SplitMix64's output function (Steele, Lea and Flood, 2014)."""
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@kernel
def _shuffle(items: Array, seed: int, epoch: int) -> None:
    """Shuffle the items in place, in an order that depends on the seed and the epoch."""
    state = mix(mix(seed + GOLDEN) + epoch)
    for i in range(len(items) - 1, 0, -1):  # Fisher and Yates
        state += GOLDEN
        random_32_bits = mix(state) >> uint64(32)
        j = (random_32_bits * uint64(i + 1)) >> uint64(32)  # from 0 to i, with no division
        items[uint64(i)], items[j] = items[j], items[uint64(i)]


def shuffled(items: Array, seed: int, epoch: int) -> Array:
    """Return a shuffled copy of the items. The order depends only on the seed, the epoch and their number."""
    items = items.copy()
    _shuffle(items, unsigned(seed), unsigned(epoch))
    return items


def permutation(count: int, seed: int, epoch: int) -> Array:
    """Return the numbers from 0 to ``count - 1`` in a random order, which the seed and the epoch fix."""
    return shuffled(np.arange(count, dtype=np.uint32), seed, epoch)


def subseed(seed: int, purpose: int) -> int:
    """Derive an independent seed from ``seed`` for each number ``purpose``. Purpose 0 keeps the seed."""
    return (int(seed) + purpose * 0xD1342543DE82EF95) % 2**64


@kernel
def _draw_groups(first: int, groups: int, seed: int, drawn: Array) -> None:
    """Fill ``drawn`` with a random group number for each of the rows from number ``first`` on."""
    for n in range(len(drawn)):
        drawn[n] = mix(mix(seed + GOLDEN) + uint64(first + n) * GOLDEN) % uint64(groups)


def random_groups(first: int, count: int, groups: int, seed: int) -> Array:
    """Return a random group, from 0 to ``groups - 1``, for each of ``count`` rows numbered from ``first``.

    A row's group depends only on its number and the seed, so the rows may come in pieces.
    """
    drawn = np.empty(count, np.int64)
    _draw_groups(first, groups, unsigned(seed), drawn)
    return drawn


@kernel
def _hold_out(labels: Array, seen: Array, share: float, seed: int, held: Array) -> None:
    """Fill the mask ``held``: cut each class's rows into groups of 1/share, and pick one row of each."""
    for i in range(len(labels)):
        k = labels[i]
        n = seen[k] - 1  # the row's number within its class, where the first is -1
        seen[k] += 1
        group = np.floor(n * share)
        first = np.ceil(group / share)
        end = np.ceil((group + 1) / share)
        random_bits = mix(mix(seed + GOLDEN) + uint64(abs(group)) * GOLDEN)
        pick = random_bits % uint64(max(end - first, 1))
        held[i] = n >= 0 and n == first + pick


def hold_out(labels: Array, seen: Array, share: float, seed: int) -> Array:
    """Return a mask that picks ``share`` of each class's rows at random. The rows may come in pieces.

    Each class's rows are cut into groups of 1/share, and one of each group is held out. A class's first
    row never is, so training sees every class. ``seen`` counts each class's rows so far, and is advanced.
    """
    held = np.zeros(len(labels), np.bool_)
    if share > 0:
        _hold_out(np.array(labels, np.int32), seen, float(share), unsigned(seed), held)
    return held
