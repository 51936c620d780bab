"""Reading a student's filled-in table."""

import re
from calendar import month_abbr
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from rosenblatt import limits
from rosenblatt.course import exact
from rosenblatt.course.examples import exact_cell, whole_table
from rosenblatt.course.rules.many_classes import ManyClasses
from rosenblatt.course.rules.perceptron import Rule
from rosenblatt.course.rules.zero_one import ZeroOne
from rosenblatt.course.runs import network_table, worktable
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import Setup
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Table
from rosenblatt.messages import Refusal

_SPELLINGS = {
    "epoch": "epoch 에포크",
    "row": "row observation 행 관측",
    "score": "score s scores 점수 점수s w·x+b",
    "margin": "y·s ys y*s y×s margin 마진",
    "prediction": "prediction predicted output ŷ y^ yhat 예측 출력",
    "update": "update updated action update? update/keep updateorkeep 갱신 갱신여부 갱신/유지",
    "w": "w weights 가중치",
    "b": "b bias 편향 바이어스",
    "dw": "δw dw deltaw",
    "db": "δb db deltab",
    "alpha": "α alpha a 알파",
    "error": "error e err t-y y-s t−y y−s 오차",
}
_TOGETHER = "w,b (w,b) (w,b)after 갱신후(w,b)"
_AVERAGE = re.compile("^(average|avg|mean|평균)[._]?")
_GIVEN_HEADINGS = re.compile(r"x\d*|y|t\d*|pocket|포켓")
_YES = "update updated yes y true 1 o ○ ✓ 갱신 갱신함 갱신o 업데이트 예 네 함 있음 유 ㅇ"
_NO = (
    "keep kept no n false 0 x × - none noupdate nochange "
    "유지 아니오 아니요 안함 없음 갱신없음 갱신안함 갱신x 그대로 무 ㄴ"
)
_MEANS_UPDATE = {key(word): words is _YES for words in (_YES, _NO) for word in words.split()}
_SAME = {"same", '"', "〃", "-", "동일", "같음", "그대로"}
_SIGNS = {"+": Fraction(1), "-": Fraction(-1)}
# A table with this heading is upright: it has a line for each cell, and a column for each step.
_UPRIGHT = ("quantity", "항목")
# The first two headings of the tables that a printed sheet has for a network's step.
_PRINTED = [
    list(map(key, pair))
    for pair in (("unit", "sum s"), ("유닛", "가중합 s"), ("weight", "before"), ("가중치", "갱신 전"))
]
_WORKING = re.compile(r"^.*(?<![<>!])[=≈≒]\s*(?=\S)")  # before the result, as in σ(0.3) = 0.5744
# Plain-keyboard and Korean spellings within the name of a network's cell, and what each stands for.
_NETWORK_SPELLINGS = {
    "delta": "δ",
    "∂": "d",
    "손실": "loss",
    "갱신후": "new",
    "새": "new",
    "newloss": "lossafter",
}
_AVERAGE_PLACES = 2  # 13/3 may be given as 4.33
_COMPUTED_PLACES = 6  # a spreadsheet works out -18/7, and keeps the decimals
_TRUSTED_PLACES = 12
_MONTHS = [name.lower() for name in month_abbr]


@dataclass
class Answer:
    """The cells of one step. A cell that cannot be read keeps its text, and so is wrong."""

    line: int
    cells: worktable.Row
    places: dict[str, int]  # the decimals of a rounded cell
    readings: dict[str, list[Fraction]] = field(
        default_factory=dict
    )  # what a cell that became a date may mean
    typed: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)  # each cell's line, in an upright table
    skipped: bool = False  # True for a step that the table leaves out

    def line_of(self, name: str) -> int:
        return self.lines.get(name, self.line)

    def reads_as(self, name: str, value: object) -> bool:
        """True if the cell is this value, a spreadsheet's rounding of it, or the date that it became."""
        given = self.cells[name]
        places = self.places.get(name, 0)
        if given == value or value in self.readings.get(name, ()):
            return True
        if not isinstance(given, Fraction) or not isinstance(value, Fraction):
            return False
        enough = places >= (_AVERAGE_PLACES if name.startswith("average") else _COMPUTED_PLACES)
        return enough and abs(given - value) <= Fraction(1, 2 * 10 ** min(places, _TRUSTED_PLACES))

    def repeat(self, above: "Answer", names: list[str]) -> None:
        for part in ("cells", "places", "readings", "typed"):
            theirs = getattr(above, part)
            getattr(self, part).update({name: theirs[name] for name in names if name in theirs})

    @property
    def is_filled(self) -> bool:
        """True if the row has an answer. Dashes, or a remark such as "converged", are none."""
        typed = [name for name, text in self.typed.items() if is_answer(name) and key(text) != "-"]
        return not all(isinstance(self.cells[name], str) for name in typed)


class Filled(NamedTuple):
    answers: list[Answer]  # up to the last row that has an answer
    fields: list[str]  # the cells that the table has columns for


class _Series(NamedTuple):
    """What stands under one heading: a text for each step, and the decimal mark of each."""

    texts: list[str]
    marks: list[str]
    line: int | None  # in an upright table


class AnswerTable:
    """A student's file as headings and texts. It is read once, however many problems it is held against."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._names_column = next((j for j, name in enumerate(table.names) if key(name) in _UPRIGHT), None)
        self.is_upright = self._names_column is not None
        self.is_printed_layout = list(map(key, table.names[:2])) in _PRINTED

    @cached_property
    def _cells(self) -> tuple[list[list[str]], list[int], list[str]]:
        columns, lines, styles = whole_table(self.table, 4 * limits.TRACE_CELLS)
        if self._names_column:  # it goes first
            columns.insert(0, columns.pop(self._names_column))
            styles.insert(0, styles.pop(self._names_column))
        return columns, lines, [style.shown_mark or self.table.decimal or "." for style in styles]

    @property
    def headings(self) -> list[str]:
        return self._cells[0][0] if self.is_upright else self.table.names

    @property
    def step_lines(self) -> list[int]:
        """The line on which each step begins."""
        columns, lines, _ = self._cells
        return lines[:1] * (len(columns) - 1) if self.is_upright else lines

    def series(self) -> list[_Series]:
        """Return what stands under each of the headings."""
        columns, lines, marks = self._cells
        if self.is_upright:
            return [_Series(list(texts), marks[1:], line) for line, *texts in zip(lines, *columns[1:])]
        return [_Series(texts, [mark] * len(texts), None) for texts, mark in zip(columns, marks)]


def is_answer(name: str) -> bool:
    """True for a cell that the student works out, and false for one that says which step it is."""
    return name not in ("epoch", "row") and not name.startswith("x")


def _headings(setup: Setup) -> dict[str, list[str]]:
    """Map each heading that a student may write to the cells that stand under it."""
    headings = {}
    given = [worktable.Column("epoch"), worktable.Column("row"), worktable.Column("x", len(setup.X[0]))]
    for column in (*given, *worktable.columns(setup)):
        for word in _SPELLINGS.get(column.name, column.name).split():
            headings[word.rstrip("_")] = column.cells
            if column.size:
                headings |= {f"{word}{n}": [cell] for n, cell in enumerate(column.cells, 1)}
    if setup.zero_one:
        headings["y"] = ["prediction"]
    if "w" in headings and "b" in headings:
        headings |= dict.fromkeys(_TOGETHER.split(), headings["w"] + headings["b"])
    return headings


def _network_key(heading: str) -> str:
    """Reduce a heading to its letters and digits, so that "new w(x1->h1)" and "w_x1_h1" are alike."""
    name = key(heading)
    for spelling, meaning in _NETWORK_SPELLINGS.items():
        name = name.replace(spelling, meaning)
    return re.sub(r"[\W_]", "", name.removeprefix("new"))


def _network_fields(names: list[str], setup: NetworkSetup) -> list[list[str]]:
    cells = [*network_table.Names(setup).inputs[0], *worktable.cell_names(setup)]
    known = {word: [name] for name in ("epoch", "row") for word in _SPELLINGS[name].split()}
    known |= {_network_key(name): [name] for name in cells}
    if "loss" in known:
        known["l"] = ["loss"]
    if setup.is_neuron:
        known |= {"score": ["s"], "점수": ["s"], "output": ["o"], "출력": ["o"]}
    return [known.get(_network_key(name), []) for name in names]


def fields_under(names: list[str], setup: AnySetup) -> list[list[str]]:
    """Return the cells under each of these headings: none if it is unknown, and several for a vector."""
    if isinstance(setup, NetworkSetup):
        return _network_fields(names, setup)
    headings = _headings(setup)
    averages = worktable.averages(setup)
    held = []
    for heading in names:
        name, averaged = _AVERAGE.subn("", key(heading).replace("w_", "w"))
        cells = headings.get(name, [])
        if averaged:
            cells = [f"average {cell}" for cell in cells] if name else averages
            cells = [cell for cell in cells if cell in averages]
        held.append(cells)
    return held


def _fractions_behind(text: str) -> list[Fraction]:
    """Return the fractions that Excel may have made this date from: 4/3 is a day, and 4/35 a month."""
    pairs = []
    if found := re.fullmatch(r"\d\d(\d\d)-(\d\d)-(\d\d)([ T]00:00:00)?", text):
        year, month, day = map(int, found.groups()[:3])
        pairs = [(month, day), (month, year)] if day == 1 else [(month, day)]
    elif found := re.fullmatch(r"(\d\d?)월 ?(\d\d?)일", text):
        pairs = [(int(found[1]), int(found[2]))]
    elif found := re.fullmatch(r"(\d\d?)-([a-z]{3})|([a-z]{3})-(\d\d?)", text.lower()):
        name = found[2] or found[3]
        number = found[1] or found[4]
        pairs = [(_MONTHS.index(name), int(number))] if name in _MONTHS else []
    return [Fraction(*order) for pair in pairs if all(pair) for order in (pair, pair[::-1])]


def _is_ditto(word: str, names: list[str]) -> bool:
    if names == ["update"] and word in _MEANS_UPDATE or names == ["prediction"] and word in _SIGNS:
        return False
    return word in _SAME


def _result_in(text: str, size: int) -> str:
    """Return what follows the last = or ≈ of a cell, if that is as many numbers as the cell should hold."""
    result = _WORKING.sub("", text)
    return result if size == 1 or len(exact.items(result)) == size else text


def _fill(answer: Answer, name: str, text: str, mark: str, setup: AnySetup) -> None:
    answer.cells[name] = text
    answer.places[name] = len(text.partition(mark)[2])
    answer.typed[name] = text
    if name == "update":
        answer.cells[name] = _MEANS_UPDATE.get(key(text), text)
    elif name == "prediction" and isinstance(setup.rule, ManyClasses):
        answer.cells[name] = {key(str(label)): label for label in setup.rule.classes}.get(key(text), text)
    elif name == "prediction" and key(text) in _SIGNS and not isinstance(setup.rule, ZeroOne):
        answer.cells[name] = _SIGNS[key(text)]
    elif readings := _fractions_behind(text):
        answer.cells[name] = readings[0]
        answer.readings[name] = readings
        answer.places[name] = 0
    else:
        try:
            answer.cells[name] = exact_cell(text, mark, name)
        except ValueError:
            answer.places[name] = 0


def _check_headings(given: AnswerTable, held: list[list[str]], setup: AnySetup) -> None:
    table = given.table
    fields = [name for group in held for name in group]
    if given.is_printed_layout:
        raise Refusal("printed_layout", file=table.name)
    # The reader drops a header that comes again, which leaves the second table's inputs to show it.
    if given.is_upright and (fields.count("x1") > 1 or any(key(name) in _UPRIGHT for name in given.headings)):
        raise Refusal("stacked_tables", file=table.name)
    if not any(map(is_answer, fields)):
        wanted = worktable.cell_names(setup)
        raise Refusal("nothing_to_mark", file=table.name, wanted=wanted, names=given.headings)
    for name, group in zip(given.headings, held):
        if re.fullmatch(r"w\d+", key(name)) and not group and type(setup.rule) in (Rule, ZeroOne):
            raise Refusal("weight_beyond_data", file=table.name, name=name, features=len(setup.X[0]))
        if name and not group and not _GIVEN_HEADINGS.fullmatch(key(name)):
            table.notes.add("unknown_answers", table.place, name=name)
    if len(set(fields)) < len(fields):
        raise Refusal("answered_twice", file=table.name, field=next(f for f in fields if fields.count(f) > 1))


def read(given: AnswerTable, setup: AnySetup) -> Filled:
    held = fields_under(given.headings, setup)
    _check_headings(given, held, setup)
    answers = [Answer(line, {}, {}) for line in given.step_lines]
    for group, series in zip(held, given.series()):
        for n, (answer, text, mark) in enumerate(zip(answers, series.texts, series.marks) if group else ()):
            if series.line is not None:
                answer.lines |= dict.fromkeys(group, series.line)
            text = text.removeprefix("'")  # which keeps -1/2 from being a formula
            if group != ["update"]:  # in which "y·s = 0" would come to mean "no"
                text = _result_in(text, len(group))
            if n and _is_ditto(key(text), group):
                answer.repeat(answers[n - 1], group)
                if key(text) == "-":
                    answer.typed |= dict.fromkeys(group, text)
            elif text and len(group) == 1:
                _fill(answer, group[0], text, mark, setup)
            elif text:
                parts = exact.items(text)
                for name, part in zip(group, parts if len(parts) == len(group) else [text] * len(group)):
                    _fill(answer, name, part, ".", setup)
    while answers and not answers[-1].is_filled:
        answers.pop()
    if not answers:
        raise Refusal("no_answers", file=given.table.name)
    return Filled(answers, [name for group in held for name in group if is_answer(name)])
