"""The passive-aggressive classifier."""

from dataclasses import dataclass
from typing import Literal

from rosenblatt import rule
from rosenblatt.engine.learners.passive_aggressive import PassiveAggressiveLearner
from rosenblatt.estimators import parameters
from rosenblatt.estimators.linear import OnlineClassifier
from rosenblatt.options.declaring import lists_parameters, option


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class PassiveAggressiveClassifier(OnlineClassifier):
    """A linear classifier whose steps just give each row a margin of 1 (Crammer et al., 2006).

    It suits streams, and code written for scikit-learn's class of this name. Each class is trained against
    the rest.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights and the bias: one row of each for two classes, else one for each class.
    cost_ : list of float
        The summed hinge loss of each epoch.
    n_iter_, stop_reason_ : int, str
        The number of epochs so far, and why training ended.
    classes_ : ndarray
        The labels, sorted.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of features in training, and their names if X had any.

    Examples
    --------
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> PassiveAggressiveClassifier(fit_intercept=False).partial_fit(X, y).coef_.round(9)
    array([[0.1, 0.7]])
    """

    _learner_type = PassiveAggressiveLearner
    C: float = option(1.0, python="The longest step. A smaller value is more robust to noise.")
    loss: rule.Hinge = option(
        "hinge",
        python='"hinge" cuts a step off at ``C`` (PA-I). "squared_hinge" damps it (PA-II).',
    )
    average: bool | int = option(
        False, python="True predicts with the mean of the weights. A number starts that mean at this row."
    )
    max_iter: int = option(1000, python=parameters.MAX_EPOCHS)
    tol: float | None = option(
        0.001,
        python="Training stalls when the mean loss has not fallen by this much "
        "for ``n_iter_no_change`` epochs, as in scikit-learn. With None, training never stalls.",
    )
    init: rule.Init = option("zeros", python=parameters.INIT)
    n_iter_no_change: int | Literal["auto"] = option(5, python=parameters.N_ITER_NO_CHANGE)

    @property
    def cost_(self) -> list[float]:
        """Each epoch's hinge loss, summed over the rows and, with many classes, averaged over those."""
        return list(self._fitted().state.history)
