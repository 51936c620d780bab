"""``rosenblatt evaluate``."""

from typing import Annotated, Any

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option
from rosenblatt.formats.notes import counted


@flags.reads_data
def evaluate(
    model: flags.ModelPath,
    data: flags.Data,
    options: Any,
    label: Annotated[
        Text, option(value="COL", help="The column of classes. Default: as in training.")
    ] = None,
    cutoff: flags.Cutoff = None,
    json: flags.Json = False,
) -> None:
    """Score a saved model on labelled rows.

    \b
    Example:
      rosenblatt evaluate churn.model march.csv
    """
    from rosenblatt.cli import models
    from rosenblatt.formats.notes import Notes
    from rosenblatt.views import results

    notes = Notes()
    trained, opened = models.open_with_data(model, data, options, notes)
    tally = trained.evaluate(opened, label, cutoff)
    result = {**tally.summary(), "scored_on": f"{counted(tally.rows, 'row')}", "notes": list(notes)}
    output.tell_notes(notes)
    output.show_json(result) if json else output.show(results.scores(result))
