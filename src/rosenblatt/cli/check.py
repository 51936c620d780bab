"""``rosenblatt check``."""

from typing import Annotated, Any

from typer import Argument

import rosenblatt
from rosenblatt.cli import conventions, flags, output


@flags.reads_data
@conventions.takes_conventions
def check(
    data: Annotated[
        str, Argument(metavar="DATA", help="The rows, as for trace; or the folder that exercise wrote.")
    ],
    answers: Annotated[
        str,
        Argument(metavar="ANSWERS", help="A filled-in table, with columns as in trace --csv; or a folder."),
    ],
    options: dict[str, Any],
    given: dict[str, Any],
    target: Annotated[
        flags.Text, flags.option("-o", "--output", value="FILE", help="A folder's grades: .xlsx or .csv.")
    ] = None,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Mark a hand-filled table of steps, and name the slip behind it.

    In a folder, each file is named after its sheet, as in sheet-07-kim.xlsx.

    \b
    Examples:
      rosenblatt check worksheet answers.xlsx --lang ko
      rosenblatt check week3 handed-in -o grades.xlsx
    """
    result = rosenblatt.check(data, answers, output=target, lang=lang, verbose=True, **given, **options)
    output.show_result(result, json)
    output.tell_written(target, lang=lang)
