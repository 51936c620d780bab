"""A whole run of the perceptron or one of its variants, and its average, pocket and votes."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby, islice
from typing import Any

from rosenblatt import limits
from rosenblatt.course.conventions import DEFAULT_MAX_ITER
from rosenblatt.course.rules.adaline import AdalineRule
from rosenblatt.course.rules.batch import BatchPerceptronRule, BatchRule
from rosenblatt.course.rules.dual import DualRule, dual_score
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.rules.perceptron import LabelledRows, PerceptronRule, Step, score
from rosenblatt.course.rules.values import Vector, Write, shortening, unchanged
from rosenblatt.course.rules.zero_one import ZeroOneRule
from rosenblatt.messages import Message

_BITS_PER_DIGIT = 10 / 3  # about log2(10)


@dataclass(frozen=True)
class NeuronSetup(LabelledRows):
    """All that a perceptron's or Adaline's run depends on: the rows, the start, the rule and when to stop."""

    signs: dict[object, int]  # maps each label, as the user gave it, to -1 or +1
    weights: Any  # a vector, or with many classes one for each
    bias: Any  # a number, or with many classes one for each
    rule: PerceptronRule
    max_iter: int = DEFAULT_MAX_ITER
    epochs: int | None = None  # if given, run exactly this number of epochs, even past convergence
    names: tuple[str, ...] = ()  # of the features
    decimals: int | None = None  # to show

    @property
    def epoch_limit(self) -> int:
        """The largest number of epochs that the run may take."""
        if self.epochs is None:
            return self.max_iter
        return self.epochs

    @property
    def may_round(self) -> bool:
        """True for Adaline with ``decimals``: the run may then use floats, and its students may round."""
        return self.decimals is not None and isinstance(self.rule, AdalineRule)

    @property
    def zero_one(self) -> bool:
        """True if the rule's labels and outputs are 0 and 1, and not -1 and +1."""
        return isinstance(self.rule, ZeroOneRule)

    @property
    def has_bias(self) -> bool:
        """True if the bias is learned, or is held at another value than 0."""
        if self.rule.fit_intercept:
            return True
        if isinstance(self.bias, tuple):
            return any(self.bias)
        return self.bias != 0

    @property
    def is_perceptron(self) -> bool:
        """True for the two-class perceptron, and false for Adaline, the dual form and many classes."""
        return type(self.rule) in (PerceptronRule, ZeroOneRule, BatchPerceptronRule)

    @property
    def is_batch(self) -> bool:
        """True if the weights change only at the end of an epoch."""
        return isinstance(self.rule, BatchRule) and self.rule.batch

    def steps(self, write: Write = unchanged) -> Iterator[Step]:
        """Yield the run's steps without end. ``write(name, value)`` may record or replace each value."""
        if self.may_round:
            write = shortening(write)
        return self.rule.steps(self, self.weights, self.bias, write)


def _weighted_mean(counted: list[tuple[Any, int]]) -> Any:
    """Return the mean of (value, count) pairs. Values that are tuples are averaged entry by entry."""
    values, counts = zip(*counted)
    if isinstance(values[0], tuple):
        return tuple(_weighted_mean(list(zip(column, counts))) for column in zip(*values))
    total = sum((value * count for value, count in counted), Fraction(0))
    return total / sum(counts)


@dataclass(repr=False)
class NeuronRun:
    """The steps that a perceptron or Adaline took, and where it ended. The public ``Trace`` extends it."""

    steps: list[Step]
    updates: list[int]  # the count in each epoch
    weights: Vector
    bias: Fraction
    stop_reason: str
    period: int | None  # of a cycle, in epochs
    _setup: NeuronSetup

    @cached_property
    def _average(self) -> tuple:
        """The mean of (w1, w2, ..., b) over all steps. With no steps, the starting values."""
        if not self.steps:
            return _weighted_mean([((*self.weights, self.bias), 1)])
        return _weighted_mean(survival_counts(self))

    @property
    def average_weights(self) -> Vector:
        """The mean of the weights after every step, which are the averaged perceptron's weights."""
        return self._average[:-1]

    @property
    def average_bias(self) -> Fraction:
        """The mean of the bias after every step, which is the averaged perceptron's bias."""
        return self._average[-1]

    @property
    def scores(self) -> list:
        """Each row's score under the last weights. With ``epochs=0``, under the starting weights."""
        setup = self._setup
        if isinstance(setup.rule, DualRule):
            return [dual_score(self.alpha, setup.y, self.bias, row) for row in setup.rule.gram(setup.X)]
        if isinstance(setup.rule, ManyClassesRule):
            last: Any = self  # its weights and bias have an entry for each class
            return [tuple(score(w, b, x) for w, b in zip(last.weights, last.bias)) for x in setup.X]
        return [score(self.weights, self.bias, x) for x in setup.X]

    @property
    def alpha(self) -> Vector:
        """The dual form's last coefficients: η times each row's count of updates. Empty for other rules."""
        if self.steps:
            return getattr(self.steps[-1], "alpha", ())
        if isinstance(self._setup.rule, DualRule):
            return (Fraction(0),) * len(self._setup.X)
        return ()


# Each has ``weights`` and ``bias``: the starting ones, those after a step, or the last ones.
HasWeights = NeuronSetup | Step | NeuronRun


def setup_of(run: NeuronRun) -> NeuronSetup:
    """Return the setup that a run was made from. It is no attribute, since a run's attributes are public."""
    return run._setup


def survival_counts(run: NeuronRun) -> list[tuple[Vector, int]]:
    """Return each successive vector (w1, w2, ..., b) of a run, with the number of steps that it lasted."""
    stretches = groupby((*step.weights, step.bias) for step in run.steps)
    return [(vector, len(list(steps))) for vector, steps in stretches]


def changing_steps(run: NeuronRun) -> list[int]:
    """Return the steps, from 0, that make an update. In a batch, only an epoch's last step does."""
    if not run._setup.is_batch:
        return [n for n, step in enumerate(run.steps) if step.updated]
    epoch_length = len(run._setup.order)
    return [epoch * epoch_length - 1 for epoch, count in enumerate(run.updates, 1) if count]


def check_size(steps: int, products: int) -> None:
    """Refuse an exact run whose count of steps or of multiplications is past the limits."""
    limits.check(steps, limits.TRACE_STEPS, Message("many_steps"))
    limits.check(products, limits.TRACE_CELLS, Message("many_products"))


def _products_per_step(setup: NeuronSetup) -> int:
    """Return about how many multiplications one step of a run takes."""
    feature_count = len(setup.X[0])
    if isinstance(setup.rule, DualRule):
        return feature_count * len(setup.X)
    if isinstance(setup.bias, tuple):
        return feature_count * len(setup.bias)
    return feature_count


def _cycle_key(run: NeuronRun) -> tuple:
    """Return the state that decides all of a run's later steps. If it ever repeats, the run is in a cycle."""
    if isinstance(run._setup.rule, DualRule):
        return tuple(run.scores)  # α only grows, so it would never repeat
    return run.weights, run.bias


def _limit_digits(steps: Iterator[Step]) -> Iterator[Step]:
    """Yield Adaline's steps, and refuse to go on once its fractions have too many digits."""
    for step in steps:
        bits = max(max(abs(w.numerator), w.denominator).bit_length() for w in (*step.weights, step.bias))
        limits.check(int(bits / _BITS_PER_DIGIT), limits.ADALINE_DIGITS, Message("long_fractions"))
        yield step


def train(setup: NeuronSetup) -> NeuronRun:
    """Run the perceptron or Adaline until it converges, provably cycles, or has run out of epochs."""
    epoch_steps = len(setup.order)
    epoch_products = epoch_steps * _products_per_step(setup)
    visits_every_row = len(set(setup.order)) == len(setup.X)
    if setup.epochs:
        check_size(epoch_steps * setup.epochs, epoch_products * setup.epochs)
    steps = setup.steps()
    if isinstance(setup.rule, AdalineRule) and not setup.may_round:
        steps = _limit_digits(steps)

    run = NeuronRun([], [], setup.weights, setup.bias, stop_reason="max_iter", period=None, _setup=setup)
    last_seen = {_cycle_key(run): 0}  # the latest epoch that ended in each state
    for epoch in range(1, setup.epoch_limit + 1):
        check_size(epoch_steps * epoch, epoch_products * epoch)
        run.steps += islice(steps, epoch_steps)
        run.updates.append(sum(step.updated for step in run.steps[-epoch_steps:]))
        run.weights = run.steps[-1].weights
        run.bias = run.steps[-1].bias
        state = _cycle_key(run)
        if run.updates[-1] == 0:
            run.stop_reason = "converged" if visits_every_row else "max_iter"
        elif state in last_seen:  # the same start and the same order give the same epochs, for ever
            run.stop_reason = "cycle"
            run.period = epoch - last_seen[state]
        last_seen[state] = epoch
        if run.stop_reason != "max_iter" and setup.epochs is None:
            break
    return run


def _predicted_signs(setup: NeuronSetup, weights: Vector, bias: Fraction) -> list[int]:
    """Return the class that the weights and bias predict for each row, as ±1 even under the 0/1 rule."""
    predictions = (setup.rule.predict(score(weights, bias, x)) for x in setup.X)
    return [1 if prediction == 1 else -1 for prediction in predictions]


def votes(run: NeuronRun) -> list[int]:
    """Return the voted perceptron's sum of votes on each row.

    Every (w, b) of the run votes for its prediction, ±1, once for each step that it lasted.
    """
    setup = run._setup
    voters = survival_counts(run)
    check_size(0, len(voters) * len(setup.X) * len(setup.weights))
    totals = [0] * len(setup.X)
    for vector, step_count in voters:
        for row, sign in enumerate(_predicted_signs(setup, vector[:-1], vector[-1])):
            totals[row] += step_count * sign
    return totals


def pocket_records(run: NeuronRun) -> dict[int, int]:
    """Map each step whose weights get more rows right than any earlier ones to its count of rows right.

    Steps count from 0, and the starting weights are step -1. The last entry is the pocket algorithm's choice.
    """
    setup = run._setup
    check_size(0, sum(run.updates) * len(setup.X) * len(setup.weights))
    candidates: list[tuple[int, HasWeights]] = [(-1, setup)]
    candidates += [(n, run.steps[n]) for n in changing_steps(run)]
    records = {}
    most_right = -1
    for n, candidate in candidates:
        predictions = _predicted_signs(setup, candidate.weights, candidate.bias)
        right = sum(prediction == y for prediction, y in zip(predictions, setup.y))
        if right > most_right:
            records[n] = right
            most_right = right
    return records
