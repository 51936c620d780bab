"""A run of any rule as the JSON of ``trace --json``."""

from dataclasses import asdict, fields
from fractions import Fraction
from typing import Any

from rosenblatt.course.rules.adaline import Adaline
from rosenblatt.course.rules.backprop import Layer
from rosenblatt.course.rules.dual import Dual
from rosenblatt.course.rules.many_classes import ManyClasses
from rosenblatt.course.runs import network_run
from rosenblatt.course.runs import neuron_run as tracing
from rosenblatt.course.runs.network_run import NetworkRun
from rosenblatt.course.runs.neuron_run import Run

_FIELDS = ("updates", "weights", "bias", "average_weights", "average_bias", "stop_reason", "period", "scores")


def as_json(run: Run, pocket: bool, voted: bool = False) -> dict[str, Any]:
    """Return the run's facts. Rows count from 1 here, as everywhere in the command."""
    setup = tracing.setup_of(run)
    rule = setup.rule
    steps = [{**asdict(step), "row": step.row + 1} for step in run.steps]
    facts = {"steps": steps, **{name: getattr(run, name) for name in _FIELDS}}
    settings = {
        "weights": setup.weights,
        "bias": setup.bias,
        **{field.name: getattr(rule, field.name) for field in fields(rule)},
        "zero_one": setup.zero_one,
        "order": [row + 1 for row in setup.order],
        "labels": {str(name): max(y, 0) if setup.zero_one else y for name, y in setup.signs.items()},
    }
    for step, taken in zip(steps, run.steps):
        if isinstance(rule, ManyClasses):
            step["prediction"] = str(taken.prediction)
        elif isinstance(rule, Adaline):
            step["error"] = setup.y[taken.row] - taken.score
        elif setup.zero_one:
            step["error"] = max(setup.y[taken.row], 0) - taken.prediction
    if isinstance(rule, ManyClasses):
        settings["classes"] = list(map(str, rule.classes))
    if isinstance(rule, Dual):
        facts |= {"alpha": run.alpha, "gram": rule.gram(setup.X)}
    if pocket:
        facts["pocket"] = [{"step": n + 1, "right": right} for n, right in tracing.pocket(run).items()]
    if voted:
        facts["votes"] = tracing.votes(run)
        facts["voted"] = list(map(rule.predict, facts["votes"]))
    facts["settings"] = settings
    return _as_floats(facts) if setup.may_round else facts


def _as_floats(facts: Any) -> Any:
    """Turn every fraction into a float, so that a run that is not exact has one kind of number."""
    if isinstance(facts, dict):
        return {name: _as_floats(value) for name, value in facts.items()}
    if isinstance(facts, list | tuple):
        return list(map(_as_floats, facts))
    return float(facts) if isinstance(facts, Fraction) else facts


def of_network(run: NetworkRun) -> dict[str, Any]:
    """Return a network's facts. Its numbers are fractions if all are exact and none is to be rounded."""

    def named(layers: list[Layer]) -> list[dict[str, Any]]:
        return [layer._asdict() for layer in layers]

    setup = network_run.setup_of(run)
    steps = []
    for step in run.steps:
        steps.append({field.name: getattr(step, field.name) for field in fields(step)})
        steps[-1].update(row=step.row + 1, gradients=named(step.gradients), layers=named(step.layers))
    facts: dict[str, Any] = {"layers": named(run.layers), "loss": run.loss}
    facts |= {"losses": run.losses, "outputs": run.outputs}
    if setup.is_neuron:
        (weights,), biases = run.layers[0]
        facts |= {"weights": weights, "bias": biases[0] if biases else Fraction(0)}
    settings = {
        "layers": named(setup.layers),
        "activations": [activation.name for activation in setup.rule.activations],
        "loss": setup.rule.loss,
        "eta": setup.rule.eta,
        "fixed_biases": not setup.rule.learns_biases,
        "order": [row + 1 for row in setup.order],
        "labels": {str(label): int(target) for label, target in setup.labels.items()},
    }
    facts |= {"steps": steps, "settings": settings}
    return facts if setup.decimals is None and network_run.is_exact(run) else _as_floats(facts)
