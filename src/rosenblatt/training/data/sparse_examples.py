"""The rows of LIBSVM files. They are features already, so they go straight to the row store."""

import ctypes
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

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
from rosenblatt.training.data.store import RowStore
from rosenblatt.training.data.targets import file_labels


class _ClassLabels:
    """Reads labels that are classes. It numbers them as they first appear, since more may follow."""

    def __init__(self, task_type: type[Task], place: Place) -> None:
        self._task_type = task_type
        self._place = place
        self._counts: Counter[str] = Counter()
        self._spellings: dict[float, str] = {}  # the first spelling of each value: +1 and 1 are one label
        self._numbers: dict[str, int] = {}

    def read(self, chunk: SparseChunk) -> Array:
        """Return a number for each row's label, counting the labels in the order of first appearance."""
        texts = [self._spellings.setdefault(exact_label(text), text) for text in chunk.labels]
        check_count(len(self._spellings), self._place)
        self._counts.update(dict(zip(texts, np.bincount(chunk.label_of).tolist())))
        numbers = [self._numbers.setdefault(text, len(self._numbers)) for text in texts]
        return np.array(numbers, np.int32)[chunk.label_of]

    def task(self, request: Request) -> tuple[Task, Array]:
        """Return the task, and the class number for each of the label numbers that ``read`` gave."""
        numbers = np.arange(len(self._counts))
        return self._task_type.from_file(file_labels(request, self._place, self._counts, numbers))


class _AmountLabels:
    """Reads labels that are amounts, and keeps them all for the task to measure."""

    def __init__(self, task_type: type[Task], place: Place) -> None:
        self._task_type = task_type
        self._place = place
        self._amounts: list[Array] = []

    def read(self, chunk: SparseChunk) -> Array:
        """Return each row's amount."""
        amounts = np.array(chunk.labels, float)[chunk.label_of]
        self._amounts.append(amounts)
        return amounts

    def task(self, request: Request) -> tuple[Task, None]:
        """Return the task, and None for the class numbers, since amounts are their own targets."""
        labels = file_labels(request, self._place, Counter(), np.concatenate(self._amounts))
        return self._task_type.from_file(labels).task, None


def _label_reader(first: SparseChunk, request: Request, place: Place) -> _ClassLabels | _AmountLabels:
    """Return the reader for a file's labels. Its first chunk decides, since rows are stored as they come."""
    counts = Counter(dict(zip(first.labels, np.bincount(first.label_of).tolist())))
    task_type = task_for_labels(counts, possible_tasks(request))
    if task_type.has_classes:
        return _ClassLabels(task_type, place)
    return _AmountLabels(task_type, place)


def _refuse_table_options(request: Request, name: str) -> None:
    """Refuse the options that speak of columns or of terms, which the LIBSVM file ``name`` does not have."""
    settings = request.settings
    roles = settings.roles
    gives_roles = roles.numeric or roles.category or roles.text or roles.ignore
    names_a_column = request.target.names_any or settings.exposure is not None
    if names_a_column or gives_roles or settings.directions or settings.vectors:
        raise Refusal("sparse_columns", file=name)
    if settings.terms not in (None, "linear", "auto"):
        raise Refusal("sparse_terms", file=name)


def _return_freed_memory() -> None:
    """Give the system the tens of megabytes that the parser's threads have freed, which glibc would keep."""
    if sys.platform == "linux":
        c_library = ctypes.CDLL(None)
        if hasattr(c_library, "malloc_trim"):  # musl has none
            c_library.malloc_trim(0)


class SparseExamples(Examples):
    """The labelled rows of LIBSVM files. Making one reads all ``chunks`` and stores them as features."""

    def __init__(self, name: str, options: Options, chunks: Iterable[SparseChunk], request: Request) -> None:
        self.name = name
        self.request = request
        self.splitter = Splitter(request.seed)
        store = request.new_store(codes_values=True)
        _refuse_table_options(request, name)
        if request.base:
            earlier = request.base.layout
        else:
            earlier = SparseLayout(None, 0, request.settings.roles.hash_bits)
        assert isinstance(earlier, SparseLayout)
        # Whether indices count from 0 or from 1, or None while nothing has shown that.
        self._index_base = options.index_base if earlier.base is None else earlier.base
        self._width = earlier.width
        self._hash_bits = earlier.bits
        if request.base and self._index_base is None:
            raise Refusal("array_base")

        self.task, classes = self._store_rows(chunks, store)
        self.count = store.count
        index_base = 1 if self._index_base is None else self._index_base
        if self._hash_bits:
            request.notes.add("libsvm_hashed", Place(name), bits=self._hash_bits)
        else:
            request.notes.add("libsvm_counted", Place(name), "--index-base", base=index_base)
        rows = store.finish(self._width, index_base, classes, self.task.strata)
        _return_freed_memory()
        layout = SparseLayout(index_base, self._width, self._hash_bits)
        self._dataset = Dataset(layout, self.task, rows, self.splitter, store, moved=slice(earlier.width))

    def _store_rows(self, chunks: Iterable[SparseChunk], store: RowStore) -> tuple[Task, Array | None]:
        """Add all rows to the store. Return the task and, for classes, each stored label's class number."""
        request = self.request
        labels = None
        rows_seen = np.zeros(limits.CLASSES + 1, np.int64)  # of each class; ``hold_out`` advances it
        for chunk in chunks:
            chunk.require_labels()
            if labels is None:
                labels = _label_reader(chunk, request, Place(self.name))
            targets = labels.read(chunk)
            held = hold_out(strata_of(targets), rows_seen, request.settings.holdout, request.seed)
            store.add(self._matrix(chunk), targets, held)
        if labels is None:
            raise Refusal("no_labelled_rows", file=self.name)
        return labels.task(request)

    def _matrix(self, chunk: SparseChunk) -> sparse.csr_array:
        """Return a chunk's features, and update what is known of the width and of the index base.

        The indices stay as they were written, since the base is certain only when all rows have been read.
        """
        if self._hash_bits:
            self._index_base = 0
            self._width = 2**self._hash_bits
            return hashed(chunk, self._hash_bits)
        chunk.require_base(self._index_base)
        largest = int(chunk.indices.max(initial=0))
        if largest > limits.FEATURES:
            place = chunk.file.where(chunk.line_of(int(chunk.indices.argmax())))
            raise Refusal("large_index", place=place, index=largest, limit=limits.FEATURES)
        if self._index_base is None and chunk.indices.min(initial=1) == 0:
            self._index_base = 0
            self._width += 1  # the earlier chunks were taken to count from 1
        chunk_width = largest + 1 if self._index_base == 0 else largest
        self._width = max(self._width, chunk_width, 1)
        arrays = chunk.values, chunk.indices.astype(np.int32), chunk.indptr.astype(np.int32)
        return sparse.csr_array(arrays, (len(chunk), largest + 1))

    def infer_layout(self, only: Array | None = None) -> FileLayout:
        return self._dataset.layout

    def encode(self, layout: FileLayout) -> Dataset:
        return replace(self._dataset, task=self.task)

    def encode_again(self, layout: FileLayout) -> MemoryRows:
        return self.encode(layout).in_memory()
