"""How a task (a kind of prediction problem) turns scores into predictions, probabilities and intervals.

A "range" is a prediction interval. A prediction is marked "sure" if its probability reaches a threshold
above which it can be used unchecked.

Probabilities, cutoffs and ranges are calibrated in a trial fit: a model is trained without some held-out
rows, and its scores on those rows show how far it can be trusted.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.structure import Structure
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Refusal
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.sample import ScoreSample


class Verdicts(NamedTuple):
    """A model's output for a batch of rows: scores, predictions, and how certain those are."""

    scores: Array  # (rows, outputs)
    predicted: Array  # each row's class number or amount. For several labels, a mask of (rows, labels)
    probabilities: Array | None  # (rows, classes)
    widths: Array | None = None  # how large the error of each predicted amount is likely to be
    sure: Array | None = None  # True for each prediction that is marked as sure, if the task marks any
    baseline: Array | None = None  # each dated row's amount in the last cycle, which the score is set against

    @classmethod
    def joined(cls, parts: "list[Verdicts]") -> "Verdicts":
        """Return the rows of all ``parts`` concatenated. A field that any part lacks is None."""
        fields: list = [
            None if any(array is None for array in arrays) else np.concatenate(arrays)
            for arrays in zip(*parts)
        ]
        return cls(*fields)

    def of_rows(self, rows: Array) -> "Verdicts":
        """Return the verdicts of only the rows that an index array or a mask selects."""
        fields: list = [None if array is None else array[rows] for array in self]
        return Verdicts(*fields)

    @property
    def strengths(self) -> Array:
        """How strongly the model favours each class or label: the probabilities, or else the raw scores."""
        return self.scores if self.probabilities is None else self.probabilities

    @property
    def gives_several(self) -> bool:
        """Whether a row may get several labels, so that ``predicted`` is a mask."""
        return self.predicted.ndim == 2

    def given_labels(self) -> tuple[Array, Array]:
        """Return the predicted labels of a multi-label model as two parallel arrays: rows and label numbers.

        They are sorted by row, and within a row the likeliest label is first.
        """
        rows, labels = np.nonzero(self.predicted)
        order = np.lexsort((-self.strengths[rows, labels], rows))
        return rows[order], labels[order]

    @property
    def confidences(self) -> Array:
        """The probability of each row's predicted class."""
        assert self.probabilities is not None
        return self.probabilities[np.arange(len(self.predicted)), self.predicted]


class Unit(NamedTuple):
    """The unit in which users see a column's effect on the score, such as log-odds."""

    name: str
    factor: float  # turns a score into that unit
    offset: float = 0.0  # is then added to a row's total score, but not to one column's effect
    # Each output's own factor and offset, if they differ. ``factor`` is then their mean, for overviews.
    own: tuple[Array, Array] | None = None

    def by_output(self, outputs: int) -> tuple[Array, Array]:
        """Return the factor and the offset of each of a model's ``outputs`` scores."""
        return self.own or (np.full(outputs, self.factor), np.full(outputs, self.offset))

    @property
    def is_factor(self) -> bool:
        """Whether an effect is the logarithm of a factor, and is shown as that factor, such as "× 1.3"."""
        return self.name == "factor"


class TrialScores(Protocol):
    """The data on which a task is calibrated: scores of rows that the model was not trained on."""

    @property
    def held_out(self) -> ScoreSample:
        """The scores and true targets of the held-out rows, which were set aside before training."""

    def cross_fitted(self) -> ScoreSample | None:
        """Return cross-validated scores for the trial fit's training rows, or None if there can be none."""

    def features(self, positions: Array) -> tuple[Rows, Structure] | None:
        """Return the features of the rows at ascending ``positions``, or None if they are not available."""


@dataclass
class GivenScores:
    """``TrialScores`` that consist of ready-made held-out scores, with no features or cross-validation."""

    held_out: ScoreSample

    def cross_fitted(self) -> None:
        return None

    def features(self, positions: Array) -> None:
        return None


class TaskDecision(ABC):
    """The part of the ``Task`` interface that turns scores into predictions.

    The defaults suit a task that has no cutoff and needs no calibration.
    """

    name: ClassVar[str]

    @classmethod
    def message(cls, topic: str, **values: object) -> Message:
        """Return the task's variant of a message, whose key is the topic followed by the task's name.

        For example, the topic "not_for" gives the message ``not_for_amount``.
        """
        return Message(f"{topic}_{cls.name}", **values)

    @classmethod
    def refusal_of(cls, flag: str) -> Refusal:
        """Return the error to raise for a command-line flag that does not apply to this task."""
        return Refusal(cls.message("not_for", flag=flag))

    @property
    @abstractmethod
    def unit(self) -> Unit:
        """The unit in which users see what a column adds to the score."""

    @classmethod  # noqa: B027
    def check_learner(cls, learner: Learner, algorithm: str) -> None:
        """Refuse a learner, named ``algorithm``, or a setting of it, that cannot learn this task."""

    def suited(self, learner: Learner, rows: int) -> Learner:
        """Return the learner with any "auto" setting fixed for which this task has a default of its own.

        ``rows`` is the number of training rows. Most tasks return the learner unchanged.
        """
        return learner

    def learned_by(self, learner: Learner) -> Self:
        """Return the task as it starts out in a new model that ``learner`` will train.

        For example, a logistic neuron has probabilities from the start, with no calibration.
        """
        return self

    def trained_with(self, class_weights: Array | None) -> Self:
        """Return a copy whose probabilities are corrected for the class weights that training used."""
        return self

    @abstractmethod
    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        """Return each row's predicted target, ignoring any cutoff, for scores of shape (rows, outputs).

        With two classes, ``tie_positive`` says that a score of exactly 0 predicts class 1.
        """

    def decide(self, scored: Scored) -> Verdicts:
        """Return the final predictions for scored rows, applying any calibration and cutoff."""
        return Verdicts(scored.scores, self.predicted(scored.scores, False), None)

    def marked(self, verdicts: Verdicts) -> Verdicts:
        """Return the verdicts with a mask, ``sure``, of the confident rows, if the task has a threshold."""
        return verdicts

    def with_widths(self, verdicts: Verdicts, weigh: Callable[[LinearWeights], Array]) -> Verdicts:
        """Return the verdicts with each row's likely size of error, if the task has learned to estimate it.

        ``weigh`` is a function that scores the verdicts' rows with any linear weights that it is given.
        """
        return verdicts

    @abstractmethod
    def sort_keys(self, verdicts: Verdicts) -> Array:
        """Return the number by which ``predict --sort`` ranks each row, the highest first."""

    @abstractmethod
    def leanings(self, verdicts: Verdicts) -> Array:
        """Return the direction of each row's prediction, as 1 or -1, for ``predict --against-only``.

        It is 1 if a positive contribution to the score pushes the row toward its prediction.
        """

    @abstractmethod
    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        """Return the columns that ``predict`` adds, by name. ``top`` is the number of classes to list."""

    def probability_columns(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        """Return the columns that ``predict --all-probabilities`` adds."""
        raise self.refusal_of("--all-probabilities")

    def check_goal(self, goal: Goal | None) -> None:
        """Raise a ``Refusal`` if the ``--cutoff`` goal does not apply to this task."""
        if goal:
            raise self.refusal_of("--cutoff")

    @property
    def standing_goal(self) -> Goal | None:
        """A fixed goal that reproduces the task's current cutoff, or None if the task has no cutoff."""
        return None

    @property
    def shown_cutoff(self) -> float | None:
        """The probability from which the positive class is predicted, or None if the likelier class wins."""
        return None

    def with_cutoff(self, cutoff: float | None) -> Self:
        """Return a copy that predicts the positive class from this probability up. None changes nothing."""
        if cutoff is not None:
            raise self.refusal_of("--cutoff")
        return self

    def with_coverage(self, coverage: float | None) -> Self:
        """Return a copy whose intervals should hold this share of the true amounts. None changes nothing."""
        if coverage is not None:
            raise Refusal("only_for_amount", flag="--coverage")
        return self

    def without_cutoff(self) -> Self:
        """Return a copy with no probability cutoff, and no threshold for marking predictions as sure."""
        return self

    def note_decision(self, notes: Notes) -> None:  # noqa: B027
        """Add a note for the user if a cutoff, and not the sign of the score, decides the predictions."""

    def flagging(self, share: float, sample: ScoreSample, notes: Notes) -> Self:
        """Return a copy whose cutoff predicts the positive class for ``share`` of the sample's rows.

        A task that cannot have a cutoff returns itself.
        """
        return self

    def needs_trial(self, goal: Goal | None) -> bool:
        """Return whether a trial fit with held-out rows is needed, to calibrate or to choose a cutoff."""
        return True

    def scores_depend_on_calibration(self, goal: Goal | None) -> bool:
        """Return whether ``calibrated`` fits anything that a trial's printed scores depend on."""
        return False

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        """Return a copy with probabilities or ranges fitted to held-out scores, and a cutoff for ``goal``."""
        return self

    def calibrated_ahead(self, trial: TrialScores, distances: Array, goal: Goal | None, notes: Notes) -> Self:
        """Return a copy that is calibrated on a backtest: forecasts of later rows by models of earlier ones.

        The trial's rows are in the order of the file. ``distances`` says how far ahead each was forecast,
        where 1 is the furthest.
        """
        return self.calibrated(trial, goal, notes)

    def widening(self, distances: Array) -> Self:
        """Return a copy whose prediction intervals widen further ahead, as the backtest's errors did.

        ``distances`` has, for each feature, how far past the training data the time that it stands for lies.
        """
        return self

    def calibrated_on_folds(self, folds: TrialScores, notes: Notes) -> Self | None:
        """Return a copy that is calibrated on cross-validated scores, which saves a trial fit that work.

        Return None if the task must be calibrated on a trial fit's held-out rows instead.
        """
        return None

    @property
    def is_calibrated(self) -> bool:
        """Whether the task can give probabilities (for classes) or prediction intervals (for an amount)."""
        return False

    @property
    def calibration_rows(self) -> int:
        """The number of rows on which the probabilities, the cutoff or the ranges were measured."""
        return 0

    def is_varied(self, targets: Array) -> bool:
        """Return whether a stream's recent targets are varied enough to calibrate on."""
        return True

    def uncalibrated(self) -> Self:
        """Return a copy without the probabilities, cutoff or ranges that were fitted to held-out rows."""
        return self

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        """Return the task for the final model, given the task ``tried`` that the trial fit calibrated.

        If training continues from an earlier model, ``self`` holds that model's calibration, which may be
        kept if the trial had too few rows.
        """
        return self

    def warn_of_lag(self, sample: ScoreSample, notes: Notes) -> None:  # noqa: B027
        """Warn if the probabilities that a stream's latest rows were given are far from the true rate."""
