"""``rosenblatt exercise``."""

from pathlib import Path
from typing import Annotated, Any

import rosenblatt
from rosenblatt import limits
from rosenblatt.cli import conventions, flags, output
from rosenblatt.cli.flags import Text, option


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
    count: Annotated[
        int, option(value="N", min=1, max=limits.SHEETS, help="How many different sheets to write.")
    ] = 1,
    kinds: Annotated[
        Text,
        option(
            value="A,B",
            help="The kinds of problem. The default is "
            "score,labels,update,trace,order,average,separable,concepts. "
            "There are also zero-one, adaline, many-class, dual, forward, logistic and backprop.",
        ),
    ] = None,
    update: conventions.Update = "margin",
    tie: conventions.Tie = "positive",
    seed: flags.Seed = 0,
    lang: flags.Lang = None,
) -> None:
    """Write exercise sheets, with worked answers for the teacher.

    \b
    Examples:
      rosenblatt exercise -o week3 --count 30 --lang ko
      rosenblatt exercise -o week5 --count 30 --kinds forward,logistic,backprop
    """
    rule: dict[str, Any] = {"update": update, "tie": tie}
    rosenblatt.exercise(folder, count=count, kinds=kinds, random_state=seed, lang=lang, **rule)
    output.tell(output.words(lang)("wrote_sheets", count, Path(folder, "teacher"), Path(folder, "student")))
