"""``rosenblatt train``."""

from typing import Annotated

from typer import Argument

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.options.commands import TrainOptions


@flags_of(TrainOptions)
def train(
    data: Annotated[list[str], Argument(metavar="DATA...", help=flags.DATA_HELP)],
    options: dict,
    json: flags.Json = False,
) -> None:
    """Learn a model from a file, and score it.

    \b
    Examples:
      rosenblatt train iris
      rosenblatt train sales.xlsx --label churn -o churn.model --report churn.html
    """
    from rosenblatt.cli.compile_ahead import compiling_ahead

    lang = options["lang"]
    with compiling_ahead(options["algorithm"]):
        result = rosenblatt.train(data, verbose=True, **options)
    output.show_result(result, json)
    output.tell_written(options["output"], options["report"], options["suspects"], lang=lang)
    if not options["output"]:
        output.tell(output.words(lang)("not_saved"))
