"""The task of giving a row any number of labels. Each label has a score, a probability and a cutoff."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import Growth, State
from rosenblatt.formats import stored
from rosenblatt.messages import Facts, Refusal
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.presenter import Presenter
from rosenblatt.tasks.several_labels import reading, splitting
from rosenblatt.tasks.several_labels.calibration import LabelCalibration
from rosenblatt.tasks.several_labels.decision import GOALS
from rosenblatt.tasks.several_labels.names import LabelNames
from rosenblatt.tasks.several_labels.scoring import LabelScoring
from rosenblatt.tasks.targets import FileLabels, Targets
from rosenblatt.tasks.task import Task

_ALGORITHMS = ("perceptron", "averaged", "logistic", "multilayer")


@dataclass(frozen=True, eq=False)
class SeveralLabels(LabelScoring, Task):
    """The task of predicting which of some labels a row has: one, several or none."""

    name = "labels"
    estimator_kind = "classifier"
    neuron = "logistic"
    default_algorithm = "averaged"
    default_terms = "linear"
    presenter = Presenter("rosenblatt.presenters.several_labels")

    @classmethod
    def is_implied_by(cls, counts: Counter[str], heading: str) -> bool:
        return splitting.hold_several(counts)

    @classmethod
    def from_file(cls, labels: FileLabels) -> Targets:
        earlier = labels.earlier if isinstance(labels.earlier, cls) else None
        counts, cell_of_row = reading.distinct_cells(labels)
        names, labels_by_cell = reading.labels_in_file(labels, counts, earlier.labels if earlier else None)
        task = cls(names, earlier.sets) if earlier else cls(names)
        return Targets(task, task.numbered(labels_by_cell)[cell_of_row])

    @classmethod
    def check_learner(cls, learner: Learner, algorithm: str) -> None:
        if algorithm not in _ALGORITHMS:
            raise Refusal(cls.message("cannot_learn", algorithm=algorithm))
        unsuited = {
            "--balanced": learner.class_weight,
            "--penalty": learner.settings().get("penalty"),
            "early_stopping": learner.stops_by_error,
        }
        for flag, is_given in unsuited.items():
            if is_given:
                raise cls.refusal_of(flag)

    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple[Self, State]:
        """Return the task and the learned state, enlarged for the ``newer`` task's labels and ``width``.

        Until it is calibrated itself, a new label has the median of the others' calibrations and cutoffs.
        """
        if newer.outputs == self.outputs and width == state.shape[1]:
            return self, state
        position_of = {name: k for k, name in enumerate(self.labels.names)}
        is_old = np.array([name in position_of for name in newer.labels.names])
        sources = np.array([position_of.get(name, 0) for name in newer.labels.names])

        def widened(values: Array) -> Array:
            return np.where(is_old, values[sources], np.median(values))

        calibration = self.calibration
        if calibration:
            slopes = widened(calibration.slopes)
            calibration = replace(calibration, slopes=slopes, offsets=widened(calibration.offsets))
        cutoffs = None if self.cutoffs is None else widened(self.cutoffs)
        task = replace(self, labels=newer.labels, calibration=calibration, cutoffs=cutoffs)
        return task, state.grown(Growth(sources, is_old.astype(float), width, moved))

    def describe(self) -> Facts:
        names = self.labels.names
        return {
            "task": self.name,
            "labels": names,
            "probabilities": self.calibration is not None,
            "label_cutoffs": None if self.cutoffs is None else dict(zip(names, self.cutoffs.tolist())),
        }

    def pack(self) -> dict:
        return {
            "labels": stored.pack_strings(self.labels.names),
            "calibration": stored.pack(self.calibration) if self.calibration else None,
            "cutoffs": self.cutoffs,
            "goal": self.goal.kind,
            "level": self.goal.level,
        }

    @classmethod
    def unpack(cls, saved: dict) -> "SeveralLabels":
        types = {
            "labels": stored.STRINGS,
            "calibration": LabelCalibration | None,
            "cutoffs": Array | None,
            "goal": str,
            "level": float,
        }
        fields = stored.take(saved, types, "task")
        task = cls(
            LabelNames(fields["labels"]),
            calibration=fields["calibration"],
            cutoffs=fields["cutoffs"],
            goal=Goal(fields["goal"], fields["level"]),
        )
        stored.require(task.goal.kind in GOALS and 0 <= task.goal.level <= 1, "goal")
        stored.require(task.outputs > 1 and len(set(task.spellings)) == task.outputs, "labels")
        if task.calibration:
            stored.require(len(task.calibration.slopes) == task.outputs, "calibration")
        cutoffs = task.cutoffs
        if cutoffs is not None:
            stored.require(task.calibration and cutoffs.shape == (task.outputs,), "cutoffs")
            stored.require(cutoffs.dtype == float and ((cutoffs >= 0) & (cutoffs <= 1)).all(), "cutoffs")
        return task

    def fits(self, width: int, labels: list[str]) -> bool:
        return True
