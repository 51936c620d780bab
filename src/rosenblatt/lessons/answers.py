"""Reading a student's filled-in table."""

import re
from dataclasses import dataclass
from typing import Any

from rosenblatt import limits
from rosenblatt.formats.names import key
from rosenblatt.formats.table import Table
from rosenblatt.lessons.examples import exact_cell, whole_table
from rosenblatt.messages import Refusal

_HEADINGS = {
    "epoch": "epoch 에포크",
    "row": "row observation 행 관측",
    "score": "score s scores 점수 점수s w·x+b",
    "margin": "y·s ys y*s y×s margin 마진",
    "prediction": "prediction predicted ŷ y^ yhat 예측",
    "update": "update updated action update? update/keep updateorkeep 갱신 갱신여부 갱신/유지",
    "w": "w weights 가중치",
    "b": "b bias 편향 바이어스",
    "w,b": "w,b (w,b) (w,b)after 갱신후(w,b)",
}
_YES = {"update", "updated", "yes", "y", "true", "1", "o", "갱신", "예", "함"}
_NO = {"keep", "kept", "no", "n", "false", "0", "x", "-", "유지", "아니오", "아니요", "안함"}
_SAME = {"same", '"', "〃", "동일", "같음", "그대로"}


@dataclass
class Answer:
    """One row of the table. A cell that cannot be read keeps its text, and so is wrong."""

    line: int
    cells: dict[str, Any]
    places: dict[str, int]  # the decimals of a rounded cell


def vector_fields(width: int, prefix: str = "") -> list[str]:
    return [prefix + name for name in (*(f"w{j}" for j in range(1, width + 1)), "b")]


def _fields(heading: str, width: int) -> list[str]:
    """The cells that a column holds: none if it is not one to mark, and several for (w, b)."""
    name, averaged = re.subn("^(average|avg|mean|평균)[._]?", "", key(heading).replace("w_", "w"))
    prefix = "average " * averaged
    name = next(
        (field for field, words in _HEADINGS.items() if name in words.split()), name.replace("가중치", "w")
    )
    every = vector_fields(width, prefix)
    if name in ("w", "w,b") or (averaged and not name):
        return every[:-1] if name == "w" else every
    return [prefix + name] if prefix + name in (*every, *_HEADINGS) else []


def _value(field: str, text: str, mark: str) -> Any:
    if field == "update":
        return True if key(text) in _YES else False if key(text) in _NO else text
    try:
        return exact_cell(text, mark, field)
    except ValueError:
        return text


def read(table: Table, width: int) -> list[Answer]:
    """The rows up to the last that has an answer."""
    held = [_fields(name, width) for name in table.names]
    fields = [field for group in held for field in group]
    if not set(fields) - {"epoch", "row"}:
        raise Refusal("nothing_to_mark", file=table.name, names=table.names)
    for name, group in zip(table.names, held):
        if re.fullmatch(r"w\d+", key(name)) and not group:
            raise Refusal("weight_beyond_data", file=table.name, name=name, features=width)
    if len(set(fields)) < len(fields):
        raise Refusal("answered_twice", file=table.name, field=next(f for f in fields if fields.count(f) > 1))
    columns, lines, styles = whole_table(table, 4 * limits.TRACE_CELLS)
    answers = [Answer(line, {}, {}) for line in lines]
    for group, texts, style in zip(held, columns, styles):
        mark = style.shown_mark or table.decimal or "." if len(group) == 1 else "."
        for n, (answer, text) in enumerate(zip(answers, texts) if group else ()):
            text = text.removeprefix("'")  # which keeps -1/2 from being a formula
            if key(text) in _SAME and n:
                answer.cells |= {
                    field: answers[n - 1].cells[field] for field in group if field in answers[n - 1].cells
                }
            elif text:
                parts = re.findall(r"[^\s,;()\[\]]+", text) if len(group) > 1 else [text]
                for field, part in zip(group, parts if len(parts) == len(group) else [text] * len(group)):
                    answer.cells[field] = _value(field, part, mark)
                    answer.places[field] = len(part.partition(mark)[2])
    while answers and not answers[-1].cells.keys() - {"epoch", "row"}:
        answers.pop()
    if not answers:
        raise Refusal("no_answers", file=table.name)
    marked = {field for answer in answers for field in answer.cells}
    for name, group in zip(table.names, held):
        if not (marked & set(group) or re.fullmatch(r"x\d*|y|pocket|포켓", key(name))):
            table.notes.add("empty_answers" if group else "unknown_answers", table.place, name=name)
    return answers
