"""A model trained by NLTK's PerceptronTagger, tagging exactly as NLTK does.

That takes its features, its dictionary of unambiguous words, its greedy left-to-right order, its order of
adding weights, and its tie, which goes to the last tag in sorted order.
"""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.jit import kernel
from rosenblatt.formats.stored import require
from rosenblatt.messages import Message, Refusal
from rosenblatt.tagging.features.batches import Batch
from rosenblatt.tagging.features.templates import code_points, hash_ranges, hashed, hashed_range
from rosenblatt.tagging.perceptron.frozen import NO_MARGINS
from rosenblatt.tagging.perceptron.index import look_up, table_of
from rosenblatt.tagging.perceptron.pool import Entries

Array = np.ndarray
# A feature is a name and up to two texts, joined by spaces. A text is (source, offset, which characters).
_WORD, _FORM, _TAG = range(3)
_ALL, _LAST_THREE, _FIRST = range(3)
_FEATURES = {
    "bias": [],
    "i suffix": [(_WORD, 0, _LAST_THREE)],
    "i pref1": [(_WORD, 0, _FIRST)],
    "i-1 tag": [(_TAG, -1, _ALL)],
    "i-2 tag": [(_TAG, -2, _ALL)],
    "i tag+i-2 tag": [(_TAG, -1, _ALL), (_TAG, -2, _ALL)],
    "i word": [(_FORM, 0, _ALL)],
    "i-1 tag+i word": [(_TAG, -1, _ALL), (_FORM, 0, _ALL)],
    "i-1 word": [(_FORM, -1, _ALL)],
    "i-1 suffix": [(_FORM, -1, _LAST_THREE)],
    "i-2 word": [(_FORM, -2, _ALL)],
    "i+1 word": [(_FORM, 1, _ALL)],
    "i+1 suffix": [(_FORM, 1, _LAST_THREE)],
    "i+2 word": [(_FORM, 2, _ALL)],
}
_RECIPES = np.array(
    [[len(texts), *np.ravel(texts + [(0, 0, 0)] * (2 - len(texts)))] for texts in _FEATURES.values()]
)
_EDGES = ["-START-", "-START2-", "-END-", "-END2-"]


def _form(word: str) -> str:
    if "-" in word and word[0] != "-":
        return "!HYPHEN"
    if word[:1].isdigit():
        return "!YEAR" if len(word) == 4 and word.isdigit() else "!DIGITS"
    return word.lower()


def _texts(strings: Sequence[str]) -> tuple[Array, Array]:
    """Return the strings' code points, end to end, and where each string starts."""
    codes = code_points(strings, decomposed=False)
    return codes, np.concatenate([[0], np.flatnonzero(codes == 0) + 1])


def _hashes(strings: Sequence[str]) -> Array:
    (codes, starts) = _texts(strings)
    hashes = np.empty(len(strings), np.uint64)
    hash_ranges(codes, starts, starts[1:] - 1, hashes)
    return hashes


@kernel
def _tag(
    model: tuple, codes: Array, starts: Array, ends: Array, path: Array, scores: Array, margins: Array
) -> None:
    """Tag the tokens at which ``path`` is -1. ``codes`` holds the edges, tags, words and words' forms."""
    names, recipes, table, indptr, tags, weights = model
    words = 4 + len(scores)
    start = 0
    for end in ends:
        for t in range(start, end):
            if path[t] >= 0:
                continue
            scores[:] = 0
            for f in range(len(names)):
                key = names[f]
                for n in range(recipes[f, 0]):
                    source = recipes[f, 1 + 3 * n]
                    u = t + recipes[f, 2 + 3 * n]
                    cut = recipes[f, 3 + 3 * n]
                    if u < start:  # NLTK's tags and its words count the two starts in opposite directions
                        text = start - 1 - u if source == _TAG else 2 + u - start
                    elif u >= end:
                        text = 2 + u - end
                    else:
                        text = 4 + path[u] if source == _TAG else words + u + source * len(path)
                    first = starts[text]
                    last = starts[text + 1] - 1
                    if cut == _LAST_THREE:
                        first = max(first, last - 3)
                    elif cut == _FIRST:
                        last = min(last, first + 1)
                    key = hashed_range(hashed(key, 32), codes, first, last)
                feature = look_up(table, key)
                for e in range(indptr[feature], indptr[feature + 1]):
                    scores[tags[e]] += weights[e]
            best = 0
            second = -np.inf
            for k in range(1, len(scores)):
                second = max(second, min(scores[k], scores[best]))
                best = k if scores[k] >= scores[best] else best
            path[t] = best
            if len(margins):
                margins[t] = min(scores[best] - second, 1e4)
        start = end


class NltkModel:
    """A decoder with NLTK's weights. ``fixed`` maps the words that always get one tag to its number."""

    scale = 2.0  # the margin that gives a confidence of 0.73

    def __init__(
        self, names: list[str], features: list[str], entries: Entries, fixed: dict[str, int]
    ) -> None:
        self.names = names
        self.features = features
        self.entries = entries
        self.fixed = fixed
        table = table_of(_hashes(features), 1 + np.arange(len(features)))
        indptr = np.r_[0, 0, np.cumsum(entries.counts, dtype=np.int64)]
        tags = entries.tags.astype(np.int64)
        weights = entries.weights.astype(float)
        self._model = _hashes(list(_FEATURES)), _RECIPES, table, indptr, tags, weights

    @cached_property
    def _feature_set(self) -> set[str]:
        return set(self.features)

    def knows(self, word: str) -> bool:
        """Return True if the model has weights for the word, since NLTK keeps no list of training words."""
        return word in self.fixed or f"i word {_form(word)}" in self._feature_set

    def decode(self, batch: Batch, margins: Array = NO_MARGINS) -> Array:
        tokens = batch.tokens
        ends = batch.ends
        try:
            forms = {word: _form(word) for word in set(tokens)}
        except (TypeError, AttributeError):
            raise ValueError("Every token must be a string.") from None
        path = np.fromiter((self.fixed.get(word, -1) for word in tokens), np.int32, len(tokens))
        margins[:] = 1e4
        texts = _texts([*_EDGES, *self.names, *tokens, *map(forms.__getitem__, tokens)])
        _tag(self._model, *texts, ends, path, np.empty(len(self.names)), margins)
        return path


def paths_in(folder: str | os.PathLike, lang: str) -> list[Path]:
    parts = "weights", "tagdict", "classes"
    return [Path(folder, f"averaged_perceptron_tagger_{lang}.{part}.json") for part in parts]


def read(folder: str | os.PathLike, lang: str) -> NltkModel:
    paths = paths_in(folder, lang)
    if missing := [path.name for path in paths if not path.is_file()]:
        raise Refusal("nltk_lacks", folder=os.fspath(folder), file=missing[0])
    try:
        weights, fixed, classes = (json.loads(path.read_bytes()) for path in paths)
        names = sorted(set(classes))
        limits.check(len(names), limits.TAGS, Message("many_tags"))
        number = {name: n for n, name in enumerate(names)}
        pairs = [(number[tag], weight) for row in weights.values() for tag, weight in row.items()]
        tags, values = np.array(pairs, float).reshape(-1, 2).T
        require(names and all(isinstance(name, str) for name in names), "a tag")
        require(np.isfinite(values).all(), "a weight")
        counts = np.array([len(row) for row in weights.values()], np.uint16)
        entries = Entries(np.arange(len(counts)), counts, tags.astype(np.uint16), values)
        return NltkModel(names, list(weights), entries, {w: number[tag] for w, tag in fixed.items() if tag})
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise Refusal("no_nltk_files", folder=os.fspath(folder), cause=repr(error)) from None
