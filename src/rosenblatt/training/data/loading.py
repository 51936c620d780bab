"""The one way from training files, or a frame, to a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from time import monotonic
from typing import Any

from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.data import open_data
from rosenblatt.formats.table import Options, Table
from rosenblatt.messages import Message, Progress, Refusal
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.header import Header
from rosenblatt.training.data.dataset import Dataset, Loading
from rosenblatt.training.data.sparse_dataset import SparseDataset
from rosenblatt.training.data.table_dataset import TableDataset
from rosenblatt.training.data.targets import Columns


def _chunks(files: Iterator[Any], count: int, kind: Any, progress: Progress) -> Iterator[Any]:
    rows, started = 0, monotonic()
    with progress(Message("reading"), count) as show:
        for n, data in enumerate(files):
            if type(data) is not kind:
                raise Refusal("mixed_formats", file=data.name)
            for chunk in data.chunks:
                rows += len(chunk)
                rate = rows / max(monotonic() - started, 1e-3)
                show(n + data.share_read(), Message("rows_read", rows=rows, rate=rate))
                yield chunk


def _header(table: Table, loading: Loading) -> Header:
    if loading.base:
        schema = loading.base.layout.schema
        position = schema.header.label_position(table, loading.label, schema.names)
    else:
        position = len(table.names) - 1 if loading.label is None else table.column(loading.label)
    if loading.label is None:
        table.notes.add("default_label", table.place, "--label", name=table.names[position])
    return Header.of(table, table.names[position])


def load(paths: Sequence[Any], options: Options, loading: Loading) -> Dataset:
    notes, label = loading.notes, loading.label
    if loading.base:
        options = loading.base.layout.reading(options)
    elif isinstance(label, str) and not label.isdecimal():
        options = replace(options, expected=[label])
    first = open_data(paths[0], options, notes)
    name = first.name if len(paths) == 1 else f"{first.name}, ..."
    if loading.base:
        loading = replace(loading, base=loading.base.reading(first))
    elif isinstance(first, Table):
        options = replace(options, expected=first.names if first.named else ())
    files = chain([first], (open_data(path, options, notes) for path in paths[1:]))
    chunks = _chunks(files, len(paths), type(first), loading.progress)
    if not isinstance(first, Table):
        return SparseDataset(name, options, chunks, loading)
    header = _header(first, loading)
    targets = Columns(name, first, header, loading)
    if unused := [name for name in (targets.weight, targets.group) if name and not loading.base]:
        settings = loading.settings
        ignored = [first.names[n] for n in first.columns_named(settings.roles.ignore)]
        loading = replace(loading, settings=replace(settings, ignore=tuple(dict.fromkeys(ignored + unused))))
    return TableDataset(name, first, header, mapped_ahead(cleaned, chunks, 1), targets, loading)
