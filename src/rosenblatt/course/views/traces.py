"""A trace of the perceptron as a document. ``variants`` has the other rules."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import isqrt
from typing import Any

from rosenblatt.course.rules.dual import Dual
from rosenblatt.course.rules.many_classes import ManyClasses
from rosenblatt.course.rules.perceptron import Step, score
from rosenblatt.course.runs import neuron_run as tracing
from rosenblatt.course.runs import worktable
from rosenblatt.course.runs.neuron_run import Ending, Run, State
from rosenblatt.course.runs.worktable import Column
from rosenblatt.course.views.numbers import Numbers
from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words

_LISTED_ROWS = 8
BRIEF_STEPS = 200  # shown in a notebook or at the prompt
_WORDS = ("average", "score", "margin", "prediction", "update")
_SYMBOLS = {"dw": "Δw", "db": "Δb", "alpha": "α"}


def cell_name(name: str, say: Words) -> str:
    """Return the name of a column or a cell, such as "average w1" or "dw2", as a reader sees it."""
    if name.startswith("loss"):
        return say("loss_word" if name == "loss" else "loss_after_word")
    words = {word: say(word) for word in _WORDS} | _SYMBOLS | {"error": say("error_column")}
    return re.sub("[a-z]+", lambda found: words.get(found[0], found[0]), name)


def visits_text(order: Sequence[int]) -> str:
    """Write the order of the rows, counted from 1."""
    if len(order) > _LISTED_ROWS and list(order) == list(range(len(order))):
        return f"1, 2, ..., {len(order)}"
    return ", ".join(str(row + 1) for row in order)


def feature_lines(names: Sequence[str], say: Words) -> list[str]:
    """Return a line that says which column each of x1, x2 and so on is, unless those are their names."""
    renamed = [f"x{j} = {name}" for j, name in enumerate(names, 1) if name != f"x{j}"]
    return [say("features", ", ".join(renamed))] if renamed else []


class TraceView:
    """Puts a run into words and tables."""

    target = "y"  # the letter for a row's label

    def __init__(self, run: Run, say: Words) -> None:
        self.run = run
        self.setup = tracing.setup_of(run)
        self.say = say
        self.show = Numbers.of(self.setup)
        self.rule = self.setup.rule

    def label(self, y: int) -> str:
        return f"{y:+}"

    def held(self, state: State) -> str:
        """Write weights and bias, as in "w = (1, 2), b = 0"."""
        weights = f"w = {self.show(state.weights)}"
        return f"{weights}, b = {self.show(state.bias)}" if self.setup.has_bias else weights

    def before(self, n: int) -> State:
        return self.run.steps[n - 1] if n else self.setup

    def formulas(self) -> tuple[str, str, str]:
        """Return the formulas in a rule's sentence: the score, what an update adds, and what it adds to."""
        formula = "w·x + b" if self.setup.has_bias else "w·x"
        return (formula, "(x, 1)", "(w, b)") if self.rule.fit_intercept else (formula, "x", "w")

    def rule_lines(self) -> list[str]:
        rule = self.say(f"rule_{self.rule.update}", *self.formulas(), self.show(self.rule.min_margin))
        return [rule, self.say("tie", self.label(self.rule.predict(Fraction(0))))]

    def label_lines(self) -> list[str]:
        """Return a line that says which number each label became, unless the labels are those numbers."""
        pairs = [(str(label), self.label(sign)) for label, sign in self.setup.signs.items()]
        if all(given.lstrip("+") == used.lstrip("+") for given, used in pairs):
            return []
        return [self.say("labels", ", ".join(f"{given} → {used}" for given, used in pairs))]

    def conventions(self) -> Lines:
        setup = self.setup
        say = self.say
        lines = [*feature_lines(setup.names, say), *self.label_lines(), say("start", self.held(setup))]
        if self.run.steps:
            lines += [
                say("rate_order", self.show(self.rule.eta), visits_text(setup.order)),
                *self.rule_lines(),
            ]
        else:
            lines += self.rule_lines()[1:]
        return Lines(lines + ([] if setup.decimals is None else [say("rounded_to", setup.decimals)]))

    def check_one_vector(self, flag: str) -> None:
        """Refuse a flag, such as --average, that needs a run with a single weight vector."""
        if isinstance(self.rule, Dual | ManyClasses):
            raise Refusal("for_one_vector", flag=flag)

    def preamble(self) -> Document:
        return [self.conventions()]

    def products(self, weights: Sequence, bias: Fraction, x: Sequence) -> str:
        terms = [f"{self.show.term(w)}·{self.show.term(value)}" for w, value in zip(weights, x)]
        return " + ".join([*terms, self.show.term(bias)] if self.setup.has_bias else terms)

    def heading(self, name: str) -> str:
        return cell_name(name, self.say)

    def cell(self, name: str, value: Any) -> str:
        if name == "update":
            return self.say("update" if value else "keep")
        return self.label(value) if name == "prediction" else self.show(value)

    def _heads(self, column: Column, split: bool) -> list[str]:
        heading = self.heading(column.name)
        if split and column.size:
            return [f"{heading}{n}" for n in range(1, column.size + 1)]
        return [heading.rstrip("_")]

    def _cells(self, column: Column, cells: worktable.Row, split: bool) -> list[str]:
        if column.cells[0] not in cells:
            return [" "] * len(self._heads(column, split))
        values = [cells[name] for name in column.cells]
        if column.size and not split:
            return [self.show(values)]
        return [self.cell(column.name, value) for value in values]

    def table(self, average: bool = False, pocket: bool = False, split: bool = False) -> Grid:
        """Return a line for each step. With ``split``, each number of a vector has its own column."""
        setup = self.setup
        say = self.say
        steps = self.run.steps
        width = len(self.setup.X[0])
        x = Column("x", width)
        columns = worktable.columns(setup)
        worked = worktable.rows(setup, len(steps))
        if average:
            self.check_one_vector("--average")
            columns += [Column("average w", width), Column("average b")]
            worked = worktable.averaged(setup, worked)
        header = [say("epoch"), say("row"), *self._heads(x, split), self.target]
        header += [heading for column in columns for heading in self._heads(column, split)]
        rows = []
        for step, cells in zip(steps, worked):
            features = self._cells(x, dict(zip(x.cells, setup.X[step.row])), split)
            rows.append([str(step.epoch), str(step.row + 1), *features, self.label(setup.y[step.row])])
            rows[-1] += [text for column in columns for text in self._cells(column, cells, split)]
        if pocket:
            best = tracing.pocket(self.run)
            header = [*header, say("pocket")]
            rows = [[*row, f"* {best[n]}/{len(setup.X)}" if n in best else " "] for n, row in enumerate(rows)]
        return Grid(header, rows, (), 2, [n for n, step in enumerate(steps) if step.updated])

    def scores(self, labelled: bool = True) -> Grid:
        """Return a table of the rows' scores under the last weights."""
        setup = self.setup
        say = self.say
        show = self.show
        run = self.run
        header = [say("row"), "x", self.formulas()[0], say("score"), say("prediction")]
        rows = []
        for n, (x, y, s) in enumerate(zip(setup.X, setup.y, run.scores), 1):
            products = self.products(run.weights, run.bias, x)
            rows.append([str(n), show(x), products, show(s), self.label(self.rule.predict(s))])
            if labelled:
                rows[-1] += [self.label(y)] if setup.zero_one else [self.label(y), show(y * s)]
        return Grid([*header, self.target, "y·s"][: len(rows[0])], rows, ())

    def boundary(self) -> str:
        if not any(self.run.weights):
            return self.say("no_boundary")
        return self.say("boundary", self.show.equation(self.run.weights, self.run.bias))

    def ending(self) -> Lines:
        run = self.run
        say = self.say
        epochs = run.updates.index(0) + 1 if run.stop_reason == "converged" else len(run.updates)
        kind = run.stop_reason
        if kind == "max_iter" and sorted(self.setup.order) != list(range(len(self.setup.X))):
            kind = "visits_done"
        elif kind == "cycle" and not self.setup.is_perceptron:
            kind = "cycle_of_scores"
        updates = say("updates_per_epoch", ", ".join(map(str, run.updates)), sum(run.updates))
        return Lines([updates, say("end", self.held(run)), self.boundary(), say(kind, epochs, run.period)])

    def _root(self, square: Fraction) -> str:
        root = Fraction(isqrt(square.numerator), isqrt(square.denominator))
        if root**2 == square:
            return self.show(root)
        return f"√{self.show.term(square)} ≈ {float(square) ** 0.5:.4g}" if square < 1e300 else f"√{square}"

    def step_line(self, n: int) -> str:
        step = self.run.steps[n]
        x = self.show(self.setup.X[step.row])
        y = self.label(self.setup.y[step.row])
        return self.say("step", step.epoch, step.row + 1, x, y, self.target)

    def opening(self, n: int) -> list[str]:
        step = self.run.steps[n]
        before = self.before(n)
        products = self.products(before.weights, before.bias, self.setup.X[step.row])
        return [self.step_line(n), f"s = {products} = {self.show(step.score)}"]

    def compared(self, step: Step) -> str:
        return f"{self.show(step.margin)} {'≤' if step.updated else '>'} {self.show(self.rule.min_margin)}"

    def decision(self, n: int) -> str:
        step = self.run.steps[n]
        test = f"ŷ = {step.prediction:+} {'≠' if step.updated else '='} y"
        if self.rule.update == "margin":
            test = f"y·s = {self.compared(step)}"
        return self.say("so_update" if step.updated else "so_keep", test)

    def explanation(self, n: int) -> list[str]:
        """Write out the arithmetic of step n, counted from 0."""
        say = self.say
        show = self.show
        step = self.run.steps[n]
        lines = [*self.opening(n), self.decision(n)]
        if not step.updated:
            return lines
        x = self.setup.X[step.row]
        y = self.setup.y[step.row]
        moves_bias = self.rule.fit_intercept
        factor = self.rule.factor(y)
        now = score(step.weights, step.bias, x)
        added = tuple(factor * value for value in x)
        square = "(‖x‖² + 1)" if moves_bias else "‖x‖²"
        length = self._root(score(added, Fraction(0), added))
        gradient = [-y * value for value in ((*x, Fraction(1)) if moves_bias else x)]
        loss = f"{show(self.rule.min_margin)} - y·s" if self.rule.min_margin else "-y·s"
        lost = show(self.rule.min_margin - step.margin)
        return [
            *lines,
            say("added" if moves_bias else "added_to_w", show.term(factor), show(added), length),
            say("new_score", self.held(step), show(now), show.term(factor), square, show(now - step.score)),
            say("as_sgd", loss, lost, self.formulas()[1], show(gradient), show(abs(factor))),
        ]

    def votes(self) -> Document:
        run = self.run
        say = self.say
        rows = []
        for n, (x, y, vote) in enumerate(zip(self.setup.X, self.setup.y, tracing.votes(run)), 1):
            mean = score(run.average_weights, run.average_bias, x)
            voted, averaged = (self.label(self.rule.predict(s)) for s in (Fraction(vote), mean))
            rows.append([str(n), self.show(x), self.label(y), str(vote), voted, self.show(mean), averaged])
        header = [say("row"), "x", self.target, *map(say, ("votes", "voted", "mean_score", "averaged"))]
        return [say("voting"), Grid(header, rows, ())]

    def average(self) -> Document:
        run = self.run
        say = self.say
        show = self.show
        rows = [[show(held[:-1]), show(held[-1]), str(count)] for held, count in tracing.survivors(run)]
        mean = say("average_is", len(run.steps), show(run.average_weights), show(run.average_bias))
        return [Grid(["w", "b", say("survived")], rows, ()), mean]

    def document(
        self, explain: bool = False, average: bool = False, pocket: bool = False, voted: bool = False
    ) -> Document:
        run = self.run
        say = self.say
        if not run.steps:
            return [*self.preamble(), self.scores(bool(self.setup.signs)), self.boundary()]
        document = [*self.preamble(), self.table(average, pocket), self.ending()]
        if average or voted:
            document += [*self.average(), *(self.votes() if voted else [])]
        if pocket:
            n, right = tracing.pocket(run).popitem()
            best = self.before(n + 1)
            show = self.show
            document.append(say("pocket_is", show(best.weights), show(best.bias), right, len(self.setup.X)))
        if explain:
            document.append(Title(say("explain_title")))
            document += [Lines(self.explanation(n)) for n in range(len(run.steps))]
        return document

    def brief(self) -> Document:
        """Return the document for a notebook or the prompt, where a long run shows its first steps only."""
        hidden = len(self.run.steps) - BRIEF_STEPS
        if hidden <= 0:
            return self.document()
        table = type(self)(replace(self.run, steps=self.run.steps[:BRIEF_STEPS]), self.say).table()
        return [*self.preamble(), table, self.say("omitted", f"{hidden:,}"), self.ending()]

    def endings(self, endings: list[Ending]) -> Document:
        say = self.say
        show = self.show
        rows = [
            [show(weights), show(bias), say(f"short_{reason}"), f"{orders:,}", ",".join(map(str, order))]
            for weights, bias, reason, orders, order in endings
        ]
        total = say("endings", f"{sum(ending.orders for ending in endings):,}", len(endings))
        return [total, Grid(["w", "b", *map(say, ("stopped", "orders", "for_example"))], rows, ())]
