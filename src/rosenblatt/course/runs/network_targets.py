"""Reading what a network's outputs should be: numbers as they stand, or classes turned into numbers."""

from fractions import Fraction
from typing import Any

from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.exact import is_list, is_nested
from rosenblatt.course.inputs.labels import classes_for, classes_of, label_list, signs_of
from rosenblatt.course.rules.activations import Activation
from rosenblatt.course.rules.values import Vector, flattened
from rosenblatt.messages import Refusal

ClassTargets = dict[object, Any]  # each class's target or, under a softmax, its vector of targets
_SUM_ERROR = Fraction(1, 10**6)  # by which a softmax's targets may miss 1, as those stored in 32 bits do


def _as_numbers(labels: list) -> list[Fraction] | None:
    """Return the labels as fractions, or None if any label is not a number."""
    try:
        return [exact.fraction(label, "y") for label in labels]
    except Refusal:
        return None


def _single_output_targets(
    labels: list, output: Activation, positive: object
) -> tuple[list[Vector], ClassTargets]:
    """Return each row's target for a single output unit and, if the labels are classes, each class's target.

    Numbers are targets as they stand, except that ±1 are classes if the ``output`` cannot go below 0.
    """
    numbers = _as_numbers(labels) if positive is None else None
    if numbers is not None:
        are_signs = set(numbers) in ({-1}, {-1, 1})
        if output.lowest < 0 or not are_signs:
            return [(number,) for number in numbers], {}
        labels = numbers
    negative_target = -1 if output.name == "tanh" else 0
    target_of_sign = {-1: Fraction(negative_target), 1: Fraction(1)}
    class_targets = {label: target_of_sign[sign] for label, sign in signs_of(labels, positive).items()}
    return [(class_targets[label],) for label in labels], class_targets


def _target_lists(y: Any, row_count: int) -> list[list]:
    """Return ``y`` as a list of targets for each row. With one row, a flat list is that row's targets."""
    if hasattr(y, "to_numpy"):
        y = y.to_numpy()
    if hasattr(y, "tolist"):
        y = y.tolist()
    elif is_list(y):
        y = list(y)
    else:
        y = [y]
    if row_count == 1 and not is_nested(y):
        y = [y]
    return [list(targets) if is_list(targets) else [targets] for targets in y]


def _one_hot_targets(labels: list, unit_count: int) -> tuple[list[Vector], ClassTargets]:
    """Return each row's and each class's targets under a softmax: 1 for the class's own output, else 0."""
    class_targets: ClassTargets = {
        label: tuple(Fraction(unit == own_unit) for unit in range(unit_count))
        for own_unit, label in enumerate(classes_for(labels, unit_count))
    }
    return [class_targets[label] for label in labels], class_targets


def implied_outputs(y: Any, row_count: int) -> int:
    """Return how many outputs a softmax needs for ``y``: one for each class or each target."""
    target_lists = _target_lists(y, row_count)
    if target_lists and len(target_lists[0]) > 1:
        return len(target_lists[0])
    return len(classes_of(label_list(flattened(target_lists), row_count)))


def read_targets(
    y: Any, row_count: int, unit_count: int, output: Activation, positive: object
) -> tuple[list[Vector], ClassTargets]:
    """Return each row's targets, one for each output unit, and each class's target if ``y`` holds classes."""
    target_lists = _target_lists(y, row_count)
    if positive is not None and output.is_softmax:
        raise Refusal("not_together", flag="--positive", other="--activation")
    if output.is_softmax and all(len(targets) == 1 for targets in target_lists):
        return _one_hot_targets(label_list(flattened(target_lists), row_count), unit_count)
    for targets in target_lists:
        if len(targets) != unit_count:
            raise Refusal("target_count", targets=len(targets), units=unit_count)
    first_targets = label_list([targets[0] for targets in target_lists], row_count)
    if unit_count == 1:
        return _single_output_targets(first_targets, output, positive)
    if positive is not None:
        raise Refusal("not_together", flag="--positive", other="--targets")
    return [exact.vector(targets, "y") for targets in target_lists], {}


def check_log_loss_targets(targets: list[Vector], output: Activation) -> None:
    """Refuse a target below 0 or above 1 and, under a softmax, a row whose targets do not add up to 1."""
    for target in flattened(targets):
        if not 0 <= target <= 1:
            raise Refusal("log_needs_shares", value=f"{float(target):g}")
    if not output.is_softmax:
        return
    for number, row_targets in enumerate(targets, 1):
        total = sum(row_targets, Fraction(0))
        if abs(total - 1) > _SUM_ERROR:
            raise Refusal("softmax_targets", row=number, value=f"{float(total):g}")
