"""The work behind the commands ``trace``, ``separable`` and ``play``, from a data file to what they show."""

from typing import Any

from rosenblatt import limits
from rosenblatt.course.api.options import RowOptions, RunOptions
from rosenblatt.course.inputs import examples
from rosenblatt.course.runs import from_data
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.views.trace_forms import NetworkForms, NeuronForms, TraceExtras
from rosenblatt.display.document import Document
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal

_NEEDLESS_NOTES = ("text_form",)  # how the file was read, since a lesson shows the rows themselves


def run_trace(
    data: str | None, typed_rows: list[str] | None, options: RunOptions, extras: TraceExtras
) -> NeuronForms | NetworkForms:
    """Run a learning rule on a file or on typed rows, and write its HTML page if ``extras`` asks for one.

    Return an object that gives the run as a document, as one table or as JSON.
    """
    if extras.all_orders and options.visit:
        raise Refusal("not_together", flag="--all-orders", other="--visit")
    destinations.check_targets([extras.html], [data])
    reporter = Reporter(options.lang, options.verbose)
    rows = from_data.read_rows(data, typed_rows, Options.given_in(options), options, reporter.notes)
    setup = from_data.set_up(rows, options)
    reporter.show_notes(but=_NEEDLESS_NOTES)
    forms: NeuronForms | NetworkForms
    if isinstance(setup, NetworkSetup):
        forms = NetworkForms(setup, extras, reporter.say)
    else:
        forms = NeuronForms(setup, extras, reporter.say)
    if extras.html:
        destinations.write_text(extras.html, forms.page())
    return forms


def prove_separability(data: str, options: RowOptions) -> tuple[dict[str, Any], Document]:
    """Return the verdict on whether a file's classes are linearly separable, as JSON data and in words."""
    from rosenblatt.course.separation import judge  # SciPy is slow to load
    from rosenblatt.course.views import proofs

    reporter = Reporter(options.lang, options.verbose)
    reporter.expect_compiling()
    reading = Options.given_in(options)
    rows = examples.read(
        data, reading, reporter.notes, options.label, options.ignore, limits.SEPARABILITY_CELLS
    )
    reporter.show_notes()
    verdict = judge(rows.floats(), rows.y, rows.positive_label(options.positive))
    return proofs.as_json(verdict), proofs.document(verdict, reporter.say, first_row=1)


def write_playground(path: str, data: str | None, options: RowOptions) -> None:
    """Write the playground's page to ``path``. It opens with the points in ``data``, or with its own."""
    from rosenblatt.course.views import play  # only a page needs Jinja

    destinations.check_targets([path], [data])
    reporter = Reporter(options.lang, options.verbose)
    if data is not None:
        rows = examples.read(data, Options.given_in(options), reporter.notes, options.label, options.ignore)
        reporter.show_notes(but=_NEEDLESS_NOTES)
    elif options.label or options.positive or options.ignore:
        raise Refusal("play_needs_data")
    else:
        rows = play.default_points()
    destinations.write_text(path, play.page(rows, options.positive, reporter.say))
