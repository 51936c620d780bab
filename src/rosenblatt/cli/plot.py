"""``rosenblatt plot``."""

from typing import Annotated, Any

from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.cli.flags import Text, option
from rosenblatt.course.api.options import RunOptions


@flags_of(RunOptions, own_first=True)
def plot(
    data: flags.Data,
    options: dict[str, Any],
    target: Annotated[
        str, option("-o", "--output", value="FILE", help="The .png, .svg, .pdf or .gif file to write.")
    ],
    kind: Annotated[
        Text,
        option(
            value="NAME",
            help="What to draw: regions, curve, margins, boundaries, rates or animation. "
            "The default is regions, or animation for a .gif file.",
        ),
    ] = None,
    features: Annotated[
        str, option(value="COL,COL", help="The two features to show, by name or number.")
    ] = "1,2",
    trace: Annotated[
        bool, option("--trace", help="Draw the very run that trace shows, with the rows in order.")
    ] = False,
    seed: flags.Seed = 0,
) -> None:
    """Draw decision regions, a learning curve, margins, or training itself.

    By default it draws a perceptron trained with the rows shuffled. With --trace, or any flag that
    only trace has, it draws the run that trace shows.

    \b
    Examples:
      rosenblatt plot iris2 -o regions.png
      rosenblatt plot worksheet --trace -o worksheet.png
      rosenblatt plot xor --kernel poly:2 -o xor.svg
      rosenblatt plot worksheet -o training.gif
    """
    from rosenblatt.course.api import figures

    request = figures.FigureRequest(data, target, kind or figures.default_kind(target), features, seed)
    figures.write_figure(request, RunOptions(verbose=True, **options), of_trace=trace)
    output.tell_written(target, lang=options["lang"])
