"""Generating random exercises on sigmoid units, softmax and batches.

A seed must give the same sheets in every release, so the order of the random draws may not change.
"""

from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

from rosenblatt.course.conventions import RuleOptions
from rosenblatt.course.exercises.dice import Dice
from rosenblatt.course.exercises.kinds import DECIMALS, NETWORK_KINDS
from rosenblatt.course.rules.slips import slips_of
from rosenblatt.course.runs import network_setup, worktable
from rosenblatt.course.runs.network_run import NetworkSetup

_CLEAR_SLIP = 8 / 10**DECIMALS  # every slip must change some cell by this much, which no rounding can
_LEAST_SHARE = 0.1  # of any output of a softmax
_BATCH_ROWS = 3


def _shows_every_slip(setup: NetworkSetup) -> bool:
    """Return whether each common mistake would change a network's last step by more than rounding can.

    An exercise that fails this is drawn again, since marking could not tell that mistake from a right answer.
    """
    key = worktable.work_out(setup, setup.step_count)[-1]
    for _, mistaken_rule in slips_of(setup.rule):
        slipped = worktable.work_out(replace(setup, rule=mistaken_rule), setup.step_count)[-1]
        if max(abs(key[name] - slipped[name]) for name in key if name in slipped) < _CLEAR_SLIP:
            return False
    return True


def _draw_softmax(dice: Dice) -> tuple[NetworkSetup, dict[str, Any]]:
    """Generate a random exercise: one step of softmax regression on three classes.

    Return the run's setup, and the keywords with which ``check`` can rebuild its starting weights.
    """
    while True:
        weights = ";".join(dice.typed_weights(2) for _ in range(3))
        start: dict[str, Any] = {"layer": [f"{weights}|{dice.typed_weights(3)}"]}
        options = RuleOptions(**NETWORK_KINDS["softmax"], **start)
        x = dice.point(largest=2, off_axes=True)
        setup = network_setup.set_up([x], [dice.shuffled([1, 0, 0])], options)
        # The logarithm of a small output would magnify its rounding.
        (step,) = islice(setup.steps(), 1)
        if min(step.outputs[-1]) > _LEAST_SHARE and _shows_every_slip(setup):
            return setup, start


def _draw_batch(dice: Dice) -> tuple[NetworkSetup, dict[str, Any]]:
    """Generate a random exercise: one batch update of a linear neuron on three rows.

    Return the run's setup, and the keywords with which ``check`` can rebuild its starting weights.
    """
    while True:
        weights = dice.typed_weights(2)
        bias = dice.typed_weights(1)
        options = RuleOptions(**NETWORK_KINDS["batch"], weights=weights.split(","), bias=bias)
        X = [dice.point(largest=2, off_axes=True) for _ in range(_BATCH_ROWS)]
        amounts = [Fraction(dice.integer(1, 8), 2) for _ in X]
        setup = network_setup.set_up(X, amounts, options)
        if len(set(X)) == len(X) and _shows_every_slip(setup):
            return setup, {"weights": weights, "bias": bias}


def draw_network(dice: Dice, kind: str) -> tuple[NetworkSetup, dict[str, Any]]:
    """Generate a random exercise of a ``kind``: forward, logistic, backprop, softmax or batch.

    Return the run's setup, and the keywords with which ``check`` can rebuild its starting weights. Numbers
    are drawn again until every common mistake would visibly change the answer.
    """
    if kind == "softmax":
        return _draw_softmax(dice)
    if kind == "batch":
        return _draw_batch(dice)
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
