"""How a task (a kind of prediction problem) measures a model's results, and spots suspiciously good ones."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import pyarrow as pa

from rosenblatt.engine.losses import Loss
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place, Refusal
from rosenblatt.tasks.comparison import Contest, PairedComparison
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.giveaways import SampledColumns
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.targets import Labelled


class Residuals(NamedTuple):
    """The derivatives of each row's loss with respect to its scores, each as (rows, outputs)."""

    errors: Array  # minus the first derivative
    curvatures: Array  # the second derivative


class Surprises(NamedTuple):
    """The rows that a model got wrong, and how often the model itself expected to be wrong."""

    missed: Array  # True for each row that the model got wrong
    expected: Array  # each row's probability of a miss, according to the model


class GuessedPositive(NamedTuple):
    """Marks that a new model's positive class was chosen by default, and not named by the user."""

    is_relied_on: bool  # True if --cutoff, --increasing or --decreasing depends on which class it is


class Tally(ABC):
    """Running totals of how predictions compare with the true targets, added up one batch at a time."""

    rows = 0
    unseen = 0  # rows whose label the model cannot predict

    @abstractmethod
    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        """Return the true target of each labelled row. Unknown labels are reported in ``notes``."""

    @abstractmethod
    def spelling(self, target: float) -> str:
        """Return a true or predicted target as text for users: a class name, or a rounded amount."""

    @abstractmethod
    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None:
        """Add a batch of rows to the totals, given their true targets and the model's predictions."""

    @abstractmethod
    def summary(self, sample: ScoreSample) -> Facts:
        """Return all evaluation measures of the rows added so far, as ``evaluate --json`` prints them.

        Measures that need the rows ranked, such as AUC, are computed from ``sample``.
        """

    @abstractmethod
    def brief(self) -> Facts:
        """Return the few measures, with 95% intervals, that ``evaluate --by`` shows for a group of rows."""


class TaskScoring(ABC):
    """The part of the ``Task`` interface that compares a model's scores with the true targets.

    Its methods take ``scores`` as (rows, outputs), and ``truth`` as one target for each row.
    """

    measure: ClassVar[str]  # the key of the main measure in a summary, such as "accuracy"
    measures: ClassVar[str]  # the key of that measure's list of values, one for each fold

    @abstractmethod
    def tally(self) -> Tally:
        """Return an empty tally in which to add up a model's results on labelled rows."""

    @property
    @abstractmethod
    def loss(self) -> Loss:
        """The loss that a neuron or a network minimises for this task."""

    def losses(self, scores: Array, truth: Array) -> Array:
        """Return each row's loss, for choosing between candidate models on validation rows."""
        return self.loss.values(scores, truth)

    @abstractmethod
    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        """Return one or two measures that sum up a candidate model, such as accuracy and log loss.

        ``losses`` is what the method ``losses`` returned for these rows.
        """

    def residuals(self, scores: Array, truth: Array) -> Residuals:
        """Return the derivatives of each row's loss, which guide the choice of curves and column pairs."""
        derivatives = self.loss.evaluate(scores, truth)
        return Residuals(-derivatives.gradients, derivatives.curvatures)

    def noise(self, curvatures: Array) -> float:
        """Return the ratio of a neuron's loss to the negative log-likelihood.

        It is 1 for log loss, and the errors' variance for squared loss. ``residuals`` gives ``curvatures``.
        """
        return 1.0

    def plain_errors(self, truth: Array, scored: Scored) -> Array:
        """Return each row's error for the learning curve. By default, it is 1 for a wrong class, else 0."""
        return scored.predicted != truth

    @abstractmethod
    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return the size of each row's mistake, for listing the worst. A correct row gets NaN."""

    @abstractmethod
    def error_kinds(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return an integer for each row that groups mistakes by kind, such as "too high" or "A for B"."""

    @abstractmethod
    def surprises(self, truth: Array, verdicts: Verdicts) -> Surprises:
        """Return which rows the model got wrong, and the chance of a miss that it expected for each.

        Far more misses than expected suggest that new training rows are mislabelled.
        """

    def blunders(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return the true targets that are gross outliers: so far off that one alone could spoil a model.

        Only amounts can be, so by default the array is empty.
        """
        return truth[:0]

    @abstractmethod
    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        """Return how suspect each row's label is (higher is worse), and the columns for ``--suspects``."""

    def warn_of_giveaways(self, table: SampledColumns, targets: Array, notes: Notes) -> None:  # noqa: B027
        """Warn in ``notes`` of columns that predict the label so well that they may be a leak."""

    def warn_of_scores(self, scores: Facts, notes: Notes, positive: GuessedPositive | None) -> None:  # noqa: B027
        """Warn of weaknesses that the headline measure hides, such as a rare class that is mostly missed.

        ``scores`` is a tally's summary.
        """

    def comparison_with(self, old: Self) -> PairedComparison:
        """Return an empty row-by-row comparison with the model whose task is ``old``, for ``--against``."""
        raise Refusal("not_for_task", flag="--against")

    def contest(self) -> Contest:
        """Return the measures by which the ``compare`` command ranks learners on this task."""
        raise Refusal("not_for_task", flag="compare")
