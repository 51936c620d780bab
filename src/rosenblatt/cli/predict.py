"""``rosenblatt predict``."""

from itertools import count
from typing import TYPE_CHECKING, Annotated

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option
from rosenblatt.messages import Refusal

if TYPE_CHECKING:
    import pyarrow as pa


@flags.reads_data
def predict(
    model: flags.ModelPath,
    data: flags.Data,
    options: dict,
    target: Annotated[
        Text, option("-o", "--output", value="FILE", help="Write here: .xlsx, or CSV for Excel.")
    ] = None,
    cutoff: flags.Cutoff = None,
    explain: Annotated[bool, option("--explain", help="Add each row's strongest contributions.")] = False,
    top: Annotated[int, option(value="K", min=1, help="Of many classes, give the K likeliest.")] = 1,
    allow_missing: flags.AllowMissing = False,
    vectors: flags.EncoderPlace = None,
    lang: flags.Lang = None,
    json: Annotated[bool, option("--json", help="Write JSON Lines, not CSV.")] = False,
) -> None:
    """Add prediction, score and probability to each row.

    With two classes, score and probability are the positive class's; with more, the predicted class's.

    \b
    Example:
      rosenblatt predict churn.model new.xlsx -o predictions.xlsx --explain
    """
    from rosenblatt.api.predict import check_output
    from rosenblatt.formats.data import paths_of
    from rosenblatt.formats.writers import csv_output, spreadsheet

    wanted = {
        "cutoff": cutoff,
        "explain": explain,
        "top": top,
        "allow_missing": allow_missing,
        "vectors": vectors,
        **options,
    }
    if target and spreadsheet.is_workbook(target):
        if json:
            raise Refusal("predict_format", file=target)
        rosenblatt.predict(model, data, output=target, lang=lang, verbose=True, **wanted)
    else:
        check_output(target, [model, *paths_of(data)])
        pieces = count()
        with output.stream(target, for_excel=not json) as write:

            def write_piece(table: "pa.Table") -> None:
                columns = {name: table[name].combine_chunks() for name in table.column_names}
                if json:
                    write("".join(csv_output.json_lines([columns])))
                else:
                    header = "" if next(pieces) else csv_output.from_rows([list(columns)])
                    write(header + csv_output.from_columns(list(columns.values())))

            rosenblatt.predict(model, data, output=write_piece, lang=lang, verbose=True, **wanted)
    output.tell_written(target, lang=lang)
