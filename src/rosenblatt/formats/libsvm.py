"""LIBSVM files, as chunks of sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from rosenblatt.formats import libsvm_parser as parser
from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.files import Input, in_blocks
from rosenblatt.formats.notes import Notes, quoted
from rosenblatt.formats.table import Options

_FAULTS = {
    parser.BAD_LABEL: "is no label. A line starts with one number, its class",
    parser.BAD_INDEX: "is no index:value pair. An index is a whole number from 0, of at most 18 digits",
    parser.BAD_VALUE: "does not have a finite number as its value",
}


@dataclass
class SparseChunk:
    """Rows with their indices as written, rising."""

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

    def require_labels(self) -> None:
        if "" in self.labels:
            line = self.lines[self.label_of == self.labels.index("")][0]
            raise ValueError(f"{self.file.where(line)}: the row has no label.")

    def at(self, n: int) -> str:
        return f"line {self.lines[n]}"


class SparseFile:
    def __init__(self, source: Input, options: Options, notes: Notes) -> None:
        self.name, self.share_read, self.options, self.notes = source.name, source.share_read, options, notes
        self.chunks = self._chunks(source)

    def where(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def _chunks(self, source: Input) -> Iterator[SparseChunk]:
        # Only comments may hold more than ASCII, so bytes need no decoding unless they are UTF-16.
        if b"\0" in source.head[:100] or b"\n" not in source.head:
            text = source.text(self.options.encoding or source.encoding())
            blocks = ((line, block.encode(), last) for line, block, last in text)
        else:
            blocks = in_blocks(source.stream, self.name)  # type: ignore[assignment]
        yield from filter(len, mapped_ahead(lambda block: self._parse(*block[:2]), blocks, 2))

    def _parse(self, first: int, block: bytes) -> SparseChunk:
        block = block.removeprefix(b"\xef\xbb\xbf")
        block = block if block.endswith(b"\n") else block + b"\n"
        text = np.frombuffer(block, np.uint8)
        newlines, colons = parser.count_marks(text)
        labels, (indptr, lines, starts) = np.empty(newlines), np.empty((3, newlines + 1), np.int64)
        indices, values, hard = np.empty(colons, np.int64), np.empty(colons), np.empty((colons, 3), np.int32)
        fault, at, count, hards, rising = parser.parse(
            text, (labels, indptr, lines, starts), indices, values, hard
        )

        def word(at: int) -> str:
            return re.split(rb"[ \t\r\n#]", block[at : at + 400], maxsplit=1)[0].decode(errors="replace")

        def refusal(fault: int, at: int) -> ValueError:
            where = self.where(first + block.count(b"\n", 0, at))
            return ValueError(f"{where}: {quoted(word(at))} {_FAULTS[fault]}.")

        if fault:
            raise refusal(fault, at)
        if hards:
            hard = hard[:hards]
            values[hard[:, 0]] = exact = _convert(text, hard)
            if not np.isfinite(exact).all():
                raise refusal(parser.BAD_VALUE, hard[np.isfinite(exact).argmin(), 1])
        labels, indptr = labels[:count], indptr[: count + 1]
        for n in np.flatnonzero(np.isnan(labels)):
            labels[n] = float(word(starts[n]))
        _, where, label_of = np.unique(labels, return_index=True, return_inverse=True)
        spelled = ["" if ":" in (name := word(starts[n])) else name for n in where]
        chunk = SparseChunk(
            self,
            indices[: indptr[-1]],
            values[: indptr[-1]],
            indptr,
            spelled,
            label_of,
            first + lines[:count],
        )
        return chunk if rising else self._sorted(chunk)

    def _sorted(self, chunk: SparseChunk) -> SparseChunk:
        matrix = sparse.csr_array((chunk.values, chunk.indices, chunk.indptr), (len(chunk), 10**18))
        matrix.sort_indices()
        chunk.indices, chunk.values = matrix.indices, matrix.data
        repeats = np.setdiff1d(np.flatnonzero(np.diff(chunk.indices) == 0) + 1, chunk.indptr)
        if len(repeats):
            where = self.where(chunk.line_of(repeats[0]))
            raise ValueError(
                f"{where}: index {chunk.indices[repeats[0]]} occurs twice. Keep one of its values."
            )
        return chunk


def _convert(text: np.ndarray, hard: np.ndarray) -> np.ndarray:
    offsets = np.r_[0, np.cumsum(hard[:, 2] - hard[:, 1])].astype(np.int32)
    packed = np.empty(offsets[-1], np.uint8)
    parser.gather(text, hard, offsets, packed)
    words = pa.StringArray.from_buffers(len(hard), pa.py_buffer(offsets), pa.py_buffer(packed))
    return words.cast(pa.float64()).to_numpy()
