"""Marking a table against the exact run, with credit for what follows from an earlier mistake.

The total is the key's: a blank cell earns nothing, and nor does a row past the end of the true run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from rosenblatt.lessons import slips, tracing, worktable
from rosenblatt.lessons.answers import Answer, Filled
from rosenblatt.lessons.rule import Rule
from rosenblatt.lessons.tracing import Setup
from rosenblatt.messages import Place, Refusal

Rows = list[worktable.Row]
_AVERAGE_PLACES = 2  # 13/3 may be given as 4.33
_COMPUTED_PLACES = 6  # a spreadsheet works out -18/7, and keeps the decimals
_TRUSTED_PLACES = 12


@dataclass
class Wrong:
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
    wrong: Sequence[Wrong] = ()
    missing_steps: int = 0
    absent: Sequence[str] = ()  # the key's columns that are not among ``cells``
    slips: Sequence[str] = ()
    unearned: int = 0  # cells that are right or follow, but in a table that shows too little work

    @property
    def points(self) -> int:
        return self.right + self.following

    @property
    def is_perfect(self) -> bool:
        return not self.wrong and self.points == self.cells

    @property
    def credit(self) -> float:
        return self.points / self.cells if self.cells else 0.0


def _reads_as(answer: Answer, name: str, value: object) -> bool:
    """True if the cell is this value, a spreadsheet's rounding of it, or the date that it became."""
    given, places = answer.cells[name], answer.places.get(name, 0)
    if given == value or value in answer.readings.get(name, ()):
        return True
    if places < (_AVERAGE_PLACES if name.startswith("average") else _COMPUTED_PLACES):
        return False
    half_a_unit = Fraction(1, 2 * 10 ** min(places, _TRUSTED_PLACES))
    return isinstance(given, Fraction) and isinstance(value, Fraction) and abs(given - value) <= half_a_unit


def _settle(answers: list[Answer], key: Rows) -> None:
    """Put the key's exact value into each cell that reads as it."""
    for answer, right in zip(answers, key):
        answer.cells |= {n: right[n] for n in answer.cells if n in right and _reads_as(answer, n, right[n])}


def _check_steps(setup: Setup, answers: list[Answer], where: Callable[[int], Place]) -> None:
    strange = []
    for n, answer in enumerate(answers):
        epoch, at = divmod(n, len(setup.order))
        row = setup.order[at]
        is_row = answer.cells.get("row", row + 1) in (row + 1, n + 1)  # some students number the steps
        if not is_row or answer.cells.get("epoch", epoch + 1) != epoch + 1:
            raise Refusal("step_out_of_place", place=where(answer.line), epoch=epoch + 1, row=row + 1)
        x = {f"x{j}": value for j, value in enumerate(setup.X[row], 1)}
        if not all(_reads_as(answer, name, x[name]) for name in x if name in answer.cells):
            strange.append((answer.line, setup.X[row]))
    if 2 * len(strange) > len(answers):  # fewer are slips of the pen
        line, values = strange[0]
        raise Refusal("other_sheet", place=where(line), values=values)


def _made_and_skipped(setup: Setup, answers: list[Answer], due: Rows) -> tuple[list[int], list[int]]:
    """Return the steps at which the student's weights change, and those at which they wrongly stay."""
    before = worktable.start(setup)
    held = []
    for answer, row in zip(answers, due):
        written = {name: cell for name, cell in answer.cells.items() if isinstance(cell, Fraction | int)}
        held.append({name: written.get(name, row[name]) for name in before if name in row})
    made, skipped = [], []
    # Worked out from the weights alone, or a made-up score would excuse every update.
    for n, (weights, called_for) in enumerate(zip(held, worktable.rows(setup, len(held), held))):
        if weights and weights != before:
            made.append(n)
        elif any(called_for[name] != weights[name] for name in weights):
            skipped.append(n)
        before = weights or before
    return made, skipped


def _slips(setup: Setup, answers: list[Answer], fields: Sequence[str]) -> list[str]:
    """Return the names of the slips that explain every cell of the student's table."""
    length, start = len(answers), worktable.start(setup)

    def explains(rule: Rule, updates_only: bool = False) -> bool:
        table = worktable.averaged(setup, worktable.rows(replace(setup, rule=rule), length), (), updates_only)
        return all(
            _reads_as(answer, name, row.get(name, start.get(name, 0)))  # a held bias has no column
            for answer, row in zip(answers, table)
            for name in fields
            if name in answer.cells
        )

    found = list(dict.fromkeys(name for name, rule in slips.of(setup.rule) if explains(rule)))
    return [*found, "average"] if explains(setup.rule, updates_only=True) else found


def _key_fields(setup: Setup, present: Sequence[str]) -> list[str]:
    fields = [cell for column in worktable.columns(setup) for cell in column.cells]
    averages = worktable.averages(setup)
    has_averages = type(setup.rule) is Rule or set(averages) & set(present)
    return fields + averages if has_averages else fields


def mark(setup: Setup, filled: Filled, where: Callable[[int], Place], asked: Sequence[str] = ()) -> Marks:
    """Mark a student's table. ``asked`` names the cells of a step on the sheet, if the sheet is known."""
    answers, rows = filled.answers, len(setup.order)
    _check_steps(setup, answers, where)
    needed = len(tracing.train(setup).steps)
    tracing.train(replace(setup, epochs=-(-len(answers) // rows)))  # refuses a table past the limits
    key = worktable.averaged(setup, worktable.rows(setup, max(needed, len(answers))))
    _settle(answers, key)
    given = [answer.cells for answer in answers]
    due = worktable.averaged(setup, worktable.rows(setup, len(answers), given), given)
    whole = list(asked) or _key_fields(setup, filled.fields)
    fields = [name for name in whole if asked or name in filled.fields]
    made, skipped = _made_and_skipped(setup, answers, due)
    marks, wrong = Marks(absent=[name for name in whole if name not in fields]), []
    marks.total = sum(name in row for row in key[:needed] for name in whole)
    marks.cells = sum(name in row for row in key[:needed] for name in fields)
    # A table of zeros is right in many cells, by chance.
    last_earning = skipped[0] if len(skipped) > len(made) else needed
    for n, (answer, right) in enumerate(zip(answers[:needed], key)):
        place = answer.line, n // rows + 1, setup.order[n % rows] + 1
        for name in filter(right.__contains__, fields):
            cell = answer.cells.get(name)
            is_right = cell == right[name]
            follows = cell is not None and not is_right and _reads_as(answer, name, due[n][name])
            if (is_right and n > last_earning) or (follows and n >= last_earning):
                marks.unearned, follows = marks.unearned + 1, False
            elif is_right:
                marks.right += 1
            elif follows:
                marks.following += 1
            elif cell is not None:
                marks.mistaken += 1
            if not is_right:
                wrong.append(Wrong(*place, name, cell, right[name], follows, answer.typed.get(name)))
    mistaken = any(cell.given is not None for cell in wrong)
    # A student whose own last epoch made no update was right to stop.
    ends_clean = len(answers) % rows == 0 and max(made, default=-1) < len(answers) - rows
    if not (mistaken and ends_clean and setup.epochs is None):
        marks.missing_steps = max(0, needed - len(answers))
    return replace(marks, wrong=wrong, slips=_slips(setup, answers, fields) if mistaken else [])
