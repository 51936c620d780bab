"""From what callers pass to what the engine takes: rows, labels and weights."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import validate_data

from rosenblatt.engine.classes import find_classes, given_weights
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.rows import Array, Rows

# scikit-learn's checks decide at run time what these may be, and no static type says the same.
Data = Any  # rows: an array, a sparse matrix, a frame, or lists
ArrayLike = Any  # a value for each row or class: a list, an array or a series


def as_rows(estimator: BaseEstimator, X: Data, reset: bool) -> Rows:
    """Check the shape and the feature names. The kernels find NaN and infinity as they go."""
    plain = type(X) is np.ndarray or sparse.issparse(X)
    if plain and X.ndim == 2 and 0 not in X.shape and X.dtype.kind in "biuf":
        matrix = X
    else:
        matrix = check_array(
            X,
            accept_sparse=True,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            estimator=estimator,
        )
    if (
        reset
        or not plain
        or matrix.shape[1] != estimator.n_features_in_
        or hasattr(estimator, "feature_names_in_")
    ):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return Rows(matrix)


def as_labels(y: ArrayLike, count: int | None = None) -> Array:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and y and len({isinstance(label, str) for label in y}) > 1:
        raise ValueError("y mixes text with numbers or missing values. Give every row a label of one type.")
    labels = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
    if labels.dtype.kind == "f" and isinstance(y, list | tuple) and all(type(label) is int for label in y):
        labels = np.array(y, object)  # as floats, large ones would merge
    if count is not None and len(labels) != count:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {count} rows but {len(labels)} labels."
        )
    return labels


def as_weights(sample_weight: ArrayLike | None, count: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {count} rows.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must be finite and not negative.")
    return weights


def as_groups(groups: ArrayLike | None, count: int) -> Array | None:
    """Return each row's group as a number."""
    if groups is None:
        return None
    given = np.asarray(groups)
    if given.shape != (count,):
        raise ValueError(f"groups has shape {given.shape}, but X has {count} rows.")
    return np.unique(given.astype(str) if given.dtype == object else given, return_inverse=True)[1]


def as_sample_weight(
    sample_weight: ArrayLike | None, labels: Array, class_weight: dict | str | None
) -> Array | None:
    """Return the rows' weights. The rows of a class of weight 0 get that weight, so the class is absent."""
    weights = as_weights(sample_weight, len(labels))
    if not isinstance(class_weight, dict) or all(class_weight.values()):
        return weights
    weights = np.ones(len(labels)) if weights is None else weights.copy()
    present = weights > 0
    classes = find_classes(labels[present])
    weights[present] *= (given_weights(classes, class_weight) > 0)[np.searchsorted(classes, labels[present])]
    return weights


def with_start(state: LinearState, coef: ArrayLike, intercept: ArrayLike) -> LinearState:
    """Write given weights into a state that is not in use yet."""
    for name, given, target in (("coef", coef, state.weights), ("intercept", intercept, state.bias)):
        if given is not None:
            start = np.array(given, target.dtype, ndmin=target.ndim)
            if start.shape != target.shape:
                raise ValueError(
                    f"The given {name} has shape {np.shape(given)}, but {state.weights.shape[1]} features "
                    f"and these classes need {target.shape}."
                )
            if not np.isfinite(start).all():
                raise ValueError(f"The given {name} contains NaN or infinity.")
            target[:] = start + 0  # -0.0 would survive sparse rows, but not dense ones
    return state
