"""``rosenblatt predict``."""

from itertools import count
from typing import TYPE_CHECKING, Annotated

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.cli.flags import option
from rosenblatt.messages import Refusal
from rosenblatt.options.commands import PredictOptions

if TYPE_CHECKING:
    import pyarrow as pa


@flags_of(PredictOptions)
def predict(
    model: flags.ModelPath,
    options: dict,
    data: flags.OptionalData = None,
    json: Annotated[bool, option("--json", help="Write JSON Lines, not CSV.")] = False,
) -> None:
    """Add prediction, score and probability to each row.

    With two classes, score and probability are the positive class's; with more, the predicted class's.

    \b
    Examples:
      rosenblatt predict churn.model new.xlsx -o predictions.xlsx --explain
      rosenblatt predict churn.model new.xlsx --sort --limit 100 --keep phone --against-only
      rosenblatt predict sales.model --ahead 12
    """
    from rosenblatt.api.predict import check_output, data_paths
    from rosenblatt.formats.writers import csv_output, spreadsheet

    target = options.pop("output")
    if target and spreadsheet.is_workbook(target):
        if json:
            raise Refusal("predict_format", file=target)
        rosenblatt.predict(model, data, output=target, verbose=True, **options)
    else:
        check_output(target, [model, *data_paths(data)])
        pieces = count()
        with output.stream(target, for_excel=not json) as write:

            def write_piece(table: "pa.Table") -> None:
                columns = {name: table[name].combine_chunks() for name in table.column_names}
                if json:
                    write("".join(csv_output.json_lines([columns])))
                else:
                    header = "" if next(pieces) else csv_output.from_rows([list(columns)])
                    write(header + csv_output.from_columns(list(columns.values())))

            rosenblatt.predict(model, data, output=write_piece, verbose=True, **options)
    output.tell_written(target, lang=options["lang"])
