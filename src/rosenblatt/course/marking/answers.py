"""Reading the cells of a student's filled-in table as numbers, labels and yes or no."""

import math
import re
from calendar import month_abbr
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.examples import exact_cell
from rosenblatt.course.marking.answer_files import TRANSPOSED_HEADINGS, AnswerTable, HeadedTexts
from rosenblatt.course.marking.headings import cells_under, is_worked_out
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.rules.zero_one import ZeroOneRule
from rosenblatt.course.runs import worktable
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.runs.worktable import AnySetup, StepCells
from rosenblatt.formats.spelling.names import key
from rosenblatt.messages import Refusal

_UNMARKED_HEADINGS = re.compile(r"x\d*|y|t\d*|pocket|포켓")  # that ``trace`` prints, and that need no note
_UPDATE_WORDS = "update updated yes y true 1 o ○ ✓ 갱신 갱신함 갱신o 업데이트 예 네 함 있음 유 ㅇ"
_KEEP_WORDS = (
    "keep kept no n false 0 x × - none noupdate nochange "
    "유지 아니오 아니요 안함 없음 갱신없음 갱신안함 갱신x 그대로 무 ㄴ"
)
_MEANS_UPDATE = {
    **{key(word): True for word in _UPDATE_WORDS.split()},
    **{key(word): False for word in _KEEP_WORDS.split()},
}
_DITTO_WORDS = {"same", '"', "〃", "-", "동일", "같음", "그대로"}
_SIGNS = {"+": Fraction(1), "-": Fraction(-1)}
_WORKING = re.compile(r"^.*(?<![<>!])[=≈≒]\s*(?=\S)")  # before the result, as in σ(0.3) = 0.5744
# The fewest decimals with which a rounded number passes for an exact one.
_AVERAGE_DECIMALS = 2  # an average of 13/3 may be given as 4.33, and so may a boundary's slope
_COMPUTED_DECIMALS = 6  # a spreadsheet works out -18/7, and keeps the decimals
_TRUSTED_DECIMALS = 12  # beyond these, a spreadsheet's digits are floating-point noise
_MONTHS = [name.lower() for name in month_abbr]  # January is at position 1


def _is_fine_rounding(name: str, written: Fraction, decimals: int, value: Fraction) -> bool:
    """Return whether a student's ``written`` number is a precise enough rounding of the exact ``value``.

    It must be correctly rounded to its ``decimals``, and have enough of them. The cell's ``name`` decides how
    many: few for an average or a boundary, and more for any other cell.
    """
    needed = _AVERAGE_DECIMALS if name.startswith(("average", "boundary")) else _COMPUTED_DECIMALS
    half_unit = Fraction(1, 2 * 10 ** min(decimals, _TRUSTED_DECIMALS))
    return decimals >= needed and abs(written - value) <= half_unit


def fine_roundings(name: str, value: Fraction) -> list[Fraction]:
    """Return the numbers accepted for ``value`` in the named cell: itself, and its precise roundings."""
    passing = {value}
    for decimals in range(_TRUSTED_DECIMALS + 1):
        for rounding in (math.floor, math.ceil):
            rounded = Fraction(rounding(value * 10**decimals), 10**decimals)
            if _is_fine_rounding(name, rounded, decimals, value):
                passing.add(rounded)
    return sorted(passing)


@dataclass
class StepAnswer:
    """What a student wrote for one step. Each dictionary is keyed by the cells' names, such as "w1"."""

    line: int  # in the file
    cells: StepCells  # a blank cell is absent. One that cannot be read keeps its text, and so is wrong
    decimals: dict[str, int] = field(default_factory=dict)  # how many each cell was written with
    # For a fraction that a spreadsheet has turned into a date, the fractions that it may have been.
    date_readings: dict[str, list[Fraction]] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict)  # each cell's text
    lines: dict[str, int] = field(default_factory=dict)  # each cell's line, in a transposed table
    skipped: bool = False  # True for a step that the table leaves out

    def line_of(self, name: str) -> int:
        """Return the number of the line in the file on which the named cell stands."""
        return self.lines.get(name, self.line)

    def reads_as(self, name: str, value: object) -> bool:
        """Return whether the student's entry in the named cell is accepted as ``value``.

        It may be equal to it, a precise enough rounding of it, or the date into which a spreadsheet turned
        the typed fraction, as 3/4 becomes 4 March.
        """
        cell = self.cells[name]
        if cell == value or value in self.date_readings.get(name, ()):
            return True
        if not isinstance(cell, Fraction) or not isinstance(value, Fraction):
            return False
        return _is_fine_rounding(name, cell, self.decimals.get(name, 0), value)

    def copy_cells(self, previous: "StepAnswer", names: list[str]) -> None:
        """Copy the named cells from the previous step, for a student who wrote "same" or a ditto mark."""
        for name in names:
            if name not in previous.cells:
                continue
            self.cells[name] = previous.cells[name]
            self.decimals[name] = previous.decimals[name]
            self.typed[name] = previous.typed[name]
            if name in previous.date_readings:
                self.date_readings[name] = previous.date_readings[name]

    @property
    def is_filled(self) -> bool:
        """True if the step has a readable answer. Dashes, or a remark such as "converged", are not one."""
        answered = [name for name, text in self.typed.items() if is_worked_out(name) and key(text) != "-"]
        return any(not isinstance(self.cells[name], str) for name in answered)


class FilledTable(NamedTuple):
    """A student's table with its cells read."""

    answers: list[StepAnswer]  # up to the last step that has an answer
    cell_names: list[str]  # of the worked-out cells that the table has columns for


def _date_numbers(text: str) -> list[tuple[int, int]]:
    """Return the (month, day) or (month, year) pairs that a spreadsheet's date may have been typed as."""
    iso = re.fullmatch(r"\d\d(\d\d)-(\d\d)-(\d\d)(?:[ T]00:00:00)?", text)
    if iso:
        year, month, day = map(int, iso.groups())
        if day == 1:  # 4/35 becomes the first of April 1935
            return [(month, day), (month, year)]
        return [(month, day)]
    korean = re.fullmatch(r"(\d\d?)월 ?(\d\d?)일", text)
    if korean:
        return [(int(korean[1]), int(korean[2]))]
    english = re.fullmatch(r"(\d\d?)-([a-z]{3})|([a-z]{3})-(\d\d?)", text.lower())  # 3-Apr or Apr-35
    if english:
        month_name = english[2] or english[3]
        number = english[1] or english[4]
        if month_name in _MONTHS:
            return [(_MONTHS.index(month_name), int(number))]
    return []


def _fractions_behind_date(text: str) -> list[Fraction]:
    """Return the fractions that Excel may have turned into this date, such as 4/3 and 3/4 for "3-Apr"."""
    fractions = []
    for month, number in _date_numbers(text):
        if month and number:
            fractions += [Fraction(month, number), Fraction(number, month)]
    return fractions


def _is_ditto(word: str, names: list[str]) -> bool:
    """Return whether a word in a student's table means "the same as in the step before".

    ``names`` says what the word's column holds, since "-" has a meaning of its own in two of the columns.
    """
    if names == ["update"] and word in _MEANS_UPDATE:
        return False  # there, "-" means "keep"
    if names == ["prediction"] and word in _SIGNS:
        return False  # and there, the negative class
    return word in _DITTO_WORDS


def _without_working(text: str, number_count: int) -> str:
    """Return a cell's result without the arithmetic before it, such as "0.57" for "σ(0.3) = 0.57".

    The result is what follows the last = or ≈. For a vector, the whole text is kept unless that result has
    ``number_count`` numbers.
    """
    result = _WORKING.sub("", text)
    if number_count == 1 or len(exact.split_items(result)) == number_count:
        return result
    return text


def _read_cell(answer: StepAnswer, name: str, text: str, decimal_mark: str, setup: AnySetup) -> None:
    """Read one cell's text, and store its value in ``answer`` under ``name``. Unreadable text stays text."""
    answer.typed[name] = text
    answer.decimals[name] = len(text.partition(decimal_mark)[2])
    if name == "update":
        answer.cells[name] = _MEANS_UPDATE.get(key(text), text)
        return
    if name == "prediction" and isinstance(setup.rule, ManyClassesRule):
        labels = {key(str(label)): label for label in setup.rule.classes}
        answer.cells[name] = labels.get(key(text), text)
        return
    if name == "prediction" and key(text) in _SIGNS and not isinstance(setup.rule, ZeroOneRule):
        answer.cells[name] = _SIGNS[key(text)]
        return
    date_readings = _fractions_behind_date(text)
    if date_readings:
        answer.cells[name] = date_readings[0]
        answer.date_readings[name] = date_readings
        answer.decimals[name] = 0
        return
    try:
        answer.cells[name] = exact_cell(text, decimal_mark, name)
    except ValueError:
        answer.cells[name] = text
        answer.decimals[name] = 0


def _read_vector(answer: StepAnswer, names: list[str], text: str, setup: AnySetup) -> None:
    """Read a vector that stands in one cell, such as "(1, 2)", into the named cells of ``answer``."""
    parts = exact.split_items(text)
    if len(parts) != len(names):
        parts = [text] * len(names)
    for name, part in zip(names, parts):
        _read_cell(answer, name, part, ".", setup)


def _read_column(answers: list[StepAnswer], names: list[str], column: HeadedTexts, setup: AnySetup) -> None:
    """Read the texts under one heading into each step's answer. ``names`` are the heading's cells."""
    for n, (answer, text, decimal_mark) in enumerate(zip(answers, column.texts, column.decimal_marks)):
        if column.line is not None:
            answer.lines.update(dict.fromkeys(names, column.line))
        text = text.removeprefix("'")  # which keeps a spreadsheet from taking -1/2 for a formula
        if names != ["update"]:  # in which "y·s = 0" would come to mean "no"
            text = _without_working(text, len(names))
        if not text:
            continue
        if n > 0 and _is_ditto(key(text), names):
            answer.copy_cells(answers[n - 1], names)
            if key(text) == "-":  # a line of dashes may only close the table, so remember that it was one
                answer.typed.update(dict.fromkeys(names, text))
        elif len(names) == 1:
            _read_cell(answer, names[0], text, decimal_mark, setup)
        else:
            _read_vector(answer, names, text, setup)


def read_typed(texts: dict[str, str], setup: AnySetup) -> StepAnswer:
    """Read what a student typed for one step on a sheet's page. ``texts`` are keyed by the cells' names."""
    answer = StepAnswer(line=0, cells={})
    for name, text in texts.items():
        result = _without_working(text, 1).strip()
        decimal_mark = "," if "," in result else "."  # a box holds one number, so a comma separates none
        if result:
            _read_cell(answer, name, result, decimal_mark, setup)
    return answer


def _check_headings(table: AnswerTable, names_by_heading: list[list[str]], setup: AnySetup) -> None:
    """Refuse a student's table whose layout cannot be marked, and note each heading that is not recognised.

    ``names_by_heading`` holds the names of the cells under each of the table's headings.
    """
    file = table.table.name
    all_names = [name for names in names_by_heading for name in names]
    if table.is_printed_layout:
        raise Refusal("printed_layout", file=file)
    if table.is_transposed:
        has_second_header = any(key(heading) in TRANSPOSED_HEADINGS for heading in table.headings)
        # The reader drops a header that comes again exactly, which leaves the second x1 to show it.
        if has_second_header or all_names.count("x1") > 1:
            raise Refusal("stacked_tables", file=file)
    if not any(map(is_worked_out, all_names)):
        raise Refusal("nothing_to_mark", file=file, wanted=worktable.cell_names(setup), names=table.headings)
    is_perceptron = isinstance(setup, NeuronSetup) and setup.is_perceptron
    for heading, names in zip(table.headings, names_by_heading):
        if names or not heading:
            continue
        if is_perceptron and re.fullmatch(r"w\d+", key(heading)):
            raise Refusal("weight_beyond_data", file=file, name=heading, features=len(setup.X[0]))
        if not _UNMARKED_HEADINGS.fullmatch(key(heading)):
            table.table.notes.add("unknown_answers", table.table.place, name=heading)
    if len(set(all_names)) < len(all_names):
        repeated = next(name for name in all_names if all_names.count(name) > 1)
        raise Refusal("answered_twice", file=file, field=repeated)


def read_answers(table: AnswerTable, setup: AnySetup) -> FilledTable:
    """Read a student's table as the steps of the run that ``setup`` describes. Refuse an empty table."""
    names_by_heading = cells_under(table.headings, setup)
    _check_headings(table, names_by_heading, setup)
    answers = [StepAnswer(line, {}) for line in table.step_lines]
    for names, column in zip(names_by_heading, table.texts_by_heading()):
        if names:
            _read_column(answers, names, column, setup)
    while answers and not answers[-1].is_filled:
        answers.pop()
    if not answers:
        raise Refusal("no_answers", file=table.table.name)
    return FilledTable(answers, [name for names in names_by_heading for name in names if is_worked_out(name)])
