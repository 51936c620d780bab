"""Traces of the other rules: 0/1 outputs, Adaline, many classes and the dual form."""

from collections.abc import Sequence
from typing import Any

from rosenblatt.lessons import tracing
from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.many_classes import ManyClasses, best
from rosenblatt.lessons.tracing import Trace
from rosenblatt.lessons.zero_one import ZeroOne
from rosenblatt.views.course.traces import TraceView
from rosenblatt.views.render.document import Document, Grid, Lines
from rosenblatt.wording.words import Words


class ZeroOneView(TraceView):
    target = "t"

    def label(self, y: Any) -> str:
        return "1" if y == 1 else "0"

    def heading(self, name: str) -> str:
        return {"prediction": "y", "error": "t - y"}.get(name) or super().heading(name)

    def rule_lines(self) -> list[str]:
        return [self.say("rule_zero_one", *self.changed()), super().rule_lines()[-1]]

    def explanation(self, n: int) -> list[str]:
        step, show, rule = self.done.steps[n], self.show, self.setup.rule
        x, error = self.setup.X[step.row], max(self.setup.y[step.row], 0) - step.prediction
        test = f"y = {step.prediction}, t - y = {error}"
        lines = [*self.opening(n), self.say("so_update" if error else "so_keep", test)]
        return (
            [*lines, *_changes(self, n, f"{show.term(rule.eta)}·{show.term(error)}", rule.eta * error, x)]
            if error
            else lines
        )


def _changes(view: TraceView, n: int, product: str, factor: Any, x: Sequence, made: bool = True) -> list[str]:
    show, step = view.show, view.done.steps[n]
    lines = [f"Δw = {product}·{show(x)} = {show(tuple(factor * value for value in x))}"]
    if view.setup.rule.fit_intercept:
        lines.append(f"Δb = {product} = {show(factor)}")
    return [*lines, view.say("now", view.held(step))] if made else lines


class AdalineView(TraceView):
    def heading(self, name: str) -> str:
        return "y - s" if name == "error" else super().heading(name)

    def rule_lines(self) -> list[str]:
        return [self.say("rule_adaline_batch" if self.rule.batch else "rule_adaline", *self.changed())]

    def ending(self) -> Lines:
        done, rows = self.done, len(self.setup.order)
        halves = [(self.setup.y[step.row] - step.score) ** 2 / 2 for step in done.steps]
        costs = [self.show(sum(halves[start : start + rows])) for start in range(0, len(halves), rows)]
        return Lines([self.say("costs", ", ".join(costs)), self.say("end", self.held(done)), self.boundary()])

    def explanation(self, n: int) -> list[str]:
        step, show, eta = self.done.steps[n], self.show, self.rule.eta
        error = self.setup.y[step.row] - step.score
        made = not self.rule.batch or (n + 1) % len(self.setup.order) == 0
        changes = _changes(
            self, n, f"{show.term(eta)}·{show.term(error)}", eta * error, self.setup.X[step.row], made
        )
        return [*self.opening(n), f"y - s = {show(error)}", *changes]


class ManyClassesView(TraceView):
    def label(self, y: Any) -> str:
        return str(self.rule.classes[y])

    def cell(self, name: str, value: Any) -> str:
        return str(value) if name == "prediction" else super().cell(name, value)

    def held(self, holder: Any) -> str:
        parts = [f"w{k} = {self.show(own)}" for k, own in enumerate(holder.weights, 1)]
        return ", ".join([*parts, f"b = {self.show(holder.bias)}"] if self.setup.has_bias else parts)

    def label_lines(self) -> list[str]:
        return [self.say("labels", ", ".join(f"{own} → w{k}" for k, own in enumerate(self.rule.classes, 1)))]

    def rule_lines(self) -> list[str]:
        test = self.say(f"classes_{self.rule.update}", self.show(self.rule.min_margin))
        return [self.say("rule_classes", test, *self.changed()), self.say("tie_classes")]

    def boundary(self) -> str:
        return self.say("highest_wins")

    def scores(self, labelled: bool = True) -> Grid:
        vectors: list = self.done.scores
        rows = [
            [str(n), self.show(x), self.show(scores), self.label(best(scores))]
            for n, (x, scores) in enumerate(zip(self.setup.X, vectors), 1)
        ]
        return Grid([self.say("row"), "x", self.say("score"), self.say("prediction")], rows, ())

    def explanation(self, n: int) -> list[str]:
        step: Any = self.done.steps[n]
        before, x, true = self.before(n), self.setup.X[step.row], self.setup.y[step.row]
        lines, rival = [self.step_line(n)], best(step.score, true)
        for k, (weights, bias, score) in enumerate(zip(before.weights, before.bias, step.score), 1):
            lines.append(f"s{k} = {self.products(weights, bias, x)} = {self.show(score)}")
        test = f"ŷ = {step.prediction} {'≠' if step.updated else '='} y"
        if self.rule.update == "margin":
            test = f"s{true + 1} - s{rival + 1} = {self.compared(step)}"
        lines.append(self.say("so_update" if step.updated else "so_keep", test))
        if step.updated:
            added = self.show(tuple(self.rule.eta * value for value in x))
            lines += [
                self.say("raise_and_lower", added, true + 1, rival + 1),
                self.say("now", self.held(step)),
            ]
        return lines


class DualView(TraceView):
    def held(self, holder: Any) -> str:
        text = f"α = {self.show(getattr(holder, 'alpha', None) or [0] * len(self.setup.X))}"
        return f"{text}, b = {self.show(holder.bias)}" if self.setup.has_bias else text

    def rule_lines(self) -> list[str]:
        rule, degree = self.rule, self.rule.degree
        kernel = "x·z" if degree is None else f"(x·z + 1)^{degree}"
        test = f"y·s ≤ {self.show(rule.min_margin)}" if rule.update == "margin" else "ŷ ≠ y"
        size, kind = (
            "η" if rule.update == "margin" else "2η",
            "rule_dual" if rule.fit_intercept else "rule_dual_fixed",
        )
        return [
            self.say(kind, kernel, test, size, " + b" if self.setup.has_bias else ""),
            super().rule_lines()[-1],
        ]

    def preamble(self) -> Document:
        rows = [[f"x({n})", *map(self.show, row)] for n, row in enumerate(self.rule.gram(self.setup.X), 1)]
        return [self.conventions(), self.say("gram"), Grid(["K", *(row[0] for row in rows)], rows, (0,))]

    def boundary(self) -> str:
        if self.rule.degree:
            return self.say("last_scores", ", ".join(map(self.show, self.done.scores)))
        return f"w = Σ α·y·x = {self.show(self.done.weights)}. {super().boundary()}"

    def scores(self, labelled: bool = True) -> Grid:
        rows = [[str(n), self.show(score)] for n, score in enumerate(self.done.scores, 1)]
        return Grid([self.say("row"), self.say("score")], rows, ())

    def explanation(self, n: int) -> list[str]:
        step, before, term, setup = self.done.steps[n], self.before(n), self.show.term, self.setup
        column = self.rule.gram(setup.X, [setup.X[step.row]])[0]
        terms = [
            f"{term(own)}·{term(y)}·{term(k)}"
            for own, y, k in zip(getattr(before, "alpha", ()), setup.y, column)
            if own
        ]
        if terms and setup.has_bias:
            terms.append(term(before.bias))
        worked = f"{' + '.join(terms)} = " if terms else ""
        lines = [self.step_line(n), f"s = {worked}{self.show(step.score)}", self.decision(n)]
        return [*lines, self.say("now", self.held(step))] if step.updated else lines


_VIEWS = {ZeroOne: ZeroOneView, Adaline: AdalineView, ManyClasses: ManyClassesView, Dual: DualView}


def view_of(done: Trace, say: Words) -> TraceView:
    return _VIEWS.get(type(tracing.setup_of(done).rule), TraceView)(done, say)
