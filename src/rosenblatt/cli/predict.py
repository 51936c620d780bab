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
    from rosenblatt.api.evaluate import predictions
    from rosenblatt.api.result import Teller
    from rosenblatt.formats import csv_output, targets
    from rosenblatt.formats.data import paths_of

    if target and target.lower().endswith((".xlsx", ".xls", ".parquet", ".gz")):
        raise Refusal("predict_format", file=target)
    targets.check_targets([target], [model, *paths_of(data)])
    teller = Teller("en", verbose=True)
    chunks = predictions(model, data, cutoff, explain, options, teller)
    with output.stream(target, for_excel=not json) as write:
        for text in csv_output.json_lines(chunks) if json else csv_output.with_header(chunks):
            write(text)
    teller.tell()
    output.tell_written(target)
