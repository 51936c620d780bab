"""``rosenblatt inspect``, which prints what a saved model holds."""

from typing import Annotated

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import option


def inspect(
    model: flags.ModelPath,
    top: Annotated[
        int, option(value="N", min=0, help="Weights to show for each class or tag; 0 for all.")
    ] = 15,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Show a model's settings, its columns by their effect, and its strongest weights.

    \b
    Example:
      rosenblatt inspect churn.model --top 30
    """
    output.show_result(rosenblatt.inspect(model, top=top, lang=lang), json)
