"""A pretrained encoder, which turns texts, or the words of sentences, into vectors of length 1."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Progress, silent
from rosenblatt.vectors.cache import Cache, Encoded
from rosenblatt.vectors.network import Network, Tokenizer
from rosenblatt.vectors.record import EncoderRecord

Array = np.ndarray
_BATCH_PIECES = 512  # padding included; on a CPU, larger batches are no quicker
_WORD_PIECES = 16  # a longer word, such as a URL, is known by its beginning
_CHARACTERS_A_PIECE = 50  # a text is cut to this many for each piece that fits, before it is tokenised
_TOKENISED_AT_ONCE = 1_000


class _Window(NamedTuple):
    """As many words of one sentence as the encoder reads at once."""

    pieces: list[int]
    sizes: Array  # the number of pieces in each word
    vectors: Array  # the rows of the sentence's result that these words fill


def batches_by_length(rows: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Yield the rows' positions in batches of similar length, so that little time goes on padding."""
    batch: list[int] = []
    for n in sorted(range(len(rows)), key=lambda n: len(rows[n])):
        if batch and (len(batch) + 1) * len(rows[n]) > _BATCH_PIECES:
            yield batch
            batch = []
        batch.append(n)
    if batch:
        yield batch


def _unit_length(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))


def _pooled(pieces: Array, pooling: str) -> Array:
    """Return one vector for a text's pieces. Its length does not matter, so a sum serves as the mean."""
    if pooling == "cls":
        return pieces[0]
    if pooling == "lasttoken":
        return pieces[-1]
    if pooling == "max":
        return pieces.max(axis=0)
    if pooling == "weightedmean":
        return np.arange(1, len(pieces) + 1, dtype=np.float32) @ pieces
    return pieces.sum(axis=0)


class Encoder:
    """Get one from ``opening.open_encoder`` or ``opening.reopen``. A model keeps only its ``record``."""

    def __init__(self, record: EncoderRecord, tokenizer: Tokenizer, network: Network) -> None:
        self.record = record
        self.network = network
        self._tokenizer = tokenizer
        self._cache = Cache()
        self._room = max(1, record.length - len(tokenizer.opening) - len(tokenizer.closing))

    def _pieces(self, texts: Sequence[str], most: int) -> list[list[int]]:
        """Return up to ``most`` pieces of each text, alike in every Unicode form."""
        found = []
        for start in range(0, len(texts), _TOKENISED_AT_ONCE):
            some = [text[: most * _CHARACTERS_A_PIECE] for text in texts[start : start + _TOKENISED_AT_ONCE]]
            some = [unicodedata.normalize("NFC", text).encode("utf-8", "replace").decode() for text in some]
            some = list(map(str.lower, some)) if self.record.lower_case else some
            found += [pieces[:most] for pieces in self._tokenizer.pieces(some)]
        return found

    def _run(self, rows: list[list[int]], by_piece: bool, progress: Progress) -> Iterator[tuple[int, Array]]:
        """Yield each row's position and the network's output for it, without the padding."""
        rows = [self._tokenizer.opening + row + self._tokenizer.closing for row in rows]
        total = sum(map(len, rows))
        pieces_done = 0
        rows_done = 0
        with (progress if total > _BATCH_PIECES else silent)(Message("encoding_title"), total) as show:
            for batch in batches_by_length(rows):
                for n, output in zip(batch, self.network.run([rows[n] for n in batch], by_piece)):
                    yield n, output[: max(len(rows[n]), 1)] if by_piece else output
                    pieces_done += len(rows[n])
                rows_done += len(batch)
                show(pieces_done, Message("encoded_count", done=rows_done, total=len(rows)))

    def text_vectors(
        self,
        texts: Sequence[str],
        progress: Progress = silent,
        notes: Notes | None = None,
        place: Place | None = None,
    ) -> Array:
        """Return a float32 row for each text. A text that is too long is cut, with a note about ``place``."""
        known = {text: entry for text in set(texts) if (entry := self._cache.get(text))}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        rows = self._pieces(new, self._room + 1)
        pooling = self.record.pooling
        for n, output in self._run([row[: self._room] for row in rows], pooling != "model", progress):
            vector = _unit_length(output if pooling == "model" else _pooled(output, pooling))
            known[new[n]] = Encoded(vector, len(rows[n]) > self._room, len(new[n]))
            self._cache.put(new[n], known[new[n]])
        if notes is not None and any(entry.too_long for entry in known.values()):
            notes.add("texts_cut_at" if place else "texts_cut", place, pieces=self._room)
        return np.array([known[text].vectors for text in texts], np.float32).reshape(-1, self.record.width)

    def _windows(self, words: list[list[int]], vectors: Array) -> Iterator[_Window]:
        """Cut a sentence, given as the pieces of each word, between words into windows that fit."""
        sizes = np.array(list(map(len, words)))
        ends = sizes.cumsum()
        first = 0
        while first < len(words):
            stop = int(np.searchsorted(ends, ends[first] - sizes[first] + self._room, "right"))
            yield _Window(list(chain(*words[first:stop])), sizes[first:stop], vectors[first:stop])
            first = stop

    def word_vectors(
        self, sentences: Sequence[Sequence[str]], progress: Progress = silent, notes: Notes | None = None
    ) -> Array:
        """Return a float32 row for each word of each sentence: the mean of its pieces' vectors in context."""
        keys = list(map(tuple, sentences))
        width = self.record.width
        known = {key: entry for key in set(keys) if (entry := self._cache.get(key))}
        new = [key for key in dict.fromkeys(keys) if key not in known]
        words = list(set(chain.from_iterable(new)))
        # Some tokenizers need the space to see that a word begins.
        pieces = dict(zip(words, self._pieces([" " + word for word in words], min(_WORD_PIECES, self._room))))
        windows: list[_Window] = []
        for key in new:
            vectors = np.zeros((len(key), width), np.float32)
            parts = list(self._windows([pieces[word] for word in key], vectors))
            known[key] = Encoded(vectors, len(parts) > 1, sum(map(len, key)))
            windows += parts
        for n, output in self._run([window.pieces for window in windows], True, progress):
            sizes = windows[n].sizes
            start = len(self._tokenizer.opening)
            if (present := sizes > 0).any():  # a word that the tokenizer drops keeps a vector of zeros
                sums = np.add.reduceat(output[start : start + sizes.sum()], (sizes.cumsum() - sizes)[present])
                windows[n].vectors[present] = _unit_length(sums)
        for key in new:
            self._cache.put(key, known[key])
        if notes is not None and any(entry.too_long for entry in known.values()):
            notes.add("sentences_windowed", pieces=self._room)
        return np.concatenate([np.zeros((0, width), np.float32), *(known[key].vectors for key in keys)])
