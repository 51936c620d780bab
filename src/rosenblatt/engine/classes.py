"""Turning labels into class numbers, weighting classes, and growing a state for a new class."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import Growth, State, check_size
from rosenblatt.rule import lone_sign

_MANY_LABELS, _COUNTABLE_RANGE = 1000, 2**16  # so many labels in such a range are counted, not sorted


def find_classes(labels: Array) -> Array:
    """Return the distinct labels, sorted. Missing and fractional labels are refused."""
    if labels.dtype.kind == "i" and len(labels) > _MANY_LABELS:
        low = labels.min()
        if int(labels.max()) - int(low) < _COUNTABLE_RANGE:
            counts = np.bincount(labels.astype(np.intp, copy=False) - low)
            return (np.flatnonzero(counts) + low).astype(labels.dtype)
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
    """Return the sorted union of two sets of classes, or ``known`` itself if no class is new."""
    if set(known.tolist()).issuperset(new.tolist()):
        return known
    if isinstance(known.tolist()[0], str) != isinstance(new.tolist()[0], str):
        raise ValueError(
            f"y holds {new.tolist()[0]!r}, but the model's classes are like {known.tolist()[0]!r}."
        )
    if {known.dtype.kind, new.dtype.kind} == {"i", "u"} and np.result_type(known, new).kind == "f":
        known, new = known.astype(object), new.astype(object)  # as floats, large ones would merge
    return find_classes(np.concatenate([known, new]))


def class_numbers(labels: Array, classes: Array) -> Array:
    """Return each label's position among the sorted classes."""
    if len(classes) == 2:
        return (labels == classes[1:]).astype(np.int32)
    return np.searchsorted(classes, labels).astype(np.int32)


def engine_labels(numbers: Array, classes: Array) -> Array:
    """Return class numbers as learners take them. A lone class becomes 0 or 1, according to its sign."""
    if len(classes) == 1:
        return np.full(len(numbers), lone_sign(classes.tolist()[0]) > 0, np.int32)
    return numbers


def outputs_for(classes: int) -> int:
    return 1 if classes <= 2 else classes


def with_classes(state: State, old: Array, new: Array, width: int, columns: Array | slice) -> State:
    """Return a copy of the state that has more classes or features. The old features move to ``columns``.

    The one output of a two-class model speaks for the later class and against the earlier, so it becomes
    w for the one and -w for the other.
    """
    check_size(len(new), 1)
    places = np.searchsorted(new, old)
    sources = np.zeros(len(new), np.intp)
    signs = np.zeros(len(new))
    if len(old) > 2:
        sources[places] = np.arange(len(old))
        signs[places] = 1
    else:
        signs[places] = [-1, 1] if len(old) == 2 else [lone_sign(old.tolist()[0])]
    if len(new) <= 2:
        sign = (signs[1] or -signs[0]) if len(new) == 2 else 1.0
        sources = sources[:1]
        signs = np.array([sign])
    grown = state.grown(Growth(sources, signs, width, columns))
    if state.class_totals:
        totals = np.zeros(len(new))
        totals[places] = state.class_totals
        grown.class_totals = totals.tolist()
    return grown


def check_fit_classes(classes: Array, class_weight: object) -> None:
    labels = classes.tolist()
    if len(labels) < 2:
        raise ValueError(
            f"y has only one class, {labels[0]!r}. fit needs two; partial_fit can start with one."
        )
    if isinstance(class_weight, dict) and not set(labels) <= set(class_weight):
        unknown = [label for label, weight in class_weight.items() if weight and label not in labels]
        if unknown:
            raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")


def given_weights(classes: Array, class_weight: dict) -> Array:
    return np.array([class_weight.get(label, 1) for label in classes.tolist()], np.float64)


def balanced_weights(totals: Array) -> Array:
    """Return class weights under which all classes count alike, given the total weight of each one's rows."""
    present = totals > 0
    return np.divide(totals.sum() / max(present.sum(), 1), totals, out=np.zeros(len(totals)), where=present)
