"""Checking the arguments of ``fit`` and ``predict``, and converting them to the engine's arrays."""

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

_NUMERIC_KINDS = "biuf"  # NumPy's codes for booleans, signed and unsigned integers, and floats


def as_rows(estimator: BaseEstimator, X: Data, reset: bool) -> Rows:
    """Return X as the engine's rows. NaN and infinity are left for the kernels to find.

    If ``reset``, the number and the names of the features are stored on the estimator. Otherwise they must
    match the stored ones. scikit-learn's checks are slow, so a plain matrix that fits skips them.
    """
    is_matrix = type(X) is np.ndarray or sparse.issparse(X)
    if is_matrix and X.ndim == 2 and 0 not in X.shape and X.dtype.kind in _NUMERIC_KINDS:
        matrix = X
    else:
        matrix = check_array(
            X,
            accept_sparse=True,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            estimator=estimator,
        )
    matches_training = (
        not reset
        and is_matrix
        and matrix.shape[1] == estimator.n_features_in_
        and not hasattr(estimator, "feature_names_in_")
    )
    if not matches_training:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return Rows(matrix)


def as_labels(y: ArrayLike, count: int | None = None) -> Array:
    """Return the labels as an array of one dimension. If ``count`` is given, it must be their number."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    is_list = isinstance(y, list | tuple)
    if is_list and {isinstance(label, str) for label in y} == {True, False}:
        raise ValueError("y mixes text with numbers or missing values. Give every row a label of one type.")
    if type(y) is np.ndarray and y.ndim == 1:
        labels = y
    else:
        labels = column_or_1d(y, warn=True)
    if labels.dtype.kind == "f" and is_list and all(type(label) is int for label in y):
        labels = np.array(y, object)  # NumPy made floats of very large integers, which would merge some
    if count is not None and len(labels) != count:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {count} rows but {len(labels)} labels."
        )
    return labels


def as_weights(sample_weight: ArrayLike | None, count: int) -> Array | None:
    """Return ``sample_weight`` as ``count`` finite floats, none negative. One number stands for all rows."""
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
    """Return a group number for each of ``count`` rows. Rows with equal ``groups`` get the same number."""
    if groups is None:
        return None
    names = np.asarray(groups)
    if names.shape != (count,):
        raise ValueError(f"groups has shape {names.shape}, but X has {count} rows.")
    if names.dtype == object:  # mixed types would not sort
        names = names.astype(str)
    _, numbers = np.unique(names, return_inverse=True)
    return numbers


def as_sample_weight(
    sample_weight: ArrayLike | None, labels: Array, class_weight: dict | str | None
) -> Array | None:
    """Return the checked ``sample_weight``, set to 0 for the rows of any class whose ``class_weight`` is 0.

    That makes such a class absent from the model. Other class weights are applied later, in training.
    """
    weights = as_weights(sample_weight, len(labels))
    if not isinstance(class_weight, dict) or all(class_weight.values()):
        return weights
    weights = np.ones(len(labels)) if weights is None else weights.copy()
    counted = weights > 0
    classes = find_classes(labels[counted])
    is_wanted = given_weights(classes, class_weight) > 0
    class_of_row = np.searchsorted(classes, labels[counted])
    weights[counted] = np.where(is_wanted[class_of_row], weights[counted], 0.0)
    return weights


def write_weights(state: LinearState, coef: ArrayLike, intercept: ArrayLike) -> None:
    """Check the given weights and bias, and copy them into a state that is not in use. None is skipped."""
    for name, given, target in (("coef", coef, state.weights), ("intercept", intercept, state.bias)):
        if given is None:
            continue
        values = np.array(given, target.dtype, ndmin=target.ndim)
        if values.shape != target.shape:
            raise ValueError(
                f"The given {name} has shape {np.shape(given)}, but {state.weights.shape[1]} features "
                f"and these classes need {target.shape}."
            )
        if not np.isfinite(values).all():
            raise ValueError(f"The given {name} contains NaN or infinity.")
        target[:] = values + 0  # turns -0.0 into 0.0, as a dense step would and a sparse step would not
