"""``rosenblatt check``."""

from typing import Annotated, Any

from typer import Argument

import rosenblatt
from rosenblatt.cli import conventions, flags, output


@flags.reads_data
@conventions.takes_conventions
def check(
    data: Annotated[
        str,
        Argument(metavar="DATA", help="The problem's rows. To mark a class, the folder that exercise wrote."),
    ],
    answers: Annotated[
        str,
        Argument(
            metavar="ANSWERS",
            help="A student's table, with the columns of trace --csv. To mark a class, a folder of them.",
        ),
    ],
    options: dict[str, Any],
    given: dict[str, Any],
    target: Annotated[
        flags.Text,
        flags.option(
            "-o", "--output", value="FILE", help="Write a class's grades to this .xlsx or .csv file."
        ),
    ] = None,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Mark a student's table of steps, and name the slip behind a mistake.

    To mark a class, name each file after its sheet and its student, as in sheet-07-kim.xlsx.

    \b
    Examples:
      rosenblatt check worksheet answers.xlsx --lang ko
      rosenblatt check week3 handed-in -o grades.xlsx
    """
    result = rosenblatt.check(data, answers, output=target, lang=lang, verbose=True, **given, **options)
    output.show_result(result, json)
    output.tell_written(target, lang=lang)
