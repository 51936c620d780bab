"""Turning labels into class numbers, weighting classes, and growing a state for a new class."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import Growth, State, check_size
from rosenblatt.rule import lone_sign

# Many whole numbers in a small range are quicker to count than to sort.
_MANY_LABELS = 1000
_COUNTABLE_RANGE = 2**16


def find_classes(labels: Array) -> Array:
    """Return the distinct labels, sorted. Missing and fractional labels are refused."""
    if labels.dtype.kind == "i" and len(labels) > _MANY_LABELS:
        low = labels.min()
        if int(labels.max()) - int(low) < _COUNTABLE_RANGE:
            counts = np.bincount(labels.astype(np.intp, copy=False) - low)
            return (np.flatnonzero(counts) + low).astype(labels.dtype)
    try:
        if labels.dtype == object:  # Python objects are slow to sort, so repeats go first
            labels = np.fromiter(set(labels), object)
        classes = np.unique(labels)
        has_nan = bool((classes != classes).any())
    except TypeError:
        raise ValueError(
            "Unknown label type: y has missing labels, or mixes types that do not sort."
        ) from None
    # None sorts with nothing, so it can get this far only as the sole class.
    if has_nan or (len(classes) > 0 and classes[0] is None):
        raise ValueError("Input y contains NaN or another missing label. Drop those rows.")
    _refuse_continuous_labels(classes)
    return classes


def _refuse_continuous_labels(classes: Array) -> None:
    """Raise an error if a class is a fractional or complex number."""
    if classes.dtype.kind not in "fcO":
        return
    for label in classes.tolist():
        is_fractional = isinstance(label, float) and not label.is_integer()
        if is_fractional or isinstance(label, complex):
            raise ValueError(
                f"Unknown label type: continuous. y holds {label}, but a classifier needs classes, "
                "such as whole numbers or text."
            )


def merge_classes(known: Array, new: Array) -> Array:
    """Return the sorted union of two sets of classes, or ``known`` itself if no class is new."""
    if set(known.tolist()).issuperset(new.tolist()):
        return known
    first_known = known.tolist()[0]
    first_new = new.tolist()[0]
    if isinstance(first_known, str) != isinstance(first_new, str):
        raise ValueError(f"y holds {first_new!r}, but the model's classes are like {first_known!r}.")
    if {known.dtype.kind, new.dtype.kind} == {"i", "u"} and np.result_type(known, new).kind == "f":
        # NumPy would join these integers as floats, in which large ones become equal.
        known = known.astype(object)
        new = new.astype(object)
    return find_classes(np.concatenate([known, new]))


def class_numbers(labels: Array, classes: Array) -> Array:
    """Return each label's position among the sorted classes."""
    if len(classes) == 2:
        return (labels == classes[1:]).astype(np.int32)
    return np.searchsorted(classes, labels).astype(np.int32)


def engine_labels(numbers: Array, classes: Array) -> Array:
    """Return class numbers as learners take them.

    They stay as they are, unless a stream has shown only one class. That class becomes 0 if its label looks
    negative (-1, 0 or False), and 1 otherwise.
    """
    if len(classes) == 1:
        is_positive = lone_sign(classes.tolist()[0]) > 0
        return np.full(len(numbers), int(is_positive), np.int32)
    return numbers


def outputs_for(classes: int) -> int:
    """Return how many scores a row gets: one for up to two classes, and otherwise one for each class."""
    return 1 if classes <= 2 else classes


def with_classes(state: State, old: Array, new: Array, width: int, columns: Array | slice) -> State:
    """Return a copy of the state, grown from the sorted classes ``old`` to ``new`` and to ``width`` features.

    The state's present features move to ``columns``. The weights w of a two-class model speak for the later
    class and against the earlier, so with a third class they become w for the one and -w for the other.
    """
    check_size(len(new), 1)
    old_positions = np.searchsorted(new, old)
    sources = np.zeros(len(new), np.intp)
    signs = np.zeros(len(new))
    if len(old) > 2:
        sources[old_positions] = np.arange(len(old))
        signs[old_positions] = 1
    elif len(old) == 2:
        signs[old_positions] = [-1, 1]
    else:
        signs[old_positions] = lone_sign(old.tolist()[0])
    if len(new) <= 2:  # there is still only one output, which speaks for the later class
        sign = 1.0
        if len(new) == 2:
            sign = signs[1] or -signs[0]
        sources = sources[:1]
        signs = np.array([sign])
    grown = state.grown(Growth(sources, signs, width, columns))
    if state.class_totals:
        totals = np.zeros(len(new))
        totals[old_positions] = state.class_totals
        grown.class_totals = totals.tolist()
    return grown


def check_fit_classes(classes: Array, class_weight: object) -> None:
    """Refuse to fit a single class, or with a ``class_weight`` dict that seems to misspell a class."""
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
    """Return each class's weight from the ``class_weight`` dict. A class that is not named gets 1."""
    return np.array([class_weight.get(label, 1) for label in classes.tolist()], np.float64)


def balanced_weights(totals: Array) -> Array:
    """Return class weights under which all classes count alike, given the total weight of each one's rows."""
    is_present = totals > 0
    equal_total = totals.sum() / max(is_present.sum(), 1)
    return np.divide(equal_total, totals, out=np.zeros(len(totals)), where=is_present)
