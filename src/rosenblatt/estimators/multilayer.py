"""The multilayer perceptron. docs/multilayer.md describes every parameter."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from rosenblatt.engine.learner import Seed
from rosenblatt.engine.network.learner import MultilayerLearner
from rosenblatt.estimators.base import HoldsLearner
from rosenblatt.estimators.neurons import OnlineRegressor, ProbableClassifier


@dataclass(eq=False, repr=False)
class Multilayer(HoldsLearner):
    _learner_type = MultilayerLearner
    hidden_layer_sizes: Sequence[int] = (128, 128)
    _: KW_ONLY
    n_networks: int = 4
    batch_size: int = 64
    max_iter: int | Literal["auto"] = "auto"
    learning_rate_init: float = 0.003
    weight_decay: float = 0.02
    dropout: float = 0.1
    early_stopping: bool = True
    validation_fraction: float = 0.125
    n_iter_no_change: int | Literal["auto"] = "auto"
    neuron_share: float = 0.0
    neuron_alpha: float | Literal["auto"] = "auto"
    shuffle: bool = True
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def loss_curve_(self) -> list[float]:
        """Each epoch's loss, summed over its rows and averaged over the networks that were still training."""
        return list(self._fitted().state.history)


@dataclass(eq=False, repr=False, kw_only=True)
class MultilayerPerceptron(ProbableClassifier, Multilayer):
    """Several networks of ReLUs, trained by backpropagation on the log loss. Their scores are averaged.

    It centres and scales its inputs itself, and its defaults need no tuning.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> MultilayerPerceptron((16,), n_networks=1).fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    class_weight: dict | str | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class MultilayerRegressor(OnlineRegressor, Multilayer):
    """Several networks of ReLUs, trained by backpropagation on the squared error of an amount.

    >>> X = [[x / 10] for x in range(-20, 21)]
    >>> model = MultilayerRegressor(n_networks=1).fit(X, [100 * x * x for (x,) in X])
    >>> model.predict([[1.0]]).round(-2)
    array([100.])
    """
