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
        flags.Texts,
        option(value="X1,X2,Y", help="Type a row instead of giving DATA. Repeat it for more rows."),
    ] = None,
    score_only: Annotated[
        bool, option("--score-only", help="Only score the rows. For a network, this is the forward pass.")
    ] = False,
    explain: Annotated[bool, option("--explain", help="Write out each step's arithmetic.")] = False,
    average: Annotated[
        bool, option("--average", help="Also show the running average of the weights.")
    ] = False,
    pocket: Annotated[
        bool, option("--pocket", help="Mark the steps whose weights are the best so far.")
    ] = False,
    voted: Annotated[
        bool, option("--voted", help="Also show each row's voted and averaged prediction.")
    ] = False,
    all_orders: Annotated[
        bool, option("--all-orders", help="Try every order of the rows, and list how they end.")
    ] = False,
    markdown: Annotated[bool, option("--markdown", help="Print Markdown.")] = False,
    latex: Annotated[bool, option("--latex", help="Print a LaTeX document.")] = False,
    csv: Annotated[bool, option("--csv", help="Print the table as CSV.")] = False,
    json: flags.Json = False,
    html: Annotated[Text, option(value="PAGE.html", help="Also write a page that plays the run.")] = None,
    lang: flags.Lang = None,
) -> None:
    """Show every step of a perceptron, a sigmoid neuron or a small network, as it is worked by hand.

    \b
    Examples:
      rosenblatt trace worksheet --explain --lang ko
      rosenblatt trace --row 2,3,+1 --weights 1,-1 --epochs 1
      rosenblatt trace or --zero-one --eta 1/2 --tie negative
      rosenblatt trace xor --kernel poly:2
      rosenblatt trace and --average --html and.html
      rosenblatt trace or --algorithm logistic --eta 0.5 --decimals 4
      rosenblatt trace --row 1,2,0 --algorithm backprop --layer "1,0;0,1|0,0" --layer "1,-1|0"
    """
    from rosenblatt.course.runs import from_data as typed
    from rosenblatt.course.runs.network_run import NetworkSetup
    from rosenblatt.course.views import trace_forms
    from rosenblatt.display import latex as latex_view
    from rosenblatt.display import markdown as markdown_view
    from rosenblatt.display.reporter import Reporter
    from rosenblatt.formats.table import Options
    from rosenblatt.formats.writers import csv_output, destinations
    from rosenblatt.messages import Refusal

    if markdown + latex + csv + json > 1:
        raise Refusal("one_form")
    if all_orders and given["visit"]:
        raise Refusal("not_together", flag="--all-orders", other="--visit")
    destinations.check_targets([html], [data])
    reporter = Reporter(lang, verbose=True)
    if score_only:
        given["epochs"] = 0
    rule = typed.Conventions(**given)
    setup = typed.set_up(typed.read(data, row, Options(**options), rule, reporter.notes), rule)
    reporter.show_notes(but=("text_form",))  # a lesson shows the rows that it read
    extras = trace_forms.Extras(explain, average, pocket, voted, all_orders, bool(html))
    if isinstance(setup, NetworkSetup):
        forms = trace_forms.of_network(setup, extras, reporter.say)
    else:
        forms = trace_forms.of_neuron(setup, extras, reporter.say)
    if html:
        destinations.write_text(html, forms.page())
        output.tell_written(html, lang=lang)
    if json:
        return output.show_json(forms.json())
    if csv:
        grid = forms.grid()
        text = csv_output.from_rows([grid.header, *grid.rows])
    elif markdown or latex:
        text = (markdown_view if markdown else latex_view).render(forms.document())
    else:
        return output.show(forms.document())
    with output.stream(None, for_excel=csv) as write:
        write(text)
    return None
