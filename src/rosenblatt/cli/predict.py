"""``rosenblatt predict``."""

from json import dumps
from typing import Annotated, Any

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option


@flags.reads_data
def predict(
    model: flags.ModelPath,
    data: flags.Data,
    options: Any,
    target: Annotated[
        Text, option("-o", "--output", value="FILE", help="Write here, ready for Excel.")
    ] = None,
    cutoff: flags.Cutoff = None,
    explain: Annotated[bool, option("--explain", help="Add each row's strongest contributions.")] = False,
    json: Annotated[bool, option("--json", help="Write JSON Lines, not CSV.")] = False,
) -> None:
    """Add prediction, score and probability to each row, as CSV.

    With two classes, score and probability are the positive class's; with more, the predicted class's.

    \b
    Example:
      rosenblatt predict churn.model new.xlsx -o predictions.csv --explain
    """
    from rosenblatt.cli import models
    from rosenblatt.formats import csv_output
    from rosenblatt.formats.notes import Notes
    from rosenblatt.tables.predictions import annotated

    if target and target.lower().endswith((".xlsx", ".xls", ".parquet", ".gz")):
        raise ValueError(f"predict writes CSV, which Excel opens. Name the output .csv, not {target}.")
    output.check_targets([target], [model, data])
    notes = Notes()
    trained, opened = models.open_with_data(model, data, options, notes)
    with output.stream(target, for_excel=not json) as write:
        for n, columns in enumerate(annotated(trained, opened, cutoff, explain)):
            if json:
                rows = zip(*(column.to_pylist() for column in columns.values()))
                write(
                    "".join(
                        dumps({k: None if v != v else v for k, v in zip(columns, row)}) + "\n" for row in rows
                    )
                )
            else:
                write(
                    csv_output.from_rows([list(columns)] * (n == 0))
                    + csv_output.from_columns(list(columns.values()))
                )
    output.tell_notes(notes)
    if target:
        output.tell(f"Wrote {target}.")
