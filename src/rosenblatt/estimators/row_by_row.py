"""The parameters that the perceptrons, Adaline and the passive-aggressive classifier have in common."""

from dataclasses import dataclass
from typing import Literal

from rosenblatt import rule
from rosenblatt.engine.learner import Seed
from rosenblatt.engine.scoring import Scored
from rosenblatt.estimators import inputs, parameters
from rosenblatt.estimators.base import ClassPredictor
from rosenblatt.estimators.inputs import Data
from rosenblatt.model.model import Model
from rosenblatt.options.declaring import option


@dataclass(eq=False, repr=False, kw_only=True)
class RowByRowClassifier(ClassPredictor):
    """A classifier that learns in epochs, each of which visits every row once."""

    max_iter: int = option(10, python=parameters.MAX_EPOCHS)
    fit_intercept: bool = option(True, python=parameters.FIT_INTERCEPT)
    shuffle: bool = option(True, python=parameters.SHUFFLE)
    random_state: Seed = option(0, python=parameters.RANDOM_STATE)
    class_weight: dict | str | None = option(None, python=parameters.CLASS_WEIGHT)
    early_stopping: bool = option(
        False,
        python="Set rows aside, stop when the accuracy on them no longer rises, and keep the best epoch.",
    )
    validation_fraction: float = option(0.1, python=parameters.VALIDATION_FRACTION)
    n_iter_no_change: int | Literal["auto"] = option(
        "auto", python=f'{parameters.N_ITER_NO_CHANGE} For early stopping, "auto" is 5.'
    )
    warm_start: bool = option(
        False, python="If true, ``fit`` runs ``max_iter`` more epochs from the last state."
    )
    n_jobs: int | None = option(
        None,
        python="The number of threads, or -1 for all cores. With two or more, ``fit`` shuffles ahead, and "
        "shares out classes that are trained against the rest. With None, large predictions use up to four. "
        "The result does not change.",
    )
    verbose: int = option(0, python=parameters.VERBOSE)

    @property
    def _tie_positive(self) -> bool:
        """True if a score of exactly 0 predicts the positive class."""
        return False

    def _scored(self, X: Data, model: Model) -> Scored:
        """Score X with the current ``tie`` and ``n_jobs``, so that a change to either needs no new fit."""
        rows = inputs.as_rows(self, X, reset=False)
        return model.score(rows, tie_positive=self._tie_positive, n_jobs=self.n_jobs)


@dataclass(eq=False, repr=False, kw_only=True)
class PerceptronBase(RowByRowClassifier):
    """A classifier that learns by the perceptron rule, and counts its updates."""

    eta0: float = option(1.0, python="The learning rate η.")
    update: rule.Update = option(
        "margin",
        python="For a row x with the label y (±1), the score s and the prediction ŷ: "
        '"margin" adds η·y·(x, 1) to the weights and the bias when y·s ≤ ``min_margin``, '
        'and "error" adds η·(y - ŷ)·(x, 1) when ŷ ≠ y.',
    )
    min_margin: float = option(
        0.0, python=f"{parameters.MIN_MARGIN} On rows of length 1, a value from 1 to 2 often helps."
    )
    tie: rule.Tie = option(
        "negative",
        python="The prediction for a score of 0. Of two labels, the later in sorted order is positive.",
    )
    multi_class: rule.MultiClass = option(
        "joint",
        python='With more than two classes, "joint" raises the true class and lowers the best other one, and '
        '"ovr" trains each class against the rest. Equal scores go to the first class.',
    )

    @property
    def _tie_positive(self) -> bool:
        return self.tie == "positive"

    @property
    def updates_(self) -> list[int]:
        """The number of updates in each epoch, or in each of the latest 10,000 calls to ``partial_fit``."""
        return list(self._fitted().state.history)
