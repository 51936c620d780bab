"""Marking a table against the exact run, with credit for what follows from an earlier mistake.

The total is the key's: a blank cell earns nothing, and nor does a row past the end of the true run.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from rosenblatt.course.marking import placing, rounded_marking
from rosenblatt.course.marking.answers import Answer, Filled
from rosenblatt.course.marking.marks import Marks, Wrong
from rosenblatt.course.rules import slips
from rosenblatt.course.rules.perceptron import Rule
from rosenblatt.course.runs import network_run, worktable
from rosenblatt.course.runs import neuron_run as tracing
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import Setup
from rosenblatt.course.runs.worktable import AnySetup, Row
from rosenblatt.messages import Place

Rows = list[Row]
Way = tuple[Setup, list[int]]  # the run that a table follows, and the true run's steps that it visits
_FIRST_STEPS = 3


def _settle(answers: list[Answer], key: Rows) -> None:
    """Put the key's exact value into each cell that reads as it."""
    for answer, right in zip(answers, key):
        answer.cells |= {n: right[n] for n in answer.cells if n in right and answer.reads_as(n, right[n])}


def _made_and_omitted(setup: Setup, answers: list[Answer], due: Rows) -> tuple[list[int], list[int]]:
    """Return the steps at which the student's weights change, and those at which they wrongly stay."""
    before = worktable.start(setup)
    held = []
    for answer, row in zip(answers, due):
        written = {name: cell for name, cell in answer.cells.items() if isinstance(cell, Fraction | int)}
        held.append({name: written.get(name, row[name]) for name in before if name in row})
    made = []
    omitted = []
    # Worked out from the weights alone, or a made-up score would excuse every update.
    for n, (weights, called_for) in enumerate(zip(held, worktable.rows(setup, len(held), held))):
        if weights and weights != before:
            made.append(n)
        elif any(called_for[name] != weights[name] for name in weights):
            omitted.append(n)
        before = weights or before
    return made, omitted


def _slips(setup: Setup, answers: list[Answer], fields: Sequence[str]) -> list[str]:
    """Return the names of the slips that explain every cell of the student's table."""
    start = worktable.start(setup)

    def explains_steps(count: int, rule: Rule, updates_only: bool) -> bool:
        table = worktable.averaged(setup, worktable.rows(replace(setup, rule=rule), count), (), updates_only)
        return all(
            answer.reads_as(name, row.get(name, start.get(name, 0)))  # a held bias has no column
            for answer, row in zip(answers, table)
            for name in fields
            if name in answer.cells
        )

    def explains(rule: Rule, updates_only: bool = False) -> bool:
        # The first steps rule most slips out, which saves working the whole table for each.
        counts = min(_FIRST_STEPS, len(answers)), len(answers)
        return all(explains_steps(count, rule, updates_only) for count in counts)

    found = list(dict.fromkeys(name for name, rule in slips.of(setup.rule) if explains(rule)))
    return [*found, "average"] if explains(setup.rule, updates_only=True) else found


def _mark_exactly(setup: Setup, answers: list[Answer], key: Rows, fields: Sequence[str], way: Way) -> Marks:
    rows = len(setup.order)
    needed = len(key)
    followed, steps = way
    worked = [answers[n] for n in steps]
    given = [answer.cells for answer in worked]
    table = worktable.averaged(followed, worktable.rows(followed, len(given), given), given)
    due = dict(zip(steps, table))
    made, omitted = ([steps[k] for k in found] for found in _made_and_omitted(followed, worked, table))
    # A table of zeros is right in many cells, by chance.
    last_earning = omitted[0] if len(omitted) > len(made) else needed
    marks = Marks()
    for n, (answer, right) in enumerate(zip(answers, key)):
        for name in filter(right.__contains__, fields):
            cell = answer.cells.get(name)
            is_right = cell == right[name]
            follows = cell is not None and not is_right and answer.reads_as(name, due[n][name])
            if (is_right and n > last_earning) or (follows and n >= last_earning):
                marks.unearned = marks.unearned + 1
                follows = False
            elif is_right:
                marks.right += 1
            elif follows:
                marks.following += 1
            elif cell is not None:
                marks.mistaken += 1
            if not is_right:
                place = answer.line_of(name), n // rows + 1, setup.order[n % rows] + 1
                marks.wrong.append(Wrong(*place, name, cell, right[name], follows, answer.typed.get(name)))
    departs = any(cell.given is not None for cell in marks.wrong)
    # A student whose own last epoch made no update was right to stop.
    ends_clean = len(answers) % rows == 0 and max(made, default=-1) < len(answers) - rows
    if not (departs and ends_clean and setup.epochs is None):
        marks.missing_steps = max(0, needed - len(answers))
    if marks.mistaken or marks.unearned or (departs and len(steps) == len(answers)):
        marks.slips = _slips(followed, worked, fields)
    return marks


def _key(setup: AnySetup, answers: list[Answer]) -> Rows:
    """Return the cells of the true run. Refuse a run, or a student's table, that is past the limits."""
    if isinstance(setup, NetworkSetup):
        return worktable.rows(setup, len(network_run.train(setup).steps))
    needed = len(tracing.train(setup).steps)
    if len(answers) > needed:
        tracing.train(replace(setup, epochs=-(-len(answers) // len(setup.order))))
    key = worktable.averaged(setup, worktable.rows(setup, max(needed, len(answers))))
    if not setup.may_round:
        _settle(answers, key)
    return key[:needed]


def _key_fields(setup: AnySetup, present: Sequence[str]) -> list[str]:
    is_rounded = isinstance(setup, NetworkSetup) or setup.may_round
    averages = [] if is_rounded else worktable.averages(setup)
    has_averages = type(setup.rule) is Rule or set(averages) & set(present)
    return worktable.cell_names(setup) + (averages if has_averages else [])


def mark(setup: AnySetup, filled: Filled, where: Callable[[int], Place], asked: Sequence[str] = ()) -> Marks:
    """Mark a student's table. ``asked`` names the cells of a step on the sheet, if the sheet is known."""
    answers = placing.place(setup, filled.answers, where)
    key = _key(setup, answers)
    skipped = [answer.skipped for answer in answers]
    whole = list(asked) or _key_fields(setup, filled.fields)
    fields = [name for name in whole if asked or name in filled.fields]
    if isinstance(setup, NetworkSetup) or setup.may_round:
        marks = rounded_marking.mark(setup, answers, key, fields)
    else:
        ways = worktable.ways_past_gaps(setup, skipped)
        marks = max((_mark_exactly(setup, answers, key, fields, way) for way in ways), key=lambda m: m.points)
    marks.absent = [name for name in whole if name not in fields]
    marks.total = sum(name in row for row in key for name in whole)
    marks.cells = sum(name in row for row in key for name in fields)
    marks.skipped_steps = sum(skipped[: len(key)])
    return marks
