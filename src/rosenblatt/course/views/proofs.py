"""A verdict on linear separability, in words and as JSON."""

from typing import Any

import numpy as np

from rosenblatt.course.separation import SeparabilityVerdict, signs_of_rows
from rosenblatt.course.views.numbers import NumberFormat
from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.wording.words import Words

_NEGLIGIBLE_WEIGHT = 1e-13  # in a vector of length 1, a smaller weight is the solver's rounding of 0
_LARGE_BOUND = 1e12  # from here, the mistake bound is written with an exponent
_PLAIN_FIELDS = "separable weights bias radius gamma mistake_bound maximal updates converged witness shares"


def _separable_document(verdict: SeparabilityVerdict, say: Words) -> Document:
    """Return the evidence that two classes are separable: a boundary, its margin, and the mistake bound."""
    show = NumberFormat()
    facts = as_json(verdict)
    *weights, bias = [0.0 if abs(w) < _NEGLIGIBLE_WEIGHT else w for w in (*facts["weights"], facts["bias"])]
    radius = facts["radius"]
    bound = facts["mistake_bound"]
    bound_text = f"{bound:,.2f}" if bound < _LARGE_BOUND else show(bound)
    boundary_sentence = "widest" if verdict.maximal else "some_plane"
    updates_sentence = "made" if verdict.converged else "made_so_far"
    lines = [
        say("separable"),
        say("positive_class", verdict.positive),
        say(boundary_sentence, show.equation(weights, bias)),
        say("radius", show(radius), show(radius**2), show(facts["gamma"])),
        say("bound", bound_text),
        say(updates_sentence, f"{verdict.updates:,}"),
    ]
    return [Lines(lines)]


def _inseparable_document(verdict: SeparabilityVerdict, say: Words, first_row: int) -> Document:
    """Return the evidence that two classes overlap: a point in both hulls, and the rows that make it up."""
    show = NumberFormat()
    facts = as_json(verdict)
    signs = signs_of_rows(verdict)
    table = [
        [str(row + first_row), f"{signs[row]:+.0f}", show(share)]
        for row, share in zip(verdict.rows or [], facts["shares"])
    ]
    table.sort(key=lambda line: line[1])  # by class
    lines = [
        say("not_separable"),
        say("positive_class", verdict.positive),
        say("witness", show(facts["witness"])),
    ]
    return [Lines(lines), Grid([say("row"), "y", say("share")], table, left=())]


def document(verdict: SeparabilityVerdict, say: Words, first_row: int) -> Document:
    """Return a verdict on separability in words, with its evidence. Rows are numbered from ``first_row``."""
    if verdict.classes:
        blocks: Document = []
        for label, class_verdict in verdict.classes.items():
            blocks += [Title(say("against_rest", label)), *document(class_verdict, say, first_row)]
        return blocks
    if verdict.separable is None:
        return [say("undecided")]
    if verdict.separable:
        return _separable_document(verdict, say)
    return _inseparable_document(verdict, say, first_row)


def as_json(verdict: SeparabilityVerdict) -> dict[str, Any]:
    """Return a verdict on separability as the JSON of ``separable --json``, with rows counted from 1."""
    facts: dict[str, Any] = {}
    for name in _PLAIN_FIELDS.split():
        value = getattr(verdict, name)
        facts[name] = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    facts.update(rows=None, positive=None, classes=None)
    if verdict.rows is not None:
        facts["rows"] = [row + 1 for row in verdict.rows]
    if verdict.positive is not None:
        facts["positive"] = str(verdict.positive)
    if verdict.classes is not None:
        facts["classes"] = {str(label): as_json(of_class) for label, of_class in verdict.classes.items()}
    return facts
