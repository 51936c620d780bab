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
    labels: list[str]  # the distinct ones, as spelled; "" for none
    label_of: np.ndarray
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.lines)

    def line_of(self, entry: int) -> int:
        return int(self.lines[np.searchsorted(self.indptr, entry, "right") - 1])

    def slice(self, start: int, stop: int) -> "SparseChunk":
        rows = np.s_[start:stop]
        return replace(
            self, indptr=self.indptr[start : stop + 1], label_of=self.label_of[rows], lines=self.lines[rows]
        )

    def require_labels(self) -> None:
        if "" in self.labels:
            line = self.lines[self.label_of == self.labels.index("")][0]
            raise Refusal("row_without_label", place=self.file.where(line))

    def require_base(self, base: int | None) -> None:
        if base == 1 and self.indices.min(initial=1) == 0:
            raise Refusal("index_zero", place=self.file.where(self.line_of(int(self.indices.argmin()))))

    def matrix(self, base: int, width: int) -> sparse.csr_array:
        """Return the rows as a CSR matrix. Entries beyond ``width`` are left out, and counted in a note."""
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
            indptr = np.r_[0, np.cumsum(known)][indptr]
        arrays = values, indices.astype(np.int32), indptr.astype(np.int32)
        return sparse.csr_array(arrays, (len(self), width))

    def at(self, n: int) -> Place:
        return Place(line=int(self.lines[n]))

    def named_cells(self, n: int) -> list[tuple[str, str]]:
        span = np.s_[self.indptr[n] : self.indptr[n + 1]]
        return [(str(index), f"{value:g}") for index, value in zip(self.indices[span], self.values[span])]


class SparseFile:
    def __init__(self, source: Input, options: Options, notes: Notes) -> None:
        self.name = source.name
        self.share_read = source.share_read
        self.options = options
        self.notes = notes
        self.place = Place(self.name)
        self.base = options.index_base  # the first index: as the user gave it, or as training found it
        self.chunks = self._chunks(source)

    def where(self, line: int) -> Place:
        return Place(self.name, line=int(line))

    def _chunks(self, source: Input) -> Iterator[SparseChunk]:
        # Only comments may hold more than ASCII, so bytes need no decoding unless they are UTF-16.
        if b"\0" in source.head[:100] or b"\n" not in source.head:
            text = source.text(self.options.encoding or source.encoding())
            blocks: Iterator[Block] = (block._replace(content=block.content.encode()) for block in text)
        else:
            blocks = in_blocks(source.stream, self.name)
        yield from filter(len, mapped_ahead(self._parse, blocks, 2))

    def _parse(self, piece: Block) -> SparseChunk:
        first = piece.first_line
        block = piece.content.removeprefix(b"\xef\xbb\xbf")
        block = block if block.endswith(b"\n") else block + b"\n"
        text = np.frombuffer(block, np.uint8)
        newlines, colons = parser.count_marks(text)
        labels = np.empty(newlines)
        (indptr, lines, starts) = np.empty((3, newlines + 1), np.int64)
        indices = np.empty(colons, np.int64)
        values = np.empty(colons)
        slow = np.empty((colons, 3), np.int32)
        fault, at, count, slow_count, rising = parser.parse(
            text, (labels, indptr, lines, starts), indices, values, slow
        )

        def word(at: int) -> str:
            return re.split(rb"[ \t\r\n#]", block[at : at + 400], maxsplit=1)[0].decode(errors="replace")

        def refusal(fault: int, at: int) -> ValueError:
            where = self.where(first + block.count(b"\n", 0, at))
            if fault == parser.BAD_LABEL and re.fullmatch(r"\d+(,\d+)+", word(at)):
                return Refusal("several_labels", place=where, labels=word(at).split(","))
            return Refusal(_FAULTS[fault], place=where, word=word(at))

        if fault:
            raise refusal(fault, at)
        if slow_count:
            slow = slow[:slow_count]
            values[slow[:, 0]] = exact = _convert(text, slow)
            if not np.isfinite(exact).all():
                raise refusal(parser.BAD_VALUE, slow[np.isfinite(exact).argmin(), 1])
        labels = labels[:count]
        indptr = indptr[: count + 1]
        for n in np.flatnonzero(np.isnan(labels)):
            labels[n] = float(word(starts[n]))
        if count and np.abs(labels[np.isfinite(labels)]).max(initial=0) >= 2**53:  # floats would merge some
            labels = np.array([word(start) for start in starts[:count]])
        _, where, label_of = np.unique(labels, return_index=True, return_inverse=True)
        spelled = ["" if ":" in (name := word(starts[n])) else name for n in where]
        indices = indices[: indptr[-1]]
        values = values[: indptr[-1]]
        chunk = SparseChunk(self, indices, values, indptr, spelled, label_of, first + lines[:count])
        return chunk if rising else self._sorted(chunk)

    def _sorted(self, chunk: SparseChunk) -> SparseChunk:
        matrix = sparse.csr_array((chunk.values, chunk.indices, chunk.indptr), (len(chunk), 10**18))
        matrix.sort_indices()
        chunk.indices = matrix.indices
        chunk.values = matrix.data
        repeats = np.setdiff1d(np.flatnonzero(np.diff(chunk.indices) == 0) + 1, chunk.indptr)
        if len(repeats):
            where = self.where(chunk.line_of(repeats[0]))
            raise Refusal("repeated_index", place=where, index=int(chunk.indices[repeats[0]]))
        return chunk


def _convert(text: np.ndarray, slow: np.ndarray) -> np.ndarray:
    """Convert the values that the compiled parser cannot round exactly, by way of Arrow."""
    offsets = np.r_[0, np.cumsum(slow[:, 2] - slow[:, 1])].astype(np.int32)
    packed = np.empty(offsets[-1], np.uint8)
    parser.gather(text, slow, offsets, packed)
    words = pa.StringArray.from_buffers(len(slow), pa.py_buffer(offsets), pa.py_buffer(packed))
    return words.cast(pa.float64()).to_numpy()


def whole(files: Sequence, base: int | None, width: int | None) -> tuple[sparse.csr_array, np.ndarray]:
    """Return all rows of the files as one CSR matrix, and their labels."""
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
    values = [numbers.exact_label(text) for chunk in chunks for text in chunk.labels]
    firsts = np.cumsum([0, *(len(chunk.labels) for chunk in chunks)])
    y = np.array(values, object if any(abs(value) >= 2**63 for value in values) else None)
    return X, y[np.concatenate([first + chunk.label_of for first, chunk in zip(firsts, chunks)])]
