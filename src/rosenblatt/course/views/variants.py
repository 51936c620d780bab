"""Traces of the perceptron's variants: 0/1 outputs, Adaline, batches, many classes, dual form."""

from fractions import Fraction
from typing import Any

from rosenblatt.course.rules.adaline import AdalineRule
from rosenblatt.course.rules.batch import BatchPerceptronRule, BatchRule
from rosenblatt.course.rules.dual import DualRule
from rosenblatt.course.rules.many_classes import ManyClassesRule, best_class
from rosenblatt.course.rules.zero_one import ZeroOneRule, as_zero_one
from rosenblatt.course.runs.neuron_run import HasWeights, NeuronRun, setup_of
from rosenblatt.course.views.traces import TraceView
from rosenblatt.display.document import Document, Grid, Lines
from rosenblatt.formats.spelling import numbers
from rosenblatt.wording.words import Words


def _combination(rule: BatchRule, say: Words) -> str:
    """Return the word for how a batch's changes are combined: "mean" or "sum"."""
    return say("mean_word" if rule.mean else "sum_word")


def _batch_lines(view: TraceView, rule: BatchRule, n: int) -> list[str]:
    """Write out the update with which step ``n`` ends a batch. No lines for any other step."""
    epoch_length = len(view.setup.order)
    if (n + 1) % epoch_length:
        return []
    show = view.show
    step = view.run.steps[n]
    before = view.before(n)
    change = show([new - old for new, old in zip(step.weights, before.weights)])
    changes = f"Δw = {change}"
    if rule.fit_intercept:
        changes += f", Δb = {show(step.bias - before.bias)}"
    sentence = "changes_mean" if rule.mean else "changes_sum"
    return [view.say(sentence, epoch_length, changes), view.say("now", view.weights_text(step))]


def _change_lines(view: TraceView, row: int, error: Fraction) -> list[str]:
    """Write out Δw = η·error·x for a row, and Δb = η·error if the bias is learned."""
    show = view.show
    eta = view.rule.eta
    x = view.setup.X[row]
    product = f"{show.factor(eta)}·{show.factor(error)}"
    lines = [f"Δw = {product}·{show(x)} = {show([eta * error * value for value in x])}"]
    if view.rule.fit_intercept:
        lines.append(f"Δb = {product} = {show(eta * error)}")
    return lines


class ZeroOneView(TraceView):
    """Puts a run of the 0/1 perceptron into words and tables. Its label is called t, and its output y."""

    label_letter = "t"

    def label_text(self, y: int) -> str:
        return "1" if y == 1 else "0"

    def heading(self, name: str) -> str:
        if name == "prediction":
            return "y"
        if name == "error":
            return "t - y"
        return super().heading(name)

    def rule_lines(self) -> list[str]:
        return [self.say("rule_zero_one", *self.formulas()), self.tie_line()]

    def explanation(self, n: int) -> list[str]:
        """Write out the arithmetic of the 0/1 perceptron's step ``n``, counted from 0."""
        step = self.run.steps[n]
        error = as_zero_one(self.setup.y[step.row]) - step.prediction
        test = f"y = {step.prediction}, t - y = {error}"
        if error == 0:
            return [*self.score_lines(n), self.say("so_keep", test)]
        return [
            *self.score_lines(n),
            self.say("so_update", test),
            *_change_lines(self, step.row, Fraction(error)),
            self.say("now", self.weights_text(step)),
        ]


class AdalineView(TraceView):
    """Puts a run of Adaline into words and tables."""

    rule: AdalineRule

    def heading(self, name: str) -> str:
        if name == "error":
            return "y - s"
        return super().heading(name)

    def label_lines(self) -> list[str]:
        """Say which number each label became, and warn if labels that look like amounts became classes."""
        lines = super().label_lines()
        values = {numbers.value_of(str(label)) for label in self.setup.signs}
        if None not in values and not values.issubset({-1, 0, 1}):
            lines.append(self.say("adaline_amounts"))
        return lines

    def rule_lines(self) -> list[str]:
        if self.rule.batch:
            return [self.say("rule_adaline_batch", *self.formulas(), _combination(self.rule, self.say))]
        return [self.say("rule_adaline", *self.formulas())]

    def ending(self) -> Lines:
        """Return the lines that close Adaline's trace: each epoch's cost, the last weights, the boundary."""
        epoch_length = len(self.setup.order)
        step_costs = [(self.setup.y[step.row] - step.score) ** 2 / 2 for step in self.run.steps]
        epoch_starts = range(0, len(step_costs), epoch_length)
        epoch_costs = [sum(step_costs[start : start + epoch_length]) for start in epoch_starts]
        costs = self.say("costs", ", ".join(map(self.show, epoch_costs)))
        return Lines([costs, self.say("end", self.weights_text(self.run)), self.boundary()])

    def explanation(self, n: int) -> list[str]:
        """Write out the arithmetic of Adaline's step ``n``, counted from 0."""
        step = self.run.steps[n]
        error = self.setup.y[step.row] - step.score
        lines = [*self.score_lines(n), f"y - s = {self.show(error)}", *_change_lines(self, step.row, error)]
        if self.rule.batch:
            return lines + _batch_lines(self, self.rule, n)
        return [*lines, self.say("now", self.weights_text(step))]


class BatchPerceptronView(TraceView):
    """Puts a run of the batch perceptron into words and tables."""

    rule: BatchPerceptronRule

    def rule_lines(self) -> list[str]:
        return [*super().rule_lines(), self.say("rule_batch", _combination(self.rule, self.say))]

    def explanation(self, n: int) -> list[str]:
        """Write out the arithmetic of the batch perceptron's step ``n``, counted from 0."""
        step = self.run.steps[n]
        lines = [*self.score_lines(n), self.decision_line(step, "y·s", self.label_text(step.prediction))]
        if step.updated:
            error = self.rule.update_factor(self.setup.y[step.row]) / self.rule.eta
            lines += _change_lines(self, step.row, error)
        return lines + _batch_lines(self, self.rule, n)


class ManyClassesView(TraceView):
    """Puts a run of the multiclass perceptron into words and tables. Its weight vectors are w1, w2, ..."""

    rule: ManyClassesRule

    def label_text(self, y: int) -> str:
        return str(self.rule.classes[y])

    def cell_text(self, name: str, value: Any) -> str:
        if name == "prediction":
            return str(value)  # already a label, and not a class's number
        return super().cell_text(name, value)

    def weights_text(self, state: HasWeights) -> str:
        vectors = [f"w{k} = {self.show(vector)}" for k, vector in enumerate(state.weights, 1)]
        return self.with_bias(", ".join(vectors), state)

    def label_lines(self) -> list[str]:
        pairs = [f"{label} → w{k}" for k, label in enumerate(self.rule.classes, 1)]
        return [self.say("labels", ", ".join(pairs))]

    def rule_lines(self) -> list[str]:
        test = self.say(f"classes_{self.rule.update}", self.show(self.rule.min_margin))
        return [self.say("rule_classes", test, *self.formulas()), self.say("tie_classes")]

    def boundary(self) -> str:
        return self.say("highest_wins")

    def score_table(self, labelled: bool = True) -> Grid:
        """Return a table of each row's score for every class, and its prediction. It never shows labels."""
        lines = [
            [str(number), self.show(x), self.show(scores), self.label_text(best_class(scores))]
            for number, (x, scores) in enumerate(zip(self.setup.X, self.run.scores), 1)
        ]
        return Grid([self.say("row"), "x", self.say("score"), self.say("prediction")], lines, left=())

    def explanation(self, n: int) -> list[str]:
        """Write out the arithmetic of the multiclass perceptron's step ``n``, counted from 0."""
        # With many classes, the weights, the bias and the score each have an entry for each class.
        step: Any = self.run.steps[n]
        before: Any = self.before(n)
        x = self.setup.X[step.row]
        true_class = self.setup.y[step.row]
        rival = best_class(step.score, other_than=true_class)
        lines = [self.step_line(n)]
        for k, (weights, bias, score) in enumerate(zip(before.weights, before.bias, step.score), 1):
            lines.append(f"s{k} = {self.score_working(weights, bias, x)} = {self.show(score)}")
        lines.append(self.decision_line(step, f"s{true_class + 1} - s{rival + 1}", str(step.prediction)))
        if step.updated:
            change = self.show(tuple(self.rule.eta * value for value in x))
            lines.append(self.say("raise_and_lower", change, true_class + 1, rival + 1))
            lines.append(self.say("now", self.weights_text(step)))
        return lines


class DualView(TraceView):
    """Puts a run of the dual perceptron into words and tables, with α in the place of the weights."""

    rule: DualRule

    def _alpha(self, state: HasWeights) -> tuple:
        """Return the dual coefficients α of a step or a run, or zeros for the setup, which has none."""
        return getattr(state, "alpha", (0,) * len(self.setup.X))

    def weights_text(self, state: HasWeights) -> str:
        return self.with_bias(f"α = {self.show(self._alpha(state))}", state)

    def rule_lines(self) -> list[str]:
        """Return the sentences that state the dual rule with its kernel, and how it breaks a tie."""
        rule = self.rule
        kernel = "x·z" if rule.degree is None else f"(x·z + 1)^{rule.degree}"
        if rule.update == "margin":
            test = f"y·s ≤ {self.show(rule.min_margin)}"
            step_size = "η"
        else:
            test = "ŷ ≠ y"
            step_size = "2η"
        sentence = "rule_dual" if rule.fit_intercept else "rule_dual_fixed"
        bias_term = " + b" if self.setup.has_bias else ""
        return [self.say(sentence, kernel, test, step_size, bias_term), self.tie_line()]

    def preamble(self) -> Document:
        return [self.conventions(), *self.gram_section()]

    def gram_section(self) -> Document:
        """Return the Gram matrix of the run's rows as a table, after a sentence that introduces it."""
        names = [f"x({number})" for number in range(1, len(self.setup.X) + 1)]
        lines = [[name, *map(self.show, row)] for name, row in zip(names, self.rule.gram(self.setup.X))]
        return [self.say("gram"), Grid(["K", *names], lines)]

    def boundary(self) -> str:
        if self.rule.degree:
            return self.say("last_scores", ", ".join(map(self.show, self.run.scores)))
        return f"w = Σ α·y·x = {self.show(self.run.weights)}. {super().boundary()}"

    def score_table(self, labelled: bool = True) -> Grid:
        lines = [[str(number), self.show(score)] for number, score in enumerate(self.run.scores, 1)]
        return Grid([self.say("row"), self.say("score")], lines, left=())

    def explanation(self, n: int) -> list[str]:
        """Write out the arithmetic of the dual perceptron's step ``n``, counted from 0."""
        setup = self.setup
        factor = self.show.factor
        step = self.run.steps[n]
        before = self.before(n)
        terms = [
            f"{factor(alpha)}·{factor(y)}·{factor(self.rule.kernel(x, setup.X[step.row]))}"
            for alpha, x, y in zip(self._alpha(before), setup.X, setup.y)
            if alpha != 0
        ]
        if terms and setup.has_bias:
            terms.append(factor(before.bias))
        working = f"{' + '.join(terms)} = " if terms else ""
        lines = [
            self.step_line(n),
            f"s = {working}{self.show(step.score)}",
            self.decision_line(step, "y·s", self.label_text(step.prediction)),
        ]
        if step.updated:
            lines.append(self.say("now", self.weights_text(step)))
        return lines


_VIEWS = {
    ZeroOneRule: ZeroOneView,
    AdalineRule: AdalineView,
    BatchPerceptronRule: BatchPerceptronView,
    ManyClassesRule: ManyClassesView,
    DualRule: DualView,
}


def view_of(run: NeuronRun, say: Words) -> TraceView:
    """Return the view that suits the rule of a perceptron's or Adaline's run, in the language of ``say``."""
    view_type = _VIEWS.get(type(setup_of(run).rule), TraceView)
    return view_type(run, say)
