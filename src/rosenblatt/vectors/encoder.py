"""A pretrained encoder, which turns texts, or the words of sentences, into vectors of length 1.

The encoder's tokenizer cuts text into *pieces* (words or parts of words), each of which is a number. Its
network then gives a vector for each piece.
"""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.threads import side_by_side, usable_cores
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Progress, silent
from rosenblatt.vectors.cache import EncodedText, VectorCache
from rosenblatt.vectors.layers import Layer, pooled, unit_length
from rosenblatt.vectors.network import OnnxNetwork, Tokenizer
from rosenblatt.vectors.record import EncoderRecord

Array = np.ndarray
_PIECES_PER_BATCH = 512  # padding included; on a CPU, larger batches are no quicker
_PIECES_PER_ROUND = 8_192  # in all batches that threads run at once, which bounds the network's memory
_PIECES_PER_WORD = 16  # a longer word, such as a URL, is known by its beginning
_CHARACTERS_PER_PIECE = 50  # a text is cut to this many for each piece that fits, before it is tokenised
_TEXTS_TOKENISED_AT_ONCE = 1_000  # which bounds the tokenizer's memory


class _Window(NamedTuple):
    """As many words of one sentence as the encoder reads at once."""

    pieces: list[int]
    piece_counts: Array  # of each word
    vectors: Array  # a view of the rows of the sentence's result that these words fill


def _batches_by_length(rows: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Yield the positions of tokenised texts in batches of similar length, which need little padding."""
    batch: list[int] = []
    for position in sorted(range(len(rows)), key=lambda position: len(rows[position])):
        padded_size = (len(batch) + 1) * len(rows[position])  # if this row, the longest so far, joins
        if batch and padded_size > _PIECES_PER_BATCH:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


def _rounds(rows: Sequence[Sequence[int]]) -> Iterator[list[list[int]]]:
    """Yield groups of batches for threads to run at once, each with few enough tokens to bound the memory.

    ``rows`` are tokenised texts, and a batch is a list of positions among them.
    """
    batches: list[list[int]] = []
    pieces = 0
    for batch in _batches_by_length(rows):
        padded_size = len(batch) * len(rows[batch[-1]])
        if batches and pieces + padded_size > _PIECES_PER_ROUND:
            yield batches
            batches = []
            pieces = 0
        batches.append(batch)
        pieces += padded_size
    if batches:
        yield batches


def _thread_count() -> int:
    """Return how many batches to run at once: one for each usable core, or fewer if OMP_NUM_THREADS says."""
    limit = os.environ.get("OMP_NUM_THREADS", "")  # as joblib's workers set it
    if limit.isdecimal() and int(limit):
        return min(int(limit), usable_cores())
    return usable_cores()


class Encoder:
    """An open pretrained encoder, which gives the vectors of texts or of words and remembers them.

    Get one from ``opening.open_encoder`` or ``opening.reopen``. A saved model keeps only its ``record``.
    """

    def __init__(
        self, record: EncoderRecord, tokenizer: Tokenizer, network: OnnxNetwork, layers: list[Layer]
    ) -> None:
        self.record = record
        self.network = network
        self._tokenizer = tokenizer
        self._layers = layers
        self._cache = VectorCache()
        marker_count = len(tokenizer.opening) + len(tokenizer.closing)
        self._capacity = max(1, record.length - marker_count)  # the pieces of text that fit at once
        self._skipped = 0  # the pieces at the start of a text that the pooling leaves out
        if record.prompt and not record.pools_prompt:
            (prompt_pieces,) = self._pieces([record.prompt], self._capacity)
            self._skipped = len(tokenizer.opening) + len(prompt_pieces)

    def text_vectors(
        self,
        texts: Sequence[str],
        progress: Progress = silent,
        notes: Notes | None = None,
        place: Place | None = None,
    ) -> Array:
        """Return a float32 vector of length 1 for each text, as the rows of a matrix.

        A text that is too long for the encoder is cut, and ``notes`` then gets a note that names ``place``.
        """
        encoded = self._cache.get_all(set(texts))
        new_texts = [text for text in dict.fromkeys(texts) if text not in encoded]
        prompted = [self.record.prompt + text for text in new_texts]
        pieces = self._pieces(prompted, self._capacity + 1)  # one more than fits shows that a text is cut
        rows = [row[: self._capacity] for row in pieces]
        pooling = self.record.pooling
        for position, output in self._run(rows, by_piece=pooling != "model", progress=progress):
            text = new_texts[position]
            vector = pooled(output, pooling, self._skipped)
            for layer in (*self._layers, unit_length):
                vector = layer(vector)
            too_long = len(pieces[position]) > self._capacity
            encoded[text] = EncodedText(vector, too_long, len(text))
            self._cache.put(text, encoded[text])

        if notes is not None and any(entry.too_long for entry in encoded.values()):
            notes.add("texts_cut_at" if place else "texts_cut", place, pieces=self._capacity)
        vectors = np.array([encoded[text].vectors for text in texts], np.float32)
        return vectors.reshape(-1, self.record.width)

    def word_vectors(
        self, sentences: Sequence[Sequence[str]], progress: Progress = silent, notes: Notes | None = None
    ) -> Array:
        """Return a float32 vector of length 1 for each word of each sentence, as the rows of one matrix.

        A word's vector is the mean of its pieces' vectors, read in context. A sentence that is too long for
        the encoder is read in several windows, and ``notes`` then gets a note.
        """
        keys = list(map(tuple, sentences))
        encoded = self._cache.get_all(set(keys))
        new_sentences = [key for key in dict.fromkeys(keys) if key not in encoded]
        for sentence, entry in zip(new_sentences, self._encode_sentences(new_sentences, progress)):
            encoded[sentence] = entry
            self._cache.put(sentence, entry)

        if notes is not None and any(entry.too_long for entry in encoded.values()):
            notes.add("sentences_windowed", pieces=self._capacity)
        no_rows = np.zeros((0, self.record.width), np.float32)  # gives the result its shape if it is empty
        return np.concatenate([no_rows, *(encoded[key].vectors for key in keys)])

    def _encode_sentences(self, sentences: Sequence[Sequence[str]], progress: Progress) -> list[EncodedText]:
        """Run the network on sentences of words, and return the word vectors of each sentence."""
        words = list(set(chain.from_iterable(sentences)))
        spaced_words = [" " + word for word in words]  # some tokenizers need that to see that a word begins
        pieces_of = dict(zip(words, self._pieces(spaced_words, min(_PIECES_PER_WORD, self._capacity))))

        results = []
        windows: list[_Window] = []
        for sentence in sentences:
            vectors = np.zeros((len(sentence), self.record.width), np.float32)  # filled through the windows
            sentence_windows = list(self._windows([pieces_of[word] for word in sentence], vectors))
            too_long = len(sentence_windows) > 1
            results.append(EncodedText(vectors, too_long, characters=sum(map(len, sentence))))
            windows += sentence_windows

        rows = [window.pieces for window in windows]
        for position, output in self._run(rows, by_piece=True, progress=progress):
            self._fill_window(windows[position], output)
        return results

    def _windows(self, pieces_by_word: list[list[int]], vectors: Array) -> Iterator[_Window]:
        """Cut a sentence between words into windows that fit the encoder. ``vectors`` has a row per word."""
        piece_counts = np.array(list(map(len, pieces_by_word)))
        word_ends = piece_counts.cumsum()  # in pieces
        first = 0
        while first < len(pieces_by_word):
            window_start = word_ends[first] - piece_counts[first]
            stop = int(np.searchsorted(word_ends, window_start + self._capacity, "right"))
            pieces = list(chain(*pieces_by_word[first:stop]))
            yield _Window(pieces, piece_counts[first:stop], vectors[first:stop])
            first = stop

    def _fill_window(self, window: _Window, output: Array) -> None:
        """Set the vector of each word of a window, given the network's ``output`` with a row per piece."""
        has_pieces = window.piece_counts > 0  # a word that the tokenizer drops keeps a vector of zeros
        if not has_pieces.any():
            return
        start = len(self._tokenizer.opening)
        without_markers = output[start : start + len(window.pieces)]
        word_starts = window.piece_counts.cumsum() - window.piece_counts
        sums = np.add.reduceat(without_markers, word_starts[has_pieces])
        window.vectors[has_pieces] = unit_length(sums)

    def _normalised(self, text: str) -> str:
        """Return a text as the tokenizer gets it: valid Unicode in NFC, in lower case if the model says."""
        text = unicodedata.normalize("NFC", text)
        text = text.encode("utf-8", "replace").decode()  # the tokenizer refuses a lone surrogate
        return text.lower() if self.record.lower_case else text

    def _pieces(self, texts: Sequence[str], most_pieces: int) -> list[list[int]]:
        """Return up to ``most_pieces`` token IDs for each text, without special tokens such as [CLS]."""
        most_characters = most_pieces * _CHARACTERS_PER_PIECE
        rows = []
        for start in range(0, len(texts), _TEXTS_TOKENISED_AT_ONCE):
            chunk = texts[start : start + _TEXTS_TOKENISED_AT_ONCE]
            normalised = [self._normalised(text[:most_characters]) for text in chunk]
            rows += [pieces[:most_pieces] for pieces in self._tokenizer.pieces(normalised)]
        return rows

    def _run(self, rows: list[list[int]], by_piece: bool, progress: Progress) -> Iterator[tuple[int, Array]]:
        """Run the network on rows of pieces, and yield each row's position and output, shortest row first.

        With ``by_piece``, an output has a vector for each piece, the markers around the row included.
        Otherwise it is the one vector that the network gives for the whole row.
        """
        rows = [self._tokenizer.with_markers(row) for row in rows]
        total_pieces = sum(map(len, rows))
        if total_pieces <= _PIECES_PER_BATCH:  # too quick to be worth a progress bar
            progress = silent

        def run_batch(batch: list[int]) -> Array:
            return self.network.run([rows[position] for position in batch], by_piece)

        pieces_done = 0
        rows_done = 0
        with progress(Message("encoding_title"), total_pieces) as show:
            for batches in _rounds(rows):
                threads = _thread_count() if len(batches) > 1 else 1
                outputs = side_by_side(run_batch, batches, threads)
                for position, output in zip(chain(*batches), chain(*outputs)):
                    length = len(rows[position])
                    if by_piece:
                        output = output[: max(length, 1)]  # without the padding, but never empty
                    yield position, output
                    pieces_done += length
                    rows_done += 1
                show(pieces_done, Message("encoded_count", done=rows_done, total=len(rows)))
