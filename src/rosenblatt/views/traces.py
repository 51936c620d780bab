"""A trace as a document, as CSV rows and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from fractions import Fraction
from math import isqrt
from typing import Any

from rosenblatt.lessons import tracing
from rosenblatt.lessons.rule import running_mean, score
from rosenblatt.lessons.tracing import Setup, Trace
from rosenblatt.views.document import Document, Grid, Lines, Title
from rosenblatt.views.numbers import Numbers
from rosenblatt.views.terminal import Screen
from rosenblatt.views.words import Words

_SHOWN_STEPS = 200  # in a notebook or at the prompt


class TraceView:
    def __init__(self, done: Trace, say: Words) -> None:
        self.done, self.setup, self.say = done, tracing.setup_of(done), say
        self.show = Numbers.of(self.setup)

    def rule_lines(self) -> list[str]:
        rule = self.setup.rule
        return [self.say(f"rule_{rule.update}"), self.say("tie", f"{rule.predict(Fraction(0)):+}")]

    def conventions(self) -> Lines:
        setup, say, show = self.setup, self.say, self.show
        order = [row + 1 for row in setup.order]
        visits = (
            f"1, 2, ..., {len(order)}"
            if len(order) > 8 and order == sorted(order)
            else ", ".join(map(str, order))
        )
        renamed = [f"x{j} = {name}" for j, name in enumerate(setup.names, 1) if name != f"x{j}"]
        return Lines(
            [
                *[say("features", ", ".join(renamed))] * bool(renamed),
                *[say("labels", ", ".join(f"{label} → {sign:+}" for label, sign in setup.signs.items()))]
                * bool(setup.signs),
                say("start", show(setup.weights), show(setup.bias)),
                *(
                    [say("rate_order", show(setup.rule.eta), visits), *self.rule_lines()]
                    if self.done.steps
                    else self.rule_lines()[1:]
                ),
            ]
        )

    def products(self, weights: Sequence, bias: Fraction, x: Sequence) -> str:
        term = self.show.term
        return " + ".join([*(f"{term(w)}·{term(value)}" for w, value in zip(weights, x)), term(bias)])

    def table(self, average: bool = False, pocket: bool = False, split: bool = False) -> Grid:
        """With ``split``, every number has a column of its own."""
        setup, say, show, steps = self.setup, self.say, self.show, self.done.steps

        def spread(values: Sequence) -> list[str]:
            return list(map(show, values)) if split else [show(tuple(values))]

        def heads(letter: str) -> list[str]:
            return [f"{letter}{j}" for j in range(1, len(setup.weights) + 1)] if split else [letter]

        header = [
            say("epoch"),
            say("row"),
            *heads("x"),
            "y",
            *map(say, ("score", "margin", "prediction", "update")),
        ]
        header += [*heads("w"), "b"]
        rows = [
            [
                str(s.epoch),
                str(s.row + 1),
                *spread(setup.X[s.row]),
                f"{setup.y[s.row]:+}",
                show(s.score),
                show(s.margin),
            ]
            + [f"{s.prediction:+}", say("update" if s.updated else "keep"), *spread(s.weights), show(s.bias)]
            for s in steps
        ]
        if average:
            header += [f"{say('average')} {name}" for name in (*heads("w"), "b")]
            rows = [
                [*row, *spread(mean[:-1]), show(mean[-1])] for row, mean in zip(rows, running_mean(steps))
            ]
        if pocket:
            best, header = tracing.pocket(self.done), [*header, say("pocket")]
            rows = [[*row, f"* {best[n]}/{len(setup.X)}" if n in best else " "] for n, row in enumerate(rows)]
        return Grid(header, rows, (), 2, [n for n, step in enumerate(steps) if step.updated])

    def scores(self, labelled: bool = True) -> Grid:
        """The rows under the last weights."""
        setup, say, show, done = self.setup, self.say, self.show, self.done
        rows = [
            [
                str(n),
                show(x),
                self.products(done.weights, done.bias, x),
                show(s),
                f"{setup.rule.predict(s):+}",
            ]
            + [f"{y:+}", show(y * s)] * labelled
            for n, (x, y, s) in enumerate(zip(setup.X, setup.y, done.scores), 1)
        ]
        return Grid(
            [say("row"), "x", *map(say, ("arithmetic", "score", "prediction")), *["y", "y·s"] * labelled],
            rows,
            (),
        )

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
        return Lines(
            [
                say("updates_per_epoch", ", ".join(map(str, done.updates)), sum(done.updates)),
                say("end", self.show(done.weights), self.show(done.bias)),
                self.boundary(),
                say(done.stop_reason, epochs, done.period),
            ]
        )

    def _root(self, square: Fraction) -> str:
        root = Fraction(isqrt(square.numerator), isqrt(square.denominator))
        return (
            self.show(root)
            if root**2 == square
            else f"√{self.show.term(square)} ≈ {float(square) ** 0.5:.4g}"
            if square < 1e300
            else f"√{square}"
        )

    def explanation(self, n: int) -> list[str]:
        """Step n's arithmetic."""
        setup, say, show, step = self.setup, self.say, self.show, self.done.steps[n]
        before: Any = self.done.steps[n - 1] if n else setup
        x, y = setup.X[step.row], setup.y[step.row]
        test = f"ŷ = {step.prediction:+} {'=≠'[step.updated]} y"
        if setup.rule.update == "margin":
            test = f"y·s = {show(step.margin)} {'>≤'[step.updated]} 0"
        lines = [
            say("step", step.epoch, step.row + 1, show(x), f"{y:+}"),
            f"s = {self.products(before.weights, before.bias, x)} = {show(step.score)}",
            say("so_update" if step.updated else "so_keep", test),
        ]
        if step.updated:
            factor, now = setup.rule.factor(y), score(step.weights, step.bias, x)
            added = tuple(factor * value for value in x)
            lines += [
                say("added", show.term(factor), show(added), self._root(score(added, Fraction(0), added))),
                say(
                    "new_score",
                    show(step.weights),
                    show(step.bias),
                    show(now),
                    show.term(factor),
                    show(now - step.score),
                ),
                say(
                    "as_sgd",
                    show(-step.margin),
                    show((*(-y * value for value in x), -y)),
                    show(abs(factor)),
                ),
            ]
        return lines

    def average(self) -> Document:
        done, say, show = self.done, self.say, self.show
        rows = [
            [show(vector[:-1]), show(vector[-1]), str(count)] for vector, count in tracing.survivors(done)
        ]
        mean = say("average_is", len(done.steps), show(done.average_weights), show(done.average_bias))
        return [Grid(["w", "b", say("survived")], rows, ()), mean]

    def document(self, explain: bool = False, average: bool = False, pocket: bool = False) -> Document:
        done, say = self.done, self.say
        if not done.steps:
            return [self.conventions(), self.scores(bool(self.setup.signs)), self.boundary()]
        document = [
            self.conventions(),
            self.table(average, pocket),
            self.ending(),
            *(self.average() if average else []),
        ]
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


def as_json(done: Trace, pocket: bool) -> dict[str, Any]:
    """Rows count from 1 here, as everywhere in the command."""
    setup: Setup = tracing.setup_of(done)
    fields = (
        "updates",
        "weights",
        "bias",
        "average_weights",
        "average_bias",
        "stop_reason",
        "period",
        "scores",
    )
    return {
        "steps": [{**asdict(step), "row": step.row + 1} for step in done.steps],
        **{name: getattr(done, name) for name in fields},
        **(
            {"pocket": [{"step": n + 1, "right": right} for n, right in tracing.pocket(done).items()]}
            if pocket
            else {}
        ),
        "settings": {
            "weights": setup.weights,
            "bias": setup.bias,
            **asdict(setup.rule),
            "order": [row + 1 for row in setup.order],
            "labels": {str(label): sign for label, sign in setup.signs.items()},
        },
    }


def _brief(done: Trace, lang: str | None) -> Document:
    say, hidden = Words(lang), len(done.steps) - _SHOWN_STEPS
    document = TraceView(replace(done, steps=done.steps[:_SHOWN_STEPS]), say).document()
    return document[:2] + [say("omitted", f"{hidden:,}")] * (hidden > 0) + document[2:]


def as_text(done: Trace, lang: str | None) -> str:
    return Screen().render(_brief(done, lang)).rstrip()


def as_fragment(done: Trace, lang: str | None) -> str:
    from rosenblatt.views import pages

    return pages.fragment(_brief(done, lang))
