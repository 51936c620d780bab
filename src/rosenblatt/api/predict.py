"""``predict``: a file's rows with the model's answers."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from rosenblatt.api.persistence import predictor_from
from rosenblatt.display.reporter import Reporter, warn_of
from rosenblatt.formats.data import only_path, open_data, paths_of
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.output_rows import OutputColumn
from rosenblatt.model.predictions import Annotator
from rosenblatt.options.commands import AnswerOptions, PredictOptions
from rosenblatt.options.declaring import part_of, takes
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


@takes(PredictOptions)
def predict(options: PredictOptions) -> pa.Table | None:
    """Return the rows of ``data`` with the model's answers beside them, as ``rosenblatt predict`` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    pyarrow.Table or None
        The rows with ``prediction`` and the other added columns. None if ``output`` is a function.

    Examples
    --------
    >>> from rosenblatt import train
    >>> predict(train("iris").model, "iris")["prediction"][0].as_py()
    'setosa'
    """
    reporter = Reporter(options.lang, options.verbose, options.on_event)
    output = options.output
    path = None if callable(output) else output
    check_output(path, [options.model, *paths_of(options.data)])
    wanted = part_of(options, AnswerOptions)
    wanted.check()
    reporter.expect_compiling()
    model = predictor_from(options.model).with_encoder_at(options.vectors).with_cutoff(options.cutoff)
    model.task.note_decision(reporter.notes)
    if options.explain or options.against_only:
        _note_unit(model.task, reporter.notes)
    reading = Options.given_in(options, allow_missing=options.allow_missing, every_row=True)
    opened = open_data(only_path(options.data), model.layout.reading(reading), reporter.notes)
    for_workbook = path is not None and spreadsheet.is_workbook(path)
    annotator = Annotator(model.reading(opened), for_workbook, **vars(wanted))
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
    if not (options.verbose or options.on_event):
        warn_of(reporter.notes)
    return pa.concat_tables(pieces, promote_options="permissive") if pieces else None
