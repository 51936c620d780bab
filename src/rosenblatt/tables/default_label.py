"""Choosing the column to predict when the user names none: the last, unless that holds only remarks."""

import re

from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import words_of
from rosenblatt.formats.table import Chunk
from rosenblatt.tables.cells import Cells, cleaned

_REMARKS = re.compile(r"\b(remark|note|comment|memo)s?$|(비고|메모|특이 ?사항|참고 ?사항|참고)$")
_MAX_FILLED_SHARE = 0.5
_MIN_REMARKS = 3  # under any other heading, it takes this many to tell them from the first few labels
_REMARK_WORDS = 3  # on average
_MIN_DISTINCT_SHARE = 0.8


def _holds_remarks(chunk: Chunk, position: int) -> bool:
    """Return whether a column is mostly empty, and is named for remarks or holds phrases that differ."""
    name = chunk.table.names[position]
    if chunk.table.declared.get(name) == "aside":
        return True
    alone = Chunk(chunk.table, [chunk.columns[position]], chunk.lines)
    cells = Cells(cleaned(alone), 0)
    if cells.filled_rows > _MAX_FILLED_SHARE * len(chunk):
        return False
    texts = [text for text in cells.tally() if text]
    if texts and all(map(numbers.is_number, texts)):
        return False
    if _REMARKS.search(words_of(name)):
        return True
    are_varied = len(texts) >= max(_MIN_REMARKS, _MIN_DISTINCT_SHARE * cells.filled_rows)
    return are_varied and sum(len(text.split()) for text in texts) >= _REMARK_WORDS * len(texts)


def default_label(chunk: Chunk) -> int:
    """Return the position of the column to predict if the user names none, given a table's first chunk.

    It is the last column that does not hold mere remarks. Remarks are skipped only while an input column
    remains.
    """
    position = len(chunk.table.names) - 1
    while position > 1 and _holds_remarks(chunk, position):
        position -= 1
    return position
