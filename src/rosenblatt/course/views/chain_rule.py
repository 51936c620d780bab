"""One step of backpropagation written out, with the numbers in every formula."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rosenblatt.course.rules.backprop import Layer
from rosenblatt.course.rules.values import Number, Values, flattened
from rosenblatt.course.runs.network_run import NetworkSetup, NetworkStep
from rosenblatt.course.runs.network_table import NetworkNames
from rosenblatt.course.views.numbers import NumberFormat
from rosenblatt.wording.words import Words

# How each activation is written, given the unit's sum. A linear unit's output is its sum.
_FUNCTIONS = {"sigmoid": "σ({})", "tanh": "tanh({})", "relu": "max(0, {})", "step": "step({})"}
# How each activation's slope is written as a factor, given the unit's output.
_SLOPES = {"sigmoid": "·{0}·(1 - {0})", "tanh": "·(1 - {0}²)", "relu": "·[{0} > 0]", "linear": ""}
_LARGEST_EXPONENT = 5  # beyond ± this, a softmax is written with its largest sum taken from every sum


class WorkingStage(NamedTuple):
    """One stage of a written-out step of backpropagation, such as one layer's forward pass."""

    kind: str  # forward, loss, backward, gradient, batch or update
    layer: int | None  # from 0. None if the stage is about all layers
    title: str
    lines: list[str]


class StepWorking:
    """Writes out the arithmetic of one step of a network. ``before`` holds the layers that it began with.

    ``batch`` holds the steps whose gradients the step combines, if it is the last of a batch.
    """

    def __init__(
        self,
        setup: NetworkSetup,
        step: NetworkStep,
        before: list[Layer],
        show: NumberFormat,
        say: Words,
        batch: list[NetworkStep],
    ) -> None:
        self.setup = setup
        self.step = step
        self.before = before
        self.batch = batch
        self.show = show
        self.say = say
        self.names = NetworkNames(setup)
        self.inputs: list[Values] = [setup.X[step.row], *step.outputs]  # of each layer

    def _forward_lines(self, layer: int) -> Iterator[str]:
        """Yield two lines for each unit of a layer: its weighted sum, and its output."""
        show = self.show
        weights, biases = self.before[layer]
        activation = self.setup.rule.activations[layer].name
        for j, unit in enumerate(self.names.units[layer]):
            terms = show.products(weights[j], self.inputs[layer])
            if biases:
                terms.append(show.factor(biases[j]))
            s = show(self.step.sums[layer][j])
            yield f"{self.names.of_unit('s', unit)} = {' + '.join(terms)} = {s}"
            output = show(self.step.outputs[layer][j])
            if activation == "linear":
                yield f"{unit} = {output}"
            elif activation != "softmax":
                yield f"{unit} = {_FUNCTIONS[activation].format(s)} = {output}"
        if activation == "softmax":  # whose outputs need all the sums
            yield from self.softmax_lines()

    def softmax_lines(self) -> Iterator[str]:
        """Yield a line for the total of e^s over the output units, and then one for each unit's share."""
        show = self.show
        sums = self.step.sums[-1]
        exponents = list(map(show.factor, sums))
        if math.fabs(max(sums)) > _LARGEST_EXPONENT:
            exponents = [f"({show(s)} - {show.factor(max(sums))})" for s in sums]
            sums = tuple(s - max(sums) for s in sums)
        powers = [math.exp(s) for s in sums]
        total = show(sum(powers))
        symbols = " + ".join(f"e^{exponent}" for exponent in exponents)
        yield f"Z = {symbols} = {' + '.join(map(show, powers))} = {total}"
        for unit, exponent, power, output in zip(
            self.names.units[-1], exponents, powers, self.step.outputs[-1]
        ):
            yield f"{unit} = e^{exponent}/Z = {show(power)}/{total} = {show(output)}"

    def _loss_line(self, loss: Number) -> str:
        """Write the formula of the step's loss with its targets and outputs in it, and then its value."""
        targets = map(self.show.factor, self.setup.targets[self.step.row])
        outputs = map(self.show.factor, self.step.outputs[-1])
        if self.setup.rule.is_softmax:
            terms = [f"{t}·ln {o}" for t, o in zip(targets, outputs)]
            return f"L = -{' - '.join(terms)} = {self.show(loss)}"
        if self.setup.rule.loss == "log":
            terms = [f"{t}·ln {o} - (1 - {t})·ln(1 - {o})" for t, o in zip(targets, outputs)]
            return f"L = -{' - '.join(terms)} = {self.show(loss)}"
        terms = [f"½·({t} - {o})²" for t, o in zip(targets, outputs)]
        return f"L = {' + '.join(terms)} = {self.show(loss)}"

    def _output_delta_lines(self) -> Iterator[str]:
        """Yield two lines for each output unit's δ: the chain rule in symbols, and then in numbers."""
        names = self.names
        rule = self.setup.rule
        # In the formula, {0} is the output and {1} is the target.
        formula = "{0} - {1}"
        if rule.loss != "log":
            formula = f"({formula}){_SLOPES[rule.activations[-1].name]}"
        for j, (unit, target_name) in enumerate(zip(names.units[-1], names.targets)):
            delta = names.of_unit("δ", unit)
            s = names.of_unit("s", unit)
            chain = f"∂L/∂{unit}·∂{unit}/∂{s}"
            if rule.is_softmax:  # every output depends on every sum
                chain = f"Σ ∂L/∂o·∂o/∂{s}"
            yield f"{delta} = {chain} = {formula.format(unit, target_name)}"
            output = self.show.factor(self.step.outputs[-1][j])
            target = self.show.factor(self.setup.targets[self.step.row][j])
            yield f"{delta} = {formula.format(output, target)} = {self.show(self.step.deltas[-1][j])}"

    def _hidden_delta_lines(self, layer: int) -> Iterator[str]:
        """Yield two lines for each δ of a hidden layer: the chain rule in symbols, and then in numbers."""
        names = self.names
        step = self.step
        slope = _SLOPES[self.setup.rule.activations[layer].name]
        outgoing_weights = list(zip(*self.before[layer + 1].weights))
        for j, unit in enumerate(names.units[layer]):
            symbols = " + ".join(f"δ({fed})·{names.of_weight(unit, fed)}" for fed in names.units[layer + 1])
            yield f"δ({unit}) = ∂L/∂{unit}·∂{unit}/∂s({unit}) = ({symbols}){slope.format(unit)}"
            numbers = " + ".join(self.show.products(step.deltas[layer + 1], outgoing_weights[j]))
            output = self.show.factor(step.outputs[layer][j])
            yield f"δ({unit}) = ({numbers}){slope.format(output)} = {self.show(step.deltas[layer][j])}"

    def _gradient_lines(self, layer: int) -> Iterator[str]:
        """Yield a line for the gradient of each weight of a layer, and then of each learned bias."""
        names = self.names
        show = self.show
        gradients = self.step.gradients[layer]
        for unit, delta, unit_gradients in zip(
            names.units[layer], self.step.deltas[layer], gradients.weights
        ):
            for source, value, gradient in zip(names.inputs[layer], self.inputs[layer], unit_gradients):
                formula = f"∂L/∂{names.of_weight(source, unit)} = {names.of_unit('δ', unit)}·{source}"
                yield f"{formula} = {show.factor(delta)}·{show.factor(value)} = {show(gradient)}"
        for unit, gradient in zip(names.units[layer], gradients.biases):
            yield f"∂L/∂{names.of_unit('b', unit)} = {names.of_unit('δ', unit)} = {show(gradient)}"

    def _batch_lines(self, layer: int) -> Iterator[str]:
        """Yield a line for each weight and bias of a layer: the mean or sum of its rows' gradients."""
        by_row = [flattened(step.gradients[layer]) for step in self.batch]
        combined = flattened(self.step.batch_gradients[layer])
        for name, gradient, *slopes in zip(self.names.learned(layer), combined, *by_row):
            working = self.show.combination(slopes, is_mean=self.setup.rule.batch == "mean")
            yield f"∂L/∂{name} = {working} = {self.show(gradient)}"

    def _update_lines(self, layer: int) -> Iterator[str]:
        """Yield a line for each learned weight and bias of a layer: old value - η·gradient = new value."""
        show = self.show
        eta = show.factor(self.setup.rule.eta)
        old_values = flattened(self.before[layer])
        gradients = flattened((self.step.batch_gradients or self.step.gradients)[layer])
        new_values = flattened(self.step.layers[layer])
        for name, old, gradient, new in zip(self.names.learned(layer), old_values, gradients, new_values):
            yield f"{name} ← {show(old)} - {eta}·{show.factor(gradient)} = {show(new)}"

    def _layer_stage(self, kind: str, layer: int, lines: Iterator[str]) -> WorkingStage:
        """Return one layer's lines as a stage, whose title names the layer if the network has several."""
        title = self.say(f"stage_{kind}")
        if len(self.before) > 1:
            title = self.say("of_layer", title, layer + 1)
        return WorkingStage(kind, layer, title, list(lines))

    def stages(self) -> Iterator[WorkingStage]:
        """Yield the stages of a network's step in order: forward, the loss, backward, and the update."""
        step = self.step
        layers = range(len(self.before))
        for layer in layers:
            yield self._layer_stage("forward", layer, self._forward_lines(layer))
        if step.loss is not None:
            yield WorkingStage("loss", None, self.say("stage_loss"), [self._loss_line(step.loss)])
        if not step.deltas:  # a forward pass alone
            return
        for layer in reversed(layers):
            if layer == layers[-1]:
                yield self._layer_stage("backward", layer, self._output_delta_lines())
            else:
                yield self._layer_stage("backward", layer, self._hidden_delta_lines(layer))
            yield self._layer_stage("gradient", layer, self._gradient_lines(layer))
        if step.batch_gradients:
            lines = [line for layer in reversed(layers) for line in self._batch_lines(layer)]
            yield WorkingStage("batch", None, self.say(f"stage_batch_{self.setup.rule.batch}"), lines)
        elif self.setup.is_batch:
            return
        lines = [line for layer in reversed(layers) for line in self._update_lines(layer)]
        if step.loss_after is not None:
            lines.append(self.say("loss_after_is", self.show(step.loss_after)))
        yield WorkingStage("update", None, self.say("stage_update"), lines)
