"""A trace of the logistic neuron or of a layered network as a document."""

from collections.abc import Sequence

from rosenblatt.course.exact import leaves
from rosenblatt.course.rules.backprop import Layer
from rosenblatt.course.runs import network_run, network_table, worktable
from rosenblatt.course.runs.network_run import NetworkRun
from rosenblatt.course.views.chain_rule import Working
from rosenblatt.course.views.numbers import Numbers
from rosenblatt.course.views.traces import BRIEF_STEPS, cell_name, feature_lines, visits_text
from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.wording.words import Words

_USUAL_DECIMALS = 6
_DETAILED_STEPS = 40  # a longer run shows only its first steps and its last in full
_FIRST_STEPS = 4
_LISTED_EPOCHS = 10


def heading(name: str, say: Words) -> str:
    """Return the name of a network's cell as its table has it. A weight's cell holds the new weight."""
    return say("new_weight", name) if name[0] in "wb" else cell_name(name, say)


class NetworkView:
    """Puts a network's run into words and tables."""

    def __init__(self, run: NetworkRun, say: Words) -> None:
        self.run = run
        self.setup = network_run.setup_of(run)
        self.say = say
        self.names, self.rule = network_table.Names(self.setup), self.setup.rule
        self.decimals = self.setup.decimals
        if self.decimals is None and not network_run.is_exact(run):
            self.decimals = _USUAL_DECIMALS
        self.show = Numbers.of(self.setup, self.decimals)

    def before(self, n: int) -> list[Layer]:
        return self.run.steps[n - 1].layers if n else self.setup.layers

    def working(self, n: int) -> Working:
        return Working(self.setup, self.run.steps[n], self.before(n), self.show, self.say)

    def held(self, layers: Sequence[Layer]) -> list[str]:
        """Write each unit's weights and bias, as in "h1: w = (1, 2), b = 0"."""
        lines = []
        for units, (weights, biases) in zip(self.names.units, layers):
            for j, unit in enumerate(units):
                text = f"w = {self.show(weights[j])}" + (f", b = {self.show(biases[j])}" if biases else "")
                lines.append(text if self.setup.is_neuron else f"{unit}: {text}")
        return lines

    def _weights(self, kind: str, layers: Sequence[Layer]) -> Document:
        """Return the weights under the words for the start or the end."""
        if self.setup.is_neuron:
            return [self.say(kind, *self.held(layers))]
        return [self.say(f"{kind}_weights"), Lines(self.held(layers))]

    def rule_lines(self) -> list[str]:
        setup = self.setup
        rule = self.rule
        say = self.say
        lines = []
        for n, (layer, activation) in enumerate(zip(setup.layers, rule.activations)):
            kind = "hidden_layer" if n < len(setup.layers) - 1 else "output_layer"
            name = say("neuron") if setup.is_neuron else say(kind, say.listed(self.names.units[n]))
            sums = f"w·({say.listed(self.names.inputs[n])})" + (" + b" if layer.biases else "")
            formula = say(f"activation_{activation.name}", self.show(activation.output(0)))
            lines.append(say("layer_is", name, sums, formula))
        if setup.targets:
            lines.append(say(f"{rule.loss}_loss_is", "Σ" if len(self.names.targets) > 1 else ""))
        if setup.epochs:
            lines.append(say("rule_backprop"))
            if not rule.learns_biases and any(layer.biases for layer in setup.layers):
                lines.append(say("biases_fixed"))
        return lines

    def conventions(self) -> Lines:
        setup = self.setup
        say = self.say
        lines = feature_lines(self.setup.names, self.say)
        if any(str(label).lstrip("+") != str(target) for label, target in setup.labels.items()):
            changes = ", ".join(f"{label} → {t}" for label, t in setup.labels.items())
            lines.append(say("labels_as_targets", ", ".join(map(str, setup.labels)), changes))
        lines += self.rule_lines()
        if setup.epochs:
            lines.append(say("rate_order", self.show(self.rule.eta), visits_text(setup.order)))
        output = self.rule.activations[-1]
        if beyond := [t for t in leaves(setup.targets) if not output.lowest <= t <= output.highest]:
            lines.append(say("out_of_reach", self.show(beyond[0])))
        return Lines(lines + ([] if self.decimals is None else [say("rounded_to", self.decimals)]))

    def step_line(self, n: int) -> str:
        step = self.run.steps[n]
        setup = self.setup
        x = self.show(setup.X[step.row])
        if not setup.targets:
            return self.say("row_is", step.row + 1, x)
        t = setup.targets[step.row]
        return self.say("step", step.epoch, step.row + 1, x, self.show(t if len(t) > 1 else t[0]), "t")

    def table(self, length: int | None = None) -> Grid:
        """Return a line for each of the first ``length`` steps, with a column for every number."""
        setup = self.setup
        say = self.say
        steps = self.run.steps[:length]
        names = worktable.cell_names(setup)
        targets = self.names.targets if setup.targets else []
        header = [
            say("epoch"),
            say("row"),
            *self.names.inputs[0],
            *targets,
            *(heading(name, say) for name in names),
        ]
        rows = []
        for step, cells in zip(steps, worktable.rows(setup, len(steps))):
            given = [*setup.X[step.row], *(setup.targets[step.row] if targets else ())]
            numbers = [*given, *(cells[name] for name in names)]
            rows.append([str(step.epoch), str(step.row + 1), *map(self.show, numbers)])
        if not setup.epochs:
            return Grid(header[1:], [row[1:] for row in rows], ())
        return Grid(header, rows, (), 2)

    def units(self, n: int) -> Grid:
        """Return each unit's sum, output and δ in step n."""
        step = self.run.steps[n]
        columns = map(leaves, (step.sums, step.outputs, step.deltas))
        rows = [[unit, *map(self.show, values)] for unit, *values in zip(leaves(self.names.units), *columns)]
        return Grid([*map(self.say, ("unit", "unit_sum", "unit_output")), "δ"], rows)

    def changes(self, n: int) -> Grid:
        """Return each learned weight before step n, its gradient, and its new value."""
        step = self.run.steps[n]
        rows = []
        for k in reversed(range(len(step.layers))):
            columns = map(leaves, (self.before(n)[k], step.gradients[k], step.layers[k]))
            rows += [
                [name, *map(self.show, values)] for name, *values in zip(self.names.learned(k), *columns)
            ]
        return Grid([*map(self.say, ("weight_word", "old_value", "gradient_word", "new_value"))], rows)

    def step(self, n: int) -> Document:
        step = self.run.steps[n]
        say = self.say
        loss, after = (self.show(value or 0) for value in (step.loss, step.loss_after))
        blocks = [self.units(n), say("loss_is", loss), self.changes(n), say("loss_after_is", after)]
        return [Title(self.step_line(n)), *blocks]

    def explanation(self, n: int) -> Document:
        return [
            block for stage in self.working(n).stages() for block in (f"{stage.title}:", Lines(stage.lines))
        ]

    def shown_steps(self, most: int = _DETAILED_STEPS) -> list[int]:
        count = len(self.run.steps)
        return list(range(count)) if count <= most else [*range(_FIRST_STEPS), count - 1]

    def ending(self) -> Document:
        run = self.run
        setup = self.setup
        say = self.say
        show = self.show
        if not setup.epochs:
            return [say("total_loss", show(run.losses[0]))] if setup.targets and len(setup.X) > 1 else []
        epochs = sorted({round(setup.epochs * n / _LISTED_EPOCHS) for n in range(_LISTED_EPOCHS + 1)})
        losses = [[str(epoch) if epoch else say("at_start"), show(run.losses[epoch])] for epoch in epochs]
        header = [say("row"), *self.names.inputs[0], *self.names.targets, *self.names.units[-1]]
        rows = [
            [str(n), *map(show, (*x, *t, *o))]
            for n, (x, t, o) in enumerate(zip(setup.X, setup.targets, run.outputs), 1)
        ]
        blocks: Document = [] if setup.is_neuron else [Title(say("result_title"))]
        blocks += [*self._weights("end", run.layers), Grid(header, rows, ())]
        blocks.append(Grid([say("epoch"), say("loss_of_all")], losses, ()))
        return [*blocks, say("loss_rose")] if run.losses[-1] > run.losses[0] else blocks

    def document(self, explain: bool = False, length: int | None = None) -> Document:
        """Return the whole trace. A table with a line for each step stops after ``length`` of them."""
        say = self.say
        count = len(self.run.steps)
        document: Document = [self.conventions(), *self._weights("start", self.setup.layers)]
        fits_a_line = self.setup.is_neuron or not self.setup.epochs
        if fits_a_line:
            document.append(self.table(length))
            if length is not None and count > length:
                document.append(say("omitted", f"{count - length:,}"))
        shown = self.shown_steps() if explain or not fits_a_line else []
        for n in shown:
            if n == count - 1 and count > len(shown):
                document.append(say("steps_left_out", count - len(shown)))
            document += [Title(self.step_line(n))] if fits_a_line else self.step(n)
            document += self.explanation(n) if explain else []
        return document + self.ending()

    def brief(self) -> Document:
        """Return the document for a notebook or the prompt."""
        return self.document(length=BRIEF_STEPS)
