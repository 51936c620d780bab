"""A trace of the perceptron as a document. ``variants`` has the other rules."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import isqrt
from typing import Any

from rosenblatt.course.rules.dual import DualRule
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.rules.perceptron import Step, score
from rosenblatt.course.runs import neuron_run, worktable
from rosenblatt.course.runs.neuron_run import HasWeights, NeuronRun
from rosenblatt.course.runs.orders import Ending
from rosenblatt.course.runs.worktable import StepCells, StepColumn
from rosenblatt.course.views.numbers import LARGEST_FLOAT, NumberFormat
from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words

BRIEF_STEPS = 200  # shown in a notebook or at the prompt
_LISTED_ROWS = 8  # more rows in their natural order are written as "1, 2, ..., n"
_TRANSLATED_WORDS = ("average", "score", "margin", "prediction", "update")  # within cells' names
_SYMBOLS = {"dw": "Δw", "db": "Δb", "alpha": "α"}


def cell_heading(name: str, say: Words) -> str:
    """Return the heading that a reader sees for a column's or a cell's name, such as "Δw2" for "dw2"."""
    if name == "loss":
        return say("loss_word")
    if name == "loss after":
        return say("loss_after_word")
    words = {word: say(word) for word in _TRANSLATED_WORDS}
    words.update(_SYMBOLS, error=say("error_column"))
    return re.sub("[a-z]+", lambda match: words.get(match[0], match[0]), name)


def order_text(order: Sequence[int]) -> str:
    """Write the order in which an epoch visits the rows, counting them from 1."""
    if len(order) > _LISTED_ROWS and list(order) == list(range(len(order))):
        return f"1, 2, ..., {len(order)}"
    return ", ".join(str(row + 1) for row in order)


def feature_lines(names: Sequence[str], say: Words) -> list[str]:
    """Return a line that says which column is x1, which x2 and so on. No line if those are their names."""
    renamed = [f"x{j} = {name}" for j, name in enumerate(names, 1) if name != f"x{j}"]
    if not renamed:
        return []
    return [say("features", ", ".join(renamed))]


class TraceView:
    """Puts a perceptron's run into words and tables. A method's ``n`` is a step's position, from 0."""

    label_letter = "y"

    def __init__(self, run: NeuronRun, say: Words) -> None:
        self.run = run
        self.setup = neuron_run.setup_of(run)
        self.rule = self.setup.rule
        self.say = say
        self.show = NumberFormat.of(self.setup)

    def check_one_vector(self, flag: str) -> None:
        """Refuse a flag, such as --average, if the run's rule does not have a single weight vector."""
        if isinstance(self.rule, DualRule | ManyClassesRule):
            raise Refusal("for_one_vector", flag=flag)

    def before(self, n: int) -> HasWeights:
        """Return the previous step, or the setup, whose ``weights`` and ``bias`` step ``n`` began with."""
        if n == 0:
            return self.setup
        return self.run.steps[n - 1]

    # Pieces of text

    def label_text(self, y: int) -> str:
        """Write a row's label or a prediction as "+1" or "-1". The views of other rules override this."""
        return f"{y:+}"

    def with_bias(self, text: str, state: HasWeights) -> str:
        """Return ``text`` followed by the bias of ``state``, as in ", b = 0", if the run has a bias."""
        if self.setup.has_bias:
            return f"{text}, b = {self.show(state.bias)}"
        return text

    def weights_text(self, state: HasWeights) -> str:
        """Write the weights and the bias of a setup, a step or a run, as in "w = (1, 2), b = 0"."""
        return self.with_bias(f"w = {self.show(state.weights)}", state)

    def score_working(self, weights: Sequence, bias: Fraction, x: Sequence) -> str:
        """Write w·x + b with its numbers in it, as in "1·2 + (-1)·3 + 0"."""
        terms = self.show.products(weights, x)
        if self.setup.has_bias:
            terms.append(self.show.factor(bias))
        return " + ".join(terms)

    def formulas(self) -> tuple[str, str, str]:
        """Return the formulas in a rule's sentence: the score, what an update adds, and what it adds to."""
        score_formula = "w·x + b" if self.setup.has_bias else "w·x"
        if self.rule.fit_intercept:
            return score_formula, "(x, 1)", "(w, b)"
        return score_formula, "x", "w"

    # The opening and the ending

    def tie_line(self) -> str:
        """Return the sentence that says which class a score of exactly 0 predicts."""
        return self.say("tie", self.label_text(self.rule.predict(Fraction(0))))

    def rule_lines(self) -> list[str]:
        """Return the sentences that state the rule: first its update, and then how it breaks a tie."""
        update = self.say(f"rule_{self.rule.update}", *self.formulas(), self.show(self.rule.min_margin))
        return [update, self.tie_line()]

    def label_lines(self) -> list[str]:
        """Return a line that says which number each label became. No line if the labels are those numbers."""
        pairs = [(str(label), self.label_text(sign)) for label, sign in self.setup.signs.items()]
        if all(label.lstrip("+") == number.lstrip("+") for label, number in pairs):
            return []
        return [self.say("labels", ", ".join(f"{label} → {number}" for label, number in pairs))]

    def conventions(self) -> Lines:
        """Return the lines that open a trace: its features, labels, starting weights and rule."""
        setup = self.setup
        say = self.say
        lines = [
            *feature_lines(setup.names, say),
            *self.label_lines(),
            say("start", self.weights_text(setup)),
        ]
        if self.run.steps:
            lines.append(say("rate_order", self.show(self.rule.eta), order_text(setup.order)))
            lines += self.rule_lines()
        else:
            lines += self.rule_lines()[1:]  # the rows are only scored, so the update does not matter
        if setup.decimals is not None:
            lines.append(say("rounded_to", setup.decimals))
        return Lines(lines)

    def preamble(self) -> Document:
        """Return all that stands above a trace's table of steps."""
        return [self.conventions()]

    def boundary(self) -> str:
        """Return the sentence that gives the last decision boundary, or says that there is none."""
        if not any(self.run.weights):
            return self.say("no_boundary")
        return self.say("boundary", self.show.equation(self.run.weights, self.run.bias))

    def _stop_line(self) -> str:
        """Return the sentence that says why the run stopped, and after how many epochs."""
        run = self.run
        sentence = run.stop_reason
        epochs = len(run.updates)
        if run.stop_reason == "converged":
            epochs = run.updates.index(0) + 1  # with --epochs the run may have gone on
        elif run.stop_reason == "max_iter" and sorted(self.setup.order) != list(range(len(self.setup.X))):
            sentence = "visits_done"
        elif run.stop_reason == "cycle" and not self.setup.is_perceptron:
            sentence = "cycle_of_scores"
        return self.say(sentence, epochs, run.period)

    def ending(self) -> Lines:
        """Return the lines that close a trace: its updates, last weights, boundary, and why it stopped."""
        run = self.run
        updates = self.say("updates_per_epoch", ", ".join(map(str, run.updates)), sum(run.updates))
        return Lines([updates, self.say("end", self.weights_text(run)), self.boundary(), self._stop_line()])

    # Tables

    def heading(self, name: str) -> str:
        """Return the heading of the column with the given name, such as "score" or "dw"."""
        return cell_heading(name, self.say)

    def cell_text(self, name: str, value: Any) -> str:
        """Write a value that stands in the named column of the table of steps."""
        if name == "update":
            return self.say("update") if value else self.say("keep")
        if name == "prediction":
            return self.label_text(value)
        return self.show(value)

    def _column_headings(self, column: StepColumn, split: bool) -> list[str]:
        """Return a column's heading or, if it is a vector to ``split``, a heading for each of its numbers."""
        heading = self.heading(column.name)
        if split and column.size:
            return [f"{heading}{n}" for n in range(1, column.size + 1)]
        return [heading.rstrip("_")]

    def _column_texts(self, column: StepColumn, cells: StepCells, split: bool) -> list[str]:
        """Write one step's value in a column: as one text or, if a vector to ``split``, one per number."""
        if column.cells[0] not in cells:  # a batch's weights, within an epoch
            return [" "] * len(self._column_headings(column, split))
        values = [cells[name] for name in column.cells]
        if column.size and not split:
            return [self.show(values)]
        return [self.cell_text(column.name, value) for value in values]

    def table(self, average: bool = False, pocket: bool = False, split: bool = False) -> Grid:
        """Return the table with a line for each step.

        ``average`` adds the running mean of the weights, and ``pocket`` marks each new best. With ``split``,
        each number of a vector has its own column.
        """
        setup = self.setup
        steps = self.run.steps
        feature_count = len(setup.X[0])
        x_column = StepColumn("x", feature_count)
        columns = worktable.columns(setup)
        worked = worktable.work_out(setup, len(steps))
        if average:
            self.check_one_vector("--average")
            columns += [StepColumn("average w", feature_count), StepColumn("average b")]
            worked = worktable.with_averages(setup, worked)

        header = [
            self.say("epoch"),
            self.say("row"),
            *self._column_headings(x_column, split),
            self.label_letter,
        ]
        for column in columns:
            header += self._column_headings(column, split)
        lines = []
        for step, cells in zip(steps, worked):
            x_texts = self._column_texts(x_column, dict(zip(x_column.cells, setup.X[step.row])), split)
            line = [str(step.epoch), str(step.row + 1), *x_texts, self.label_text(setup.y[step.row])]
            for column in columns:
                line += self._column_texts(column, cells, split)
            lines.append(line)
        if pocket:
            records = neuron_run.pocket_records(self.run)
            header.append(self.say("pocket"))
            for n, line in enumerate(lines):
                record = f"* {records[n]}/{len(setup.X)}" if n in records else " "
                line.append(record)
        updated = [n for n, step in enumerate(steps) if step.updated]
        return Grid(header, lines, left=(), keys=2, marked=updated)

    def score_table(self, labelled: bool = True) -> Grid:
        """Return a table of each row's score under the last weights, and if ``labelled`` of its label."""
        setup = self.setup
        run = self.run
        show = self.show
        shows_margin = labelled and not setup.zero_one
        header = [self.say("row"), "x", self.formulas()[0], self.say("score"), self.say("prediction")]
        if labelled:
            header.append(self.label_letter)
        if shows_margin:
            header.append("y·s")
        lines = []
        for number, (x, y, s) in enumerate(zip(setup.X, setup.y, run.scores), 1):
            working = self.score_working(run.weights, run.bias, x)
            line = [str(number), show(x), working, show(s), self.label_text(self.rule.predict(s))]
            if labelled:
                line.append(self.label_text(y))
            if shows_margin:
                line.append(show(y * s))
            lines.append(line)
        return Grid(header, lines, left=())

    def average_section(self) -> Document:
        """Return a table of how many steps each weight vector lasted, and then the averaged weights."""
        run = self.run
        show = self.show
        counts = neuron_run.survival_counts(run)
        lines = [[show(vector[:-1]), show(vector[-1]), str(step_count)] for vector, step_count in counts]
        mean = self.say("average_is", len(run.steps), show(run.average_weights), show(run.average_bias))
        return [Grid(["w", "b", self.say("survived")], lines, left=()), mean]

    def votes_section(self) -> Document:
        """Return a table of each row's prediction by the voted perceptron and by the averaged one."""
        run = self.run
        say = self.say
        lines = []
        for number, (x, y, votes) in enumerate(zip(self.setup.X, self.setup.y, neuron_run.votes(run)), 1):
            mean_score = score(run.average_weights, run.average_bias, x)
            voted = self.label_text(self.rule.predict(Fraction(votes)))
            averaged = self.label_text(self.rule.predict(mean_score))
            row = [str(number), self.show(x), self.label_text(y)]
            lines.append([*row, str(votes), voted, self.show(mean_score), averaged])
        header = [say("row"), "x", self.label_letter, *map(say, ("votes", "voted", "mean_score", "averaged"))]
        return [say("voting"), Grid(header, lines, left=())]

    def endings_section(self, endings: list[Ending]) -> Document:
        """Return a sentence and a table on the ways in which the run ends, over all orders of the rows."""
        say = self.say
        lines = []
        for weights, bias, stop_reason, order_count, order in endings:
            outcome = [self.show(weights), self.show(bias), say(f"short_{stop_reason}")]
            lines.append([*outcome, f"{order_count:,}", ",".join(map(str, order))])
        summary = say("endings", f"{sum(ending.orders for ending in endings):,}", len(endings))
        return [summary, Grid(["w", "b", *map(say, ("stopped", "orders", "for_example"))], lines, left=())]

    # One step's arithmetic

    def step_line(self, n: int) -> str:
        """Return the heading of a perceptron's step ``n``: its epoch, its row, the features and the label."""
        step = self.run.steps[n]
        x = self.show(self.setup.X[step.row])
        y = self.label_text(self.setup.y[step.row])
        return self.say("step", step.epoch, step.row + 1, x, y, self.label_letter)

    def score_lines(self, n: int) -> list[str]:
        """Return the heading of a perceptron's step ``n``, and the line that works out its score."""
        step = self.run.steps[n]
        before = self.before(n)
        working = self.score_working(before.weights, before.bias, self.setup.X[step.row])
        return [self.step_line(n), f"s = {working} = {self.show(step.score)}"]

    def decision_line(self, step: Step, margin_formula: str, prediction: str) -> str:
        """Return the line that tests whether a step updates, as in "y·s = -1 ≤ 0, so update".

        The test shows the ``margin_formula`` or the ``prediction``, whichever the rule goes by.
        """
        if self.rule.update == "margin":
            relation = "≤" if step.updated else ">"
            test = f"{margin_formula} = {self.show(step.margin)} {relation} {self.show(self.rule.min_margin)}"
        else:
            relation = "≠" if step.updated else "="
            test = f"ŷ = {prediction} {relation} y"
        if step.updated:
            return self.say("so_update", test)
        return self.say("so_keep", test)

    def _square_root_text(self, square: Fraction) -> str:
        """Write a square root: exactly if it is a fraction, and else as in "√13 ≈ 3.606"."""
        root = Fraction(isqrt(square.numerator), isqrt(square.denominator))
        if root**2 == square:
            return self.show(root)
        if square >= LARGEST_FLOAT:
            return f"√{square}"
        return f"√{self.show.factor(square)} ≈ {float(square) ** 0.5:.4g}"

    def _update_lines(self, step: Step) -> list[str]:
        """Return three lines on a perceptron's update: what it adds, the new score, and its gradient."""
        say = self.say
        show = self.show
        x = self.setup.X[step.row]
        y = self.setup.y[step.row]
        if self.rule.fit_intercept:
            sentence = "added"
            squared_norm = "(‖x‖² + 1)"
            inputs = (*x, Fraction(1))
        else:
            sentence = "added_to_w"
            squared_norm = "‖x‖²"
            inputs = x
        factor = self.rule.update_factor(y)
        change = tuple(factor * value for value in x)
        change_length = self._square_root_text(score(change, Fraction(0), change))
        added = say(sentence, show.factor(factor), show(change), change_length)

        new_score = score(step.weights, step.bias, x)
        gain = show(new_score - step.score)
        moved = say(
            "new_score", self.weights_text(step), show(new_score), show.factor(factor), squared_norm, gain
        )

        loss_formula = f"{show(self.rule.min_margin)} - y·s" if self.rule.min_margin else "-y·s"
        loss = show(self.rule.min_margin - step.margin)
        gradient = show([-y * value for value in inputs])
        _, inputs_formula, _ = self.formulas()
        as_descent = say("as_sgd", loss_formula, loss, inputs_formula, gradient, show(abs(factor)))
        return [added, moved, as_descent]

    def explanation(self, n: int) -> list[str]:
        """Write out the arithmetic of the perceptron's step ``n``, counted from 0."""
        step = self.run.steps[n]
        lines = [*self.score_lines(n), self.decision_line(step, "y·s", self.label_text(step.prediction))]
        if step.updated:
            lines += self._update_lines(step)
        return lines

    # Whole documents

    def _pocket_line(self) -> str:
        """Return the sentence that gives the weights which got the most rows right during the run."""
        n, right = neuron_run.pocket_records(self.run).popitem()
        best = self.before(n + 1)
        return self.say("pocket_is", self.show(best.weights), self.show(best.bias), right, len(self.setup.X))

    def document(
        self, explain: bool = False, average: bool = False, pocket: bool = False, voted: bool = False
    ) -> Document:
        """Return the whole trace. The arguments are the flags of ``rosenblatt trace`` that add sections."""
        if not self.run.steps:
            return [*self.preamble(), self.score_table(labelled=bool(self.setup.signs)), self.boundary()]
        document = [*self.preamble(), self.table(average, pocket), self.ending()]
        if average or voted:
            document += self.average_section()
        if voted:
            document += self.votes_section()
        if pocket:
            document.append(self._pocket_line())
        if explain:
            document.append(Title(self.say("explain_title")))
            document += [Lines(self.explanation(n)) for n in range(len(self.run.steps))]
        return document

    def brief(self) -> Document:
        """Return the trace for a notebook or the prompt, where a long run shows only its first steps."""
        hidden_count = len(self.run.steps) - BRIEF_STEPS
        if hidden_count <= 0:
            return self.document()
        first_steps = replace(self.run, steps=self.run.steps[:BRIEF_STEPS])
        table = type(self)(first_steps, self.say).table()
        return [*self.preamble(), table, self.say("omitted", f"{hidden_count:,}"), self.ending()]
