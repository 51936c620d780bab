"""Adaline, the adaptive linear neuron."""

from dataclasses import dataclass
from typing import Literal

from rosenblatt import rule
from rosenblatt.engine.learners.adaline import AdalineLearner
from rosenblatt.estimators import parameters
from rosenblatt.estimators.linear import OnlineClassifier
from rosenblatt.options.declaring import lists_parameters, option


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class Adaline(OnlineClassifier):
    """A classifier that fits labels of ±1 by least squares, with gradient descent (Widrow and Hoff, 1960).

    A step adds η·Σ(y - s)·(x, 1) to the weights and the bias, where the sum runs over a batch of rows x with
    labels y and scores s. Each class is trained against the rest. Scale the features first.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights and the bias: one row of each for two classes, else one for each class.
    cost_ : list of float
        Half the summed squared error of each epoch.
    n_iter_, stop_reason_ : int, str
        The number of epochs so far, and why training ended.
    classes_ : ndarray
        The labels, sorted.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of features in training, and their names if X had any.

    Examples
    --------
    >>> X, y = [[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"]
    >>> Adaline().fit(X, y).coef_.round(3)
    array([[0.6]])
    """

    _learner_type = AdalineLearner
    max_iter: int = option(50, python=parameters.MAX_EPOCHS)
    eta0: float | Literal["auto"] = option(
        "auto",
        python='The learning rate η. "auto" takes one that cannot diverge, '
        "and ``partial_fit`` lowers it as needed.",
    )
    batch_size: int | None = option(None, python=f"{parameters.BATCH_SIZE} None is all of them.")
    init: rule.Init = option("zeros", python=parameters.INIT)

    @property
    def cost_(self) -> list[float]:
        """Half the summed squared error of each epoch. A row's error is measured before its step."""
        return list(self._fitted().state.history)
