"""A whole run, step by step."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from itertools import groupby, islice, permutations
from numbers import Integral
from typing import Any

from rosenblatt import limits
from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.exact import Vector
from rosenblatt.lessons.rule import Rule, Step, score
from rosenblatt.lessons.zero_one import ZeroOne
from rosenblatt.messages import Message, Refusal

MOST_EPOCHS = 1000
_BITS_A_DIGIT = 10 / 3


@dataclass(frozen=True)
class Setup:
    """All that a run depends on."""

    X: list[Vector]
    y: list[int]
    signs: dict[Any, int]  # the labels as given
    weights: Any  # a vector, or with many classes one for each
    bias: Any
    rule: Rule
    order: tuple[int, ...]
    max_iter: int = MOST_EPOCHS
    epochs: int | None = None
    names: tuple[str, ...] = ()

    @property
    def zero_one(self) -> bool:
        return isinstance(self.rule, ZeroOne)

    @property
    def has_bias(self) -> bool:
        """One that is learned, or one that is held at another value than 0."""
        return self.rule.fit_intercept or any(self.bias if isinstance(self.bias, tuple) else [self.bias])

    @property
    def is_perceptron(self) -> bool:
        """Of two classes, with one weight vector."""
        return type(self.rule) in (Rule, ZeroOne)

    @property
    def visits_all(self) -> bool:
        return len(set(self.order)) == len(self.X)


def _mean(counted: list[tuple[Any, int]]) -> Any:
    """Of numbers, or of tuples of them at any depth, each counted so many times."""
    values, counts = zip(*counted)
    if isinstance(values[0], tuple):
        return tuple(_mean(list(zip(column, counts))) for column in zip(*values))
    return sum((value * count for value, count in counted), Fraction(0)) / sum(counts)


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
    def _mean(self) -> tuple:
        return _mean(self._survivors or [((*self.weights, self.bias), 1)])

    @property
    def average_weights(self) -> Vector:
        return self._mean[:-1]

    @property
    def average_bias(self) -> Fraction:
        return self._mean[-1]

    @property
    def scores(self) -> list[Fraction]:
        """Each row's score under the last weights: with ``epochs=0``, under the given ones."""
        return self._setup.rule.scores(self._setup.X, self._setup.y, self)

    @property
    def alpha(self) -> Vector:
        """In the dual form, η times each row's updates. Else empty."""
        zeros = (Fraction(0),) * len(self._setup.X) if isinstance(self._setup.rule, Dual) else ()
        return getattr(self.steps[-1], "alpha", ()) if self.steps else zeros

    def to_latex(self) -> str:
        """A whole LaTeX document with the run's table."""
        return import_module("rosenblatt.views.course.trace_forms").as_latex(self, self._lang)

    def __repr__(self) -> str:
        return import_module("rosenblatt.views.course.trace_forms").as_text(self, self._lang)

    def _repr_html_(self) -> str:
        return import_module("rosenblatt.views.course.trace_forms").as_fragment(self, self._lang)


def setup_of(done: Trace) -> Setup:
    return done._setup


def survivors(done: Trace) -> list[tuple[Vector, int]]:
    return done._survivors


def check_order(order: Any, rows: int, first: int) -> tuple[int, ...]:
    order = list(order)
    if not all(isinstance(n, Integral) for n in order) or sorted(order) != list(range(first, rows + first)):
        raise ValueError(f"The order must name each of the rows {first} to {rows + first - 1} exactly once.")
    return tuple(int(n) - first for n in order)


def _check_length(steps: int, width: int) -> None:
    limits.check(steps, limits.TRACE_STEPS, Message("many_steps"))
    limits.check(steps * width, limits.TRACE_CELLS, Message("many_products"))


def _position(setup: Setup, holder: Any) -> tuple:
    """All that the rest of a run depends on. In the dual form α only grows, so there it is the scores."""
    if isinstance(setup.rule, Dual):
        return tuple(setup.rule.scores(setup.X, setup.y, holder))
    return holder.weights, holder.bias


def _with_few_digits(walk: Iterator[Step]) -> Iterator[Step]:
    """Adaline's fractions grow at every step."""
    for step in walk:
        bits = max(
            max(abs(own.numerator), own.denominator).bit_length() for own in (*step.weights, step.bias)
        )
        limits.check(int(bits / _BITS_A_DIGIT), limits.ADALINE_DIGITS, Message("long_fractions"))
        yield step


def run(setup: Setup) -> Trace:
    rows, width = len(setup.order), len(setup.X[0])
    if isinstance(setup.rule, Dual):
        width *= len(setup.X)
    elif isinstance(setup.bias, tuple):
        width *= len(setup.bias)
    _check_length(rows * (setup.epochs or 0), width)
    walk = setup.rule.steps(setup.X, setup.y, setup.order, setup.weights, setup.bias)
    if isinstance(setup.rule, Adaline):
        walk = _with_few_digits(walk)
    done = Trace([], [], setup.weights, setup.bias, "max_iter", None, setup)
    seen = {_position(setup, setup): 0}
    for epoch in range(1, 1 + (setup.max_iter if setup.epochs is None else setup.epochs)):
        _check_length(rows * epoch, width)
        done.steps += islice(walk, rows)
        done.updates.append(sum(step.updated for step in done.steps[-rows:]))
        done.weights, done.bias = done.steps[-1].weights, done.steps[-1].bias
        end = _position(setup, done.steps[-1])
        if not done.updates[-1]:
            done.stop_reason = "converged" if setup.visits_all else "max_iter"
        elif end in seen:  # the same start and the same order give the same epochs, for ever
            done.stop_reason, done.period = "cycle", epoch - seen[end]
        seen[end] = epoch
        if done.stop_reason != "max_iter" and setup.epochs is None:
            break
    return done


def votes(done: Trace) -> list[int]:
    """For each row, the sum of ±1 as each (w, b) predicts it, times the steps that it survived."""
    setup = done._setup
    limits.check(
        len(done._survivors) * len(setup.X) * len(setup.weights), limits.TRACE_CELLS, Message("many_products")
    )
    return [
        sum(
            steps if setup.rule.predict(score(held[:-1], held[-1], x)) == 1 else -steps
            for held, steps in done._survivors
        )
        for x in setup.X
    ]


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
            (setup.rule.predict(score(holder.weights, holder.bias, x)) == 1) == (y == 1)
            for x, y in zip(setup.X, setup.y)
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
