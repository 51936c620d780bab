"""The numbers on exercise sheets. ``views.sheets`` puts them into words."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, permutations

from rosenblatt.lessons.rule import Rule, score
from rosenblatt.lessons.tracing import Setup, Trace, run

KINDS = ("score", "labels", "update", "trace", "order", "average", "separable", "concepts")
CONCEPTS = ("logistic", "gradient", "cap", "record")
MOST_EPOCHS = 4


@dataclass
class Sheet:
    number: int
    scored: Trace  # rows under given weights, untrained
    threshold: Trace  # the same, with 0/1 labels and a threshold
    single: Trace  # one update
    main: Trace
    reordered: Trace
    points: Setup  # to be judged separable or not
    separator: Trace | None  # a run that separates them; None if two segments cross at their midpoints
    concepts: tuple[str, ...]


class _Dice:
    """Built on ``random()`` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def whole(self, low: int, high: int) -> int:
        return low + int(self._random() * (high - low + 1))

    def point(self, reach: int = 3, zeros: bool = True) -> tuple[Fraction, ...]:
        while True:
            point = Fraction(self.whole(-reach, reach)), Fraction(self.whole(-reach, reach))
            if any(point) if zeros else all(point):
                return point

    def points(self, count: int) -> list:
        points: dict = {}
        while len(points) < count:
            points[self.point()] = None
        return list(points)

    def shuffled(self, items: Iterable) -> list:
        return sorted(items, key=lambda _: self._random())


def _setup(
    X: list,
    y: list[int],
    rule: Rule,
    weights: tuple = (Fraction(0),) * 2,
    bias: int = 0,
    epochs: int | None = None,
) -> Setup:
    signs = {f"{sign:+}": sign for sign in sorted(set(y))}
    return Setup(X, y, signs, weights, Fraction(bias), rule, tuple(range(len(X))), MOST_EPOCHS, epochs)


def _scored(dice: _Dice, rule: Rule, threshold: bool) -> Trace:
    """Three rows that get both classes. Under a threshold, one of them lies exactly on it."""
    while True:
        X, weights = dice.points(3), dice.point(zeros=False)
        bias = -dice.whole(1, 6) if threshold else dice.whole(-4, 4)
        scores = [score(weights, Fraction(bias), x) for x in X]
        if min(scores) < 0 < max(scores) and (0 in scores) == threshold:
            return run(
                _setup(
                    X,
                    dice.shuffled([-1, 1, 1]),
                    replace(rule, tie="positive") if threshold else rule,
                    weights,
                    bias,
                    0,
                )
            )


def _single(dice: _Dice, rule: Rule) -> Trace:
    while True:
        done = run(
            _setup(
                [dice.point(zeros=False)],
                [dice.whole(0, 1) * 2 - 1],
                rule,
                dice.point(),
                dice.whole(-2, 2),
                1,
            )
        )
        if done.steps[0].margin < 0:
            return done


def _converging(dice: _Dice, rule: Rule) -> Iterator[Trace]:
    while True:
        done = run(_setup(dice.points(4), dice.shuffled([-1, -1, 1, 1]), rule))
        if (
            done.stop_reason == "converged"
            and len(done.updates) >= 2
            and sum(done.updates) >= 3
            and any(done.weights)
        ):
            yield done


def _crossing(dice: _Dice, rule: Rule) -> Setup:
    while True:
        centre, one, other = dice.point(1), dice.point(2), dice.point(2)
        if one[0] * other[1] != one[1] * other[0]:
            arms = dice.shuffled([(arm, side, y) for arm, y in ((one, 1), (other, -1)) for side in (1, -1)])
            return _setup(
                [tuple(c + side * a for c, a in zip(centre, arm)) for arm, side, _ in arms],
                [y for *_, y in arms],
                rule,
            )


def sheets(seed: int, rule: Rule) -> Iterator[Sheet]:
    """Different sheets, without end. The first n are the same however many are taken."""
    dice, seen = _Dice(seed), set()
    for main in _converging(dice, rule):
        setup = main._setup
        others = (
            run(replace(setup, order=order)) for order in islice(dice.shuffled(permutations(range(4))), 6)
        )
        ends_elsewhere = (
            o
            for o in others
            if o.stop_reason == "converged" and (o.weights, o.bias) != (main.weights, main.bias)
        )
        reordered, rows = next(ends_elsewhere, None), frozenset(zip(setup.X, setup.y))
        if reordered and rows not in seen:
            seen.add(rows)
            separator = next(_converging(dice, rule)) if dice.whole(0, 1) else None
            points = separator._setup if separator else _crossing(dice, rule)
            small = _scored(dice, rule, False), _scored(dice, rule, True), _single(dice, rule)
            yield Sheet(len(seen), *small, main, reordered, points, separator, tuple(dice.shuffled(CONCEPTS)))
