"""``rosenblatt play``."""

from typing import Annotated, Any

from typer import Argument

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option


@flags.reads_data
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
    label: flags.Label = None,
    positive: flags.Positive = None,
    ignore: flags.Ignore = None,
    lang: flags.Lang = None,
) -> None:
    """Write a page on which to place points, and watch a perceptron or a small network learn them.

    \b
    Examples:
      rosenblatt play -o play.html
      rosenblatt play xor -o xor.html --lang ko
    """
    from rosenblatt.course import examples
    from rosenblatt.course.views import play as playground
    from rosenblatt.display.reporter import Reporter
    from rosenblatt.formats.table import Options
    from rosenblatt.formats.writers import destinations
    from rosenblatt.messages import Refusal

    destinations.check_targets([page], [data])
    reporter = Reporter(lang, verbose=True)
    if data is not None:
        found = examples.read(data, Options(**options), reporter.notes, label, ignore)
        reporter.show_notes(but=("text_form",))
    elif label or positive or ignore:
        raise Refusal("play_needs_data")
    else:
        found = playground.first_points()
    destinations.write_text(page, playground.page(found, positive, reporter.say))
    output.tell_written(page, lang=lang)
