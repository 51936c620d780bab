"""Reading JSON objects as rows, either one on each line or all in one array."""

import json
from collections.abc import Iterator
from itertools import chain

from rosenblatt import limits
from rosenblatt.formats.files import Input
from rosenblatt.formats.table import CHUNK_CELLS, Chunk, ListCell, Table, from_rows
from rosenblatt.messages import Message, Place, Refusal

Records = dict[int, dict[str, str]]  # each object's cells, by its line or its position in the array


class _Number(str):
    """A JSON number with a fraction, kept as the text that was written so that it is rounded only once."""


_decode = json.JSONDecoder(parse_float=_Number, parse_int=str, parse_constant=str).decode


def _flat(table: Table, line: int, record: dict, prefix: str = "") -> dict[str, str]:
    """Return an object's values as text. The fields of an inner object are named as in a.b."""
    cells = {}
    for field, value in record.items():
        name = prefix + field
        if isinstance(value, dict):
            cells.update(_flat(table, line, value, f"{name}."))
        elif isinstance(value, list):
            cells[name] = " ".join(map(str, value))
            if len(value) > 1:
                table.lists.setdefault(name, ListCell(line, list(map(str, value))))
        else:
            cells[name] = "" if value is None else str(value)
            if type(value) is _Number:
                table.typed_numbers.add(name)
    return cells


def _cells(table: Table, line: int, record: dict) -> dict[str, str]:
    cells = _flat(table, line, record)
    try:
        "".join([*cells, *cells.values()]).encode()
    except UnicodeEncodeError:
        raise Refusal("half_character", place=table.where(line)) from None
    return cells


def _on_lines(table: Table, first: int, block: str) -> Records:
    records = {}
    for line, text in enumerate(block.removeprefix("\ufeff").split("\n"), first):
        try:
            if text.strip():
                records[line] = _cells(table, line, _decode(text))
        except (json.JSONDecodeError, AttributeError, RecursionError):
            raise Refusal("bad_json", place=table.where(line)) from None
    return records


def _read(table: Table, blocks: Iterator[Records]) -> None:
    start = next(blocks, {})
    fields = dict.fromkeys(chain.from_iterable(start.values()))
    if not fields:
        raise Refusal("no_rows", file=table.name)
    table.decimal = "."
    table.set_names(list(fields))

    def chunks() -> Iterator[Chunk]:
        step = max(1, CHUNK_CELLS // len(fields))
        for records in chain([start], blocks):
            for line, record in records.items():
                for name in record.keys() - fields.keys():
                    table.notes.count("late_field", table.place, 1, table.at(line), name=name)
            lines = list(records)
            for part in (lines[at : at + step] for at in range(0, len(lines), step)):
                rows = [[records[line].get(name, "") for name in fields] for line in part]
                yield from_rows(table, rows, part)

    table.chunks = chunks()


def read_lines(table: Table, source: Input) -> None:
    text = source.text(table.options.encoding or source.encoding(table.notes))
    _read(table, (_on_lines(table, line, block) for line, block, _ in text))


def read_array(table: Table, source: Input) -> None:
    table.unit, encoding = "row", table.options.encoding or source.encoding(table.notes)
    text = source.whole_text(encoding, limits.JSON_BYTES, Message("large_json", file=table.name))
    try:
        records = {n: _cells(table, n, record) for n, record in enumerate(_decode(text), 1)}
    except json.JSONDecodeError as error:
        raise Refusal("bad_json_array", place=Place(table.name, line=error.lineno)) from None
    except (AttributeError, TypeError, RecursionError):
        raise Refusal("bad_json_array", place=table.place) from None
    _read(table, iter([records]))
