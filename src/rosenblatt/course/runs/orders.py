"""Running the perceptron on every order of the rows, for ``trace --all-orders``."""

from collections import Counter
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from rosenblatt import limits
from rosenblatt.course.rules.perceptron import LabelledRows
from rosenblatt.course.rules.values import Vector
from rosenblatt.course.runs.neuron_run import NeuronSetup, check_size
from rosenblatt.messages import Message


class Ending(NamedTuple):
    """One way in which the perceptron's run can end, depending on the order of the rows."""

    weights: Vector
    bias: Fraction
    stop_reason: str
    orders: int  # how many orders of the rows have this ending
    order: list[int]  # one of those orders, with the rows counted from 1


class _OrderRunner:
    """Runs the perceptron on many orders of the same rows, and works out each distinct step only once.

    All orders pass through the same few pairs (w, b). So each pair is numbered, and is then called a state.
    """

    def __init__(self, setup: NeuronSetup) -> None:
        self._setup = setup
        self.states = [(setup.weights, setup.bias)]
        self._state_numbers = {self.states[0]: 0}
        # Maps a state and a row to the next state, and whether the step made an update.
        self._transitions: dict[tuple[int, int], tuple[int, bool]] = {}
        self._step_count = 0  # over all orders
        self._too_many_steps = Message("many_steps")

    def _add_transition(self, state: int, row: int) -> None:
        """Work out the perceptron's step on ``row`` from the weights numbered ``state``, and store it."""
        setup = self._setup
        worked_steps = len(self._transitions) // 2
        check_size(worked_steps, worked_steps * len(setup.weights))
        one_row = LabelledRows(setup.X, setup.y, order=(row,))
        step = next(setup.rule.steps(one_row, *self.states[state]))
        reached = (step.weights, step.bias)
        number = self._state_numbers.setdefault(reached, len(self.states))
        if number == len(self.states):
            self.states.append(reached)
        self._transitions[state, row] = (number, step.updated)

    def run(self, order: tuple[int, ...]) -> tuple[int, str]:
        """Run the perceptron on one order of the rows. Return its last weights' number and why it stopped."""
        transitions = self._transitions
        state = 0
        seen = {state}
        stop_reason = "max_iter"
        for _ in range(self._setup.epoch_limit):
            self._step_count += len(order)
            limits.check(self._step_count, limits.ALL_ORDERS_STEPS, self._too_many_steps)
            any_update = False
            for row in order:
                if (state, row) not in transitions:
                    self._add_transition(state, row)
                state, updated = transitions[state, row]
                if updated:
                    any_update = True
            if not any_update:
                stop_reason = "converged"
            elif state in seen:
                stop_reason = "cycle"
            else:
                stop_reason = "max_iter"
            seen.add(state)
            if stop_reason != "max_iter" and self._setup.epochs is None:
                break
        return state, stop_reason


def all_orders(setup: NeuronSetup) -> list[Ending]:
    """Run the perceptron on every order of the rows, and return the distinct endings, commonest first."""
    limits.check(len(setup.X), limits.ALL_ORDERS_ROWS, Message("many_order_rows"))
    runner = _OrderRunner(setup)
    counts: Counter[tuple[int, str]] = Counter()
    first_orders: dict[tuple[int, str], tuple[int, ...]] = {}
    for order in permutations(range(len(setup.X))):
        outcome = runner.run(order)
        counts[outcome] += 1
        first_orders.setdefault(outcome, order)
    endings = []
    for (state, stop_reason), count in counts.most_common():
        weights, bias = runner.states[state]
        example = [row + 1 for row in first_orders[state, stop_reason]]
        endings.append(Ending(weights, bias, stop_reason, count, example))
    return endings
