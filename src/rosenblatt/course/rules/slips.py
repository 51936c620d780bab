"""Slips: the wrong versions of each learning rule that students commonly follow.

Marking names a slip when the wrong rule reproduces a student's table.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

from rosenblatt.course.rules.activations import sigmoid
from rosenblatt.course.rules.backprop import Backprop, Layer, dot
from rosenblatt.course.rules.batch import BatchRule
from rosenblatt.course.rules.perceptron import PerceptronRule
from rosenblatt.course.rules.values import Number, Values
from rosenblatt.course.rules.zero_one import as_zero_one


class _StrictMargin(PerceptronRule):
    """A mistaken perceptron that updates when y·s < 0, where it should when y·s ≤ 0."""

    def needs_update(self, y: int, margin: Fraction, prediction: int) -> bool:
        return margin < self.min_margin


class _ZeroOneMargin(PerceptronRule):
    """A mistaken perceptron that takes the label -1 as 0 in the margin y·s."""

    def margin(self, y: int, s: Fraction) -> Fraction:
        return as_zero_one(y) * s


class _ZeroOneUpdate(PerceptronRule):
    """A mistaken perceptron that takes the label -1 as 0 in the update η·y·x."""

    def update_factor(self, y: int) -> Fraction:
        return super().update_factor(as_zero_one(y))


class _ZeroOneThroughout(_ZeroOneMargin, _ZeroOneUpdate):
    """A mistaken perceptron that takes the label -1 as 0 in both the margin and the update."""


@dataclass(frozen=True)
class _MistakenDeltas(Backprop):
    """Backpropagation in which a δ may have the wrong sign, or wrongly have or lack its unit's slope."""

    output_slope: bool = True  # whether an output's δ has the activation's slope as a factor
    hidden_slope: bool = True  # whether a hidden unit's δ has
    sign: int = 1  # of the output's δ

    def output_delta(self, o: Number, t: Number) -> Number:
        delta = self.sign * (o - t)
        if self.output_slope:
            return delta * self.activations[-1].slope(o)
        return delta

    def hidden_deltas(self, n: int, outputs: Values, above: Layer, deltas_above: Values) -> Values:
        if self.hidden_slope:
            return super().hidden_deltas(n, outputs, above, deltas_above)
        return tuple(dot(deltas_above, weights) for weights in zip(*above.weights))


class _UpdatedFirst(Backprop):
    """Mistaken backpropagation that sends δ back along weights that have already been updated."""

    def hidden_deltas(self, n: int, outputs: Values, above: Layer, deltas_above: Values) -> Values:
        gradient = Layer(tuple(tuple(delta * h for h in outputs) for delta in deltas_above))
        return super().hidden_deltas(n, outputs, self.after_update(above, gradient), deltas_above)


class _BiasesKept(Backprop):
    """Mistaken backpropagation that updates the weights and forgets the biases."""

    def after_update(self, layer: Layer, gradient: Layer) -> Layer:
        return super().after_update(layer, Layer(gradient.weights))


class _SeparateSigmoids(Backprop):
    """A mistaken forward pass that gives each output a sigmoid of its own, where they share a softmax."""

    def layer_outputs(self, n: int, sums: Values) -> Values:
        if self.activations[n].is_softmax:
            return tuple(map(sigmoid, sums))
        return super().layer_outputs(n, sums)


def _network_slips(rule: Backprop) -> Iterator[tuple[str, Backprop]]:
    """Yield the name and the mistaken rule of each common slip in backpropagation."""
    has_slope = rule.loss == "squared"  # under the log loss, the output's δ has none
    correct = _MistakenDeltas(**vars(rule), output_slope=has_slope)
    if len(rule.activations) > 1:
        yield "updated_weights", _UpdatedFirst(**vars(rule))
        yield "slope", replace(correct, hidden_slope=False)
        yield "slope", replace(correct, hidden_slope=False, output_slope=False)
    if not has_slope:
        yield "extra_slope", replace(correct, output_slope=True)
    elif rule.activations[-1].name != "linear":  # whose slope is 1
        yield "slope", replace(correct, output_slope=False)
    if rule.is_softmax:
        yield "sigmoids", _SeparateSigmoids(**vars(rule))
    if rule.batch:
        yield "batch", replace(rule, batch=None)
        yield "mean_or_sum", replace(rule, batch="sum" if rule.batch == "mean" else "mean")
    yield "ascent", replace(correct, sign=-1)
    yield "ascent", replace(correct, eta=-rule.eta)
    yield "delta_sign", replace(correct, sign=-1, eta=-rule.eta)
    yield "bias", _BiasesKept(**vars(rule))
    if rule.eta != 1:
        yield "rate", replace(rule, eta=Fraction(1))


def _neuron_slips(rule: PerceptronRule) -> Iterator[tuple[str, PerceptronRule]]:
    """Yield the name and the mistaken rule of each common slip in the perceptron or one of its variants."""
    is_plain = type(rule) is PerceptronRule
    if is_plain and rule.update == "margin":
        yield "strict", _StrictMargin(**asdict(rule))
    yield "bias", replace(rule, fit_intercept=False)
    if is_plain:
        for mistaken_type in (_ZeroOneThroughout, _ZeroOneMargin, _ZeroOneUpdate):
            yield "zero_one", mistaken_type(**asdict(rule))
        # The other convention's test for an update: first with its own step size, then with the right one.
        if rule.update == "margin":
            yield "other_rule", replace(rule, update="error")
            yield "other_rule", replace(rule, update="error", eta=rule.eta / 2)
        else:
            yield "other_rule", replace(rule, update="margin")
            yield "other_rule", replace(rule, update="margin", eta=rule.eta * 2)
    if isinstance(rule, BatchRule):
        yield "batch", replace(rule, batch=not rule.batch)
        if rule.batch:
            yield "mean_or_sum", replace(rule, mean=not rule.mean)
    yield "sign", replace(rule, eta=-rule.eta)
    other_tie = "negative" if rule.tie == "positive" else "positive"
    yield "tie", replace(rule, tie=other_tie)


def slips_of(rule: PerceptronRule | Backprop) -> Iterator[tuple[str, Any]]:
    """Yield each common mistake in following ``rule``, as its name and the mistaken rule."""
    if isinstance(rule, Backprop):
        return _network_slips(rule)
    return _neuron_slips(rule)
