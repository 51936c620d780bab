"""A trace of the logistic neuron or of a layered network as a document."""

from collections.abc import Sequence

from rosenblatt.course.rules.backprop import Layer
from rosenblatt.course.rules.values import flattened
from rosenblatt.course.runs import network_run, worktable
from rosenblatt.course.runs.network_run import NetworkRun, NetworkSetup
from rosenblatt.course.runs.network_table import NetworkNames
from rosenblatt.course.views.chain_rule import StepWorking
from rosenblatt.course.views.numbers import NumberFormat
from rosenblatt.course.views.traces import BRIEF_STEPS, cell_heading, feature_lines, order_text
from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.wording.words import Words

_DEFAULT_DECIMALS = 6  # for a run that is not exact
_DETAILED_STEPS = 40  # a longer run shows in full only its first steps and its last
_FIRST_STEPS = 4
_LISTED_EPOCHS = 10  # evenly spaced, in the table of losses


def network_cell_heading(name: str, say: Words, setup: NetworkSetup) -> str:
    """Return the heading of a network's cell. A weight's or a bias's heading says that the value is new."""
    if name.startswith("batch "):
        return say(f"batch_{setup.rule.batch}", name.removeprefix("batch "))
    if name.startswith(("w", "b")):
        return say("new_weight", name)
    return cell_heading(name, say)


class NetworkView:
    """Puts a network's run into words and tables. A method's ``n`` is a step's position, from 0."""

    def __init__(self, run: NetworkRun, say: Words) -> None:
        self.run = run
        self.setup = network_run.setup_of(run)
        self.rule = self.setup.rule
        self.names = NetworkNames(self.setup)
        self.say = say
        self.decimals = self.setup.decimals
        if self.decimals is None and not network_run.is_exact(run):
            self.decimals = _DEFAULT_DECIMALS
        self.show = NumberFormat.of(self.setup, self.decimals)

    def before(self, n: int) -> list[Layer]:
        """Return the layers with which step ``n`` began."""
        if n == 0:
            return self.setup.layers
        return self.run.steps[n - 1].layers

    def working(self, n: int) -> StepWorking:
        """Return the object that writes out the arithmetic of step ``n``."""
        step = self.run.steps[n]
        batch = []
        if step.batch_gradients:
            batch = self.run.steps[n + 1 - len(self.setup.order) : n + 1]
        return StepWorking(self.setup, step, self.before(n), self.show, self.say, batch)

    def weight_lines(self, layers: Sequence[Layer]) -> list[str]:
        """Write a line with each unit's weights and bias, as in "h1: w = (1, 2), b = 0"."""
        lines = []
        for units, (weights, biases) in zip(self.names.units, layers):
            for j, unit in enumerate(units):
                line = f"w = {self.show(weights[j])}"
                if biases:
                    line += f", b = {self.show(biases[j])}"
                if not self.setup.is_neuron:
                    line = f"{unit}: {line}"
                lines.append(line)
        return lines

    def _weights_section(self, moment: str, layers: Sequence[Layer]) -> Document:
        """Return the layers' weights under a heading for the ``moment``, which is "start" or "end"."""
        lines = self.weight_lines(layers)
        if self.setup.is_neuron:
            return [self.say(moment, lines[0])]
        return [self.say(f"{moment}_weights"), Lines(lines)]

    def _layer_line(self, position: int) -> str:
        """Return the sentence that gives the units, inputs and activation of the layer at a position."""
        say = self.say
        units = say.listed(self.names.units[position])
        if self.setup.is_neuron:
            subject = say("neuron")
        elif position < len(self.setup.layers) - 1:
            subject = say("hidden_layer", units)
        else:
            subject = say("output_layer", units)
        sum_formula = f"w·({say.listed(self.names.inputs[position])})"
        if self.setup.layers[position].biases:
            sum_formula += " + b"
        activation = self.rule.activations[position]
        output_at_zero = self.show(activation.output(0))  # the step's sentence states it
        return say("layer_is", subject, sum_formula, say(f"activation_{activation.name}", output_at_zero))

    def rule_lines(self) -> list[str]:
        """Return the sentences that state a network's layers, its loss and its update."""
        setup = self.setup
        lines = [self._layer_line(position) for position in range(len(setup.layers))]
        if setup.targets and self.rule.is_softmax:
            lines.append(self.say("cross_entropy_is"))
        elif setup.targets:
            sum_sign = "Σ" if len(self.names.targets) > 1 else ""
            lines.append(self.say(f"{self.rule.loss}_loss_is", sum_sign))
        if setup.epochs:
            lines.append(self.say(f"rule_backprop_{self.rule.batch}" if setup.is_batch else "rule_backprop"))
            if not self.rule.learns_biases and any(layer.biases for layer in setup.layers):
                lines.append(self.say("biases_fixed"))
        return lines

    def conventions(self) -> Lines:
        """Return the lines that open a network's trace: its features, targets, rule and rounding."""
        setup = self.setup
        say = self.say
        lines = feature_lines(setup.names, say)
        class_targets = setup.class_targets
        if any(str(label).lstrip("+") != str(target) for label, target in class_targets.items()):
            changes = ", ".join(f"{label} → {self.show(target)}" for label, target in class_targets.items())
            lines.append(say("labels_as_targets", ", ".join(map(str, class_targets)), changes))
        lines += self.rule_lines()
        if setup.epochs:
            lines.append(say("rate_order", self.show(self.rule.eta), order_text(setup.order)))
        output = self.rule.activations[-1]
        unreachable = [t for t in flattened(setup.targets) if t < output.lowest or t > output.highest]
        if unreachable:
            lines.append(say("out_of_reach", self.show(unreachable[0])))
        if self.decimals is not None:
            lines.append(say("rounded_to", self.decimals))
        return Lines(lines)

    def step_line(self, n: int) -> str:
        """Return the heading of a network's step ``n``, with its row's features and any targets."""
        step = self.run.steps[n]
        x = self.show(self.setup.X[step.row])
        targets = self.setup.targets_of(step.row)
        if not targets:
            return self.say("row_is", step.row + 1, x)
        t = self.show(targets) if len(targets) > 1 else self.show(targets[0])
        return self.say("step", step.epoch, step.row + 1, x, t, "t")

    def table(self, step_limit: int | None = None) -> Grid:
        """Return a table with a line for each step up to ``step_limit``, and a column for every number."""
        setup = self.setup
        say = self.say
        steps = self.run.steps[:step_limit]
        cell_names = worktable.cell_names(setup)
        header = [say("epoch"), say("row"), *self.names.features]
        if setup.targets:
            header += self.names.targets
        header += [network_cell_heading(name, say, setup) for name in cell_names]
        lines = []
        for step, cells in zip(steps, worktable.work_out(setup, len(steps))):
            given = map(self.show, (*setup.X[step.row], *setup.targets_of(step.row)))
            # Within a batch, a step has no update.
            worked = [self.show(cells[name]) if name in cells else " " for name in cell_names]
            lines.append([str(step.epoch), str(step.row + 1), *given, *worked])
        if setup.epochs == 0:  # a forward pass alone has no column for the epoch
            return Grid(header[1:], [line[1:] for line in lines], left=())
        return Grid(header, lines, left=(), keys=2)

    def unit_table(self, n: int) -> Grid:
        """Return a table of each unit's sum, output and δ in step ``n``."""
        step = self.run.steps[n]
        columns = map(flattened, (self.names.units, step.sums, step.outputs, step.deltas))
        lines = [[unit, *map(self.show, values)] for unit, *values in zip(*columns)]
        return Grid([*map(self.say, ("unit", "unit_sum", "unit_output")), "δ"], lines)

    def weight_table(self, n: int) -> Grid:
        """Return a table of each learned weight's old value, gradient and new value in step ``n``."""
        say = self.say
        step = self.run.steps[n]
        layers_by_heading = {say("old_value"): self.before(n), say("gradient_word"): step.gradients}
        if step.batch_gradients:
            layers_by_heading[say(f"batch_{self.rule.batch}", say("gradient_word"))] = step.batch_gradients
        if step.batch_gradients or not self.setup.is_batch:
            layers_by_heading[say("new_value")] = step.layers
        lines = []
        for layer in reversed(range(len(step.layers))):
            columns = [flattened(layers[layer]) for layers in layers_by_heading.values()]
            for name, *values in zip(self.names.learned(layer), *columns):
                lines.append([name, *map(self.show, values)])
        return Grid([say("weight_word"), *layers_by_heading], lines)

    def _step_tables(self, n: int) -> Document:
        """Return the tables of units and of weights for step ``n``, each followed by the row's loss."""
        step = self.run.steps[n]
        document = [self.unit_table(n), self.say("loss_is", self.show(step.loss or 0)), self.weight_table(n)]
        if step.loss_after is not None:
            document.append(self.say("loss_after_is", self.show(step.loss_after)))
        return document

    def explanation(self, n: int) -> Document:
        """Write out the arithmetic of a network's step ``n``, stage by stage."""
        document: Document = []
        for stage in self.working(n).stages():
            document += [f"{stage.title}:", Lines(stage.lines)]
        return document

    def shown_steps(self, most: int = _DETAILED_STEPS) -> list[int]:
        """Return the steps to show in full. Of more than ``most``, only the first few and the last."""
        step_count = len(self.run.steps)
        if step_count <= most:
            return list(range(step_count))
        return [*range(_FIRST_STEPS), step_count - 1]

    def _output_table(self) -> Grid:
        """Return a table of each row's features, targets, and outputs under the last weights."""
        names = self.names
        rows = zip(self.setup.X, self.setup.targets, self.run.outputs)
        lines = [[str(number), *map(self.show, flattened(row))] for number, row in enumerate(rows, 1)]
        return Grid([self.say("row"), *names.features, *names.targets, *names.units[-1]], lines, left=())

    def _loss_table(self) -> Grid:
        """Return a table of the loss over all rows, at the start and after evenly spaced epochs."""
        losses = self.run.losses
        epochs = {round(self.setup.epochs * n / _LISTED_EPOCHS) for n in range(_LISTED_EPOCHS + 1)}
        header = [self.say("epoch"), self.say("loss_of_all")]
        lines = [[str(epoch or self.say("at_start")), self.show(losses[epoch])] for epoch in sorted(epochs)]
        if self.rule.batch == "mean":  # then the mean is the loss whose gradient was followed
            header.append(self.say("batch_mean", self.say("loss_word")))
            for epoch, line in zip(sorted(epochs), lines):
                line.append(self.show(losses[epoch] / len(self.setup.X)))
        return Grid(header, lines, left=())

    def ending(self) -> Document:
        """Return the last section of a network's trace: its weights, each row's outputs and the losses."""
        run = self.run
        setup = self.setup
        if setup.epochs == 0:
            if setup.targets and len(setup.X) > 1:
                return [self.say("total_loss", self.show(run.losses[0]))]
            return []
        document: Document = []
        if not setup.is_neuron:
            document.append(Title(self.say("result_title")))
        document += [*self._weights_section("end", run.layers), self._output_table(), self._loss_table()]
        if run.losses[-1] > run.losses[0]:
            document.append(self.say("loss_rose"))
        return document

    def document(self, explain: bool = False, step_limit: int | None = None) -> Document:
        """Return a network's whole trace. ``explain`` adds each step's arithmetic.

        A lone neuron or a forward pass gets one table, which ends at ``step_limit``. A larger network that
        learns gets tables for each step.
        """
        step_count = len(self.run.steps)
        document: Document = [self.conventions(), *self._weights_section("start", self.setup.layers)]
        has_one_table = self.setup.is_neuron or self.setup.epochs == 0
        if has_one_table:
            document.append(self.table(step_limit))
            if step_limit is not None and step_count > step_limit:
                document.append(self.say("omitted", f"{step_count - step_limit:,}"))
            if not explain:
                return document + self.ending()
        shown = self.shown_steps()
        left_out = step_count - len(shown)
        for n in shown:
            if left_out and n == shown[-1]:
                document.append(self.say("steps_left_out", left_out))
            document.append(Title(self.step_line(n)))
            if not has_one_table:
                document += self._step_tables(n)
            if explain:
                document += self.explanation(n)
        return document + self.ending()

    def brief(self) -> Document:
        """Return a network's trace for a notebook or the prompt, where a long table is cut short."""
        return self.document(step_limit=BRIEF_STEPS)
