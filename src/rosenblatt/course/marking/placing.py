"""Finding which step of the run each line of a student's table stands for."""

from collections.abc import Callable

from rosenblatt.course.marking.answers import Answer
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.messages import Place, Refusal

_LONGEST_GAP = 2  # epochs that a table may leave out at once


def _has_x(setup: AnySetup, answer: Answer, row: int) -> bool:
    x = {f"x{j}": value for j, value in enumerate(setup.X[row], 1)}
    return all(answer.reads_as(name, value) for name, value in x.items() if name in answer.cells)


def _fits(setup: AnySetup, answer: Answer, step: int) -> bool:
    """True if the line's epoch and row are those of this step. Without a row number, its x must be."""
    epoch, at = divmod(step, len(setup.order))
    row = setup.order[at]
    if answer.cells.get("epoch", epoch + 1) != epoch + 1:
        return False
    if "row" in answer.cells:
        return answer.cells["row"] in (row + 1, step + 1)  # some students number the steps
    # An x that is no row's is a slip of the pen, and says nothing about the step.
    return _has_x(setup, answer, row) or not any(_has_x(setup, answer, other) for other in setup.order)


def _step_of(setup: AnySetup, answer: Answer, following: Answer | None, expected: int) -> int | None:
    """Return the step that a line stands for: the expected one, a later one, or None if none fits."""
    if _fits(setup, answer, expected) or (following and _fits(setup, following, expected + 1)):
        return expected  # in the second case, this line is merely misnumbered
    later = range(expected + 1, expected + _LONGEST_GAP * len(setup.order) + 1)
    found = next((step for step in later if _fits(setup, answer, step)), None)
    return expected if found is None and following is None and expected else found


def place(setup: AnySetup, answers: list[Answer], where: Callable[[int], Place]) -> list[Answer]:
    """Return an answer for each step, with an empty one for each step that the table skips.

    A table that is often out of step follows another order, or answers another sheet, and is refused.
    """
    placed: list[Answer] = []
    jumps: list[tuple[int, int]] = []  # a line that is not the expected step, and that step
    strange: list[tuple[int, int]] = []  # a line with another x, and its row

    def out_of_place(line: int, step: int) -> Refusal:
        epoch, at = divmod(step, len(setup.order))
        return Refusal("step_out_of_place", place=where(line), epoch=epoch + 1, row=setup.order[at] + 1)

    for answer, following in zip(answers, [*answers[1:], None]):
        if not _fits(setup, answer, len(placed)):
            jumps.append((answer.line, len(placed)))
        step = _step_of(setup, answer, following, len(placed))
        if step is None or len(jumps) > max(1, len(answers) // 3):
            raise out_of_place(*jumps[0])
        placed += [Answer(answer.line, {}, {}, skipped=True) for _ in range(step - len(placed))]
        placed.append(answer)
        if not _has_x(setup, answer, row := setup.order[step % len(setup.order)]):
            strange.append((answer.line, row))
    if 2 * len(strange) > len(answers):  # fewer are slips of the pen
        line, row = strange[0]
        raise Refusal("other_sheet", place=where(line), values=setup.X[row])
    return placed
