"""Opening a user's data: a file, a folder, standard input, a built-in data set or a data frame."""

import glob
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers import builtin, delimited, documents, frames, parquet, records
from rosenblatt.formats.recognition import format_of
from rosenblatt.formats.table import Options, Table
from rosenblatt.messages import Refusal
from rosenblatt.rule import check_choice

if TYPE_CHECKING:
    from rosenblatt.formats.readers.libsvm import SparseFile

_WORKBOOKS = ("xlsx", "xls", "ods")
_READERS = {
    "parquet": parquet.read,
    "jsonl": records.read_lines,
    "json": records.read_array,
    "fasttext": documents.read_fasttext,
}
_FORMATS = ("csv", "tsv", *_WORKBOOKS, *_READERS, "libsvm")


def _expanded(path: str) -> list[str]:
    """Return the files that a wildcard matches, or else the path itself. Windows' shells do not do this."""
    if os.path.exists(path):
        return [path]
    return sorted(glob.glob(path)) or [path]


def paths_of(data: Any) -> list[Any]:
    """Return one path or several as a list of strings, with wildcards expanded.

    Any other data, such as a data frame, is returned as the only item of a list.
    """
    path_type = str | os.PathLike
    if isinstance(data, path_type):
        data = [data]
    are_paths = isinstance(data, list | tuple) and all(isinstance(item, path_type) for item in data)
    if not are_paths:
        return [data]
    if not data:
        raise Refusal("no_data")
    return [path for item in data for path in _expanded(os.fspath(item))]


def only_path(data: Any) -> Any:
    """Return the one path or data frame that ``data`` stands for. Refuse several paths."""
    first, *others = paths_of(data)
    if others:
        raise Refusal("several_files", names=[first, *others])
    return first


def check_exists(name: object) -> None:
    """Refuse a name that is not a file, a folder, a built-in data set or "-" for standard input."""
    if isinstance(name, str) and name not in ("-", *builtin.NAMES) and not os.path.exists(name):
        raise Refusal("no_such_file", file=name, names=builtin.NAMES)


def _closing(chunks: Iterator, source: Input) -> Iterator:
    """Yield the chunks that have rows, and then close the file. Training may read thousands of files."""
    yield from filter(len, chunks)
    source.close()


def _read_file(table: Table, source: Input, kind: str) -> "Table | SparseFile":
    """Start reading a file in the format ``kind``. Readers that are slow to import are imported here."""
    if kind == "libsvm":
        from rosenblatt.formats.readers.libsvm import SparseFile

        return SparseFile(source, table.options, table.notes)
    if kind in _WORKBOOKS:
        from rosenblatt.formats.readers import workbook

        workbook.read(table, source.seekable())
    elif kind == "csv":
        delimited.read(table, source, separator=None)
    elif kind == "tsv":
        delimited.read(table, source, separator="tab")
    else:
        _READERS[kind](table, source)
    return table


def open_data(name: object, options: Options, notes: Notes) -> "Table | SparseFile":
    """Open a file, folder, built-in data set or data frame, and return its table or LIBSVM file.

    The header is read at once. The rows are read as the caller iterates over the result's ``chunks``.
    """
    if not isinstance(name, str):
        return frames.from_frame(name, notes, options, "data")
    check_exists(name)
    table = Table(name, options, notes)
    if not os.path.isfile(name) and name in builtin.NAMES:
        builtin.read(table)
        return table
    if os.path.isdir(name):
        parts = parquet.parts_in(name)
        if parts:
            parquet.read_parts(table, parts)
        else:
            documents.read_folder(table)
        return table
    source = Input(name)
    table.name = source.name
    table.share_read = source.share_read
    kind = options.format or format_of(source)
    check_choice("--format", kind, _FORMATS)
    if options.sheet is not None and kind not in _WORKBOOKS:
        notes.add("no_workbook", table.place)
    data = _read_file(table, source, kind)
    data.chunks = _closing(data.chunks, source)
    return data
