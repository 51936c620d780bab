"""A whole run, step by step."""

from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from itertools import groupby, islice, permutations
from numbers import Integral
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.lessons import exact
from rosenblatt.lessons.exact import Vector
from rosenblatt.lessons.rule import Rule, Step, score
from rosenblatt.messages import Message, Refusal


@dataclass(frozen=True)
class Setup:
    """All that a run depends on."""

    X: list[Vector]
    y: list[int]
    signs: dict[Any, int]  # the labels as given
    weights: Vector
    bias: Fraction
    rule: Rule
    order: tuple[int, ...]
    max_iter: int = 1000
    epochs: int | None = None
    names: tuple[str, ...] = ()


@dataclass(repr=False)
class Trace:
    """What ``trace`` returns. ``stop_reason`` is converged, cycle or max_iter; more may be added."""

    steps: list[Step]
    updates: list[int]  # in each epoch
    weights: Vector
    bias: Fraction
    stop_reason: str
    period: int | None  # of a cycle, in epochs
    _setup: Setup
    _lang: str | None = field(default=None, compare=False)

    @cached_property
    def _survivors(self) -> list[tuple[Vector, int]]:
        """Each (w, b) that was held, and for how many steps."""
        held = groupby((*step.weights, step.bias) for step in self.steps)
        return [(vector, sum(1 for _ in run)) for vector, run in held]

    @cached_property
    def _mean(self) -> Vector:
        if not self.steps:
            return (*self.weights, self.bias)
        columns = zip(*([value * count for value in vector] for vector, count in self._survivors))
        return tuple(sum(column, Fraction(0)) / len(self.steps) for column in columns)

    @property
    def average_weights(self) -> Vector:
        return self._mean[:-1]

    @property
    def average_bias(self) -> Fraction:
        return self._mean[-1]

    @property
    def scores(self) -> list[Fraction]:
        """Each row's score under the last weights: with ``epochs=0``, under the given ones."""
        return [score(self.weights, self.bias, x) for x in self._setup.X]

    def __repr__(self) -> str:
        return import_module("rosenblatt.views.traces").as_text(self, self._lang)

    def _repr_html_(self) -> str:
        return import_module("rosenblatt.views.traces").as_fragment(self, self._lang)


def setup_of(done: Trace) -> Setup:
    return done._setup


def survivors(done: Trace) -> list[tuple[Vector, int]]:
    return done._survivors


def check_order(order: Any, rows: int, first: int) -> tuple[int, ...]:
    order = list(order)
    if not all(isinstance(n, Integral) for n in order) or sorted(order) != list(range(first, rows + first)):
        raise ValueError(f"The order must name each of the rows {first} to {rows + first - 1} exactly once.")
    return tuple(int(n) - first for n in order)


def set_up(
    X: Any,
    y: Any,
    weights: Any,
    bias: Any,
    eta: Any,
    update: str,
    tie: str,
    positive: Any,
    order: Any,
    max_iter: int,
    epochs: int | None,
) -> Setup:
    rule.check_choice("update", update, rule.Update)
    rule.check_choice("tie", tie, rule.Tie)
    rule.check_count("max_iter", max_iter)
    rule.check_count("epochs", 0 if epochs is None else epochs, 0)
    rows, rate = exact.matrix(X), exact.fraction(eta, "eta")
    labels, width = exact.labels_of(y, len(rows)), len(rows[0])
    signs = exact.signs(labels, positive)
    start = (Fraction(0),) * width if weights is None else exact.vector(weights, "weights")
    if len(start) != width:
        raise ValueError(
            f"There are {len(start)} weights for {width} features. Give one for each, and the bias apart."
        )
    if rate <= 0:
        raise ValueError(f"eta must be above 0, not {rate}.")
    visits = check_order(range(len(rows)) if order is None else order, len(rows), 0)
    names = tuple(map(str, getattr(X, "columns", ())))
    signed = [signs[label] for label in labels]
    return Setup(
        rows,
        signed,
        signs,
        start,
        exact.fraction(bias, "bias"),
        Rule(rate, update, tie),
        visits,
        max_iter,
        epochs,
        names,
    )


def _check_length(steps: int, width: int) -> None:
    limits.check(steps, limits.TRACE_STEPS, Message("many_steps"))
    limits.check(steps * width, limits.TRACE_CELLS, Message("many_products"))


def run(setup: Setup) -> Trace:
    rows, width = len(setup.X), len(setup.weights)
    _check_length(rows * (setup.epochs or 0), width)
    walk = setup.rule.steps(setup.X, setup.y, setup.order, setup.weights, setup.bias)
    done = Trace([], [], setup.weights, setup.bias, "max_iter", None, setup)
    seen = {(setup.weights, setup.bias): 0}
    for epoch in range(1, 1 + (setup.max_iter if setup.epochs is None else setup.epochs)):
        _check_length(rows * epoch, width)
        done.steps += islice(walk, rows)
        done.updates.append(sum(step.updated for step in done.steps[-rows:]))
        done.weights, done.bias = end = done.steps[-1].weights, done.steps[-1].bias
        if not done.updates[-1]:
            done.stop_reason = "converged"
        elif end in seen:  # the same start and the same order give the same epochs, for ever
            done.stop_reason, done.period = "cycle", epoch - seen[end]
        seen[end] = epoch
        if done.stop_reason != "max_iter" and setup.epochs is None:
            break
    return done


def trace(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    bias: Any = 0,
    eta: Any = 1,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    positive: Any = None,
    order: Any = None,
    max_iter: int = 1000,
    epochs: int | None = None,
    lang: str | None = None,
) -> Trace:
    """Run the perceptron in fractions, until it converges, provably cycles, or has run ``max_iter`` epochs.

    Numbers may be text such as "1/3". ``order`` lists row positions from 0. ``epochs=N`` runs exactly N.

    >>> run = trace([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1])
    >>> run.updates, str(run.average_weights[1]), run.stop_reason
    ([3, 1, 0], '13/3', 'converged')
    """
    rule.check_choice("lang", lang or "en", rule.Language)
    return replace(
        run(set_up(X, y, weights, bias, eta, update, tie, positive, order, max_iter, epochs)), _lang=lang
    )


def pocket(done: Trace) -> dict[int, int]:
    """The steps whose weights get more rows right than any before, with that count. The start is step -1."""
    setup, best = done._setup, {}
    limits.check(
        sum(done.updates) * len(setup.X) * len(setup.weights), limits.TRACE_CELLS, Message("many_products")
    )
    record = -1
    holders: list[tuple[int, Setup | Step]] = [(-1, setup)]
    holders += [(n, step) for n, step in enumerate(done.steps) if step.updated]
    for n, holder in holders:
        right = sum(
            setup.rule.predict(score(holder.weights, holder.bias, x)) == y for x, y in zip(setup.X, setup.y)
        )
        if right > record:
            best[n] = record = right
    return best


def all_orders(setup: Setup) -> list[tuple[Vector, str, int, tuple[int, ...]]]:
    """Each distinct ending, commonest first: (w, b), why it stopped, its count of orders, and one order."""
    rows = len(setup.X)
    limits.check(rows, limits.ALL_ORDERS_ROWS, Message("many_order_rows"))
    # All orders walk the same few vectors, so each is numbered and its move under each row worked out once.
    vectors = [(setup.weights, setup.bias)]
    numbers = {vectors[0]: 0}
    moves: dict[tuple[int, int], tuple[int, bool]] = {}

    def move(at: int, row: int) -> tuple[int, bool]:
        if (at, row) not in moves:
            _check_length(len(moves) // 2, len(setup.weights))
            step = next(setup.rule.steps(setup.X, setup.y, [row], *vectors[at]))
            if numbers.setdefault(end := (step.weights, step.bias), len(vectors)) == len(vectors):
                vectors.append(end)
            moves[at, row] = numbers[end], step.updated
        return moves[at, row]

    endings: Counter = Counter()
    examples: dict[tuple[int, str], tuple[int, ...]] = {}
    steps = 0
    for order in permutations(range(rows)):
        at, seen, reason = 0, {0}, "max_iter"
        for _ in range(setup.max_iter if setup.epochs is None else setup.epochs):
            updates, steps = 0, steps + rows
            if steps > limits.ALL_ORDERS_STEPS:
                raise Refusal("many_steps", count=steps, limit=limits.ALL_ORDERS_STEPS)
            for row in order:
                at, updated = move(at, row)
                updates += updated
            reason = "converged" if not updates else "cycle" if at in seen else "max_iter"
            seen.add(at)
            if reason != "max_iter" and setup.epochs is None:
                break
        endings[at, reason] += 1
        examples.setdefault((at, reason), order)
    return [
        ((*vectors[at][0], vectors[at][1]), why, n, examples[at, why])
        for (at, why), n in endings.most_common()
    ]
