"""How a sheet looks to its user: its cells' number formats, and its hidden rows.

The reader of the values gives neither, so they come from the XML of an xlsx or ods file.
"""

import io
import posixpath
import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse

import numpy as np

from rosenblatt.formats.readers.workbook_size import ODS, column_number, pieces_of
from rosenblatt.formats.spelling.number_formats import NumberFormat, format_showing

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_HIDDEN_XLSX_ROW = re.compile(rb"""<(?:\w+:)?row\s[^>]*hidden=["'][1t]""")
_HIDDEN_ODS_ROW = re.compile(rb"""visibility=["'](?:collapse|filter)""")
_FIRST_CUSTOM_FORMAT = 164  # lower numbers are Excel's own
_TEXT_FORMAT = 49
# The values were read already, so an oddity in the rest of the file costs only the look.
_ODDITIES = (LookupError, ValueError, OverflowError, ParseError)


class _RowLook(NamedTuple):
    """How one non-empty row of a sheet is displayed: whether it is hidden, and its number formats."""

    line: int  # from 1
    is_hidden: bool
    formats: dict[int, NumberFormat]  # of the numbers and dates that have one, by column from 0


def _xlsx_parts(archive: zipfile.ZipFile, sheet_name: str) -> tuple[str, str | None]:
    """Return the paths within an xlsx file of the named sheet, and of the styles if there are any."""
    paths = {}
    styles = None
    for link in fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        path = posixpath.normpath(posixpath.join("/xl", link.attrib["Target"])).lstrip("/")
        paths[link.get("Id")] = path
        if link.attrib["Type"].endswith("/styles"):
            styles = path
    for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        if sheet.get("name") == sheet_name:
            (link_id,) = (value for name, value in sheet.items() if name.endswith("}id"))
            return paths[link_id], styles
    raise KeyError(sheet_name)


def _formats_by_style(styles: Element) -> dict[str, NumberFormat]:
    """Return the number format of each style that has one, by the number that cells give for the style."""
    codes = {}
    for entry in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[int(entry.attrib["numFmtId"])] = entry.attrib["formatCode"]
    formats: dict[str, NumberFormat] = {}
    for position, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        number = int(style.get("numFmtId", 0))
        if number in codes and codes[number].lower() not in ("general", "@"):
            formats[str(position)] = codes[number]
        elif 0 < number < _FIRST_CUSTOM_FORMAT and number != _TEXT_FORMAT:
            formats[str(position)] = number
    return formats


def _xlsx_rows(xml: IO[bytes], by_style: dict[str, NumberFormat]) -> Iterator[_RowLook]:
    """Yield whether each non-empty row in an xlsx sheet's XML is hidden, and its cells' number formats.

    ``by_style`` has the number format of each style ID. A row or cell with no address follows the previous
    one.
    """
    line = 0
    for _, row in iterparse(xml):
        if not row.tag.endswith("}row"):
            continue
        line = int(row.get("r", line + 1))
        formats = {}
        column = -1
        for cell in row:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_number(letters.encode()) - 1 if letters else column + 1
            style = cell.get("s", "0")
            if len(cell) and cell.get("t", "n") in ("n", "d") and style in by_style:
                formats[column] = by_style[style]
        if any(map(len, row)):
            yield _RowLook(line, row.get("hidden") in ("1", "true"), formats)
        row.clear()


def _ods_formats(row: Element) -> dict[int, NumberFormat]:
    """Return the formats of the numbers in a row of an ods file, judged by the text that each shows."""
    formats: dict[int, NumberFormat] = {}
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{ODS}number-columns-repeated", 1))
        value = cell.get(f"{_OFFICE}value")
        text = "".join(cell.itertext())
        code = format_showing(text, float(value)) if value and text != value else None
        if code:
            formats.update(dict.fromkeys(range(column, column + repeats), code))
        column += repeats
    return formats


def _ods_rows(xml: IO[bytes], sheet_name: str) -> Iterator[_RowLook]:
    """Yield whether each non-empty row of a sheet is hidden, and its number formats, from ods XML."""
    is_wanted = False
    line = 1
    for event, element in iterparse(xml, ("start", "end")):
        if element.tag == f"{ODS}table" and event == "start":
            is_wanted = element.get(f"{ODS}name") == sheet_name
        if element.tag != f"{ODS}table-row" or event == "start":
            continue
        if is_wanted:
            repeats = int(element.get(f"{ODS}number-rows-repeated", 1))
            if any(map(len, element)):
                is_hidden = element.get(f"{ODS}visibility", "visible") != "visible"
                formats = _ods_formats(element)
                yield from (_RowLook(line + n, is_hidden, formats) for n in range(repeats))
            line += repeats
        element.clear()


def _row_looks(file: IO[bytes], sheet_name: str, only_if_hiding: bool = False) -> Iterator[_RowLook]:
    """Yield whether each non-empty row of a sheet is hidden, and its number formats. An xls file gives none.

    With ``only_if_hiding``, a quick search comes first, and a sheet that hides no row is not parsed.
    """
    with suppress(zipfile.BadZipFile, *_ODDITIES), zipfile.ZipFile(file) as archive:
        is_ods = "content.xml" in archive.namelist()
        part, styles = ("content.xml", None) if is_ods else _xlsx_parts(archive, sheet_name)
        if only_if_hiding:
            hidden_row = _HIDDEN_ODS_ROW if is_ods else _HIDDEN_XLSX_ROW
            with archive.open(part) as xml:
                if not any(map(hidden_row.search, pieces_of(xml))):
                    return
        with archive.open(part) as xml:
            if is_ods:
                yield from _ods_rows(xml, sheet_name)
            else:
                by_style = _formats_by_style(fromstring(archive.read(styles))) if styles else {}
                yield from _xlsx_rows(xml, by_style)


def hidden_rows(file: IO[bytes], sheet_name: str) -> list[int]:
    """Return the numbers of the sheet's rows that have values but are hidden, by hand or by a filter."""
    return [row.line for row in _row_looks(file, sheet_name, only_if_hiding=True) if row.is_hidden]


class CellFormats:
    """The number formats of a table's cells. The workbook is parsed for them when they are first asked for.

    ``columns`` gives the sheet's column, from 0, for each of the table's names.
    """

    def __init__(self, workbook: bytes, sheet_name: str, columns: dict[str, int]) -> None:
        self._workbook = workbook
        self._sheet_name = sheet_name
        self._columns = columns

    @cached_property
    def _by_column(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """For each column that has formats, the rows that have one, and those formats."""
        lines: dict[int, array] = defaultdict(lambda: array("q"))
        formats: dict[int, list[NumberFormat]] = defaultdict(list)
        for row in _row_looks(io.BytesIO(self._workbook), self._sheet_name):
            for column, number_format in row.formats.items():
                lines[column].append(row.line)
                formats[column].append(number_format)
        return {column: (np.array(lines[column]), np.array(formats[column], object)) for column in lines}

    def of(self, name: str, lines: np.ndarray) -> np.ndarray:
        """Return the format of a column's cell in each of the sheet's rows ``lines``, or None for none."""
        column = self._columns.get(name, -1)
        if column not in self._by_column:
            return np.full(len(lines), None)
        known_lines, formats = self._by_column[column]
        positions = np.searchsorted(known_lines, lines).clip(max=len(known_lines) - 1)
        return np.where(known_lines[positions] == lines, formats[positions], np.array(None))
