"""Finding which step of the run each line of a student's table stands for. Steps count from 0."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from rosenblatt.course.marking.answers import StepAnswer
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.messages import Place, Refusal

SomeSetup = TypeVar("SomeSetup", bound=AnySetup)
_LONGEST_GAP = 2  # epochs that a table may leave out at once


def epoch_and_row(setup: AnySetup, step: int) -> tuple[int, int]:
    """Return the epoch (from 1) of a run's step (from 0), and the position (from 0) of the row it visits."""
    finished_epochs, visit = divmod(step, len(setup.order))
    return finished_epochs + 1, setup.order[visit]


def _has_x_of(setup: AnySetup, answer: StepAnswer, row: int) -> bool:
    """Return whether all the features that a student's line shows are those of the given row of the data."""
    features = {f"x{j}": value for j, value in enumerate(setup.X[row], 1)}
    return all(answer.reads_as(name, value) for name, value in features.items() if name in answer.cells)


def _fits_step(setup: AnySetup, answer: StepAnswer, step: int) -> bool:
    """Return whether a student's line can be the given step, going by its epoch, and its row or its x."""
    epoch, row = epoch_and_row(setup, step)
    if answer.cells.get("epoch", epoch) != epoch:
        return False
    if "row" in answer.cells:
        return answer.cells["row"] in (row + 1, step + 1)  # some students number the steps
    if _has_x_of(setup, answer, row):
        return True
    # An x that is no row's was miscopied, and says nothing about the step.
    return not any(_has_x_of(setup, answer, other_row) for other_row in setup.order)


def _step_of_misfit(
    setup: AnySetup, answer: StepAnswer, next_answer: StepAnswer | None, expected: int
) -> int | None:
    """Return which step a student's line stands for, when its epoch or row is not the ``expected`` step's.

    If the next line is in its right place, this one is only misnumbered. Otherwise the student may have
    skipped steps, so the first later step that fits is taken. Return None if there is no such step.
    """
    if next_answer is not None and _fits_step(setup, next_answer, expected + 1):
        return expected  # the line is merely misnumbered
    for step in range(expected + 1, expected + _LONGEST_GAP * len(setup.order) + 1):
        if _fits_step(setup, answer, step):
            return step
    if next_answer is None and expected > 0:
        return expected  # a misnumbered last line
    return None


def place_answers(
    setup: AnySetup, answers: list[StepAnswer], where: Callable[[int], Place]
) -> list[StepAnswer]:
    """Return a student's answer for each step in turn, with an empty one for each step that the table skips.

    A table that is often out of step follows another order, or answers another sheet, and is refused.
    ``where(line)`` names a line of the file in that error.
    """
    placed: list[StepAnswer] = []
    misfits: list[tuple[int, int]] = []  # each line that is not the expected step, and that step
    miscopied: list[tuple[int, int]] = []  # each line whose x is not its row's, and that row
    most_misfits = max(1, len(answers) // 3)
    for answer, next_answer in zip(answers, [*answers[1:], None]):
        step = len(placed)
        if not _fits_step(setup, answer, step):
            misfits.append((answer.line, step))
            fitting_step = _step_of_misfit(setup, answer, next_answer, step)
            if fitting_step is None or len(misfits) > most_misfits:
                line, expected = misfits[0]
                epoch, row = epoch_and_row(setup, expected)
                raise Refusal("step_out_of_place", place=where(line), epoch=epoch, row=row + 1)
            step = fitting_step
        while len(placed) < step:
            placed.append(StepAnswer(answer.line, {}, skipped=True))
        placed.append(answer)
        _, row = epoch_and_row(setup, step)
        if not _has_x_of(setup, answer, row):
            miscopied.append((answer.line, row))
    if 2 * len(miscopied) > len(answers):  # too many to be slips of the pen
        line, row = miscopied[0]
        raise Refusal("other_sheet", place=where(line), values=setup.X[row])
    return placed


def possible_runs(setup: SomeSetup, answers: list[StepAnswer]) -> Iterator[tuple[SomeSetup, list[int]]]:
    """Yield each run that a student's table may follow, with the true run's steps that it visits.

    If the table skips steps, the student may have worked them without writing them down, which is the true
    run. Or the student may have overlooked their rows, which is a run without them.
    """
    yield setup, list(range(len(answers)))
    written_steps = [step for step, answer in enumerate(answers) if not answer.skipped]
    if len(written_steps) < len(answers) and not setup.is_batch:  # a batch's epochs must be whole
        visited_rows = tuple(setup.order[step % len(setup.order)] for step in written_steps)
        yield replace(setup, order=visited_rows), written_steps
