"""``rosenblatt trace``."""

from typing import Annotated, Any

from typer import Argument

from rosenblatt.cli import conventions, flags, output
from rosenblatt.cli.flags import Text, option


@flags.reads_data
@conventions.takes_conventions
def trace(
    options: Any,
    given: Any,
    data: Annotated[Text, Argument(metavar="[DATA]", help=flags.DATA_HELP)] = None,
    row: Annotated[
        flags.Texts, option(value="X1,X2,Y", help="A row, instead of DATA. May be repeated.")
    ] = None,
    score_only: Annotated[
        bool, option("--score-only", help="Score the rows under --weights; do not train.")
    ] = False,
    explain: Annotated[bool, option("--explain", help="Write out each step's arithmetic.")] = False,
    average: Annotated[bool, option("--average", help="Add the running average.")] = False,
    pocket: Annotated[bool, option("--pocket", help="Mark the best weights so far.")] = False,
    all_orders: Annotated[
        bool, option("--all-orders", help="List the endings of all orders of the rows.")
    ] = False,
    markdown: Annotated[bool, option("--markdown", help="Print Markdown.")] = False,
    csv: Annotated[bool, option("--csv", help="Print the table as CSV.")] = False,
    json: flags.Json = False,
    html: Annotated[Text, option(value="PAGE.html", help="Also write a page that plays the run.")] = None,
    lang: flags.Lang = None,
) -> None:
    """Show every step of the perceptron, in exact fractions.

    \b
    Examples:
      rosenblatt trace worksheet --explain --lang ko
      rosenblatt trace --row 2,3,+1 --weights 1,-1 --epochs 1
      rosenblatt trace and --average --html and.html
    """
    from rosenblatt.api.result import Teller
    from rosenblatt.formats import csv_output, targets
    from rosenblatt.formats.table import Options
    from rosenblatt.lessons import tracing
    from rosenblatt.lessons.conventions import Conventions, set_up
    from rosenblatt.views import markdown as markdown_view
    from rosenblatt.views import traces

    if markdown + csv + json > 1:
        raise ValueError("Give one of --markdown, --csv and --json.")
    targets.check_targets([html], [data])
    teller = Teller(lang, verbose=True)
    if score_only:
        given["epochs"] = 0
    setup = set_up(data, row, Options(**options), Conventions(**given), teller.notes)
    teller.tell(but=("text_form",))  # a lesson shows the rows that it read
    endings = tracing.all_orders(setup) if all_orders else []
    view = traces.TraceView(tracing.run(setup), teller.say)
    if html:
        from rosenblatt.views import player

        targets.write_text(html, player.page(view, average, pocket))
        output.tell_written(html, lang=lang)
    if json:
        listed = [
            {
                "weights": end[:-1],
                "bias": end[-1],
                "stop_reason": why,
                "orders": count,
                "order": [n + 1 for n in order],
            }
            for end, why, count, order in endings
        ]
        return output.show_json(
            {**traces.as_json(view.done, pocket), **({"endings": listed} if all_orders else {})}
        )
    document = view.document(explain, average, pocket) + (view.endings(endings) if all_orders else [])
    if not (csv or markdown):
        return output.show(document)
    grid = (
        document[-1]
        if all_orders
        else view.table(average, pocket, split=True)
        if view.done.steps
        else document[1]
    )
    with output.stream(None, for_excel=csv) as write:
        write(csv_output.from_rows([grid.header, *grid.rows]) if csv else markdown_view.render(document))
    return None
