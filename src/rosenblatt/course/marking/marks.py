"""The result of marking one student's table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rosenblatt.course.marking.answers import StepAnswer
from rosenblatt.course.marking.placing import epoch_and_row
from rosenblatt.course.runs.worktable import AnySetup


@dataclass
class WrongCell:
    """A cell of a student's table that is blank, or differs from the true run's."""

    line: int  # in the file
    epoch: int  # from 1
    row: int  # from 1
    column: str  # the cell's name, such as "w1"
    given: object  # None if blank
    expected: object
    follows: bool  # True if it follows from the student's earlier cells, which earns the point
    typed: str | None = None


def wrong_cell(
    setup: AnySetup, step: int, answer: StepAnswer, name: str, expected: object, follows: bool
) -> WrongCell:
    """Describe the named cell of a student's ``answer`` for a step (from 0), which is not ``expected``."""
    epoch, row = epoch_and_row(setup, step)
    return WrongCell(
        line=answer.line_of(name),
        epoch=epoch,
        row=row + 1,
        column=name,
        given=answer.cells.get(name),
        expected=expected,
        follows=follows,
        typed=answer.typed.get(name),
    )


@dataclass
class Marks:
    """The marks of one student's table: counts of its cells, its wrong cells, and the slips behind them."""

    total: int = 0  # the cells of the whole key, or of the columns that the sheet asks for
    cells: int = 0  # the total, less the columns that the table lacks if the sheet is not known
    right: int = 0
    following: int = 0  # wrong, but correctly worked from the student's earlier cells
    mistaken: int = 0  # wrong, and not following
    wrong: list[WrongCell] = field(default_factory=list)
    missing_steps: int = 0  # at the table's end
    skipped_steps: int = 0  # before its end
    absent: Sequence[str] = ()  # the key's columns that are not among ``cells``
    slips: Sequence[str] = ()
    unearned: int = 0  # cells that are right or follow, but in a table that shows too little work
    unearned_because: str = "idle"  # names the sentence that says what work is missing
    too_few_decimals: int | None = None  # the number that the student kept, if more were asked for

    @property
    def points(self) -> int:
        """The points earned: one for each cell that is right, or follows from the student's earlier cells."""
        return self.right + self.following

    @property
    def is_perfect(self) -> bool:
        """True if every marked cell is filled in and right."""
        return not self.wrong and self.points == self.cells

    @property
    def is_blank(self) -> bool:
        """True if no marked cell is filled in."""
        return self.points + self.mistaken + self.unearned == 0

    @property
    def credit(self) -> float:
        """The points earned as a share, from 0 to 1, of the cells that were marked."""
        if self.cells == 0:
            return 0.0
        return self.points / self.cells
