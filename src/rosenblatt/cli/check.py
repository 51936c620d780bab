"""``rosenblatt check``."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Argument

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
    from rosenblatt.formats.data import open_data
    from rosenblatt.formats.notes import Notes
    from rosenblatt.formats.table import Table
    from rosenblatt.lessons import answers as answer_table
    from rosenblatt.lessons import marking
    from rosenblatt.views import marks
    from rosenblatt.views.words import Numbers, Words

    say, notes = Words(lang), Notes()
    setup = conventions.set_up(data, None, options, given)
    table = open_data(answers, replace(options, header=True, missing=[""]), notes)
    if not isinstance(table, Table):
        raise ValueError(f"{table.name} is no table.")
    result = marking.mark(setup, answer_table.read(table, len(setup.weights)), f"{table.name}, {table.unit}")
    conventions.tell_surprises(notes)
    output.show_json(marks.as_json(result)) if json else output.show(
        marks.document(result, say, Numbers.of(setup))
    )
