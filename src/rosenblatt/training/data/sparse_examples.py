"""The rows of LIBSVM files. They are features already, so they go straight to the store."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import hold_out
from rosenblatt.formats.readers.libsvm import SparseChunk
from rosenblatt.formats.spelling.numbers import exact_label
from rosenblatt.formats.table import Options
from rosenblatt.messages import Place, Refusal
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.sparse_layout import SparseLayout, hashed
from rosenblatt.tasks import labels
from rosenblatt.training.data.dataset import Dataset, Examples, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.data.targets import classes_of_file


class SparseExamples(Examples):
    def __init__(self, name: str, options: Options, chunks: Iterable[SparseChunk], request: Request) -> None:
        self.name, self.request, self.splitter = name, request, Splitter(request.seed)
        roles, where, store = request.settings.roles, Place(name), request.new_store()
        if any(request.columns) or roles.numeric or roles.category or roles.text or roles.ignore:
            raise Refusal("sparse_columns", file=name)
        if request.settings.terms not in ("linear", "auto"):
            raise Refusal("sparse_terms", file=name)
        known = request.base.layout if request.base else SparseLayout(None, 0, roles.hash_bits)
        assert isinstance(known, SparseLayout)
        self._index_base = options.index_base if known.base is None else known.base
        self._width, self._bits = known.width, known.bits
        if request.base and self._index_base is None:
            raise Refusal("array_base")
        spellings: dict[float, str] = {}  # +1 and 1 are one label
        numbers: dict[str, int] = {}  # in the order in which they come
        counts: Counter[str] = Counter()
        seen = np.zeros(limits.CLASSES + 1, np.int64)
        for chunk in chunks:
            chunk.require_labels()
            texts = [spellings.setdefault(exact_label(text), text) for text in chunk.labels]
            labels.check_count(len(spellings), where)
            counts.update(dict(zip(texts, np.bincount(chunk.label_of).tolist())))
            codes = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int32)[
                chunk.label_of
            ]
            store.add(
                self._matrix(chunk), codes, hold_out(codes, seen, request.settings.holdout, request.seed)
            )
        self.task = task = classes_of_file(counts, where, False, request)
        self.count, index_base = store.count, 1 if self._index_base is None else self._index_base
        if self._bits:
            request.notes.add("libsvm_hashed", where, bits=self._bits)
        else:
            request.notes.add("libsvm_counted", where, "--index-base", base=index_base)
        classes = np.array(list(map(task.labels.find, numbers)), np.int32)
        rows = store.finish(self._width, index_base, classes, task.strata)
        layout = SparseLayout(index_base, self._width, self._bits)
        self._dataset = Dataset(layout, task, rows, self.splitter, store, slice(known.width))

    def _matrix(self, chunk: SparseChunk) -> sparse.csr_array:
        """Return the rows with their indices as written: the base is known only when all have been seen."""
        if self._bits:
            self._index_base, self._width = 0, 2**self._bits
            return hashed(chunk, self._bits)
        chunk.require_base(self._index_base)
        top = int(chunk.indices.max(initial=0))
        if top > limits.FEATURES:
            place = chunk.file.where(chunk.line_of(int(chunk.indices.argmax())))
            raise Refusal("large_index", place=place, index=top, limit=limits.FEATURES)
        if self._index_base is None and chunk.indices.min(initial=1) == 0:
            self._index_base, self._width = 0, self._width + 1
        self._width = max(self._width, top + 1 if self._index_base == 0 else top, 1)
        parts = chunk.values, chunk.indices.astype(np.int32), chunk.indptr.astype(np.int32)
        return sparse.csr_array(parts, (len(chunk), top + 1))

    def infer_layout(self, only: Array | None = None) -> FileLayout:
        return self._dataset.layout

    def encode(self, layout: FileLayout) -> Dataset:
        return self._dataset

    def encode_again(self, layout: FileLayout) -> MemoryRows:
        return self._dataset.in_memory()
