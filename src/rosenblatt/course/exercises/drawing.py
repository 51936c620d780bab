"""Drawing the random numbers on exercise sheets. ``views.problems`` puts them into words.

A seed must give the same sheets in every release, so the order of the draws may not change.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, permutations
from typing import Any

from rosenblatt.course.conventions import RuleOptions
from rosenblatt.course.exercises.kinds import (
    DECIMALS,
    NETWORK_KINDS,
    PERCEPTRON_KINDS,
    VARIANT_KINDS,
    rule_keywords,
)
from rosenblatt.course.rules.perceptron import PerceptronRule, score
from rosenblatt.course.rules.slips import slips_of
from rosenblatt.course.rules.values import Vector
from rosenblatt.course.runs import network_setup, neuron_setup, worktable
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronRun, NeuronSetup, setup_of, train

MOST_EPOCHS = 4  # of any run on a sheet
_CONCEPTS = ("logistic", "gradient", "cap", "record")  # the questions that are answered in words
_CLEAR_SLIP = 8 / 10**DECIMALS  # every slip must change some cell by this much, which no rounding can
# Every full run has this number of epochs and one of these counts of updates, so that sheets take equal work.
_USUAL_EPOCHS = 3
_USUAL_UPDATES = (4, 5)
_ADALINE_ROWS = 3  # more would make the fractions too long to work by hand
_ADALINE_LARGEST_X = 2  # larger features would make a step overshoot
_ZERO_WEIGHTS = (Fraction(0), Fraction(0))


@dataclass
class Sheet:
    """The numbers of every problem on one exercise sheet, each as the run that answers it."""

    number: int  # from 1
    scored: NeuronRun  # rows under given weights, untrained
    threshold: NeuronRun  # likewise, but shown with 0/1 labels and a threshold
    single_update: NeuronRun
    full_run: NeuronRun
    reordered: NeuronRun  # the full run's rows in another order
    separability: NeuronRun  # on rows to be judged separable or not. It converges just if they are
    concepts: tuple[str, ...]
    runs: dict[str, NeuronRun]  # the problems with a line for each step, by kind
    networks: dict[str, NetworkSetup]  # the problems on sigmoid units, by kind
    keywords: dict[str, dict[str, Any]]  # by kind, what ``check`` must know of this sheet: order or weights

    @property
    def ends_alike(self) -> bool:
        """True if both orders of the full run's rows end at the same decision boundary."""
        return _same_boundary(self.full_run, self.reordered)


class _Dice:
    """Random choices made from ``random()`` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed).random

    def integer(self, low: int, high: int) -> int:
        """Draw an integer from ``low`` to ``high``, both included."""
        return low + int(self._random() * (high - low + 1))

    def sign(self) -> int:
        """Draw -1 or +1."""
        return 2 * self.integer(0, 1) - 1

    def point(self, largest: int = 3, off_axes: bool = False) -> Vector:
        """Draw two integers within ±``largest``, not both 0. With ``off_axes``, neither is 0."""
        while True:
            point = Fraction(self.integer(-largest, largest)), Fraction(self.integer(-largest, largest))
            if all(point) or (any(point) and not off_axes):
                return point

    def distinct_points(self, point_count: int) -> list[Vector]:
        """Draw a number of different points with small integer coordinates."""
        points: list[Vector] = []
        while len(points) < point_count:
            point = self.point()
            if point not in points:
                points.append(point)
        return points

    def typed_weights(self, weight_count: int) -> str:
        """Draw weights from -0.9 to 0.9, none of them 0, and return them as text such as "0.3,-0.7"."""
        return ",".join(str(self.integer(1, 9) * self.sign() / 10) for _ in range(weight_count))

    def shuffled(self, items: Iterable) -> list:
        """Return the items in a random order."""
        return sorted(items, key=lambda _: self._random())

    def balanced_booleans(self) -> Iterator[bool]:
        """Yield one True and one False in every two draws, so that neither answer is the usual one."""
        while True:
            yield from self.shuffled([True, False])


def _run(
    X: list[Vector],
    y: list[int],
    rule: PerceptronRule,
    weights: Vector = _ZERO_WEIGHTS,
    bias: int = 0,
    epochs: int | None = None,
) -> NeuronRun:
    """Run the perceptron on a sheet's rows in order, for ``epochs`` or else for at most ``MOST_EPOCHS``."""
    signs: dict[object, int] = {f"{sign:+}": sign for sign in sorted(set(y))}
    order = tuple(range(len(X)))
    return train(NeuronSetup(X, y, order, signs, weights, Fraction(bias), rule, MOST_EPOCHS, epochs))


def _draw_scoring(dice: _Dice, rule: PerceptronRule, with_threshold: bool) -> NeuronRun:
    """Draw three rows to score, and weights that predict both classes.

    With a threshold, one row lies exactly on the boundary. Without one, no row does.
    """
    if with_threshold:
        rule = replace(rule, tie="positive")
    while True:
        X = dice.distinct_points(3)
        weights = dice.point(off_axes=True)
        bias = -dice.integer(1, 6) if with_threshold else dice.integer(-4, 4)
        scores = [score(weights, Fraction(bias), x) for x in X]
        predicts_both = min(scores) < 0 and max(scores) > 0
        has_tie = 0 in scores
        if predicts_both and has_tie == with_threshold:
            return _run(X, dice.shuffled([-1, 1, 1]), rule, weights, bias, epochs=0)


def _draw_single_update(dice: _Dice, rule: PerceptronRule) -> NeuronRun:
    """Draw one row and weights that misclassify it, and return the run of that one update."""
    while True:
        x = dice.point(off_axes=True)
        y = dice.sign()
        run = _run([x], [y], rule, weights=dice.point(), bias=dice.integer(-2, 2), epochs=1)
        if run.steps[0].margin < 0:
            return run


def _is_usual_work(run: NeuronRun) -> bool:
    """Return whether a run converges after the numbers of epochs and updates that every sheet has."""
    return (
        run.stop_reason == "converged"
        and len(run.updates) == _USUAL_EPOCHS
        and sum(run.updates) in _USUAL_UPDATES
    )


def _draw_separable(dice: _Dice, rule: PerceptronRule) -> NeuronRun:
    """Draw two rows of each class on which the perceptron converges soon, and return its run."""
    while True:
        run = _run(dice.distinct_points(4), dice.shuffled([-1, -1, 1, 1]), rule)
        if _is_usual_work(run):
            return run


def _draw_inseparable(dice: _Dice, rule: PerceptronRule) -> NeuronRun:
    """Draw two rows of each class whose segments cross at their midpoints, so that no line separates them."""
    while True:
        centre = dice.point(largest=1)
        positive_arm = dice.point(largest=2)
        negative_arm = dice.point(largest=2)
        are_parallel = positive_arm[0] * negative_arm[1] == positive_arm[1] * negative_arm[0]
        if not are_parallel:
            break
    rows = []
    for arm, label in ((positive_arm, 1), (negative_arm, -1)):
        for side in (1, -1):
            x = (centre[0] + side * arm[0], centre[1] + side * arm[1])
            rows.append((x, label))
    rows = dice.shuffled(rows)
    return _run([x for x, _ in rows], [label for _, label in rows], rule)


def _suits_a_sheet(run: NeuronRun, kind: str) -> bool:
    """Return whether a run of a perceptron's variant is a fair exercise of the given kind."""
    if kind == "many-class":
        return sum(run.updates) in _USUAL_UPDATES
    if kind != "adaline":
        return _is_usual_work(run)
    setup = setup_of(run)
    rows_differ = len(set(setup.X)) == _ADALINE_ROWS
    every_row_updates = sum(run.updates) == _ADALINE_ROWS
    squared_error = sum((y - s) ** 2 for y, s in zip(setup.y, run.scores))
    starting_error = _ADALINE_ROWS  # under zero weights, each label of ±1 adds 1
    return rows_differ and every_row_updates and squared_error < starting_error


def _draw_variant(dice: _Dice, kind: str, rule: PerceptronRule) -> NeuronRun:
    """Draw a problem of the kind zero-one, adaline, many-class or dual, and return the run that solves it."""
    options = RuleOptions(**rule_keywords(kind, rule), max_iter=MOST_EPOCHS)
    while True:
        if kind == "adaline":
            X = [dice.point(_ADALINE_LARGEST_X) for _ in range(_ADALINE_ROWS)]
            y = [-1, 1, 1]
        elif kind == "many-class":
            X = dice.distinct_points(4)
            y = [1, 2, 3, dice.integer(1, 3)]
        else:
            X = dice.distinct_points(4)
            y = [-1, -1, 1, 1]
        run = train(neuron_setup.set_up(X, dice.shuffled(y), options))
        if _suits_a_sheet(run, kind):
            return run


def _shows_every_slip(setup: NetworkSetup) -> bool:
    """Return whether each common mistake would change a network's first step by more than rounding can."""
    (key,) = worktable.work_out(setup, 1)
    for _, mistaken_rule in slips_of(setup.rule):
        (slipped,) = worktable.work_out(replace(setup, rule=mistaken_rule), 1)
        if max(abs(key[name] - slipped[name]) for name in key) < _CLEAR_SLIP:
            return False
    return True


def _draw_network(dice: _Dice, kind: str) -> tuple[NetworkSetup, dict[str, Any]]:
    """Draw a problem on sigmoid units. Return its setup, and the keywords that give its starting weights."""
    while True:
        weights = dice.typed_weights(2)
        bias = dice.typed_weights(1)
        start: dict[str, Any]
        if kind == "logistic":
            start = {"weights": weights, "bias": bias}
            options = RuleOptions(**NETWORK_KINDS[kind], weights=weights.split(","), bias=bias)
        else:
            hidden = f"{dice.typed_weights(2)};{dice.typed_weights(2)}|{dice.typed_weights(2)}"
            start = {"layer": [hidden, f"{weights}|{bias}"]}
            options = RuleOptions(**NETWORK_KINDS[kind], **start)
        x = dice.point(largest=2, off_axes=True)
        if kind == "forward":
            second_x = dice.point(largest=2, off_axes=True)
            if second_x != x:
                return network_setup.set_up([x, second_x], None, options), start
        else:
            setup = network_setup.set_up([x], [dice.integer(0, 1)], options)
            if _shows_every_slip(setup):
                return setup, start


def _same_boundary(run: NeuronRun, other_run: NeuronRun) -> bool:
    """Return whether two runs end with proportional vectors (w, b), and so with the same boundary."""
    pairs = list(zip((*run.weights, run.bias), (*other_run.weights, other_run.bias)))
    return all(a * d == b * c for a, b in pairs for c, d in pairs)


def _draw_two_orders(
    dice: _Dice, rule: PerceptronRule, ends_alike: bool, used_rows: set[frozenset]
) -> tuple[NeuronRun, NeuronRun]:
    """Draw rows that are not among ``used_rows``, add them to it, and return runs on two orders of them.

    ``ends_alike`` says whether the two runs must end at the same boundary, or at different ones.
    """
    while True:
        run = _draw_separable(dice, rule)
        setup = setup_of(run)
        rows = frozenset(zip(setup.X, setup.y))
        if rows in used_rows:
            continue
        for order in dice.shuffled(permutations(range(4))):
            if order == setup.order:
                continue
            reordered = train(replace(setup, order=order))
            if _is_usual_work(reordered) and _same_boundary(run, reordered) == ends_alike:
                used_rows.add(rows)
                return run, reordered


def sheets(seed: int, rule: PerceptronRule, kinds: Sequence[str] = PERCEPTRON_KINDS) -> Iterator[Sheet]:
    """Yield different exercise sheets without end. Asking for more sheets or kinds changes no other problem.

    Every sheet has the plain perceptron's problems, and those of the further ``kinds``.
    """
    dice = _Dice(seed)
    dice_of_kind = {kind: _Dice(f"{seed} {kind}") for kind in kinds}
    used_rows: set[frozenset] = set()
    for number, ends_alike, is_separable in zip(count(1), dice.balanced_booleans(), dice.balanced_booleans()):
        full_run, reordered = _draw_two_orders(dice, rule, ends_alike, used_rows)
        separability = _draw_separable(dice, rule) if is_separable else _draw_inseparable(dice, rule)
        typed_order = ",".join(str(row + 1) for row in setup_of(reordered).order)
        sheet = Sheet(
            number=number,
            scored=_draw_scoring(dice, rule, with_threshold=False),
            threshold=_draw_scoring(dice, rule, with_threshold=True),
            single_update=_draw_single_update(dice, rule),
            full_run=full_run,
            reordered=reordered,
            separability=separability,
            concepts=tuple(dice.shuffled(_CONCEPTS)),
            runs={"trace": full_run, "order": reordered},
            networks={},
            keywords={"order": {"order": typed_order}},
        )
        for kind, kind_dice in dice_of_kind.items():
            if kind in VARIANT_KINDS:
                sheet.runs[kind] = _draw_variant(kind_dice, kind, rule)
            elif kind in NETWORK_KINDS:
                sheet.networks[kind], sheet.keywords[kind] = _draw_network(kind_dice, kind)
        yield sheet
