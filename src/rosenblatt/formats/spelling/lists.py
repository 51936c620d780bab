"""Cells that hold a list, such as ["billing", "urgent"]: writing them, and reading their items."""

import json
import re

import pyarrow as pa

EMPTY_LIST = "[]"
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
# Strings in brackets, as Python prints a list, a tuple or a set, and as NumPy prints an array.
_PRINTED = re.compile(rf"[\[({{]\s*(?:(?:{_QUOTED})[\s,]*)+[\])}}]")
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def list_cell(items: list[str]) -> str:
    """Return the cell for some items: "" for none, the item itself for one, and else a JSON list."""
    if len(items) > 1:
        return json.dumps(items, ensure_ascii=False)
    return "".join(items)


def items_in_brackets(cell: str) -> list[str] | None:
    """Return the items of a list in JSON's or Python's notation, or None if the cell is no such list."""
    if not cell.startswith(("[", "(", "{")):
        return None
    try:
        items = _decode(cell)
    except (ValueError, RecursionError):
        items = None
    if isinstance(items, list):
        return [str(item) for item in items if item is not None]
    if _PRINTED.fullmatch(cell):
        return [re.sub(r"""\\(["'\\])""", r"\1", quoted[1:-1]) for quoted in re.findall(_QUOTED, cell)]
    return None


def joined(items: list[str]) -> str:
    """Return items as a person would list them: with commas, or with semicolons if an item has a comma."""
    separator = "; " if any("," in item for item in items) else ", "
    return separator.join(items)


def lists_as_text(column: pa.Array) -> pa.Array:
    """Return a column of lists as text, with numbers to four decimals. Any other column stays as it is."""
    if not pa.types.is_list(column.type):
        return column
    item_format = ".4f" if pa.types.is_floating(column.type.value_type) else ""
    cells = [joined([format(item, item_format) for item in items]) for items in column.to_pylist()]
    return pa.array(cells, pa.string())
