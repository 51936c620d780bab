"""Building the setup of a network's run from rows and options: its layers, its rule and its targets."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.course.conventions import DEFAULT_MAX_ITER, RuleOptions
from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.exact import is_list, is_nested
from rosenblatt.course.inputs.labels import label_list, signs_of
from rosenblatt.course.rules import activations
from rosenblatt.course.rules.activations import Activation
from rosenblatt.course.rules.backprop import Backprop, Layer
from rosenblatt.course.rules.values import Vector, flattened
from rosenblatt.course.runs import checks
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.messages import Message, Refusal

_ACTIVATIONS = ("sigmoid", "tanh", "relu", "step", "linear")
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


def _starting_layers(options: RuleOptions, feature_count: int) -> list[Layer]:
    """Return the layers that the user gave, or else the logistic neuron as a layer of one unit."""
    if options.layer:
        if options.bias not in (None, 0):
            raise Refusal("bias_with_layer")
        layers = read_layers(options.layer)
        if layers[0].input_count != feature_count:
            raise Refusal("first_layer_misfit", weights=layers[0].input_count, features=feature_count)
        return layers
    if options.algorithm == "backprop":
        raise Refusal("needs_layers")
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


def _backprop_rule(options: RuleOptions, layer_count: int) -> Backprop:
    """Return the rule that the options ask for, with a loss and with an activation for each layer."""
    names = _activation_names(options)
    is_logistic = options.algorithm == "logistic" and names == ["sigmoid"]
    default_loss = "log" if is_logistic else "squared"
    loss = options.loss or default_loss
    rule.check_choice("--loss", loss, activations.LOSSES)
    if len(names) == 1 and layer_count > 1:
        names *= layer_count
        if loss == "log":
            names[-1] = "sigmoid"
    if len(names) != layer_count:
        raise Refusal("activation_count", names=len(names), layers=layer_count)
    if loss == "log" and names[-1] != "sigmoid":
        raise Refusal("log_needs_sigmoid", name=names[-1])
    by_name = activations.ACTIVATIONS | {"step": activations.step(options.tie)}
    return Backprop(
        activations=tuple(by_name[name] for name in names),
        loss=loss,
        eta=exact.fraction(options.eta, "--eta"),
        learns_biases=options.learns_biases,
    )


def _as_numbers(labels: list) -> list[Fraction] | None:
    """Return the labels as fractions, or None if any label is not a number."""
    try:
        return [exact.fraction(label, "y") for label in labels]
    except Refusal:
        return None


def _single_output_targets(
    labels: list, output: Activation, positive: object
) -> tuple[list[Vector], dict[object, Fraction]]:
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


def _read_targets(
    y: Any, row_count: int, unit_count: int, output: Activation, positive: object
) -> tuple[list[Vector], dict[object, Fraction]]:
    """Return each row's targets, one for each output unit, and each class's target if ``y`` holds classes."""
    target_lists = _target_lists(y, row_count)
    for targets in target_lists:
        if len(targets) != unit_count:
            raise Refusal("target_count", targets=len(targets), units=unit_count)
    first_targets = label_list([targets[0] for targets in target_lists], row_count)
    if unit_count == 1:
        return _single_output_targets(first_targets, output, positive)
    if positive is not None:
        raise Refusal("not_together", flag="--positive", other="--targets")
    return [exact.vector(targets, "y") for targets in target_lists], {}


def _check_log_loss_targets(targets: list[Vector]) -> None:
    """Refuse a target below 0 or above 1, for which the log loss means nothing."""
    for target in flattened(targets):
        if not 0 <= target <= 1:
            raise Refusal("log_needs_shares", value=f"{float(target):g}")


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
    layers = _starting_layers(options, len(rows[0]))
    backprop = _backprop_rule(options, len(layers))
    targets: list[Vector] = []
    class_targets: dict[object, Fraction] = {}
    if y is not None:
        output = backprop.activations[-1]
        unit_count = layers[-1].unit_count
        targets, class_targets = _read_targets(y, len(rows), unit_count, output, options.positive)
    elif epochs > 0:
        raise Refusal("needs_targets")
    if backprop.loss == "log":
        _check_log_loss_targets(targets)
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
