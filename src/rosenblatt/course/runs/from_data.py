"""Setting up a run from a data file or from typed rows, with options that may be the command line's text."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from rosenblatt.course.conventions import Conventions
from rosenblatt.course.inputs import exact, examples
from rosenblatt.course.inputs.examples import ExactRows
from rosenblatt.course.runs import checks, network_setup, neuron_setup
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal

_LABEL_HEADINGS = ("y", "label", "class", "target", "범주")  # a last column so headed is surely no feature
_MOST_ROW_DIGITS = 9  # a longer number is no row's, and is not worth converting


def _read_typed_rows(typed_rows: list[str], unlabelled_widths: Collection[int]) -> ExactRows:
    """Read rows typed as in "2,3,+1". The last item is the label, unless the width is an unlabelled one."""
    rows = [exact.split_items(row) for row in typed_rows]
    widths = [len(row) for row in rows]
    if len(set(widths)) > 1:
        raise Refusal("uneven_rows", lengths=widths)
    if widths[0] in unlabelled_widths:
        return ExactRows([list(exact.vector(row, "--row")) for row in rows], y=[], names=[])
    if widths[0] < 2:
        raise Refusal("typed_row_needs_label")
    X = [list(exact.vector(row[:-1], "--row")) for row in rows]
    return ExactRows(X, examples.as_labels([row[-1] for row in rows]), names=[])


def _row_numbers(text: str) -> list[int]:
    """Return the row numbers in text such as "4,3,2,1". Any other item gives 0, which is no row's number."""
    items = exact.split_items(text)
    return [int(item) if item.isdecimal() and len(item) <= _MOST_ROW_DIGITS else 0 for item in items]


def _split_weights(weights: Any) -> Any:
    """Split typed weights into lists. "1,2;3,4" is a vector for each class, but "1;2" is a single vector."""
    if not isinstance(weights, str):
        return weights
    vectors = exact.split_rows(weights)
    if len(vectors) > 1 and max(map(len, vectors)) > 1:
        return vectors
    return exact.split_items(weights)


def _weights_for_features(weights: Any, feature_count: int) -> Any:
    """Split typed starting weights into one vector, or into a vector for each class.

    Text such as "1;2" is ambiguous. It is one vector if it has a number for each feature, and a vector for
    each class if there is only one feature.
    """
    if isinstance(weights, str) and len(exact.split_rows(weights)) > 1:
        items = exact.split_items(weights)
        if len(items) == feature_count:
            return items  # one vector, typed as a column
        if feature_count == 1:
            return [[item] for item in items]  # a vector for each class
    return _split_weights(weights)


def _starting_bias(conventions: Conventions) -> object:
    """Return the bias that ``bias`` or ``threshold`` gives: a number, or a list with one for each class."""
    bias = conventions.bias
    if conventions.threshold is not None:
        if bias is not None:
            raise Refusal("bias_and_threshold")
        return -exact.fraction(conventions.threshold, "--threshold")
    if isinstance(bias, str) and re.search("[,;]", bias):
        return exact.split_items(bias)
    if isinstance(bias, list | tuple):
        return bias
    return exact.fraction(bias or 0, "--bias")


def _inputs_and_outputs(conventions: Conventions) -> tuple[int | None, int]:
    """Return how many inputs and outputs the starting weights imply. With no weights, the inputs are None."""
    if conventions.layer:
        layers = network_setup.read_layers(conventions.layer)
        return layers[0].input_count, layers[-1].unit_count
    if conventions.weights is None:
        return None, 1
    weights = _split_weights(conventions.weights)
    if exact.is_nested(weights):
        return len(weights[0]), 1
    return len(weights), 1


def _is_softmax(conventions: Conventions) -> bool:
    """Return whether the run is of a network with softmax outputs, for which a row may just name a class."""
    return conventions.is_network and network_setup.has_softmax(conventions)


def _unlabelled_widths(conventions: Conventions) -> list[int]:
    """Return the numbers of columns at which a table's last column is not to be read as a class label.

    A table may hold only inputs if the rows are merely scored, or inputs and several targets.
    """
    input_count, output_count = _inputs_and_outputs(conventions)
    if conventions.targets is not None and not conventions.is_network:
        raise Refusal("for_networks", flag="--targets")
    if conventions.targets is not None and _is_softmax(conventions) and not conventions.layer:
        raise Refusal("softmax_start")
    if conventions.targets not in (None, output_count):
        raise Refusal("target_count", targets=conventions.targets, units=output_count)
    if conventions.label and output_count > 1 and not _is_softmax(conventions):
        raise Refusal("label_of_many_targets", units=output_count)
    if input_count is None or conventions.label:
        return []
    widths = []
    if conventions.epochs == 0 or (conventions.is_network and network_setup.has_step_units(conventions)):
        widths.append(input_count)
    if output_count > 1:
        widths.append(input_count + output_count)
    return widths


def read_rows(
    data: object, typed_rows: list[str] | None, options: Options, conventions: Conventions, notes: Notes
) -> ExactRows:
    """Read the rows of a run from the file ``data``, or from ``typed_rows``. Exactly one must be given."""
    has_file = data is not None
    if has_file == bool(typed_rows):
        raise Refusal("data_or_rows")
    checks.check_options(conventions)
    if conventions.algorithm == "backprop" and not conventions.layer:
        raise Refusal("needs_layers")
    widths = _unlabelled_widths(conventions)
    if typed_rows:
        return _read_typed_rows(typed_rows, widths)
    rows = examples.read(
        data, options, notes, conventions.label, conventions.ignore, unlabelled_widths=widths
    )
    # One weight too many makes the label column look like a feature.
    if not rows.y and not conventions.layer and rows.names and rows.names[-1].lower() in _LABEL_HEADINGS:
        raise Refusal("weight_count", weights=len(rows.names), features=len(rows.names) - 1)
    return rows


def _check_row_width(rows: ExactRows, input_count: int, output_count: int) -> None:
    """Refuse rows that hold neither a network's inputs and targets, nor just its inputs."""
    width = len(rows.X[0])
    if rows.y:
        width += 1
    holds_only_inputs = not rows.y and width == input_count
    if width != input_count + output_count and not holds_only_inputs:
        raise Refusal("row_width", count=width, inputs=input_count, targets=output_count)


def _set_up_network(rows: ExactRows, conventions: Conventions) -> NetworkSetup:
    """Return a network's setup. Its targets are the rows' labels or, with many outputs, the last columns."""
    X = rows.X
    names = rows.names
    targets: list | None = rows.y or None
    positive = None
    if conventions.positive is not None:
        positive = rows.positive_label(conventions.positive)
    elif rows.y and not _is_softmax(conventions):
        targets = rows.amounts() or rows.y
    if conventions.layer:
        layers = network_setup.read_layers(conventions.layer)
        input_count = layers[0].input_count
        names_classes = bool(rows.y) and _is_softmax(conventions) and len(rows.X[0]) == input_count
        if not names_classes:
            _check_row_width(rows, input_count, layers[-1].unit_count)
        if len(rows.X[0]) > input_count:
            X = [row[:input_count] for row in rows.X]
            targets = [row[input_count:] for row in rows.X]
            names = names[:input_count]
    weights = _split_weights(conventions.weights)
    parsed = replace(conventions, weights=weights, bias=_starting_bias(conventions), positive=positive)
    return replace(network_setup.set_up(X, targets, parsed), names=tuple(names))


def _set_up_neuron(rows: ExactRows, conventions: Conventions) -> NeuronSetup:
    """Return the setup of the perceptron's or Adaline's run. Rows without labels can only be scored."""
    positive = None
    has_many_classes = exact.is_nested(_split_weights(conventions.weights))
    if conventions.positive is not None or not has_many_classes:
        positive = rows.positive_label(conventions.positive)
    weights = _weights_for_features(conventions.weights, len(rows.X[0]))
    parsed = replace(conventions, weights=weights, bias=_starting_bias(conventions), positive=positive)
    if rows.y:
        setup = neuron_setup.set_up(rows.X, rows.y, parsed)
    else:
        stand_in_labels = [1] * len(rows.X)
        setup = replace(neuron_setup.set_up(rows.X, stand_in_labels, parsed), signs={})
    return replace(setup, names=tuple(rows.names))


def set_up(rows: ExactRows, conventions: Conventions) -> NeuronSetup | NetworkSetup:
    """Return the setup of a run on rows that were read from a file, parsing any options that are text."""
    if isinstance(conventions.order, str):
        order = checks.row_order(_row_numbers(conventions.order), len(rows.X), first=1)
        conventions = replace(conventions, order=order)
    if isinstance(conventions.visit, str):
        visit = [number - 1 for number in _row_numbers(conventions.visit)]
        conventions = replace(conventions, visit=visit)
    if conventions.is_network:
        return _set_up_network(rows, conventions)
    return _set_up_neuron(rows, conventions)
