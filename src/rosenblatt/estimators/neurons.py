"""The logistic and the linear neuron, and the methods that the multilayer networks share with them."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal, Self

from rosenblatt.engine.blas import one_blas_thread
from rosenblatt.engine.learner import Seed
from rosenblatt.engine.neurons.learners import LinearNeuronLearner, LogisticLearner
from rosenblatt.engine.neurons.state import NeuronState
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import parameters
from rosenblatt.estimators.base import ClassPredictor, LearnerEstimator, Regressor
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.model.model import Model
from rosenblatt.options.declaring import lists_parameters, option
from rosenblatt.training.data.rows import RowSource


class LossMinimiser(LearnerEstimator):
    """An estimator that minimises a smooth loss: a neuron or a network. Its ``fit`` always starts anew."""

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn a new model from the rows. If the input is refused, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            Labels of any one type for a classifier, or numbers for a regressor.
        sample_weight : array-like of shape (rows,), optional
            Multiplies each row's loss. A row of weight 0 is as if absent.

        Returns
        -------
        self

        Examples
        --------
        >>> LinearNeuron(alpha=0).fit([[0], [1], [2]], [1, 3, 99], sample_weight=[1, 1, 0]).coef_.round(2)
        array([2.])
        """
        with self._unchanged_on_failure():
            model, rows = self._take(X, y, sample_weight, going_on=False)
            self._fit_model(model, rows, going_on=False)
        return self


class LogOddsClassifier(LossMinimiser, ClassPredictor):
    """A classifier whose scores are log-odds, so that it gives probabilities without a calibration."""

    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn one more batch, going on from the last state. A refused batch changes nothing.

        A neuron fits the batch while it holds its weights near the old ones. A network makes one pass.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            The labels. A class may first appear in any batch.
        classes : array-like, optional
            Classes to add now, even if no row has them yet.
        sample_weight : array-like of shape (rows,), optional
            Multiplies each row's loss. A row of weight 0 is as if absent.

        Returns
        -------
        self

        Examples
        --------
        >>> model = LogisticNeuron().partial_fit([[-1], [1]], ["low", "mid"])
        >>> model.partial_fit([[5]], ["top"]).classes_.tolist()
        ['low', 'mid', 'top']
        """
        return self._partial_fit(X, y, classes, sample_weight)

    def predict_proba(self, X: Data) -> Array:
        """Return each row's probability of each class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows, classes)
            The columns follow ``classes_``, and each row adds up to 1.

        Examples
        --------
        >>> LogisticNeuron().fit([[-1], [1]], ["no", "yes"]).predict_proba([[0]]).round(2)
        array([[0.5, 0.5]])
        """
        model = self._fitted()
        probabilities = model.task.decide(self._scored(X, model)).probabilities
        assert probabilities is not None
        return probabilities


class OnlineRegressor(LossMinimiser, Regressor):
    """A regressor that can also learn from a stream, one batch at a time."""

    def partial_fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn one more batch, going on from the last state. A refused batch changes nothing.

        A neuron fits the batch while it holds its weights near the old ones. A network makes one pass.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            The amounts.
        sample_weight : array-like of shape (rows,), optional
            Multiplies each row's loss. A row of weight 0 is as if absent.

        Returns
        -------
        self

        Examples
        --------
        >>> model = LinearNeuron(alpha=0).partial_fit([[0], [1]], [1, 3])
        >>> model.partial_fit([[2], [3]], [5, 7]).coef_.round(2)
        array([2.])
        """
        return self._partial_fit(X, y, None, sample_weight)


@dataclass(eq=False, repr=False, kw_only=True)
class Neuron(LearnerEstimator):
    """The parameters that the logistic and the linear neuron share."""

    alpha: float | Literal["auto"] = option(
        "auto",
        python='The strength of the penalty on the squared weights. "auto" chooses it on rows that are set '
        "aside, or with under 20 rows takes 1.",
    )
    tol: float | Literal["auto"] = option(
        "auto", python="The share of the loss below which a further gain is not sought."
    )
    max_iter: int = option(1000, python="The most steps of the solver. Each looks at all rows.")
    fit_intercept: bool = option(True, python=parameters.FIT_INTERCEPT)
    random_state: Seed = option(0, python="Seeds the choice of ``alpha``. Nothing else is random.")
    n_jobs: int | None = option(None, python=parameters.N_JOBS_UP_TO_FOUR)
    verbose: int = option(0, python=parameters.VERBOSE)

    @property
    def alpha_(self) -> float:
        """The strength of the penalty that was used: ``alpha``, or the value that "auto" chose."""
        state = self._fitted().state
        assert isinstance(state, NeuronState)
        return state.alpha


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class LogisticNeuron(LogOddsClassifier, Neuron):
    """Logistic regression, or softmax regression for more than two classes.

    It minimises the summed log loss plus alpha/2 times the squared weights, as scikit-learn's
    ``LogisticRegression(C=1/alpha)`` does.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights and the bias: one row of each for two classes, else one for each class.
    alpha_ : float
        The strength of the penalty that was used.
    n_iter_, stop_reason_ : int, str
        The number of the solver's steps, and "solved" or "unsolved".
    classes_ : ndarray
        The labels, sorted.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of features in training, and their names if X had any.

    Examples
    --------
    >>> model = LogisticNeuron(alpha=1).fit([[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"])
    >>> model.predict_proba([[1]]).round(2)
    array([[0.27, 0.73]])
    """

    _learner_type = LogisticLearner
    class_weight: dict | str | None = option(None, python=parameters.CLASS_WEIGHT)

    @property
    def coef_(self) -> Array:
        """The weights, of shape (1, features) for two classes, else (classes, features)."""
        return self._fitted().explanation.linear_weights.weights

    @property
    def intercept_(self) -> Array:
        """The bias that goes with each row of ``coef_``."""
        return self._fitted().explanation.linear_weights.bias


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class LinearNeuron(OnlineRegressor, Neuron):
    """Linear regression by least squares with a penalty, which gives the weights of scikit-learn's ``Ridge``.

    With ``link="log"`` it gives those of ``TweedieRegressor(power=1, alpha=alpha / rows)``.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (features,), float
        The weights and the bias.
    alpha_ : float
        The strength of the penalty that was used.
    n_iter_, stop_reason_ : int, str
        The number of the solver's steps, and "solved" or "unsolved".
    n_features_in_, feature_names_in_ : int, ndarray
        The number of features in training, and their names if X had any.

    Examples
    --------
    >>> LinearNeuron(alpha=0).fit([[0], [1], [2]], [1.5, 3.5, 5.5]).predict([[3]]).round(2)
    array([7.5])
    """

    _learner_type = LinearNeuronLearner
    link: str = option("identity", python=parameters.LINK)

    def _fit_model(self, model: Model, rows: RowSource, going_on: bool) -> None:
        # A fit's last bits depend on BLAS's threads, and the identity link keeps those of release 1.0.
        with one_blas_thread() if self.link == "log" else nullcontext():
            super()._fit_model(model, rows, going_on)

    @property
    def coef_(self) -> Array:
        """The weight of each feature."""
        return self._fitted().explanation.linear_weights.weights[0]

    @property
    def intercept_(self) -> float:
        """The bias, which is the score of a row of zeros."""
        return float(self._fitted().explanation.linear_weights.bias[0])
