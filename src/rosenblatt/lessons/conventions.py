"""A course's conventions as they are typed on the command line, and the run that they set up."""

import re
from dataclasses import dataclass, replace
from typing import Any

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.lessons import exact, examples, tracing, variants

_LABEL_NAMES = ("y", "label", "class", "target", "범주")


def items(text: str) -> list[str]:
    return re.findall(r"[^\s,;()\[\]]+", text)


@dataclass(frozen=True, kw_only=True)
class Conventions(variants.Settings):
    """The settings of ``trace``, where a list may be text. Text counts rows from 1, and a list from 0."""

    threshold: variants.Typed | None = None
    label: str | int | None = None
    ignore: examples.Columns | None = ()


def _typed_rows(rows: list[str], unlabelled_width: int | None) -> examples.Examples:
    cells = list(map(items, rows))
    if all(len(row) == unlabelled_width for row in cells):
        return examples.Examples([list(exact.vector(row, "--row")) for row in cells], [], [])
    if min(map(len, cells)) < 2:
        raise ValueError("--row takes the features and then the label, such as --row 2,3,+1.")
    X = [list(exact.vector(row[:-1], "--row")) for row in cells]
    return examples.Examples(X, examples.as_labels([row[-1] for row in cells]), [])


def _row_numbers(text: str) -> list[int]:
    """Return the numbers in the text, with 0, which is no row's number, for anything else."""
    return [int(n) if n.isdecimal() and len(n) < 10 else 0 for n in items(text)]


def _weights(given: Any) -> Any:
    """Split typed weights. "1,2;3,4" is a vector for each class, but "1;2" is a single vector."""
    if not isinstance(given, str):
        return given
    vectors = list(filter(None, map(items, given.split(";"))))
    return vectors if len(vectors) > 1 and max(map(len, vectors)) > 1 else items(given)


def _bias(given: Conventions) -> object:
    if given.bias is not None and given.threshold is not None:
        raise ValueError("Give a bias or a threshold, not both: a threshold of 5 is a bias of -5.")
    if given.threshold is not None:
        return -exact.fraction(given.threshold, "--threshold")
    if isinstance(given.bias, str) and re.search("[,;]", given.bias):
        return items(given.bias)
    return given.bias if isinstance(given.bias, list | tuple) else exact.fraction(given.bias or 0, "--bias")


def set_up(
    data: object, rows: list[str] | None, options: Options, given: Conventions, notes: Notes
) -> tracing.Setup:
    if (data is None) == (not rows):
        raise ValueError("Give either DATA, such as worksheet, or rows such as --row 2,3,+1.")
    inputs = None
    if given.weights is not None and given.epochs == 0 and not given.label:  # only scoring needs no label
        weights = _weights(given.weights)
        inputs = len(weights[0] if variants.is_nested(weights) else weights)
    if data is None:
        found = _typed_rows(rows or [], inputs)
    else:
        found = examples.read(data, options, notes, given.label, given.ignore, unlabelled_width=inputs)
    if not found.y and found.names and found.names[-1].lower() in _LABEL_NAMES:
        raise ValueError(
            f"There are {inputs} weights for {len(found.names) - 1} features. Give the bias with --bias."
        )
    return set_up_on(found, given)


def set_up_on(found: examples.Examples, given: Conventions) -> tracing.Setup:
    weights = _weights(given.weights)
    nested = variants.is_nested(weights)
    if isinstance(given.weights, str) and ";" in given.weights:
        flat = items(given.weights)
        if len(flat) == len(found.X[0]):
            weights = flat
        elif len(found.X[0]) == 1:
            weights = [[weight] for weight in flat]
    if isinstance(given.order, str):
        given = replace(given, order=variants.check_order(_row_numbers(given.order), len(found.X), 1))
    if isinstance(given.visit, str):
        given = replace(given, visit=[n - 1 for n in _row_numbers(given.visit)])
    positive = None if nested and given.positive is None else found.find(given.positive)
    settings = replace(given, weights=weights, bias=_bias(given), positive=positive)
    setup = variants.set_up(found.X, found.y or [1] * len(found.X), settings)
    return replace(setup, names=tuple(found.names), signs=setup.signs if found.y else {})
