"""Explaining a text model in whole words.

Most of a text's features are runs of characters, which mean little to a reader. So their weights are
credited to the words and pairs of words that contain them.
"""

import re
import unicodedata
from itertools import pairwise

import numpy as np
from scipy import sparse

from rosenblatt.tables.columns import Array
from rosenblatt.tables.grams import WORD_MARK, Occurrences, normalised
from rosenblatt.tables.text import TextColumn

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_FIRST_SYLLABIC = "\u3040"  # kana, Chinese characters and Hangul come after this
# A word is another form of a known word if it only adds a short ending to it.
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_SHOWN_WORDS = 3  # of one cell
_MAX_READ_WORDS = 2_000  # of one cell, to bound the time
_MIN_RELATIVE_STRENGTH = 0.25  # a word or phrase is shown only if it has this share of the strongest's effect

_MAX_CANDIDATES = 30_000  # a class's phrases are chosen among this many of the commonest words and pairs
_CANDIDATES_PER_PHRASE = 20  # for each phrase wanted, this many of the strongest are looked at
_FREQUENCY_POWER = 0.12  # a phrase's strength is multiplied by its frequency to this power
_STEM_LETTERS = 5  # words that start with the same letters, this many, count as forms of one word
# N-grams split "didn't" into "didn" and "t". This finds such a word, so that it can be shown whole.
_SPLIT_NEGATION = re.compile(
    r"\b((?:did|does|do|has|have|is|are|was|were|could|would)n|(?:ca|wo)n(?= t\b))\b(?: t\b)?"
)


def _word_strengths(column: TextColumn, words: list[str], grams: Array, pulls: Array) -> Array:
    """Return how much each of a cell's ``words`` adds to a score.

    ``grams`` holds the cell's sorted n-gram numbers, and ``pulls`` what each adds to the score. That is split
    evenly among the words that contain the n-gram, or between the two neighbouring words that it spans.
    """
    pieces = [*words, *map(" ".join, pairwise(words))]
    bags = column.grams_of(pieces)
    # The next four arrays have an entry for each n-gram of each piece.
    piece_of = np.repeat(np.arange(len(pieces)), np.diff(bags.starts))
    positions = np.minimum(np.searchsorted(grams, bags.grams), len(grams) - 1)
    is_in_cell = grams[positions] == bags.grams
    is_in_some_word = np.isin(bags.grams, bags.grams[: bags.starts[len(words)]])
    is_credited = is_in_cell & ((piece_of < len(words)) | ~is_in_some_word)

    positions = positions[is_credited]
    sharing_pieces = np.bincount(positions)[positions]
    piece_strengths = np.bincount(piece_of[is_credited], pulls[positions] / sharing_pieces, len(pieces))
    half_of_pairs = piece_strengths[len(words) :] / 2
    return piece_strengths[: len(words)] + np.r_[half_of_pairs, 0] + np.r_[0, half_of_pairs]


def _is_known(column: TextColumn, word: str) -> bool:
    """Return whether a text column's vocabulary has a word, or the word without a short ending.

    Sharing a few letters with known words is not enough. But Korean adds long endings to short stems, so
    there two known syllables in a row are.
    """
    stems = [word[:-cut] for cut in range(1, _LONGEST_ENDING + 1) if len(word) - cut >= _SHORTEST_STEM]
    occurrences = Occurrences.within(normalised([word, *stems]))
    was_seen = column.were_seen(column.numbers_of(occurrences))
    grams = list(zip(occurrences.spelled().to_list(), was_seen))
    if any(seen and len(gram) > 1 and min(gram) >= _FIRST_SYLLABIC for gram, seen in grams):
        return True
    return any(
        all(seen for gram, seen in grams[start:end] if gram.startswith(WORD_MARK))
        for start, end in pairwise(occurrences.starts)
    )


def _words_in(cell: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", cell).casefold())[:_MAX_READ_WORDS]


def unknown_words(column: TextColumn, cell: str) -> list[str]:
    """Return the distinct words of a text cell that are not in the column's vocabulary, even as a stem."""
    return [word for word in dict.fromkeys(_words_in(cell)) if not _is_known(column, word)]


def strongest_phrases(column: TextColumn, cell: str, grams: Array, pulls: Array) -> list[str]:
    """Return the few words of a text cell that add most to a score, with neighbours joined into phrases.

    ``grams`` holds the cell's sorted n-gram numbers, and ``pulls`` what each of them adds to the score.
    """
    words = _words_in(cell)
    if not words or not len(grams):
        return []
    strengths = _word_strengths(column, words, grams, pulls)
    strongest = np.argsort(-strengths, kind="stable")[:_SHOWN_WORDS]
    threshold = max(_MIN_RELATIVE_STRENGTH * strengths.max(), 0)
    chosen = np.sort(strongest[strengths[strongest] > threshold])
    chosen = chosen[[_is_known(column, words[n]) for n in chosen]]  # a stray letter's weight is no reason
    if not len(chosen):
        return []
    breaks = np.flatnonzero(np.diff(chosen) > 1) + 1
    runs = np.split(chosen, breaks)  # each holds the positions of neighbouring words
    runs.sort(key=lambda run: -strengths[run].sum())
    phrases = [" ".join(words[n] for n in run) for run in runs]
    return list(dict.fromkeys(phrases))  # without repeats


def _gram_indicators(column: TextColumn, texts: list[str]) -> sparse.csr_array:
    """Return a sparse array of shape (texts, n-grams), with a 1 where a text contains an n-gram."""
    bags = column.grams_of(texts)
    ones = np.ones(len(bags.grams))
    return sparse.csr_array((ones, bags.grams, bags.starts), (len(texts), len(column.idf)))


def _top_unrelated_phrases(phrases: list[str], strengths: Array, count: int) -> list[str]:
    """Return up to ``count`` of the strongest phrases, skipping any that shares a stem with a stronger one.

    Otherwise one strong word would fill the list with its pairs and its other forms.
    """
    threshold = _MIN_RELATIVE_STRENGTH * strengths.max()
    if threshold <= 0:
        return []
    kept = []
    used_stems: set[str] = set()
    for n in np.argsort(-strengths, kind="stable")[: _CANDIDATES_PER_PHRASE * count]:
        stems = {word[:_STEM_LETTERS] for word in phrases[n].split()}
        if strengths[n] > threshold and used_stems.isdisjoint(stems):
            kept.append(_SPLIT_NEGATION.sub(r"\1't", phrases[n]))
            used_stems.update(stems)
    return kept[:count]


def telling_phrases(column: TextColumn, weights: Array, count: int) -> list[list[str]]:
    """Return, for each class, up to ``count`` words or pairs of words that raise its score most.

    ``weights`` has the shape (classes, the column's n-grams). A phrase is scored as if it were a whole cell,
    and common phrases are favoured over rare ones. A hashed column has no vocabulary, and so no phrases.
    """
    word_grams = np.array([n for n, gram in enumerate(column.values) if gram.startswith(WORD_MARK)], int)
    if not len(word_grams):
        return [[] for _ in weights]
    commonest_first = np.argsort(column.idf[word_grams], kind="stable")
    candidates = word_grams[commonest_first[:_MAX_CANDIDATES]]
    phrases = [column.values[n][1:].replace(WORD_MARK, " ") for n in candidates]
    features = _gram_indicators(column, phrases) @ sparse.diags_array(column.idf)
    norms = np.sqrt(features.power(2).sum(axis=1))
    factors = np.exp(-_FREQUENCY_POWER * column.idf[candidates]) / norms
    phrases_by_class = []
    for class_weights in weights:
        strengths = (features @ class_weights) * factors
        phrases_by_class.append(_top_unrelated_phrases(phrases, strengths, count))
    return phrases_by_class
