"""Cutting text into *atoms*: runs of letters, runs of digits, and single signs.

A token can begin only where an atom does, so a learned splitter decides there and not at every character.
A run that may hold two tokens, such as "cannot", is cut into two atoms.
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
from rosenblatt.tagging.features import hashing
from rosenblatt.tagging.features.templates import FIRST_COLUMN, LOWER, SHAPE
from rosenblatt.tagging.perceptron.index import look_up_all, table_of

Array = np.ndarray

# An atom has the views of a word, and six views of its *stretch*, which is the text between two spaces.
# Templates call these column1 to column6.
_GAP = FIRST_COLUMN  # whether a space comes before the atom
_TEXT_BEFORE = FIRST_COLUMN + 1  # the stretch up to the atom; for a first atom, the previous stretch
_TEXT_ONWARD = FIRST_COLUMN + 2  # the stretch from the atom on
_SHAPE_BEFORE = FIRST_COLUMN + 3
_SHAPE_ONWARD = FIRST_COLUMN + 4
_ADDRESS_SIGNS = FIRST_COLUMN + 5  # which of "@", "/" and an inner "." the stretch holds
_VIEW_COUNT = FIRST_COLUMN + 6

# The two values of the view _GAP. Lower numbers mean a missing view, or a place outside the sentence.
_AFTER_SPACE = np.uint64(3)
_JOINED = np.uint64(4)
# The bits of the view _ADDRESS_SIGNS. They lie above those of the gap, which is added to them.
_HAS_AT = 8
_HAS_SLASH = 16
_HAS_INNER_DOT = 32

_ASCII_CASE_BIT = 32  # setting it turns an ASCII capital into its lower case
_REPLACEMENT = 0xFFFD  # stands for the character 0, which would look like the end of an atom


@kernel
def _find_runs(kinds: Array, starts: Array, ends: Array) -> int:
    """Write where each run of one kind of character starts and ends, and return the number of runs.

    ``kinds`` has each character's kind. Spaces are in no run, and a combining mark extends the run before it.
    """
    count = 0
    previous_kind = SPACE
    for position in range(len(kinds)):
        kind = kinds[position]
        if kind == MARK and previous_kind != SPACE:
            ends[count - 1] = position + 1
            continue
        if kind != SPACE:
            joins_previous = kind == previous_kind and kind >= DIGIT
            if not joins_previous:
                starts[count] = position
                count += 1
            ends[count - 1] = position + 1
        previous_kind = kind
    return count


def _run_keys(codes: Array, starts: Array, ends: Array) -> Array:
    """Return a hash of each run of code points ``codes[starts[n]:ends[n]]``, ignoring ASCII's letter case."""
    keys = np.empty(len(starts), np.uint64)
    hashing.hash_ranges(codes | _ASCII_CASE_BIT, starts, ends, keys)
    return keys


@kernel
def _cut_runs(codes: Array, runs: Array, cut_offsets: Array, atoms: Array, atom_codes: Array) -> int:
    """Cut runs of characters into atoms, and return the number of atoms.

    ``runs`` and ``atoms`` each have a row of starts and a row of ends, which are positions in ``codes``. Run
    n is cut ``cut_offsets[n]`` characters after its start, or not at all if that is 0. ``atoms`` is filled,
    and ``atom_codes`` gets the atoms' code points with a 0 after each atom.
    """
    atom_count = 0
    code_count = 0
    for run in range(len(cut_offsets)):
        run_start = runs[0, run]
        run_end = runs[1, run]
        cut = run_start + cut_offsets[run]
        for start, end in ((run_start, min(cut, run_end)), (cut, run_end)):
            if start < end:
                atoms[0, atom_count] = start
                atoms[1, atom_count] = end
                atom_count += 1
                for position in range(start, end):
                    atom_codes[code_count] = codes[position] if codes[position] else _REPLACEMENT
                    code_count += 1
                atom_codes[code_count] = 0
                code_count += 1
    return atom_count


@kernel
def _hash_stretches(codes: Array, starts: Array, ends: Array, views: Array) -> None:
    """Fill in each atom's six views of its stretch, which is the text between the two spaces around it.

    ``starts`` and ``ends`` are the atoms' positions in ``codes``. ``views`` has a row for each atom, in which
    the hashes of the atom's own lower case and shape are already set.
    """
    text_before = uint64(1)
    shape_before = uint64(1)
    first = 0
    while first < len(starts):
        # Find the atoms [first, stop) of this stretch.
        stop = first + 1
        address_signs = 0
        while stop < len(starts) and starts[stop] == ends[stop - 1]:
            code = codes[starts[stop]]
            is_inner = stop + 1 < len(starts) and starts[stop + 1] == ends[stop]
            if code == ord("@"):
                address_signs |= _HAS_AT
            elif code == ord("/"):
                address_signs |= _HAS_SLASH
            elif code == ord(".") and is_inner:
                address_signs |= _HAS_INNER_DOT
            stop += 1

        for atom in range(first, stop):
            gap = _AFTER_SPACE if atom == first else _JOINED
            views[atom, _GAP] = gap
            views[atom, _ADDRESS_SIGNS] = mix(gap + uint64(address_signs))
            views[atom, _TEXT_BEFORE] = mix(text_before + gap)
            views[atom, _SHAPE_BEFORE] = mix(shape_before + gap)
            if atom == first:  # only the first atom sees the previous stretch
                text_before = uint64(1)
                shape_before = uint64(1)
            text_before = mix(text_before + views[atom, LOWER])
            shape_before = mix(shape_before + views[atom, SHAPE])

        text_onward = uint64(1)
        shape_onward = uint64(1)
        for atom in range(stop - 1, first - 1, -1):
            text_onward = mix(text_onward + views[atom, LOWER])
            shape_onward = mix(shape_onward + views[atom, SHAPE])
            views[atom, _TEXT_ONWARD] = mix(text_onward + views[atom, _GAP])
            views[atom, _SHAPE_ONWARD] = mix(shape_onward + views[atom, _GAP])
        first = stop


def cut_table(cut_words: Iterable[str]) -> Array:
    """Return a hash table from a run of letters to the offset at which the run is cut into two atoms.

    Each of ``cut_words`` shows its cut as a space, as in "can not".
    """
    spellings = {unicodedata.normalize(form, word) for word in cut_words for form in ("NFC", "NFD")}
    offset_by_run = {spelling.replace(" ", ""): spelling.index(" ") for spelling in sorted(spellings)}
    bounds = np.cumsum([0, *map(len, offset_by_run)])
    keys = _run_keys(characters.codes_of("".join(offset_by_run)), bounds[:-1], bounds[1:])
    offsets = np.array(list(offset_by_run.values()))
    return table_of(keys, offsets, spare=4 * len(keys))  # most lookups miss, which is quick in a sparse table


class Atoms(NamedTuple):
    """A text cut into the smallest pieces where a token may start: runs of letters or digits, and signs."""

    starts: Array  # offsets in the text
    ends: Array
    views: Array  # a row of hashes for each atom, which the splitter's templates look at

    @classmethod
    def of(cls, text: str, cuts: Array) -> "Atoms":
        """Cut a text into atoms. ``cuts`` comes from ``cut_table``, and says which runs to cut in two."""
        codes = characters.codes_of(text)
        runs, atoms = np.empty((2, 2, len(codes)), np.int64)  # each has a row of starts and a row of ends
        run_count = _find_runs(characters.kinds_of(codes), runs[0], runs[1])
        runs = runs[:, :run_count].copy()

        cut_offsets = look_up_all(cuts, _run_keys(codes, runs[0], runs[1]))
        atom_codes = np.empty(2 * len(codes) + 1, np.uint32)
        atom_count = _cut_runs(codes, runs, cut_offsets, atoms, atom_codes)
        starts, ends = atoms[:, :atom_count]
        atom_codes = atom_codes[: (ends - starts).sum() + atom_count]

        decomposed = unicodedata.normalize("NFD", characters.text_of(atom_codes))
        views = np.empty((atom_count, _VIEW_COUNT), np.uint64)
        hashing.hash_views(characters.codes_of(decomposed), hashing.character_table(), views)
        _hash_stretches(codes, starts, ends, views)
        return cls(starts, ends, views)

    @property
    def after_space(self) -> Array:
        """For each atom, True if white space or the start of the text comes directly before it."""
        return self.views[:, _GAP] == _AFTER_SPACE
