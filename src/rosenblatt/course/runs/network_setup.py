"""The network that the settings of ``trace`` ask for: its layers, its rule and its targets."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.course import exact
from rosenblatt.course.exact import Vector
from rosenblatt.course.rules import activations
from rosenblatt.course.rules.activations import Activation
from rosenblatt.course.rules.backprop import Backprop, Layer
from rosenblatt.course.runs import neuron_setup as variants
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import MOST_EPOCHS
from rosenblatt.course.runs.neuron_setup import Settings, is_list
from rosenblatt.messages import Message, Refusal

_ACTIVATIONS = ("sigmoid", "tanh", "relu", "step", "linear")
# Typed weights with brackets are rows in brackets, perhaps within one more pair.
_BRACKETED = re.compile(r"[^\[\]()]*|(?:[\[(]\s*)?(?:[\[(][^\[\]()]*[\])][\s,;]*)+[\])]?")


def _weights_and_biases(given: Any) -> tuple[Any, Any]:
    """Split a layer, in any of the forms that ``trace`` takes, into its rows of weights and its biases."""
    if isinstance(given, str):
        weights, _, biases = given.partition("|")
        return exact.rows(weights) if _BRACKETED.fullmatch(weights.strip()) else [], exact.items(biases)
    if isinstance(given, Mapping):
        return given.get("weights"), given.get("biases")
    parts = list(given) if is_list(given) else []
    is_pair = len(parts) == 2 and is_list(parts[0]) and any(map(is_list, parts[0]))
    return (parts[0], parts[1]) if is_pair else (parts, None)


def _layer(given: object, number: int) -> Layer:
    rows, given_biases = _weights_and_biases(given)
    rows = list(rows) if is_list(rows) else []
    if not variants.is_nested(rows):
        raise Refusal("bad_layer", number=number)
    weights = tuple(exact.vector(row, "--layer") for row in rows)
    if len(set(map(len, weights))) > 1 or not weights[0]:
        raise Refusal("uneven_layer", number=number, lengths=list(map(len, weights)))
    if given_biases is None:
        return Layer(weights)
    biases = exact.vector(given_biases if is_list(given_biases) else [given_biases], "--layer")
    if len(biases) not in (0, 1, len(weights)):
        raise Refusal("layer_biases", number=number, biases=len(biases), units=len(weights))
    return Layer(weights, biases * len(weights) if len(biases) == 1 else biases)


def read_layers(given: Sequence | str) -> list[Layer]:
    """Read the layers, and check that each takes as many inputs as the one before it has units."""
    layers: list[Layer] = []
    size = 0
    for number, one in enumerate([given] if isinstance(given, str | Mapping) else given, 1):
        layer = _layer(one, number)
        if layers and len(layer.weights[0]) != len(layers[-1].weights):
            units = len(layers[-1].weights)
            raise Refusal("layers_misfit", number=number, weights=len(layer.weights[0]), units=units)
        size += len(exact.leaves(layer))
        limits.check(size, limits.TRACED_WEIGHTS, Message("many_trace_weights"))
        layers.append(layer)
    return layers


def _starting_layers(settings: Settings, width: int) -> list[Layer]:
    if settings.layer:
        if settings.bias not in (None, 0):
            raise Refusal("bias_with_layer")
        layers = read_layers(settings.layer)
        if len(layers[0].weights[0]) != width:
            raise Refusal("first_layer_misfit", weights=len(layers[0].weights[0]), features=width)
        return layers
    if settings.algorithm == "backprop":
        raise Refusal("needs_layers")
    limits.check(width + 1, limits.TRACED_WEIGHTS, Message("many_trace_weights"))
    bias = exact.fraction(0 if settings.bias is None else settings.bias, "--bias")
    biases = (bias,) if bias or settings.learns_biases else ()
    return [Layer((variants.starting_weights(settings.weights, width),), biases)]


def _activation_names(settings: Settings) -> list[str]:
    given = "sigmoid" if settings.activation is None else settings.activation
    names = exact.items(given.lower()) if isinstance(given, str) else list(given)
    for name in names or [""]:
        rule.check_choice("--activation", name, _ACTIVATIONS)
    return names


def has_step_units(settings: Settings) -> bool:
    """True if a layer has step units. They have no slope, so the network cannot learn."""
    return "step" in _activation_names(settings)


def _rule(settings: Settings, depth: int) -> Backprop:
    names = _activation_names(settings)
    is_logistic = settings.algorithm == "logistic" and names == ["sigmoid"]
    loss = settings.loss or ("log" if is_logistic else "squared")
    rule.check_choice("--loss", loss, activations.LOSSES)
    if len(names) == 1 and depth > 1:
        names = names * (depth - 1) + (["sigmoid"] if loss == "log" else names)
    if len(names) != depth:
        raise Refusal("activation_count", names=len(names), layers=depth)
    if loss == "log" and names[-1] != "sigmoid":
        raise Refusal("log_needs_sigmoid", name=names[-1])
    known = activations.ACTIVATIONS | {"step": activations.step(settings.tie)}
    chosen = tuple(known[name] for name in names)
    return Backprop(chosen, loss, exact.fraction(settings.eta, "--eta"), settings.learns_biases)


def _one_target(
    labels: list, output: Activation, positive: object
) -> tuple[list[Vector], dict[object, Fraction]]:
    """Return the targets of a single output unit and, if the labels are classes, which target each became.

    Numbers are targets as they stand, except for ±1 under a unit that cannot go below 0.
    """
    if positive is None:
        try:
            labels = [exact.fraction(label, "y") for label in labels]
        except Refusal:
            pass  # words, which are classes
        else:
            if output.lowest < 0 or set(labels) not in ({-1}, {-1, 1}):
                return [(amount,) for amount in labels], {}
    low = Fraction(-1 if output.name == "tanh" else 0)
    targets = {
        label: Fraction(1) if sign > 0 else low for label, sign in exact.signs(labels, positive).items()
    }
    return [(targets[label],) for label in labels], targets


def _targets(
    y: Any, rows: int, units: int, output: Activation, positive: object
) -> tuple[list[Vector], dict[object, Fraction]]:
    y = y.to_numpy() if hasattr(y, "to_numpy") else y
    y = y.tolist() if hasattr(y, "tolist") else list(y) if is_list(y) else [y]
    if rows == 1 and not variants.is_nested(y):
        y = [y]
    lists = [list(row) if is_list(row) else [row] for row in y]
    for row in lists:
        if len(row) != units:
            raise Refusal("target_count", targets=len(row), units=units)
    labels = exact.labels_of([row[0] for row in lists], rows)
    if units == 1:
        return _one_target(labels, output, positive)
    if positive is not None:
        raise Refusal("not_together", flag="--positive", other="--targets")
    return [exact.vector(row, "y") for row in lists], {}


def _epochs(settings: Settings) -> int:
    if has_step_units(settings):
        if settings.epochs:
            raise Refusal("step_cannot_learn")
        return 0
    if settings.epochs is not None:
        return settings.epochs
    return 1 if settings.max_iter == MOST_EPOCHS else settings.max_iter


def set_up(X: Any, y: Any, settings: Settings) -> NetworkSetup:
    """Check the rows and the settings, and return the run that they ask for. ``y`` may be None."""
    settings.check()
    rows = exact.matrix(X)
    epochs = _epochs(settings)
    layers = _starting_layers(settings, len(rows[0]))
    chosen = _rule(settings, len(layers))
    if y is None and epochs:
        raise Refusal("needs_targets")
    units = len(layers[-1].weights)
    output = chosen.activations[-1]
    targets, labels = ([], {}) if y is None else _targets(y, len(rows), units, output, settings.positive)
    if chosen.loss == "log" and (outside := [t for t in exact.leaves(targets) if not 0 <= t <= 1]):
        raise Refusal("log_needs_shares", value=f"{float(outside[0]):g}")
    order = variants.visiting_order(settings, len(rows))
    names = tuple(map(str, getattr(X, "columns", ())))
    return NetworkSetup(rows, targets, order, layers, chosen, epochs, labels, names, settings.decimals)
