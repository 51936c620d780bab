"""A pretrained encoder's word vectors as features: each number of a vector has a weight for each tag."""

import os
from dataclasses import dataclass
from typing import Self

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Progress
from rosenblatt.tagging.features.batches import Batch
from rosenblatt.vectors.opening import open_encoder, reopen
from rosenblatt.vectors.record import EncoderRecord

Array = np.ndarray
# The typical length of a centred vector. A word's 28 template features have a length of about 5, so neither
# drowns the other. On the dev files of WNUT-17 and English-EWT, 3 to 5 did about equally well.
_LENGTH = 4.0
_PRIOR_WORDS = 20  # the centre of a first batch with few words is pulled toward zero, as if by so many more


def _sentences(batch: Batch) -> list[list[str]]:
    if batch.wordless:
        raise ValueError(
            "vectors are those of words, so give the words as tokens, and your own as features=."
        )
    if not all(isinstance(token, str) for token in batch.tokens):
        raise ValueError("Every token must be a string.")
    return batch.by_sentence(batch.tokens)


@dataclass(frozen=True, eq=False)
class WordVectors:
    """The encoder that a tagger needs, and how its vectors are centred and scaled."""

    encoder: EncoderRecord
    centre: Array
    scale: float

    @classmethod
    def of(cls, source: str | os.PathLike, batch: Batch, progress: Progress, notes: Notes) -> Self:
        """Open an encoder, settle the centre and scale on a first batch, and give that batch its vectors."""
        sentences = _sentences(batch)
        encoder = open_encoder(source)
        vectors = encoder.word_vectors(sentences, progress, notes)
        mean = vectors.sum(axis=0, dtype=float) / (len(vectors) + _PRIOR_WORDS)
        spread = np.sqrt(1 - mean @ mean)  # since each vector has length 1
        settled = cls(encoder.record, mean.astype(np.float32), float(_LENGTH / spread))
        settled._attach(batch, vectors)
        return settled

    def add_to(
        self, batch: Batch, source: str | os.PathLike | None, progress: Progress, notes: Notes
    ) -> None:
        """Give a batch its vectors. ``source`` says where the encoder is, if the user has named it again."""
        self._attach(batch, reopen(self.encoder, source).word_vectors(_sentences(batch), progress, notes))

    def _attach(self, batch: Batch, vectors: Array) -> None:
        vectors -= self.centre
        vectors *= self.scale
        batch.extras = batch.extras._replace(vectors=vectors)
