"""Training data, read once and encoded, whatever its size."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Progress, Refusal, silent
from rosenblatt.model.labels import Labels
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile
from rosenblatt.model.settings import Settings, Shape
from rosenblatt.training.data import sanity
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.splits import HoldOut, Split, Splitter
from rosenblatt.training.data.store import RowStore
from rosenblatt.training.scoring.metrics import Tally


@dataclass
class Loading:
    """How to load a dataset."""

    settings: Settings
    seed: int
    notes: Notes
    scratch: Scratch
    label: str | int | None = None
    weight: str | int | None = None  # these three name columns
    group: str | int | None = None
    time: str | int | None = None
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
    learner: Any
    train: Encoded
    labels: Array
    weights: Array | None
    test: Encoded
    test_labels: Array
    tested: Array  # the test rows' positions among all rows


class Dataset(ABC):
    layout: Any
    labels: Labels
    rows: Any  # a RowSet
    moved: Array | slice = slice(None)  # where the base's features stand
    shape: Shape | None = None  # of a table
    _held: Array | None = None  # unless they are chosen as they come
    tried: Sequence[Any] = ()  # the terms that were compared

    def __init__(self, name: str, loading: Loading) -> None:
        self.name, self.loading = name, loading
        self.splitter = Splitter(loading.seed)
        seed = loading.seed if loading.shuffle or loading.shared else None
        self.store = RowStore(loading.scratch, loading.memory, seed, loading.shared, loading.digested)

    @property
    def count(self) -> int:
        return self.store.count

    def learner(self) -> Any:
        """The one that the settings ask for, on these rows."""
        return self.loading.settings.learner_for(self.shape, self.count, self.loading.seed)

    def require_in_memory(self, what: str) -> None:
        if not self.rows.in_memory:
            raise Refusal("needs_all_rows", what=what, size=f"{3 * self.store.bytes // 2**21 + 1}MB")

    def hold_out(self) -> HoldOut:
        """It must be given all rows, in order."""
        return HoldOut(self.loading.settings.holdout, self.loading.seed, self._held)

    def _fold(
        self, layout: Any, shape: Shape | None, train: Encoded, test: Encoded, trained: Array, tested: Array
    ) -> Fold:
        labels, learner = (
            self.rows.load(0).labels,
            self.loading.settings.learner_for(shape, self.count, self.loading.seed),
        )
        weights = self.rows.load(0).weights
        weights = None if weights is None else weights[trained]
        return Fold(
            layout, learner, train, labels[trained], weights, test, labels[tested], np.flatnonzero(tested)
        )

    @abstractmethod
    def fold(self, trained: Array, tested: Array, wanted: str | None = None) -> Fold:
        """``wanted`` names other terms than those of the settings."""

    def splits(self, count: int) -> list[Split]:
        return self.splitter.folds(self.rows.load(0).labels, count)

    def cells_of(self, rows: Array) -> dict[str | None, pa.Array]:
        """These rows' columns by name, and under None where each stands."""
        return {None: pa.array(rows + 1)}

    def profile(self, model: Model) -> Profile | None:
        return None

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
