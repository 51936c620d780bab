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
from rosenblatt.options.groups import Columns
from rosenblatt.tasks.targets import Labelled


def hashed(chunk: SparseChunk, bits: int) -> sparse.csr_array:
    """Return a LIBSVM chunk as a matrix of ``2**bits`` hashed features. Values that collide are added."""
    # Fibonacci hashing: the top bits of the product depend on all bits of the index.
    buckets = (chunk.indices.astype(np.uint64) * GOLDEN) >> np.uint64(64 - bits)
    arrays = (chunk.values.copy(), buckets.astype(np.int32), chunk.indptr.astype(np.int32))
    matrix = sparse.csr_array(arrays, shape=(len(chunk), 2**bits))
    matrix.sum_duplicates()
    return matrix


@dataclass(frozen=True, eq=False)
class SparseLayout(FileLayout):
    """Features that are the indices of a LIBSVM file, taken as they are or hashed."""

    kind = "sparse"
    STORED = {"base": int, "features": int, "bits": int}
    base: int | None  # the first index, 0 or 1. None if the model was fitted on an array
    features: int  # their number
    bits: int = 0  # the size of the hash, or 0 for no hashing

    @property
    def width(self) -> int:
        return self.features

    def suited_to(self, data: Opened) -> Self:
        if not isinstance(data, SparseFile):
            raise Refusal("sparse_model", file=data.name)
        return self

    def _base_of(self, chunk: SparseChunk) -> int:
        """Return whether the feature indices of a chunk's LIBSVM file start at 0 or at 1.

        A model that was trained on LIBSVM knows. Otherwise an index of 0 shows a start at 0, and an index
        equal to the number of features a start at 1. A file that has neither is refused.
        """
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
        if self.bits:
            X = hashed(chunk, self.bits)
        else:
            X = chunk.matrix(self._base_of(chunk), self.width)
        for start in range(0, len(chunk), size):
            stop = start + size
            features = X[start:stop] if size < len(chunk) else X  # slicing would copy the matrix
            yield chunk.slice(start, stop), Encoded(features)

    def labelled(self, chunk: SparseChunk, label: Columns | None, several: bool) -> Labelled:
        chunk.require_labels()
        return Labelled(chunk, chunk.labels, chunk.label_of)

    def feature(self, n: int) -> Feature:
        if self.bits:
            return Feature(f"hash {n}")
        first_index = self.base or 0
        return Feature(f"index {first_index + n}")

    def describe(self) -> Facts:
        index_base = None if self.bits else self.base
        return {"index_base": index_base, "columns": [], "terms": "linear", "pairs": []}

    def is_sound(self) -> bool:
        """Return whether a layout read from a model file has a valid index base and hash size."""
        if self.base not in (0, 1) or not 0 <= self.bits <= limits.HASH_BITS:
            return False
        return self.bits == 0 or self.features == 2**self.bits
