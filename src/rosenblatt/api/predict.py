"""``predict``: a file's rows with the model's answers."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt import rule
from rosenblatt.api.persistence import predictor_from
from rosenblatt.display.reporter import Reporter, warn_of
from rosenblatt.formats.data import only_path, open_data, paths_of
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.forecast import next_table
from rosenblatt.model.model import Model
from rosenblatt.model.output_rows import OutputColumn
from rosenblatt.model.predictions import WORDED_REASONS, Annotator
from rosenblatt.options.commands import AnswerOptions, PredictOptions
from rosenblatt.options.declaring import part_of, takes
from rosenblatt.reports.ranked_workbook import RankedWorkbook
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.task import Task

# These are read but not written. Any other ending but .xlsx gets CSV, which these would misname.
_UNWRITABLE_ENDINGS = (".xls", ".ods", ".parquet", ".gz")


def _as_table(columns: dict[str, OutputColumn]) -> pa.Table:
    """Return a piece of the output as an Arrow table, without the wrappers that are meant for a workbook."""
    return pa.table({name: getattr(column, "cells", column) for name, column in columns.items()})


def _with_typed_classes(table: pa.Table, model: Model) -> pa.Table:
    """Return a piece of the output with its predicted classes cast from text to their type in training.

    So a model trained on booleans or numbers predicts True or 7, and not "True" or "7". A column of true
    labels that were booleans gets its type back too.
    """
    if not isinstance(model.task, Classes) or model.labels.classes.dtype.kind not in "biuf":
        return table
    names = pa.array(model.labels.names)
    values = pa.array(model.labels.classes)
    label = model.layout.schema.header.label if model.layout.schema else None
    for position, (name, column) in enumerate(zip(table.column_names, table.columns)):
        is_prediction = re.fullmatch(r"prediction(_\d+)?", name)
        is_boolean_label = name == label and values.type == pa.bool_()
        if column.type != pa.string() or not (is_prediction or is_boolean_label):
            continue
        typed = values.take(pc.index_in(column, names))
        if typed.null_count == column.null_count:  # every cell names a class
            table = table.set_column(position, name, typed)
    return table


def _note_unit(task: Task, notes: Notes) -> None:
    """Add a note that says what the numbers in a row's reasons measure, such as a class's log-odds."""
    if task.takes_several:
        subject = Message("that_label")
    elif task.outputs > 1:
        subject = Message("predicted_class")
    else:
        subject = Message("quoted", name=task.output_names[0])
    unit = task.unit.name.replace("-", "_")
    notes.add(f"reasons_in_{unit}", subject=subject)


def check_output(path: str | os.PathLike | None, sources: list) -> None:
    """Refuse a path for predictions if its format cannot be written, or if it is one of the input files."""
    if path is not None and Path(path).suffix.lower() in _UNWRITABLE_ENDINGS:
        raise Refusal("predict_format", file=os.fspath(path))
    destinations.check_targets([path], sources)


def data_paths(data: object) -> list:
    """Return the paths of ``predict``'s input. A forecast with ``--ahead`` has no data, and gives []."""
    return [] if data is None else paths_of(data)


def _check_rows_asked(options: PredictOptions) -> None:
    """Refuse a call that gives neither data nor a number of periods ahead, or that gives both."""
    if (options.data is None) == (options.ahead is None):
        raise Refusal("data_or_ahead")
    if options.ahead is not None:
        rule.check_count("--ahead", options.ahead)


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
        For a frame, classes have the type that they had in training. For a file they are text.

    Examples
    --------
    >>> from rosenblatt import train
    >>> predict(train("iris").model, "iris")["prediction"][0].as_py()
    'setosa'
    """
    reporter = Reporter(options.lang, options.verbose, options.on_event)
    output = options.output
    path = None if callable(output) else output
    _check_rows_asked(options)
    check_output(path, [options.model, *data_paths(options.data)])
    wanted = part_of(options, AnswerOptions)
    wanted.check()
    reporter.expect_compiling()
    model = predictor_from(options.model).with_encoder_at(options.vectors).with_cutoff(options.cutoff)
    model = replace(model, task=model.task.with_coverage(options.coverage))
    model.task.note_decision(reporter.notes)
    if options.explain or options.against_only:
        _note_unit(model.task, reporter.notes)
    for_workbook = path is not None and spreadsheet.is_workbook(path)
    reading = Options.given_in(
        options, allow_missing=options.allow_missing, every_row=True, keep_formats=for_workbook
    )
    data = next_table(model, options.ahead) if options.ahead else only_path(options.data)
    opened = open_data(data, model.layout.reading(reading), reporter.notes)
    book = RankedWorkbook(model, wanted, reporter.say) if for_workbook else None
    in_words = book.in_words if book else None
    annotator = Annotator(model.reading(opened), for_workbook, in_words, **vars(wanted))
    pieces: list[pa.Table] = []
    receive = output if callable(output) else pieces.append

    def annotated_pieces() -> Iterator[dict[str, OutputColumn]]:
        """Yield each piece of the output, after handing it to ``receive`` as a table."""
        for columns in annotator.annotated(opened):
            worded = annotator.answer_names.intersection(WORDED_REASONS, columns)
            piece = _as_table(columns).drop_columns(list(worded))
            if not isinstance(data, str):
                piece = _with_typed_classes(piece, model)
            receive(piece)
            yield columns

    if path is None:
        for _ in annotated_pieces():
            pass
    elif book:
        sheet = book.pieces(annotated_pieces(), annotator.answer_names)
        spreadsheet.write_workbook(path, sheet, reporter.say("book_list"), lambda: book.guide(reporter.notes))
    else:
        spreadsheet.write(path, annotated_pieces())
    reporter.show_notes()
    if not (options.verbose or options.on_event):
        warn_of(reporter.notes)
    if not pieces:
        return None
    return pa.concat_tables(pieces, promote_options="permissive")
