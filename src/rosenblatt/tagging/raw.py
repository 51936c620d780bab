"""Turning raw text into tagged tokens and entities, with offsets into the text as it was passed."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise, repeat
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt.tagging import spans
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.tagging.splitting.split import Split

BLOCK = 2**18  # a long text is split and tagged about this many characters at a time
_HELD_BACK = 2  # the last sentences of a block wait for the next block, which may change how they split


class Token(NamedTuple):
    """A token of raw text, with its tag.

    Attributes
    ----------
    text : str
        The token as it stands in the text.
    start, end : int
        Its offsets: ``text[start:end]`` of the whole text is the token.
    tag : str
        The predicted tag.
    confidence : float
        How clearly the tag beats any other, from 0.5 to 1. It is not a probability.
    """

    text: str
    start: int
    end: int
    tag: str
    confidence: float


class _EntityFields(NamedTuple):
    """The four fields that an ``Entity`` unpacks into."""

    text: str
    label: str
    start: int
    end: int


class Entity(_EntityFields):
    """An entity in raw text, such as a name. It unpacks into ``text, label, start, end``.

    Attributes
    ----------
    text : str
        The entity as it stands in the text.
    label : str
        Its kind, such as "PER" for the tags B-PER and I-PER.
    start, end : int
        Its offsets: ``text[start:end]`` of the whole text is the entity.
    confidence : float
        The lowest confidence among its tokens' tags, from 0.5 to 1.
    """

    confidence: float = 1.0

    def __new__(cls, text: str, label: str, start: int, end: int, confidence: float = 1.0) -> Self:
        entity = super().__new__(cls, text, label, start, end)
        entity.confidence = confidence
        return entity

    def _asdict(self) -> dict[str, str | float]:
        return {**super()._asdict(), "confidence": self.confidence}

    def _replace(self, **changes: Any) -> Self:
        fields = {**self._asdict(), **changes}
        return type(self)(**fields)

    def __repr__(self) -> str:
        opening = super().__repr__().removesuffix(")")
        return f"{opening}, confidence={self.confidence:.3f})"


class Passage(NamedTuple):
    """A piece of a long text, with its tagged sentences. All offsets count from the whole text's start."""

    text: str
    start: int  # the offset of this piece
    sentences: list[list[Token]]

    def between(self, start: int, end: int) -> str:
        """Return the part of this passage that lies between two offsets of the whole text."""
        return self.text[start - self.start : end - self.start]

    def entities(self, sentence: list[Token]) -> Iterator[Entity]:
        """Yield the entities that the tags of one of this passage's sentences mark."""
        for span in spans.entities_in([token.tag for token in sentence]):
            tokens = sentence[span.start : span.end]
            start = tokens[0].start
            end = tokens[-1].end
            confidence = min(token.confidence for token in tokens)
            yield Entity(self.between(start, end), span.kind, start, end, confidence)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, which many new tuples would set off for longer than tagging takes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def _tag_passage(model: TaggerModel, text: str, offset: int, split: Split) -> Passage:
    """Tag a piece of text that is already split. ``offset`` is where the piece starts in the whole text."""
    starts = split.starts.tolist()
    ends = split.ends.tolist()
    words = [text[start:end] for start, end in zip(starts, ends)]
    bounds = [*np.flatnonzero(split.starts_sentence).tolist(), len(words)]
    sentences = [words[first:stop] for first, stop in pairwise(bounds)]

    tags = []
    confidences = []
    for tagged in model.tag_in_batches(sentences, with_confidence=True):
        tags += tagged.tags
        confidences += tagged.confidences

    if offset:
        starts = (split.starts + offset).tolist()
        ends = (split.ends + offset).tolist()
    # A quicker way to call Token(...) for each token. The plain calls would take as long as the tagging.
    tokens = list(map(tuple.__new__, repeat(Token), zip(words, starts, ends, tags, confidences)))
    return Passage(text, offset, [tokens[first:stop] for first, stop in pairwise(bounds)])


def tag_blocks(model: TaggerModel, blocks: Iterable[str]) -> Iterator[Passage]:
    """Split and tag a text that arrives in blocks. A block may end anywhere, even inside a word."""
    model.check_needs_only_words()
    pending = ""  # the text that is not tagged yet
    offset = 0  # of the pending text in the whole one
    for block in blocks:
        if len(pending) >= BLOCK:
            split = model.split(pending)
            first_tokens = np.flatnonzero(split.starts_sentence)
            done_length = len(pending)
            if len(first_tokens) > _HELD_BACK:
                first_held_token = first_tokens[-_HELD_BACK]
                done_length = int(split.starts[first_held_token])
                split = split.head(first_held_token)
            yield _tag_passage(model, pending, offset, split)
            pending = pending[done_length:]
            offset += done_length
        pending += block
    yield _tag_passage(model, pending, offset, model.split(pending))


def tag_text(model: TaggerModel, text: str) -> Iterator[Passage]:
    """Split a text into sentences and tokens, and tag them. A long text comes back as several passages."""
    if not isinstance(text, str):
        raise ValueError(f"text must be one string, not a {type(text).__name__}. For tokens, call predict.")
    blocks = (text[start : start + BLOCK] for start in range(0, len(text), BLOCK))
    return tag_blocks(model, blocks)
