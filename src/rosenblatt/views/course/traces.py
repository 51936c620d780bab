"""A trace of the perceptron as a document. ``variants`` has the other rules."""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from typing import Any

from rosenblatt.lessons import tracing, worktable
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.rule import running_mean, score
from rosenblatt.lessons.tracing import Trace
from rosenblatt.messages import Refusal
from rosenblatt.views.course.numbers import Numbers
from rosenblatt.views.render.document import Document, Grid, Lines, Title
from rosenblatt.wording.words import Words

_LISTED_ROWS = 8
_WORDS = ("score", "prediction", "update")


class TraceView:
    target = "y"

    def __init__(self, done: Trace, say: Words) -> None:
        self.done, self.setup, self.say = done, tracing.setup_of(done), say
        self.show = Numbers.of(self.setup)
        self.rule: Any = self.setup.rule

    def label(self, y: Any) -> str:
        return f"{y:+}"

    def held(self, holder: Any) -> str:
        """The weights of a setup, a step or a trace."""
        weights = f"w = {self.show(holder.weights)}"
        return f"{weights}, b = {self.show(holder.bias)}" if self.setup.has_bias else weights

    def before(self, n: int) -> Any:
        return self.done.steps[n - 1] if n else self.setup

    def changed(self) -> tuple[str, str, str]:
        """For a rule's sentence: the score, what is added, and what to."""
        formula = "w·x + b" if self.setup.has_bias else "w·x"
        return (formula, "(x, 1)", "(w, b)") if self.rule.fit_intercept else (formula, "x", "w")

    def rule_lines(self) -> list[str]:
        rule = self.say(f"rule_{self.rule.update}", *self.changed(), self.show(self.rule.min_margin))
        return [rule, self.say("tie", self.label(self.rule.predict(Fraction(0))))]

    def label_lines(self) -> list[str]:
        """None where every label is its own number already."""
        pairs = [(str(label), self.label(sign)) for label, sign in self.setup.signs.items()]
        if all(given.lstrip("+") == used.lstrip("+") for given, used in pairs):
            return []
        return [self.say("labels", ", ".join(f"{given} → {used}" for given, used in pairs))]

    def conventions(self) -> Lines:
        setup, say, order = self.setup, self.say, [row + 1 for row in self.setup.order]
        visits = ", ".join(map(str, order))
        if len(order) > _LISTED_ROWS and order == list(range(1, len(order) + 1)):
            visits = f"1, 2, ..., {len(order)}"
        renamed = [f"x{j} = {name}" for j, name in enumerate(setup.names, 1) if name != f"x{j}"]
        lines = [say("features", ", ".join(renamed))] if renamed else []
        lines += [*self.label_lines(), say("start", self.held(setup))]
        if not self.done.steps:
            return Lines(lines + self.rule_lines()[1:])
        return Lines([*lines, say("rate_order", self.show(self.rule.eta), visits), *self.rule_lines()])

    def check_one_vector(self, flag: str) -> None:
        """The average, the vote and the pocket are of a single weight vector."""
        if isinstance(self.rule, Dual | ManyClasses):
            raise Refusal("for_one_vector", flag=flag)

    def preamble(self) -> Document:
        return [self.conventions()]

    def products(self, weights: Sequence, bias: Fraction, x: Sequence) -> str:
        terms = [f"{self.show.term(w)}·{self.show.term(value)}" for w, value in zip(weights, x)]
        return " + ".join([*terms, self.show.term(bias)] if self.setup.has_bias else terms)

    def heading(self, name: str) -> str:
        return self.say(name) if name in _WORDS else worktable.Column(name).symbol

    def cell(self, name: str, value: Any) -> str:
        if name == "update":
            return self.say("update" if value else "keep")
        return self.label(value) if name == "prediction" else self.show(value)

    def _heads(self, column: worktable.Column, split: bool) -> list[str]:
        heading = self.heading(column.name)
        if split and column.size:
            return [f"{heading}{n}" for n in range(1, column.size + 1)]
        return [heading.rstrip("_")]

    def _cells(self, column: worktable.Column, cells: dict, split: bool) -> list[str]:
        if column.cells[0] not in cells:
            return [" "] * len(self._heads(column, split))
        values = [cells[name] for name in column.cells]
        return (
            [self.cell(column.name, value) for value in values]
            if split or not column.size
            else [self.show(values)]
        )

    def table(self, average: bool = False, pocket: bool = False, split: bool = False) -> Grid:
        """With ``split``, every number has a column of its own."""
        setup, say, steps, width = self.setup, self.say, self.done.steps, len(self.setup.X[0])

        def spread(values: Sequence) -> list[str]:
            return list(map(self.show, values)) if split else [self.show(tuple(values))]

        header = [say("epoch"), say("row"), *self._heads(worktable.Column("x", width), split), self.target]
        rows = [
            [str(s.epoch), str(s.row + 1), *spread(setup.X[s.row]), self.label(setup.y[s.row])] for s in steps
        ]
        worked = worktable.rows(setup, len(steps))
        for column in worktable.columns(setup):
            header += self._heads(column, split)
            for row, cells in zip(rows, worked):
                row += self._cells(column, cells, split)
        if average:
            self.check_one_vector("--average")
            header += [
                f"{say('average')} {name}"
                for name in (*self._heads(worktable.Column("w", width), split), "b")
            ]
            for row, mean in zip(rows, running_mean(steps)):
                row += [*spread(mean[:-1]), self.show(mean[-1])]
        if pocket:
            best, header = tracing.pocket(self.done), [*header, say("pocket")]
            rows = [[*row, f"* {best[n]}/{len(setup.X)}" if n in best else " "] for n, row in enumerate(rows)]
        return Grid(header, rows, (), 2, [n for n, step in enumerate(steps) if step.updated])

    def scores(self, labelled: bool = True) -> Grid:
        """The rows under the last weights."""
        setup, say, show, done = self.setup, self.say, self.show, self.done
        header, rows = [say("row"), "x", self.changed()[0], say("score"), say("prediction")], []
        for n, (x, y, s) in enumerate(zip(setup.X, setup.y, done.scores), 1):
            rows.append(
                [
                    str(n),
                    show(x),
                    self.products(done.weights, done.bias, x),
                    show(s),
                    self.label(self.rule.predict(s)),
                ]
            )
            if labelled:
                rows[-1] += [self.label(y)] if setup.zero_one else [self.label(y), show(y * s)]
        return Grid([*header, self.target, "y·s"][: len(rows[0])], rows, ())

    def boundary(self) -> str:
        weights, bias = self.done.weights, self.done.bias
        return (
            self.say("boundary", self.show.equation(weights, bias))
            if any(weights)
            else self.say("no_boundary")
        )

    def ending(self) -> Lines:
        done, say = self.done, self.say
        epochs = done.updates.index(0) + 1 if done.stop_reason == "converged" else len(done.updates)
        kind = done.stop_reason
        if kind == "max_iter" and sorted(self.setup.order) != list(range(len(self.setup.X))):
            kind = "visits_done"
        elif kind == "cycle" and not self.setup.is_perceptron:
            kind = "cycle_of_scores"
        return Lines(
            [
                say("updates_per_epoch", ", ".join(map(str, done.updates)), sum(done.updates)),
                say("end", self.held(done)),
                self.boundary(),
                say(kind, epochs, done.period),
            ]
        )

    def _root(self, square: Fraction) -> str:
        root = Fraction(isqrt(square.numerator), isqrt(square.denominator))
        if root**2 == square:
            return self.show(root)
        return f"√{self.show.term(square)} ≈ {float(square) ** 0.5:.4g}" if square < 1e300 else f"√{square}"

    def step_line(self, n: int) -> str:
        step = self.done.steps[n]
        x, y = self.show(self.setup.X[step.row]), self.label(self.setup.y[step.row])
        return self.say("step", step.epoch, step.row + 1, x, y, self.target)

    def opening(self, n: int) -> list[str]:
        step, before = self.done.steps[n], self.before(n)
        products = self.products(before.weights, before.bias, self.setup.X[step.row])
        return [self.step_line(n), f"s = {products} = {self.show(step.score)}"]

    def compared(self, step: Any) -> str:
        return f"{self.show(step.margin)} {'≤' if step.updated else '>'} {self.show(self.rule.min_margin)}"

    def decision(self, n: int) -> str:
        step = self.done.steps[n]
        test = f"ŷ = {step.prediction:+} {'≠' if step.updated else '='} y"
        if self.rule.update == "margin":
            test = f"y·s = {self.compared(step)}"
        return self.say("so_update" if step.updated else "so_keep", test)

    def explanation(self, n: int) -> list[str]:
        """Step n's arithmetic."""
        say, show, step = self.say, self.show, self.done.steps[n]
        lines = [*self.opening(n), self.decision(n)]
        if not step.updated:
            return lines
        x, y, moves_bias = self.setup.X[step.row], self.setup.y[step.row], self.rule.fit_intercept
        factor, now = self.rule.factor(y), score(step.weights, step.bias, x)
        added, square = tuple(factor * value for value in x), "(‖x‖² + 1)" if moves_bias else "‖x‖²"
        length = self._root(score(added, Fraction(0), added))
        gradient = [-y * value for value in ((*x, Fraction(1)) if moves_bias else x)]
        loss = f"{show(self.rule.min_margin)} - y·s" if self.rule.min_margin else "-y·s"
        return [
            *lines,
            say("added" if moves_bias else "added_to_w", show.term(factor), show(added), length),
            say("new_score", self.held(step), show(now), show.term(factor), square, show(now - step.score)),
            say(
                "as_sgd",
                loss,
                show(self.rule.min_margin - step.margin),
                self.changed()[1],
                show(gradient),
                show(abs(factor)),
            ),
        ]

    def votes(self) -> Document:
        done, say, rows = self.done, self.say, []
        for n, (x, y, vote) in enumerate(zip(self.setup.X, self.setup.y, tracing.votes(done)), 1):
            mean = score(done.average_weights, done.average_bias, x)
            voted, averaged = (self.label(self.rule.predict(own)) for own in (vote, mean))
            rows.append([str(n), self.show(x), self.label(y), str(vote), voted, self.show(mean), averaged])
        header = [say("row"), "x", self.target, *map(say, ("votes", "voted", "mean_score", "averaged"))]
        return [say("voting"), Grid(header, rows, ())]

    def average(self) -> Document:
        done, say, show = self.done, self.say, self.show
        rows = [
            [show(vector[:-1]), show(vector[-1]), str(count)] for vector, count in tracing.survivors(done)
        ]
        mean = say("average_is", len(done.steps), show(done.average_weights), show(done.average_bias))
        return [Grid(["w", "b", say("survived")], rows, ()), mean]

    def document(
        self, explain: bool = False, average: bool = False, pocket: bool = False, voted: bool = False
    ) -> Document:
        done, say = self.done, self.say
        if not done.steps:
            return [*self.preamble(), self.scores(bool(self.setup.signs)), self.boundary()]
        document, votes = (
            [*self.preamble(), self.table(average, pocket), self.ending()],
            self.votes() if voted else [],
        )
        if average or voted:
            document += [*self.average(), *votes]
        if pocket:
            n, right = tracing.pocket(done).popitem()
            best: Any = done.steps[n] if n >= 0 else self.setup
            document.append(
                say("pocket_is", self.show(best.weights), self.show(best.bias), right, len(self.setup.X))
            )
        if explain:
            document += [
                Title(say("explain_title")),
                *(Lines(self.explanation(n)) for n in range(len(done.steps))),
            ]
        return document

    def endings(self, endings: list) -> Document:
        say, show = self.say, self.show
        rows = [
            [
                show(end[:-1]),
                show(end[-1]),
                say(f"short_{why}"),
                f"{count:,}",
                ",".join(str(row + 1) for row in order),
            ]
            for end, why, count, order in endings
        ]
        total = say("endings", f"{sum(count for _, _, count, _ in endings):,}", len(endings))
        return [total, Grid(["w", "b", *map(say, ("stopped", "orders", "for_example"))], rows, ())]
