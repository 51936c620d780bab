"""The kernel perceptron."""

from dataclasses import dataclass, field
from typing import Any, Self, cast

from rosenblatt import rule
from rosenblatt.engine.learners.dual import BUDGET, KernelLearner
from rosenblatt.engine.learners.support import SupportState
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import parameters
from rosenblatt.estimators.base import warn_of
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.margins import margins_of
from rosenblatt.estimators.row_by_row import PerceptronBase
from rosenblatt.messages import Message
from rosenblatt.options.declaring import described, lists_parameters, option


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class KernelPerceptron(PerceptronBase):
    """A perceptron whose score is a weighted sum of similarities to the training rows that it got wrong.

    It learns curved boundaries, and needs scaled features. It has no weights for the features, so it cannot
    explain a score, be exported or train on Dask. Its time grows with rows × support vectors, and its memory
    with support vectors × features.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    support_vectors_ : ndarray or sparse matrix of shape (support vectors, features)
        The distinct rows that caused an update.
    dual_coef_, intercept_ : ndarray
        The coefficients and the bias: one row of each for two classes, else one for each class.
    gamma_ : float
        The number that ``gamma`` stands for.
    updates_ : list of int
        The number of updates in each epoch.
    n_iter_, stop_reason_ : int, str
        The number of epochs so far, and why training ended.
    classes_ : ndarray
        The labels, sorted.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of features in training, and their names if X had any.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> KernelPerceptron().fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    _learner_type = KernelLearner
    kernel: rule.KernelName = field(
        default="rbf",
        kw_only=False,
        metadata=described(
            'The similarity K of two rows x and z: "rbf" is exp(-γ·‖x - z‖²), '
            '"poly" is (γ·x·z + coef0)^degree, and "linear" is x·z.'
        ),
    )
    gamma: float | str = option(
        "scale",
        python='The kernel\'s γ. "scale" is 1 / (features × the variance of X), '
        'from the first batch or block. "auto" is 1 / features.',
    )
    degree: int = option(3, python='The power of the "poly" kernel.')
    coef0: float = option(1, python='The constant of the "poly" kernel.')
    min_margin: float = option(
        1, python=f'{parameters.MIN_MARGIN} For "poly", it is in units of the mean K(x, x).'
    )
    max_iter: int = option(5, python=parameters.MAX_EPOCHS)
    budget: int | None = option(
        BUDGET,
        python="The most support vectors, or None for no limit. Once they are used up, there is a warning, "
        "and each update goes to the nearest one.",
    )
    fit_intercept: bool | str = option(  # type: ignore[assignment]
        "auto",
        python=f'{parameters.FIT_INTERCEPT} "auto" gives one only to the linear kernel, '
        "since a bias makes the others less accurate.",
    )
    n_jobs: int | None = option(None, python=parameters.N_JOBS_UP_TO_FOUR)

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the support vectors from labelled rows. If the input is refused, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            The labels, of any one type.
        sample_weight : array-like of shape (rows,), optional
            Scales each row's step. A row of weight 0 is as if absent.

        Returns
        -------
        self

        Examples
        --------
        >>> len(KernelPerceptron().fit([[-1], [0], [1]], ["out", "in", "out"]).support_vectors_)
        3
        """
        going_on = bool(self.warm_start) and self.__sklearn_is_fitted__()
        with self._unchanged_on_failure():
            model, rows = self._take(X, y, sample_weight, going_on)
            self._fit_model(model, rows, going_on)
        return self

    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Make one pass over the rows in the order given, going on from the last state.

        The first batch settles ``gamma_``. If a batch is refused, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            The labels. A class may first appear in any batch.
        classes : array-like, optional
            Classes to add now, even if no row has them yet.
        sample_weight : array-like of shape (rows,), optional
            Scales each row's step. A row of weight 0 is as if absent.

        Returns
        -------
        self

        Examples
        --------
        >>> model = KernelPerceptron().partial_fit([[-1], [1]], ["no", "yes"])
        >>> model.partial_fit([[3]], ["no"]).gamma_
        1.0
        """
        vectors_before = self._support_state.size if self.__sklearn_is_fitted__() else 0
        self._partial_fit(X, y, classes, sample_weight)
        if self._support_state.size > vectors_before:  # so only the batch that uses up the budget warns
            warn_of(self._model.learner.advice(self._model.state, None))
        return self

    @property
    def _support_state(self) -> SupportState:
        """The fitted state, which holds the support vectors and their coefficients."""
        return cast(SupportState, self._fitted().state)

    def margins(self, X: Data, y: ArrayLike) -> Array:
        """Return each row's margin, which is above 0 if the row is on the right side of the boundary.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            The true labels, each one of ``classes_``.

        Returns
        -------
        ndarray of shape (rows,)
            The label (±1) times the score, or with more than two classes the true score less the best other.

        Examples
        --------
        >>> X, y = [[-1], [0], [1]], ["out", "in", "out"]
        >>> KernelPerceptron().fit(X, y).margins(X, y) > 0
        array([ True,  True,  True])
        """
        return margins_of(self, X, y, geometric=False)

    @property
    def support_vectors_(self) -> Any:
        """The distinct rows that caused an update. They are sparse only if the input was sparse and wide."""
        return self._support_state.support.matrix.copy()

    @property
    def dual_coef_(self) -> Array:
        """Each support vector's signed coefficient in the score, averaged over all steps of training.

        The shape is (1, support vectors) for two classes, else (classes, support vectors).
        """
        coefficients, _ = self._support_state.mean()
        return coefficients.T

    @property
    def intercept_(self) -> Array:
        """The bias that goes with each row of ``dual_coef_``."""
        _, bias = self._support_state.mean()
        return bias

    @property
    def gamma_(self) -> float:
        """The kernel's γ as a number, also if the parameter ``gamma`` is "scale" or "auto"."""
        return self._support_state.gamma

    @property
    def coef_(self) -> Array:
        """Raises ``AttributeError``, since a kernel perceptron has ``dual_coef_`` in place of weights."""
        raise AttributeError(str(Message("no_weights", algorithm="KernelPerceptron")))
