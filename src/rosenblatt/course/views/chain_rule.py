"""One step of a network written out, with the numbers in every formula."""

from collections.abc import Iterator
from typing import NamedTuple

from rosenblatt.course.exact import Number, Values, leaves
from rosenblatt.course.rules.backprop import Layer
from rosenblatt.course.runs.network_run import NetworkSetup, NetworkStep
from rosenblatt.course.runs.network_table import Names
from rosenblatt.course.views.numbers import Numbers
from rosenblatt.wording.words import Words

# How each activation is written, and its slope as a factor in terms of its output.
_FUNCTIONS = {
    "sigmoid": "σ({})",
    "tanh": "tanh({})",
    "relu": "max(0, {})",
    "step": "step({})",
    "linear": "{}",
}
_SLOPES = {"sigmoid": "·{0}·(1 - {0})", "tanh": "·(1 - {0}²)", "relu": "·[{0} > 0]", "linear": ""}


class Stage(NamedTuple):
    """A part of a step. ``kind`` is forward, loss, backward, gradient or update."""

    kind: str
    layer: int | None  # from 0. None if the stage is about all layers
    title: str
    lines: list[str]


class Working:
    """The arithmetic of one step. ``before`` holds the layers with which the step began."""

    def __init__(
        self, setup: NetworkSetup, step: NetworkStep, before: list[Layer], show: Numbers, say: Words
    ) -> None:
        self.setup = setup
        self.step = step
        self.before = before
        self.show = show
        self.say = say
        self.names = Names(setup)
        self.last = len(before) - 1
        self.inputs: list[Values] = [setup.X[step.row], *step.outputs]

    def _sum_of_products(self, left: Values, right: Values) -> str:
        return " + ".join(f"{self.show.term(a)}·{self.show.term(b)}" for a, b in zip(left, right))

    def _forward(self, n: int) -> Iterator[str]:
        show = self.show
        (weights, biases) = self.before[n]
        function = _FUNCTIONS[self.setup.rule.activations[n].name]
        for j, unit in enumerate(self.names.units[n]):
            bias = f" + {show.term(biases[j])}" if biases else ""
            s = show(self.step.sums[n][j])
            products = self._sum_of_products(weights[j], self.inputs[n])
            yield f"{self.names.of_unit('s', unit)} = {products}{bias} = {s}"
            worked = "" if function == "{}" else f"{function.format(s)} = "
            yield f"{unit} = {worked}{show(self.step.outputs[n][j])}"

    def _loss(self, loss: Number) -> str:
        term = self.show.term
        pairs = [(term(t), term(o)) for t, o in zip(self.setup.targets[self.step.row], self.step.outputs[-1])]
        if self.setup.rule.loss == "log":
            worked = " ".join(f"- {t}·ln {o} - (1 - {t})·ln(1 - {o})" for t, o in pairs)
            return f"L = -{worked[2:]} = {self.show(loss)}"
        return f"L = {' + '.join(f'½·({t} - {o})²' for t, o in pairs)} = {self.show(loss)}"

    def _output_deltas(self) -> Iterator[str]:
        names = self.names
        rule = self.setup.rule
        term = self.show.term
        formula = "{0} - {1}" if rule.loss == "log" else "({0} - {1})" + _SLOPES[rule.activations[-1].name]
        for j, (unit, target) in enumerate(zip(names.units[-1], names.targets)):
            numbers = formula.format(
                term(self.step.outputs[-1][j]), term(self.setup.targets[self.step.row][j])
            )
            delta = names.of_unit("δ", unit)
            s = names.of_unit("s", unit)
            yield f"{delta} = ∂L/∂{unit}·∂{unit}/∂{s} = {formula.format(unit, target)}"
            yield f"{delta} = {numbers} = {self.show(self.step.deltas[-1][j])}"

    def _hidden_deltas(self, n: int) -> Iterator[str]:
        names = self.names
        step = self.step
        slope = _SLOPES[self.setup.rule.activations[n].name]
        for j, (unit, leaving) in enumerate(zip(names.units[n], zip(*self.before[n + 1].weights))):
            blame = " + ".join(f"δ({above})·{names.of_weight(unit, above)}" for above in names.units[n + 1])
            yield f"δ({unit}) = ∂L/∂{unit}·∂{unit}/∂s({unit}) = ({blame}){slope.format(unit)}"
            blame = self._sum_of_products(step.deltas[n + 1], leaving)
            h = self.show.term(step.outputs[n][j])
            yield f"δ({unit}) = ({blame}){slope.format(h)} = {self.show(step.deltas[n][j])}"

    def _gradients(self, n: int) -> Iterator[str]:
        names = self.names
        show = self.show
        gradient = self.step.gradients[n]
        for unit, delta, row in zip(names.units[n], self.step.deltas[n], gradient.weights):
            for source, value, result in zip(names.inputs[n], self.inputs[n], row):
                formula = f"∂L/∂{names.of_weight(source, unit)} = {names.of_unit('δ', unit)}·{source}"
                yield f"{formula} = {show.term(delta)}·{show.term(value)} = {show(result)}"
        for unit, result in zip(names.units[n], gradient.biases):
            yield f"∂L/∂{names.of_unit('b', unit)} = {names.of_unit('δ', unit)} = {show(result)}"

    def _updates(self, n: int) -> Iterator[str]:
        show = self.show
        step = self.step
        eta = self.show.term(self.setup.rule.eta)
        values = map(leaves, (self.before[n], step.gradients[n], step.layers[n]))
        for name, old, gradient, new in zip(self.names.learned(n), *values):
            yield f"{name} ← {show(old)} - {eta}·{show.term(gradient)} = {show(new)}"

    def stages(self) -> Iterator[Stage]:
        say = self.say
        step = self.step
        layers = range(self.last + 1)

        def title(kind: str, n: int) -> str:
            return say("of_layer", say(kind), n + 1) if self.last else say(kind)

        for n in layers:
            yield Stage("forward", n, title("stage_forward", n), list(self._forward(n)))
        if step.loss is not None:
            yield Stage("loss", None, say("stage_loss"), [self._loss(step.loss)])
        if step.loss_after is None:
            return
        for n in layers[::-1]:
            deltas = self._output_deltas() if n == self.last else self._hidden_deltas(n)
            yield Stage("backward", n, title("stage_backward", n), list(deltas))
            yield Stage("gradient", n, title("stage_gradient", n), list(self._gradients(n)))
        updates = [line for n in layers[::-1] for line in self._updates(n)]
        after = say("loss_after_is", self.show(step.loss_after))
        yield Stage("update", None, say("stage_update"), [*updates, after])
