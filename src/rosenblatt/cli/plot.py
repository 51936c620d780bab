"""``rosenblatt plot``."""

from typing import Annotated, Any

from rosenblatt.cli import conventions, flags, output
from rosenblatt.cli.flags import Text, option

_KIND_HELP = (
    "regions, curve, margins, boundaries, rates or animation. Default: regions, or animation for .gif."
)


@flags.reads_data
@conventions.takes_conventions
def plot(
    data: flags.Data,
    options: dict[str, Any],
    given: dict[str, Any],
    target: Annotated[str, option("-o", "--output", value="FILE", help="A .png, .svg, .pdf or .gif file.")],
    kind: Annotated[Text, option(value="NAME", help=_KIND_HELP)] = None,
    features: Annotated[
        str, option(value="COL,COL", help="The two features to show, by name or number.")
    ] = "1,2",
    trace: Annotated[
        bool, option("--trace", help="Draw the run that trace shows. Its own flags imply this.")
    ] = False,
    seed: flags.Seed = 0,
    lang: flags.Lang = None,
) -> None:
    """Draw decision regions, a learning curve, margins, or training itself.

    The run is an estimator's, and --algorithm is any of train's, unless a flag of trace is given.

    \b
    Examples:
      rosenblatt plot iris2 -o regions.png
      rosenblatt plot worksheet --trace -o worksheet.png
      rosenblatt plot xor --kernel poly:2 -o xor.svg
      rosenblatt plot worksheet -o training.gif
    """
    from rosenblatt.api import figures
    from rosenblatt.api.reporter import Reporter
    from rosenblatt.formats.table import Options
    from rosenblatt.lessons.conventions import Conventions

    kind = kind or ("animation" if target.lower().endswith(".gif") else "regions")
    figure = figures.Figure(target, kind, features, seed, Reporter(lang, verbose=True))
    figures.draw(figure, data, Options(**options), Conventions(**given), trace)
    output.tell_written(target, lang=lang)
