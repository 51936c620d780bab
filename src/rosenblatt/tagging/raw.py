"""Turning raw text into tagged tokens and entities, with offsets into the text as it was passed."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt.tagging import spans
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.tagging.splitting import rules as splitting

BLOCK = 2**18  # characters
_HELD_BACK = 2  # the last sentences of a block wait for the next one, which may change how they split


class Token(NamedTuple):
    text: str
    start: int
    end: int
    tag: str
    confidence: float


class _EntityFields(NamedTuple):
    text: str
    label: str
    start: int
    end: int


class Entity(_EntityFields):
    """An entity, which unpacks into four fields. Its ``confidence`` is the lowest of its tokens'."""

    confidence: float = 1.0

    def __new__(cls, text: str, label: str, start: int, end: int, confidence: float = 1.0) -> Self:
        entity = super().__new__(cls, text, label, start, end)
        entity.confidence = confidence
        return entity

    def _asdict(self) -> dict[str, str | float]:
        return {**super()._asdict(), "confidence": self.confidence}

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**{**self._asdict(), **changes})

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, confidence={self.confidence:.3f})"


class Passage(NamedTuple):
    """Tagged sentences, with the piece of text that holds them. ``start`` is that piece's offset."""

    text: str
    start: int
    sentences: list[list[Token]]

    def between(self, start: int, end: int) -> str:
        return self.text[start - self.start : end - self.start]

    def entities(self, sentence: list[Token]) -> Iterator[Entity]:
        for span in spans.spans([token.tag for token in sentence]):
            start = sentence[span.start].start
            end = sentence[span.end - 1].end
            confidence = min(token.confidence for token in sentence[span.start : span.end])
            yield Entity(self.between(start, end), span.kind, start, end, confidence)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Pause the garbage collector, which many new tuples would set off for longer than tagging takes."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collecting()
def _tagged(model: TaggerModel, text: str, offset: int, split: splitting.Split) -> Passage:
    starts = split.starts.tolist()
    ends = split.ends.tolist()
    words = [text[start:end] for start, end in zip(starts, ends)]
    firsts = np.flatnonzero(split.opens).tolist()
    parts = list(map(slice, firsts, [*firsts[1:], None]))
    tags = []
    confidence = []
    for _, batch_tags, batch_confidence in model.decoded([words[part] for part in parts], None, True):
        tags += batch_tags
        confidence += batch_confidence
    if offset:
        starts = (split.starts + offset).tolist()
        ends = (split.ends + offset).tolist()
    # Calling Token() for each would take as long as the tagging.
    tokens = list(map(tuple.__new__, repeat(Token), zip(words, starts, ends, tags, confidence)))
    return Passage(text, offset, [tokens[part] for part in parts])


def passages(model: TaggerModel, blocks: Iterable[str]) -> Iterator[Passage]:
    """Split and tag a text that arrives in blocks. A block may end anywhere, even inside a word."""
    model.check_needs_only_words()
    split_of = model.trained.split
    text = ""
    offset = 0
    for block in blocks:
        if len(text) >= BLOCK:
            split = split_of(text)
            firsts = np.flatnonzero(split.opens)
            count = firsts[-_HELD_BACK] if len(firsts) > _HELD_BACK else len(split.starts)
            yield _tagged(model, text, offset, splitting.Split(*(array[:count] for array in split)))
            done = int(split.starts[count]) if count < len(split.starts) else len(text)
            text = text[done:]
            offset = offset + done
        text += block
    yield _tagged(model, text, offset, split_of(text))


def of_text(model: TaggerModel, text: str) -> Iterator[Passage]:
    if not isinstance(text, str):
        raise ValueError(f"text must be one string, not a {type(text).__name__}. For tokens, call predict.")
    return passages(model, (text[start : start + BLOCK] for start in range(0, len(text), BLOCK)))
