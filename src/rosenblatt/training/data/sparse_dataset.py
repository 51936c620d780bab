"""LIBSVM files as training data."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.formats.readers.libsvm import SparseChunk
from rosenblatt.formats.spelling.numbers import exact_label
from rosenblatt.formats.table import Options
from rosenblatt.messages import Place, Refusal
from rosenblatt.model import labels
from rosenblatt.model.layout import Encoded
from rosenblatt.model.sparse_layout import SparseLayout, hashed
from rosenblatt.training.data.dataset import Dataset, Fold, Loading, labels_of_file


class SparseDataset(Dataset):
    def __init__(self, name: str, options: Options, chunks: Iterable[SparseChunk], loading: Loading) -> None:
        super().__init__(name, loading)
        roles, where = loading.settings.roles, Place(name)
        if (
            loading.label
            or loading.weight
            or loading.group
            or loading.time
            or roles.numeric
            or roles.category
            or roles.text
            or roles.ignore
        ):
            raise Refusal("sparse_columns", file=name)
        if loading.settings.terms not in ("linear", "auto"):
            raise Refusal("sparse_terms", file=name)
        known = loading.base.layout if loading.base else SparseLayout(None, 0, roles.hash_bits)
        self._base = options.index_base if known.base is None else known.base
        self._width, self._bits = known.width, known.bits
        if loading.base and self._base is None:
            raise Refusal("array_base")
        spellings: dict[float, str] = {}  # +1 and 1 are one label
        numbers: dict[str, int] = {}
        counts: Counter = Counter()
        held = self.hold_out()
        for chunk in chunks:
            chunk.require_labels()
            own = [spellings.setdefault(exact_label(text), text) for text in chunk.labels]
            labels.check_count(len(spellings), where)
            counts.update(dict(zip(own, np.bincount(chunk.label_of).tolist())))
            codes = np.array([numbers.setdefault(text, len(numbers)) for text in own], np.int32)[
                chunk.label_of
            ]
            self.store.add(self._matrix(chunk), codes, held(codes))
        self.labels = labels_of_file(counts, where, False, loading)
        self.layout = SparseLayout(1 if self._base is None else self._base, self._width, self._bits)
        self.moved = slice(known.width)
        if self._bits:
            loading.notes.add("libsvm_hashed", where, bits=self._bits)
        else:
            loading.notes.add("libsvm_counted", where, "--index-base", base=self.layout.base)
        classes = np.array(list(map(self.labels.find, numbers)), np.int32)
        self.rows = self.store.finish(self._width, self.layout.base, classes, len(self.labels.names))

    def _matrix(self, chunk: SparseChunk) -> Any:
        """With indices as written: the base is known only when all have been seen."""
        if self._bits:
            self._base, self._width = 0, 2**self._bits
            return hashed(chunk, self._bits)
        chunk.require_base(self._base)
        top = int(chunk.indices.max(initial=0))
        if top > limits.FEATURES:
            place = chunk.file.where(chunk.line_of(int(chunk.indices.argmax())))
            raise Refusal("large_index", place=place, index=top, limit=limits.FEATURES)
        if self._base is None and chunk.indices.min(initial=1) == 0:
            self._base, self._width = 0, self._width + 1
        self._width = max(self._width, top + 1 if self._base == 0 else top, 1)
        parts = chunk.values, chunk.indices.astype(np.int32), chunk.indptr.astype(np.int32)
        return sparse.csr_array(parts, (len(chunk), top + 1))

    def fold(self, trained: Array, tested: Array, wanted: str | None = None) -> Fold:
        X = self.rows.load(0).rows.matrix()
        return self._fold(self.layout, None, Encoded(X[trained]), Encoded(X[tested]), trained, tested)
