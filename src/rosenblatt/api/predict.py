"""``predict``: a file's rows with the model's answers."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Unpack

import pyarrow as pa

from rosenblatt import rule
from rosenblatt.api import keywords
from rosenblatt.api.persistence import predictor_from
from rosenblatt.display.reporter import OnEvent, Reporter, warn_of
from rosenblatt.formats.data import only_path, open_data, paths_of
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.output_rows import OutputColumn
from rosenblatt.model.predictions import Annotator
from rosenblatt.tasks.task import Task

_UNWRITTEN = (".xls", ".ods", ".parquet", ".gz")


def _as_table(columns: dict[str, OutputColumn]) -> pa.Table:
    return pa.table({name: getattr(column, "cells", column) for name, column in columns.items()})


def _note_unit(task: Task, notes: Notes) -> None:
    subject = Message("predicted_class") if task.outputs > 1 else Message("quoted", name=task.output_names[0])
    notes.add(f"reasons_in_{task.unit.name.replace('-', '_')}", subject=subject)


def check_output(path: str | os.PathLike | None, sources: list) -> None:
    """Refuse a path to which predictions cannot be written."""
    if path is not None and Path(path).suffix.lower() in _UNWRITTEN:
        raise Refusal("predict_format", file=os.fspath(path))
    destinations.check_targets([path], sources)


@keywords.spelled_out
def predict(
    model: object,
    data: object,
    *,
    output: str | os.PathLike | Callable[[pa.Table], object] | None = None,
    cutoff: float | None = None,
    explain: bool = False,
    against_only: bool = False,
    top: int = 1,
    all_probabilities: bool = False,
    sort: bool = False,
    limit: int | None = None,
    keep: keywords.Columns = (),
    allow_missing: bool = False,
    vectors: str | os.PathLike | None = None,
    lang: str | None = None,
    verbose: bool = False,
    on_event: OnEvent | None = None,
    **options: Unpack[keywords.Reading],
) -> pa.Table | None:
    """Return the rows of ``data`` with the model's answers beside them, as ``rosenblatt predict`` does.

    ``output`` may name a .csv or .xlsx file to write them to as well. For a file too large for memory,
    ``output`` may be a function: it then receives the table in pieces, and nothing is returned.

    ``sort``, ``limit`` and ``keep`` make a short ranked list, which docs/decisions.md describes.

    >>> from rosenblatt import train
    >>> predict(train("iris").model, "iris")["prediction"][0].as_py()
    'setosa'
    """
    reporter = Reporter(lang, verbose, on_event)
    path = None if callable(output) else output
    check_output(path, [model, *paths_of(data)])
    rule.check_count("--top", top)
    rule.check_count("--limit", 1 if limit is None else limit)
    if all_probabilities and top > 1:  # probability_2 might be the second likeliest, or the class 2
        raise Refusal("not_together", flag="--all-probabilities", other="--top")
    reporter.expect_compiling()
    found = predictor_from(model).with_encoder_at(vectors).with_cutoff(cutoff)
    found.task.note_decision(reporter.notes)
    if explain or against_only:
        _note_unit(found.task, reporter.notes)
    reading = Options(**keywords.for_reading(options), allow_missing=allow_missing, every_row=True)
    opened = open_data(only_path(data), found.layout.reading(reading), reporter.notes)
    annotator = Annotator(
        found.reading(opened),
        explain=explain,
        against_only=against_only,
        top=top,
        all_probabilities=all_probabilities,
        sort=sort,
        limit=limit,
        keep=[keep] if isinstance(keep, str | int) else list(keep or ()),
        for_workbook=path is not None and spreadsheet.is_workbook(path),
    )
    pieces: list[pa.Table] = []

    def passing() -> Iterator[dict[str, OutputColumn]]:
        for columns in annotator.annotated(opened):
            (output if callable(output) else pieces.append)(_as_table(columns))
            yield columns

    if path is None:
        deque(passing(), maxlen=0)
    else:
        spreadsheet.write(path, passing())
    reporter.show_notes()
    if not (verbose or on_event):
        warn_of(reporter.notes)
    return pa.concat_tables(pieces, promote_options="permissive") if pieces else None
