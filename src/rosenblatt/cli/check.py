"""``rosenblatt check``."""

from typing import Annotated, Any

from typer import Argument

import rosenblatt
from rosenblatt.cli import conventions, flags, output


@flags.reads_data
@conventions.takes_conventions
def check(
    data: flags.Data,
    answers: Annotated[
        str, Argument(metavar="ANSWERS", help="The filled-in table, with columns as in trace --csv.")
    ],
    options: Any,
    given: Any,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Mark a hand-filled table of steps, and name the slip behind it.

    \b
    Example:
      rosenblatt check worksheet answers.xlsx --lang ko
    """
    output.show_result(rosenblatt.check(data, answers, lang=lang, verbose=True, **given, **options), json)
