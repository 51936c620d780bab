"""Marking a table whose numbers are exact, with credit for what follows from an earlier mistake.

Any number that the student wrote is carried forward, 0 included. Only past a blank or unreadable cell does
the rule go on from the value that was due.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from rosenblatt.course.marking import placing
from rosenblatt.course.marking.answers import StepAnswer
from rosenblatt.course.marking.marks import Marks, wrong_cell
from rosenblatt.course.rules.perceptron import PerceptronRule
from rosenblatt.course.rules.slips import slips_of
from rosenblatt.course.runs import worktable
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.runs.worktable import StepCells

_SCREENING_STEPS = 3  # these rule out most slips, which saves working the whole table for each


def _made_and_omitted_updates(
    setup: NeuronSetup, answers: list[StepAnswer], due: list[StepCells]
) -> tuple[list[int], list[int]]:
    """Return the steps at which a student's weights change, and the steps at which they wrongly do not.

    ``due`` holds what follows from the student's earlier cells, and fills in for weights that are blank.
    """
    start = worktable.starting_cells(setup)
    student_weights = []
    for answer, due_cells in zip(answers, due):
        numbers = {name: cell for name, cell in answer.cells.items() if isinstance(cell, Fraction | int)}
        known = due_cells | numbers
        student_weights.append({name: known[name] for name in start if name in due_cells})
    # Worked out from the weights alone, or a made-up score would excuse every update.
    called_for = worktable.work_out(setup, len(student_weights), student_weights)
    made = []
    omitted = []
    previous = start
    for step, weights in enumerate(student_weights):
        if not weights:  # a batch, within an epoch
            continue
        if weights != previous:
            made.append(step)
        elif any(called_for[step][name] != weights[name] for name in weights):
            omitted.append(step)
        previous = weights
    return made, omitted


def _explaining_slips(
    setup: NeuronSetup, answers: list[StepAnswer], marked_names: Sequence[str]
) -> list[str]:
    """Return the names of the mistaken rules that reproduce every marked cell of a student's table.

    A slip is a common mistaken version of the rule. Each is run on the problem's rows, and its table is
    compared with the student's in the cells ``marked_names``. The names let the feedback say what went wrong.
    """
    start = worktable.starting_cells(setup)

    def reproduces_steps(step_count: int, rule: PerceptronRule, updates_only: bool) -> bool:
        """Return whether ``rule`` gives all that the student wrote in the first ``step_count`` steps."""
        table = worktable.work_out(replace(setup, rule=rule), step_count)
        table = worktable.with_averages(setup, table, updates_only=updates_only)
        return all(
            answer.reads_as(name, cells.get(name, start.get(name, 0)))  # a held bias has no column
            for answer, cells in zip(answers, table)
            for name in marked_names
            if name in answer.cells
        )

    def reproduces(rule: PerceptronRule, updates_only: bool = False) -> bool:
        if not reproduces_steps(min(_SCREENING_STEPS, len(answers)), rule, updates_only):
            return False
        return reproduces_steps(len(answers), rule, updates_only)

    names = [name for name, mistaken_rule in slips_of(setup.rule) if reproduces(mistaken_rule)]
    if reproduces(setup.rule, updates_only=True):
        names.append("average")
    return list(dict.fromkeys(names))


def _count_cells(
    setup: NeuronSetup,
    answers: list[StepAnswer],
    key: list[StepCells],
    marked_names: Sequence[str],
    due: dict[int, StepCells],
    last_earning_step: int,
) -> Marks:
    """Return the marks of an exact table: its cells counted by outcome, and a list of the wrong ones.

    A cell is right if it equals the answer ``key``. A wrong cell still earns its point if it equals ``due``,
    which maps each step to what the rule gives from the student's own earlier cells. In ``last_earning_step``
    only right cells earn a point, and after that step none does.
    """
    marks = Marks()
    for step, (answer, true_cells) in enumerate(zip(answers, key)):
        for name in marked_names:
            if name not in true_cells:
                continue
            cell = answer.cells.get(name)
            if cell == true_cells[name]:
                if step <= last_earning_step:
                    marks.right += 1
                else:
                    marks.unearned += 1
                continue
            earns_point = False
            if cell is not None:
                if not answer.reads_as(name, due[step][name]):
                    marks.mistaken += 1
                elif step < last_earning_step:
                    marks.following += 1
                    earns_point = True
                else:
                    marks.unearned += 1
            marks.wrong.append(wrong_cell(setup, step, answer, name, true_cells[name], earns_point))
    return marks


def _mark_along(
    setup: NeuronSetup,
    answers: list[StepAnswer],
    key: list[StepCells],
    marked_names: Sequence[str],
    followed: NeuronSetup,
    steps: list[int],
) -> Marks:
    """Mark an exact table, supposing that the student worked the run ``followed``.

    ``steps`` lists the steps of the true run, ``setup``, that the followed run visits.
    """
    worked = [answers[step] for step in steps]
    student_cells = [answer.cells for answer in worked]
    due = worktable.work_out(followed, len(worked), student_cells)
    due = worktable.with_averages(followed, due, student_cells)
    made, omitted = _made_and_omitted_updates(followed, worked, due)
    # A table of zeros is right in many cells by chance. So a table that omits most of its updates earns
    # points only up to the first omitted one.
    last_earning_step = steps[omitted[0]] if len(omitted) > len(made) else len(key)
    marks = _count_cells(setup, answers, key, marked_names, dict(zip(steps, due)), last_earning_step)

    leaves_key = any(cell.given is not None for cell in marks.wrong)
    epoch_length = len(setup.order)
    ends_an_epoch = len(answers) % epoch_length == 0
    last_update = steps[made[-1]] if made else -1
    ends_converged = ends_an_epoch and last_update < len(answers) - epoch_length
    # A student whose own run has converged was right to stop, even though the key goes on.
    if not (leaves_key and ends_converged and setup.epochs is None):
        marks.missing_steps = max(0, len(key) - len(answers))
    visits_every_step = len(steps) == len(answers)
    if marks.mistaken or marks.unearned or (leaves_key and visits_every_step):
        marks.slips = _explaining_slips(followed, worked, marked_names)
    return marks


def mark(
    setup: NeuronSetup, answers: list[StepAnswer], key: list[StepCells], marked_names: Sequence[str]
) -> Marks:
    """Mark the named cells of each step of an exact table against the ``key``, the true run's table.

    If skipped steps leave it open which run the student worked, the one that earns more points counts.
    """
    candidates = [
        _mark_along(setup, answers, key, marked_names, followed, steps)
        for followed, steps in placing.possible_runs(setup, answers)
    ]
    return max(candidates, key=lambda marks: marks.points)
