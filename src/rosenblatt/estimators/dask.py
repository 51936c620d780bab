"""``fit_dask``: fitting an estimator on a Dask array."""

from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np

from rosenblatt import rule
from rosenblatt.engine.rows import Rows
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import LearnerEstimator
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.messages import Refusal
from rosenblatt.training.distributed import cluster, mixing
from rosenblatt.training.distributed.dask_arrays import DaskRows

Estimator = TypeVar("Estimator", bound=LearnerEstimator)


def _with_known_chunks(array: Any) -> Any:
    """Return a Dask array whose chunk sizes are known. After a filter they are NaN, and must be computed."""
    if np.isnan(array.shape).any():
        return array.copy().compute_chunk_sizes()
    return array


def _aligned(X: Data, y: ArrayLike) -> tuple[Any, Any]:
    """Check the shapes of X and y, and return both as Dask arrays with the same chunks of rows."""
    import dask.array as da

    if not isinstance(X, da.Array) or X.ndim != 2:
        raise ValueError("X must be a 2-D Dask array. For rows in memory, call the estimator's own fit.")
    if not isinstance(y, da.Array):
        y = da.from_array(inputs.as_labels(y), chunks=-1)
    X = _with_known_chunks(X)
    y = _with_known_chunks(y)
    if y.shape != X.shape[:1] or 0 in X.shape:
        raise ValueError(
            f"X has shape {X.shape} and y {y.shape}. There must be rows, and one label for each."
        )
    return X, y.rechunk(X.chunks[:1])


def _fit(estimator: LearnerEstimator, X: Data, y: ArrayLike, client: cluster.Client, shards: int) -> None:
    """Fit the estimator on the client's cluster. X and y are Dask arrays with the same chunks of rows."""
    learner = estimator._learner()
    width = X.shape[1]
    going_on = bool(learner.warm_start) and estimator.__sklearn_is_fitted__()
    if going_on and width != estimator.n_features_in_:
        raise ValueError(f"X has {width} features, but the model has {estimator.n_features_in_}.")
    if not going_on:
        estimator.__dict__.pop("feature_names_in_", None)
    rows = DaskRows(X, y, client, shards)
    task = estimator._task_for(rows.labels, rows.sizes, going_on, None)
    of_same_type = Rows(np.zeros((1, 1), X.dtype))
    model = estimator._model_for(learner, task, width, of_same_type, going_on)
    rows.count_for(model.task)
    estimator._fit_model(model, rows, going_on)


def fit_dask(
    estimator: Estimator, X: Data, y: ArrayLike, *, client: Any = None, shards: int | None = None
) -> Estimator:
    """Fit a perceptron, a neuron or a network on a Dask array.

    A neuron gets the weights that ``fit`` would give. A perceptron's weights are averaged over shards of the
    rows, so they depend on the seed and on ``shards``, but not on the workers or the array's chunks.

    Parameters
    ----------
    estimator : estimator on arrays
        Any but ``PocketPerceptron``, ``KernelPerceptron`` and ``Adaline``.
    X : dask.array.Array of shape (rows, features)
        Its blocks may be dense or sparse.
    y : dask.array.Array or array-like of shape (rows,)
        The labels or amounts.
    client : distributed.Client, optional
        By default the current client, or else a new cluster on this machine. A script that lets the
        function start a cluster needs ``if __name__ == "__main__":``.
    shards : int, optional
        The number of parts into which the rows are dealt. By default, 8.

    Returns
    -------
    estimator
        The one that was given, now fitted.

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> from rosenblatt import AveragedPerceptron
    >>> X, y = da.from_array([[-2.0], [-1.0], [1.0], [2.0]]), ["no", "no", "yes", "yes"]
    >>> with Client(processes=False, dashboard_address=None):
    ...     model = fit_dask(AveragedPerceptron(max_iter=2), X, y, shards=2)
    >>> model.predict([[3.0]]).tolist()
    ['yes']
    """
    distributed = cluster.distributed()
    if not isinstance(estimator, LearnerEstimator):
        raise Refusal("does_not_mix", algorithm=type(estimator).__name__)
    learner = estimator._learner()
    mixing.check_mixable(learner)
    learner.check()
    if shards is None:
        shards = mixing.SHARDS
    rule.check_count("shards", shards)
    X, y = _aligned(X, y)
    with ExitStack() as stack, estimator._unchanged_on_failure():
        if not client:
            try:
                client = distributed.get_client()
            except ValueError:  # there is no current client
                client = stack.enter_context(cluster.connected("local", shards))
        _fit(estimator, X, y, client, shards)
    return estimator
