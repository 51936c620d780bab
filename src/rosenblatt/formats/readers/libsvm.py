"""Reading LIBSVM files as chunks of sparse rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from rosenblatt import limits
from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.files import Block, Input, in_blocks
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers import libsvm_parser as parser
from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message, Place, Refusal

# The error message for each of the parser's codes.
_FAULTS = {
    parser.BAD_LABEL: "bad_sparse_label",
    parser.BAD_INDEX: "bad_sparse_index",
    parser.BAD_VALUE: "bad_sparse_value",
}


@dataclass
class SparseChunk:
    """Some rows of a LIBSVM file in CSR form. The indices are those of the file, sorted within each row."""

    file: "SparseFile"
    indices: np.ndarray
    values: np.ndarray
    indptr: np.ndarray
    labels: list[str]  # the distinct labels as the file spells them, with "" for a row that has none
    label_of: np.ndarray  # for each row, its position in ``labels``
    lines: np.ndarray  # for each row, its line in the file

    def __len__(self) -> int:
        return len(self.lines)

    def line_of(self, entry: int) -> int:
        """Return the line in the file of the entry at a position of ``indices`` and ``values``."""
        return int(self.lines[np.searchsorted(self.indptr, entry, "right") - 1])

    def slice(self, start: int, stop: int) -> "SparseChunk":
        """Return the rows from ``start`` up to ``stop``, sharing their entries with this chunk."""
        rows = np.s_[start:stop]
        return replace(
            self, indptr=self.indptr[start : stop + 1], label_of=self.label_of[rows], lines=self.lines[rows]
        )

    def require_labels(self) -> None:
        """Refuse the file if a row of this chunk has no label."""
        if "" in self.labels:
            line = self.lines[self.label_of == self.labels.index("")][0]
            raise Refusal("row_without_label", place=self.file.where(line))

    def require_base(self, base: int | None) -> None:
        """Refuse the file if its indices should count from 1, and this chunk has an index 0."""
        if base == 1 and self.indices.min(initial=1) == 0:
            line = self.line_of(int(self.indices.argmin()))
            raise Refusal("index_zero", place=self.file.where(line))

    def matrix(self, base: int, width: int) -> sparse.csr_array:
        """Return the rows as a CSR matrix of ``width`` columns, of which the first has the index ``base``.

        Entries beyond the last column are left out, and counted in a note.
        """
        self.require_base(base)
        indices = self.indices - base
        values = self.values
        indptr = self.indptr
        if indices.max(initial=0) >= width:
            known = indices < width
            first = Place(line=self.line_of(int(known.argmin())))
            self.file.notes.count("past_width", self.file.place, (~known).sum(), first, width=width)
            indices = indices[known]
            values = values[known]
            kept_before = np.r_[0, np.cumsum(known)]
            indptr = kept_before[indptr]
        arrays = (values, indices.astype(np.int32), indptr.astype(np.int32))
        return sparse.csr_array(arrays, (len(self), width))

    def at(self, n: int) -> Place:
        """Return the place of row ``n``, for a message that already names the file."""
        return Place(line=int(self.lines[n]))

    def named_cells(self, n: int) -> list[tuple[str, str]]:
        """Return the entries of row ``n`` as (index, value) pairs of text."""
        span = np.s_[self.indptr[n] : self.indptr[n + 1]]
        return [(str(index), f"{value:g}") for index, value in zip(self.indices[span], self.values[span])]


class SparseFile:
    """A LIBSVM file that is being read. Its ``chunks`` can be iterated once."""

    def __init__(self, source: Input, options: Options, notes: Notes) -> None:
        self.name = source.name
        self.share_read = source.share_read
        self.options = options
        self.notes = notes
        self.place = Place(self.name)
        self.base = options.index_base  # the first index: as the user gave it, or as training found it
        self.chunks = self._chunks(source)

    def where(self, line: int) -> Place:
        """Return the place of a line, including the file's name."""
        return Place(self.name, line=int(line))

    def _chunks(self, source: Input) -> Iterator[SparseChunk]:
        """Yield the file's rows in chunks, which two threads parse ahead of the caller."""
        # Only comments may hold more than ASCII, so bytes need no decoding unless they are UTF-16.
        if b"\0" in source.head[:100] or b"\n" not in source.head:
            text = source.text(self.options.encoding or source.encoding())
            blocks: Iterator[Block] = (block._replace(content=block.content.encode()) for block in text)
        else:
            blocks = in_blocks(source.stream, self.name)
        yield from filter(len, mapped_ahead(self._parse, blocks, threads=2))

    def _refusal(self, fault: int, block: bytes, position: int, first_line: int) -> Refusal:
        """Return the error for the parser's code ``fault``, found at a byte ``position`` of a block."""
        place = self.where(first_line + block.count(b"\n", 0, position))
        word = _word_at(block, position)
        if fault == parser.BAD_LABEL and re.fullmatch(r"\d+(,\d+)+", word):
            return Refusal("several_labels", place=place, labels=word.split(","))
        return Refusal(_FAULTS[fault], place=place, word=word)

    def _parse(self, source: Block) -> SparseChunk:
        """Return a block of LIBSVM lines as a chunk. Refuse a line that is malformed."""
        block = source.content.removeprefix(b"\xef\xbb\xbf")
        if not block.endswith(b"\n"):
            block += b"\n"
        text = np.frombuffer(block, np.uint8)

        most_rows, most_entries = parser.count_marks(text)
        labels = np.empty(most_rows)
        indptr, lines, starts = np.empty((3, most_rows + 1), np.int64)
        indices = np.empty(most_entries, np.int64)
        values = np.empty(most_entries)
        slow = np.empty((most_entries, 3), np.int32)
        fault, fault_position, rows, slow_count, is_sorted = parser.parse(
            text, (labels, indptr, lines, starts), indices, values, slow
        )
        if fault:
            raise self._refusal(fault, block, fault_position, source.first_line)

        if slow_count:
            slow = slow[:slow_count]
            slow_values = _convert_slow_values(text, slow)
            is_finite = np.isfinite(slow_values)
            if not is_finite.all():
                raise self._refusal(parser.BAD_VALUE, block, slow[is_finite.argmin(), 1], source.first_line)
            values[slow[:, 0]] = slow_values

        spellings, label_of = _distinct_labels(block, labels[:rows], starts[:rows])
        entries = indptr[rows]
        chunk = SparseChunk(
            file=self,
            indices=indices[:entries],
            values=values[:entries],
            indptr=indptr[: rows + 1],
            labels=spellings,
            label_of=label_of,
            lines=source.first_line + lines[:rows],
        )
        return chunk if is_sorted else self._sorted(chunk)

    def _sorted(self, chunk: SparseChunk) -> SparseChunk:
        """Sort the entries of each row of a chunk by index, and return the chunk. Refuse a repeated index."""
        matrix = sparse.csr_array((chunk.values, chunk.indices, chunk.indptr), (len(chunk), 10**18))
        matrix.sort_indices()
        chunk.indices = matrix.indices
        chunk.values = matrix.data
        equal_to_previous = np.flatnonzero(np.diff(chunk.indices) == 0) + 1
        repeats = np.setdiff1d(equal_to_previous, chunk.indptr)  # a row's first entry repeats nothing
        if len(repeats):
            where = self.where(chunk.line_of(repeats[0]))
            raise Refusal("repeated_index", place=where, index=int(chunk.indices[repeats[0]]))
        return chunk


def _word_at(block: bytes, start: int) -> str:
    """Return the word of LIBSVM text that begins at the byte ``start``, up to a blank or a comment."""
    return re.split(rb"[ \t\r\n#]", block[start : start + 400], maxsplit=1)[0].decode(errors="replace")


def _distinct_labels(block: bytes, labels: np.ndarray, starts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the distinct labels of a block as they are spelled, and each row's position among them.

    ``labels`` has the parser's value for each row, and ``starts`` has each row's first byte.
    """
    for row in np.flatnonzero(np.isnan(labels)):  # the parser could not round these exactly
        labels[row] = float(_word_at(block, starts[row]))
    largest = np.abs(labels[np.isfinite(labels)]).max(initial=0)
    if largest >= 2**53:  # different labels could be equal as floats, so compare their texts
        labels = np.array([_word_at(block, start) for start in starts])
    _, first_rows, label_of = np.unique(labels, return_index=True, return_inverse=True)
    first_words = [_word_at(block, starts[row]) for row in first_rows]
    spellings = ["" if ":" in word else word for word in first_words]  # a row may begin with index:value
    return spellings, label_of


def _convert_slow_values(text: np.ndarray, slow: np.ndarray) -> np.ndarray:
    """Return the numbers that the compiled parser could not round exactly, converted by Arrow.

    ``slow`` has a row (entry, first byte, end) for each number in ``text``.
    """
    lengths = slow[:, 2] - slow[:, 1]
    offsets = np.r_[0, np.cumsum(lengths)].astype(np.int32)
    packed = np.empty(offsets[-1], np.uint8)
    parser.gather(text, slow, offsets, packed)
    words = pa.StringArray.from_buffers(len(slow), pa.py_buffer(offsets), pa.py_buffer(packed))
    return words.cast(pa.float64()).to_numpy()


def _numeric_labels(chunks: list[SparseChunk]) -> np.ndarray:
    """Return the label of every row of the chunks as a number. Whole numbers keep all their digits."""
    labels: list[int | float] = []
    label_of = []
    for chunk in chunks:
        label_of.append(len(labels) + chunk.label_of)
        labels += map(numbers.exact_label, chunk.labels)
    dtype = object if any(abs(label) >= 2**63 for label in labels) else None
    return np.array(labels, dtype)[np.concatenate(label_of)]


def whole(files: Sequence, base: int | None, width: int | None) -> tuple[sparse.csr_array, np.ndarray]:
    """Read LIBSVM files into one CSR matrix, and return that and the labels.

    ``base`` is the index of the first column, and ``width`` the number of columns. If None, each is taken
    from the data.
    """
    for file in files:
        if not isinstance(file, SparseFile):
            raise Refusal("no_libsvm", file=file.name)
    chunks = [chunk for file in files for chunk in file.chunks]
    if not chunks:
        raise Refusal("no_rows", file=files[0].name)
    if base is None:
        base = min(int(chunk.indices.min(initial=1)) for chunk in chunks)
    if width is None:
        width = max(int(chunk.indices.max(initial=base)) for chunk in chunks) + 1 - base
    limits.check(width, limits.FEATURES, Message("many_features"))
    for chunk in chunks:
        chunk.require_labels()
    X = sparse.vstack([chunk.matrix(base, width) for chunk in chunks], "csr")
    return X, _numeric_labels(chunks)
