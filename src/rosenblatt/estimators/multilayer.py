"""The multilayer perceptron, as a classifier and as a regressor."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from rosenblatt.engine.learner import Seed
from rosenblatt.engine.network.learner import MultilayerLearner
from rosenblatt.estimators import parameters
from rosenblatt.estimators.base import LearnerEstimator
from rosenblatt.estimators.neurons import LogOddsClassifier, OnlineRegressor
from rosenblatt.options.declaring import lists_parameters, option


@dataclass(eq=False, repr=False)
class Multilayer(LearnerEstimator):
    """The parameters that ``MultilayerPerceptron`` and ``MultilayerRegressor`` share."""

    _learner_type = MultilayerLearner
    hidden_layer_sizes: Sequence[int] = option((128, 128), python="The number of units in each hidden layer.")
    _: KW_ONLY
    n_networks: int = option(4, python="The number of networks whose scores are averaged.")
    batch_size: int = option(64, python=parameters.BATCH_SIZE)
    max_iter: int | Literal["auto"] = option(
        "auto",
        python=f'{parameters.MAX_EPOCHS} "auto" is 30, or more to reach 1,500 steps.',
    )
    learning_rate_init: float = option(0.003, python="AdamW's learning rate.")
    weight_decay: float = option(0.02, python="AdamW's weight decay.")
    dropout: float = option(0.1, python="The share of the hidden units that each training row leaves out.")
    early_stopping: bool = option(
        True,
        python="Each network sets rows aside, stops when its loss on them no longer falls, and keeps its "
        "best weights. With under 80 rows, and in ``partial_fit``, nothing is set aside.",
    )
    validation_fraction: float = option(0.125, python=parameters.VALIDATION_FRACTION)
    n_iter_no_change: int | Literal["auto"] = option(
        "auto", python=f'{parameters.N_ITER_NO_CHANGE} "auto" is 5, and at least 300 steps.'
    )
    neuron_share: float = option(
        0.0, python="The share of the score that comes from a single neuron, trained beside the networks."
    )
    neuron_alpha: float | Literal["auto"] = option(
        "auto", python="The ``alpha`` of the neuron that ``neuron_share`` adds, as in ``LogisticNeuron``."
    )
    shuffle: bool = option(True, python=parameters.SHUFFLE)
    random_state: Seed = option(0, python=parameters.RANDOM_STATE)
    n_jobs: int | None = option(
        None, python="The number of threads, each of which trains whole networks. None uses all cores."
    )
    verbose: int = option(0, python=parameters.VERBOSE)

    @property
    def loss_curve_(self) -> list[float]:
        """Each epoch's mean loss for a row, averaged over the networks that were still training."""
        return list(self._fitted().state.history)


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class MultilayerPerceptron(LogOddsClassifier, Multilayer):
    """A classifier that averages several networks of ReLUs, trained by backpropagation on the log loss.

    It centres and scales its inputs itself, and its defaults need no tuning.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    loss_curve_ : list of float
        The mean training loss of each epoch.
    n_iter_, stop_reason_ : int, str
        The number of epochs so far, and why training ended.
    classes_ : ndarray
        The labels, sorted.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of features in training, and their names if X had any.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> MultilayerPerceptron((16,), n_networks=1).fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    class_weight: dict | str | None = option(None, python=parameters.CLASS_WEIGHT)


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class MultilayerRegressor(OnlineRegressor, Multilayer):
    """A regressor that averages several networks of ReLUs, trained by backpropagation on the squared error.

    It centres and scales its inputs and the amounts itself.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    loss_curve_ : list of float
        The mean training loss of each epoch.
    n_iter_, stop_reason_ : int, str
        The number of epochs so far, and why training ended.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of features in training, and their names if X had any.

    Examples
    --------
    >>> X = [[x / 10] for x in range(-20, 21)]
    >>> model = MultilayerRegressor(n_networks=1).fit(X, [100 * x * x for (x,) in X])
    >>> model.predict([[1.0]]).round(-2)
    array([100.])
    """

    link: str = option("identity", python=parameters.LINK)
