"""``rosenblatt export``, which writes a saved model as SQL, ONNX or a scorecard."""

from typing import Annotated

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option


def export(
    model: flags.ModelPath,
    target: Annotated[str, option("-o", "--output", value="FILE", help="A .sql, .onnx or .xlsx file.")],
    table: Annotated[Text, option(value="NAME", help="The table that the SQL reads. Default: data.")] = None,
    lang: flags.Lang = None,
) -> None:
    """Write a model as SQL or ONNX, to run it without Python, or as a scorecard for Excel.

    \b
    Example:
      rosenblatt export churn.model -o churn.sql --table customers
    """
    rosenblatt.export(model, target, table=table, lang=lang)
    output.tell_written(target, lang=lang)
