"""Sentences as callers pass them, checked and laid end to end."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.messages import Message
from rosenblatt.tagging import templates
from rosenblatt.tagging.frozen import NO_EXTRAS

Sentences = Iterable[Sequence[str]]
Features = Iterable[Sequence[Any]] | None


def as_lists(sentences: Any) -> list:
    lists = list(sentences)
    if set(map(type, lists)) <= {list, tuple}:
        return lists
    if any(isinstance(sentence, str | bytes) for sentence in lists):
        raise ValueError("Each sentence must be a list of tokens, not one string. Split it first.")
    return list(map(list, lists))


def check_aligned(sentences: list, others: list, what: str) -> None:
    if len(others) != len(sentences):
        raise ValueError(f"There are {len(sentences):,} sentences, but {what} for {len(others):,}.")
    for n, (tokens, own) in enumerate(zip(sentences, others)):
        if len(tokens) != len(own):
            length = "1 token" if len(tokens) == 1 else f"{len(tokens):,} tokens"
            raise ValueError(f"Sentence {n} (counting from 0) has {length}, but {what} for {len(own)}.")


class Batch:
    def __init__(self, sentences: Any, features: Any) -> None:
        self.sentences = as_lists(sentences)
        self.tokens = list(chain.from_iterable(self.sentences))
        lengths = list(map(len, self.sentences))
        self.ends, self.longest = np.cumsum(lengths, dtype=np.int64), max(lengths, default=0)
        limits.check(self.longest, limits.SENTENCE_TOKENS, Message("many_tokens"))
        self.extras, self.extra_names = NO_EXTRAS, []
        if features is not None:
            check_aligned(self.sentences, features := as_lists(features), "features")
            own = list(chain.from_iterable(features))
            if any(isinstance(strings, str | dict) for strings in own):
                raise ValueError(
                    "features must hold a list of strings for each token, such as ['gazetteer=city']."
                )
            self.extra_names = list(chain.from_iterable(own))
            self.extras = (
                templates.extra_keys(self.extra_names),
                np.cumsum([0, *map(len, own)], dtype=np.int64),
            )

    def split(self, flat: list) -> list[list]:
        ends = self.ends.tolist()
        return [flat[start:end] for start, end in zip([0, *ends], ends)]
