"""Checking the sentences that callers pass, and laying their tokens end to end in a ``TokenBatch``."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from rosenblatt import limits
from rosenblatt.messages import Message
from rosenblatt.tagging.features import hashing, templates
from rosenblatt.tagging.features.lexicon import Lexicon

Array = np.ndarray
TokenFeatures = Mapping[str, object] | Sequence[str]
Sentences = Iterable[Sequence[str | TokenFeatures]]
Tags = Iterable[Sequence[str | None]]
Features = Iterable[Sequence[TokenFeatures]] | None


class ExtraFeatures(NamedTuple):
    """The features that no template makes: those that the caller gave, and the words' pretrained vectors."""

    keys: Array  # of the caller's features. Token t has keys[starts[t]:starts[t + 1]]
    starts: Array  # empty if the caller gave no features
    values: Array  # a float32 for each key, or empty if all values are 1
    vectors: Array  # a row of float32 for each token, or no columns. Column d is the feature with key d + 1


NO_VALUES = np.zeros(0, np.float32)
NO_EXTRAS = ExtraFeatures(
    keys=np.zeros(0, np.uint64),
    starts=np.zeros(0, np.int64),
    values=NO_VALUES,
    vectors=np.zeros((0, 0), np.float32),
)


def as_lists(sentences: Iterable) -> list:
    """Return the sentences as a list of lists (or tuples). Refuse a sentence that is one unsplit string."""
    sentences = list(sentences)
    if set(map(type, sentences)) <= {list, tuple}:
        return sentences
    if any(isinstance(sentence, str | bytes) for sentence in sentences):
        raise ValueError(
            "Each sentence must be a list of tokens, not text. Split it first, or call annotate."
        )
    return list(map(list, sentences))


def check_aligned(sentences: list, annotations: list, what: str) -> None:
    """Raise ValueError unless ``annotations`` has one item for each token of each sentence.

    ``what`` names the annotations in the message: "tags" or "features".
    """
    if len(annotations) != len(sentences):
        raise ValueError(f"There are {len(sentences):,} sentences, but {what} for {len(annotations):,}.")
    for n, (tokens, items) in enumerate(zip(sentences, annotations)):
        if len(tokens) != len(items):
            length = "1 token" if len(tokens) == 1 else f"{len(tokens):,} tokens"
            raise ValueError(f"Sentence {n} (counting from 0) has {length}, but {what} for {len(items)}.")


def _named_values(features: object, prefix: str = "") -> Iterator[tuple[str, float]]:
    """Yield (name, value) for each feature of one token, read as python-crfsuite reads them.

    ["city"] gives ("city", 1), {"kind": "city"} gives ("kind:city", 1), and {"size": 0.4} gives
    ("size", 0.4). Dicts may nest, and ``prefix`` holds the keys of the outer ones.
    """
    if isinstance(features, str | bytes) or not isinstance(features, Iterable):
        raise ValueError("features must hold a dict or a list of strings for each token, such as ['city'].")
    if not isinstance(features, Mapping):
        if isinstance(features, set | frozenset):
            features = sorted(features)  # a set's order differs from run to run
        for name in features:
            if not isinstance(name, str):
                raise ValueError(f"A list of features must hold strings, not {name!r}.")
            yield prefix + name, 1
        return
    limit = limits.FEATURE_AMOUNT
    for name, value in features.items():
        if isinstance(value, str):
            yield f"{prefix}{name}:{value}", 1
        elif isinstance(value, Real | np.bool_):
            if not abs(float(value)) <= limit:  # written so that NaN is refused too
                raise ValueError(f"The feature {name!r} is {value}, but the limit is ±{limit:,}.")
            if value:
                yield f"{prefix}{name}", float(value)
        elif value is not None:
            yield from _named_values(value, f"{prefix}{name}:")


@dataclass(slots=True)
class TokenBatch:
    """The tokens of several sentences in one flat list, with all that the tagger can see of them."""

    tokens: list[str]
    ends: Array  # where each sentence ends in ``tokens``
    longest: int  # the length of the longest sentence
    lexicon: Lexicon | None = None
    cells: Sequence[list[str]] = ()  # for each feature column, the cell of each token
    extras: ExtraFeatures = NO_EXTRAS
    extra_names: Sequence[str] = ()  # the distinct names of the caller's features
    wordless: bool = False  # True if features were given in place of the tokens

    @classmethod
    def of(
        cls, sentences: list, features: Features = None, column_count: int = 0, lexicon: Lexicon | None = None
    ) -> Self:
        """Check the sentences and their features, and return them as one batch.

        If the tagger looks at ``column_count`` feature columns, ``features`` holds each token's cells in
        those columns. Otherwise it holds the caller's own features, or is None.
        """
        tokens = list(chain.from_iterable(sentences))
        lengths = list(map(len, sentences))
        batch = cls(tokens, np.cumsum(lengths, dtype=np.int64), max(lengths, default=0), lexicon)
        limits.check(batch.longest, limits.SENTENCE_TOKENS, Message("many_tokens"))
        if tokens and isinstance(tokens[0], Mapping | list):
            if features is not None:
                raise ValueError("Give features either in place of the tokens or beside them, not both.")
            features = sentences
            batch.tokens = [""] * len(tokens)
            batch.wordless = True
        if features is None:
            return batch

        features = as_lists(features)
        check_aligned(sentences, features, "features")
        features_by_token = list(chain.from_iterable(features))
        if column_count:
            batch._set_cells(features_by_token, column_count)
        else:
            batch._set_extras(features_by_token)
        return batch

    def _set_cells(self, rows: list, column_count: int) -> None:
        """Store the feature columns, given a row of ``column_count`` cells for each token."""
        if not all(isinstance(row, list | tuple) and len(row) == column_count for row in rows):
            raise ValueError(
                f"features must hold, for each token, a list of its {column_count} feature columns."
            )
        self.cells = [[row[column] for row in rows] for column in range(column_count)]

    def _set_extras(self, features_by_token: list[TokenFeatures]) -> None:
        """Store the caller's own features as flat arrays of keys and values."""
        names = []
        values = []
        starts = [0]
        for token_features in features_by_token:
            for name, value in _named_values(token_features):
                names.append(name)
                values.append(value)
            starts.append(len(values))

        # Each distinct name is hashed only once.
        self.extra_names = list(dict.fromkeys(names))
        position_of = {name: position for position, name in enumerate(self.extra_names)}
        distinct_keys = hashing.extra_keys(self.extra_names)
        keys = distinct_keys[[position_of[name] for name in names]]
        self.extras = NO_EXTRAS._replace(keys=keys, starts=np.array(starts, np.int64))
        if any(value != 1 for value in values):
            self.extras = self.extras._replace(values=np.array(values, np.float32))

    def views(self) -> Array:
        """Return a row for each token, with the hash of each view that a template may look at."""
        if not self.cells and not self.lexicon:
            return hashing.views_of(self.tokens)
        views = hashing.views_of(self.tokens, spare_columns=1 + len(self.cells))
        if self.lexicon:
            marks = self.lexicon.marks_of(self.tokens, self.ends)
            views[:, templates.LEXICON] = hashing.hashes(marks)
        for column, cells in enumerate(self.cells):
            views[:, templates.FIRST_COLUMN + column] = hashing.hashes(cells)
        return views

    def by_sentence(self, by_token: list) -> list[list]:
        """Cut a flat list with an item for each token of the batch into a list for each sentence."""
        bounds = [0, *self.ends.tolist()]
        return [by_token[start:end] for start, end in pairwise(bounds)]
