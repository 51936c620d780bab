"""``fit_dask``: dealing the rows of a Dask array to shards."""

from collections import Counter
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from rosenblatt import rule
from rosenblatt.engine import loop
from rosenblatt.engine.rows import Array, Batch, Rows
from rosenblatt.engine.shuffle import deal
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import LinearClassifier, unchanged_on_failure
from rosenblatt.estimators.progress import epoch_bar
from rosenblatt.scale import cluster, mixing

Estimator = TypeVar("Estimator", bound=LinearClassifier)


def _count(y: Array) -> tuple[Array, Array]:
    classes = inputs.find_classes(y := inputs.as_labels(y))
    return classes, np.bincount(np.searchsorted(classes, y), minlength=len(classes))


def _joined(blocks: list, stack: str) -> Any:
    if any(map(sparse.issparse, blocks)):
        return getattr(sparse, stack)([sparse.csr_array(block) for block in blocks], "csr")
    return getattr(np, stack)(blocks)


def _split(blocks: list, y: Array, first: int, shards: int, seed: int) -> list[tuple[Any, Array]]:
    blocks = [Rows(block.tocsr() if hasattr(block, "tocsr") else block).matrix() for block in blocks]
    X, shard = _joined(blocks, "hstack"), deal(first, len(y), shards, seed)
    if X.shape[0] != len(y):
        raise ValueError(f"A block of X has {X.shape[0]} rows, but its block of y has {len(y)}.")
    return [(X[shard == n], y[shard == n]) for n in range(shards)]


def _shard(parts: list[tuple[Any, Array]], classes: Array, weights: Array | None) -> Batch:
    codes = np.searchsorted(classes, np.concatenate([y for _, y in parts]))
    return Batch.of(
        Rows(_joined([X for X, _ in parts], "vstack")), codes, None if weights is None else weights[codes]
    )


def _rows_like(batch: Batch) -> Any:
    like = np.eye(2, dtype=batch.rows.dtype)
    return sparse.csr_array(like) if batch.rows.is_sparse else like


def _aligned(X: Any, y: Any) -> tuple[Any, Any]:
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


def _fit(estimator: LinearClassifier, X: Any, y: Any, client: Any, count: int) -> None:
    from dask import delayed

    starts = np.cumsum([0, *X.chunks[0]]).tolist()
    blocks = [block for block in zip(X.to_delayed(), y.to_delayed(), starts, X.chunks[0]) if block[3]]
    counted = client.gather(client.compute([delayed(_count)(labels) for _, labels, _, _ in blocks]))
    totals = sum((Counter(dict(zip(found.tolist(), sizes.tolist()))) for found, sizes in counted), Counter())
    classes = inputs.find_classes(np.concatenate([found for found, _ in counted]))
    going_on = estimator.warm_start and estimator.__sklearn_is_fitted__()
    if going_on and X.shape[1] != estimator.n_features_in_:
        raise ValueError(f"X has {X.shape[1]} features, but the model has {estimator.n_features_in_}.")
    if going_on:
        classes = inputs.merge_classes(estimator.classes_, classes)
        state = estimator._grow(classes, X.shape[1], slice(None)).copy()
    else:
        estimator._forget()
        estimator.classes_, estimator.n_features_in_ = classes, X.shape[1]
        state = estimator._start(
            len(classes), X.shape[1], np.float32 if X.dtype == np.float32 else float, "C"
        )
    inputs.check_fit_classes(classes, estimator.class_weight)
    sizes, state.class_totals = np.array([totals[label] for label in classes.tolist()]), []
    weights, seed = estimator._class_weights(state, sizes), estimator._seed()
    dealt = [
        delayed(_split, nout=count)(list(row), labels, first, count, seed) for row, labels, first, _ in blocks
    ]
    shards = client.compute(
        [delayed(_shard)([parts[n] for parts in dealt], classes, weights) for n in range(count)]
    )
    mixing.compile_here(estimator, len(state.bias), client.submit(_rows_like, shards[0]).result())
    rows = int(sizes.sum() if weights is None else sizes[weights > 0].sum())
    if not rows:
        raise ValueError("Every row's weight is zero, so there is nothing to learn from.")
    with epoch_bar(type(estimator).__name__, rows, estimator.max_iter, bool(estimator.verbose)) as watch:
        mixing.mix(client, shards, rows, estimator, state, loop.Cursor(), watch)
    estimator._advise(None)


def fit_dask(
    estimator: Estimator, X: Any, y: Any, *, client: Any = None, shards: int | None = None
) -> Estimator:
    """Fit a plain or averaged perceptron on a Dask array by parameter mixing, and return it.

    The result depends on the seed and on ``shards`` (8 by default), but not on the workers or the array's
    chunks. Without ``client`` it uses the current one, or else starts a cluster on this machine.
    """
    dask = cluster.distributed()
    mixing.check_mixable(estimator)
    estimator._check_params()
    count = mixing.SHARDS if shards is None else shards
    rule.check_count("shards", count)
    X, y = _aligned(X, y)
    with ExitStack() as stack, unchanged_on_failure(estimator):
        try:
            client = client or dask.get_client()
        except ValueError:
            client = stack.enter_context(cluster.connected("local", count))
        _fit(estimator, X, y, client, count)
    return estimator
