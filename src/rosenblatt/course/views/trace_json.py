"""A run of any rule as the JSON of ``trace --json``. Rows count from 1, as everywhere in the command."""

from dataclasses import asdict, fields
from fractions import Fraction
from typing import Any

from rosenblatt.course.rules.adaline import AdalineRule
from rosenblatt.course.rules.backprop import Layer
from rosenblatt.course.rules.dual import DualRule
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.rules.perceptron import Step
from rosenblatt.course.rules.values import mapped
from rosenblatt.course.rules.zero_one import as_zero_one
from rosenblatt.course.runs import network_run, neuron_run
from rosenblatt.course.runs.network_run import NetworkRun, NetworkSetup, NetworkStep
from rosenblatt.course.runs.neuron_run import NeuronRun, NeuronSetup

_RUN_FIELDS = "updates weights bias average_weights average_bias stop_reason period scores"


def _as_floats(facts: Any) -> Any:
    """Turn every fraction in nested data into a float, so that an inexact run has one kind of number."""
    if isinstance(facts, dict):
        return {name: _as_floats(value) for name, value in facts.items()}
    if isinstance(facts, list | tuple):
        return list(map(_as_floats, facts))
    if isinstance(facts, Fraction):
        return float(facts)
    return facts


def _fields_of(record: Any) -> dict[str, Any]:
    """Return a dataclass's fields by name. Unlike ``asdict``, this does not copy or convert their values."""
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _neuron_step(step: Step, setup: NeuronSetup) -> dict[str, Any]:
    """Return one step of a perceptron or Adaline as JSON data, with its error if the rule has one."""
    facts = asdict(step)
    facts["row"] = step.row + 1
    if isinstance(setup.rule, ManyClassesRule):
        facts["prediction"] = str(step.prediction)
    elif isinstance(setup.rule, AdalineRule):
        facts["error"] = setup.y[step.row] - step.score
    elif setup.zero_one:
        facts["error"] = as_zero_one(setup.y[step.row]) - step.prediction
    return facts


def _neuron_settings(setup: NeuronSetup) -> dict[str, Any]:
    """Return the starting values, rule, order and labels of a perceptron's or Adaline's run as JSON data."""
    labels = {str(label): sign for label, sign in setup.signs.items()}
    if setup.zero_one:
        labels = {label: as_zero_one(sign) for label, sign in labels.items()}
    settings = {
        "weights": setup.weights,
        "bias": setup.bias,
        **_fields_of(setup.rule),
        "zero_one": setup.zero_one,
        "order": [row + 1 for row in setup.order],
        "labels": labels,
    }
    if isinstance(setup.rule, ManyClassesRule):
        settings["classes"] = list(map(str, setup.rule.classes))
    return settings


def of_neuron(run: NeuronRun, pocket: bool, voted: bool) -> dict[str, Any]:
    """Return a perceptron's or Adaline's run as JSON data, with its pocket and its votes if asked."""
    setup = neuron_run.setup_of(run)
    facts: dict[str, Any] = {"steps": [_neuron_step(step, setup) for step in run.steps]}
    for name in _RUN_FIELDS.split():
        facts[name] = getattr(run, name)
    if isinstance(setup.rule, DualRule):
        facts["alpha"] = run.alpha
        facts["gram"] = setup.rule.gram(setup.X)
    if pocket:
        records = neuron_run.pocket_records(run)
        facts["pocket"] = [{"step": n + 1, "right": right} for n, right in records.items()]
    if voted:
        facts["votes"] = neuron_run.votes(run)
        facts["voted"] = list(map(setup.rule.predict, facts["votes"]))
    facts["settings"] = _neuron_settings(setup)
    if setup.may_round:
        return _as_floats(facts)
    return facts


def _layers(layers: list[Layer]) -> list[dict[str, Any]]:
    """Return each layer as a dictionary with its "weights" and its "biases"."""
    return [layer._asdict() for layer in layers]


def _network_step(step: NetworkStep) -> dict[str, Any]:
    """Return one step of a network as JSON data."""
    facts = _fields_of(step)
    facts.update(row=step.row + 1, gradients=_layers(step.gradients), layers=_layers(step.layers))
    facts["batch_gradients"] = _layers(step.batch_gradients)
    return facts


def _network_settings(setup: NetworkSetup) -> dict[str, Any]:
    """Return the starting layers, rule, order and labels of a network's run as JSON data."""
    return {
        "layers": _layers(setup.layers),
        "activations": [activation.name for activation in setup.rule.activations],
        "loss": setup.rule.loss,
        "eta": setup.rule.eta,
        "batch": setup.rule.batch,
        "fixed_biases": not setup.rule.learns_biases,
        "order": [row + 1 for row in setup.order],
        "labels": {str(label): mapped(int, target) for label, target in setup.class_targets.items()},
    }


def of_network(run: NetworkRun) -> dict[str, Any]:
    """Return a network's run as JSON data: in fractions if it is exact and unrounded, and else in floats."""
    setup = network_run.setup_of(run)
    facts: dict[str, Any] = {
        "layers": _layers(run.layers),
        "loss": run.loss,
        "losses": run.losses,
        "outputs": run.outputs,
    }
    if setup.is_neuron:
        facts["weights"] = run.weights
        facts["bias"] = run.bias
    facts["steps"] = [_network_step(step) for step in run.steps]
    facts["settings"] = _network_settings(setup)
    if setup.decimals is None and network_run.is_exact(run):
        return facts
    return _as_floats(facts)
