"""Which perceptron a course means, as the commands and ``check`` take it, and the run that it sets up."""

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
class Conventions(variants.Asked):
    """Lists may also be text, as on the command line. In text, rows count from 1; in a list, from 0."""

    threshold: Any = None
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


def _visit(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    return [int(n) - 1 if n.isdecimal() and len(n) < 10 else -1 for n in items(given)]


def _weights(given: Any) -> Any:
    """In text, semicolons set the classes' vectors apart, if commas or spaces are there too."""
    if not isinstance(given, str):
        return given
    vectors = [own for own in map(items, given.split(";")) if own]
    return vectors if len(vectors) > 1 and max(map(len, vectors)) > 1 else items(given)


def _bias(given: Conventions) -> Any:
    if given.bias is not None and given.threshold is not None:
        raise ValueError("Give a bias or a threshold, not both: a threshold of 5 is a bias of -5.")
    if given.threshold is not None:
        return -exact.fraction(given.threshold, "--threshold")
    if isinstance(given.bias, str) and re.search("[,;]", given.bias):
        return items(given.bias)
    return given.bias if isinstance(given.bias, list | tuple) else exact.fraction(given.bias or 0, "--bias")


def _is_nested(weights: Any) -> bool:
    return weights is not None and len(weights) > 0 and isinstance(weights[0], list | tuple)


def set_up(
    data: Any, rows: list[str] | None, options: Options, given: Conventions, notes: Notes
) -> tracing.Setup:
    if (data is None) == (not rows):
        raise ValueError("Give either DATA, such as worksheet, or rows such as --row 2,3,+1.")
    bare = None
    if given.weights is not None and given.epochs == 0 and not given.label:  # only scoring needs no label
        weights = _weights(given.weights)
        bare = len(weights[0] if _is_nested(weights) else weights)
    if data is None:
        found = _typed_rows(rows or [], bare)
    else:
        found = examples.read(data, options, notes, given.label, given.ignore or (), unlabelled_width=bare)
    if not found.y and found.names and found.names[-1].lower() in _LABEL_NAMES:
        raise ValueError(
            f"There are {bare} weights for {len(found.names) - 1} features. Give the bias with --bias."
        )
    return set_up_on(found, given)


def set_up_on(found: examples.Examples, given: Conventions) -> tracing.Setup:
    weights = _weights(given.weights)
    nested = _is_nested(weights)
    if isinstance(given.weights, str) and ";" in given.weights:
        flat = items(given.weights)
        if len(flat) == len(found.X[0]):
            weights = flat
        elif len(found.X[0]) == 1:
            weights = [[own] for own in flat]
    asked = replace(
        given,
        weights=weights,
        bias=_bias(given),
        positive=None if nested and given.positive is None else found.find(given.positive),
        order=_order(given.order, len(found.X)),
        visit=_visit(given.visit),
    )
    setup = variants.set_up(found.X, found.y or [1] * len(found.X), asked)
    return replace(setup, names=tuple(found.names), signs=setup.signs if found.y else {})
