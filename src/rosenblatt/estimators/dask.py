"""``fit_dask``."""

from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np

from rosenblatt import rule
from rosenblatt.engine.rows import Rows
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import HoldsLearner
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.messages import Refusal
from rosenblatt.training.distributed import cluster, mixing
from rosenblatt.training.distributed.dask_arrays import DaskRows

Estimator = TypeVar("Estimator", bound=HoldsLearner)


def _aligned(X: Data, y: ArrayLike) -> tuple[Any, Any]:
    import dask.array as da

    if not isinstance(X, da.Array) or X.ndim != 2:
        raise ValueError("X must be a 2-D Dask array. For rows in memory, call the estimator's own fit.")
    y = y if isinstance(y, da.Array) else da.from_array(inputs.as_labels(y), chunks=-1)
    X, y = (a.copy().compute_chunk_sizes() if np.isnan(a.shape).any() else a for a in (X, y))
    if y.shape != X.shape[:1] or 0 in X.shape:
        raise ValueError(
            f"X has shape {X.shape} and y {y.shape}. There must be rows, and one label for each."
        )
    return X, y.rechunk(X.chunks[:1])


def _fit(estimator: HoldsLearner, X: Data, y: ArrayLike, client: cluster.Client, shards: int) -> None:
    learner = estimator._learner()
    width = X.shape[1]
    going_on = bool(learner.warm_start) and estimator.__sklearn_is_fitted__()
    if going_on and width != estimator.n_features_in_:
        raise ValueError(f"X has {width} features, but the model has {estimator.n_features_in_}.")
    if not going_on:
        estimator.__dict__.pop("feature_names_in_", None)
    rows = DaskRows(X, y, client, shards)
    task = estimator._task_for(rows.labels, rows.sizes, going_on, None)
    model = estimator._model_for(learner, task, width, Rows(np.zeros((1, 1), X.dtype)), going_on)
    rows.count_for(model.task)
    estimator._fit_model(model, rows, going_on)


def fit_dask(
    estimator: Estimator, X: Data, y: ArrayLike, *, client: Any = None, shards: int | None = None
) -> Estimator:
    """Fit a perceptron or a neuron on a Dask array, and return it.

    A neuron gets the weights that ``fit`` would give. A perceptron's shards are averaged, so its result
    depends on the seed and on ``shards`` (8 by default), but not on the workers or the array's chunks.
    Without ``client`` it uses the current one, or else starts a cluster on this machine.
    """
    dask = cluster.distributed()
    if not isinstance(estimator, HoldsLearner):
        raise Refusal("does_not_mix", algorithm=type(estimator).__name__)
    mixing.check_mixable(estimator._learner())
    estimator._learner().check()
    count = mixing.SHARDS if shards is None else shards
    rule.check_count("shards", count)
    X, y = _aligned(X, y)
    with ExitStack() as stack, estimator._unchanged_on_failure():
        try:
            client = client or dask.get_client()
        except ValueError:
            client = stack.enter_context(cluster.connected("local", count))
        _fit(estimator, X, y, client, count)
    return estimator
