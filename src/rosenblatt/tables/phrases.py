"""Evidence in words. A text's features are mostly runs of characters, so their weights go to the words."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
from scipy import sparse

from rosenblatt.tables.columns import Array
from rosenblatt.tables.grams import WORD_MARK
from rosenblatt.tables.text import TextColumn

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_SHOWN_WORDS = 3
_READ_WORDS = 2_000
_WEAK_SHARE = 0.25  # of the strongest word's pull
_CUT_NEGATION = re.compile(
    r"\b((?:did|does|do|has|have|is|are|was|were|could|would)n|(?:ca|wo)n(?= t\b))\b(?: t\b)?"
)
_STEM_LETTERS, _COMMONNESS = 5, 0.12  # the second is the power of a phrase's frequency by which it counts
_CANDIDATES = 30_000  # the commonest words and pairs


def _grams_in(column: TextColumn, texts: list[str]) -> sparse.csr_array:
    """Return a row for each text, with a 1 for each n-gram in it."""
    grams, starts, *_ = column.grams_of(texts)
    return sparse.csr_array((np.ones(len(grams)), grams, starts), (len(texts), len(column.idf)))


def strongest_phrases(column: TextColumn, cell: str, grams: Array, pulls: Array) -> list[str]:
    """Return the words of a cell whose n-grams pull most. Neighbours among them are joined as a phrase."""
    words = _WORD.findall(unicodedata.normalize("NFKC", cell).casefold())[:_READ_WORDS]
    if not (words and len(grams)):
        return []
    found, starts, *_ = column.grams_of([*words, *map(" ".join, pairwise(words))])
    text_of = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    position = np.minimum(np.searchsorted(grams, found), len(grams) - 1)
    # A pair counts only for the n-grams that no word has alone. Texts that have the same one share its pull.
    counted = (grams[position] == found) & (
        (text_of < len(words)) | ~np.isin(found, found[: starts[len(words)]])
    )
    position = position[counted]
    text_of = text_of[counted]
    sums = np.bincount(text_of, pulls[position] / np.bincount(position)[position], len(starts) - 1)
    of_pairs = sums[len(words) :] / 2
    strengths = sums[: len(words)] + np.r_[of_pairs, 0] + np.r_[0, of_pairs]
    strongest = np.argsort(-strengths, kind="stable")[:_SHOWN_WORDS]
    chosen = np.sort(strongest[strengths[strongest] > max(_WEAK_SHARE * strengths.max(), 0)])
    runs = np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1) if len(chosen) else []
    runs.sort(key=lambda run: -strengths[run].sum())
    return list(dict.fromkeys(" ".join(words[n] for n in run) for run in runs))


def telling_phrases(column: TextColumn, weights: Array, count: int) -> list[list[str]]:
    """Return, for each row of weights on the column's features, the words and pairs that raise it most.

    A phrase counts with all n-grams in it, and common ones come before rare ones. A hashed column has none.
    """
    numbers = np.array([n for n, gram in enumerate(column.values) if gram.startswith(WORD_MARK)], int)
    if not len(numbers):
        return [[] for _ in weights]
    numbers = numbers[np.argsort(column.idf[numbers], kind="stable")[:_CANDIDATES]]
    phrases = [column.values[n][1:].replace(WORD_MARK, " ") for n in numbers]
    features = _grams_in(column, phrases) @ sparse.diags_array(column.idf)
    factors = np.exp(-_COMMONNESS * column.idf[numbers]) / np.sqrt(features.power(2).sum(axis=1))
    found = []
    for row in weights:
        strengths = features @ row * factors
        kept = list[str]()
        stems = set[str]()
        for n in np.argsort(-strengths, kind="stable")[: 20 * count]:
            # A word that is listed already would make each of its pairs and its other forms look strong.
            of_phrase = {word[:_STEM_LETTERS] for word in phrases[n].split()}
            if strengths[n] > _WEAK_SHARE * strengths.max() > 0 and stems.isdisjoint(of_phrase):
                kept.append(_CUT_NEGATION.sub(r"\1't", phrases[n]))
                stems |= of_phrase
        found.append(kept[:count])
    return found
