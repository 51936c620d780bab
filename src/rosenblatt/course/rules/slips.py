"""The rules that students follow by mistake."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

from rosenblatt.course.exact import Number, Values
from rosenblatt.course.rules.adaline import Adaline
from rosenblatt.course.rules.backprop import Backprop, Layer, dot
from rosenblatt.course.rules.perceptron import Rule


class _Strict(Rule):
    def needs_update(self, y: int, margin: Fraction, prediction: int) -> bool:
        return margin < self.min_margin


class _ZeroOneProduct(Rule):
    def margin(self, y: int, s: Fraction) -> Fraction:
        return max(y, 0) * s


class _ZeroOneStep(Rule):
    def factor(self, y: int) -> Fraction:
        return super().factor(max(y, 0))


class _ZeroOneBoth(_ZeroOneProduct, _ZeroOneStep):
    pass


@dataclass(frozen=True)
class _MistakenBackprop(Backprop):
    output_slope: bool = True  # True if the output's δ has the activation's slope as a factor
    hidden_slope: bool = True
    sign: int = 1  # of the output's δ

    def output_delta(self, o: Number, t: Number) -> Number:
        return self.sign * (o - t) * (self.activations[-1].slope(o) if self.output_slope else 1)

    def hidden_deltas(self, n: int, outputs: Values, above: Layer, deltas_above: Values) -> Values:
        if self.hidden_slope:
            return super().hidden_deltas(n, outputs, above, deltas_above)
        return tuple(dot(deltas_above, weights) for weights in zip(*above.weights))


class _UpdatedFirst(Backprop):
    """Sends δ back along weights that have already been updated."""

    def hidden_deltas(self, n: int, outputs: Values, above: Layer, deltas_above: Values) -> Values:
        gradient = Layer(tuple(tuple(delta * h for h in outputs) for delta in deltas_above))
        return super().hidden_deltas(n, outputs, self.moved(above, gradient), deltas_above)


class _BiasesKept(Backprop):
    def moved(self, layer: Layer, gradient: Layer) -> Layer:
        return super().moved(layer, Layer(gradient.weights))


def _of_network(rule: Backprop) -> Iterator[tuple[str, Backprop]]:
    has_slope = rule.loss == "squared"
    right = _MistakenBackprop(**vars(rule), output_slope=has_slope)
    if len(rule.activations) > 1:
        yield "updated_weights", _UpdatedFirst(**vars(rule))
        yield "slope", replace(right, hidden_slope=False)
        yield "slope", replace(right, hidden_slope=False, output_slope=False)
    yield "slope" if has_slope else "extra_slope", replace(right, output_slope=not has_slope)
    yield "ascent", replace(right, sign=-1)
    yield "ascent", replace(right, eta=-rule.eta)
    yield "delta_sign", replace(right, sign=-1, eta=-rule.eta)
    yield "bias", _BiasesKept(**vars(rule))
    if rule.eta != 1:
        yield "rate", replace(rule, eta=Fraction(1))


def of(rule: Any) -> Iterator[tuple[str, Any]]:
    """Yield each slip that a student of this rule may make: its name, and the rule that results."""
    return _of_network(rule) if isinstance(rule, Backprop) else _of_one_neuron(rule)


def _of_one_neuron(rule: Rule) -> Iterator[tuple[str, Rule]]:
    is_plain = type(rule) is Rule
    by_margin = rule.update == "margin"
    if is_plain and by_margin:
        yield "strict", _Strict(**asdict(rule))
    yield "bias", replace(rule, fit_intercept=False)
    if is_plain:
        for kind in (_ZeroOneBoth, _ZeroOneProduct, _ZeroOneStep):
            yield "zero_one", kind(**asdict(rule))
        other = replace(rule, update="error" if by_margin else "margin")
        yield "other_rule", other
        # The other rule's test, with the right rule's step size.
        yield "other_rule", replace(other, eta=rule.eta / 2 if by_margin else rule.eta * 2)
    if isinstance(rule, Adaline):
        yield "batch", replace(rule, batch=not rule.batch)
    yield "sign", replace(rule, eta=-rule.eta)
    yield "tie", replace(rule, tie="negative" if rule.tie == "positive" else "positive")
