"""Text in its smallest pieces: runs of letters, runs of digits, and single signs.

A token can begin only where an atom does, so a learned splitter decides there and not at every character.
"""

import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.shuffle import mix
from rosenblatt.tagging import characters, templates
from rosenblatt.tagging.batches import NO_EXTRAS, Extras
from rosenblatt.tagging.characters import DIGIT, MARK, SPACE
from rosenblatt.tagging.index import look_up, table_of

Array = np.ndarray
# Views of the stretch between spaces that an atom is in. At its start, "before" is the whole stretch before.
_GAP, _BEFORE, _REST, _SHAPE_BEFORE, _SHAPE_REST, _ADDRESS = range(
    templates.FIRST_COLUMN, templates.FIRST_COLUMN + 6
)
_LOWER, _SHAPE = templates.VIEWS.index("lower"), templates.VIEWS.index("shape")
_SPACED, _JOINED = np.uint64(3), np.uint64(4)
_REPLACEMENT = 0xFFFD


@kernel
def _find_runs(kinds: Array, starts: Array, ends: Array) -> int:
    count, before = 0, SPACE
    for p in range(len(kinds)):
        kind = kinds[p]
        if kind == MARK and before != SPACE:
            ends[count - 1] = p + 1
            continue
        if kind != SPACE:
            if kind != before or kind < DIGIT:
                starts[count] = p
                count += 1
            ends[count - 1] = p + 1
        before = kind
    return count


@part
def _run_key(codes: Array, start: int, end: int) -> Any:
    key = templates.FNV_START
    for p in range(start, end):
        key = templates.hashed(key, codes[p] | 32)  # which folds ASCII's letter case
    return key


@kernel
def _run_keys(codes: Array, ends: Array, keys: Array) -> None:
    for n in range(len(ends)):
        keys[n] = _run_key(codes, ends[n - 1] if n else 0, ends[n])


@kernel
def _cut(codes: Array, cuts: Array, runs: Array, starts: Array, ends: Array, closed: Array) -> int:
    """List the atoms, and write them end to end, each closed by 0."""
    count = size = 0
    for n in range(runs.shape[1]):
        start, end = runs[0, n], runs[1, n]
        cut = start + look_up(cuts, _run_key(codes, start, end))
        for first, last in ((start, min(cut, end)), (cut, end)):
            if first < last:
                starts[count], ends[count] = first, last
                count += 1
                for p in range(first, last):
                    closed[size] = codes[p] if codes[p] else _REPLACEMENT
                    size += 1
                closed[size] = 0
                size += 1
    return count


@part
def _chained(state: int, view: int) -> int:
    return mix(state + view)


@kernel
def _view_stretches(codes: Array, starts: Array, ends: Array, views: Array) -> None:
    first, words, shapes = 0, uint64(1), uint64(1)
    while first < len(starts):
        stop, signs = first + 1, 0
        while stop < len(starts) and starts[stop] == ends[stop - 1]:
            sign = codes[starts[stop]]
            signs |= 1 if sign == ord("@") else 2 if sign == ord("/") else 0
            signs |= (
                4 if sign == ord(".") and stop + 1 < len(starts) and starts[stop + 1] == ends[stop] else 0
            )
            stop += 1
        for t in range(first, stop):
            gap = _SPACED if t == first else _JOINED
            views[t, _GAP], views[t, _ADDRESS] = gap, mix(gap + uint64(8 * signs))
            views[t, _BEFORE], views[t, _SHAPE_BEFORE] = _chained(words, gap), _chained(shapes, gap)
            if t == first:
                words = shapes = uint64(1)
            words, shapes = _chained(words, views[t, _LOWER]), _chained(shapes, views[t, _SHAPE])
        rest = rest_shape = uint64(1)
        for t in range(stop - 1, first - 1, -1):
            rest, rest_shape = _chained(rest, views[t, _LOWER]), _chained(rest_shape, views[t, _SHAPE])
            views[t, _REST], views[t, _SHAPE_REST] = (
                _chained(rest, views[t, _GAP]),
                _chained(rest_shape, views[t, _GAP]),
            )
        first = stop


def cut_table(pairs: Iterable[str]) -> Array:
    """Runs that may hold two tokens, each given with a space at the place, such as "can not"."""
    forms = {unicodedata.normalize(form, pair) for pair in pairs for form in ("NFC", "NFD")}
    places = {pair.replace(" ", ""): pair.index(" ") for pair in sorted(forms)}
    keys = np.empty(len(places), np.uint64)
    _run_keys(characters.codes_of("".join(places)), np.cumsum(list(map(len, places)), dtype=np.int64), keys)
    return table_of(keys, np.array(list(places.values())), room=4 * len(keys))


class Atoms(NamedTuple):
    starts: Array
    ends: Array
    views: Array

    @classmethod
    def of(cls, text: str, cuts: Array) -> "Atoms":
        codes = characters.codes_of(text)
        runs, (starts, ends) = np.empty((2, 2, len(codes)), np.int64)
        runs = runs[:, : _find_runs(characters.kinds_of(codes), runs[0], runs[1])].copy()
        closed = np.empty(2 * len(codes) + 1, np.uint32)
        count = _cut(codes, cuts, runs, starts, ends, closed)
        starts, ends = starts[:count], ends[:count]
        joined = characters.text_of(closed[: count + (ends - starts).sum()])
        views = np.empty((count, _ADDRESS + 1), np.uint64)
        templates.hash_views(
            characters.codes_of(unicodedata.normalize("NFD", joined)), templates.letter_tables(), views
        )
        _view_stretches(codes, starts, ends, views)
        return cls(starts, ends, views)

    @property
    def spaced(self) -> Array:
        return self.views[:, _GAP] == _SPACED


class AtomBatch(NamedTuple):
    """What a decoder takes."""

    views: Array
    ends: Array
    longest: int
    extras: Extras = NO_EXTRAS
