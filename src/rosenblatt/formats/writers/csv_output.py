"""Writing rows as JSON Lines, or as CSV in which a cell that looks like a formula stays text."""

import json
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling.lists import lists_as_text
from rosenblatt.formats.table import as_text

# A spreadsheet would run a cell that starts like this.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_NEEDS_QUOTES = '[",\r\n]'
# Signed numbers and fractions start like formulas, but are safe.
_HARMLESS = r"^ *[+-]?([$€£₩]?[0-9.,' ]+([eE][+-]?[0-9]+)? ?[%€원]?|[0-9]+/[0-9]+)? *$"


def _cells(column: pa.Array) -> pa.Array:
    """Return a column as CSV cells: quoted where needed, and with ' before text that would be a formula."""
    column = lists_as_text(column)
    cells = as_text(column).fill_null("")
    if not pa.types.is_string(column.type):
        return cells
    needs_care = pc.match_substring_regex(cells, f"{_FORMULA}|{_NEEDS_QUOTES}")
    if not needs_care.true_count:
        return cells
    risky = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _HARMLESS))
    cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, _NEEDS_QUOTES), quoted, cells)


def from_columns(columns: Sequence[pa.Array]) -> str:
    """Return Arrow columns as CSV text without a header. Every line ends in a newline."""
    lines = pc.binary_join_element_wise(*map(_cells, columns), ",").to_pylist()
    return "\n".join([*lines, ""])


def from_rows(rows: Sequence[Sequence[str]]) -> str:
    """Return rows of text as CSV text. Every line ends in a newline."""
    if not rows:
        return ""
    return from_columns([pa.array(column, pa.string()) for column in zip(*rows)])


def with_header(chunks: Iterable[dict[str, pa.Array]]) -> Iterator[str]:
    """Yield the CSV text of each chunk of named columns, with a header line before the first."""
    for n, columns in enumerate(chunks):
        header = from_rows([list(columns)]) if n == 0 else ""
        yield header + from_columns(list(columns.values()))


def json_lines(chunks: Iterable[dict[str, pa.Array]]) -> Iterator[str]:
    """Yield the JSON Lines text of each chunk of named columns."""
    for columns in chunks:
        rows = zip(*(column.to_pylist() for column in columns.values()))
        lines = []
        for row in rows:
            record = {name: None if cell != cell else cell for name, cell in zip(columns, row)}  # NaN is null
            lines.append(json.dumps(record) + "\n")
        yield "".join(lines)
