"""``rosenblatt separable``."""

from typing import Any

from rosenblatt import limits
from rosenblatt.cli import flags, output


@flags.reads_data
def separable(
    data: flags.Data,
    options: dict[str, Any],
    label: flags.Label = None,
    positive: flags.Positive = None,
    ignore: flags.Ignore = None,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Prove that the classes are linearly separable, or that they are not.

    \b
    Example:
      rosenblatt separable xor
    """
    from rosenblatt.course import examples
    from rosenblatt.course.separation import judge
    from rosenblatt.course.views import proofs
    from rosenblatt.display.reporter import Reporter
    from rosenblatt.formats.table import Options

    reporter = Reporter(lang, verbose=True)
    reporter.expect_compiling()
    found = examples.read(data, Options(**options), reporter.notes, label, ignore, limits.SEPARABILITY_CELLS)
    reporter.show_notes()
    result = judge(found.floats(), found.y, found.find(positive))
    output.show_either(json, proofs.as_json(result), proofs.document(result, reporter.say, 1))
