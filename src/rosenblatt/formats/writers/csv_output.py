"""Writing rows as JSON Lines, or as CSV in which a cell that looks like a formula stays text."""

import json
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.table import as_text

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_NEEDS_QUOTES = '[",\r\n]'
_HARMLESS = r"^ *[+-]?([$€£₩]?[0-9.,' ]+([eE][+-]?[0-9]+)? ?[%€원]?|[0-9]+/[0-9]+)? *$"


def _cells(column: pa.Array) -> pa.Array:
    cells = as_text(column).fill_null("")
    is_text = pa.types.is_string(column.type)
    if not (is_text and pc.match_substring_regex(cells, f"{_FORMULA}|{_NEEDS_QUOTES}").true_count):
        return cells
    risky = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _HARMLESS))
    cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, _NEEDS_QUOTES), wrapped, cells)


def from_columns(columns: Sequence[pa.Array]) -> str:
    return "\n".join([*pc.binary_join_element_wise(*map(_cells, columns), ",").to_pylist(), ""])


def from_rows(rows: Sequence[Sequence[str]]) -> str:
    return from_columns([pa.array(column, pa.string()) for column in zip(*rows)]) if rows else ""


def with_header(chunks: Iterable[dict[str, pa.Array]]) -> Iterator[str]:
    for n, columns in enumerate(chunks):
        header = from_rows([list(columns)]) if n == 0 else ""
        yield header + from_columns(list(columns.values()))


def json_lines(chunks: Iterable[dict[str, pa.Array]]) -> Iterator[str]:
    for columns in chunks:
        rows = zip(*(column.to_pylist() for column in columns.values()))
        records = ({name: None if cell != cell else cell for name, cell in zip(columns, row)} for row in rows)
        yield "".join(json.dumps(record) + "\n" for record in records)
