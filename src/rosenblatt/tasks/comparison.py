"""What a task provides for comparing models: two on the same rows, or many on the same folds."""

from abc import ABC, abstractmethod
from math import sqrt
from typing import ClassVar, NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.sample import Z_95, ScoreSample

EXAMPLES = 5


class RowAnswers(NamedTuple):
    """What one model made of some rows."""

    lines: Array
    truth: Array
    predicted: Array
    weights: Array


class PairedComparison(ABC):
    """Adds up a result for each row, whose mean is the ``measure``."""

    measure: str

    def __init__(self) -> None:
        self._sums = np.zeros(5)

    @abstractmethod
    def _results(self, answers: RowAnswers) -> Array: ...

    @abstractmethod
    def _note_changes(self, old: RowAnswers, new: RowAnswers) -> None: ...

    @abstractmethod
    def details(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts: ...

    def add(self, old: RowAnswers, new: RowAnswers) -> None:
        gains = self._results(new) - self._results(old)
        weights = new.weights
        self._sums += [(weights * part).sum() for part in (1, weights, gains, gains**2, self._results(old))]
        self._note_changes(old, new)

    def difference(self) -> Facts:
        """The interval is paired: it comes from each row's own difference, so shared luck cancels."""
        weight, squared_weight, *sums = self._sums.tolist()
        gain, squared_gain, old = (total / weight for total in sums)
        reach = Z_95 * sqrt(max(squared_gain - gain**2, 0) / max(weight**2 / squared_weight - 1, 1))
        interval = [gain - reach, gain + reach]
        return {
            "measure": self.measure,
            "old": old,
            "new": old + gain,
            "difference": gain,
            "interval": interval,
        }


class FoldAnswers(NamedTuple):
    """What one learner of ``compare`` made of a fold's tested rows."""

    predicted: Array
    scores: Array  # a column for each class, or the amounts
    probabilities: Array | None
    seconds: float


class Contest(ABC):
    """The measures by which ``compare`` ranks learners for a task."""

    measures: ClassVar[tuple[str, ...]]  # the first is the chief one

    @abstractmethod
    def scores(self, answers: FoldAnswers, truth: Array) -> tuple[Facts, Array]:
        """Return a value for each of the measures, and each row's error."""

    @abstractmethod
    def baseline(self, targets: Array, truth: Array) -> tuple[Facts, Array]:
        """Return the score of the best constant guess for ``targets``, and its error on each ``truth``."""
