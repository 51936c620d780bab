"""The first step of training: reading files, or a frame that holds its labels, as ``Examples``."""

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
from rosenblatt.options.groups import Columns
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.default_label import default_label
from rosenblatt.tables.header import Header
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.sparse_examples import SparseExamples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.data.targets import FileTargets


def _chunks_of(
    files: Iterator[Opened], file_count: int, file_type: type, progress: Progress
) -> Iterator[Any]:
    """Yield the chunks of all files while showing progress. A file that is no ``file_type`` is refused."""
    rows = 0
    started = monotonic()
    with progress(Message("reading"), file_count) as show:
        for files_done, file in enumerate(files):
            if type(file) is not file_type:
                raise Refusal("mixed_formats", file=file.name)
            for chunk in file.chunks:
                rows += len(chunk)
                rate = rows / max(monotonic() - started, 1e-3)
                show(files_done + file.share_read(), Message("rows_read", rows=rows, rate=rate))
                yield chunk


def _default_label(table: Table) -> int:
    """Return the position of the label when the user names none, judged by the first chunk, and note it."""
    notes = table.notes
    last = len(table.names) - 1
    notes.add("default_label", table.place, "--label", name=table.names[last])  # before any note on a row
    first_chunk = next(table.chunks, None)
    if first_chunk is None:
        return last
    table.chunks = chain([first_chunk], table.chunks)
    position = default_label(first_chunk)
    if position != last:
        notes.withdraw("default_label")
        notes.add("default_label", table.place, "--label", name=table.names[position])
    return position


def _header_with_label(table: Table, request: Request) -> Header:
    """Return the table's header. Its label is the column asked for, or the base model's, or the default."""
    label = request.target.label
    if request.base:
        schema = request.base.schema
        positions = schema.header.label_positions(table, label, schema.names)
    elif label is None:
        positions = [_default_label(table)]
    else:
        positions = table.distinct_columns(label)
    names = [table.names[position] for position in positions]
    if len(names) > 1:
        return replace(Header.of(table, names[0]), indicators=names)
    if label is None and request.base:
        table.notes.add("default_label", table.place, "--label", name=names[0])
    return Header.of(table, names[0])


def _ignoring_weight_and_group(request: Request, table: Table, targets: FileTargets) -> Request:
    """Return the request with the columns of weights and of groups ignored, so that they are no features."""
    special = [name for name in (targets.weight, targets.group) if name]
    if not special or request.base:
        return request
    ignored = [table.names[n] for n in table.columns_named(request.settings.roles.ignore)]
    without_repeats = tuple(dict.fromkeys(ignored + special))
    return replace(request, settings=replace(request.settings, ignore=without_repeats))


def _names_in(label: Columns | None) -> list[str]:
    """Return the names that ``--label`` gives, by which a file's header can be found. It omits numbers."""
    given = [label] if isinstance(label, str | int | None) else label
    return [name for name in given if isinstance(name, str) and not name.replace(",", "").isdecimal()]


def read_examples(paths: Sequence[object], options: Options, request: Request) -> Examples:
    """Read all rows of the training files, which must be all tables or all LIBSVM files.

    The result's ``request`` is a copy that suits the files: its base model has the layout that reads them,
    and it ignores the columns of weights and groups.
    """
    label_names = _names_in(request.target.label)
    if request.base:
        options = request.base.layout.reading(options)
    elif label_names:
        options = replace(options, expected=label_names)
    first = open_data(paths[0], options, request.notes)
    name = first.name if len(paths) == 1 else f"{first.name}, ..."
    if request.base:
        request = replace(request, base=request.base.reading(first))
    elif isinstance(first, Table):
        first_names = first.names if first.named else ()
        options = replace(options, expected=first_names)  # of the later files
    later_files = (open_data(path, options, request.notes) for path in paths[1:])
    chunks = _chunks_of(chain([first], later_files), len(paths), type(first), request.progress)
    if not isinstance(first, Table):
        return SparseExamples(name, options, chunks, request)
    header = _header_with_label(first, request)
    targets = FileTargets(name, first, header, request)
    request = _ignoring_weight_and_group(request, first, targets)
    return TableExamples(name, first, header, mapped_ahead(cleaned, chunks, 1), targets, request)
