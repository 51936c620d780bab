"""``rosenblatt separable``."""

from typing import Any

from rosenblatt import limits
from rosenblatt.cli import flags, output


@flags.reads_data
def separable(
    data: flags.Data,
    options: Any,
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
    from rosenblatt.estimators.progress import announce_compiling
    from rosenblatt.formats.notes import Notes
    from rosenblatt.lessons import examples
    from rosenblatt.lessons.separation import separability
    from rosenblatt.views import proofs
    from rosenblatt.views.words import Words

    announce_compiling()
    say, notes = Words(lang), Notes()
    found = examples.read(data, options, notes, label, ignore or (), limits.SEPARABILITY_CELLS)
    output.tell_notes(notes)
    result = separability(found.floats(), found.y, positive=found.find(positive))
    output.show_json(proofs.as_json(result)) if json else output.show(proofs.document(result, say, 1))
