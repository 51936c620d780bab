"""What a practice sheet's page must know to judge each answer at once: the right and the slipped values.

They come from the code that marks, so that the page's script only compares numbers. A slip's value is what
the mistaken rule gives when all earlier cells are right, since a student mends each answer before going on.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from rosenblatt.course.marking.answers import fine_roundings
from rosenblatt.course.marking.rounded_marking import RoundingRanges
from rosenblatt.course.marking.short_problems import ShortProblem, cells_of
from rosenblatt.course.rules.slips import slips_of
from rosenblatt.course.runs import neuron_run, worktable
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.runs.worktable import StepCells

Range = tuple[float, float]  # both ends are included
_FEWEST_NEAR_DECIMALS = 2  # a number with fewer is near the right one by chance as often as by rounding


@dataclass
class Expectation:
    """What a practice page compares one answer with: the right values, and those of common mistakes.

    Each is a range of numbers. ``slips`` pairs a mistake's name with its range, the likeliest mistake first.
    """

    right: list[Range]
    slips: list[tuple[str, Range]] = field(default_factory=list)

    def add_slip(self, slip: str, ranges: list[Range]) -> None:
        """Record the values that a named mistake gives, unless they are right or are already recorded."""
        for low, high in ranges:
            known = [*self.right, *(earlier for _, earlier in self.slips)]
            if not any(start <= low and high <= end for start, end in known):
                self.slips.append((slip, (low, high)))


def exact_ranges(name: str, value: object) -> list[Range]:
    """Return the numbers that pass for an exact value in the named cell. A yes or a no is 1 or 0."""
    number = Fraction(value) if isinstance(value, int | Fraction) else Fraction(str(value))  # a class's label
    return [(float(passing), float(passing)) for passing in fine_roundings(name, number)]


def _negated(ranges: list[Range]) -> list[Range]:
    """Return the ranges with their signs changed."""
    return [(-high, -low) for low, high in ranges]


def of_short_problem(problem: ShortProblem) -> dict[str, Expectation]:
    """Return each cell's right values and common mistakes, for a problem that has no table of steps."""
    key = problem.key
    expected = {name: Expectation(exact_ranges(name, value)) for name, value in key.items()}
    for slip, work in problem.slips:
        for name, value in cells_of(work, key).items():
            expected[name].add_slip(slip, exact_ranges(name, value))
    for expectation in expected.values():
        expectation.add_slip("minus", _negated(expectation.right))
    return expected


def _slipped_tables(setup: NeuronSetup, key: list[StepCells]) -> Iterator[tuple[str, list[StepCells]]]:
    """Yield the name of each common mistake, with the table of the values that it would give.

    Each cell is worked out from the right earlier cells in ``key``, so that it shows the mistake made once,
    at that cell. A table may have only the cells that its mistake affects.
    """
    start = worktable.starting_cells(setup)
    kept = [{name: cells[name] for name in start} for cells in [start, *key]]  # the weights before each step
    for slip, rule in slips_of(setup.rule):
        if slip != "bias":
            yield slip, worktable.work_out(replace(setup, rule=rule), len(key), key)
        elif "b" in start:
            yield slip, [{"b": weights["b"]} for weights in kept]
            scores = [{"score": cells["score"] - weights["b"]} for cells, weights in zip(key, kept)]
            yield "bias_left_out", scores
    yield "average", worktable.with_averages(setup, key, updates_only=True)
    yield "kept", kept


def of_exact_table(setup: NeuronSetup) -> list[dict[str, Expectation]]:
    """Return the right values and common mistakes for each cell of each step of a perceptron or Adaline."""
    step_count = len(neuron_run.train(setup).steps)
    key = worktable.with_averages(setup, worktable.work_out(setup, step_count))
    table = [{name: Expectation(exact_ranges(name, value)) for name, value in cells.items()} for cells in key]
    slipped_tables = list(_slipped_tables(setup, key))
    # Weights that were simply kept fit several slips, of which the plainest goes first.
    for slip, slipped in sorted(slipped_tables, key=lambda pair: pair[0] not in ("bias", "kept")):
        for expected, cells in zip(table, slipped):
            for name in cells.keys() & expected.keys():
                expected[name].add_slip(slip, exact_ranges(name, cells[name]))
    for expected in table:
        for expectation in expected.values():
            expectation.add_slip("minus", _negated(expectation.right))
    return table


def of_network(setup: NetworkSetup, decimals: int) -> list[dict[str, Expectation]]:
    """Return the right values and common mistakes for each cell of each step of a network's run.

    Each is a range, wide enough for a student who rounds to ``decimals`` along the way.
    """
    ranges = RoundingRanges(setup, setup.step_count, (), decimals)
    key = ranges.centres
    slipped_tables = [
        (slip, worktable.work_out(replace(setup, rule=rule), len(key), key))
        for slip, rule in slips_of(setup.rule)
    ]
    table = []
    for step, cells in enumerate(key):
        expected = {}
        for name, value in cells.items():
            reach = ranges.reach(step, name)
            expectation = Expectation([(value - reach, value + reach)])
            for slip, slipped in slipped_tables:
                centre = (cells | slipped[step])[name]
                expectation.add_slip(slip, [(centre - reach, centre + reach)])
            expectation.add_slip("minus", _negated(expectation.right))
            for fewer in range(_FEWEST_NEAR_DECIMALS, decimals):
                for rounding in (math.floor, math.ceil):
                    coarse = rounding(value * 10**fewer) / 10**fewer
                    expectation.add_slip("rounding", [(coarse, coarse)])
            expected[name] = expectation
        table.append(expected)
    return table
