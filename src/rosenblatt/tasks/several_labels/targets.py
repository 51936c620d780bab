"""The targets of the labels task: each row's set of labels, as the number of that set."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from rosenblatt.engine.locks import Lock
from rosenblatt.engine.rows import Array
from rosenblatt.tasks.several_labels.names import LabelNames
from rosenblatt.tasks.several_labels.splitting import labels_in
from rosenblatt.tasks.targets import TaskTargets


class LabelSets:
    """Numbers the distinct sets of labels that rows have, so that one number stands for a row's labels.

    A set keeps its number, and new sets are added as files are read. No model file stores the numbers. They
    are floats, like amounts, since they are too many and too rare to count or split rows by.
    """

    def __init__(self) -> None:
        self._sets: list[frozenset[str]] = []
        self._number_of: dict[frozenset[str], int] = {}
        self._lock = Lock()

    def numbers(self, sets: Iterable[Iterable[str]]) -> Array:
        """Return the number of each set of label names."""
        numbers = []
        with self._lock:
            for labels in map(frozenset, sets):
                if labels not in self._number_of:
                    self._number_of[labels] = len(self._sets)
                    self._sets.append(labels)
                numbers.append(self._number_of[labels])
        return np.array(numbers, float)

    def __getitem__(self, number: float) -> frozenset[str]:
        return self._sets[int(number)]


@dataclass(frozen=True, eq=False)
class SetTargets(TaskTargets):
    """The part of ``SeveralLabels`` that converts between cells, numbered sets and indicator matrices."""

    takes_several = True
    labels: LabelNames
    sets: LabelSets = field(default_factory=LabelSets)

    @property
    def outputs(self) -> int:
        return len(self.labels.names)

    @property
    def output_names(self) -> list[str]:
        return self.labels.names

    @property
    def spellings(self) -> list[str]:
        return self.labels.names

    def numbered(self, lists: Iterable[list[str]]) -> Array:
        """Return the target for each list of labels. Another spelling of a known label is that label."""

        def name_of(label: str) -> str:
            position = self.labels.find(label)
            return self.labels.names[position] if position >= 0 else label

        return self.sets.numbers(map(name_of, labels) for labels in lists)

    def texts_of(self, targets: Array) -> list[str]:
        return [json.dumps(sorted(self.sets[target])) for target in targets]

    def targets_of(self, texts: list[str]) -> Array:
        return self.numbered(labels_in(text, self.labels) for text in texts)

    def targets_from(self, y: Array) -> Array:
        """Return the target for each row of an indicator matrix, whose columns are the task's labels."""
        names = np.array(self.labels.names, object)
        return self.sets.numbers(names[row] for row in y.astype(bool))

    def indicators(self, targets: Array) -> Array:
        """Return whether each row has each of the task's labels, as (rows, labels). A matrix stays one."""
        if targets.ndim == 2:
            return targets.astype(bool)
        distinct, set_of_row = np.unique(targets, return_inverse=True)
        position_of = {name: k for k, name in enumerate(self.labels.names)}
        by_set = np.zeros((len(distinct), self.outputs), bool)
        for n, target in enumerate(distinct.tolist()):
            for name in self.sets[target]:
                if name in position_of:
                    by_set[n, position_of[name]] = True
        return by_set[set_of_row]

    def unknown_labels(self, targets: Array, weights: Array) -> Counter[str]:
        """Return the total weight of the rows that have each label which the task lacks."""
        distinct, set_of_row = np.unique(targets, return_inverse=True)
        known = set(self.labels.names)
        totals: Counter[str] = Counter()
        for target, weight in zip(distinct.tolist(), np.bincount(set_of_row, weights).tolist()):
            totals.update(dict.fromkeys(self.sets[target] - known, weight))
        return totals

    def for_learners(self, targets: Array) -> Array:
        return self.indicators(targets)

    def as_classes(self, targets: Array) -> Array:
        """Return 1 for each row that has the label which divides the rows most evenly, and else 0."""
        has_label = self.indicators(targets)
        most_even = np.abs(has_label.mean(axis=0) - 0.5).argmin()
        return has_label[:, most_even].astype(np.int32)
