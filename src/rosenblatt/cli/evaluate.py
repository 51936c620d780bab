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
    label: Annotated[
        Text, option(value="COL", help="The column of classes. Default: as in training.")
    ] = None,
    cutoff: flags.Cutoff = None,
    allow_missing: flags.AllowMissing = False,
    vectors: flags.EncoderPlace = None,
    report: flags.Report = None,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Score a saved model on labelled rows.

    \b
    Example:
      rosenblatt evaluate churn.model march.csv
    """
    output.show_result(rosenblatt.evaluate(**flags.as_keywords(locals())), json)
    output.tell_written(report, lang=lang)
