"""``rosenblatt evaluate``."""

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.options.commands import EvaluateOptions


@flags_of(EvaluateOptions)
def evaluate(model: flags.ModelPath, data: flags.Data, options: dict, json: flags.Json = False) -> None:
    """Score a saved model on labelled rows.

    Rows with no labels are only compared with the training rows, to show which columns have drifted.

    \b
    Examples:
      rosenblatt evaluate churn.model march.csv --by region
      rosenblatt evaluate new.model march.csv --against old.model
    """
    output.show_result(rosenblatt.evaluate(model, data, verbose=True, **options), json)
    output.tell_written(options["report"], lang=options["lang"])
