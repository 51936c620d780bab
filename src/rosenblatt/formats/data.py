"""Opening DATA: a file of any format that we read, standard input, a built-in name or a frame."""

import os
import re
from typing import TYPE_CHECKING, Any

from rosenblatt.formats import builtin, delimited, typed
from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options, Table
from rosenblatt.messages import Refusal
from rosenblatt.rule import check_choice

if TYPE_CHECKING:
    from rosenblatt.formats.libsvm import SparseFile

_FORMATS = ("csv", "tsv", "xlsx", "parquet", "jsonl", "libsvm")
_LATER_OBJECT = re.compile(rb'.*\n\{"[^\t\n]*\}\r?\n')  # the reader then names the stray line above it
_SPARSE_LINE = re.compile(rb"[^\s;|]+(\s+[^\s:,;]+:[^\s:;]*)*\s*")


def _format(source: Input) -> str:
    head = source.head
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal("old_excel", file=source.name)
    if head.startswith((b"PK\3\4", b"PAR1")):
        return "xlsx" if head.startswith(b"PK") else "parquet"
    if head[8:25] == b'{"__metadata__":{':
        raise Refusal("model_as_data", file=source.name)
    head = head[: 2**17].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # whatever the encoding
    if re.match(rb'\s*(\[\s*)?\{\s*["}]', head) or _LATER_OBJECT.match(head):
        return "jsonl"
    lines = [line for line in (line.split(b"#")[0].strip() for line in head.splitlines()[:100]) if line]
    paired = [line for line in lines if re.match(rb"([^\s,;]+(,\d+)*\s+)?(qid|-?\d+):\S", line)]
    whole = [line for line in lines if _SPARSE_LINE.fullmatch(line)]
    fitting = (
        len(whole) >= len(lines) * 0.8
        or 2 * len(paired) >= len(lines) > 0
        and not re.search(rb"[,;|]|:\d+\s+[^:]+$", lines[0])
    )
    return "libsvm" if paired and fitting else "csv"


def paths_of(data: Any) -> list[Any]:
    """DATA as a list of names, or of one frame."""
    several = isinstance(data, list | tuple) and all(isinstance(item, str | os.PathLike) for item in data)
    items = data if several else [data]
    if not items:
        raise Refusal("no_data")
    return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]


def check_exists(name: Any) -> None:
    if isinstance(name, str) and name not in ("-", *builtin.NAMES) and not os.path.exists(name):
        raise Refusal("no_such_file", file=name, names=builtin.NAMES)


def open_data(name: Any, options: Options, notes: Notes) -> "Table | SparseFile":
    """``name`` may also be a frame."""
    if not isinstance(name, str):
        return typed.from_frame(name, notes, options, "data")
    check_exists(name)
    table = Table(name, options, notes)
    if not os.path.isfile(name) and name in builtin.NAMES:
        builtin.read(table)
        return table
    source = Input(name)
    table.name, table.share_read = source.name, source.share_read
    kind = options.format or _format(source)
    check_choice("--format", kind, _FORMATS)
    if options.sheet is not None and kind != "xlsx":
        notes.add("no_workbook", table.place)
    if kind == "libsvm":
        from rosenblatt.formats.libsvm import SparseFile

        return SparseFile(source, options, notes)
    if kind == "xlsx":
        from rosenblatt.formats import workbook

        workbook.read(table, source.seekable())
    elif kind == "parquet":
        typed.read_parquet(table, source)
    elif kind == "jsonl":
        typed.read_json_lines(table, source)
    else:
        delimited.read(table, source, "tab" if kind == "tsv" else None)
    table.chunks = (chunk for chunk in table.chunks if len(chunk))
    return table
