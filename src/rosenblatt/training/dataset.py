"""Training data, read once and encoded, whatever its size."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Progress, Refusal, silent
from rosenblatt.model.labels import Labels
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Settings
from rosenblatt.training import sanity
from rosenblatt.training.metrics import Tally
from rosenblatt.training.scratch import Scratch
from rosenblatt.training.splits import HoldOut, fold_numbers
from rosenblatt.training.store import RowStore


@dataclass
class Loading:
    """How to load a dataset."""

    settings: Settings
    seed: int
    notes: Notes
    scratch: Scratch
    label: str | int | None = None
    base: Model | None = None  # a model whose layout and labels the data extends
    shuffle: bool = True
    memory: int = 2**62
    shared: bool = False  # Dask workers will read the rows
    digested: bool = False  # a checkpoint must tell whether they have changed
    keep_constant: bool = False  # later rows may vary
    progress: Progress = silent


@dataclass
class Fold:
    layout: Any
    train: Encoded
    labels: Array
    test: Encoded
    test_labels: Array
    tested: Array  # the test rows' positions among all rows


class Dataset(ABC):
    layout: Any
    labels: Labels
    rows: Any  # a RowSet
    moved: Array | slice = slice(None)  # where the base's features stand
    columns: int | None = None  # of a table

    def __init__(self, name: str, loading: Loading) -> None:
        self.name, self.loading = name, loading
        seed = loading.seed if loading.shuffle or loading.shared else None
        self.store = RowStore(loading.scratch, loading.memory, seed, loading.shared, loading.digested)
        self._hold_out = HoldOut(loading.settings.holdout, loading.seed)

    @property
    def count(self) -> int:
        return self.store.count

    def learner(self) -> Any:
        """The one that the settings ask for, on these rows."""
        return self.loading.settings.learner_for(self.columns, self.count, self.loading.seed)

    def require_in_memory(self, what: str) -> None:
        if not self.rows.in_memory:
            raise Refusal("needs_all_rows", what=what, size=f"{3 * self.store.bytes // 2**21 + 1}MB")

    @abstractmethod
    def _split(self, trained: Array, tested: Array) -> tuple[Any, Encoded, Encoded]:
        """A layout that is learned from the ``trained`` rows alone, and both sets of rows under it."""

    def fold(self, trained: Array, tested: Array) -> Fold:
        labels = self.rows.load(0).labels
        layout, train, test = self._split(trained, tested)
        return Fold(layout, train, labels[trained], test, labels[tested], np.flatnonzero(tested))

    def folds(self, count: int) -> Iterator[Fold]:
        numbers = fold_numbers(self.rows.load(0).labels, count, self.loading.seed)
        return (self.fold(numbers != n, numbers == n) for n in range(count))

    def describe(self, tally: Tally) -> None:  # noqa: B027
        """Look up the cells of the worst mistakes."""


def labels_of_file(
    counts: Counter, where: Place, as_text: bool, loading: Loading, first: str | None = None
) -> Labels:
    """The classes, from how often a file has each spelling. ``first`` may be a header's cell."""
    if not counts:
        raise Refusal("no_labelled_rows", file=where.file)
    if loading.base:
        found = loading.base.labels.grown(counts, where, loading.notes)
    else:
        found = Labels.learn(counts, where, loading.notes, as_text, loading.settings.match_case)
        if len(found.names) < 2:
            raise Refusal("one_class", place=where, name=found.names[0])
        if not as_text:
            sanity.check_labels(counts, len(found.names), where, first, loading.notes)
    return found.with_positive(loading.settings.positive)
