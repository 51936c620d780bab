"""Opening DATA: a file of any format that we read, a folder, standard input, a built-in name or a frame."""

import glob
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers import builtin, delimited, documents, frames, records
from rosenblatt.formats.recognition import format_of
from rosenblatt.formats.table import Options, Table
from rosenblatt.messages import Refusal
from rosenblatt.rule import check_choice

if TYPE_CHECKING:
    from rosenblatt.formats.readers.libsvm import SparseFile

_WORKBOOKS = ("xlsx", "xls", "ods")
_FORMATS = ("csv", "tsv", *_WORKBOOKS, "parquet", "jsonl", "json", "fasttext", "libsvm")


def expanded(path: str) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    return [path] if os.path.exists(path) else sorted(glob.glob(path)) or [path]


def paths_of(data: Any) -> list[Any]:
    """DATA as a list of names, or of one frame."""
    named = str | os.PathLike
    if isinstance(data, named):
        data = [data]
    if not (isinstance(data, list | tuple) and all(isinstance(item, named) for item in data)):
        return [data]
    if not data:
        raise Refusal("no_data")
    return [path for item in data for path in expanded(os.fspath(item))]


def only_path(data: Any) -> Any:
    first, *others = paths_of(data)
    if others:
        raise Refusal("several_files", names=[first, *others])
    return first


def check_exists(name: Any) -> None:
    if isinstance(name, str) and name not in ("-", *builtin.NAMES) and not os.path.exists(name):
        raise Refusal("no_such_file", file=name, names=builtin.NAMES)


def _closing(chunks: Iterator, source: Input) -> Iterator:
    """Training may keep a file's rows, but of thousands of files it cannot keep each open."""
    yield from filter(len, chunks)
    source.close()


def _read_folder(table: Table) -> None:
    from rosenblatt.formats.readers import parquet

    if parts := parquet.parts_in(table.name):
        parquet.read_parts(table, parts)
    else:
        documents.read_folder(table)


def _read_table(table: Table, source: Input, kind: str) -> None:
    if kind in _WORKBOOKS:
        from rosenblatt.formats.readers import workbook

        workbook.read(table, source.seekable())
    elif kind == "parquet":
        from rosenblatt.formats.readers import parquet

        parquet.read(table, source)
    elif kind == "jsonl":
        records.read_lines(table, source)
    elif kind == "json":
        records.read_array(table, source)
    elif kind == "fasttext":
        documents.read_fasttext(table, source)
    else:
        delimited.read(table, source, "tab" if kind == "tsv" else None)


def open_data(name: Any, options: Options, notes: Notes) -> "Table | SparseFile":
    if not isinstance(name, str):
        return frames.from_frame(name, notes, options, "data")
    check_exists(name)
    table = Table(name, options, notes)
    if not os.path.isfile(name) and name in builtin.NAMES:
        builtin.read(table)
        return table
    if os.path.isdir(name):
        _read_folder(table)
        return table
    source = Input(name)
    table.name, table.share_read = source.name, source.share_read
    kind = options.format or format_of(source)
    check_choice("--format", kind, _FORMATS)
    if options.sheet is not None and kind not in _WORKBOOKS:
        notes.add("no_workbook", table.place)
    data: Any = table
    if kind == "libsvm":
        from rosenblatt.formats.readers.libsvm import SparseFile

        data = SparseFile(source, options, notes)
    else:
        _read_table(table, source, kind)
    data.chunks = _closing(data.chunks, source)
    return data
