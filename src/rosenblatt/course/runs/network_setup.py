"""Building the setup of a network's run from rows and options: its layers, its rule and its targets."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.course.conventions import DEFAULT_MAX_ITER, RuleOptions
from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.exact import is_list, is_nested
from rosenblatt.course.rules import activations
from rosenblatt.course.rules.backprop import Backprop, Layer
from rosenblatt.course.rules.values import Vector, flattened
from rosenblatt.course.runs import checks, network_targets
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.messages import Message, Refusal

_ACTIVATIONS = ("sigmoid", "tanh", "relu", "step", "linear", "softmax")
# Typed weights have no brackets at all, or are rows in brackets, perhaps within one more pair.
_WELL_BRACKETED = re.compile(r"[^\[\]()]*|(?:[\[(]\s*)?(?:[\[(][^\[\]()]*[\])][\s,;]*)+[\])]?")


def _weights_and_biases(layer: Any) -> tuple[Any, Any]:
    """Split a user's layer into its rows of weights and its biases, neither of them checked yet.

    A layer is text such as "1,2;3,4|0,0", a mapping, a pair (weights, biases), or the weights alone.
    """
    if isinstance(layer, str):
        weights, _, biases = layer.partition("|")
        if not _WELL_BRACKETED.fullmatch(weights.strip()):
            return [], None
        return exact.split_rows(weights), exact.split_items(biases)
    if isinstance(layer, Mapping):
        return layer.get("weights"), layer.get("biases")
    if not is_list(layer):
        return [], None
    parts = list(layer)
    starts_with_matrix = len(parts) == 2 and is_list(parts[0]) and any(map(is_list, parts[0]))
    if starts_with_matrix:
        return parts[0], parts[1]
    return parts, None


def _read_layer(layer: object, number: int) -> Layer:
    """Return a user's layer in fractions. ``number`` is its position from 1, for error messages."""
    rows, given_biases = _weights_and_biases(layer)
    if is_list(rows):
        rows = list(rows)
    if not is_nested(rows):
        raise Refusal("bad_layer", number=number)
    weights = tuple(exact.vector(row, "--layer") for row in rows)
    lengths = [len(row) for row in weights]
    if len(set(lengths)) > 1 or lengths[0] == 0:
        raise Refusal("uneven_layer", number=number, lengths=lengths)
    if given_biases is None:
        return Layer(weights)
    if not is_list(given_biases):
        given_biases = [given_biases]
    biases = exact.vector(given_biases, "--layer")
    if len(biases) == 1:
        biases *= len(weights)  # a single bias is given to every unit
    if biases and len(biases) != len(weights):
        raise Refusal("layer_biases", number=number, biases=len(biases), units=len(weights))
    return Layer(weights, biases)


def read_layers(given_layers: Sequence | str) -> list[Layer]:
    """Return the user's layers in fractions. Each must have an input for each unit of the layer before it."""
    if isinstance(given_layers, str | Mapping):
        given_layers = [given_layers]
    layers: list[Layer] = []
    weight_count = 0
    for number, given_layer in enumerate(given_layers, 1):
        layer = _read_layer(given_layer, number)
        if layers and layer.input_count != layers[-1].unit_count:
            raise Refusal(
                "layers_misfit", number=number, weights=layer.input_count, units=layers[-1].unit_count
            )
        weight_count += len(flattened(layer))
        limits.check(weight_count, limits.TRACED_WEIGHTS, Message("many_trace_weights"))
        layers.append(layer)
    return layers


def _zero_softmax_layer(options: RuleOptions, feature_count: int, unit_count: int) -> Layer:
    """Return the one layer of softmax regression, which starts from zeros."""
    if options.weights is not None or options.bias not in (None, 0):
        raise Refusal("softmax_start")
    limits.check(unit_count * (feature_count + 1), limits.TRACED_WEIGHTS, Message("many_trace_weights"))
    weights = ((Fraction(0),) * feature_count,) * unit_count
    if not options.learns_biases:
        return Layer(weights)
    return Layer(weights, (Fraction(0),) * unit_count)


def _starting_layers(options: RuleOptions, rows: list[Vector], y: Any) -> list[Layer]:
    """Return the layers that the user gave, or else one layer: a logistic neuron, or a softmax."""
    feature_count = len(rows[0])
    if options.layer:
        if options.bias not in (None, 0):
            raise Refusal("bias_with_layer")
        layers = read_layers(options.layer)
        if layers[0].input_count != feature_count:
            raise Refusal("first_layer_misfit", weights=layers[0].input_count, features=feature_count)
        return layers
    if options.algorithm == "backprop":
        raise Refusal("needs_layers")
    if has_softmax(options):
        if y is None:
            raise Refusal("softmax_start")
        return [_zero_softmax_layer(options, feature_count, network_targets.implied_outputs(y, len(rows)))]
    limits.check(feature_count + 1, limits.TRACED_WEIGHTS, Message("many_trace_weights"))
    bias = checks.starting_bias(options.bias)
    weights = checks.starting_weights(options.weights, feature_count)
    if bias == 0 and not options.learns_biases:
        return [Layer((weights,))]
    return [Layer((weights,), (bias,))]


def _activation_names(options: RuleOptions) -> list[str]:
    """Return the checked names in the ``activation`` option, which is a sigmoid by default."""
    if options.activation is None:
        return ["sigmoid"]
    if isinstance(options.activation, str):
        names = exact.split_items(options.activation.lower())
    else:
        names = list(options.activation)
    for name in names or [""]:  # so that an empty list is refused too
        rule.check_choice("--activation", name, _ACTIVATIONS)
    return names


def has_step_units(options: RuleOptions) -> bool:
    """Return whether a layer has the step activation. It has no slope, so the network cannot learn."""
    return "step" in _activation_names(options)


def has_softmax(options: RuleOptions) -> bool:
    """Return whether the output layer is a softmax, which takes a row's class in place of its targets."""
    return _activation_names(options)[-1] == "softmax"


def _backprop_rule(options: RuleOptions, layer_count: int) -> Backprop:
    """Return the rule that the options ask for, with a loss and with an activation for each layer."""
    names = _activation_names(options)
    is_logistic = options.algorithm == "logistic" and names == ["sigmoid"]
    is_softmax = has_softmax(options)
    default_loss = "log" if is_logistic or is_softmax else "squared"
    loss = options.loss or default_loss
    rule.check_choice("--loss", loss, activations.LOSSES)
    if "softmax" in names[:-1] or (is_softmax and loss != "log"):
        raise Refusal("softmax_place")
    # A single name stands for every layer. But only outputs can be a softmax, and the log loss needs outputs
    # from 0 to 1, so the other layers or the outputs are then sigmoids.
    if names == ["softmax"]:
        names = ["sigmoid"] * (layer_count - 1) + names
    elif len(names) == 1 and layer_count > 1:
        names *= layer_count
        if loss == "log":
            names[-1] = "sigmoid"
    if len(names) != layer_count:
        raise Refusal("activation_count", names=len(names), layers=layer_count)
    if loss == "log" and names[-1] not in ("sigmoid", "softmax"):
        raise Refusal("log_needs_sigmoid", name=names[-1])
    by_name = activations.ACTIVATIONS | {"step": activations.step(options.tie)}
    return Backprop(
        activations=tuple(by_name[name] for name in names),
        loss=loss,
        eta=exact.fraction(options.eta, "--eta"),
        learns_biases=options.learns_biases,
        batch=options.batch,
    )


def _epoch_count(options: RuleOptions) -> int:
    """Return how many epochs a network trains: 1 by default, and 0 for a forward pass alone."""
    if has_step_units(options):
        if options.epochs:
            raise Refusal("step_cannot_learn")
        return 0
    if options.epochs is not None:
        return options.epochs
    if options.max_iter != DEFAULT_MAX_ITER:
        return options.max_iter
    return 1


def set_up(X: Any, y: Any, options: RuleOptions) -> NetworkSetup:
    """Check the rows, targets and options, and return the setup of a network's run.

    For a forward pass alone, ``y`` may be None.
    """
    checks.check_options(options)
    rows = exact.matrix(X)
    epochs = _epoch_count(options)
    layers = _starting_layers(options, rows, y)
    backprop = _backprop_rule(options, len(layers))
    targets: list[Vector] = []
    class_targets: network_targets.ClassTargets = {}
    output = backprop.activations[-1]
    unit_count = layers[-1].unit_count
    if output.is_softmax and unit_count < 2:
        raise Refusal("softmax_units")
    if y is not None:
        targets, class_targets = network_targets.read_targets(
            y, len(rows), unit_count, output, options.positive
        )
    elif epochs > 0:
        raise Refusal("needs_targets")
    if backprop.loss == "log":
        network_targets.check_log_loss_targets(targets, output)
    return NetworkSetup(
        X=rows,
        targets=targets,
        order=checks.visiting_order(options, len(rows)),
        layers=layers,
        rule=backprop,
        epochs=epochs,
        class_targets=class_targets,
        names=exact.column_names(X),
        decimals=options.decimals,
    )
