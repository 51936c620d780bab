"""The plain, averaged and pocket perceptrons."""

from dataclasses import dataclass

from rosenblatt import rule
from rosenblatt.engine.learners.averaged import AveragedLearner
from rosenblatt.engine.learners.plain import PlainLearner
from rosenblatt.engine.learners.pocket import PocketLearner
from rosenblatt.estimators import parameters
from rosenblatt.estimators.linear import LinearClassifier, OnlineClassifier
from rosenblatt.estimators.row_by_row import PerceptronBase
from rosenblatt.options.declaring import lists_parameters, option


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class Perceptron(PerceptronBase, OnlineClassifier):
    """Rosenblatt's perceptron, which predicts with its last weights.

    Given enough epochs, it separates any classes that a hyperplane can separate. On noisy data,
    ``AveragedPerceptron`` is more accurate.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights and the bias: one row of each for two classes, else one for each class.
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
    >>> model = Perceptron(shuffle=False).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.coef_, model.intercept_, model.stop_reason_
    (array([[3., 2.]]), array([-4.]), 'converged')
    """

    _learner_type = PlainLearner
    init: rule.Init = option("zeros", python=parameters.INIT)
    max_iter: int = option(1000, python=parameters.MAX_EPOCHS)
    tol: float | None = option(
        0.02,
        python="Training stalls when the updates in an epoch have not fallen by this share for "
        '``n_iter_no_change`` epochs. For stalling, "auto" is as many epochs as visit 100,000 rows '
        "(1,000,000 once under 5% of the rows update), and at least 5. With None, training never stalls.",
    )
    penalty: rule.Penalty | None = option(
        None, python="Shrink the weights at each step, as in scikit-learn. Not offered on Dask."
    )
    alpha: float = option(0.0001, python="The strength of the penalty.")
    l1_ratio: float = option(0.15, python='The share of L1 in the "elasticnet" penalty.')


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class AveragedPerceptron(PerceptronBase, OnlineClassifier):
    """A perceptron that predicts with the mean of its weights over all steps (Freund and Schapire, 1999).

    The mean settles even if the classes overlap, so this is the perceptron to use on real data.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights and the bias: one row of each for two classes, else one for each class.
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
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> model = AveragedPerceptron(max_iter=2, shuffle=False).fit(X, y)
    >>> model.coef_, model.intercept_
    (array([[0.75 , 0.375]]), array([-1.125]))
    """

    _learner_type = AveragedLearner
    init: rule.Init = option("zeros", python=parameters.INIT)
    half_life: float | None = option(
        None,
        python="The number of rows after which a step counts half as much in the mean. "
        "Use it on streams that drift. Not offered on Dask.",
    )


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class PocketPerceptron(PerceptronBase, LinearClassifier):
    """A perceptron that keeps the weights that had the best training accuracy (Gallant, 1990).

    It suits small, noisy data. Up to 2,000 rows it scores all the weights that it visits, and above that,
    eight in each epoch. It has no ``partial_fit``.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights and the bias: one row of each for two classes, else one for each class.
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
    >>> X, y = [[0], [1], [2], [3], [4]], [0, 0, 1, 0, 1]
    >>> PocketPerceptron().fit(X, y).score(X, y)
    0.8
    """

    _learner_type = PocketLearner
    init: rule.Init = option("zeros", python=parameters.INIT)
    max_iter: int = option(100, python=parameters.MAX_EPOCHS)
