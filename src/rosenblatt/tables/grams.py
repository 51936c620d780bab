"""Finding a text's n-grams in compiled kernels: runs of 1 to 3 characters, words, and pairs of words.

An n-gram is identified by a 64-bit key. A run of characters packs into its key exactly. A word or pair is
spelled with a tab before each word, and its key is a hash of that spelling with the top bit set. Among a
million of those, the chance that two share a key is 1 in 20 million.

The kernels take texts as ``points`` and ``ends``, the two arrays of a ``Strings``.
"""

import sys
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.shuffle import GOLDEN
from rosenblatt.tables.strings import Strings

Array = np.ndarray
WORD_MARK = "\t"  # no normalised text holds a tab, so a word never equals a run of characters
_TAB = ord(WORD_MARK)
_BLANK = ord(" ")

# The kind of each Unicode code point. The table is filled in as characters are met.
_UNKNOWN, _OTHER, _SPACE, _LETTER = range(4)
_CHARACTER_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)

_POINT_BITS = 21  # enough for any code point
_LONGEST_RUN = 3  # characters. Their 63 bits leave the key's top bit free for _WORD_BIT
_WORD_BIT = np.uint64(1 << 63)
# Each character starts three runs. A word and its pair need at least a letter and a space between them.
_MAX_GRAMS_PER_CHARACTER = _LONGEST_RUN + 1
_SPAN = np.dtype([("start", np.uint32), ("end", np.uint32)])
_BATCH_CHARACTERS = 2**15  # bounds the buffers in which a batch's n-grams are found


@part
def _hashed_with(state: int, point: int) -> int:
    """Return the running hash of a word, or of a pair of words, after one more code point."""
    state = (uint64(state) ^ uint64(point)) * GOLDEN
    return state ^ (state >> uint64(32))


@part
def _packed_with(key: int, point: int) -> int:
    """Return the key of a run of characters with one more code point appended. The result is never 0."""
    return (uint64(key) << uint64(_POINT_BITS)) | uint64(point + 1)


@part
def _append_gram(keys: Array, spans: Array, count: int, key: int, start: int, end: int) -> int:
    """Append an n-gram's key and span to arrays that hold ``count`` n-grams, and return the new count."""
    keys[uintp(count)] = key
    spans[uintp(count)].start = start
    spans[uintp(count)].end = end
    return count + 1


@kernel
def _respace(points: Array, ends: Array, kinds: Array, new_points: Array, new_ends: Array) -> None:
    """Copy each text with single spaces between its words, and one at either end.

    An empty text stays empty, and a text of only whitespace becomes two spaces. ``kinds`` is the table of
    character kinds. The copies go into ``new_points`` and ``new_ends``.
    """
    position = 0
    count = 0
    for n in range(len(ends)):
        text_start = count
        if position < ends[n]:
            new_points[count] = _BLANK
            count += 1
        while position < ends[n]:
            is_space = kinds[uintp(points[position])] == _SPACE
            if not is_space or new_points[count - 1] != _BLANK:
                new_points[count] = _BLANK if is_space else points[position]
                count += 1
            position += 1
        length = count - text_start
        if length == 1 or (length > 1 and new_points[count - 1] != _BLANK):
            new_points[count] = _BLANK
            count += 1
        new_ends[n] = count


@kernel
def _find_grams(points: Array, ends: Array, kinds: Array, keys: Array, spans: Array, starts: Array) -> None:
    """Write the key and span of every n-gram of some normalised texts into ``keys`` and ``spans``.

    Text n gets the entries from ``starts[n]`` to ``starts[n + 1]``. ``kinds`` is ``_CHARACTER_KINDS``.
    """
    text_start = 0
    count = 0
    empty_word_hash = _hashed_with(0, _TAB)
    for n in range(len(ends)):
        word_hash = empty_word_hash
        pair_hash = empty_word_hash  # of the previous word and the current one
        word_start = -1  # -1 between words
        pair_start = -1  # -1 until the text's first word has ended
        for position in range(text_start, ends[n]):
            run_key = uint64(0)
            for last in range(position, min(position + _LONGEST_RUN, ends[n])):
                run_key = _packed_with(run_key, points[uintp(last)])
                count = _append_gram(keys, spans, count, run_key, position, last + 1)
            point = points[uintp(position)]
            if kinds[uintp(point)] == _LETTER:
                if word_start < 0:
                    word_start = position
                word_hash = _hashed_with(word_hash, point)
                pair_hash = _hashed_with(pair_hash, point)
            elif word_start >= 0:  # a word has just ended
                count = _append_gram(keys, spans, count, word_hash | _WORD_BIT, word_start, position)
                if pair_start >= 0:
                    count = _append_gram(keys, spans, count, pair_hash | _WORD_BIT, pair_start, position)
                pair_hash = _hashed_with(word_hash, _TAB)
                pair_start = word_start
                word_hash = empty_word_hash
                word_start = -1
        text_start = ends[n]
        starts[n + 1] = count


@kernel
def _spell_grams(points: Array, kinds: Array, keys: Array, spans: Array, spelled: Array, ends: Array) -> None:
    """Write the spelling of each n-gram into ``spelled`` and ``ends``, the two arrays of a ``Strings``.

    A run of characters is copied from its span of ``points``. Of a word or pair, only the letters are
    copied, with a tab before each word.
    """
    count = 0
    for n in range(len(keys)):
        between_words = True
        for position in range(spans[n].start, spans[n].end):
            if keys[n] < _WORD_BIT:  # a run of characters
                spelled[count] = points[position]
                count += 1
            elif kinds[uintp(points[position])] == _LETTER:
                if between_words:
                    spelled[count] = _TAB
                    count += 1
                spelled[count] = points[position]
                count += 1
                between_words = False
            else:
                between_words = True
        ends[n] = count


@kernel
def _compute_keys(points: Array, ends: Array, keys: Array) -> None:
    """Write the key of each n-gram into ``keys``, given the n-grams' spellings as a ``Strings``' arrays."""
    start = 0
    for n in range(len(ends)):
        key = uint64(0)
        is_run = 0 < ends[n] - start <= _LONGEST_RUN and points[start] != _TAB
        if is_run:
            for position in range(start, ends[n]):
                key = _packed_with(key, points[position])
            keys[n] = key
        else:
            for position in range(start, ends[n]):
                key = _hashed_with(key, points[position])
            keys[n] = key | _WORD_BIT
        start = ends[n]


def keys_of(spellings: Sequence[str]) -> Array:
    """Return the 64-bit key of each n-gram, given its spelling as a vocabulary stores it."""
    strings = Strings.of(spellings)
    keys = np.empty(len(spellings), np.uint64)
    _compute_keys(strings.points, strings.ends, keys)
    return keys


def _classify_new_characters(points: Array) -> None:
    """Enter into ``_CHARACTER_KINDS`` each of the code points that it does not know yet."""
    is_new = _CHARACTER_KINDS[points] == _UNKNOWN
    for point in np.unique(points[is_new]).tolist():
        character = chr(point)
        if character.isalnum() or character == "_":
            _CHARACTER_KINDS[point] = _LETTER
        elif character.isspace():
            _CHARACTER_KINDS[point] = _SPACE
        else:
            _CHARACTER_KINDS[point] = _OTHER


def normalised(texts: Sequence[str]) -> Strings:
    """Return texts ready for finding n-grams: in NFKC form, case-folded, with a space around each word."""
    folded = Strings.of([unicodedata.normalize("NFKC", text).casefold() for text in texts])
    _classify_new_characters(folded.points)
    points = np.empty(len(folded.points) + 2 * len(texts), np.uint32)
    ends = np.empty_like(folded.ends)
    _respace(folded.points, folded.ends, _CHARACTER_KINDS, points, ends)
    return Strings(points, ends)


def in_batches(texts: list[str]) -> list[list[str]]:
    """Split a list of texts into consecutive batches of about ``_BATCH_CHARACTERS`` characters each."""
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    batch_numbers = lengths.cumsum() // _BATCH_CHARACTERS
    cuts = np.flatnonzero(np.diff(batch_numbers)) + 1
    bounds = [0, *cuts.tolist(), len(texts)]
    return [texts[start:end] for start, end in pairwise(bounds)]


class Occurrences(NamedTuple):
    """Every occurrence of an n-gram in a list of texts. Text n has ``keys[starts[n]:starts[n + 1]]``."""

    keys: Array
    starts: Array
    spans: Array  # where each occurrence starts and ends in ``points``
    points: Array  # the texts' code points, end to end

    @classmethod
    def within(cls, texts: Strings) -> Self:
        """Return all occurrences of n-grams in ``texts``, which must come from ``normalised``."""
        capacity = _MAX_GRAMS_PER_CHARACTER * len(texts.points)
        keys = np.empty(capacity, np.uint64)
        spans = np.empty(capacity, _SPAN)
        starts = np.zeros(len(texts.ends) + 1, np.intp)
        _find_grams(texts.points, texts.ends, _CHARACTER_KINDS, keys, spans, starts)
        count = starts[-1]
        return cls(keys[:count], starts, spans[:count], texts.points)

    def spelled(self, which: Array | slice = slice(None)) -> Strings:
        """Return the spellings of the n-grams at the positions ``which`` in ``keys``, or of all n-grams."""
        keys = self.keys[which]
        spans = self.spans[which]
        capacity = int((spans["end"] - spans["start"]).sum()) + len(keys)  # each may gain a leading tab
        points = np.empty(capacity, np.uint32)
        ends = np.empty(len(keys), np.intp)
        _spell_grams(self.points, _CHARACTER_KINDS, keys, spans, points, ends)
        length = ends[-1] if len(ends) else 0
        return Strings(points[:length], ends)
