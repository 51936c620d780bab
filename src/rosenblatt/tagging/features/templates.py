"""Feature templates, and the 64-bit keys of the features that they give.

A template joins views of nearby tokens, such as "lower[-1] suffix3[0]". A key is the template's number in
its top 8 bits, and in the other 56 a share of each view's hash, so a key can be named again later.
"""

import re
import unicodedata
from bisect import bisect, bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

import numpy as np
from numba import uint64

from rosenblatt import limits
from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.shuffle import mix
from rosenblatt.messages import Message
from rosenblatt.tagging.characters import codes_of, composed

Array = np.ndarray
DEFAULT = (
    "bias", "word[0]", "lower[0]",
    *(f"suffix{n}[0]" for n in range(1, 8)), *(f"prefix{n}[0]" for n in range(1, 6)),
    "shape[-1]", "shape[0]", "shape[1]", "shape[-1] shape[0] shape[1]",
    "lower[-2]", "lower[-1]", "lower[1]", "lower[2]",
    "suffix2[-1]", "suffix3[-1]", "suffix2[1]", "suffix3[1]",
    "lower[-1] lower[0]", "lower[0] lower[1]",
)  # fmt: skip
AFFIX = 9
_SIZES = range(1, AFFIX + 1)
VIEWS = ("word", "lower", "shape", *(f"prefix{n}" for n in _SIZES), *(f"suffix{n}" for n in _SIZES))
WHOLE_WORD = VIEWS.index("word"), VIEWS.index("lower")
# After the views of the word itself come its class in the lexicon, and its cells in the feature columns.
LEXICON = len(VIEWS)
FIRST_COLUMN = len(VIEWS) + 1
_COLUMN = re.compile(r"\bcolumn([1-9][0-9]{0,3})\[")
_OF_LEXICON = ("@[-1]", "@[0]", "@[1]", "@[-1] @[0]", "@[0] @[1]", "@[0] shape[0]")
_OF_A_COLUMN = (
    "@[-2]", "@[-1]", "@[0]", "@[1]", "@[2]", "@[-2] @[-1]", "@[-1] @[0]", "@[0] @[1]", "@[1] @[2]",
    "@[-1] @[1]", "@[-2] @[-1] @[0]", "@[-1] @[0] @[1]", "@[0] @[1] @[2]",
    "lower[0] @[0]", "@[-1] lower[0]", "lower[0] @[1]", "lower[-1] @[0]", "@[0] lower[1]",
)  # fmt: skip
EXTRA = 255  # stands for the template's number in the key of a feature that no template makes
BEFORE, AFTER = 1, 2  # the hash of any view outside the sentence; 0 marks a view that a token lacks
_MOST_VIEWS = 4
FNV_START = np.uint64(0xCBF29CE484222325)
FNV_PRIME = np.uint64(0x100000001B3)


def with_columns(columns: Sequence[int]) -> list[str]:
    """Return the default templates, and those that look at the feature columns with these numbers."""
    limits.check(len(columns), limits.FEATURE_COLUMNS, Message("many_feature_columns"))
    return [*DEFAULT, *(template.replace("@", f"column{n}") for n in columns for template in _OF_A_COLUMN)]


def columns_in(templates: Sequence[str]) -> list[int]:
    return sorted(set(map(int, _COLUMN.findall(" ".join(map(str, templates))))))


def use_lexicon(templates: Sequence[str]) -> bool:
    return any("lexicon[" in str(template) for template in templates)


def with_lexicon(templates: Sequence[str]) -> list[str]:
    added = [] if use_lexicon(templates) else [template.replace("@", "lexicon") for template in _OF_LEXICON]
    return [*templates, *added]


def parse(templates: Sequence[str]) -> Array:
    """Return a row for each template: its number, its count of views, and (view, offset) for each of them.

    Templates that look at a single word come first, by offset, so that their scores can be kept per word.
    """
    if isinstance(templates, str) or not 0 < len(templates) < EXTRA:
        raise ValueError(f"templates must be a list of 1 to {EXTRA - 1} strings, such as ['suffix3[0]'].")
    return _parsed(tuple(map(str, templates)))


@lru_cache(16)
def _parsed(templates: tuple[str, ...]) -> Array:
    rows = []
    names = [*VIEWS, "lexicon", *(f"column{n}" for n in columns_in(templates))]
    for number, template in enumerate(templates, 1):
        found = [re.fullmatch(r"(\w+)\[([+-]?\d)\]", view) for view in template.split() if template != "bias"]
        views = [(names.index(match[1]), int(match[2])) for match in found if match and match[1] in names]
        if template != "bias" and not 0 < len(found) == len(views) <= _MOST_VIEWS:
            raise ValueError(
                f"The template {template!r} is not 'bias', or 1 to 4 views such as 'lower[-1] suffix3[0]'. "
                "Views are word, lower, shape, prefix or suffix 1 to 9, lexicon, and column with a number; "
                "offsets run from -9 to 9."
            )
        rows.append([number, len(views), *np.ravel(views + [(0, 0)] * (_MOST_VIEWS - len(views)))])
    return np.array(sorted(rows, key=lambda row: (not _looks_at_one_word(row), row[3])), np.int64)


def _looks_at_one_word(row: list[int]) -> bool:
    _, count, *pairs = row
    views = pairs[: 2 * count : 2]
    offsets = pairs[1 : 2 * count : 2]
    return len(set(offsets)) <= 1 and all(view < LEXICON for view in views)


def one_word_groups(parsed: Array) -> Array:
    """Return (offset, first template, end) for each run of templates that look at the same single word."""
    offsets = [row[3] for row in parsed.tolist() if _looks_at_one_word(row)]
    runs = [
        (offset, bisect_left(offsets, offset), bisect(offsets, offset)) for offset in sorted(set(offsets))
    ]
    return np.array(runs, np.int64).reshape(-1, 3)


def _shape_of(character: str) -> str:
    category = unicodedata.category(character)
    return {"Lu": "X", "Ll": "x", "Lo": "o", "Nd": "d", "Mn": "x"}.get(category, character)


@cache
def letter_tables() -> Array:
    """Return the lower case and the shape of each code point below 2^16. Higher ones have the shape *."""
    letters = list(map(chr, range(2**16)))
    return np.array([[ord(c.lower()[0]) for c in letters], [ord(_shape_of(c)) for c in letters]], np.uint32)


def view_text(view: int, token: str) -> str:
    """Return one view of a token as text, such as its last three letters, so that a feature can be named."""
    token = unicodedata.normalize("NFD", token)
    (lower, shape) = letter_tables()
    lowered = "".join(chr(lower[ord(c)]) if ord(c) < 2**16 else c for c in token)
    shaped = "".join(key for key, _ in groupby(chr(shape[ord(c)]) if ord(c) < 2**16 else "*" for c in token))
    prefixes = (lowered[:n] for n in _SIZES)
    suffixes = (lowered[-n:] for n in _SIZES)
    return composed([token, lowered, shaped, *prefixes, *suffixes][view])


def code_points(tokens: Sequence[str], decomposed: bool = True) -> Array:
    """Join the tokens, closing each with 0. Decomposing makes Unicode forms alike, and splits Hangul."""
    try:
        text = "\0".join(tokens) + "\0"
    except TypeError:
        raise ValueError("Every token must be a string.") from None
    if text.count("\0") > len(tokens):
        text = "".join(token.replace("\0", "\ufffd") + "\0" for token in tokens)
    return codes_of(unicodedata.normalize("NFD", text) if decomposed else text)


@part
def hashed(state: int, code: int) -> int:
    return (state ^ uint64(code)) * FNV_PRIME


@part
def hashed_range(state: int, codes: Array, start: int, end: int) -> int:
    for p in range(start, end):
        state = hashed(state, codes[p])
    return state


@kernel
def hash_ranges(codes: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for n in range(len(hashes)):
        hashes[n] = hashed_range(FNV_START, codes, starts[n], ends[n])


@kernel
def hash_views(codes: Array, tables: Array, views: Array) -> None:
    """Fill a row of ``views`` for each token, with its hashes in the order of ``VIEWS``."""
    p = 0
    for t in range(len(views)):
        word = lower = shape = suffix = FNV_START
        start = p
        before = 0
        for v in range(3, 3 + 2 * AFFIX):
            views[t, v] = 0
        while codes[p]:
            code = codes[p]
            word = hashed(word, code)
            lower = hashed(lower, tables[0, code] if code < 2**16 else code)
            kind = int(tables[1, code]) if code < 2**16 else 42  # "*"
            shape = shape if kind == before else hashed(shape, kind)
            before = kind
            if p - start < AFFIX:
                views[t, 3 + p - start] = mix(lower)
            p += 1
        for n in range(min(AFFIX, p - start)):
            code = codes[p - 1 - n]
            suffix = hashed(suffix, tables[0, code] if code < 2**16 else code)
            views[t, 3 + AFFIX + n] = mix(suffix)
        views[t, 0] = mix(word)
        views[t, 1] = mix(lower)
        views[t, 2] = mix(shape)
        p += 1


def views_of(tokens: Sequence[str], more: int = 0) -> Array:
    """Hash every view of each token. Each row ends in ``more`` columns for the caller to fill."""
    views = np.empty((len(tokens), len(VIEWS) + more), np.uint64)
    hash_views(code_points(tokens), letter_tables(), views)
    return views


def hashes(strings: Sequence[str]) -> Array:
    return views_of(strings)[:, 0]


def extra_keys(features: Sequence[str]) -> Array:
    return np.uint64(EXTRA << 56) | (hashes(features) & np.uint64(2**56 - 1))


@part
def view_at(views: Array, t: int, start: int, end: int, view: int) -> int:
    return uint64(BEFORE) if t < start else uint64(AFTER) if t >= end else views[t, view]


@part
def feature_key(parsed: Array, n: int, views: Array, t: int, start: int, end: int) -> int:
    """Return template n's key for token t of the sentence [start, end), or 0 if a token lacks a view."""
    count = parsed[n, 1]
    bits = uint64(56 if count <= 1 else 28 if count == 2 else 18 if count == 3 else 14)
    key = uint64(0)
    whole = True
    for v in range(count):
        value = view_at(views, t + parsed[n, 3 + 2 * v], start, end, parsed[n, 2 + 2 * v])
        key = key << bits | value & ((uint64(1) << bits) - uint64(1))
        whole = whole & (value != 0)
    return uint64(parsed[n, 0]) << uint64(56) | key if whole else uint64(0)
