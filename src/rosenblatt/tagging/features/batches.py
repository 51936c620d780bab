"""Checking the sentences that callers pass, and laying their tokens end to end."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from rosenblatt import limits
from rosenblatt.messages import Message
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.lexicon import Lexicon

Array = np.ndarray
TokenFeatures = Mapping[str, object] | Sequence[str]
Sentences = Iterable[Sequence[str | TokenFeatures]]
Tags = Iterable[Sequence[str | None]]
Features = Iterable[Sequence[TokenFeatures]] | None


class Extras(NamedTuple):
    """The features that no template makes. Those of token t run from ``starts[t]`` to ``starts[t + 1]``."""

    keys: Array
    starts: Array  # empty if no token has any
    amounts: Array  # float32, or empty if all are 1
    vectors: Array  # a row of float32 for each token, or no columns. Number d of a row has the key d + 1


NO_AMOUNTS = np.zeros(0, np.float32)
NO_EXTRAS = Extras(np.zeros(0, np.uint64), np.zeros(0, np.int64), NO_AMOUNTS, np.zeros((0, 0), np.float32))


def as_lists(sentences: Iterable) -> list:
    lists = list(sentences)
    if set(map(type, lists)) <= {list, tuple}:
        return lists
    if any(isinstance(sentence, str | bytes) for sentence in lists):
        raise ValueError(
            "Each sentence must be a list of tokens, not text. Split it first, or call annotate."
        )
    return list(map(list, lists))


def check_aligned(sentences: list, others: list, what: str) -> None:
    """Refuse tags or features that are not one for each token."""
    if len(others) != len(sentences):
        raise ValueError(f"There are {len(sentences):,} sentences, but {what} for {len(others):,}.")
    for n, (tokens, items) in enumerate(zip(sentences, others)):
        if len(tokens) != len(items):
            length = "1 token" if len(tokens) == 1 else f"{len(tokens):,} tokens"
            raise ValueError(f"Sentence {n} (counting from 0) has {length}, but {what} for {len(items)}.")


def _named_amounts(features: object, prefix: str = "") -> Iterator[tuple[str, float]]:
    """Yield the name and amount of each feature of one token, read as python-crfsuite reads them."""
    if isinstance(features, str | bytes) or not isinstance(features, Iterable):
        raise ValueError("features must hold a dict or a list of strings for each token, such as ['city'].")
    if not isinstance(features, Mapping):
        for name in sorted(features) if isinstance(features, set | frozenset) else features:
            if not isinstance(name, str):
                raise ValueError(f"A list of features must hold strings, not {name!r}.")
            yield prefix + name, 1
        return
    for name, value in features.items():
        if isinstance(value, str):
            yield f"{prefix}{name}:{value}", 1
        elif isinstance(value, Real | np.bool_):
            if not abs(float(value)) <= (limit := limits.FEATURE_AMOUNT):
                raise ValueError(f"The feature {name!r} is {value}, but the limit is ±{limit:,}.")
            if value:
                yield f"{prefix}{name}", float(value)
        elif value is not None:
            yield from _named_amounts(value, f"{prefix}{name}:")


@dataclass(slots=True)
class Batch:
    """The tokens of several sentences in one list, with all that the tagger can see of them."""

    tokens: list[str]
    ends: Array  # where each sentence ends in ``tokens``
    longest: int  # the length of the longest sentence
    lexicon: Lexicon | None = None
    cells: Sequence[list[str]] = ()  # a list for each feature column
    extras: Extras = NO_EXTRAS
    extra_names: Sequence[str] = ()
    wordless: bool = False  # True if features were given in place of the tokens

    @classmethod
    def of(cls, sentences: list, features: Features, columns: int, lexicon: Lexicon | None) -> Self:
        """Check and join sentences. If there are feature ``columns``, ``features`` holds their cells."""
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
        check_aligned(sentences, features := as_lists(features), "features")
        rows = list(chain.from_iterable(features))
        if not columns:
            batch._take_extras(rows)
        elif all(isinstance(row, list | tuple) and len(row) == columns for row in rows):
            batch.cells = [[row[n] for row in rows] for n in range(columns)]
        else:
            raise ValueError(f"features must hold, for each token, a list of its {columns} feature columns.")
        return batch

    def _take_extras(self, features: list[TokenFeatures]) -> None:
        names = []
        amounts = []
        starts = [0]
        for token_features in features:
            for name, amount in _named_amounts(token_features):
                names.append(name)
                amounts.append(amount)
            starts.append(len(amounts))
        numbers = {name: n for n, name in enumerate(dict.fromkeys(names))}
        keys = templates.extra_keys(list(numbers))[[numbers[name] for name in names]]
        stored = np.array(amounts, np.float32) if any(amount != 1 for amount in amounts) else NO_AMOUNTS
        self.extras = NO_EXTRAS._replace(keys=keys, starts=np.array(starts, np.int64), amounts=stored)
        self.extra_names = list(numbers)

    def views(self) -> Array:
        """Return a row for each token, with the hash of each view that a template may look at."""
        views = templates.views_of(self.tokens, len(self.cells) + 1 if self.cells or self.lexicon else 0)
        if self.lexicon:
            views[:, templates.LEXICON] = templates.hashes(self.lexicon.marks_of(self.tokens, self.ends))
        for n, cells in enumerate(self.cells):
            views[:, templates.FIRST_COLUMN + n] = templates.hashes(cells)
        return views

    def by_sentence(self, flat: list) -> list[list]:
        """Cut a list with an item for each token into a list for each sentence."""
        return [flat[start:end] for start, end in pairwise([0, *self.ends.tolist()])]
