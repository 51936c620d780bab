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
from rosenblatt.api.reporter import OnEvent, Reporter, warn_of
from rosenblatt.formats.data import only_path, open_data, paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.messages import Refusal
from rosenblatt.model.predictions import Annotator, OutputColumn

_UNWRITTEN = (".xls", ".ods", ".parquet", ".gz")


def _as_table(columns: dict[str, OutputColumn]) -> pa.Table:
    return pa.table({name: getattr(column, "cells", column) for name, column in columns.items()})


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
    top: int = 1,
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

    >>> from rosenblatt import train
    >>> predict(train("iris").model, "iris")["prediction"][0].as_py()
    'setosa'
    """
    reporter, path = Reporter(lang, verbose, on_event), None if callable(output) else output
    check_output(path, [model, *paths_of(data)])
    rule.check_count("--top", top)
    reporter.expect_compiling()
    found = predictor_from(model).with_encoder_at(vectors).with_cutoff(cutoff)
    found.task.note_decision(reporter.notes)
    reading = Options(**keywords.for_reading(options), allow_missing=allow_missing, every_row=True)
    opened = open_data(only_path(data), found.layout.reading(reading), reporter.notes)
    annotator = Annotator(
        found.reading(opened), explain, top, path is not None and spreadsheet.is_workbook(path)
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
