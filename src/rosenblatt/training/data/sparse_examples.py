"""The rows of LIBSVM files. They are features already, so they go straight to the store."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array, strata_of
from rosenblatt.engine.shuffle import hold_out
from rosenblatt.formats.readers.libsvm import SparseChunk
from rosenblatt.formats.spelling.numbers import exact_label
from rosenblatt.formats.table import Options
from rosenblatt.messages import Place, Refusal
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.sparse_layout import SparseLayout, hashed
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.amount import Amount
from rosenblatt.tasks.labels import check_count
from rosenblatt.tasks.task import Task
from rosenblatt.training.data import sanity
from rosenblatt.training.data.dataset import Dataset, Examples, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.data.targets import classes_of_file, holds_amounts


class _Classes:
    """Numbers the labels in the order in which they come, until all are known."""

    def __init__(self, where: Place) -> None:
        self._where = where
        self._counts = Counter[str]()
        self._spellings: dict[float, str] = {}  # +1 and 1 are one label
        self._numbers: dict[str, int] = {}

    def read(self, chunk: SparseChunk) -> Array:
        texts = [self._spellings.setdefault(exact_label(text), text) for text in chunk.labels]
        check_count(len(self._spellings), self._where)
        self._counts.update(dict(zip(texts, np.bincount(chunk.label_of).tolist())))
        numbers = [self._numbers.setdefault(text, len(self._numbers)) for text in texts]
        return np.array(numbers, np.int32)[chunk.label_of]

    def task(self, request: Request) -> tuple[Task, Array]:
        """Return the task, and the class number of each of our numbers."""
        task = classes_of_file(self._counts, self._where, False, request)
        return task, np.array(list(map(task.labels.find, self._numbers)), np.int32)


class _Amounts:
    def __init__(self, where: Place) -> None:
        self._where = where
        self._parts = list[Array]()

    def read(self, chunk: SparseChunk) -> Array:
        self._parts.append(np.array(chunk.labels, float)[chunk.label_of])
        return self._parts[-1]

    def task(self, request: Request) -> tuple[Task, None]:
        amounts = np.concatenate(self._parts)
        if not request.base:
            sanity.check_amounts(amounts, self._where, request)
        request.settle(Amount.name)
        return Amount.of(NumberColumn("label"), amounts), None


class SparseExamples(Examples):
    def __init__(self, name: str, options: Options, chunks: Iterable[SparseChunk], request: Request) -> None:
        self.name = name
        self.request = request
        self.splitter = Splitter(request.seed)
        roles = request.settings.roles
        where = Place(name)
        store = request.new_store()
        if any(request.columns) or roles.numeric or roles.category or roles.text or roles.ignore:
            raise Refusal("sparse_columns", file=name)
        if request.settings.directions or request.settings.vectors:
            raise Refusal("sparse_columns", file=name)
        if request.settings.terms not in ("linear", "auto"):
            raise Refusal("sparse_terms", file=name)
        known = request.base.layout if request.base else SparseLayout(None, 0, roles.hash_bits)
        assert isinstance(known, SparseLayout)
        self._index_base = options.index_base if known.base is None else known.base
        self._width = known.width
        self._bits = known.bits
        if request.base and self._index_base is None:
            raise Refusal("array_base")
        labels: _Classes | _Amounts | None = None
        seen = np.zeros(limits.CLASSES + 1, np.int64)
        for chunk in chunks:
            chunk.require_labels()
            labels = labels or (_Amounts if holds_amounts(chunk.labels, request) else _Classes)(where)
            targets = labels.read(chunk)
            held = hold_out(strata_of(targets), seen, request.settings.holdout, request.seed)
            store.add(self._matrix(chunk), targets, held)
        task, classes = (labels or _Classes(where)).task(request)
        self.task = task
        self.count, index_base = store.count, 1 if self._index_base is None else self._index_base
        if self._bits:
            request.notes.add("libsvm_hashed", where, bits=self._bits)
        else:
            request.notes.add("libsvm_counted", where, "--index-base", base=index_base)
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
