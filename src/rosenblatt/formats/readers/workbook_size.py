"""Refusing oversized workbooks. A sheet is loaded as a rectangle, so one far cell could fill the memory."""

import re
import zipfile
from typing import IO
from xml.etree.ElementTree import iterparse

from rosenblatt import limits
from rosenblatt.messages import Message, Refusal

_CELL_AT = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*[^/>]?(?<!/)>""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PIECE_BYTES = 2**22
_OVERLAP = 200


def _check_cells(name: str, rows: int, columns: int) -> None:
    limits.check(rows * columns, limits.WORKBOOK_CELLS, Message("many_sheet_cells", file=name))


def _check_xlsx_sheet(name: str, sheet: IO[bytes]) -> None:
    rows = 0
    columns = 0
    piece = b""
    while more := sheet.read(_PIECE_BYTES):
        piece = piece[-_OVERLAP:] + more
        found = _CELL_AT.findall(piece)
        rows = max(rows, *map(int, {row for _, row in found}), 0)
        for letters in {letters for letters, _ in found}:
            columns = max(columns, sum(26**n * (c - ord("A") + 1) for n, c in enumerate(letters[::-1])))
        _check_cells(name, rows, columns)


def _check_ods(name: str, content: IO[bytes]) -> None:
    """Check the size of each sheet of an ods file, in which rows and cells have a number of repeats."""
    row = columns = 0
    for _, element in iterparse(content):
        if element.tag == f"{_ODS}table-row":
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            column = last_filled = 0
            for cell in element:
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                    last_filled = column
            if last_filled:
                columns = max(columns, last_filled)
                _check_cells(name, row, columns)
            element.clear()
        elif element.tag == f"{_ODS}table":
            row = columns = 0


def check(name: str, file: IO[bytes]) -> None:
    """Refuse a workbook that is past the limits. The old xls format is too small to pass them."""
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
            if part == "content.xml" or ("worksheets/" in part and part.endswith(".xml")):
                check_part = _check_ods if part == "content.xml" else _check_xlsx_sheet
                with archive.open(part) as xml:
                    check_part(name, xml)
