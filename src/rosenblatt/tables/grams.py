"""Finding a text's n-grams, compiled: runs of 1 to 3 characters, words, and pairs of words.

An n-gram is known by a 64-bit key. A run of characters packs into it exactly. A word or pair is spelled with
a tab before each word, and its key is a hash of that spelling: among a million, two share one with a chance
of 1 in 20 million.
"""

import sys
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.shuffle import GOLDEN
from rosenblatt.tables.strings import Strings

Array = np.ndarray
WORD_MARK = "\t"  # no cleaned text holds one, so a word never equals a run of characters
_TAB = ord(WORD_MARK)
_BLANK = ord(" ")
_UNKNOWN, _OTHER, _SPACE, _LETTER = range(4)
_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)  # of each character, filled in as they are met
_POINT_BITS = 21
_LONGEST_RUN = 3
_MOST_A_CHARACTER = _LONGEST_RUN + 1  # a character starts three runs, and two end at most a word and a pair
_HASHED = np.uint64(1 << 63)
_SPAN = np.dtype([("start", np.uint32), ("end", np.uint32)])


@part
def _hashed_with(state: int, point: int) -> int:
    state = (uint64(state) ^ uint64(point)) * GOLDEN
    return state ^ (state >> uint64(32))


@part
def _packed_with(key: int, point: int) -> int:
    return (uint64(key) << uint64(_POINT_BITS)) | uint64(point + 1)


@part
def _put(keys: Array, spans: Array, count: int, key: int, start: int, end: int) -> int:
    keys[uintp(count)] = key
    spans[uintp(count)].start = start
    spans[uintp(count)].end = end
    return count + 1


@kernel
def _tidy(points: Array, ends: Array, kinds: Array, tidy: Array, tidy_ends: Array) -> None:
    """Copy each text with single spaces between words and one at either end. An empty text stays empty."""
    at = count = 0
    for n in range(len(ends)):
        first = count
        if at < ends[n]:
            tidy[count] = _BLANK
            count = count + 1
        while at < ends[n]:
            is_space = kinds[uintp(points[at])] == _SPACE
            if not is_space or tidy[count - 1] != _BLANK:
                tidy[count] = _BLANK if is_space else points[at]
                count = count + 1
            at += 1
        if count == first + 1 or (count > first and tidy[count - 1] != _BLANK):
            tidy[count] = _BLANK
            count = count + 1
        tidy_ends[n] = count


@kernel
def _find(points: Array, ends: Array, kinds: Array, keys: Array, spans: Array, starts: Array) -> None:
    first = count = 0
    empty_word = _hashed_with(0, _TAB)
    for n in range(len(ends)):
        word = pair = empty_word
        word_start = pair_start = -1
        for at in range(first, ends[n]):
            key = uint64(0)
            for end in range(at, min(at + _LONGEST_RUN, ends[n])):
                key = _packed_with(key, points[uintp(end)])
                count = _put(keys, spans, count, key, at, end + 1)
            point = points[uintp(at)]
            if kinds[uintp(point)] == _LETTER:
                word_start = at if word_start < 0 else word_start
                word = _hashed_with(word, point)
                pair = _hashed_with(pair, point)
            elif word_start >= 0:
                count = _put(keys, spans, count, word | _HASHED, word_start, at)
                if pair_start >= 0:
                    count = _put(keys, spans, count, pair | _HASHED, pair_start, at)
                word, pair, pair_start, word_start = empty_word, _hashed_with(word, _TAB), word_start, -1
        first = ends[n]
        starts[n + 1] = count


@kernel
def _spell(points: Array, kinds: Array, keys: Array, spans: Array, spelled: Array, ends: Array) -> None:
    count = 0
    for n in range(len(keys)):
        between = True
        for at in range(spans[n].start, spans[n].end):
            if keys[n] < _HASHED:
                spelled[count] = points[at]
                count = count + 1
            elif kinds[uintp(points[at])] == _LETTER:
                if between:
                    spelled[count] = _TAB
                    count = count + 1
                spelled[count] = points[at]
                count = count + 1
                between = False
            else:
                between = True
        ends[n] = count


@kernel
def _keys_of(points: Array, ends: Array, keys: Array) -> None:
    start = 0
    for n in range(len(ends)):
        key = uint64(0)
        is_run = 0 < ends[n] - start <= _LONGEST_RUN and points[start] != _TAB
        for at in range(start, ends[n]):
            key = _packed_with(key, points[at]) if is_run else _hashed_with(key, points[at])
        keys[n] = key if is_run else key | _HASHED
        start = ends[n]


def keys_of(spellings: Sequence[str]) -> Array:
    keys = np.empty(len(spellings), np.uint64)
    _keys_of(*Strings.of(spellings), keys)
    return keys


def _learn_kinds(points: Array) -> None:
    for point in np.unique(points[_KINDS[points] == _UNKNOWN]).tolist():
        character = chr(point)
        is_letter = character.isalnum() or character == "_"
        _KINDS[point] = _LETTER if is_letter else _SPACE if character.isspace() else _OTHER


def cleaned(texts: Sequence[str]) -> Strings:
    given = Strings.of([unicodedata.normalize("NFKC", text).casefold() for text in texts])
    _learn_kinds(given.points)
    tidy = Strings(np.empty(len(given.points) + 2 * len(texts), np.uint32), np.empty_like(given.ends))
    _tidy(*given, _KINDS, *tidy)
    return tidy


class Found(NamedTuple):
    """The n-grams of some texts. Text n has ``keys[starts[n]:starts[n + 1]]``, with repeats."""

    keys: Array
    starts: Array
    spans: Array  # where each n-gram starts and ends in ``points``
    points: Array

    @classmethod
    def within(cls, texts: Strings) -> Self:
        room = _MOST_A_CHARACTER * len(texts.points)
        keys = np.empty(room, np.uint64)
        spans = np.empty(room, _SPAN)
        starts = np.zeros(len(texts.ends) + 1, np.intp)
        _find(*texts, _KINDS, keys, spans, starts)
        return cls(keys[: starts[-1]], starts, spans[: starts[-1]], texts.points)

    def spelled(self, which: Array | slice = slice(None)) -> Strings:
        keys = self.keys[which]
        spans = self.spans[which]
        room = int((spans["end"] - spans["start"]).sum()) + len(keys)
        points = np.empty(room, np.uint32)
        ends = np.empty(len(keys), np.intp)
        _spell(self.points, _KINDS, keys, spans, points, ends)
        return Strings(points[: ends[-1] if len(ends) else 0], ends)
