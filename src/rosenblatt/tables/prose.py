"""Telling a column of free text from a column of category names, by a sample of its cells."""

import re
from collections import Counter
from collections.abc import Collection

_SENTENCE_WORDS = 5  # cells with this many words on average are always text
_PHRASE_WORDS = 2.5  # cells with this many are text if they vary, or if over _MANY_PHRASES of them differ
_MANY_PHRASES = 50
_VARIED_CELLS = 500  # a sample varies if this many of its cells differ, or half of them

# Shorter cells are titles if at least _MIN_TITLES differ, they average _TITLE_WORDS words, and a share
# _MIN_COMMON_SHARE of those words occur at least _COMMON_WORD_COUNT times.
_MIN_TITLES = 20
_TITLE_WORDS = 1.5
_MIN_COMMON_SHARE = 0.8
_COMMON_WORD_COUNT = 3

_UNSPACED_CHARACTERS = 8  # a cell of this length may be a sentence, in a script that needs few spaces


def _look_like_titles(cells: Collection[str]) -> bool:
    """Return whether distinct cells reuse a common stock of words, as titles do and names and IDs do not."""
    if len(cells) < _MIN_TITLES:
        return False
    word_counts = Counter(word for text in cells for word in text.casefold().split())
    total = word_counts.total()
    common = sum(
        count for word, count in word_counts.items() if count >= _COMMON_WORD_COUNT and word.isalpha()
    )
    return total >= _TITLE_WORDS * len(cells) and common >= _MIN_COMMON_SHARE * total


def _may_be_unspaced_text(cell: str) -> bool:
    """Return whether a cell may be a sentence in a script with few spaces, such as Korean or Chinese."""
    return len(cell) >= _UNSPACED_CHARACTERS and not cell.isascii() and not re.search(r"\d", cell)


def is_prose(cell_counts: Counter) -> bool:
    """Return whether a column holds free text, given how often each distinct cell occurs in its sample."""
    if not cell_counts:
        return False
    rows = cell_counts.total()
    distinct = len(cell_counts)
    mean_words = sum(len(text.split()) * count for text, count in cell_counts.items()) / rows
    is_varied = distinct >= min(rows / 2, _VARIED_CELLS)
    if mean_words >= _SENTENCE_WORDS:
        return True
    if mean_words >= _PHRASE_WORDS and (is_varied or distinct > _MANY_PHRASES):
        return True
    if not is_varied:
        return False
    unspaced = [text for text in cell_counts if _may_be_unspaced_text(text)]
    return len(unspaced) > distinct / 2 or _look_like_titles(cell_counts)
