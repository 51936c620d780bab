"""``rosenblatt separable``."""

from typing import Any

from rosenblatt.cli import flags, output
from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.course.api.options import RowOptions


@flags_of(RowOptions)
def separable(data: flags.Data, options: dict[str, Any], json: flags.Json = False) -> None:
    """Prove that the classes are linearly separable, or that they are not.

    \b
    Example:
      rosenblatt separable xor
    """
    from rosenblatt.course.api.commands import prove_separability

    facts, document = prove_separability(data, RowOptions(verbose=True, **options))
    output.show_either(json, facts, document)
