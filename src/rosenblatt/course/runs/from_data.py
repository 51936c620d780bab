"""A course's conventions as they are typed on the command line, and the run that they set up."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from rosenblatt.course import exact, examples
from rosenblatt.course.exact import items
from rosenblatt.course.runs import network_setup
from rosenblatt.course.runs import neuron_setup as variants
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import Setup
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal

_LABEL_NAMES = ("y", "label", "class", "target", "범주")


@dataclass(frozen=True, kw_only=True)
class Conventions(variants.Settings):
    """The settings of ``trace``, where a list may be text. Text counts rows from 1, and a list from 0."""

    threshold: variants.Typed | None = None
    label: str | int | None = None
    ignore: examples.Columns | None = ()
    targets: int | None = None


def _typed_rows(rows: list[str], unlabelled_widths: Collection[int]) -> examples.Examples:
    cells = list(map(items, rows))
    if len(set(map(len, cells))) > 1:
        raise Refusal("uneven_rows", lengths=list(map(len, cells)))
    if len(cells[0]) in unlabelled_widths:
        return examples.Examples([list(exact.vector(row, "--row")) for row in cells], [], [])
    if len(cells[0]) < 2:
        raise Refusal("typed_row_needs_label")
    X = [list(exact.vector(row[:-1], "--row")) for row in cells]
    return examples.Examples(X, examples.as_labels([row[-1] for row in cells]), [])


def _row_numbers(text: str) -> list[int]:
    """Return the numbers in the text, with 0, which is no row's number, for anything else."""
    return [int(n) if n.isdecimal() and len(n) < 10 else 0 for n in items(text)]


def _weights(given: Any) -> Any:
    """Split typed weights. "1,2;3,4" is a vector for each class, but "1;2" is a single vector."""
    if not isinstance(given, str):
        return given
    vectors = exact.rows(given)
    return vectors if len(vectors) > 1 and max(map(len, vectors)) > 1 else items(given)


def _bias(given: Conventions) -> object:
    if given.bias is not None and given.threshold is not None:
        raise Refusal("bias_and_threshold")
    if given.threshold is not None:
        return -exact.fraction(given.threshold, "--threshold")
    if isinstance(given.bias, str) and re.search("[,;]", given.bias):
        return items(given.bias)
    return given.bias if isinstance(given.bias, list | tuple) else exact.fraction(given.bias or 0, "--bias")


def _unlabelled_widths(given: Conventions) -> list[int]:
    """Return the widths at which a table has no label column: only inputs, or inputs and several targets."""
    inputs = None
    outputs = 1
    if given.layer:
        layers = network_setup.read_layers(given.layer)
        inputs = len(layers[0].weights[0])
        outputs = len(layers[-1].weights)
    elif given.weights is not None:
        weights = _weights(given.weights)
        inputs = len(weights[0] if variants.is_nested(weights) else weights)
    if given.targets is not None and not given.is_network:
        raise Refusal("for_networks", flag="--targets")
    if given.targets not in (None, outputs):
        raise Refusal("target_count", targets=given.targets, units=outputs)
    if given.label and outputs > 1:
        raise Refusal("label_of_many_targets", units=outputs)
    if inputs is None or given.label:
        return []
    only_scores = given.epochs == 0 or (given.is_network and network_setup.has_step_units(given))
    return [inputs] * only_scores + [inputs + outputs] * (outputs > 1)


def read(
    data: object, rows: list[str] | None, options: Options, given: Conventions, notes: Notes
) -> examples.Examples:
    """Read the rows of a run: from DATA, or else as they were typed."""
    if (data is None) == (not rows):
        raise Refusal("data_or_rows")
    given.check()
    if given.algorithm == "backprop" and not given.layer:
        raise Refusal("needs_layers")
    widths = _unlabelled_widths(given)
    if data is None:
        return _typed_rows(rows or [], widths)
    found = examples.read(data, options, notes, given.label, given.ignore, unlabelled_widths=widths)
    if not found.y and not given.layer and found.names and found.names[-1].lower() in _LABEL_NAMES:
        raise Refusal("weight_count", weights=len(found.names), features=len(found.names) - 1)
    return found


def _network(found: examples.Examples, given: Conventions) -> NetworkSetup:
    X = found.X
    names = found.names
    targets: list | None = None
    if found.y:
        amounts = found.amounts() if given.positive is None else None
        targets = found.y if amounts is None else amounts
    if given.layer:
        layers = network_setup.read_layers(given.layer)
        inputs = len(layers[0].weights[0])
        outputs = len(layers[-1].weights)
        if len(X[0]) + bool(found.y) != inputs + outputs and (found.y or len(X[0]) != inputs):
            raise Refusal("row_width", count=len(X[0]) + bool(found.y), inputs=inputs, targets=outputs)
        if len(X[0]) > inputs:
            X, targets, names = [x[:inputs] for x in X], [x[inputs:] for x in X], names[:inputs]
    positive = None if given.positive is None else found.find(given.positive)
    settings = replace(given, weights=_weights(given.weights), bias=_bias(given), positive=positive)
    return replace(network_setup.set_up(X, targets, settings), names=tuple(names))


def set_up(found: examples.Examples, given: Conventions) -> Setup | NetworkSetup:
    if isinstance(given.order, str):
        given = replace(given, order=variants.check_order(_row_numbers(given.order), len(found.X), 1))
    if isinstance(given.visit, str):
        given = replace(given, visit=[n - 1 for n in _row_numbers(given.visit)])
    if given.is_network:
        return _network(found, given)
    weights = _weights(given.weights)
    positive = None if variants.is_nested(weights) and given.positive is None else found.find(given.positive)
    if isinstance(given.weights, str) and len(exact.rows(given.weights)) > 1:
        flat = items(given.weights)
        if len(flat) == len(found.X[0]):
            weights = flat
        elif len(found.X[0]) == 1:
            weights = [[weight] for weight in flat]
    settings = replace(given, weights=weights, bias=_bias(given), positive=positive)
    setup = variants.set_up(found.X, found.y or [1] * len(found.X), settings)
    return replace(setup, names=tuple(found.names), signs=setup.signs if found.y else {})
