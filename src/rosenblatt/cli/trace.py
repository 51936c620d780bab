"""``rosenblatt trace``."""

from typing import Annotated, Any

from typer import Argument

from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.cli.flags import Text, option
from rosenblatt.course.api.options import RunOptions
from rosenblatt.messages import Refusal


@flags_of(RunOptions, own_first=True)
def trace(
    options: dict[str, Any],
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
      rosenblatt trace iris --algorithm logistic --activation softmax --batch mean --eta 0.1
      rosenblatt trace --row 1,2,0 --algorithm backprop --layer "1,0;0,1|0,0" --layer "1,-1|0"
    """
    from rosenblatt.course.api.commands import run_trace
    from rosenblatt.course.views.trace_forms import TraceExtras
    from rosenblatt.display import latex as latex_view
    from rosenblatt.display import markdown as markdown_view
    from rosenblatt.formats.writers import csv_output

    if [markdown, latex, csv, json].count(True) > 1:
        raise Refusal("one_form")
    if score_only:
        options["epochs"] = 0
    extras = TraceExtras(explain, average, pocket, voted, all_orders, html)
    forms = run_trace(data, row, RunOptions(verbose=True, **options), extras)
    output.tell_written(html, lang=options["lang"])
    if json:
        output.show_json(forms.json())
    elif csv:
        table = forms.table()
        _print_text(csv_output.from_rows([table.header, *table.rows]), for_excel=True)
    elif markdown:
        _print_text(markdown_view.render(forms.document()))
    elif latex:
        _print_text(latex_view.render(forms.document()))
    else:
        output.show(forms.document())


def _print_text(text: str, for_excel: bool = False) -> None:
    """Write text to standard output as UTF-8. With ``for_excel``, a new file may get a byte order mark."""
    with output.stream(None, for_excel=for_excel) as write:
        write(text)
