"""``rosenblatt compare``."""

from typing import Annotated

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import option


@flags.reads_data
@flags.names_columns
def compare(
    data: flags.Data,
    options: dict,
    roles: dict,
    label: flags.Label = None,
    task: flags.Task = None,
    cv: Annotated[int, option(value="K", min=2, help="The number of folds.")] = 5,
    group: flags.Group = None,
    time: flags.Time = None,
    seed: flags.Seed = 0,
    report: flags.Report = None,
    memory: flags.Memory = "2GB",
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Find out which learner suits a file: try ours and scikit-learn's on the same folds.

    \b
    Example:
      rosenblatt compare wine --report wine.html
    """
    output.show_result(rosenblatt.compare(**flags.as_keywords(locals())), json)
    output.tell_written(report, lang=lang)
