"""``rosenblatt trace``."""

from typing import Annotated, Any

from typer import Argument

from rosenblatt.cli import conventions, flags, output
from rosenblatt.cli.flags import Text, option


@flags.reads_data
@conventions.takes_conventions
def trace(
    options: dict[str, Any],
    given: dict[str, Any],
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
    voted: Annotated[bool, option("--voted", help="Add each row's voted and averaged prediction.")] = False,
    all_orders: Annotated[
        bool, option("--all-orders", help="List the endings of all orders of the rows.")
    ] = False,
    markdown: Annotated[bool, option("--markdown", help="Print Markdown.")] = False,
    latex: Annotated[bool, option("--latex", help="Print a LaTeX document.")] = False,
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
      rosenblatt trace or --zero-one --eta 1/2 --tie negative
      rosenblatt trace xor --kernel poly:2
      rosenblatt trace and --average --html and.html
    """
    from rosenblatt.api.reporter import Reporter
    from rosenblatt.formats.table import Options
    from rosenblatt.formats.writers import csv_output, destinations
    from rosenblatt.lessons import tracing
    from rosenblatt.lessons.conventions import Conventions, set_up
    from rosenblatt.messages import Refusal
    from rosenblatt.views.course import trace_json, variants
    from rosenblatt.views.render import latex as latex_view
    from rosenblatt.views.render import markdown as markdown_view

    if markdown + latex + csv + json > 1:
        raise ValueError("Give one of --markdown, --latex, --csv and --json.")
    destinations.check_targets([html], [data])
    reporter = Reporter(lang, verbose=True)
    if score_only:
        given["epochs"] = 0
    setup = set_up(data, row, Options(**options), Conventions(**given), reporter.notes)
    reporter.show_notes(but=("text_form",))  # a lesson shows the rows that it read
    for flag, asked in (("--all-orders", all_orders), ("--html", html)):
        if asked and not setup.is_perceptron:
            raise Refusal("for_the_perceptron", flag=flag)
    if all_orders and given["visit"]:
        raise Refusal("not_together", flag="--all-orders", other="--visit")
    endings = tracing.all_orders(setup) if all_orders else []
    view = variants.view_of(tracing.train(setup), reporter.say)
    if voted or pocket:
        view.check_one_vector("--voted" if voted else "--pocket")
    if html:
        from rosenblatt.views.course import player

        destinations.write_text(html, player.page(view, average, pocket))
        output.tell_written(html, lang=lang)
    if json:
        facts = trace_json.as_json(view.run, pocket, voted)
        return output.show_json(facts | {"endings": [e._asdict() for e in endings]} if all_orders else facts)
    document = view.document(explain, average, pocket, voted) + (view.endings(endings) if all_orders else [])
    if csv:
        grid = view.table(average, pocket, split=True) if view.run.steps else view.scores(bool(setup.signs))
        grid = document[-1] if all_orders else grid
        text = csv_output.from_rows([grid.header, *grid.rows])
    elif markdown or latex:
        text = (markdown_view if markdown else latex_view).render(document)
    else:
        return output.show(document)
    with output.stream(None, for_excel=csv) as write:
        write(text)
    return None
