"""``fit_dask``."""

from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np

from rosenblatt import rule
from rosenblatt.engine.rows import Rows
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import Classifier
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.messages import Refusal
from rosenblatt.training.distributed import cluster, mixing
from rosenblatt.training.distributed.dask_arrays import DaskRows

Estimator = TypeVar("Estimator", bound=Classifier)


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


def _fit(estimator: Classifier, X: Data, rows: DaskRows) -> None:
    going_on, width = bool(estimator.warm_start) and estimator.__sklearn_is_fitted__(), X.shape[1]
    if going_on and width != estimator.n_features_in_:
        raise ValueError(f"X has {width} features, but the model has {estimator.n_features_in_}.")
    if not going_on:
        estimator.__dict__.pop("feature_names_in_", None)
    like = Rows(np.zeros((1, 1), X.dtype))
    model = estimator._model_for(estimator._learner(), rows.classes, width, like, going_on)
    rows.classes = model.labels.classes
    estimator._fit_model(model, rows, going_on)


def fit_dask(
    estimator: Estimator, X: Data, y: ArrayLike, *, client: Any = None, shards: int | None = None
) -> Estimator:
    """Fit a plain or averaged perceptron on a Dask array by parameter mixing, and return it.

    The result depends on the seed and on ``shards`` (8 by default), but not on the workers or the array's
    chunks. Without ``client`` it uses the current one, or else starts a cluster on this machine.
    """
    dask = cluster.distributed()
    if not isinstance(estimator, Classifier):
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
        _fit(estimator, X, DaskRows(X, y, client, count))
    return estimator
