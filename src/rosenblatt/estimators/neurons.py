"""The logistic and the linear neuron. docs/estimators.md describes every parameter."""

from dataclasses import dataclass
from typing import Literal, Self

from rosenblatt.engine.learner import Seed
from rosenblatt.engine.neurons.learners import LinearNeuronLearner, LogisticLearner, NeuronState
from rosenblatt.engine.rows import Array
from rosenblatt.estimators.base import ClassPredictor, HoldsLearner, Regressor
from rosenblatt.estimators.inputs import ArrayLike, Data


class Fits(HoldsLearner):
    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from X (an array, a sparse matrix or a frame) and y. A row of weight 0 is as if absent.

        If anything is refused, the model stays as it was.
        """
        with self._unchanged_on_failure():
            self._fit_model(*self._take(X, y, sample_weight, going_on=False), going_on=False)
        return self


class ProbableClassifier(Fits, ClassPredictor):
    """A classifier whose scores are log-odds."""

    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn one more batch. A class may first appear in any batch. A refused batch changes nothing."""
        return self._partial_fit(X, y, classes, sample_weight)

    def predict_proba(self, X: Data) -> Array:
        """Return each row's probabilities, with a column for each of ``classes_``."""
        model = self._fitted()
        probabilities = model.task.decide(self._scored(X, model)).probabilities
        assert probabilities is not None
        return probabilities


class OnlineRegressor(Fits, Regressor):
    def partial_fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn one more batch. A refused batch changes nothing."""
        return self._partial_fit(X, y, None, sample_weight)


@dataclass(eq=False, repr=False, kw_only=True)
class Neuron(HoldsLearner):
    alpha: float | Literal["auto"] = "auto"
    tol: float | Literal["auto"] = "auto"
    max_iter: int = 1000
    fit_intercept: bool = True
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def alpha_(self) -> float:
        """The penalty that was used: ``alpha``, or the one that was chosen."""
        state = self._fitted().state
        assert isinstance(state, NeuronState)
        return state.alpha


@dataclass(eq=False, repr=False, kw_only=True)
class LogisticNeuron(ProbableClassifier, Neuron):
    """Logistic regression, or softmax regression for more than two classes.

    It minimises the summed log loss plus alpha/2 times the squared weights, as scikit-learn's
    ``LogisticRegression(C=1/alpha)`` does. By default, alpha is chosen on rows set aside from X.

    >>> model = LogisticNeuron(alpha=1).fit([[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"])
    >>> model.predict_proba([[1]]).round(2)
    array([[0.27, 0.73]])
    """

    _learner_type = LogisticLearner
    class_weight: dict | str | None = None

    @property
    def coef_(self) -> Array:
        """The weights: (1, features) for two classes, else (classes, features)."""
        return self._fitted().explanation.linear_weights.weights

    @property
    def intercept_(self) -> Array:
        """The bias that goes with each row of ``coef_``."""
        return self._fitted().explanation.linear_weights.bias


@dataclass(eq=False, repr=False, kw_only=True)
class LinearNeuron(OnlineRegressor, Neuron):
    """Least squares with a penalty, as scikit-learn's ``Ridge(alpha)``. By default, alpha is chosen from X.

    >>> LinearNeuron(alpha=0).fit([[0], [1], [2]], [1.5, 3.5, 5.5]).predict([[3]]).round(2)
    array([7.5])
    """

    _learner_type = LinearNeuronLearner

    @property
    def coef_(self) -> Array:
        """The weight of each feature."""
        return self._fitted().explanation.linear_weights.weights[0]

    @property
    def intercept_(self) -> float:
        """The bias."""
        return float(self._fitted().explanation.linear_weights.bias[0])
