"""The flags that say which perceptron a course means. ``trace`` and ``check`` share them."""

import re
from dataclasses import replace
from types import SimpleNamespace
from typing import Annotated, Any

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option

Update = Annotated[
    str, option(value="margin|error", help="Update when y*s <= 0, or when the prediction is wrong.")
]
Tie = Annotated[str, option(value="positive|negative", help="The prediction at a score of 0.")]


def _conventions(
    weights: Annotated[Text, option(value="W1,W2", help="The starting weights. Default: zeros.")] = None,
    bias: Annotated[Text, option(value="B", help="The starting bias. Default: 0.")] = None,
    threshold: Annotated[Text, option(value="T", help="The same as a bias of -T.")] = None,
    eta: Annotated[str, option(value="RATE", help="The learning rate, such as 0.1 or 1/3.")] = "1",
    update: Update = "margin",
    tie: Tie = "positive",
    order: Annotated[Text, option(value="4,3,2,1", help="The order of the rows, counted from 1.")] = None,
    epochs: Annotated[int | None, option(value="N", min=0, help="Run exactly N epochs.")] = None,
    max_iter: Annotated[int, option(value="N", min=1, help="The cap on epochs.")] = 1000,
    label: flags.Label = None,
    positive: flags.Positive = None,
    ignore: flags.Ignore = None,
) -> Any:
    if bias is not None and threshold is not None:
        raise ValueError("Give --bias or --threshold, not both: a threshold of 5 is a bias of -5.")
    return SimpleNamespace(**locals())


takes_conventions = flags.group("given", _conventions)


def items(text: str) -> list[str]:
    return re.findall(r"[^\s,;()\[\]]+", text)


def tell_surprises(notes: Any) -> None:
    """A lesson shows the rows that it read, so how the file was read goes without saying."""
    for note in notes.untold():
        if "(--encoding)" not in note:
            output.tell(f"Note: {note}")


def _typed_rows(rows: list[str], unlabelled_width: int | None) -> Any:
    from rosenblatt.lessons import exact, examples

    cells = list(map(items, rows))
    labelled = any(len(row) != unlabelled_width for row in cells)
    if min(map(len, cells)) < 1 + labelled:
        raise ValueError("--row takes the features and then the label, such as --row 2,3,+1.")
    X = [list(exact.vector(row[: len(row) - labelled], "--row")) for row in cells]
    return examples.Examples(X, examples.as_labels([row[-1] for row in cells]) if labelled else [], [])


def set_up(data: str | None, rows: list[str] | None, options: Any, given: Any) -> Any:
    from rosenblatt.formats.notes import Notes
    from rosenblatt.lessons import exact, examples, tracing

    if (data is None) == (not rows):
        raise ValueError("Give either DATA, such as worksheet, or rows such as --row 2,3,+1.")
    weights, notes = None if given.weights is None else items(given.weights), Notes()
    bare = (
        len(weights) if weights and given.epochs == 0 and not given.label else None
    )  # scoring needs no label
    if data is None:
        found = _typed_rows(rows or [], bare)
    else:
        found = examples.read(data, options, notes, given.label, given.ignore or (), unlabelled_width=bare)
    tell_surprises(notes)
    if not found.y and found.names and found.names[-1].lower() in ("y", "label", "class", "target", "범주"):
        raise ValueError(
            f"There are {bare} weights for {len(found.names) - 1} features. Give the bias with --bias."
        )
    order = given.order and [int(n) if n.isdecimal() and len(n) < 10 else 0 for n in items(given.order)]
    bias = exact.fraction(given.bias or 0, "--bias") - exact.fraction(given.threshold or 0, "--threshold")
    setup = tracing.set_up(
        found.X, found.y or [1] * len(found.X), weights, bias, given.eta, given.update, given.tie,
        found.find(given.positive), None if order is None else tracing.check_order(order, len(found.X), 1),
        given.max_iter, given.epochs,
    )  # fmt: skip
    return replace(setup, names=tuple(found.names), signs=setup.signs if found.y else {})
