"""A whole run of a rule, step by step, and what can be read from it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby, islice, permutations
from typing import Any, NamedTuple

from rosenblatt import limits
from rosenblatt.course.exact import Vector, Write, shortening, unchanged
from rosenblatt.course.rules.adaline import Adaline
from rosenblatt.course.rules.dual import Dual, dual_score
from rosenblatt.course.rules.many_classes import ManyClasses
from rosenblatt.course.rules.perceptron import Data, Rule, Step, score
from rosenblatt.course.rules.zero_one import ZeroOne
from rosenblatt.messages import Message

MOST_EPOCHS = 1000
_BITS_A_DIGIT = 10 / 3


@dataclass(frozen=True)
class Setup(Data):
    """All that a run depends on: the data, the starting weights, the rule and when to stop."""

    signs: dict[object, int]  # maps each label, as the user gave it, to -1 or +1
    weights: Any  # a vector, or with many classes one for each
    bias: Any  # a number, or with many classes one for each
    rule: Rule
    max_iter: int = MOST_EPOCHS
    epochs: int | None = None  # run exactly so many, even past convergence
    names: tuple[str, ...] = ()
    decimals: int | None = None  # to show. Adaline may then round too, and so may its students

    @property
    def may_round(self) -> bool:
        return self.decimals is not None and isinstance(self.rule, Adaline)

    @property
    def zero_one(self) -> bool:
        return isinstance(self.rule, ZeroOne)

    @property
    def has_bias(self) -> bool:
        """True if the bias is learned, or is held at another value than 0."""
        return self.rule.fit_intercept or any(self.bias if isinstance(self.bias, tuple) else [self.bias])

    @property
    def is_perceptron(self) -> bool:
        """True for the two-class perceptron, and false for Adaline, the dual form and many classes."""
        return type(self.rule) in (Rule, ZeroOne)

    def steps(self, write: Write = unchanged) -> Iterator[Step]:
        return self.rule.steps(self, self.weights, self.bias, shortening(write) if self.may_round else write)


def _weighted_mean(counted: list[tuple[Any, int]]) -> Any:
    """Return the mean of (value, count) pairs. A value is a number, or a tuple of values."""
    values, counts = zip(*counted)
    if isinstance(values[0], tuple):
        return tuple(_weighted_mean(list(zip(column, counts))) for column in zip(*values))
    return sum((value * count for value, count in counted), Fraction(0)) / sum(counts)


@dataclass(repr=False)
class Run:
    """The steps that a rule took, and where it ended. The public ``Trace`` adds the ways to show it."""

    steps: list[Step]
    updates: list[int]  # in each epoch
    weights: Vector
    bias: Fraction
    stop_reason: str
    period: int | None  # of a cycle, in epochs
    _setup: Setup

    @cached_property
    def _mean(self) -> tuple:
        return _weighted_mean(survivors(self) or [((*self.weights, self.bias), 1)])

    @property
    def average_weights(self) -> Vector:
        return self._mean[:-1]

    @property
    def average_bias(self) -> Fraction:
        return self._mean[-1]

    @property
    def scores(self) -> list:
        """Each row's score under the last weights. With ``epochs=0`` those are the given ones."""
        setup = self._setup
        if isinstance(setup.rule, Dual):
            return [dual_score(self.alpha, setup.y, self.bias, row) for row in setup.rule.gram(setup.X)]
        if isinstance(setup.rule, ManyClasses):
            last: Any = self  # its weights and bias have an entry for each class
            return [tuple(score(w, b, x) for w, b in zip(last.weights, last.bias)) for x in setup.X]
        return [score(self.weights, self.bias, x) for x in setup.X]

    @property
    def alpha(self) -> Vector:
        """In the dual form, η times each row's count of updates. Under any other rule it is empty."""
        zeros = (Fraction(0),) * len(self._setup.X) if isinstance(self._setup.rule, Dual) else ()
        return getattr(self.steps[-1], "alpha", ()) if self.steps else zeros


State = Setup | Step | Run  # each has weights and a bias: the first ones, those after a step, the last ones


def setup_of(run: Run) -> Setup:
    return run._setup


def survivors(run: Run) -> list[tuple[Vector, int]]:
    """Return each (w, b) that the run held, with the number of steps for which it did."""
    held = groupby((*step.weights, step.bias) for step in run.steps)
    return [(vector, len(list(steps))) for vector, steps in held]


def check_size(steps: int, products: int) -> None:
    limits.check(steps, limits.TRACE_STEPS, Message("many_steps"))
    limits.check(products, limits.TRACE_CELLS, Message("many_products"))


def _position(run: Run) -> tuple:
    """Return all that the rest of a run depends on. The dual form's α only grows, so use its scores."""
    return tuple(run.scores) if isinstance(run._setup.rule, Dual) else (run.weights, run.bias)


def _with_few_digits(steps: Iterator[Step]) -> Iterator[Step]:
    """Refuse to go on once Adaline's fractions, which grow at every step, are too long."""
    for step in steps:
        bits = max(max(abs(w.numerator), w.denominator).bit_length() for w in (*step.weights, step.bias))
        limits.check(int(bits / _BITS_A_DIGIT), limits.ADALINE_DIGITS, Message("long_fractions"))
        yield step


def train(setup: Setup) -> Run:
    """Follow the rule until it converges, provably cycles, or has run out of epochs."""
    rows = len(setup.order)
    width = len(setup.X[0])
    if isinstance(setup.rule, Dual):
        width *= len(setup.X)
    elif isinstance(setup.bias, tuple):
        width *= len(setup.bias)
    check_size(rows * (setup.epochs or 0), rows * (setup.epochs or 0) * width)
    steps = setup.steps()
    if isinstance(setup.rule, Adaline) and not setup.may_round:
        steps = _with_few_digits(steps)
    run = Run([], [], setup.weights, setup.bias, "max_iter", None, setup)
    seen = {_position(run): 0}
    for epoch in range(1, 1 + (setup.max_iter if setup.epochs is None else setup.epochs)):
        check_size(rows * epoch, rows * epoch * width)
        run.steps += islice(steps, rows)
        run.updates.append(sum(step.updated for step in run.steps[-rows:]))
        run.weights, run.bias = run.steps[-1].weights, run.steps[-1].bias
        end = _position(run)
        if not run.updates[-1]:
            run.stop_reason = "converged" if len(set(setup.order)) == len(setup.X) else "max_iter"
        elif end in seen:  # the same start and the same order give the same epochs, for ever
            run.stop_reason = "cycle"
            run.period = epoch - seen[end]
        seen[end] = epoch
        if run.stop_reason != "max_iter" and setup.epochs is None:
            break
    return run


def _signs(setup: Setup, weights: Vector, bias: Fraction) -> list[int]:
    return [1 if setup.rule.predict(score(weights, bias, x)) == 1 else -1 for x in setup.X]


def votes(run: Run) -> list[int]:
    """Return each row's lead in votes. Every (w, b) votes ±1, once for each step that it survived."""
    setup = run._setup
    voters = survivors(run)
    check_size(0, len(voters) * len(setup.X) * len(setup.weights))
    ballots = [[steps * sign for sign in _signs(setup, v[:-1], v[-1])] for v, steps in voters]
    return [sum(ballot[row] for ballot in ballots) for row in range(len(setup.X))]


def pocket(run: Run) -> dict[int, int]:
    """Return the steps that set a record of rows right, each with its record. The start is step -1."""
    setup = run._setup
    best = {}
    record = -1
    check_size(0, sum(run.updates) * len(setup.X) * len(setup.weights))
    states: dict[int, State] = {-1: setup, **{n: step for n, step in enumerate(run.steps) if step.updated}}
    for n, state in states.items():
        right = sum(sign == y for sign, y in zip(_signs(setup, state.weights, state.bias), setup.y))
        if right > record:
            best[n] = record = right
    return best


class Ending(NamedTuple):
    weights: Vector
    bias: Fraction
    stop_reason: str
    orders: int  # how many orders of the rows end so
    order: list[int]  # one of them, with the rows counted from 1


def all_orders(setup: Setup) -> list[Ending]:
    """Run every order of the rows, and return the distinct endings, commonest first."""
    rows = len(setup.X)
    limits.check(rows, limits.ALL_ORDERS_ROWS, Message("many_order_rows"))
    # All orders walk the same few vectors, so each is numbered and its move under each row worked out once.
    vectors = [(setup.weights, setup.bias)]
    numbers = {vectors[0]: 0}
    moves: dict[tuple[int, int], tuple[int, bool]] = {}

    def move(at: int, row: int) -> tuple[int, bool]:
        if (at, row) not in moves:
            check_size(len(moves) // 2, len(moves) // 2 * len(setup.weights))
            step = next(setup.rule.steps(Data(setup.X, setup.y, (row,)), *vectors[at]))
            if numbers.setdefault(end := (step.weights, step.bias), len(vectors)) == len(vectors):
                vectors.append(end)
            moves[at, row] = numbers[end], step.updated
        return moves[at, row]

    endings: Counter[tuple[int, str]] = Counter()
    examples: dict[tuple[int, str], list[int]] = {}
    steps = 0
    too_many = Message("many_steps")
    for order in permutations(range(rows)):
        at = 0
        seen = {0}
        reason = "max_iter"
        for _ in range(setup.max_iter if setup.epochs is None else setup.epochs):
            updates = 0
            steps = steps + rows
            limits.check(steps, limits.ALL_ORDERS_STEPS, too_many)
            for row in order:
                at, updated = move(at, row)
                updates += updated
            reason = "converged" if not updates else "cycle" if at in seen else "max_iter"
            seen.add(at)
            if reason != "max_iter" and setup.epochs is None:
                break
        endings[at, reason] += 1
        examples.setdefault((at, reason), [row + 1 for row in order])
    return [Ending(*vectors[at], why, n, examples[at, why]) for (at, why), n in endings.most_common()]
