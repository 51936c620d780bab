"""``rosenblatt compare``."""

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.options.commands import CompareOptions


@flags_of(CompareOptions)
def compare(data: flags.Data, options: dict, json: flags.Json = False) -> None:
    """Find out which learner suits a file: try ours and scikit-learn's on the same folds.

    \b
    Example:
      rosenblatt compare wine --report wine.html
    """
    output.show_result(rosenblatt.compare(data, verbose=True, **options), json)
    output.tell_written(options["report"], lang=options["lang"])
