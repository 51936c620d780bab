"""``rosenblatt exercise``."""

from pathlib import Path
from typing import Annotated, Any

import rosenblatt
from rosenblatt.cli import output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.cli.flags import option
from rosenblatt.course.api.options import ExerciseOptions


@flags_of(ExerciseOptions, own_first=True)
def exercise(
    folder: Annotated[
        str,
        option(
            "-o",
            "--output",
            value="DIR",
            help="The folder to write. It gets one folder for the teacher, and one for students.",
        ),
    ],
    options: dict[str, Any],
) -> None:
    """Write exercise sheets, with worked answers for the teacher.

    \b
    Examples:
      rosenblatt exercise -o week3 --count 30 --lang ko
      rosenblatt exercise -o drill --practice
      rosenblatt exercise -o week5 --count 30 --kinds forward,logistic,backprop
    """
    rosenblatt.exercise(folder, **options)
    say = output.words(options["lang"])
    sentence = "wrote_practice" if options["practice"] else "wrote_sheets"
    output.tell(say(sentence, options["count"], Path(folder, "teacher"), Path(folder, "student")))
