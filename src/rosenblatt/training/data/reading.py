"""Reading training files, or a frame that holds its labels, as examples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from time import monotonic
from typing import Any

from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.data import open_data
from rosenblatt.formats.table import Options, Table
from rosenblatt.messages import Message, Progress, Refusal
from rosenblatt.model.layout import Opened
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.header import Header
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.sparse_examples import SparseExamples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.data.targets import FileTargets


def _chunks(files: Iterator[Opened], count: int, kind: type, progress: Progress) -> Iterator[Any]:
    rows = 0
    started = monotonic()
    with progress(Message("reading"), count) as show:
        for n, data in enumerate(files):
            if type(data) is not kind:
                raise Refusal("mixed_formats", file=data.name)
            for chunk in data.chunks:
                rows += len(chunk)
                rate = rows / max(monotonic() - started, 1e-3)
                show(n + data.share_read(), Message("rows_read", rows=rows, rate=rate))
                yield chunk


def _header(table: Table, request: Request) -> Header:
    label = request.target.label
    if request.base:
        position = request.base.schema.header.label_position(table, label, request.base.schema.names)
    else:
        position = len(table.names) - 1 if label is None else table.column(label)
    if label is None:
        table.notes.add("default_label", table.place, "--label", name=table.names[position])
    return Header.of(table, table.names[position])


def read_examples(paths: Sequence[object], options: Options, request: Request) -> Examples:
    """Read all rows once.

    The result's ``request`` is a copy that suits the file: its base has the layout that reads the file, and
    the columns of weights and groups are among those that it ignores.
    """
    label = request.target.label
    if request.base:
        options = request.base.layout.reading(options)
    elif isinstance(label, str) and not label.isdecimal():
        options = replace(options, expected=[label])
    first = open_data(paths[0], options, request.notes)
    name = first.name if len(paths) == 1 else f"{first.name}, ..."
    if request.base:
        request = replace(request, base=request.base.reading(first))
    elif isinstance(first, Table):
        options = replace(options, expected=first.names if first.named else ())
    files = chain([first], (open_data(path, options, request.notes) for path in paths[1:]))
    chunks = _chunks(files, len(paths), type(first), request.progress)
    if not isinstance(first, Table):
        return SparseExamples(name, options, chunks, request)
    header = _header(first, request)
    targets = FileTargets(name, first, header, request)
    if unused := [name for name in (targets.weight, targets.group) if name and not request.base]:
        ignored = [first.names[n] for n in first.columns_named(request.settings.roles.ignore)]
        settings = replace(request.settings, ignore=tuple(dict.fromkeys(ignored + unused)))
        request = replace(request, settings=settings)
    return TableExamples(name, first, header, mapped_ahead(cleaned, chunks, 1), targets, request)
