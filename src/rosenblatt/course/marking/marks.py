"""The result of marking one table."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Wrong:
    """A cell that is not the key's."""

    line: int
    epoch: int
    row: int  # from 1
    column: str
    given: object  # None if blank
    expected: object
    follows: bool  # True if it follows from the student's earlier cells, which earns the point
    typed: str | None = None


@dataclass
class Marks:
    total: int = 0  # the cells of the whole key, or of the columns that the sheet asks for
    cells: int = 0  # the total, less the columns that the table lacks if the sheet is not known
    right: int = 0
    following: int = 0
    mistaken: int = 0
    wrong: list[Wrong] = field(default_factory=list)
    missing_steps: int = 0  # at the table's end
    skipped_steps: int = 0  # before its end
    absent: Sequence[str] = ()  # the key's columns that are not among ``cells``
    slips: Sequence[str] = ()
    unearned: int = 0  # cells that are right or follow, but in a table that shows too little work
    unearned_because: str = "idle"  # names the sentence that says what work is missing
    too_few_decimals: int | None = None  # those that the student kept, if more were asked for

    @property
    def points(self) -> int:
        return self.right + self.following

    @property
    def is_perfect(self) -> bool:
        return not self.wrong and self.points == self.cells

    @property
    def credit(self) -> float:
        return self.points / self.cells if self.cells else 0.0
