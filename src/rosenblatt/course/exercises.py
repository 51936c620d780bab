"""The numbers on exercise sheets. ``views.course.problems`` puts them into words."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, permutations
from typing import Any

from rosenblatt.course.exact import Vector
from rosenblatt.course.rules import slips
from rosenblatt.course.rules.perceptron import Rule, score
from rosenblatt.course.runs import network_setup, worktable
from rosenblatt.course.runs import neuron_setup as variants
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import Run, Setup, train

KINDS = ("score", "labels", "update", "trace", "order", "average", "separable", "concepts")
CONCEPTS = ("logistic", "gradient", "cap", "record")
# The further kinds, each with the keywords of ``trace`` that give its rule.
OTHER_RULES: dict[str, dict[str, Any]] = {
    "zero-one": {"zero_one": True, "eta": "1/2"},
    # A step overshoots once η·(‖x‖² + 1) is above 1, and the sheets' rows keep ‖x‖² + 1 under 10.
    "adaline": {"algorithm": "adaline", "eta": "1/10", "epochs": 1},
    "many-class": {"fit_intercept": False, "epochs": 2},
    "dual": {"algorithm": "dual"},
}
DECIMALS = 4  # to which students round a network's values
NETWORKS: dict[str, dict[str, Any]] = {
    "forward": {"algorithm": "backprop", "epochs": 0, "decimals": DECIMALS},
    "logistic": {"algorithm": "logistic", "loss": "log", "eta": "1/2", "decimals": DECIMALS},
    "backprop": {"algorithm": "backprop", "loss": "squared", "eta": "1/2", "decimals": DECIMALS},
}
_CLEAR_SLIP = 8 / 10**DECIMALS  # every slip must change some cell by this much, which no rounding can
MOST_EPOCHS = 4
# So that the sheets of a set take about the same work.
_EPOCHS = 3
_UPDATES = (4, 5)
_ADALINE_ROWS = 3
_ADALINE_REACH = 2
_ZEROS = Fraction(0), Fraction(0)


@dataclass
class Sheet:
    number: int
    scored: Run  # rows under given weights, untrained
    threshold: Run  # the same, with 0/1 labels and a threshold
    single: Run  # one update
    main: Run
    reordered: Run
    points: Run  # on rows to be judged separable or not. It converges just if they are
    concepts: tuple[str, ...]
    runs: dict[str, Run]  # the problems with a line for each step, by kind
    networks: dict[str, NetworkSetup]  # the problems on sigmoid units, by kind
    keywords: dict[str, dict[str, Any]]  # by kind, what ``check`` must know of this sheet: order or weights

    @property
    def ends_alike(self) -> bool:
        return _same_boundary(self.main, self.reordered)


class _Dice:
    """Random choices made from ``random()`` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed).random

    def whole(self, low: int, high: int) -> int:
        return low + int(self._random() * (high - low + 1))

    def point(self, reach: int = 3, zeros: bool = True) -> Vector:
        while True:
            point = Fraction(self.whole(-reach, reach)), Fraction(self.whole(-reach, reach))
            if any(point) if zeros else all(point):
                return point

    def weights(self, size: int) -> str:
        """Draw weights from -0.9 to 0.9, none of them 0, as they are typed."""
        return ",".join(str(self.whole(1, 9) * (2 * self.whole(0, 1) - 1) / 10) for _ in range(size))

    def points(self, size: int) -> list:
        points: dict = {}
        while len(points) < size:
            points[self.point()] = None
        return list(points)

    def shuffled(self, items: Iterable) -> list:
        return sorted(items, key=lambda _: self._random())


def _run(X: list, y: list[int], rule: Rule, w: Vector = _ZEROS, b: int = 0, epochs: int | None = None) -> Run:
    signs: dict[object, int] = {f"{sign:+}": sign for sign in sorted(set(y))}
    return train(Setup(X, y, tuple(range(len(X))), signs, w, Fraction(b), rule, MOST_EPOCHS, epochs))


def _scored(dice: _Dice, rule: Rule, threshold: bool) -> Run:
    """Draw three rows and weights that predict both classes. With a threshold, one row lies on it."""
    rule = replace(rule, tie="positive") if threshold else rule
    while True:
        X = dice.points(3)
        weights = dice.point(zeros=False)
        bias = -dice.whole(1, 6) if threshold else dice.whole(-4, 4)
        scores = [score(weights, Fraction(bias), x) for x in X]
        if min(scores) < 0 < max(scores) and (0 in scores) == threshold:
            return _run(X, dice.shuffled([-1, 1, 1]), rule, weights, bias, epochs=0)


def _single(dice: _Dice, rule: Rule) -> Run:
    while True:
        x = dice.point(zeros=False)
        y = dice.whole(0, 1) * 2 - 1
        run = _run([x], [y], rule, dice.point(), dice.whole(-2, 2), epochs=1)
        if run.steps[0].margin < 0:
            return run


def _is_usual_work(run: Run) -> bool:
    return run.stop_reason == "converged" and len(run.updates) == _EPOCHS and sum(run.updates) in _UPDATES


def _converging(dice: _Dice, rule: Rule) -> Run:
    while True:
        run = _run(dice.points(4), dice.shuffled([-1, -1, 1, 1]), rule)
        if _is_usual_work(run):
            return run


def _crossing(dice: _Dice, rule: Rule) -> Run:
    """Draw two rows of each class, whose two segments cross at their midpoints."""
    while True:
        centre = dice.point(1)
        one = dice.point(2)
        other = dice.point(2)
        if one[0] * other[1] != one[1] * other[0]:
            arms = dice.shuffled([(arm, side, y) for arm, y in ((one, 1), (other, -1)) for side in (1, -1)])
            X = [tuple(c + side * a for c, a in zip(centre, arm)) for arm, side, _ in arms]
            return _run(X, [y for *_, y in arms], rule)


def keywords(kind: str, rule: Rule) -> dict[str, Any]:
    """Return the keywords of ``trace`` and ``check`` that give the rule of this kind of problem."""
    if kind in NETWORKS:
        return NETWORKS[kind]
    changed = {} if rule.tie == "positive" else {"tie": rule.tie}
    if rule.update != "margin" and kind not in ("zero-one", "adaline"):
        changed["update"] = rule.update
    return changed | OTHER_RULES.get(kind, {})


def _of_other_rule(dice: _Dice, kind: str, rule: Rule) -> Run:
    settings = variants.Settings(**keywords(kind, rule), max_iter=MOST_EPOCHS)
    while True:
        if kind == "adaline":
            X = [dice.point(_ADALINE_REACH) for _ in range(_ADALINE_ROWS)]
            y = [-1, 1, 1]
        else:
            X = dice.points(4)
            y = [1, 2, 3, dice.whole(1, 3)] if kind == "many-class" else [-1, -1, 1, 1]
        run = train(variants.set_up(X, dice.shuffled(y), settings))
        if kind == "adaline":
            cost = sum((y - s) ** 2 for y, s in zip(run._setup.y, run.scores))
            fits = len(set(X)) == sum(run.updates) == _ADALINE_ROWS and cost < _ADALINE_ROWS  # the cost at 0
        else:
            fits = sum(run.updates) in _UPDATES if kind == "many-class" else _is_usual_work(run)
        if fits:
            return run


def _shows_every_slip(setup: NetworkSetup) -> bool:
    (key,) = worktable.rows(setup, 1)
    for _, rule in slips.of(setup.rule):
        (slipped,) = worktable.rows(replace(setup, rule=rule), 1)
        if max(abs(key[name] - slipped[name]) for name in key) < _CLEAR_SLIP:
            return False
    return True


def _network(dice: _Dice, kind: str) -> tuple[NetworkSetup, dict[str, Any]]:
    """Draw a problem on sigmoid units. Return it, with the keywords that give its starting weights."""
    while True:
        start: dict[str, Any] = {"weights": dice.weights(2), "bias": dice.weights(1)}
        if kind != "logistic":
            hidden = f"{dice.weights(2)};{dice.weights(2)}|{dice.weights(2)}"
            start = {"layer": [hidden, f"{start['weights']}|{start['bias']}"]}
        X = [dice.point(2, zeros=False) for _ in range(2 if kind == "forward" else 1)]
        typed = start | {"weights": start["weights"].split(",")} if kind == "logistic" else start
        y = None if kind == "forward" else [dice.whole(0, 1)]
        setup = network_setup.set_up(X, y, variants.Settings(**NETWORKS[kind], **typed))
        if len(set(X)) == 2 if kind == "forward" else _shows_every_slip(setup):
            return setup, start


def _same_boundary(one: Run, other: Run) -> bool:
    ours = (*one.weights, one.bias)
    theirs = (*other.weights, other.bias)
    return all(a * d == b * c for a, b in zip(ours, theirs) for c, d in zip(ours, theirs))


def _yes_or_no(dice: _Dice) -> Iterator[bool]:
    """Yield one True and one False in every two draws, so that neither answer is the usual one."""
    while True:
        yield from dice.shuffled([True, False])


def _with_other_order(dice: _Dice, rule: Rule, alike: bool, seen: set) -> tuple[Run, Run]:
    while True:
        main = _converging(dice, rule)
        setup = main._setup
        if (rows := frozenset(zip(setup.X, setup.y))) in seen:
            continue
        for order in dice.shuffled(permutations(range(4))):
            other = train(replace(setup, order=order))
            if order != setup.order and _is_usual_work(other) and _same_boundary(main, other) == alike:
                seen.add(rows)
                return main, other


def sheets(seed: int, rule: Rule, kinds: Sequence[str] = KINDS) -> Iterator[Sheet]:
    """Yield different sheets without end. Asking for more sheets or kinds changes no other problem."""
    dice = _Dice(seed)
    seen = set[frozenset]()
    others = {kind: _Dice(f"{seed} {kind}") for kind in kinds if kind in OTHER_RULES}
    layered = {kind: _Dice(f"{seed} {kind}") for kind in kinds if kind in NETWORKS}
    for number, alike, separable in zip(count(1), _yes_or_no(dice), _yes_or_no(dice)):
        main, reordered = _with_other_order(dice, rule, alike, seen)
        points = _converging(dice, rule) if separable else _crossing(dice, rule)
        small = _scored(dice, rule, False), _scored(dice, rule, True), _single(dice, rule)
        runs = {"trace": main, "order": reordered}
        runs |= {kind: _of_other_rule(others[kind], kind, rule) for kind in others}
        networks = {}
        given = {"order": {"order": ",".join(str(row + 1) for row in reordered._setup.order)}}
        for kind in layered:
            networks[kind], given[kind] = _network(layered[kind], kind)
        concepts = tuple(dice.shuffled(CONCEPTS))
        yield Sheet(number, *small, main, reordered, points, concepts, runs, networks, given)
