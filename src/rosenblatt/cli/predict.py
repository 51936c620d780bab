"""``rosenblatt predict``."""

from typing import Annotated, Any

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option
from rosenblatt.messages import Refusal


@flags.reads_data
def predict(
    model: flags.ModelPath,
    data: flags.Data,
    options: Any,
    target: Annotated[
        Text, option("-o", "--output", value="FILE", help="Write here: .xlsx, or CSV for Excel.")
    ] = None,
    cutoff: flags.Cutoff = None,
    explain: Annotated[bool, option("--explain", help="Add each row's strongest contributions.")] = False,
    top: Annotated[int, option(value="K", min=1, help="Of many classes, give the K likeliest.")] = 1,
    allow_missing: flags.AllowMissing = False,
    lang: flags.Lang = None,
    json: Annotated[bool, option("--json", help="Write JSON Lines, not CSV.")] = False,
) -> None:
    """Add prediction, score and probability to each row.

    With two classes, score and probability are the positive class's; with more, the predicted class's.

    \b
    Example:
      rosenblatt predict churn.model new.xlsx -o predictions.xlsx --explain
    """
    from rosenblatt.api.evaluate import predictions
    from rosenblatt.api.result import Reporter
    from rosenblatt.formats.data import paths_of
    from rosenblatt.formats.table import Options
    from rosenblatt.formats.writers import csv_output, destinations, spreadsheet

    for_workbook = bool(target and spreadsheet.is_workbook(target))
    if target and (target.lower().endswith((".xls", ".ods", ".parquet", ".gz")) or (for_workbook and json)):
        raise Refusal("predict_format", file=target)
    destinations.check_targets([target], [model, *paths_of(data)])
    reporter, wanted = (
        Reporter(lang, verbose=True),
        {"explain": explain, "top": top, "for_workbook": for_workbook},
    )
    chunks = predictions(
        model, data, cutoff, wanted, Options(**options, allow_missing=allow_missing, every_row=True), reporter
    )
    if target and for_workbook:
        spreadsheet.write(target, chunks)
    else:
        with output.stream(target, for_excel=not json) as write:
            for text in csv_output.json_lines(chunks) if json else csv_output.with_header(chunks):
                write(text)
    reporter.show_notes()
    output.tell_written(target, lang=lang)
