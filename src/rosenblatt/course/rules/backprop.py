"""A layered network as a textbook states it: the forward pass, and backpropagation.

A unit's δ is ∂L/∂s, the slope of the loss in the unit's sum. Fractions stay fractions wherever they can.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from rosenblatt.course.rules.activations import ACTIVATIONS, LOSSES, Activation, cross_entropy
from rosenblatt.course.rules.values import Number, Values, Write, unchanged


class Layer(NamedTuple):
    """The weights and biases of one layer of a network, or the gradients of the loss in them."""

    weights: tuple[Values, ...]  # a row for each unit, with a weight for each of its inputs
    biases: Values = ()  # one for each unit, or none

    @property
    def unit_count(self) -> int:
        """The number of units in the layer."""
        return len(self.weights)

    @property
    def input_count(self) -> int:
        """The number of inputs that each unit of the layer takes."""
        return len(self.weights[0])


def dot(a: Values, b: Values) -> Number:
    """Return the dot product of two vectors."""
    return sum(u * v for u, v in zip(a, b))


def weighted_sums(layer: Layer, inputs: Values) -> Values:
    """Return s = w·x + b for each unit of a layer."""
    biases = layer.biases or (0,) * layer.unit_count
    return tuple(dot(weights, inputs) + bias for weights, bias in zip(layer.weights, biases))


@dataclass(frozen=True)
class Backprop:
    """The learning rule of a layered network: gradient descent by backpropagation."""

    activations: tuple[Activation, ...]  # one for each layer
    loss: str = "squared"
    eta: Fraction = Fraction(1)  # the learning rate η
    learns_biases: bool = True
    batch: str | None = None  # "mean" or "sum" for one update an epoch. None for an update after each row

    @property
    def is_softmax(self) -> bool:
        """True if the output layer is a softmax. The log loss is then the cross-entropy."""
        return self.activations[-1].is_softmax

    def layer_outputs(self, n: int, sums: Values) -> Values:
        """Return the outputs of layer ``n``, given its units' weighted sums."""
        return self.activations[n].outputs(sums)

    def loss_of(self, sums: Values, outputs: Values, t: Values) -> Number:
        """Return one row's loss, given the output layer's sums and outputs, and the targets ``t``."""
        if self.is_softmax:
            return cross_entropy(sums, outputs, t)
        return LOSSES[self.loss](sums, outputs, t)

    def forward(
        self, layers: Sequence[Layer], x: Values, write: Write = unchanged
    ) -> tuple[list[Values], list[Values]]:
        """Run the forward pass on the row ``x``, and return each layer's sums and outputs.

        Each vector passes through ``write(name, vector)``, which may record or replace it.
        """
        sums = []
        outputs = []
        inputs = x
        for n, layer in enumerate(layers):
            sums.append(write(f"sums {n}", weighted_sums(layer, inputs)))
            outputs.append(write(f"outputs {n}", self.layer_outputs(n, sums[n])))
            inputs = outputs[n]
        return sums, outputs

    def output_delta(self, o: Number, t: Number) -> Number:
        """Return δ = ∂L/∂s for an output unit with the output ``o`` and the target ``t``."""
        if self.loss == "log":
            return o - t  # the slope of a sigmoid or a softmax cancels against the loss's
        return (o - t) * self.activations[-1].slope(o)

    def hidden_deltas(self, n: int, outputs: Values, above: Layer, deltas_above: Values) -> Values:
        """Return δ for each unit of hidden layer ``n``, by sending back the δ of the layer ``above`` it."""
        slope = self.activations[n].slope
        outgoing_weights = zip(*above.weights)
        return tuple(dot(deltas_above, weights) * slope(h) for weights, h in zip(outgoing_weights, outputs))

    def backward(
        self, layers: Sequence[Layer], x: Values, outputs: list[Values], t: Values, write: Write = unchanged
    ) -> tuple[list[Values], list[Layer]]:
        """Return each layer's δ and gradients, given a row ``x``, each layer's outputs and the targets ``t``.

        A weight's gradient is its unit's δ times its input.
        """
        inputs = [x, *outputs]  # of each layer
        deltas: list[Values] = []
        gradients: list[Layer] = []
        delta = tuple(map(self.output_delta, outputs[-1], t))
        for n in reversed(range(len(layers))):
            delta = write(f"deltas {n}", delta)
            gradient = Layer(tuple(tuple(d * value for value in inputs[n]) for d in delta))
            if layers[n].biases and self.learns_biases:
                gradient = Layer(gradient.weights, biases=delta)
            deltas.insert(0, delta)
            gradients.insert(0, write(f"gradients {n}", gradient))
            if n > 0:
                delta = self.hidden_deltas(n - 1, inputs[n], layers[n], delta)
        return deltas, gradients

    def batch_gradient(self, gradients: Sequence[Layer]) -> Layer:
        """Return the mean or the sum of one layer's gradients over the rows of a batch."""
        share = Fraction(1, len(gradients)) if self.batch == "mean" else 1

        def combine(vectors: Sequence[Values]) -> Values:
            return tuple(sum(slopes) * share for slopes in zip(*vectors))

        weights_by_unit = zip(*(gradient.weights for gradient in gradients))
        biases = combine([gradient.biases for gradient in gradients])
        return Layer(tuple(map(combine, weights_by_unit)), biases)

    def after_update(self, layer: Layer, gradient: Layer) -> Layer:
        """Return a layer after one step against its gradient. Biases without a gradient stay as they are."""

        def descend(values: Values, slopes: Values) -> Values:
            return tuple(value - self.eta * slope for value, slope in zip(values, slopes))

        weights = tuple(map(descend, layer.weights, gradient.weights))
        if not gradient.biases:
            return Layer(weights, layer.biases)
        return Layer(weights, descend(layer.biases, gradient.biases))


def loss_and_gradients(
    layers: Sequence[Layer], x: Values, t: Values, activations: Sequence[str], loss: str
) -> tuple[Number, list[Layer]]:
    """Return one row's loss and each layer's gradients. The log loss needs a sigmoid or softmax output.

    >>> loss_and_gradients([Layer(((1, 2),), (0,))], (3, 1), (4,), ["linear"], "squared")
    (Fraction(1, 2), [Layer(weights=((3, 1),), biases=(1,))])
    """
    rule = Backprop(tuple(ACTIVATIONS[name] for name in activations), loss)
    sums, outputs = rule.forward(layers, x)
    _, gradients = rule.backward(layers, x, outputs, t)
    return rule.loss_of(sums[-1], outputs[-1], t), gradients
