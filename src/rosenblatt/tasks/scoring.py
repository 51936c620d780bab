"""The third part of a task: how good some scores are, and whether they are too good to be true."""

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
    """Minus the first derivative of each row's loss by its scores, and the second derivative."""

    errors: Array  # (rows, outputs)
    curvatures: Array


class Surprises(NamedTuple):
    """For each row, whether the model missed it, and how likely the model itself thought that."""

    missed: Array
    expected: Array


class GuessedPositive(NamedTuple):
    """Says that a new model's positive class was not named by the user."""

    is_relied_on: bool  # by a cutoff or a direction, both of which speak of the positive class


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


class TaskScoring(ABC):
    """How a task compares scores with the truth."""

    measure: ClassVar[str]  # the name of its chief score
    measures: ClassVar[str]  # and of a list of those

    @abstractmethod
    def tally(self) -> Tally: ...

    @property
    @abstractmethod
    def loss(self) -> Loss:
        """The loss that a neuron or a network minimises for this task."""

    def losses(self, scores: Array, truth: Array) -> Array:
        """Return each row's loss, by which models are compared."""
        return self.loss.values(scores, truth)

    @abstractmethod
    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        """Return a score or two that sum up a model which was tried, given its rows' losses."""

    def residuals(self, scores: Array, truth: Array) -> Residuals:
        """Return the derivatives of each row's loss, from which curves and pairs are chosen."""
        derivatives = self.loss.evaluate(scores, truth)
        return Residuals(-derivatives.gradients, derivatives.curvatures)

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
    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        """Return how surprising each row's label is, and the columns that ``--suspects`` shows for it."""

    def warn_of_giveaways(self, table: SampledColumns, targets: Array, notes: Notes) -> None:  # noqa: B027
        """Warn of the columns that give the label away."""

    def warn_of_scores(self, scores: Facts, notes: Notes, positive: GuessedPositive | None) -> None:  # noqa: B027
        """Warn of what a model's headline score hides, such as a rare class that it mostly misses."""

    def comparison_with(self, old: Self) -> PairedComparison:
        """Return what adds up the differences from an older model's answers, for ``--against``."""
        raise Refusal("not_for_task", flag="--against")

    def contest(self) -> Contest:
        """Return the measures by which ``compare`` ranks learners."""
        raise Refusal("not_for_task", flag="compare")
