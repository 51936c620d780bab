"""Sentences as callers pass them, checked and laid end to end."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.messages import Message
from rosenblatt.tagging import templates
from rosenblatt.tagging.lexicon import Lexicon

Array = np.ndarray
Sentences = Iterable[Sequence[Any]]
Features = Iterable[Sequence[Any]] | None


class Extras(NamedTuple):
    """Users' own features. Token t has those from ``starts[t]``; with none at all, that is empty."""

    keys: Array
    starts: Array
    amounts: Array  # float32, or empty if all are 1


NO_AMOUNTS = np.zeros(0, np.float32)
NO_EXTRAS = Extras(np.zeros(0, np.uint64), np.zeros(0, np.int64), NO_AMOUNTS)


def as_lists(sentences: Any) -> list:
    lists = list(sentences)
    if set(map(type, lists)) <= {list, tuple}:
        return lists
    if any(isinstance(sentence, str | bytes) for sentence in lists):
        raise ValueError(
            "Each sentence must be a list of tokens, not one string. Split it first, or call annotate."
        )
    return list(map(list, lists))


def check_aligned(sentences: list, others: list, what: str) -> None:
    if len(others) != len(sentences):
        raise ValueError(f"There are {len(sentences):,} sentences, but {what} for {len(others):,}.")
    for n, (tokens, own) in enumerate(zip(sentences, others)):
        if len(tokens) != len(own):
            length = "1 token" if len(tokens) == 1 else f"{len(tokens):,} tokens"
            raise ValueError(f"Sentence {n} (counting from 0) has {length}, but {what} for {len(own)}.")


def _named_amounts(features: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """One token's, as python-crfsuite reads them."""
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
            if not abs(float(value)) <= limits.FEATURE_AMOUNT:
                raise ValueError(
                    f"The feature {name!r} is {value}, but the limit is ±{limits.FEATURE_AMOUNT:,}."
                )
            if value:
                yield f"{prefix}{name}", float(value)
        elif value is not None:
            yield from _named_amounts(value, f"{prefix}{name}:")


class Batch:
    """With ``columns``, each token's features are its cells in so many columns, which templates look at."""

    def __init__(
        self, sentences: Any, features: Any, columns: int = 0, lexicon: Lexicon | None = None
    ) -> None:
        self.sentences, self._lexicon = as_lists(sentences), lexicon
        self.tokens = list(chain.from_iterable(self.sentences))
        lengths = list(map(len, self.sentences))
        self.ends, self.longest = np.cumsum(lengths, dtype=np.int64), max(lengths, default=0)
        limits.check(self.longest, limits.SENTENCE_TOKENS, Message("many_tokens"))
        self.extras, self.extra_names, self.cells = NO_EXTRAS, list[str](), list[Any]()
        self.wordless = bool(self.tokens) and isinstance(self.tokens[0], Mapping | list)
        if self.wordless:
            if features is not None:
                raise ValueError("Give features either in place of the tokens or beside them, not both.")
            features, self.tokens = self.sentences, [""] * len(self.tokens)
        if features is not None:
            check_aligned(self.sentences, features := as_lists(features), "features")
            own = list(chain.from_iterable(features))
            self._take_cells(own, columns) if columns else self._take_extras(own)

    def _take_cells(self, rows: list, columns: int) -> None:
        if not all(isinstance(row, list | tuple) and len(row) == columns for row in rows):
            raise ValueError(f"features must hold, for each token, a list of its {columns} feature columns.")
        self.cells = [[row[n] for row in rows] for n in range(columns)]

    def _take_extras(self, features: list) -> None:
        amounts, starts = [], [0]
        for own in features:
            for name, amount in _named_amounts(own):
                self.extra_names.append(name)
                amounts.append(amount)
            starts.append(len(amounts))
        numbers = {name: n for n, name in enumerate(dict.fromkeys(self.extra_names))}
        keys = templates.extra_keys(list(numbers))[[numbers[name] for name in self.extra_names]]
        valued = any(amount != 1 for amount in amounts)
        self.extras = Extras(keys, np.array(starts, np.int64), np.float32(amounts) if valued else NO_AMOUNTS)  # type: ignore[arg-type]

    @cached_property
    def views(self) -> Array:
        views = templates.views_of(self.tokens, len(self.cells) + 1 if self.cells or self._lexicon else 0)
        if self._lexicon:
            views[:, templates.LEXICON] = templates.hashes(
                self._lexicon.marked(self.tokens, self.ends.tolist())
            )
        for n, cells in enumerate(self.cells):
            views[:, templates.FIRST_COLUMN + n] = templates.hashes(cells)
        return views

    def split(self, flat: list) -> list[list]:
        ends = self.ends.tolist()
        return [flat[start:end] for start, end in zip([0, *ends], ends)]


class OneSentence:
    """A batch with none of the checks and parts that plain words can do without."""

    extras = NO_EXTRAS

    def __init__(self, tokens: list[str]) -> None:
        self.tokens, self.ends, self.longest = tokens, np.array([len(tokens)]), len(tokens)

    @property
    def views(self) -> Array:
        return templates.views_of(self.tokens)
