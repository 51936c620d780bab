"""Which perceptron a course means, as the commands and ``check`` take it, and the run that it sets up."""

import re
from dataclasses import dataclass, replace
from typing import Any

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.lessons import exact, examples, tracing

_LABEL_NAMES = ("y", "label", "class", "target", "범주")


def items(text: str) -> list[str]:
    return re.findall(r"[^\s,;()\[\]]+", text)


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """Lists may also be text, as on the command line. In text, rows count from 1; in a list, from 0."""

    weights: Any = None
    bias: Any = None
    threshold: Any = None
    eta: Any = 1
    update: str = "margin"
    tie: str = "positive"
    order: Any = None
    epochs: int | None = None
    max_iter: int = 1000
    label: str | int | None = None
    positive: Any = None
    ignore: Any = ()


def _typed_rows(rows: list[str], unlabelled_width: int | None) -> examples.Examples:
    cells = list(map(items, rows))
    if all(len(row) == unlabelled_width for row in cells):
        return examples.Examples([list(exact.vector(row, "--row")) for row in cells], [], [])
    if min(map(len, cells)) < 2:
        raise ValueError("--row takes the features and then the label, such as --row 2,3,+1.")
    X = [list(exact.vector(row[:-1], "--row")) for row in cells]
    return examples.Examples(X, examples.as_labels([row[-1] for row in cells]), [])


def _order(given: Any, rows: int) -> Any:
    if not isinstance(given, str):
        return given
    return tracing.check_order(
        [int(n) if n.isdecimal() and len(n) < 10 else 0 for n in items(given)], rows, 1
    )


def set_up(
    data: Any, rows: list[str] | None, options: Options, given: Conventions, notes: Notes
) -> tracing.Setup:
    if given.bias is not None and given.threshold is not None:
        raise ValueError("Give a bias or a threshold, not both: a threshold of 5 is a bias of -5.")
    if (data is None) == (not rows):
        raise ValueError("Give either DATA, such as worksheet, or rows such as --row 2,3,+1.")
    weights = items(given.weights) if isinstance(given.weights, str) else given.weights
    only_scoring = weights is not None and given.epochs == 0 and not given.label  # which needs no label
    bare = len(weights) if only_scoring else None
    if data is None:
        found = _typed_rows(rows or [], bare)
    else:
        found = examples.read(data, options, notes, given.label, given.ignore or (), unlabelled_width=bare)
    if not found.y and found.names and found.names[-1].lower() in _LABEL_NAMES:
        raise ValueError(
            f"There are {bare} weights for {len(found.names) - 1} features. Give the bias with --bias."
        )
    setup = tracing.set_up(
        found.X,
        found.y or [1] * len(found.X),
        weights=weights,
        bias=exact.fraction(given.bias or 0, "--bias") - exact.fraction(given.threshold or 0, "--threshold"),
        eta=given.eta,
        update=given.update,
        tie=given.tie,
        positive=found.find(given.positive),
        order=_order(given.order, len(found.X)),
        max_iter=given.max_iter,
        epochs=given.epochs,
    )
    return replace(setup, names=tuple(found.names), signs=setup.signs if found.y else {})
