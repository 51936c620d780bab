"""Refusing oversized workbooks. A sheet is loaded as a rectangle, so one far cell could fill the memory."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from rosenblatt import limits
from rosenblatt.messages import Message, Refusal

# A cell with a value in xlsx, such as <c r="B12">. The groups are its column's letters and its row.
_CELL_AT = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*[^/>]?(?<!/)>""")
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PIECE_BYTES = 2**22
_OVERLAP = 200  # bytes that are searched twice, so that no tag is lost between two pieces


def _check_cells(name: str, rows: int, columns: int) -> None:
    """Refuse the workbook ``name`` if a sheet of this height and width has too many cells."""
    limits.check(rows * columns, limits.WORKBOOK_CELLS, Message("many_sheet_cells", file=name))


def column_number(letters: bytes) -> int:
    """Return the number of a spreadsheet's column: 1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def pieces_of(xml: IO[bytes]) -> Iterator[bytes]:
    """Yield a file in pieces that overlap, so that each tag is whole in one of them."""
    piece = b""
    while more := xml.read(_PIECE_BYTES):
        piece = piece[-_OVERLAP:] + more
        yield piece


def _check_xlsx_sheet(name: str, sheet: IO[bytes]) -> None:
    """Refuse the xlsx file ``name`` if the addresses in one sheet's XML span too many cells."""
    rows = 0
    columns = 0
    for piece in pieces_of(sheet):
        addresses = _CELL_AT.findall(piece)
        for digits in {digits for _, digits in addresses}:
            rows = max(rows, int(digits))
        for letters in {letters for letters, _ in addresses}:
            columns = max(columns, column_number(letters))
        _check_cells(name, rows, columns)


def _last_filled_column(row: Element) -> int:
    """Return the number of the last cell with a value in a row of an ods file, or 0 if there is none."""
    column = 0
    last_filled = 0
    for cell in row:
        column += int(cell.get(f"{ODS}number-columns-repeated", 1))
        if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
            last_filled = column
    return last_filled


def _check_ods(name: str, content: IO[bytes]) -> None:
    """Refuse an ods file if a sheet in its XML spans too many cells, counting repeated rows and cells."""
    rows = 0
    columns = 0
    for _, element in iterparse(content):
        if element.tag == f"{ODS}table-row":
            rows += int(element.get(f"{ODS}number-rows-repeated", 1))
            last_filled = _last_filled_column(element)
            if last_filled:
                columns = max(columns, last_filled)
                _check_cells(name, rows, columns)
            element.clear()
        elif element.tag == f"{ODS}table":  # the end of a sheet
            rows = 0
            columns = 0


def check(name: str, file: IO[bytes]) -> None:
    """Refuse an xlsx or ods workbook that is too large to load. The old xls format cannot be so large."""
    if file.read(2) != b"PK":
        return
    with zipfile.ZipFile(file) as archive:
        parts = archive.namelist()
        is_xlsx = any(part.startswith("xl/") and part.endswith("workbook.xml") for part in parts)
        if not (is_xlsx or "content.xml" in parts):
            raise Refusal("zip_no_workbook", file=name)
        unpacked = sum(part.file_size for part in archive.infolist())
        limits.check(unpacked, limits.WORKBOOK_BYTES, Message("many_bytes", file=name))
        for part in parts:
            if part == "content.xml":
                with archive.open(part) as xml:
                    _check_ods(name, xml)
            elif "worksheets/" in part and part.endswith(".xml"):
                with archive.open(part) as xml:
                    _check_xlsx_sheet(name, xml)
