"""Drawing the random numbers on exercise sheets. ``views.problems`` puts them into words.

A seed must give the same sheets in every release, so the order of the draws may not change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, permutations
from typing import Any

from rosenblatt.course.conventions import RuleOptions
from rosenblatt.course.exercises.dice import Dice
from rosenblatt.course.exercises.drawing_networks import draw_network
from rosenblatt.course.exercises.kinds import (
    NETWORK_KINDS,
    PERCEPTRON_KINDS,
    VARIANT_KINDS,
    rule_keywords,
)
from rosenblatt.course.rules.perceptron import PerceptronRule, score
from rosenblatt.course.rules.values import Vector, are_proportional
from rosenblatt.course.runs import neuron_setup
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronRun, NeuronSetup, setup_of, train

MOST_EPOCHS = 4  # of any run on a sheet
CONCEPTS = ("logistic", "gradient", "cap", "record")  # the questions that are answered in words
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


def _draw_scoring(dice: Dice, rule: PerceptronRule, with_threshold: bool) -> NeuronRun:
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


def _draw_single_update(dice: Dice, rule: PerceptronRule) -> NeuronRun:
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


def _draw_separable(dice: Dice, rule: PerceptronRule) -> NeuronRun:
    """Draw two rows of each class on which the perceptron converges soon, and return its run."""
    while True:
        run = _run(dice.distinct_points(4), dice.shuffled([-1, -1, 1, 1]), rule)
        if _is_usual_work(run):
            return run


def _draw_inseparable(dice: Dice, rule: PerceptronRule) -> NeuronRun:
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
    """Return whether a randomly drawn run of a perceptron's variant makes a fair exercise.

    It must take about as much work as on any other sheet. Adaline's rows must also differ, each cause an
    update, and together lower the squared error.
    """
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


def _draw_variant(dice: Dice, kind: str, rule: PerceptronRule) -> NeuronRun:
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


def _same_boundary(run: NeuronRun, other_run: NeuronRun) -> bool:
    """Return whether two runs end with proportional vectors (w, b), and so with the same boundary."""
    return are_proportional((*run.weights, run.bias), (*other_run.weights, other_run.bias))


def _draw_two_orders(
    dice: Dice, rule: PerceptronRule, ends_alike: bool, used_rows: set[frozenset]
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
    dice = Dice(seed)
    dice_of_kind = {kind: Dice(f"{seed} {kind}") for kind in kinds}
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
            concepts=tuple(dice.shuffled(CONCEPTS)),
            runs={"trace": full_run, "order": reordered},
            networks={},
            keywords={"order": {"order": typed_order}},
        )
        for kind, kind_dice in dice_of_kind.items():
            if kind in VARIANT_KINDS:
                sheet.runs[kind] = _draw_variant(kind_dice, kind, rule)
            elif kind in NETWORK_KINDS:
                sheet.networks[kind], sheet.keywords[kind] = draw_network(kind_dice, kind)
        yield sheet
