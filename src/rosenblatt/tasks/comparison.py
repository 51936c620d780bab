"""What a task provides for comparing models: two on the same rows, or many on the same folds."""

from abc import ABC, abstractmethod
from math import sqrt
from typing import ClassVar, NamedTuple

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.sample import Z_95, ScoreSample

EXAMPLES = 5  # the most rows that are listed to illustrate a change


class RowAnswers(NamedTuple):
    """One model's predictions for a batch of rows, beside the true targets."""

    lines: Array  # each row's line in its file
    truth: Array
    predicted: Array
    weights: Array


class PairedComparison(ABC):
    """A row-by-row comparison of an old and a new model on the same rows, added up a batch at a time."""

    measure: str  # the name of the mean of the rows' results, such as "accuracy"

    def __init__(self) -> None:
        self._weight = 0.0
        self._squared_weight = 0.0
        # Weighted sums over the rows. A row's difference is the new model's result minus the old one's.
        self._old_result = 0.0
        self._difference = 0.0
        self._squared_difference = 0.0

    @abstractmethod
    def _results(self, answers: RowAnswers) -> Array:
        """Return one model's result for each row, such as its absolute error. The mean is the measure."""

    @abstractmethod
    def _note_changes(self, old: RowAnswers, new: RowAnswers) -> None:
        """Record the rows of a batch whose prediction changed, for ``details`` to report."""

    @abstractmethod
    def details(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts:
        """Return counts and examples of the changed predictions, and any measure that needs all scores.

        ``old`` and ``new`` hold the two models' scores for the same rows.
        """

    def add(self, old: RowAnswers, new: RowAnswers) -> None:
        """Add both models' predictions for one batch of rows to the comparison."""
        old_results = self._results(old)
        differences = self._results(new) - old_results
        weights = new.weights
        self._weight += float(weights.sum())
        self._squared_weight += float((weights * weights).sum())
        self._old_result += float((weights * old_results).sum())
        self._difference += float((weights * differences).sum())
        self._squared_difference += float((weights * differences**2).sum())
        self._note_changes(old, new)

    def difference(self) -> Facts:
        """Return the measure of both models, and their difference with its 95% interval.

        The interval is paired: it comes from each row's own difference, so luck that both share cancels.
        """
        old = self._old_result / self._weight
        difference = self._difference / self._weight
        variance = max(self._squared_difference / self._weight - difference**2, 0)
        effective_rows = self._weight**2 / self._squared_weight
        margin = Z_95 * sqrt(variance / max(effective_rows - 1, 1))
        return {
            "measure": self.measure,
            "old": old,
            "new": old + difference,
            "difference": difference,
            "interval": [difference - margin, difference + margin],
        }


class FoldAnswers(NamedTuple):
    """One learner's predictions for the test rows of one cross-validation fold of ``compare``."""

    predicted: Array
    scores: Array  # (rows, classes), or the predicted amounts
    probabilities: Array | None
    seconds: float  # the time that the learner took


class Contest(ABC):
    """The measures by which the ``compare`` command ranks learners on one task."""

    measures: ClassVar[tuple[str, ...]]  # the first is the main one

    @abstractmethod
    def scores(self, answers: FoldAnswers, truth: Array) -> tuple[Facts, Array]:
        """Return a learner's value for each of ``measures`` on one fold, and each test row's error."""

    @abstractmethod
    def baseline(self, targets: Array, truth: Array) -> tuple[Facts, Array]:
        """Return the main measure of the best constant guess for ``targets``, and its errors on ``truth``."""
