"""Feature templates, and the 64-bit keys of the features that they give.

A template joins views of nearby tokens, such as "lower[-1] suffix3[0]". A key is the template's number in
its top 8 bits, and in the other 56 a share of each view's hash, so a key can be named again later.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from numba import uint64

from rosenblatt import limits
from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.shuffle import mix
from rosenblatt.messages import Message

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
VIEWS = (
    "word",
    "lower",
    "shape",
    *(f"{end}{n}" for end in ("prefix", "suffix") for n in range(1, AFFIX + 1)),
)
# These views are not of the word itself: its place in the lexicon, and its cells in other columns.
LEXICON, FIRST_COLUMN = len(VIEWS), len(VIEWS) + 1
_COLUMN = re.compile(r"\bcolumn([1-9][0-9]{0,3})\[")
_OF_LEXICON = (
    "lexicon[-1]",
    "lexicon[0]",
    "lexicon[1]",
    "lexicon[-1] lexicon[0]",
    "lexicon[0] lexicon[1]",
    "lexicon[0] shape[0]",
)
_OF_A_COLUMN = (
    "@[-2]", "@[-1]", "@[0]", "@[1]", "@[2]", "@[-2] @[-1]", "@[-1] @[0]", "@[0] @[1]", "@[1] @[2]",
    "@[-1] @[1]", "@[-2] @[-1] @[0]", "@[-1] @[0] @[1]", "@[0] @[1] @[2]",
    "lower[0] @[0]", "@[-1] lower[0]", "lower[0] @[1]", "lower[-1] @[0]", "@[0] lower[1]",
)  # fmt: skip
EXTRA = 255  # the template number of a user's own features
BEFORE, AFTER = 1, 2  # every view of what lies outside the sentence; 0 is a view that a token lacks
_MOST_VIEWS = 4
FNV_START, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def with_columns(columns: Sequence[int]) -> list[str]:
    """The default templates, and those for feature columns of these numbers."""
    limits.check(len(columns), limits.FEATURE_COLUMNS, Message("many_feature_columns"))
    return [*DEFAULT, *(template.replace("@", f"column{n}") for n in columns for template in _OF_A_COLUMN)]


def columns_in(templates: Sequence[str]) -> list[int]:
    return sorted(set(map(int, _COLUMN.findall(" ".join(map(str, templates))))))


def use_lexicon(templates: Sequence[str]) -> bool:
    return any("lexicon[" in str(template) for template in templates)


def with_lexicon(templates: Sequence[str]) -> list[str]:
    return list(templates) if use_lexicon(templates) else [*templates, *_OF_LEXICON]


def parse(templates: Sequence[str]) -> Array:
    """For each template: its number, how many views it has, and each one's (view, offset).

    Those that look at a single word come first, by offset, so that their scores can be kept per word.
    """
    if isinstance(templates, str) or not 0 < len(templates) < EXTRA:
        raise ValueError(
            f"templates must be a list of 1 to {EXTRA - 1} strings, such as ['bias', 'suffix3[0]']."
        )
    return _parsed(tuple(map(str, templates)))


@lru_cache(16)
def _parsed(templates: tuple[str, ...]) -> Array:
    rows, names = [], [*VIEWS, "lexicon", *(f"column{n}" for n in columns_in(templates))]
    for number, template in enumerate(templates, 1):
        found = [re.fullmatch(r"(\w+)\[([+-]?\d)\]", view) for view in template.split() if template != "bias"]
        if template != "bias" and not (
            0 < len(found) <= _MOST_VIEWS and all(m and m[1] in names for m in found)
        ):
            raise ValueError(
                f"The template {template!r} is not 'bias', or 1 to 4 views such as 'lower[-1] suffix3[0]'. "
                "Views are word, lower, shape, prefix or suffix 1 to 9, lexicon, and column with a number; "
                "offsets run from -9 to 9."
            )
        views = [(names.index(m[1]), int(m[2])) for m in found if m]
        rows.append([number, len(views), *np.ravel(views + [(0, 0)] * (_MOST_VIEWS - len(views)))])
    return np.array(sorted(rows, key=lambda row: (not _is_local(row), row[3])), np.int64)


def _is_local(row: list[int]) -> bool:
    _, count, *pairs = row
    views, offsets = pairs[: 2 * count : 2], pairs[1 : 2 * count : 2]
    return len(set(offsets)) <= 1 and all(view < LEXICON for view in views)


def local_groups(parsed: Array) -> Array:
    """(offset, first template, end) for each run of templates that look at one and the same token."""
    runs = groupby((n for n, row in enumerate(parsed.tolist()) if _is_local(row)), lambda n: parsed[n, 3])
    return np.array(
        [(offset, run[0], run[-1] + 1) for offset, rows in runs for run in [list(rows)]], np.int64
    ).reshape(-1, 3)


def _shape_of(character: str) -> str:
    category = unicodedata.category(character)
    return {"Lu": "X", "Ll": "x", "Lo": "o", "Nd": "d", "Mn": "x"}.get(category, character)


@cache
def letter_tables() -> Array:
    """The lower case and the shape of each code point of the basic plane. All others have the shape *."""
    letters = list(map(chr, range(2**16)))
    return np.array(
        [[ord(c.lower()[0]) for c in letters], list(map(ord, map(_shape_of, letters)))], np.uint32
    )


def view_text(view: int, token: str) -> str:
    """What ``hash_views`` hashes, for naming a feature."""
    token, (lower, shape) = unicodedata.normalize("NFD", token), letter_tables()
    lowered = "".join(chr(lower[ord(c)]) if ord(c) < 2**16 else c for c in token)
    shaped = "".join(key for key, _ in groupby(chr(shape[ord(c)]) if ord(c) < 2**16 else "*" for c in token))
    sizes = range(1, AFFIX + 1)
    text = [token, lowered, shaped, *(lowered[:n] for n in sizes), *(lowered[-n:] for n in sizes)][view]
    return unicodedata.normalize("NFC", text)


def code_points(tokens: Sequence[str], decomposed: bool = True) -> Array:
    """The tokens end to end, each closed by 0.

    NFD makes all Unicode forms alike, and splits Hangul into jamo.
    """
    try:
        text = "\0".join(tokens) + "\0"
    except TypeError:
        raise ValueError("Every token must be a string.") from None
    if text.count("\0") > len(tokens):
        text = "".join(token.replace("\0", "\ufffd") + "\0" for token in tokens)
    text = unicodedata.normalize("NFD", text) if decomposed else text
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@part
def hashed(state: int, code: int) -> int:
    return (state ^ uint64(code)) * FNV_PRIME


@kernel
def hash_views(codes: Array, tables: Array, views: Array) -> None:
    """Fill a row of ``views`` for each token."""
    p = 0
    for t in range(len(views)):
        word = lower = shape = suffix = FNV_START
        start, before = p, 0
        for v in range(3, 3 + 2 * AFFIX):
            views[t, v] = 0
        while codes[p]:
            code = codes[p]
            word, lower = hashed(word, code), hashed(lower, tables[0, code] if code < 2**16 else code)
            kind: Any = np.int64(tables[1, code]) if code < 2**16 else 42
            shape, before = shape if kind == before else hashed(shape, kind), kind
            if p - start < AFFIX:
                views[t, 3 + p - start] = mix(lower)
            p += 1
        for n in range(min(AFFIX, p - start)):
            code = codes[p - 1 - n]
            suffix = hashed(suffix, tables[0, code] if code < 2**16 else code)
            views[t, 3 + AFFIX + n] = mix(suffix)
        views[t, 0], views[t, 1], views[t, 2] = mix(word), mix(lower), mix(shape)
        p += 1


def views_of(tokens: Sequence[str], more: int = 0) -> Array:
    """With room for ``more`` views, which the caller fills."""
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
    """Template n's key for token t of the sentence [start, end), or 0 if a view is lacking."""
    count = parsed[n, 1]
    bits = uint64(56 if count <= 1 else 28 if count == 2 else 18 if count == 3 else 14)
    key, whole = uint64(0), True
    for v in range(count):
        value = view_at(views, t + parsed[n, 3 + 2 * v], start, end, parsed[n, 2 + 2 * v])
        key, whole = key << bits | value & ((uint64(1) << bits) - uint64(1)), whole & (value != 0)
    return uint64(parsed[n, 0]) << uint64(56) | key if whole else uint64(0)
