"""Traces of the other rules: 0/1 outputs, Adaline, many classes and the dual form."""

from fractions import Fraction
from typing import Any

from rosenblatt.course.rules.adaline import Adaline
from rosenblatt.course.rules.dual import Dual
from rosenblatt.course.rules.many_classes import ManyClasses, best
from rosenblatt.course.rules.zero_one import ZeroOne
from rosenblatt.course.runs import neuron_run as tracing
from rosenblatt.course.runs.neuron_run import Run, State
from rosenblatt.course.views.traces import TraceView
from rosenblatt.display.document import Document, Grid, Lines
from rosenblatt.formats.spelling import numbers
from rosenblatt.wording.words import Words


class ZeroOneView(TraceView):
    target = "t"

    def label(self, y: int) -> str:
        return "1" if y == 1 else "0"

    def heading(self, name: str) -> str:
        return {"prediction": "y", "error": "t - y"}.get(name) or super().heading(name)

    def rule_lines(self) -> list[str]:
        return [self.say("rule_zero_one", *self.formulas()), super().rule_lines()[-1]]

    def explanation(self, n: int) -> list[str]:
        step = self.run.steps[n]
        error = max(self.setup.y[step.row], 0) - step.prediction
        test = f"y = {step.prediction}, t - y = {error}"
        if not error:
            return [*self.opening(n), self.say("so_keep", test)]
        now = self.say("now", self.held(step))
        return [
            *self.opening(n),
            self.say("so_update", test),
            *_changes(self, step.row, Fraction(error)),
            now,
        ]


def _changes(view: TraceView, row: int, error: Fraction) -> list[str]:
    """Write out Δw = η·error·x for a row, and Δb if the bias is learned."""
    show = view.show
    eta = view.rule.eta
    x = view.setup.X[row]
    product = f"{show.term(eta)}·{show.term(error)}"
    lines = [f"Δw = {product}·{show(x)} = {show([eta * error * value for value in x])}"]
    return [*lines, f"Δb = {product} = {show(eta * error)}"] if view.rule.fit_intercept else lines


class AdalineView(TraceView):
    rule: Adaline

    def heading(self, name: str) -> str:
        return "y - s" if name == "error" else super().heading(name)

    def label_lines(self) -> list[str]:
        """Warn if the labels look like amounts, since they are taken for classes all the same."""
        labels = {numbers.value_of(str(label)) for label in self.setup.signs}
        are_amounts = None not in labels and not labels <= {-1, 0, 1}
        return super().label_lines() + ([self.say("adaline_amounts")] if are_amounts else [])

    def rule_lines(self) -> list[str]:
        return [self.say("rule_adaline_batch" if self.rule.batch else "rule_adaline", *self.formulas())]

    def ending(self) -> Lines:
        run = self.run
        rows = len(self.setup.order)
        halves = [(self.setup.y[step.row] - step.score) ** 2 / 2 for step in run.steps]
        costs = [self.show(sum(halves[start : start + rows])) for start in range(0, len(halves), rows)]
        return Lines([self.say("costs", ", ".join(costs)), self.say("end", self.held(run)), self.boundary()])

    def explanation(self, n: int) -> list[str]:
        step = self.run.steps[n]
        error = self.setup.y[step.row] - step.score
        lines = [*self.opening(n), f"y - s = {self.show(error)}", *_changes(self, step.row, error)]
        waits = self.rule.batch and (n + 1) % len(self.setup.order)
        return lines if waits else [*lines, self.say("now", self.held(step))]


class ManyClassesView(TraceView):
    rule: ManyClasses

    def label(self, y: int) -> str:
        return str(self.rule.classes[y])

    def cell(self, name: str, value: Any) -> str:
        return str(value) if name == "prediction" else super().cell(name, value)

    def held(self, state: State) -> str:
        parts = [f"w{k} = {self.show(vector)}" for k, vector in enumerate(state.weights, 1)]
        return ", ".join([*parts, f"b = {self.show(state.bias)}"] if self.setup.has_bias else parts)

    def label_lines(self) -> list[str]:
        return [
            self.say("labels", ", ".join(f"{name} → w{k}" for k, name in enumerate(self.rule.classes, 1)))
        ]

    def rule_lines(self) -> list[str]:
        test = self.say(f"classes_{self.rule.update}", self.show(self.rule.min_margin))
        return [self.say("rule_classes", test, *self.formulas()), self.say("tie_classes")]

    def boundary(self) -> str:
        return self.say("highest_wins")

    def scores(self, labelled: bool = True) -> Grid:
        rows = [
            [str(n), self.show(x), self.show(scores), self.label(best(scores))]
            for n, (x, scores) in enumerate(zip(self.setup.X, self.run.scores), 1)
        ]
        return Grid([self.say("row"), "x", self.say("score"), self.say("prediction")], rows, ())

    def explanation(self, n: int) -> list[str]:
        step: Any = self.run.steps[n]
        before: Any = self.before(n)  # with many classes, each field has an entry for each class
        x = self.setup.X[step.row]
        true = self.setup.y[step.row]
        lines = [self.step_line(n)]
        rival = best(step.score, true)
        for k, (weights, bias, score) in enumerate(zip(before.weights, before.bias, step.score), 1):
            lines.append(f"s{k} = {self.products(weights, bias, x)} = {self.show(score)}")
        test = f"ŷ = {step.prediction} {'≠' if step.updated else '='} y"
        if self.rule.update == "margin":
            test = f"s{true + 1} - s{rival + 1} = {self.compared(step)}"
        lines.append(self.say("so_update" if step.updated else "so_keep", test))
        if step.updated:
            added = self.show(tuple(self.rule.eta * value for value in x))
            lines.append(self.say("raise_and_lower", added, true + 1, rival + 1))
            lines.append(self.say("now", self.held(step)))
        return lines


class DualView(TraceView):
    rule: Dual

    def held(self, state: State) -> str:
        text = f"α = {self.show(getattr(state, 'alpha', None) or [0] * len(self.setup.X))}"
        return f"{text}, b = {self.show(state.bias)}" if self.setup.has_bias else text

    def rule_lines(self) -> list[str]:
        rule = self.rule
        degree = self.rule.degree
        kernel = "x·z" if degree is None else f"(x·z + 1)^{degree}"
        test = f"y·s ≤ {self.show(rule.min_margin)}" if rule.update == "margin" else "ŷ ≠ y"
        size = "η" if rule.update == "margin" else "2η"
        kind = "rule_dual" if rule.fit_intercept else "rule_dual_fixed"
        bias = " + b" * self.setup.has_bias
        return [self.say(kind, kernel, test, size, bias), super().rule_lines()[-1]]

    def preamble(self) -> Document:
        rows = [[f"x({n})", *map(self.show, row)] for n, row in enumerate(self.rule.gram(self.setup.X), 1)]
        return [self.conventions(), self.say("gram"), Grid(["K", *(row[0] for row in rows)], rows, (0,))]

    def boundary(self) -> str:
        if self.rule.degree:
            return self.say("last_scores", ", ".join(map(self.show, self.run.scores)))
        return f"w = Σ α·y·x = {self.show(self.run.weights)}. {super().boundary()}"

    def scores(self, labelled: bool = True) -> Grid:
        rows = [[str(n), self.show(score)] for n, score in enumerate(self.run.scores, 1)]
        return Grid([self.say("row"), self.say("score")], rows, ())

    def explanation(self, n: int) -> list[str]:
        step = self.run.steps[n]
        before = self.before(n)
        term = self.show.term
        setup = self.setup
        terms = [
            f"{term(alpha)}·{term(y)}·{term(self.rule.kernel(x, setup.X[step.row]))}"
            for alpha, x, y in zip(getattr(before, "alpha", ()), setup.X, setup.y)
            if alpha
        ]
        if terms and setup.has_bias:
            terms.append(term(before.bias))
        worked = f"{' + '.join(terms)} = " if terms else ""
        lines = [self.step_line(n), f"s = {worked}{self.show(step.score)}", self.decision(n)]
        return [*lines, self.say("now", self.held(step))] if step.updated else lines


_VIEWS = {ZeroOne: ZeroOneView, Adaline: AdalineView, ManyClasses: ManyClassesView, Dual: DualView}


def view_of(run: Run, say: Words) -> TraceView:
    return _VIEWS.get(type(tracing.setup_of(run).rule), TraceView)(run, say)
