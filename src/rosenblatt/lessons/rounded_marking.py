"""Marking a table whose numbers are rounded: a network's, or Adaline's under ``--decimals``.

A student may go on from each rounded value or from its full digits, and may round products on the way. So a
cell is not one number but a range. To find the range, the rule is run again several times, with every value
that could have been rounded nudged up or down by half a unit of the last decimal.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from rosenblatt.lessons import slips, worktable
from rosenblatt.lessons.answers import Answer
from rosenblatt.lessons.exact import Number
from rosenblatt.lessons.marks import Marks, Wrong
from rosenblatt.lessons.network_run import NetworkSetup
from rosenblatt.lessons.worktable import AnySetup, Row
from rosenblatt.messages import Refusal

_NUDGED_RUNS = 8
_FEWEST_DECIMALS, _MOST_DECIMALS = 2, 9  # that a table is taken to be rounded to, if no rule was stated
_LARGEST_CARRIED = 10**9  # a larger number in a student's cell is marked, but nothing is worked out from it

Cell = tuple[int, str]  # a step, and the name of one of its cells


class _Range(NamedTuple):
    centre: Number
    reach: float

    def holds(self, answer: Answer, name: str) -> bool:
        readings: list = answer.readings.get(name) or [answer.cells.get(name)]
        return any(
            isinstance(one, Fraction) and abs(one - Fraction(self.centre)) <= self.reach for one in readings
        )


def decimals_kept(answers: list[Answer], key: list[Row]) -> int | None:
    """Return the commonest number of decimals among the cells that are the key's values, rounded."""
    counts: Counter[int] = Counter()
    for answer, row in zip(answers, key):
        for name in row.keys() & answer.cells.keys():
            cell, places = answer.cells[name], answer.places.get(name, 0)
            if isinstance(cell, Fraction) and places >= _FEWEST_DECIMALS:
                counts[places] += 0 < abs(cell - row[name]) <= Fraction(1, 2 * 10**places)
    return max(+counts, key=lambda places: (counts[places], places), default=None)


def _widest_sum(setup: AnySetup) -> int:
    layers = setup.layers if isinstance(setup, NetworkSetup) else []
    return max(len(setup.X[0]), *(len(layer.weights) for layer in layers), 2)


def _ranges(setup: AnySetup, length: int, given: Sequence[Row], decimals: int) -> dict[Cell, _Range]:
    """Return the range that honest rounding allows each cell, going on from the ``given`` cells."""
    half, signs = Fraction(1, 2 * 10**decimals), random.Random(0)

    def nudge(value: Number, due: Number) -> Number:
        needs_no_rounding = value == due and (Fraction(due) * 10**decimals).denominator == 1
        return value if needs_no_rounding else value + (half if signs.random() < 0.5 else -half)

    centres = worktable.rows(setup, length, given)
    nudged = [worktable.rows(setup, length, given, nudge) for _ in range(_NUDGED_RUNS)]
    slack = 1.001 * half * _widest_sum(setup)  # each product of a sum may have been rounded
    return {
        (n, name): _Range(centre, slack + max(abs(table[n][name] - centre) for table in nudged))
        for n, row in enumerate(centres)
        for name, centre in row.items()
    }


def _carried(answers: list[Answer], key: dict[Cell, _Range]) -> list[Row]:
    """Return the cells from which later ones may follow. A wrong 0 is none, or zeros would earn points."""
    return [
        {
            name: cell
            for name, cell in answer.cells.items()
            if (n, name) in key and isinstance(cell, Fraction) and abs(cell) < _LARGEST_CARRIED
            if cell or key[n, name].holds(answer, name)
        }
        for n, answer in enumerate(answers)
    ]


class _Judged(NamedTuple):
    off_key: set[Cell]  # the written cells that are not the key's
    mistaken: set[Cell]  # those of them that do not follow from the student's earlier cells either


def _judge(setup: AnySetup, answers: list[Answer], decimals: int) -> _Judged:
    key = _ranges(setup, len(answers), (), decimals)
    written = [(n, name) for n, name in key if name in answers[n].cells]
    off_key = {(n, name) for n, name in written if not key[n, name].holds(answers[n], name)}
    if not off_key:
        return _Judged(set(), set())
    carried = _carried(answers, key)
    mistaken = off_key
    for way, lines in worktable.ways_past_gaps(setup, [answer.skipped for answer in answers]):
        due = _ranges(way, len(lines), [carried[n] for n in lines], decimals)
        follows = {(lines[k], name) for (k, name), one in due.items() if one.holds(answers[lines[k]], name)}
        mistaken = min(mistaken, off_key - follows, key=len)
    return _Judged(off_key, mistaken)


def _slips(setup: AnySetup, answers: list[Answer], decimals: int, mistaken: set[Cell]) -> list[str]:
    """Return the slips that explain some of the mistakes, and that no cell speaks against."""
    found: dict[str, set[Cell]] = {}
    for name, rule in slips.of(setup.rule):
        try:
            left = _judge(replace(setup, rule=rule), answers, decimals).mistaken
        except Refusal:  # the mistaken rule diverges
            continue
        if left < mistaken:
            found[name] = found.get(name, set()) | (mistaken - left)
    # Where one slip explains all that another does and more, the other is no separate slip.
    return [name for name, cells in found.items() if not any(cells < other for other in found.values())]


def mark(setup: AnySetup, answers: list[Answer], key: list[Row], fields: Sequence[str]) -> Marks:
    """Mark these ``fields`` of each step that is both in the ``key`` and among the answers."""
    answers, kept = answers[: len(key)], decimals_kept(answers, key)
    decimals = min(kept or _MOST_DECIMALS, _MOST_DECIMALS) if setup.decimals is None else setup.decimals
    off_key, mistaken = _judge(setup, answers, decimals)
    if not mistaken and not any(answer.skipped for answer in answers):
        off_key = set()  # rounding alone has carried the table away from the key
    marks, rows = Marks(missing_steps=len(key) - len(answers)), len(setup.order)
    for n, (answer, right) in enumerate(zip(answers, key)):
        for name in filter(right.__contains__, fields):
            if name in answer.cells and (n, name) not in off_key:
                marks.right += 1
                continue
            follows = name in answer.cells and (n, name) not in mistaken
            marks.following += follows
            marks.mistaken += (n, name) in mistaken
            place = answer.line_of(name), n // rows + 1, setup.order[n % rows] + 1
            cell, typed = answer.cells.get(name), answer.typed.get(name)
            marks.wrong.append(Wrong(*place, name, cell, right[name], follows, typed))
    if mistaken:
        marks.slips = _slips(setup, answers, decimals, mistaken)
        marks.too_few_decimals = kept if kept and kept < decimals else None
    return marks
