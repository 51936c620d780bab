"""The functions in a network: activations, each with its slope, and the losses."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from rosenblatt.course.rules.values import Number, Values

_SATURATED = 1e-6  # nearer than this to 0 or 1, a sigmoid's output has too few digits left for a logarithm


class Activation(NamedTuple):
    """An activation function, with its derivative and the range of its outputs."""

    name: str
    output: Callable[[Number], Number]  # given the unit's weighted sum
    slope: Callable[[Number], Number]  # given the unit's output, as a student works it out
    lowest: float
    highest: float

    @property
    def is_softmax(self) -> bool:
        """True for the softmax, whose units share their outputs out among them."""
        return self.name == "softmax"

    def outputs(self, sums: Values) -> Values:
        """Return the outputs of a layer's units, given their weighted sums."""
        if self.is_softmax:
            return softmax(sums)
        return tuple(map(self.output, sums))


def sigmoid(s: Number) -> float:
    """Return 1 / (1 + e^-s)."""
    if s >= 0:
        return 1 / (1 + math.exp(-s))
    return math.exp(s) / (1 + math.exp(s))  # equal in value, and cannot overflow for a very negative sum


def softmax(sums: Values) -> Values:
    """Return e^s / Σe^s for each of a layer's sums."""
    largest = max(sums)  # subtracting it changes no output, and keeps e^s from overflowing
    powers = [math.exp(s - largest) for s in sums]
    total = sum(powers)
    return tuple(power / total for power in powers)


def step(tie: str) -> Activation:
    """Return the perceptron's 0/1 step. A sum of exactly 0 gives 1 if ``tie`` is "positive", and else 0."""
    if tie == "positive":
        return Activation("step", lambda s: Fraction(s >= 0), lambda o: 0, 0, 1)
    return Activation("step", lambda s: Fraction(s > 0), lambda o: 0, 0, 1)


ACTIVATIONS = {
    "sigmoid": Activation("sigmoid", sigmoid, lambda o: o * (1 - o), 0, 1),
    "tanh": Activation("tanh", math.tanh, lambda o: 1 - o * o, -1, 1),
    "relu": Activation("relu", lambda s: max(Fraction(0), s), lambda o: int(o > 0), 0, math.inf),
    "linear": Activation("linear", lambda s: s, lambda o: 1, -math.inf, math.inf),
    # Its output is e^s, divided by the layer's total. Its slope is that in the unit's own sum.
    "softmax": Activation("softmax", math.exp, lambda o: o * (1 - o), 0, 1),
}


def squared_loss(sums: Values, outputs: Values, targets: Values) -> Number:
    """Return ½·Σ(t - o)² over the output units. ``sums`` is unused, but every loss is given it."""
    return sum((t - o) ** 2 for o, t in zip(outputs, targets)) * Fraction(1, 2)


def log_loss(sums: Values, outputs: Values, targets: Values) -> Number:
    """Return -Σ(t·ln o + (1 - t)·ln(1 - o)) over the output units, where o is the sigmoid of a sum."""
    loss = 0.0
    for s, o, t in zip(sums, outputs, targets):
        if _SATURATED < o < 1 - _SATURATED:
            loss -= t * math.log(o) + (1 - t) * math.log(1 - o)
        else:  # an equal formula in s, which keeps its digits
            loss += max(s, 0) - t * s + math.log1p(math.exp(-math.fabs(s)))
    return loss


def cross_entropy(sums: Values, outputs: Values, targets: Values) -> Number:
    """Return -Σ t·ln o over the output units, which is the log loss of a softmax."""
    largest = max(sums)
    log_total = math.log(sum(math.exp(s - largest) for s in sums))
    loss = 0.0
    for s, o, t in zip(sums, outputs, targets):
        if o > _SATURATED:
            loss -= t * math.log(o)
        else:  # an equal formula in s, which keeps its digits
            loss -= t * (s - largest - log_total)
    return loss


LOSSES = {"squared": squared_loss, "log": log_loss}
