"""``rosenblatt play``."""

from typing import Annotated, Any

from typer import Argument

from rosenblatt.cli import output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.cli.flags import Text, option
from rosenblatt.course.api.options import RowOptions


@flags_of(RowOptions, own_first=True)
def play(
    options: dict[str, Any],
    page: Annotated[str, option("--output", "-o", value="PAGE.html", help="The page to write.")],
    data: Annotated[
        Text,
        Argument(
            metavar="[DATA]",
            help="The points to begin with: a table with two features, or a name such as xor.",
        ),
    ] = None,
) -> None:
    """Write a page on which to place points, and watch a perceptron or a small network learn them.

    \b
    Examples:
      rosenblatt play -o play.html
      rosenblatt play xor -o xor.html --lang ko
    """
    from rosenblatt.course.api.commands import write_playground

    write_playground(page, data, RowOptions(verbose=True, **options))
    output.tell_written(page, lang=options["lang"])
