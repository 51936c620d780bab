"""The layout of a model of a LIBSVM file: where indices start, how many there are, and hashing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.shuffle import GOLDEN
from rosenblatt.formats.readers.libsvm import SparseChunk, SparseFile
from rosenblatt.messages import Facts, Refusal
from rosenblatt.model.layout import Encoded, Feature, FileLayout, Opened
from rosenblatt.tasks.targets import Labelled


def hashed(chunk: SparseChunk, bits: int) -> sparse.csr_array:
    # Fibonacci hashing: the top bits of the product depend on all bits of the index.
    buckets = (chunk.indices.astype(np.uint64) * GOLDEN) >> np.uint64(64 - bits)
    parts = chunk.values.copy(), buckets.astype(np.int32), chunk.indptr.astype(np.int32)
    matrix = sparse.csr_array(parts, (len(chunk), 2**bits))
    matrix.sum_duplicates()
    return matrix


@dataclass(frozen=True, eq=False)
class SparseLayout(FileLayout):
    kind = "sparse"
    STORED = {"base": int, "features": int, "bits": int}
    base: int | None  # None if the model was fitted on an array, so that each file must tell
    features: int
    bits: int = 0

    @property
    def width(self) -> int:
        return self.features

    def suited_to(self, data: Opened) -> Self:
        if not isinstance(data, SparseFile):
            raise Refusal("sparse_model", file=data.name)
        return self

    def _base_of(self, chunk: SparseChunk) -> int:
        file = chunk.file
        if self.base is not None:
            return self.base
        if file.base is None and chunk.indices.min(initial=1) == 0:
            file.base = 0
        if file.base is None and chunk.indices.max(initial=0) == self.width:
            file.base = 1
        if file.base is None:
            raise Refusal("unknown_base", file=file.name)
        return file.base

    def encode_slices(self, chunk: SparseChunk, size: int) -> Iterator[tuple[SparseChunk, Encoded]]:
        X = hashed(chunk, self.bits) if self.bits else chunk.matrix(self._base_of(chunk), self.width)
        for start in range(0, len(chunk), size):
            yield (
                chunk.slice(start, start + size),
                Encoded(X[start : start + size] if size < len(chunk) else X),
            )

    def labelled(self, chunk: SparseChunk, label: str | int | None) -> Labelled:
        chunk.require_labels()
        return Labelled(chunk, chunk.labels, chunk.label_of)

    def feature(self, n: int) -> Feature:
        return Feature(f"hash {n}" if self.bits else f"index {n + (self.base or 0)}")

    def describe(self) -> Facts:
        return {"index_base": None if self.bits else self.base, "columns": [], "terms": "linear", "pairs": []}

    def is_sound(self) -> bool:
        fits = 0 <= self.bits <= limits.HASH_BITS and (not self.bits or self.features == 2**self.bits)
        return self.base in (0, 1) and fits
