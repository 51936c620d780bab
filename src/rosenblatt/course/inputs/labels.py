"""Checking users' class labels, and mapping two classes to -1 and +1."""

from collections.abc import Sequence
from typing import Any

from rosenblatt.course.inputs.exact import is_list
from rosenblatt.messages import Refusal
from rosenblatt.rule import lone_sign


def label_list(y: Any, row_count: int) -> list:
    """Return ``y`` as a list, after checking that it has one label for each row. One label may stand bare."""
    if hasattr(y, "tolist"):
        y = y.tolist()
    labels = list(y) if is_list(y) else [y]
    if len(labels) != row_count:
        raise ValueError(f"There are {row_count} rows but {len(labels)} labels.")
    for label in labels:
        is_missing = label is None or label != label  # NaN differs from itself
        if is_missing or isinstance(label, list):
            raise ValueError("y must have one label for each row, and none missing.")
    return labels


def classes_of(labels: Sequence) -> list:
    """Return the distinct labels in sorted order."""
    try:
        return sorted(set(labels))
    except TypeError:
        raise ValueError("y mixes labels of types that do not sort.") from None


def classes_for(labels: list, vector_count: int) -> list:
    """Return the class that each of ``vector_count`` weight vectors stands for.

    If some class has no row, the labels must be class numbers, counted from 0 or from 1.
    """
    classes = classes_of(labels)
    if len(classes) == vector_count:
        return classes
    labels_by_text = {str(label): label for label in classes}
    first = 0 if "0" in labels_by_text else 1
    class_numbers = range(first, first + vector_count)
    if not set(labels_by_text).issubset(map(str, class_numbers)):
        raise Refusal("weights_for_classes", count=vector_count, names=classes)
    return [labels_by_text.get(str(number), number) for number in class_numbers]


def signs_of(labels: Sequence, positive: object) -> dict[object, int]:
    """Map each of at most two classes to -1 or +1, with the negative class first.

    The class ``positive`` is +1. If that is None, the later class in sorted order is.
    """
    classes = classes_of(labels)
    if len(classes) > 2:
        raise Refusal("trace_classes", classes=len(classes), names=classes)
    if positive is None:
        if len(classes) == 2:
            return {classes[0]: -1, classes[1]: 1}
        return {classes[0]: lone_sign(classes[0])}
    if positive not in classes and len(classes) == 2:
        raise Refusal("unknown_positive", name=positive, names=classes)
    negative_first = sorted(classes, key=lambda label: label == positive)
    return {label: 1 if label == positive else -1 for label in negative_first}
