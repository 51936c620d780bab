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

from rosenblatt.course.exact import Number
from rosenblatt.course.marking.answers import Answer
from rosenblatt.course.marking.marks import Marks, Wrong
from rosenblatt.course.rules import slips
from rosenblatt.course.runs import worktable
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.worktable import AnySetup, Row
from rosenblatt.messages import Refusal

_NUDGED_RUNS = 8
_FEWEST_DECIMALS, _MOST_DECIMALS = 2, 9  # that a table is taken to be rounded to, if no rule was stated
_LARGEST_CARRIED = 10**9  # a larger number in a student's cell is marked, but nothing is worked out from it
_IDLE_UNITS, _IDLE_SHARE = 5, 0.1  # see ``_idle``

Cell = tuple[int, str]  # a step, and the name of one of its cells


def decimals_kept(answers: list[Answer], key: list[Row]) -> int | None:
    """Return the commonest number of decimals among the cells that are the key's values, rounded."""
    counts: Counter[int] = Counter()
    for answer, row in zip(answers, key):
        for name in row.keys() & answer.cells.keys():
            cell = answer.cells[name]
            places = answer.places.get(name, 0)
            if isinstance(cell, Fraction) and places >= _FEWEST_DECIMALS:
                counts[places] += 0 < abs(cell - row[name]) <= Fraction(1, 2 * 10**places)
    return max(+counts, key=lambda places: (counts[places], places), default=None)


def _widest_sum(setup: AnySetup) -> int:
    layers = setup.layers if isinstance(setup, NetworkSetup) else []
    return max(len(setup.X[0]), *(len(layer.weights) for layer in layers), 2)


class _Ranges:
    """The range that honest rounding allows each cell, going on from the ``given`` cells."""

    def __init__(self, setup: AnySetup, length: int, given: Sequence[Row], decimals: int) -> None:
        self._run = partial(worktable.rows, setup, length, given)
        self._units = 10**decimals  # of the last decimal, in 1
        self._slack = 0.5005 / self._units * _widest_sum(setup)  # each product of a sum may have been rounded
        self.centres = self._run()

    @cached_property
    def _nudged(self) -> list[list[Row]]:
        signs = random.Random(0)
        half = 0.5 / self._units

        def nudge(value: Number, due: Number) -> Number:
            if isinstance(due, Fraction) and self._units % due.denominator == 0 and value == due:
                return value  # it needed no rounding
            return float(value) + (half if signs.random() < 0.5 else -half)

        return [self._run(nudge) for _ in range(_NUDGED_RUNS)]

    def hold(self, step: int, name: str, answer: Answer) -> bool:
        """True if the student's value in the named cell is one that honest rounding could give."""
        readings: list = answer.readings.get(name) or [answer.cells.get(name)]
        centre = float(self.centres[step][name])
        miss = min(
            (abs(float(one) - centre) for one in readings if isinstance(one, Fraction)), default=math.inf
        )
        if miss <= self._slack:
            return True
        return miss <= self._slack + max(abs(float(table[step][name]) - centre) for table in self._nudged)


def _can_carry(cell: object, is_right: bool) -> bool:
    """True if later cells may follow from this one. None follows from a wrong 0, or zeros would score."""
    return isinstance(cell, Fraction) and abs(cell) < _LARGEST_CARRIED and (is_right or cell != 0)


class _Judged(NamedTuple):
    off_key: set[Cell]  # the written cells that are not the key's
    mistaken: set[Cell]  # those of them that do not follow from the student's earlier cells either
    carried: list[Row]  # the cells from which later ones may follow


def _judge(setup: AnySetup, answers: list[Answer], decimals: int) -> _Judged:
    key = _Ranges(setup, len(answers), (), decimals)
    written = [(n, name) for n, row in enumerate(key.centres) for name in row if name in answers[n].cells]
    off_key = mistaken = {(n, name) for n, name in written if not key.hold(n, name, answers[n])}
    if not off_key:
        return _Judged(set(), set(), [])
    carried = [
        {name: cell for name, cell in answer.cells.items() if _can_carry(cell, (n, name) not in off_key)}
        for n, answer in enumerate(answers)
    ]
    for way, steps in worktable.ways_past_gaps(setup, [answer.skipped for answer in answers]):
        due = _Ranges(way, len(steps), [carried[n] for n in steps], decimals)
        position = {n: k for k, n in enumerate(steps)}
        left = {(n, name) for n, name in off_key if not due.hold(position[n], name, answers[n])}
        mistaken = min(mistaken, left, key=len)
    return _Judged(off_key, mistaken, carried)


def _idle(
    setup: AnySetup, key: list[Row], decimals: int, judged: _Judged, answers: list[Answer]
) -> set[Cell]:
    """Return the cells that follow with no work, if they are most of those that follow.

    Such a cell is next to 0, or is a weight next to what it was: within a few units of the last decimal, and
    a small share of the key's distance. Any product of tiny numbers is tiny, so it shows no arithmetic.
    """
    following = judged.off_key - judged.mistaken
    idle = set()
    held = true = worktable.start(setup)
    for n, (answer, right) in enumerate(zip(answers, key)):
        written = {name: cell for name, cell in answer.cells.items() if isinstance(cell, Fraction)}
        for name in (name for name in written if (n, name) in following):
            moved = abs(written[name] - held.get(name, 0))
            due = abs(right[name] - true.get(name, 0))
            if moved <= min(_IDLE_UNITS / 10**decimals, _IDLE_SHARE * due):
                idle.add((n, name))
        held = {name: written.get(name, value) for name, value in held.items()}
        true = {name: right.get(name, value) for name, value in true.items()}
    return idle if 2 * len(idle) > len(following) else set()


def _is_rounded_to(answers: list[Answer], kept: int) -> bool:
    """True if the table keeps to these decimals. A few short numbers may only have lost their last zeros."""
    places = [count for answer in answers for count in answer.places.values()]
    return places.count(kept) > sum(count > kept for count in places)


def _slips(setup: AnySetup, answers: list[Answer], decimals: int, judged: _Judged) -> list[str]:
    """Return the slips that no cell speaks against, if together they explain half of the mistakes."""
    mistaken = judged.mistaken
    numbers = [(n, name) for n, name in judged.mistaken if name in judged.carried[n]]

    def misses(followed: AnySetup) -> list[float]:
        due = worktable.rows(followed, len(answers), judged.carried)
        return [abs(judged.carried[n][name] - due[n].get(name, math.inf)) for n, name in numbers]

    found: dict[str, set[Cell]] = {}
    true_misses = misses(setup)
    for name, rule in slips.of(setup.rule):
        slipped = replace(setup, rule=rule)
        try:
            # Working out ranges is slow, so pass over a slip that comes no nearer to any mistake.
            if numbers and not any(miss < true for miss, true in zip(misses(slipped), true_misses)):
                continue
            left = _judge(slipped, answers, decimals).mistaken
        except Refusal:  # the mistaken rule diverges
            continue
        if left < mistaken:
            found[name] = found.get(name, set()) | (mistaken - left)
    if 2 * len(set[Cell]().union(*found.values())) < len(mistaken):
        return []  # among many mistakes, some fit a slip by chance
    # Where one slip explains all that another does and more, the other is no separate slip.
    return [name for name, cells in found.items() if not any(cells < other for other in found.values())]


def mark(setup: AnySetup, answers: list[Answer], key: list[Row], fields: Sequence[str]) -> Marks:
    """Mark these ``fields`` of each step that is both in the ``key`` and among the answers."""
    answers, kept = answers[: len(key)], decimals_kept(answers, key)
    decimals = min(kept or _MOST_DECIMALS, _MOST_DECIMALS) if setup.decimals is None else setup.decimals
    off_key, mistaken, _ = judged = _judge(setup, answers, decimals)
    if not mistaken and not any(answer.skipped for answer in answers):
        off_key = set()  # rounding alone has carried the table away from the key
    idle = _idle(setup, key, decimals, judged, answers) if mistaken else set()
    rows = len(setup.order)
    marks = Marks(missing_steps=len(key) - len(answers), unearned_because="no_work")
    for n, (answer, right) in enumerate(zip(answers, key)):
        for name in filter(right.__contains__, fields):
            if name in answer.cells and (n, name) not in off_key:
                marks.right += 1
                continue
            follows = name in answer.cells and (n, name) not in mistaken and (n, name) not in idle
            marks.following += follows
            marks.unearned += (n, name) in idle
            marks.mistaken += (n, name) in mistaken
            place = answer.line_of(name), n // rows + 1, setup.order[n % rows] + 1
            cell = answer.cells.get(name)
            typed = answer.typed.get(name)
            marks.wrong.append(Wrong(*place, name, cell, right[name], follows, typed))
    if mistaken and kept and kept < decimals and _is_rounded_to(answers, kept):
        coarse = _judge(setup, answers, kept)
        if len(coarse.mistaken) < len(mistaken):
            # Any further slip has to explain what the student's own rounding does not.
            marks.too_few_decimals = kept
            marks.slips = ["decimals"]
            decimals = kept
            judged = coarse
    if judged.mistaken:
        marks.slips = [*marks.slips, *_slips(setup, answers, decimals, judged)]
    return marks
