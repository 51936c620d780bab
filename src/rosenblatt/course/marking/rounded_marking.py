"""Marking a table whose numbers are rounded: a network's, or Adaline's under ``--decimals``.

A student may go on from each rounded value or from its full digits, and may round products on the way. So a
cell is not one number but a range. To find the range, the rule is run again several times, with every value
that could have been rounded nudged up or down by half a unit of the last decimal.
"""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from rosenblatt.course.marking import placing
from rosenblatt.course.marking.answers import StepAnswer
from rosenblatt.course.marking.marks import Marks, wrong_cell
from rosenblatt.course.rules.slips import slips_of
from rosenblatt.course.rules.values import Number
from rosenblatt.course.runs import worktable
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.worktable import AnySetup, StepCells
from rosenblatt.messages import Refusal

_NUDGED_RUNS = 8  # with random signs. The furthest that any strays sets a cell's range
_HALF_UNIT = 0.5005  # of the last decimal, with a little to spare for the errors of floats
# If no number of decimals was stated, a table is taken to be rounded to a number in this range.
_FEWEST_DECIMALS = 2
_MOST_DECIMALS = 9
_LARGEST_CARRIED = 10**9  # a larger number in a student's cell is marked, but nothing is worked out from it
# A cell shows no work if it has moved by at most this many units of the last decimal, and by at most this
# share of the distance that the key's cell moves.
_IDLE_UNITS = 5
_IDLE_SHARE = 0.1

CellId = tuple[int, str]  # a step, and the name of one of its cells


def _decimals_kept(answers: list[StepAnswer], key: list[StepCells]) -> int | None:
    """Return how many decimals a student seems to round to, or None if no cell shows any rounding.

    Each cell that is a correct rounding of its true value in the answer ``key`` votes for its own number of
    decimals. The commonest number wins, and of equally common ones the larger.
    """
    counts: Counter[int] = Counter()
    for answer, true_cells in zip(answers, key):
        for name in true_cells.keys() & answer.cells.keys():
            cell = answer.cells[name]
            decimals = answer.decimals.get(name, 0)
            if isinstance(cell, Fraction) and decimals >= _FEWEST_DECIMALS:
                error = abs(cell - true_cells[name])
                if 0 < error <= Fraction(1, 2 * 10**decimals):
                    counts[decimals] += 1
    return max(counts, key=lambda decimals: (counts[decimals], decimals), default=None)


def _most_terms(setup: AnySetup) -> int:
    """Return the largest number of products that any one sum of a run adds up, and at least 2.

    A student may round each product, so this is how many rounding errors one cell can collect.
    """
    widths = [2, len(setup.X[0])]
    if isinstance(setup, NetworkSetup):
        widths += [layer.unit_count for layer in setup.layers]
    return max(widths)


class RoundingRanges:
    """The range of values that honest rounding to some decimals could give each cell of a run's table.

    With ``student_cells``, each range is for what follows from the student's earlier cells.
    """

    def __init__(
        self, setup: AnySetup, step_count: int, student_cells: Sequence[StepCells], decimals: int
    ) -> None:
        self._work_out = partial(worktable.work_out, setup, step_count, student_cells)
        self._scale = 10**decimals
        self._tolerance = _HALF_UNIT / self._scale * _most_terms(setup)  # each product may have been rounded
        self.centres = self._work_out()

    @cached_property
    def _nudged_tables(self) -> list[list[StepCells]]:
        """Several versions of the table, in which each value moves half a unit up or down before its use."""
        coin = random.Random(0)
        half_unit = 0.5 / self._scale

        def nudge(value: Number, due: Number) -> Number:
            needs_no_rounding = isinstance(due, Fraction) and self._scale % due.denominator == 0
            if needs_no_rounding and value == due:
                return value
            if coin.random() < 0.5:
                return float(value) + half_unit
            return float(value) - half_unit

        return [self._work_out(nudge) for _ in range(_NUDGED_RUNS)]

    def reach(self, step: int, name: str) -> float:
        """Return how far from its centre honest rounding can take a step's named cell."""
        centre = float(self.centres[step][name])
        drift = max(abs(float(table[step][name]) - centre) for table in self._nudged_tables)
        return self._tolerance + drift

    def contain(self, step: int, name: str, answer: StepAnswer) -> bool:
        """Return whether the student's value in a step's named cell is one that honest rounding can give."""
        readings: list = answer.date_readings.get(name) or [answer.cells.get(name)]
        centre = float(self.centres[step][name])
        errors = [abs(float(reading) - centre) for reading in readings if isinstance(reading, Fraction)]
        error = min(errors, default=math.inf)
        return error <= self._tolerance or error <= self.reach(step, name)  # the first test is the quick one


def _can_carry(cell: object, is_right: bool) -> bool:
    """Return whether later cells may earn points by following from this cell of a student's rounded table."""
    if not isinstance(cell, Fraction) or abs(cell) >= _LARGEST_CARRIED:
        return False
    # Every product of a wrong 0 is 0, so carrying it would let a table of zeros score.
    return is_right or cell != 0


class _Comparison(NamedTuple):
    """Which cells of a student's rounded table differ from a run's, and which of those are real mistakes."""

    off_key: set[CellId]  # the written cells that are not the run's
    mistaken: set[CellId]  # those of them that do not follow from the student's earlier cells either
    carried: list[StepCells]  # for each step, the student's cells from which later ones may follow


def _compare(setup: AnySetup, answers: list[StepAnswer], decimals: int) -> _Comparison:
    """Compare a student's table with the run of ``setup``, allowing for rounding to ``decimals``."""
    true_ranges = RoundingRanges(setup, len(answers), (), decimals)
    off_key = set()
    for step, answer in enumerate(answers):
        for name in true_ranges.centres[step]:
            if name in answer.cells and not true_ranges.contain(step, name, answer):
                off_key.add((step, name))
    if not off_key:
        return _Comparison(set(), set(), [])
    carried = [
        {name: cell for name, cell in answer.cells.items() if _can_carry(cell, (step, name) not in off_key)}
        for step, answer in enumerate(answers)
    ]
    mistaken = off_key
    for followed, steps in placing.possible_runs(setup, answers):
        due_ranges = RoundingRanges(followed, len(steps), [carried[step] for step in steps], decimals)
        position = {step: n for n, step in enumerate(steps)}
        not_following = {
            (step, name)
            for step, name in off_key
            if not due_ranges.contain(position[step], name, answers[step])
        }
        if len(not_following) < len(mistaken):
            mistaken = not_following
    return _Comparison(off_key, mistaken, carried)


def _idle_cells(
    setup: AnySetup, answers: list[StepAnswer], key: list[StepCells], decimals: int, comparison: _Comparison
) -> set[CellId]:
    """Return the cells that should earn nothing, although they follow from the student's earlier mistake.

    A student who writes tiny numbers needs no arithmetic, since all their products are tiny too. So a cell is
    idle if it stays next to 0, or is a weight next to its old value, while the true cell in ``key`` moves.
    Idle cells lose their points only if they are most of the cells that follow. Otherwise none is returned.
    """
    following = comparison.off_key - comparison.mistaken
    idle = set()
    student_weights = worktable.starting_cells(setup)
    true_weights = student_weights
    for step, (answer, true_cells) in enumerate(zip(answers, key)):
        numbers = {name: cell for name, cell in answer.cells.items() if isinstance(cell, Fraction)}
        for name, number in numbers.items():
            if (step, name) not in following:
                continue
            student_move = abs(number - student_weights.get(name, 0))
            true_move = abs(true_cells[name] - true_weights.get(name, 0))
            if student_move <= min(_IDLE_UNITS / 10**decimals, _IDLE_SHARE * true_move):
                idle.add((step, name))
        student_weights = {name: numbers.get(name, weight) for name, weight in student_weights.items()}
        true_weights = {name: true_cells.get(name, weight) for name, weight in true_weights.items()}
    if 2 * len(idle) > len(following):
        return idle
    return set()


def _is_rounded_to(answers: list[StepAnswer], decimals: int) -> bool:
    """Return whether more of a student's cells have exactly this number of decimals than have more.

    A few short numbers prove nothing, since they may only have lost their last zeros.
    """
    counts = [count for answer in answers for count in answer.decimals.values()]
    longer = [count for count in counts if count > decimals]
    return counts.count(decimals) > len(longer)


def _explaining_slips(
    setup: AnySetup, answers: list[StepAnswer], decimals: int, comparison: _Comparison
) -> list[str]:
    """Return the names of the mistaken rules that explain some of a rounded table's mistakes, and add none.

    Return no names unless together they explain at least half of the mistakes.
    """
    mistaken = comparison.mistaken
    carried = comparison.carried
    mistaken_numbers = [(step, name) for step, name in mistaken if name in carried[step]]

    def errors_under(followed: AnySetup) -> list[float]:
        due = worktable.work_out(followed, len(answers), carried)
        return [abs(carried[step][name] - due[step].get(name, math.inf)) for step, name in mistaken_numbers]

    true_errors = errors_under(setup)

    def comes_nearer(slipped: AnySetup) -> bool:
        return any(error < true_error for error, true_error in zip(errors_under(slipped), true_errors))

    explained: dict[str, set[CellId]] = {}  # by the slip's name
    for slip, mistaken_rule in slips_of(setup.rule):
        slipped = replace(setup, rule=mistaken_rule)
        try:
            # Working out ranges is slow, so pass over a slip that comes no nearer to any mistake.
            if mistaken_numbers and not comes_nearer(slipped):
                continue
            remaining = _compare(slipped, answers, decimals).mistaken
        except Refusal:  # the mistaken rule diverges
            continue
        if remaining < mistaken:  # a strict subset
            explained.setdefault(slip, set()).update(mistaken - remaining)
    all_explained = {cell for cells in explained.values() for cell in cells}
    if 2 * len(all_explained) < len(mistaken):
        return []  # among many mistakes, some fit a slip by chance
    # Where one slip explains all that another does and more, the other is no separate slip.
    return [
        slip for slip, cells in explained.items() if not any(cells < other for other in explained.values())
    ]


def _count_cells(
    setup: AnySetup,
    answers: list[StepAnswer],
    key: list[StepCells],
    marked_names: Sequence[str],
    decimals: int,
    comparison: _Comparison,
) -> Marks:
    """Return the marks of a rounded table: its cells counted by outcome, and a list of the wrong ones.

    ``comparison`` says which cells differ from the answer ``key``. Such a cell still earns its point if it
    follows from the student's own earlier cells, and shows real work.
    """
    off_key = comparison.off_key
    idle = set()
    if comparison.mistaken:
        idle = _idle_cells(setup, answers, key, decimals, comparison)
    elif not any(answer.skipped for answer in answers):
        off_key = set()  # rounding alone has carried the table away from the key
    marks = Marks(missing_steps=len(key) - len(answers), unearned_because="no_work")
    for step, (answer, true_cells) in enumerate(zip(answers, key)):
        for name in marked_names:
            if name not in true_cells:
                continue
            is_written = name in answer.cells
            if is_written and (step, name) not in off_key:
                marks.right += 1
                continue
            earns_point = False
            if (step, name) in comparison.mistaken:
                marks.mistaken += 1
            elif (step, name) in idle:
                marks.unearned += 1
            elif is_written:
                marks.following += 1
                earns_point = True
            marks.wrong.append(wrong_cell(setup, step, answer, name, true_cells[name], earns_point))
    return marks


def mark(
    setup: AnySetup, answers: list[StepAnswer], key: list[StepCells], marked_names: Sequence[str]
) -> Marks:
    """Mark the named cells of each step of a rounded table against the ``key``, the true run's table.

    The rounding allowed is to the setup's decimals, or else to those that the student mostly kept.
    """
    answers = answers[: len(key)]
    kept = _decimals_kept(answers, key)
    decimals = setup.decimals
    if decimals is None:
        decimals = min(kept or _MOST_DECIMALS, _MOST_DECIMALS)
    comparison = _compare(setup, answers, decimals)
    marks = _count_cells(setup, answers, key, marked_names, decimals, comparison)
    if comparison.mistaken and kept is not None and kept < decimals and _is_rounded_to(answers, kept):
        coarse = _compare(setup, answers, kept)
        if len(coarse.mistaken) < len(comparison.mistaken):
            marks.too_few_decimals = kept
            marks.slips = ["decimals"]
            # Any further slip has to explain what the student's own rounding does not.
            decimals = kept
            comparison = coarse
    if comparison.mistaken:
        marks.slips = [*marks.slips, *_explaining_slips(setup, answers, decimals, comparison)]
    return marks
