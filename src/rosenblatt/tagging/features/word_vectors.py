"""A pretrained encoder's word vectors as features: each number of a vector has a weight for each tag."""

import os
from dataclasses import dataclass
from typing import Self

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Progress
from rosenblatt.tagging.features.batches import TokenBatch
from rosenblatt.vectors.opening import open_encoder, reopen
from rosenblatt.vectors.record import EncoderRecord

Array = np.ndarray
# The typical length of a centred vector. A word's 28 template features have a length of about 5, so neither
# drowns the other. On the dev files of WNUT-17 and English-EWT, 3 to 5 did about equally well.
_TYPICAL_LENGTH = 4.0
# The centre is a mean that includes this many zero vectors, so that a tiny first batch cannot skew it.
_PRIOR_WORDS = 20


def _sentences_of(batch: TokenBatch) -> list[list[str]]:
    """Return the batch's words by sentence, for the encoder. Refuse tokens that are not strings."""
    if batch.wordless:
        raise ValueError(
            "vectors are those of words, so give the words as tokens, and your own as features=."
        )
    if not all(isinstance(token, str) for token in batch.tokens):
        raise ValueError("Every token must be a string.")
    return batch.by_sentence(batch.tokens)


@dataclass(frozen=True, eq=False)
class WordVectors:
    """The pretrained encoder that a tagger needs, and how the tagger centres and scales its word vectors."""

    encoder: EncoderRecord
    centre: Array  # subtracted from each vector
    scale: float  # multiplies each centred vector

    @classmethod
    def fit(cls, source: str | os.PathLike, batch: TokenBatch, progress: Progress, notes: Notes) -> Self:
        """Learn the centre and scale from the first training batch, and give that batch its word vectors.

        ``source`` is the encoder's folder, or its name on the Hugging Face hub.
        """
        sentences = _sentences_of(batch)
        encoder = open_encoder(source, for_words=True)
        vectors = encoder.word_vectors(sentences, progress, notes)
        mean = vectors.sum(axis=0, dtype=float) / (len(vectors) + _PRIOR_WORDS)
        spread = np.sqrt(1 - mean @ mean)  # the RMS distance from the mean, since each vector has length 1
        fitted = cls(encoder.record, mean.astype(np.float32), float(_TYPICAL_LENGTH / spread))
        fitted._attach(batch, vectors)
        return fitted

    def add_to(
        self, batch: TokenBatch, source: str | os.PathLike | None, progress: Progress, notes: Notes
    ) -> None:
        """Encode the batch's words, and store their vectors in the batch.

        ``source`` says where the encoder is now. With None, it is looked for where training found it.
        """
        encoder = reopen(self.encoder, source)
        vectors = encoder.word_vectors(_sentences_of(batch), progress, notes)
        self._attach(batch, vectors)

    def _attach(self, batch: TokenBatch, vectors: Array) -> None:
        """Centre and scale the word vectors in place, and store them in the batch."""
        vectors -= self.centre
        vectors *= self.scale
        batch.extras = batch.extras._replace(vectors=vectors)
