"""A layered network as a textbook states it: the forward pass, and backpropagation.

A unit's δ is ∂L/∂s, the slope of the loss in the unit's sum. Fractions stay fractions wherever they can.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from rosenblatt.course.exact import Number, Values, Write, unchanged
from rosenblatt.course.rules.activations import ACTIVATIONS, LOSSES, Activation


class Layer(NamedTuple):
    weights: tuple[Values, ...]  # a row for each unit, with a weight for each of its inputs
    biases: Values = ()  # one for each unit, or none


def dot(a: Values, b: Values) -> Number:
    return sum(u * v for u, v in zip(a, b))


@dataclass(frozen=True)
class Backprop:
    activations: tuple[Activation, ...]  # one for each layer
    loss: str = "squared"
    eta: Fraction = Fraction(1)
    learns_biases: bool = True

    def forward(
        self, layers: Sequence[Layer], x: Values, write: Write = unchanged
    ) -> tuple[list[Values], list[Values]]:
        """Return each layer's sums and outputs."""
        sums = []
        outputs = []
        for n, ((weights, biases), activation) in enumerate(zip(layers, self.activations)):
            s = tuple(dot(row, x) + (biases[j] if biases else 0) for j, row in enumerate(weights))
            sums.append(write(f"sums {n}", s))
            x = write(f"outputs {n}", tuple(map(activation.output, sums[-1])))
            outputs.append(x)
        return sums, outputs

    def output_delta(self, o: Number, t: Number) -> Number:
        # Under the log loss, the sigmoid's slope cancels against the loss's.
        return o - t if self.loss == "log" else (o - t) * self.activations[-1].slope(o)

    def hidden_deltas(self, n: int, outputs: Values, above: Layer, deltas_above: Values) -> Values:
        """Send the δ of the layer above back along its weights, to the units of layer n."""
        slope = self.activations[n].slope
        leaving = zip(*above.weights)
        return tuple(dot(deltas_above, weights) * slope(h) for weights, h in zip(leaving, outputs))

    def backward(
        self, layers: Sequence[Layer], x: Values, outputs: list[Values], t: Values, write: Write = unchanged
    ) -> tuple[list[Values], list[Layer]]:
        """Return each layer's δ and gradients. A weight's gradient is its unit's δ times its input."""
        deltas: list[Values] = []
        gradients: list[Layer] = []
        delta = tuple(map(self.output_delta, outputs[-1], t))
        for n in reversed(range(len(layers))):
            delta = write(f"deltas {n}", delta)
            inputs = outputs[n - 1] if n else x
            of_weights = tuple(tuple(d * value for value in inputs) for d in delta)
            of_biases = delta if layers[n].biases and self.learns_biases else ()
            deltas.insert(0, delta)
            gradients.insert(0, write(f"gradients {n}", Layer(of_weights, of_biases)))
            if n:
                delta = self.hidden_deltas(n - 1, inputs, layers[n], delta)
        return deltas, gradients

    def moved(self, layer: Layer, gradient: Layer) -> Layer:
        """Take one step against the gradient."""

        def down(values: Values, slopes: Values) -> Values:
            return tuple(value - self.eta * slope for value, slope in zip(values, slopes))

        weights = tuple(map(down, layer.weights, gradient.weights))
        return Layer(weights, down(layer.biases, gradient.biases) if gradient.biases else layer.biases)


def loss_and_gradients(
    layers: Sequence[Layer], x: Values, t: Values, activations: Sequence[str], loss: str
) -> tuple[Number, list[Layer]]:
    """Return one row's loss and each layer's gradients. The log loss needs a sigmoid as the last activation.

    >>> loss_and_gradients([Layer(((1, 2),), (0,))], (3, 1), (4,), ["linear"], "squared")
    (Fraction(1, 2), [Layer(weights=((3, 1),), biases=(1,))])
    """
    rule = Backprop(tuple(ACTIVATIONS[name] for name in activations), loss)
    sums, outputs = rule.forward(layers, x)
    return LOSSES[loss](sums[-1], outputs[-1], t), rule.backward(layers, x, outputs, t)[1]
