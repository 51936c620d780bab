"""Feature templates, which say what the tagger looks at around each token.

A *view* is one aspect of a token, such as its lower case, its shape or its last three letters. A *template*
joins views of nearby tokens: "lower[-1] suffix3[0]" is the previous word with the ending of this one.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rosenblatt import limits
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
# The templates that are added for a lexicon, and for each feature column. @ stands for the view's name.
_FOR_LEXICON = ("@[-1]", "@[0]", "@[1]", "@[-1] @[0]", "@[0] @[1]", "@[0] shape[0]")
_FOR_COLUMN = (
    "@[-2]", "@[-1]", "@[0]", "@[1]", "@[2]", "@[-2] @[-1]", "@[-1] @[0]", "@[0] @[1]", "@[1] @[2]",
    "@[-1] @[1]", "@[-2] @[-1] @[0]", "@[-1] @[0] @[1]", "@[0] @[1] @[2]",
    "lower[0] @[0]", "@[-1] lower[0]", "lower[0] @[1]", "lower[-1] @[0]", "@[0] lower[1]",
)  # fmt: skip

LONGEST_AFFIX = 9  # in characters
AFFIX_SIZES = range(1, LONGEST_AFFIX + 1)
WORD_VIEWS = (
    "word",
    "lower",
    "shape",
    *(f"prefix{size}" for size in AFFIX_SIZES),
    *(f"suffix{size}" for size in AFFIX_SIZES),
)
# The views' numbers. After those of the word come its class in the lexicon, and its feature columns.
WORD = WORD_VIEWS.index("word")
LOWER = WORD_VIEWS.index("lower")
SHAPE = WORD_VIEWS.index("shape")
FIRST_PREFIX = WORD_VIEWS.index("prefix1")
FIRST_SUFFIX = WORD_VIEWS.index("suffix1")
LEXICON = len(WORD_VIEWS)
FIRST_COLUMN = LEXICON + 1

# The columns of a template table. The view and the offset repeat for each further view of the template.
NUMBER_AT = 0
VIEW_COUNT_AT = 1
FIRST_VIEW_AT = 2
FIRST_OFFSET_AT = 3

# A feature's key has 8 bits for its template's number, and 56 for the hashes of the template's views.
HASH_BITS = 56
NO_TEMPLATE = 255  # stands for the template's number in the key of a feature that the caller gave
_MOST_VIEWS = 4  # in one template, so that each keeps at least 14 bits of its hash

_VIEW_WITH_OFFSET = re.compile(r"(\w+)\[([+-]?\d)\]")
_COLUMN_NUMBER = re.compile(r"\bcolumn([1-9][0-9]{0,3})\[")


def with_columns(columns: Sequence[int]) -> list[str]:
    """Return the default templates, plus templates that look at the corpus columns with the given numbers."""
    limits.check(len(columns), limits.FEATURE_COLUMNS, Message("many_feature_columns"))
    templates = list(DEFAULT)
    for column in columns:
        templates += [template.replace("@", f"column{column}") for template in _FOR_COLUMN]
    return templates


def columns_in(templates: Sequence[str]) -> list[int]:
    """Return the sorted numbers of the corpus columns that the templates look at: [2] for "column2[0]"."""
    numbers = _COLUMN_NUMBER.findall(" ".join(map(str, templates)))
    return sorted(set(map(int, numbers)))


def use_lexicon(templates: Sequence[str]) -> bool:
    """Return True if any of the templates looks at the lexicon."""
    return any("lexicon[" in str(template) for template in templates)


def with_lexicon(templates: Sequence[str]) -> list[str]:
    """Return the templates plus the usual ones for a lexicon, unless one already looks at the lexicon."""
    if use_lexicon(templates):
        return list(templates)
    return [*templates, *(template.replace("@", "lexicon") for template in _FOR_LEXICON)]


def parse(templates: Sequence[str]) -> Array:
    """Check a list of templates, and return them as the *template table* that the kernels read.

    The table has a row of integers for each template: its number (from 1), its count of views, and four
    pairs of (view, offset), padded with zeros. Templates that look at a single word come first, sorted by
    offset, so that tagging can sum their weights once for each word.
    """
    if isinstance(templates, str) or not 0 < len(templates) < NO_TEMPLATE:
        raise ValueError(
            f"templates must be a list of 1 to {NO_TEMPLATE - 1} strings, such as ['suffix3[0]']."
        )
    return _table_of(tuple(map(str, templates)))


@lru_cache(16)
def _table_of(templates: tuple[str, ...]) -> Array:
    """Build the template table for ``parse``. It is cached, since a stream asks for it at every step."""
    column_views = [f"column{number}" for number in columns_in(templates)]
    view_names = [*WORD_VIEWS, "lexicon", *column_views]
    rows = []
    for number, template in enumerate(templates, 1):
        views = _parse_template(template, view_names)
        padding = [(0, 0)] * (_MOST_VIEWS - len(views))
        rows.append([number, len(views), *np.ravel(views + padding)])
    rows.sort(key=lambda row: (not _looks_at_one_word(row), row[FIRST_OFFSET_AT]))
    return np.array(rows, np.int64)


def _parse_template(template: str, view_names: list[str]) -> list[tuple[int, int]]:
    """Return (the view's index in ``view_names``, its offset) for each part of a template's text."""
    if template == "bias":
        return []
    parts = template.split()
    views = []
    for part in parts:
        match = _VIEW_WITH_OFFSET.fullmatch(part)
        if match and match[1] in view_names:
            views.append((view_names.index(match[1]), int(match[2])))
    if len(views) != len(parts) or not 1 <= len(views) <= _MOST_VIEWS:
        raise ValueError(
            f"The template {template!r} is not 'bias', or 1 to 4 views such as 'lower[-1] suffix3[0]'. "
            "Views are word, lower, shape, prefix or suffix 1 to 9, lexicon, and column with a number; "
            "offsets run from -9 to 9."
        )
    return views


def views_in(row: list[int]) -> list[tuple[int, int]]:
    """Return the pairs of (view, offset) in one row of a template table, without the padding."""
    pairs = zip(row[FIRST_VIEW_AT::2], row[FIRST_OFFSET_AT::2])
    return list(pairs)[: row[VIEW_COUNT_AT]]


def _looks_at_one_word(row: list[int]) -> bool:
    """Return True if a parsed template depends only on the spelling of one word, as "suffix3[1]" does."""
    first_offset = row[FIRST_OFFSET_AT]
    return all(view < LEXICON and offset == first_offset for view, offset in views_in(row))


def one_word_groups(template_table: Array) -> Array:
    """Group the templates that look at a single word by that word's offset.

    Return a row of (offset, first, stop) for each group, whose templates are ``template_table[first:stop]``.
    """
    offsets = [row[FIRST_OFFSET_AT] for row in template_table.tolist() if _looks_at_one_word(row)]
    groups = []
    for offset in sorted(set(offsets)):
        groups.append((offset, bisect_left(offsets, offset), bisect_right(offsets, offset)))
    return np.array(groups, np.int64).reshape(-1, 3)
