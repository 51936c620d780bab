"""Cutting text into atoms: runs of letters, runs of digits, and single signs.

A token can begin only where an atom does, so a learned splitter decides there and not at every character.
"""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import uint64

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.shuffle import mix
from rosenblatt.tagging import characters
from rosenblatt.tagging.characters import DIGIT, MARK, SPACE
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.perceptron.index import look_up, table_of

Array = np.ndarray
# An atom also has six views of its stretch, which is the text between two spaces. They are: whether a space
# comes before the atom; the stretch up to it (for a first atom, the previous stretch); the rest of the
# stretch; the shapes of those two; and which signs of an address the stretch holds.
_GAP, _BEFORE, _REST, _SHAPE_BEFORE, _SHAPE_REST, _ADDRESS = (templates.FIRST_COLUMN + n for n in range(6))
_LOWER = templates.VIEWS.index("lower")
_SHAPE = templates.VIEWS.index("shape")
_SPACED = np.uint64(3)
_JOINED = np.uint64(4)
_REPLACEMENT = 0xFFFD


@kernel
def _find_runs(kinds: Array, starts: Array, ends: Array) -> int:
    """Write where each run of one kind of character starts and ends, and return the number of runs."""
    count = 0
    before = SPACE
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


def _run_keys(codes: Array, starts: Array, ends: Array) -> Array:
    keys = np.empty(len(starts), np.uint64)
    templates.hash_ranges(codes | 32, starts, ends, keys)  # that bit folds ASCII's letter case
    return keys


@kernel
def _cut(codes: Array, cuts: Array, runs: Array, keys: Array, atoms: Array, closed: Array) -> int:
    """Cut the runs where ``cuts`` says. Write the atoms' bounds, and their text with a 0 after each."""
    count = size = 0
    for n in range(len(keys)):
        start = runs[0, n]
        end = runs[1, n]
        cut = start + look_up(cuts, keys[n])
        for first, last in ((start, min(cut, end)), (cut, end)):
            if first < last:
                atoms[0, count] = first
                atoms[1, count] = last
                count += 1
                for p in range(first, last):
                    closed[size] = codes[p] if codes[p] else _REPLACEMENT
                    size += 1
                closed[size] = 0
                size += 1
    return count


@kernel
def _view_stretches(codes: Array, starts: Array, ends: Array, views: Array) -> None:
    """Fill the six views of each atom's stretch."""
    first = 0
    words = uint64(1)
    shapes = uint64(1)
    while first < len(starts):
        stop = first + 1
        signs = 0
        while stop < len(starts) and starts[stop] == ends[stop - 1]:
            sign = codes[starts[stop]]
            is_inner = stop + 1 < len(starts) and starts[stop + 1] == ends[stop]
            signs |= (sign == ord("@")) + 2 * (sign == ord("/")) + 4 * (sign == ord(".") and is_inner)
            stop += 1
        for t in range(first, stop):
            gap = _SPACED if t == first else _JOINED
            views[t, _GAP] = gap
            views[t, _ADDRESS] = mix(gap + uint64(8 * signs))
            views[t, _BEFORE] = mix(words + gap)
            views[t, _SHAPE_BEFORE] = mix(shapes + gap)
            if t == first:
                words = shapes = uint64(1)
            words = mix(words + views[t, _LOWER])
            shapes = mix(shapes + views[t, _SHAPE])
        rest = rest_shape = uint64(1)
        for t in range(stop - 1, first - 1, -1):
            rest = mix(rest + views[t, _LOWER])
            rest_shape = mix(rest_shape + views[t, _SHAPE])
            views[t, _REST] = mix(rest + views[t, _GAP])
            views[t, _SHAPE_REST] = mix(rest_shape + views[t, _GAP])
        first = stop


def cut_table(pairs: Iterable[str]) -> Array:
    """Return a table of where to cut runs that may hold two tokens. Each pair is written as "can not"."""
    forms = {unicodedata.normalize(form, pair) for pair in pairs for form in ("NFC", "NFD")}
    places = {pair.replace(" ", ""): pair.index(" ") for pair in sorted(forms)}
    bounds = np.cumsum([0, *map(len, places)])
    keys = _run_keys(characters.codes_of("".join(places)), bounds[:-1], bounds[1:])
    return table_of(keys, np.array(list(places.values())), room=4 * len(keys))


class Atoms(NamedTuple):
    starts: Array
    ends: Array
    views: Array

    @classmethod
    def of(cls, text: str, cuts: Array) -> "Atoms":
        codes = characters.codes_of(text)
        runs, atoms = np.empty((2, 2, len(codes)), np.int64)
        runs = runs[:, : _find_runs(characters.kinds_of(codes), runs[0], runs[1])].copy()
        closed = np.empty(2 * len(codes) + 1, np.uint32)
        count = _cut(codes, cuts, runs, _run_keys(codes, *runs), atoms, closed)
        starts, ends = atoms[:, :count]
        joined = unicodedata.normalize("NFD", characters.text_of(closed[: count + (ends - starts).sum()]))
        views = np.empty((count, _ADDRESS + 1), np.uint64)
        templates.hash_views(characters.codes_of(joined), templates.letter_tables(), views)
        _view_stretches(codes, starts, ends, views)
        return cls(starts, ends, views)

    @property
    def after_space(self) -> Array:
        return self.views[:, _GAP] == _SPACED
