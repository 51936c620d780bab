"""``rosenblatt check``."""

from typing import Annotated, Any

from typer import Argument

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.course.api.options import CheckOptions


@flags_of(CheckOptions)
def check(
    data: Annotated[
        str,
        Argument(metavar="DATA", help="The problem's rows, or the folder that exercise wrote."),
    ],
    answers: Annotated[
        str,
        Argument(
            metavar="ANSWERS",
            help="The file that a sheet's page saved, a table as from trace --csv, or a folder of them.",
        ),
    ],
    options: dict[str, Any],
    json: flags.Json = False,
) -> None:
    """Mark a student's homework or table of steps, and name the slip behind a mistake.

    To mark a class, put the files in a folder. Name each table after its sheet and its student,
    as in sheet-07-kim.xlsx.

    \b
    Examples:
      rosenblatt check worksheet answers.xlsx --lang ko
      rosenblatt check week3 sheet-07-kim.json
      rosenblatt check week3 handed-in -o grades.xlsx
    """
    output.show_result(rosenblatt.check(data, answers, verbose=True, **options), json)
    output.tell_written(options["output"], lang=options["lang"])
