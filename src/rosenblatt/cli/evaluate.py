"""``rosenblatt evaluate``."""

from typing import Annotated

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option


@flags.reads_data
def evaluate(
    model: flags.ModelPath,
    data: flags.Data,
    options: dict,
    label: Annotated[Text, option(value="COL", help="The column of labels. Default: as in training.")] = None,
    by: Annotated[Text, option(value="COL", help="Also score each group of rows in this column.")] = None,
    against: Annotated[
        Text, option(value="OLD_MODEL", help="Compare with this model, on the same rows.")
    ] = None,
    weight: Annotated[Text, option(value="COL", help="How much each row counts.")] = None,
    cutoff: flags.Cutoff = None,
    allow_missing: flags.AllowMissing = False,
    vectors: flags.EncoderPlace = None,
    report: flags.Report = None,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Score a saved model on labelled rows.

    Rows with no labels are only compared with the training rows, to show which columns have drifted.

    \b
    Examples:
      rosenblatt evaluate churn.model march.csv --by region
      rosenblatt evaluate new.model march.csv --against old.model
    """
    output.show_result(rosenblatt.evaluate(**flags.as_keywords(locals())), json)
    output.tell_written(report, lang=lang)
