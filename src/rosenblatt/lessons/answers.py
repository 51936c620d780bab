"""Reading a student's filled-in table."""

import re
from calendar import month_abbr
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from rosenblatt import limits
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Table
from rosenblatt.lessons import worktable
from rosenblatt.lessons.examples import exact_cell, whole_table
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.tracing import Setup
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
_GIVEN_HEADINGS = re.compile(r"x\d*|y|t|pocket|포켓")
_YES = "update updated yes y true 1 o ○ ✓ 갱신 갱신함 갱신o 업데이트 예 네 함 있음 유 ㅇ"
_NO = (
    "keep kept no n false 0 x × - none noupdate nochange "
    "유지 아니오 아니요 안함 없음 갱신없음 갱신안함 갱신x 그대로 무 ㄴ"
)
_MEANS_UPDATE = {key(word): words is _YES for words in (_YES, _NO) for word in words.split()}
_SAME = {"same", '"', "〃", "-", "동일", "같음", "그대로"}
_SIGNS = {"+": Fraction(1), "-": Fraction(-1)}
_MONTHS = [name.lower() for name in month_abbr]


@dataclass
class Answer:
    """One row of the table. A cell that cannot be read keeps its text, and so is wrong."""

    line: int
    cells: worktable.Row
    places: dict[str, int]  # the decimals of a rounded cell
    readings: dict[str, list[Fraction]] = field(
        default_factory=dict
    )  # what a cell that became a date may mean
    typed: dict[str, str] = field(default_factory=dict)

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


def fields_under(names: list[str], setup: Setup) -> list[list[str]]:
    """Return the cells under each of these headings: none if it is unknown, and several for a vector."""
    headings, averages, held = _headings(setup), worktable.averages(setup), []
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
        name, number = found[2] or found[3], found[1] or found[4]
        pairs = [(_MONTHS.index(name), int(number))] if name in _MONTHS else []
    return [Fraction(*order) for pair in pairs if all(pair) for order in (pair, pair[::-1])]


def _is_ditto(word: str, names: list[str]) -> bool:
    if names == ["update"] and word in _MEANS_UPDATE or names == ["prediction"] and word in _SIGNS:
        return False
    return word in _SAME


def _fill(answer: Answer, name: str, text: str, mark: str, setup: Setup) -> None:
    answer.cells[name], answer.places[name] = text, len(text.partition(mark)[2])
    answer.typed[name] = text
    if name == "update":
        answer.cells[name] = _MEANS_UPDATE.get(key(text), text)
    elif name == "prediction" and isinstance(setup.rule, ManyClasses):
        answer.cells[name] = {key(str(label)): label for label in setup.rule.classes}.get(key(text), text)
    elif name == "prediction" and key(text) in _SIGNS and not setup.zero_one:
        answer.cells[name] = _SIGNS[key(text)]
    elif readings := _fractions_behind(text):
        answer.cells[name], answer.readings[name], answer.places[name] = readings[0], readings, 0
    else:
        try:
            answer.cells[name] = exact_cell(text, mark, name)
        except ValueError:
            answer.places[name] = 0


def _check_header(table: Table, held: list[list[str]], setup: Setup) -> None:
    fields = [name for group in held for name in group]
    if not any(map(is_answer, fields)):
        raise Refusal("nothing_to_mark", file=table.name, names=table.names)
    for name, group in zip(table.names, held):
        if re.fullmatch(r"w\d+", key(name)) and not group and setup.is_perceptron:
            raise Refusal("weight_beyond_data", file=table.name, name=name, features=len(setup.X[0]))
        if not group and not _GIVEN_HEADINGS.fullmatch(key(name)):
            table.notes.add("unknown_answers", table.place, name=name)
    if len(set(fields)) < len(fields):
        raise Refusal("answered_twice", file=table.name, field=next(f for f in fields if fields.count(f) > 1))


def read(table: Table, setup: Setup) -> Filled:
    held = fields_under(table.names, setup)
    _check_header(table, held, setup)
    columns, lines, styles = whole_table(table, 4 * limits.TRACE_CELLS)
    answers = [Answer(line, {}, {}) for line in lines]
    for group, texts, style in zip(held, columns, styles):
        mark = style.shown_mark or table.decimal or "." if len(group) == 1 else "."
        for n, (answer, text) in enumerate(zip(answers, texts) if group else ()):
            text = text.removeprefix("'")  # which keeps -1/2 from being a formula
            if n and _is_ditto(key(text), group):
                answer.repeat(answers[n - 1], group)
                if key(text) == "-":
                    answer.typed |= dict.fromkeys(group, text)
            elif text:
                parts = re.findall(r"[^\s,;()\[\]]+", text) if len(group) > 1 else [text]
                for name, part in zip(group, parts if len(parts) == len(group) else [text] * len(group)):
                    _fill(answer, name, part, mark, setup)
    while answers and not answers[-1].is_filled:
        answers.pop()
    if not answers:
        raise Refusal("no_answers", file=table.name)
    return Filled(answers, [name for group in held for name in group if is_answer(name)])
