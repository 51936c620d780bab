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
from rosenblatt.tasks.labels import check_count
from rosenblatt.tasks.registry import task_for_labels
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import possible_tasks
from rosenblatt.training.data.dataset import Dataset, Examples, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.data.targets import file_labels


class _NamedLabels:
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

    def task(self, kind: type[Task], request: Request) -> tuple[Task, Array]:
        """Return the task, and the class number for each of the numbers that ``read`` gave."""
        every_spelling = np.arange(len(self._counts))
        return kind.from_file(file_labels(request, self._where, self._counts, every_spelling))


class _NumericLabels:
    def __init__(self, where: Place) -> None:
        self._where = where
        self._parts = list[Array]()

    def read(self, chunk: SparseChunk) -> Array:
        self._parts.append(np.array(chunk.labels, float)[chunk.label_of])
        return self._parts[-1]

    def task(self, kind: type[Task], request: Request) -> tuple[Task, None]:
        """Return the task. The numbers that ``read`` gave are its targets already."""
        numbers = np.concatenate(self._parts)
        return kind.from_file(file_labels(request, self._where, Counter(), numbers)).task, None


class SparseExamples(Examples):
    def __init__(self, name: str, options: Options, chunks: Iterable[SparseChunk], request: Request) -> None:
        self.name = name
        self.request = request
        self.splitter = Splitter(request.seed)
        roles = request.settings.roles
        where = Place(name)
        store = request.new_store()
        if request.target.names_any or roles.numeric or roles.category or roles.text or roles.ignore:
            raise Refusal("sparse_columns", file=name)
        if request.settings.directions or request.settings.vectors:
            raise Refusal("sparse_columns", file=name)
        if request.settings.terms not in (None, "linear", "auto"):
            raise Refusal("sparse_terms", file=name)
        known = request.base.layout if request.base else SparseLayout(None, 0, roles.hash_bits)
        assert isinstance(known, SparseLayout)
        self._index_base = options.index_base if known.base is None else known.base
        self._width = known.width
        self._bits = known.bits
        if request.base and self._index_base is None:
            raise Refusal("array_base")
        labels: _NamedLabels | _NumericLabels | None = None
        seen = np.zeros(limits.CLASSES + 1, np.int64)
        for chunk in chunks:
            chunk.require_labels()
            if labels is None:  # the first chunk must decide, since the rows go to the store as they come
                counts = Counter(dict(zip(chunk.labels, np.bincount(chunk.label_of).tolist())))
                kind = task_for_labels(counts, possible_tasks(request))
                labels = _NamedLabels(where) if kind.has_classes else _NumericLabels(where)
            targets = labels.read(chunk)
            held = hold_out(strata_of(targets), seen, request.settings.holdout, request.seed)
            store.add(self._matrix(chunk), targets, held)
        if labels is None:
            raise Refusal("no_labelled_rows", file=name)
        task, classes = labels.task(kind, request)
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
