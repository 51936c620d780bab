"""The targets of the classes task: each row's class, as its position among the sorted classes."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.engine import classes as numbering
from rosenblatt.engine.rows import Array
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.targets import TaskTargets


@dataclass(frozen=True, eq=False)
class ClassTargets(TaskTargets):
    """The part of ``Classes`` that converts between class names and class numbers."""

    has_classes = True
    labels: Labels

    @property
    def strata(self) -> int:
        return len(self.labels.names)

    @property
    def positive(self) -> int | None:
        """The number of the positive class, or None unless there are exactly two classes."""
        return None

    @property
    def output_names(self) -> list[str]:
        return self.labels.names

    @property
    def spellings(self) -> list[str]:
        return self.labels.names

    def texts_of(self, targets: Array) -> list[str]:
        return [self.labels.names[n] for n in targets]

    def targets_of(self, texts: list[str]) -> Array:
        return np.array(list(map(self.labels.find, texts)), np.int32)

    def targets_from(self, y: Array) -> Array:
        return numbering.class_numbers(y, self.labels.classes)

    def for_learners(self, targets: Array) -> Array:
        return numbering.engine_labels(targets, self.labels.classes)

    def check_fit(self, class_weight: object) -> None:
        numbering.check_fit_classes(self.labels.classes, class_weight)
