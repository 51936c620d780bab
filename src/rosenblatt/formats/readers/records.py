"""Reading JSON objects as rows, either one on each line or all in one array."""

import json
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa

from rosenblatt import limits
from rosenblatt.formats.files import Input
from rosenblatt.formats.spelling.lists import list_cell
from rosenblatt.formats.table import CHUNK_CELLS, Chunk, ListCell, Table, from_rows
from rosenblatt.messages import Message, Place, Refusal

Records = dict[int, dict[str, str]]  # each object's cells, by its line or its position in the array


class _FloatText(str):
    """A JSON number with a fraction, kept as the text that was written so that it is rounded only once."""


class _JoinedList(str):
    """A JSON list as one text, with spaces between its items, which is how an input column reads it.

    ``items`` keeps the list itself, in case the column holds each row's several labels.
    """

    items: list[str]


def _joined(values: list) -> _JoinedList:
    items = list(map(str, values))
    joined = _JoinedList(" ".join(items))
    joined.items = items
    return joined


_decode = json.JSONDecoder(parse_float=_FloatText, parse_int=str, parse_constant=str).decode


def _flattened(table: Table, line: int, record: dict, prefix: str = "") -> dict[str, str]:
    """Return a JSON object as a dict of text cells. The field b of an inner object a is named "a.b".

    The table records which columns held lists or floats, since the text no longer shows that.
    """
    cells = {}
    for field, value in record.items():
        name = prefix + field
        if isinstance(value, dict):
            cells.update(_flattened(table, line, value, f"{name}."))
        elif isinstance(value, list):
            cells[name] = _joined(value)
            if len(value) > 1:
                table.lists.setdefault(name, ListCell(line, list(map(str, value))))
        else:
            cells[name] = "" if value is None else str(value)
            if type(value) is _FloatText:
                table.typed_numbers.add(name)
    return cells


def _cells(table: Table, line: int, record: dict) -> dict[str, str]:
    """Return a JSON object as a dict of text cells. Refuse an escape that is half of a surrogate pair."""
    cells = _flattened(table, line, record)
    try:
        "".join([*cells, *cells.values()]).encode()
    except UnicodeEncodeError:
        raise Refusal("half_character", place=table.where(line)) from None
    return cells


def _parse_lines(table: Table, first: int, block: str) -> Records:
    """Return the objects in a block of JSON Lines, by line. ``first`` is the number of its first line."""
    records = {}
    for line, text in enumerate(block.removeprefix("\ufeff").split("\n"), first):
        try:
            if text.strip():
                records[line] = _cells(table, line, _decode(text))
        except (json.JSONDecodeError, AttributeError, RecursionError):
            raise Refusal("bad_json", place=table.where(line)) from None
    return records


def _chunk(table: Table, rows: list[list[str]], lines: list[int]) -> Chunk:
    """Return rows of cells as a chunk, which also has the items of any lists among them."""
    chunk = from_rows(table, rows, lines)
    for position, name in enumerate(table.names):
        if name in table.lists:
            cells = (row[position] for row in rows)
            texts = [list_cell(cell.items) if isinstance(cell, _JoinedList) else cell for cell in cells]
            chunk.lists[position] = pa.array(texts, pa.string())
    return chunk


def _read(table: Table, blocks: Iterator[Records]) -> None:
    """Fill in ``table`` from blocks of JSON objects. The fields in the first block become the columns."""
    first_block = next(blocks, {})
    fields = dict.fromkeys(chain.from_iterable(first_block.values()))
    if not fields:
        raise Refusal("no_rows", file=table.name)
    table.decimal = "."
    table.set_names(list(fields))

    def chunks() -> Iterator[Chunk]:
        chunk_rows = max(1, CHUNK_CELLS // len(fields))
        for records in chain([first_block], blocks):
            for line, record in records.items():
                for name in record.keys() - fields.keys():
                    table.notes.count("late_field", table.place, 1, table.at(line), name=name)
            lines = list(records)
            for start in range(0, len(lines), chunk_rows):
                chunk_lines = lines[start : start + chunk_rows]
                rows = [[records[line].get(name, "") for name in fields] for line in chunk_lines]
                yield _chunk(table, rows, chunk_lines)

    table.chunks = chunks()


def read_lines(table: Table, source: Input) -> None:
    """Fill in ``table`` from JSON Lines, which has one object on each line."""
    blocks = source.text(table.options.encoding or source.encoding(table.notes))
    _read(table, (_parse_lines(table, line, block) for line, block, _ in blocks))


def read_array(table: Table, source: Input) -> None:
    """Fill in ``table`` from a JSON array of objects, which is read into memory whole."""
    table.unit = "row"
    encoding = table.options.encoding or source.encoding(table.notes)
    text = source.whole_text(encoding, limits.JSON_BYTES, Message("large_json", file=table.name))
    try:
        records = {n: _cells(table, n, record) for n, record in enumerate(_decode(text), 1)}
    except json.JSONDecodeError as error:
        raise Refusal("bad_json_array", place=Place(table.name, line=error.lineno)) from None
    except (AttributeError, TypeError, RecursionError):
        raise Refusal("bad_json_array", place=table.place) from None
    _read(table, iter([records]))
