"""``rosenblatt predict``."""

from itertools import count
from typing import TYPE_CHECKING, Annotated

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, Texts, option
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
    sort: Annotated[
        bool, option("--sort", help="Put the rows with the highest probability, or amount, first.")
    ] = False,
    limit: Annotated[int | None, option(value="N", min=1, help="Write only the first N rows.")] = None,
    keep: Annotated[
        Texts,
        option(
            value="COL",
            help="Keep only this column of the file. May be repeated. "
            "If an added column is named, such as probability, the other added ones are left out.",
        ),
    ] = None,
    explain: Annotated[bool, option("--explain", help="Add each row's three strongest reasons.")] = False,
    against_only: Annotated[
        bool, option("--against-only", help="Add only the reasons that pushed toward the row's prediction.")
    ] = False,
    all_probabilities: Annotated[
        bool, option("--all-probabilities", help="Add a column of probabilities for each class.")
    ] = False,
    top: Annotated[int, option(value="K", min=1, help="Of many classes, give the K likeliest.")] = 1,
    allow_missing: flags.AllowMissing = False,
    vectors: flags.EncoderPlace = None,
    lang: flags.Lang = None,
    json: Annotated[bool, option("--json", help="Write JSON Lines, not CSV.")] = False,
) -> None:
    """Add prediction, score and probability to each row.

    With two classes, score and probability are the positive class's; with more, the predicted class's.

    \b
    Examples:
      rosenblatt predict churn.model new.xlsx -o predictions.xlsx --explain
      rosenblatt predict churn.model new.xlsx --sort --limit 100 --keep phone --against-only
    """
    from rosenblatt.api.predict import check_output
    from rosenblatt.formats.data import paths_of
    from rosenblatt.formats.writers import csv_output, spreadsheet

    wanted = {"cutoff": cutoff, "top": top, "all_probabilities": all_probabilities, **options}
    wanted |= {"sort": sort, "limit": limit, "keep": keep or (), "explain": explain}
    wanted |= {"against_only": against_only, "allow_missing": allow_missing, "vectors": vectors}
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
