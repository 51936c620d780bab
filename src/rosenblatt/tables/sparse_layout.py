"""What a model keeps of its LIBSVM training file: where indices start, how many there are, and hashing."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.formats.libsvm import SparseChunk
from rosenblatt.formats.model_file import require
from rosenblatt.formats.notes import counted
from rosenblatt.formats.table import Options


@dataclass
class SparseLayout:
    base: int | None = None  # None until a file has shown it
    width: int = 0
    bits: int = 0

    def reading(self, options: Options) -> Options:
        return options

    def _hashed(self, chunk: SparseChunk) -> Any:
        # Fibonacci hashing: the top bits of the product depend on all bits of the index.
        buckets = (chunk.indices.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(
            64 - self.bits
        )
        parts = chunk.values.copy(), buckets.astype(np.int32), chunk.indptr.astype(np.int32)
        matrix = sparse.csr_array(parts, (len(chunk), 2**self.bits))
        matrix.sum_duplicates()
        return matrix

    def _check_base(self, chunk: SparseChunk) -> None:
        if self.base == 1 and chunk.indices.min(initial=1) == 0:
            where = chunk.file.where(chunk.line_of(int(chunk.indices.argmin())))
            raise ValueError(
                f"{where}: index 0 occurs, but indices count from 1. Is the file from another source?"
            )

    def admit(self, chunk: SparseChunk) -> Any:
        """Training rows, with indices as written: the base is known only when all have been seen."""
        if self.bits:
            self.base, self.width = 0, 2**self.bits
            return self._hashed(chunk)
        self._check_base(chunk)
        top = int(chunk.indices.max(initial=0))
        if top > limits.FEATURES:
            where = chunk.file.where(chunk.line_of(int(chunk.indices.argmax())))
            raise ValueError(
                f"{where}: index {top:,} is past the limit of {limits.FEATURES:,}. Give --hash-bits 20."
            )
        if self.base is None and chunk.indices.min(initial=1) == 0:
            self.base, self.width = 0, self.width + 1
        self.width = max(self.width, top + (self.base == 0), 1)
        parts = chunk.values, chunk.indices.astype(np.int32), chunk.indptr.astype(np.int32)
        return sparse.csr_array(parts, (len(chunk), top + 1))

    def encode(self, chunk: SparseChunk) -> Any:
        if self.bits:
            return self._hashed(chunk)
        file = chunk.file
        if self.base is None:  # the model was fitted on an array
            low, high = chunk.indices.min(initial=1), chunk.indices.max(initial=0)
            self.base = 0 if low == 0 else 1 if high == self.width else None
            self.base = self.base if file.options.index_base is None else file.options.index_base
            if self.base is None:
                raise ValueError(
                    f"{file.name} does not show whether indices count from 0 or 1. Give --index-base."
                )
        self._check_base(chunk)
        indices, values, indptr = chunk.indices - self.base, chunk.values, chunk.indptr
        if indices.max(initial=0) >= self.width:
            known = indices < self.width
            first = f"line {chunk.line_of(int(known.argmin()))}"
            file.notes.count(
                f"{file.name}: entries past the model's {counted(self.width, 'feature')} ignored",
                (~known).sum(),
                first,
            )
            indices, values, indptr = indices[known], values[known], np.r_[0, np.cumsum(known)][indptr]
        return sparse.csr_array(
            (values, indices.astype(np.int32), indptr.astype(np.int32)), (len(chunk), self.width)
        )

    def pack(self) -> dict:
        return asdict(self)

    @classmethod
    def unpack(cls, saved: dict) -> "SparseLayout":
        base, width, bits = (saved[name] for name in ("base", "width", "bits"))
        sound = (
            {type(base), type(width), type(bits)} == {int}
            and base in (0, 1)
            and 0 <= bits <= limits.HASH_BITS
        )
        require(sound and (not bits or width == 2**bits), "the layout of indices")
        return cls(base, width, bits)
