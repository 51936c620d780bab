"""The interface of a task. There are three tasks: two classes, many classes, and an amount."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.linear import Plane
from rosenblatt.engine.losses import Loss
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import State
from rosenblatt.engine.structure import Structure
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk
from rosenblatt.messages import Facts, Place, Refusal
from rosenblatt.tables.cells import Cells
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.sample import ScoreSample

if TYPE_CHECKING:
    from rosenblatt.formats.readers.libsvm import SparseChunk


class Labelled(NamedTuple):
    """The rows of a chunk that have a label."""

    chunk: "Chunk | SparseChunk"
    spellings: list[str]
    spelling_of: Array  # for each row, the position of its label among the spellings
    cells: Cells | None = None  # the labels' column, in a table


class Verdicts(NamedTuple):
    """A model's answers for some rows."""

    scores: Array  # (rows, outputs)
    predicted: Array
    probabilities: Array | None  # (rows, classes)
    widths: Array | None = None  # how large the error of each predicted amount is likely to be

    def of_rows(self, rows: Array) -> "Verdicts":
        probabilities, widths = (
            None if part is None else part[rows] for part in (self.probabilities, self.widths)
        )
        return Verdicts(self.scores[rows], self.predicted[rows], probabilities, widths)

    @property
    def confidences(self) -> Array:
        """The probability of each row's predicted class."""
        assert self.probabilities is not None
        return self.probabilities[np.arange(len(self.predicted)), self.predicted]


class Unit(NamedTuple):
    """The unit in which effects and reasons are shown."""

    name: str
    factor: float  # turns a score into that unit
    offset: float = 0.0  # is then added to a whole score, but not to a part of one


class Residuals(NamedTuple):
    """Minus the first derivative of each row's loss by its scores, and the second derivative."""

    errors: Array  # (rows, outputs)
    curvatures: Array


class Surprises(NamedTuple):
    """For each row, whether the model missed it, and how likely the model itself thought that."""

    missed: Array
    expected: Array


class Tally(ABC):
    """Exact counts of how predictions compare with the truth, over any number of rows."""

    rows = 0
    unseen = 0  # rows whose label the model cannot predict

    @abstractmethod
    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        """Return the targets that a file's labels stand for."""

    @abstractmethod
    def spelling(self, target: float) -> str:
        """Return a target or a prediction as users write it."""

    @abstractmethod
    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None: ...

    @abstractmethod
    def summary(self, sample: ScoreSample) -> Facts:
        """Return the scores. Those that need a ranking of the rows come from the sample."""

    @abstractmethod
    def brief(self) -> Facts:
        """Return the few scores by which groups of rows are compared, with their 95% intervals."""


class TrialScores(Protocol):
    """The scores of rows that a model was not trained on."""

    @property
    def held_out(self) -> ScoreSample: ...

    def cross_fitted(self) -> ScoreSample | None:
        """Return scores for the trial's own rows, by folds, or None if that is not possible."""

    def features(self, positions: Array) -> tuple[Rows, Structure] | None:
        """Return the features of the rows at these rising positions, or None if they are not at hand."""


@dataclass
class GivenScores:
    """Scores of rows that no model trained on, for a task to calibrate itself with."""

    held_out: ScoreSample

    def cross_fitted(self) -> None:
        return None

    def features(self, positions: Array) -> None:
        return None


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """What a model predicts, and how its scores turn into answers."""

    name: ClassVar[str]
    measure: ClassVar[str]  # the name of its chief score
    measures: ClassVar[str]  # and of a list of those

    @property
    @abstractmethod
    def loss(self) -> Loss:
        """The loss that a neuron or a network minimises for this task."""

    @property
    def outputs(self) -> int:
        """The number of scores that a row gets."""
        return 1

    @property
    def strata(self) -> int:
        """The number of groups of targets, within each of which rows are split evenly."""
        return 1

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that makes a learner's score speak for what the user looks for."""
        return 1

    @property
    @abstractmethod
    def unit(self) -> Unit: ...

    @property
    @abstractmethod
    def output_names(self) -> list[str]:
        """What each score speaks for, once it has the task's sign."""

    @property
    def spellings(self) -> list[str]:
        """The texts that a prediction can be. There are none if it is a number."""
        return []

    @abstractmethod
    def texts_of(self, targets: Array) -> list[str]:
        """Return targets as text, from which ``targets_of`` gives them back."""

    @abstractmethod
    def targets_of(self, texts: list[str]) -> Array: ...

    @abstractmethod
    def targets_from(self, y: Array) -> Array:
        """Return the targets for labels that a program gave, all of which the task knows."""

    def of_all(self, targets: Array) -> "Task":
        """Return the task for all of a stream's targets so far. This one is from its last batch."""
        return self

    def as_classes(self, targets: Array) -> Array:
        """Return targets as class numbers, for checks that count: an amount is low or high."""
        return targets

    def for_learners(self, targets: Array) -> Array:
        """Return targets as the engine takes them."""
        return targets

    def learned_by(self, learner: Learner) -> Self:
        """Return the task for a new model of this learner."""
        return self

    @abstractmethod
    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Task", State]:
        """Return the task and the state with room for the ``newer`` task's classes and for more features.

        ``moved`` says where the old features then stand. If nothing is new, the state is the same object.
        """

    @abstractmethod
    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        """Return what these scores predict, before any cutoff."""

    @abstractmethod
    def decide(self, scored: Scored) -> Verdicts: ...

    def with_widths(self, verdicts: Verdicts, weigh: Callable[[Plane], Array]) -> Verdicts:
        """Return the verdicts with the likely sizes of their errors, if those are known.

        ``weigh`` gives the same rows' scores under other weights.
        """
        return verdicts

    @abstractmethod
    def losses(self, scores: Array, truth: Array) -> Array:
        """Return each row's loss, by which models are compared."""

    @abstractmethod
    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        """Return a score or two that sum up a model which was tried, given its rows' losses."""

    @abstractmethod
    def residuals(self, scores: Array, truth: Array) -> Residuals: ...

    def noise(self, curvatures: Array) -> float:
        """Return a neuron's loss over minus the log-likelihood, given the curvatures of ``residuals``."""
        return 1.0

    def plain_errors(self, truth: Array, scored: Scored) -> Array:
        """Return each row's error in the measure that a learning curve shows: 1 for a wrong class."""
        return scored.predicted != truth

    @abstractmethod
    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return how badly each row was missed, and NaN for a row that was right."""

    @abstractmethod
    def error_kinds(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return a whole number for each row, which is equal for rows that were missed in the same way."""

    @abstractmethod
    def surprises(self, truth: Array, verdicts: Verdicts) -> Surprises: ...

    @abstractmethod
    def sort_keys(self, verdicts: Verdicts) -> Array:
        """Return the number by which ``predict --sort`` ranks each row, the highest first."""

    @abstractmethod
    def leanings(self, verdicts: Verdicts) -> Array:
        """Return 1 for a row whose answer a positive reason supports, and else -1."""

    def check_fit(self, class_weight: object) -> None:  # noqa: B027
        """Refuse labels or class weights from which ``fit`` cannot learn."""

    def check_goal(self, goal: Goal | None) -> None:  # noqa: B027
        """Refuse a goal for the cutoff that this task cannot have."""

    @property
    def standing_goal(self) -> Goal | None:
        """The goal that keeps the task's cutoff as it is, if it has one."""
        return None

    def without_cutoff(self) -> Self:
        return self

    def needs_trial(self, goal: Goal | None) -> bool:
        """True if the final model has something to learn from a trial fit."""
        return True

    @abstractmethod
    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        """Return a copy that has learned from a trial how far its scores can be trusted."""

    def calibrated_on_folds(self, folds: TrialScores, notes: Notes) -> Self | None:
        """Return a calibrated copy if scores from folds are as good for that as a trial's, else None."""
        return None

    @property
    @abstractmethod
    def is_calibrated(self) -> bool: ...

    @property
    @abstractmethod
    def calibration_rows(self) -> int:
        """The number of rows on which the probabilities, the cutoff or the ranges were measured."""

    def is_varied(self, targets: Array) -> bool:
        """True if rows with these targets are varied enough to calibrate on."""
        return True

    @abstractmethod
    def uncalibrated(self) -> Self: ...

    @abstractmethod
    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        """Return the task for the final model. This one may hold the calibration of an earlier model."""

    def with_cutoff(self, cutoff: float | None) -> Self:
        """Return a copy of the task with this cutoff. If the cutoff is None, return the task itself."""
        if cutoff is not None:
            raise Refusal("cutoff_of_many", classes=self.strata)
        return self

    def note_decision(self, notes: Notes) -> None:  # noqa: B027
        """Say how predictions are decided, if the score's sign does not decide them."""

    @abstractmethod
    def tally(self) -> Tally: ...

    @abstractmethod
    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        """Return the columns that ``predict`` adds to the rows."""

    @abstractmethod
    def probability_columns(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        """Return the columns that ``predict --all-probabilities`` adds."""

    @abstractmethod
    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        """Return how surprising each row's label is, and the columns that ``--suspects`` shows for it."""

    @abstractmethod
    def describe(self) -> Facts: ...

    @abstractmethod
    def pack(self) -> dict:
        """Return the task's fields in a model file."""

    @abstractmethod
    def fits(self, width: int, labels: list[str]) -> bool:
        """True if a saved task suits a model of so many features that keeps rows with these labels."""
