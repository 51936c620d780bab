"""One last look before training, for a misread of any origin. A suspicion is only a warning."""

import re
from collections import Counter

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.table import Table
from rosenblatt.messages import Place, Refusal
from rosenblatt.training.data.request import Request

_HEADER_WORDS = {
    "class",
    "label",
    "labels",
    "target",
    "y",
    "category",
    "outcome",
    "범주",
    "레이블",
    "라벨",
    "정답",
}
_TELLING_ROWS = 10
_FEW_CLASSES = 20
_NEARLY_ALL = 0.8
_HANDFUL = 20
_LINES_A_ROW = 20
_LABELLED_SHARE = 0.1


def _header_as_class(counts: Counter, column: str, first: str | None) -> str | None:
    """``first`` is the first row's label, if the table seems to have no header."""
    if len(counts) < 3 or counts.total() < _TELLING_ROWS:
        return None
    once = [text for text, count in counts.items() if count == 1]
    if len(once) > len(counts) / 2:
        return None
    words = [text for text in counts if not numbers.is_number(text)]
    for text in once:
        is_letter = len(text) == 1 and any(len(other) == 1 for other in words if other != text)
        if names.key(text) in (*_HEADER_WORDS, names.key(column)) and not is_letter:
            return text
        if text == first and words == [text]:
            return text
    return None


def _joined_label(counts: Counter) -> str | None:
    """Return a label such as "a;b", if several labels are made of other labels."""
    joined = [
        text
        for text in counts
        if len(parts := re.split(r" *[,;|] *", text)) > 1 and all(part in counts for part in parts)
    ]
    return joined[0] if len(joined) > 1 else None


def _look_like_amounts(counts: Counter) -> bool:
    """True for many different numbers, unless they count up from 0 or 1 and none of them is rare."""
    values = {numbers.value_of(text): count for text, count in counts.items() if numbers.is_number(text)}
    if len(values) <= _FEW_CLASSES or sum(values.values()) < _NEARLY_ALL * counts.total():
        return False
    are_numbered = all(n in values for n in range(1, len(values)))
    return not are_numbered or min(values.values()) <= 2


def check_amounts(amounts: Array, where: Place, request: Request) -> None:
    if amounts.min() == amounts.max():
        raise Refusal("one_amount", place=where, amount=float(amounts[0]))
    if len(request.tasks) > 1:
        request.notes.add("read_as_amount", where)


def check_labels(counts: Counter, classes: int, where: Place, first: str | None, notes: Notes) -> None:
    rows = counts.total()
    if classes == rows > _FEW_CLASSES and not all(map(numbers.is_number, counts)):
        raise Refusal("labels_like_ids", place=where, classes=classes, rows=rows)
    if _look_like_amounts(counts):
        notes.warn("looks_like_amount", where, classes=classes)
    elif (classes >= _NEARLY_ALL * rows and rows >= _TELLING_ROWS) or classes > max(_FEW_CLASSES, rows / 2):
        notes.warn("few_rows_a_class", where, "--label", classes=classes, rows=rows)
    if text := _header_as_class(counts, where.column or "", first):
        notes.warn("header_as_class", where, text=text)
    if text := _joined_label(counts):
        notes.warn("joined_labels", where, text=text)


def check_rows(table: Table, read: int, labelled: int) -> None:
    """Warn if few rows came from a long file, or if few of the ``read`` rows are ``labelled``."""
    if (
        read < _HANDFUL
        and table.lines > _LINES_A_ROW * max(read, _TELLING_ROWS)
        and table.options.quotes is None
    ):
        table.notes.warn("handful_of_rows", table.place, rows=read, lines=table.lines)
    if 0 < labelled < _LABELLED_SHARE * read:
        table.notes.warn("few_labels", table.place, "--label", labelled=labelled, rows=read)
