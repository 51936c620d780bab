"""From what callers pass to what the engine takes: rows, class numbers and weights."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import validate_data

from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.state import State, check_size
from rosenblatt.rule import lone_sign


def as_rows(estimator: Any, X: Any, reset: bool) -> Rows:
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


def as_labels(y: Any, count: int | None = None) -> Array:
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and y and len({isinstance(label, str) for label in y}) > 1:
        raise ValueError("y mixes text with numbers or missing values. Give every row a label of one type.")
    labels = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
    if count is not None and len(labels) != count:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {count} rows but {len(labels)} labels."
        )
    return labels


def as_sample_weight(sample_weight: Any, count: int) -> Array | None:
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


def find_classes(labels: Array) -> Array:
    """The sorted distinct labels."""
    if labels.dtype.kind == "i" and len(labels) > 1000 and int(labels.max()) - int(labels.min()) < 2**16:
        low = labels.min()
        return (np.flatnonzero(np.bincount(labels.astype(np.intp, copy=False) - low)) + low).astype(
            labels.dtype
        )
    try:
        classes = np.unique(np.fromiter(set(labels), object) if labels.dtype == object else labels)
        missing = bool((classes != classes).any()) or any(label is None for label in classes[:1])
    except TypeError:
        raise ValueError(
            "Unknown label type: y has missing labels, or mixes types that do not sort."
        ) from None
    if missing:
        raise ValueError("Input y contains NaN or another missing label. Drop those rows.")
    if classes.dtype.kind in "fcO":
        for label in classes.tolist():
            if isinstance(label, complex) or (isinstance(label, float) and not label.is_integer()):
                raise ValueError(
                    f"Unknown label type: continuous. y holds {label}, but a classifier needs classes, "
                    "such as whole numbers or text."
                )
    return classes


def merge_classes(known: Array, new: Array) -> Array:
    """The union, which is ``known`` itself if nothing is new."""
    if set(known.tolist()).issuperset(new.tolist()):
        return known
    if isinstance(known.tolist()[0], str) != isinstance(new.tolist()[0], str):
        raise ValueError(
            f"y holds {new.tolist()[0]!r}, but the model's classes are like {known.tolist()[0]!r}."
        )
    return find_classes(np.concatenate([known, new]))


def class_numbers(labels: Array, classes: Array) -> Array:
    """Each label's position among the sorted classes. A lone class stands on its own side of two."""
    if len(classes) == 1:
        return np.full(len(labels), lone_sign(classes.tolist()[0]) > 0, np.int32)
    if len(classes) == 2:
        return (labels == classes[1:]).astype(np.int32)
    return np.searchsorted(classes, labels).astype(np.int32)


def outputs_for(classes: int) -> int:
    return 1 if classes <= 2 else classes


def with_classes(state: State, places: Array, classes: int, lone: int, width: int, columns: Any) -> State:
    """A state with more classes or features, in which the old classes stand at ``places``.

    The one vector of a two-class model speaks for the later class and against the earlier, so it becomes
    w for the one and -w for the other. ``lone`` is the side on which a single old class stood.
    """
    check_size(classes, 1)
    sources, signs = np.zeros(classes, np.intp), np.zeros(classes)
    if len(places) > 2:
        sources[places], signs[places] = np.arange(len(places)), 1
    else:
        signs[places] = [-1, 1] if len(places) == 2 else [lone]
    if classes <= 2:
        sources, signs = sources[:1], np.array([signs[-1] or -signs[0]] if classes == 2 else [1.0])
    grown = state.regrown(sources, signs, width, columns)
    if state.class_totals:
        totals = np.zeros(classes)
        totals[places] = state.class_totals
        grown.class_totals = totals.tolist()
    return grown


def with_start(state: State, coef: Any, intercept: Any) -> State:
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


def check_fit_classes(classes: Array, class_weight: Any) -> None:
    labels = classes.tolist()
    if len(labels) < 2:
        raise ValueError(
            f"y has only one class, {labels[0]!r}. fit needs two; partial_fit can start with one."
        )
    if isinstance(class_weight, dict) and not set(labels) <= set(class_weight):
        strangers = [label for label, weight in class_weight.items() if weight and label not in labels]
        if strangers:
            raise ValueError(f"class_weight names {strangers}, but the classes are {labels}.")


def weigh_by_label(labels: Array, weights: Array | None, class_weight: dict) -> Array:
    weights = np.ones(len(labels)) if weights is None else weights.copy()
    present = weights > 0
    classes = find_classes(labels[present])
    factors = np.array([class_weight.get(label, 1) for label in classes.tolist()], np.float64)
    weights[present] *= factors[np.searchsorted(classes, labels[present])]
    return weights


def balanced(totals: Array) -> Array:
    """The class weights that make each class's rows, of these total weights, count alike."""
    present = totals > 0
    return np.divide(totals.sum() / max(present.sum(), 1), totals, out=np.zeros(len(totals)), where=present)
