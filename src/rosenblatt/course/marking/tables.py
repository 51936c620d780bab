"""Marking one student's table against the true run, whether its numbers are exact or rounded.

The total is the key's: a blank cell earns nothing, and nor does a line past the end of the true run.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from rosenblatt.course.marking import exact_marking, placing, rounded_marking
from rosenblatt.course.marking.answers import FilledTable, StepAnswer
from rosenblatt.course.marking.marks import Marks
from rosenblatt.course.rules.perceptron import PerceptronRule
from rosenblatt.course.runs import network_run, neuron_run, worktable
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.worktable import AnySetup, StepCells
from rosenblatt.messages import Place


def _true_table(setup: AnySetup, student_steps: int) -> tuple[list[StepCells], int]:
    """Return the true run's table, and its number of steps. Refuse a run that is past the limits.

    If the student took more steps, a perceptron's or Adaline's table goes on to ``student_steps``.
    """
    if isinstance(setup, NetworkSetup):
        step_count = len(network_run.train(setup).steps)
        return worktable.work_out(setup, step_count), step_count
    step_count = len(neuron_run.train(setup).steps)
    if student_steps > step_count:
        student_epochs = math.ceil(student_steps / len(setup.order))
        neuron_run.train(replace(setup, epochs=student_epochs))  # only to check the limits
    table = worktable.work_out(setup, max(step_count, student_steps))
    return worktable.with_averages(setup, table), step_count


def _restore_exact_values(answers: list[StepAnswer], true_table: list[StepCells]) -> None:
    """Replace each student's cell that is a rounding or a date of the true value by that exact value."""
    for answer, true_cells in zip(answers, true_table):
        for name in answer.cells:
            if name in true_cells and answer.reads_as(name, true_cells[name]):
                answer.cells[name] = true_cells[name]


def _default_cell_names(setup: AnySetup, written_names: Sequence[str]) -> list[str]:
    """Return the cells of a step that the total counts when no sheet says which are asked for.

    Averages count for the plain perceptron, and for another exact rule if they are among ``written_names``.
    """
    names = worktable.cell_names(setup)
    if isinstance(setup, NetworkSetup) or setup.may_round:
        return names
    average_names = worktable.average_names(setup)
    if type(setup.rule) is PerceptronRule or any(name in written_names for name in average_names):
        return names + average_names
    return names


def mark(
    setup: AnySetup, filled: FilledTable, where: Callable[[int], Place], asked_names: Sequence[str] = ()
) -> Marks:
    """Mark a student's table against the run that ``setup`` describes.

    ``asked_names`` are the cells of a step that the sheet asks for. Without them, only the columns that the
    table has are marked. ``where(line)`` names a line of the student's file in errors.
    """
    answers = placing.place_answers(setup, filled.answers, where)
    true_table, step_count = _true_table(setup, len(answers))
    key = true_table[:step_count]
    if asked_names:
        counted_names = list(asked_names)
        marked_names = counted_names
    else:
        counted_names = _default_cell_names(setup, filled.cell_names)
        marked_names = [name for name in counted_names if name in filled.cell_names]

    if isinstance(setup, NetworkSetup) or setup.may_round:
        marks = rounded_marking.mark(setup, answers, key, marked_names)
    else:
        _restore_exact_values(answers, true_table)
        marks = exact_marking.mark(setup, answers, key, marked_names)
    marks.absent = [name for name in counted_names if name not in marked_names]
    marks.total = sum(name in cells for cells in key for name in counted_names)
    marks.cells = sum(name in cells for cells in key for name in marked_names)
    marks.skipped_steps = sum(answer.skipped for answer in answers[:step_count])
    return marks
