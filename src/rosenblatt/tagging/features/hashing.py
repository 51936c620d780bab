"""Hashing the views of tokens (their lower case, shape, prefixes and suffixes) with 64-bit FNV-1a.

Saved models hold these hashes in their features' keys, so no hash may ever change.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numba import uint64

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.shuffle import mix
from rosenblatt.tagging.characters import codes_of, composed
from rosenblatt.tagging.features.templates import (
    AFFIX_SIZES,
    FIRST_PREFIX,
    FIRST_SUFFIX,
    HASH_BITS,
    LONGEST_AFFIX,
    LOWER,
    NO_TEMPLATE,
    SHAPE,
    WORD,
    WORD_VIEWS,
)

Array = np.ndarray

_FNV_START = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)

# A word's shape has one symbol for each run of characters of a category: "McDonald's" is XxXx'x.
_SHAPE_OF_CATEGORY = {"Lu": "X", "Ll": "x", "Lo": "o", "Nd": "d", "Mn": "x"}
_TABLED_CODES = 2**16  # higher code points, mostly emoji, keep their case and share one shape
_UNTABLED_SHAPE = ord("*")
# The rows of ``character_table``.
_LOWER_ROW = 0
_SHAPE_ROW = 1


@cache
def character_table() -> Array:
    """Return an array of two rows: the lower case and the shape symbol of each code point below 2^16."""
    characters = list(map(chr, range(_TABLED_CODES)))
    lower_cases = [ord(character.lower()[0]) for character in characters]
    shapes = [
        ord(_SHAPE_OF_CATEGORY.get(unicodedata.category(character), character)) for character in characters
    ]
    return np.array([lower_cases, shapes], np.uint32)


def view_text(view: int, token: str) -> str:
    """Return one view of a token as text, such as "ing" for a suffix. ``view`` indexes ``WORD_VIEWS``."""
    token = unicodedata.normalize("NFD", token)
    table = character_table()
    lower = ""
    symbols = []
    for character in token:
        code = ord(character)
        if code < _TABLED_CODES:
            lower += chr(table[_LOWER_ROW, code])
            symbols.append(chr(table[_SHAPE_ROW, code]))
        else:
            lower += character
            symbols.append(chr(_UNTABLED_SHAPE))
    shape = "".join(symbol for symbol, _ in groupby(symbols))
    prefixes = [lower[:size] for size in AFFIX_SIZES]
    suffixes = [lower[-size:] for size in AFFIX_SIZES]
    texts = [token, lower, shape, *prefixes, *suffixes]
    return composed(texts[view])


def code_points(tokens: Sequence[str], decomposed: bool = True) -> Array:
    """Return the code points of all the tokens in one array, with a 0 after each token.

    ``decomposed`` converts to the Unicode form NFD first. That makes all forms of a word hash alike, and
    splits Hangul syllables into their letters.
    """
    try:
        text = "\0".join(tokens) + "\0"
    except TypeError:
        raise ValueError("Every token must be a string.") from None
    if text.count("\0") > len(tokens):  # a 0 inside a token would look like its end
        text = "".join(token.replace("\0", "\ufffd") + "\0" for token in tokens)
    if decomposed:
        text = unicodedata.normalize("NFD", text)
    return codes_of(text)


@part
def hashed(state: int, code: int) -> int:
    """Return the FNV-1a hash ``state`` after one more code point."""
    return (state ^ uint64(code)) * _FNV_PRIME


@part
def hashed_range(state: int, codes: Array, start: int, end: int) -> int:
    """Return the FNV-1a hash ``state`` after the code points ``codes[start:end]``."""
    for position in range(start, end):
        state = hashed(state, codes[position])
    return state


@kernel
def hash_ranges(codes: Array, starts: Array, ends: Array, hashes: Array) -> None:
    """Write the hash of ``codes[starts[n]:ends[n]]`` into ``hashes[n]``, for each n."""
    for n in range(len(hashes)):
        hashes[n] = hashed_range(_FNV_START, codes, starts[n], ends[n])


@part
def _lower_case(table: Array, code: int) -> int:
    return table[_LOWER_ROW, code] if code < _TABLED_CODES else code


@part
def _shape_symbol(table: Array, code: int) -> int:
    return int(table[_SHAPE_ROW, code]) if code < _TABLED_CODES else _UNTABLED_SHAPE


@kernel
def hash_views(codes: Array, table: Array, views: Array) -> None:
    """Fill a row of ``views`` for each token with the hashes of its views, in the order of ``WORD_VIEWS``.

    ``codes`` holds the tokens' code points with a 0 after each token, and ``table`` is ``character_table()``.
    A prefix or suffix that is longer than the token gets the hash 0.
    """
    position = 0
    for token in range(len(views)):
        start = position
        word = lower = shape = suffix = _FNV_START
        previous_symbol = 0
        for view in range(FIRST_PREFIX, FIRST_SUFFIX + LONGEST_AFFIX):
            views[token, view] = 0
        while codes[position]:
            code = codes[position]
            word = hashed(word, code)
            lower = hashed(lower, _lower_case(table, code))
            symbol = _shape_symbol(table, code)
            shape = shape if symbol == previous_symbol else hashed(shape, symbol)
            previous_symbol = symbol
            if position - start < LONGEST_AFFIX:
                views[token, FIRST_PREFIX + position - start] = mix(lower)
            position += 1
        for n in range(min(LONGEST_AFFIX, position - start)):  # suffixes are hashed backwards
            suffix = hashed(suffix, _lower_case(table, codes[position - 1 - n]))
            views[token, FIRST_SUFFIX + n] = mix(suffix)
        views[token, WORD] = mix(word)
        views[token, LOWER] = mix(lower)
        views[token, SHAPE] = mix(shape)
        position += 1  # past the 0


def views_of(tokens: Sequence[str], spare_columns: int = 0) -> Array:
    """Return a row for each token, with the hash of each view in ``WORD_VIEWS``.

    Each row ends in ``spare_columns`` uninitialised columns, which the caller fills with further views.
    """
    views = np.empty((len(tokens), len(WORD_VIEWS) + spare_columns), np.uint64)
    hash_views(code_points(tokens), character_table(), views)
    return views


def hashes(strings: Sequence[str]) -> Array:
    """Return a 64-bit hash of each string."""
    return views_of(strings)[:, WORD]


def extra_keys(names: Sequence[str]) -> Array:
    """Return the 64-bit key of each feature that a caller gave by name, rather than through a template."""
    top_bits = np.uint64(NO_TEMPLATE << HASH_BITS)
    low_bits = hashes(names) & np.uint64(2**HASH_BITS - 1)
    return top_bits | low_bits
