"""Reading a model that NLTK's PerceptronTagger trained, and tagging with it exactly as NLTK does.

To give the same tags, this follows NLTK in its features, its dictionary of unambiguous words, its greedy
order from left to right, its order of adding weights, and its ties, which go to the last tag in sorted order.
"""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.jit import kernel, part
from rosenblatt.formats.stored import require
from rosenblatt.messages import Message, Refusal
from rosenblatt.tagging.features.batches import TokenBatch
from rosenblatt.tagging.features.hashing import code_points, hash_ranges, hashed, hashed_range
from rosenblatt.tagging.perceptron.decoding import LARGEST_MARGIN
from rosenblatt.tagging.perceptron.frozen import NO_MARGINS
from rosenblatt.tagging.perceptron.index import look_up, table_of
from rosenblatt.tagging.perceptron.pool import FeatureWeights

Array = np.ndarray

# One of NLTK's features is a name and up to two strings, joined by spaces: "i-1 tag+i word DT owl".
# Each string is described by (source, offset from the token, which characters).
_WORD = 0
_NORMALISED_WORD = 1
_TAG = 2

_WHOLE = 0
_LAST_THREE = 1
_FIRST_ONE = 2

_TEMPLATES = {
    "bias": [],
    "i suffix": [(_WORD, 0, _LAST_THREE)],
    "i pref1": [(_WORD, 0, _FIRST_ONE)],
    "i-1 tag": [(_TAG, -1, _WHOLE)],
    "i-2 tag": [(_TAG, -2, _WHOLE)],
    "i tag+i-2 tag": [(_TAG, -1, _WHOLE), (_TAG, -2, _WHOLE)],
    "i word": [(_NORMALISED_WORD, 0, _WHOLE)],
    "i-1 tag+i word": [(_TAG, -1, _WHOLE), (_NORMALISED_WORD, 0, _WHOLE)],
    "i-1 word": [(_NORMALISED_WORD, -1, _WHOLE)],
    "i-1 suffix": [(_NORMALISED_WORD, -1, _LAST_THREE)],
    "i-2 word": [(_NORMALISED_WORD, -2, _WHOLE)],
    "i+1 word": [(_NORMALISED_WORD, 1, _WHOLE)],
    "i+1 suffix": [(_NORMALISED_WORD, 1, _LAST_THREE)],
    "i+2 word": [(_NORMALISED_WORD, 2, _WHOLE)],
}

# The kernel gets one list of strings: these markers, the tags, the words, and the normalised words.
_MARKERS = ["-START-", "-START2-", "-END-", "-END2-"]
_FIRST_END_MARKER = _MARKERS.index("-END-")
_FIRST_TAG = len(_MARKERS)

_UNTAGGED = -1
_SPACE = ord(" ")


class _NltkArrays(NamedTuple):
    """An NLTK model as the arrays that the tagging kernel reads."""

    name_hashes: Array  # of each template's name
    template_table: Array  # for each template: its count of strings, and two of (source, offset, characters)
    number_table: Array  # a hash table from a feature's hash to its number, from 1
    starts: Array  # feature n has the tags and weights from starts[n] to starts[n + 1]
    tags: Array
    weights: Array


def _template_table() -> Array:
    """Return NLTK's templates as rows of integers: a count of strings, and then three for each string."""
    rows = []
    for strings in _TEMPLATES.values():
        padding = [(0, 0, 0)] * (2 - len(strings))
        rows.append([len(strings), *np.ravel(strings + padding)])
    return np.array(rows)


def _normalised(word: str) -> str:
    """Return a word as NLTK's features see it: in lower case, or as !HYPHEN, !YEAR or !DIGITS."""
    if "-" in word and word[0] != "-":
        return "!HYPHEN"
    if len(word) == 4 and word.isdigit():
        return "!YEAR"
    if word[:1].isdigit():
        return "!DIGITS"
    return word.lower()


def _joined(strings: Sequence[str]) -> tuple[Array, Array]:
    """Return the strings' code points in one array, with a 0 after each string, and where each one starts."""
    codes = code_points(strings, decomposed=False)
    starts = np.concatenate([[0], np.flatnonzero(codes == 0) + 1])
    return codes, starts


def _hashes(strings: Sequence[str]) -> Array:
    """Return the FNV-1a hash of each string, exactly as it is spelled."""
    codes, starts = _joined(strings)
    hashes = np.empty(len(strings), np.uint64)
    hash_ranges(codes, starts, starts[1:] - 1, hashes)
    return hashes


@part
def _string_number(source: int, token: int, start: int, end: int, path: Array, tag_count: int) -> int:
    """Return the position of a token's tag, word or normalised word in the kernel's list of strings.

    ``source`` says which of the three is wanted, and ``path`` holds the tags so far. For a token outside
    the sentence [start, end), return the position of one of NLTK's markers, such as -START-.
    """
    if token < start:
        # NLTK's tags and its words count the two start markers in opposite directions.
        distance = start - token
        return distance - 1 if source == _TAG else 2 - distance
    if token >= end:
        return _FIRST_END_MARKER + token - end
    if source == _TAG:
        return _FIRST_TAG + path[token]
    first_word = _FIRST_TAG + tag_count
    if source == _WORD:
        return first_word + token
    return first_word + len(path) + token


@part
def _append_string(key: int, codes: Array, starts: Array, string: int, characters: int) -> int:
    """Return the hash ``key`` after a space and then a string: whole, its last three letters or its first.

    ``string`` is a position in ``starts``, which says where each string begins in ``codes``.
    """
    first = starts[string]
    stop = starts[string + 1] - 1
    if characters == _LAST_THREE:
        first = max(first, stop - 3)
    elif characters == _FIRST_ONE:
        stop = min(stop, first + 1)
    return hashed_range(hashed(key, _SPACE), codes, first, stop)


@part
def _best_tag(scores: Array) -> tuple[int, float]:
    """Return the tag with the highest score (the last one, in a tie), and its lead over the runner-up."""
    best = 0
    runner_up_score = -np.inf
    for tag in range(1, len(scores)):
        runner_up_score = max(runner_up_score, min(scores[tag], scores[best]))
        best = tag if scores[tag] >= scores[best] else best
    return best, scores[best] - runner_up_score


@kernel
def _tag_greedily(
    model: _NltkArrays, codes: Array, starts: Array, ends: Array, path: Array, scores: Array, margins: Array
) -> None:
    """From left to right, give each token that is still _UNTAGGED in ``path`` its best tag.

    ``codes`` and ``starts`` hold the list of strings, and ``ends`` says where each sentence ends. ``scores``
    is a buffer with a place for each tag. ``margins`` is filled too, unless it is empty.
    """
    start = 0
    for end in ends:
        for token in range(start, end):
            if path[token] != _UNTAGGED:
                continue
            scores[:] = 0
            for template in range(len(model.name_hashes)):
                key = model.name_hashes[template]
                for n in range(model.template_table[template, 0]):
                    source = model.template_table[template, 1 + 3 * n]
                    offset = model.template_table[template, 2 + 3 * n]
                    characters = model.template_table[template, 3 + 3 * n]
                    string = _string_number(source, token + offset, start, end, path, len(scores))
                    key = _append_string(key, codes, starts, string, characters)
                feature = look_up(model.number_table, key)
                for weight in range(model.starts[feature], model.starts[feature + 1]):
                    scores[model.tags[weight]] += model.weights[weight]
            best, margin = _best_tag(scores)
            path[token] = best
            if len(margins):
                margins[token] = min(margin, LARGEST_MARGIN)
        start = end


class NltkDecoder:
    """Finds tags with the weights of NLTK's PerceptronTagger, exactly as NLTK does.

    ``feature_names`` has NLTK's name for each feature in ``weights``. ``fixed_tags`` maps each word that
    always gets the same tag to the position of that tag in ``tag_names``.
    """

    margin_scale = 2.0  # a tag's confidence is sigmoid(margin / margin_scale)

    def __init__(
        self,
        tag_names: list[str],
        feature_names: list[str],
        weights: FeatureWeights,
        fixed_tags: dict[str, int],
    ) -> None:
        self.tag_names = tag_names
        self.feature_names = feature_names
        self.weights = weights
        self.fixed_tags = fixed_tags
        self._arrays = _NltkArrays(
            name_hashes=_hashes(list(_TEMPLATES)),
            template_table=_template_table(),
            number_table=table_of(_hashes(feature_names), 1 + np.arange(len(feature_names))),
            starts=np.r_[0, 0, np.cumsum(weights.counts, dtype=np.int64)],  # number 0, unknown, has none
            tags=weights.tags.astype(np.int64),
            weights=weights.weights.astype(float),
        )

    @cached_property
    def _feature_set(self) -> set[str]:
        return set(self.feature_names)

    def knows(self, word: str) -> bool:
        """Return True if the model has a fixed tag or weights for the word. NLTK keeps no list of words."""
        return word in self.fixed_tags or f"i word {_normalised(word)}" in self._feature_set

    def decode(self, batch: TokenBatch, margins: Array = NO_MARGINS) -> Array:
        """Return the number of the best tag for each token of the batch.

        ``margins``, if given, is filled with how far each token's tag beats any other.
        """
        words = batch.tokens
        try:
            normalised = {word: _normalised(word) for word in set(words)}
        except (TypeError, AttributeError):
            raise ValueError("Every token must be a string.") from None
        path = np.fromiter((self.fixed_tags.get(word, _UNTAGGED) for word in words), np.int32, len(words))
        margins[:] = LARGEST_MARGIN  # a word with a fixed tag keeps this
        codes, starts = _joined([*_MARKERS, *self.tag_names, *words, *map(normalised.__getitem__, words)])
        scores = np.empty(len(self.tag_names))
        _tag_greedily(self._arrays, codes, starts, batch.ends, path, scores, margins)
        return path

    def decode_sentence(self, tokens: list[str]) -> Array:
        """Return the number of the best tag for each word of one sentence."""
        return self.decode(TokenBatch(tokens, np.array([len(tokens)]), len(tokens)))


def paths_in(folder: str | os.PathLike, lang: str) -> list[Path]:
    """Return the paths of the three JSON files in which NLTK keeps its tagger for a language, such as eng."""
    contents = ("weights", "tagdict", "classes")
    return [Path(folder, f"averaged_perceptron_tagger_{lang}.{content}.json") for content in contents]


def _decoder_of(weights_by_feature: dict, tag_by_word: dict, classes: list) -> NltkDecoder:
    """Build a decoder from the contents of NLTK's three JSON files: weights, tagdict and classes."""
    tag_names = sorted(set(classes))
    limits.check(len(tag_names), limits.TAGS, Message("many_tags"))
    number_of = {name: number for number, name in enumerate(tag_names)}
    rows = weights_by_feature.values()
    pairs = [(number_of[tag], weight) for row in rows for tag, weight in row.items()]
    tags, values = np.array(pairs, float).reshape(-1, 2).T
    require(tag_names and all(isinstance(name, str) for name in tag_names), "a tag")
    require(np.isfinite(values).all(), "a weight")
    counts = np.array([len(row) for row in rows], np.uint16)
    weights = FeatureWeights(np.arange(len(counts)), counts, tags.astype(np.uint16), values)
    fixed_tags = {word: number_of[tag] for word, tag in tag_by_word.items() if tag}
    return NltkDecoder(tag_names, list(weights_by_feature), weights, fixed_tags)


def read(folder: str | os.PathLike, lang: str) -> NltkDecoder:
    """Read NLTK's tagger for a language, such as eng, from a folder. Refuse missing or malformed files."""
    paths = paths_in(folder, lang)
    for path in paths:
        if not path.is_file():
            raise Refusal("nltk_lacks", folder=os.fspath(folder), file=path.name)
    try:
        contents = [json.loads(path.read_bytes()) for path in paths]
        return _decoder_of(*contents)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise Refusal("no_nltk_files", folder=os.fspath(folder), cause=repr(error)) from None
