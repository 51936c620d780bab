"""Rows as text: JSON Lines, and CSV in which a cell that looks like a formula stays text."""

import json
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.table import as_text

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_HARMLESS = r"^ *[+-]?([$€£₩]?[0-9.,' ]+([eE][+-]?[0-9]+)? ?[%€원]?|[0-9]+/[0-9]+)? *$"


def _cells(column: pa.Array) -> pa.Array:
    cells = as_text(column).fill_null("")
    if (
        not pa.types.is_string(column.type)
        or not pc.match_substring_regex(cells, _FORMULA + '|[",\r\n]').true_count
    ):
        return cells
    risky = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _HARMLESS))
    cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, '[",\r\n]'), wrapped, cells)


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
