"""The playground: a page on which to place points, and watch a perceptron or a small network learn them."""

import math
from fractions import Fraction
from typing import Any

from rosenblatt import limits
from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.examples import ExactRows, as_labels
from rosenblatt.course.inputs.labels import classes_of, signs_of
from rosenblatt.course.rules.values import flattened
from rosenblatt.course.views.numbers import NumberFormat
from rosenblatt.course.views.player import legend_names, script_sentences
from rosenblatt.display import pages
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words, sentences

_LEAST_EPOCHS = 10  # that must fit in a page's steps
_MOST_POINTS = limits.PAGE_STEPS // _LEAST_EPOCHS
_TRACE_SENTENCES = ("so_update", "so_keep", "no_boundary", "now", "average")  # that the script uses too


def _alternating(positives: list, negatives: list) -> ExactRows:
    """Return points that take turns between two classes, so that learning sees both from the start."""
    points = [point for pair in zip(positives, negatives) for point in pair]
    X = [[Fraction(str(value)) for value in point] for point in points]
    return ExactRows(X, as_labels(["+1", "-1"] * len(positives)), ["x1", "x2"])


def default_points() -> ExactRows:
    """Return the playground's opening points.

    They are separable, but so narrowly that the last, averaged and pocket boundaries differ.
    """
    positives = [(1, 3), (3, 2), (-1, 3), (4, 0), (2, 1), (4, 3)]
    negatives = [(-3, 2), (0, 1), (2, -1), (-2, -1), (-4, 0), (0, -2)]
    return _alternating(positives, negatives)


def _circle(radius: float, point_count: int, centre: float = 0) -> list[tuple[float, float]]:
    """Return evenly spaced points, rounded to one decimal, on a circle around (centre, centre)."""
    points = []
    for n in range(point_count):
        angle = 2 * math.pi * n / point_count
        x1 = centre + radius * math.cos(angle)
        x2 = centre + radius * math.sin(angle)
        points.append((round(x1, 1), round(x2, 1)))
    return points


def _example_sets() -> dict[str, ExactRows]:
    """Return the sets of points in the playground's menu of examples, by name."""
    corners = [[Fraction(x1), Fraction(x2)] for x1 in (0, 1) for x2 in (0, 1)]
    # Two clouds, each with two points that have strayed into the other.
    upper = _circle(1.6, 7, centre=1.3) + _circle(0.7, 4, centre=1.3)
    lower = _circle(1.6, 7, centre=-1.3) + _circle(0.7, 4, centre=-1.3)
    noisy_positives = [(-1.3, -1.3), *upper, (-0.6, -2)]
    noisy_negatives = [*lower[:6], (1.3, 1.3), *lower[6:], (0.6, 2)]
    return {
        "and": ExactRows(corners, as_labels(["-1", "-1", "-1", "+1"]), ["x1", "x2"]),
        "xor": ExactRows(corners, as_labels(["-1", "+1", "+1", "-1"]), ["x1", "x2"]),
        "ring": _alternating(_circle(1.3, 8) + _circle(0.5, 4), _circle(3.2, 12)),
        "noise": _alternating(noisy_positives, noisy_negatives),
    }


def _signs(rows: ExactRows, positive: object) -> dict:
    """Map each label to ±1. Of three or more classes, the one named ``positive`` stands against the rest."""
    classes = classes_of(rows.y)
    positive_label = rows.positive_label(positive)
    if len(classes) <= 2:
        return signs_of(rows.y, positive_label)
    if positive_label not in classes:
        raise Refusal("play_classes", names=classes)
    return {label: 1 if label == positive_label else -1 for label in rows.y}


def _points_for_script(rows: ExactRows, positive: object, say: Words) -> dict[str, Any]:
    """Return labelled points, with the names of their features and classes, for the playground's script.

    Numbers go as text, so that the script finds a score of exactly 0 just where ``trace`` does.
    """
    signs = _signs(rows, positive)
    show = NumberFormat(flattened(rows.X))

    def as_text(value: Fraction) -> str:
        text = show(value)
        if len(text) > limits.TRACE_DIGITS:  # as a decimal, it would be too long to read back
            return str(value)
        return text

    class_names = {-1: "-1", 1: "+1"} | legend_names(signs, say)
    points = [{"x": list(map(as_text, x)), "y": signs[label]} for x, label in zip(rows.X, rows.y)]
    labels = [class_names[1], class_names[-1]]
    return {"points": points, "names": rows.names, "labels": labels, "column": rows.label_name}


def page(rows: ExactRows, positive: object, say: Words) -> str:
    """Return the playground as a self-contained HTML page, which opens with ``rows`` of two features."""
    if len(rows.names) != 2:
        raise Refusal("play_features", count=len(rows.names), names=rows.names)
    if len(rows.X) > _MOST_POINTS:
        raise Refusal("play_rows", count=len(rows.X), limit=_MOST_POINTS)
    exact.matrix(rows.X)  # refuses numbers with too many digits
    examples = {name: _points_for_script(points, None, say) for name, points in _example_sets().items()}
    script_data = {
        "presets": {"first": _points_for_script(rows, positive, say), **examples},
        "limits": {
            "points": _MOST_POINTS,
            "firstSteps": limits.PAGE_STEPS,
            "steps": limits.TRACE_STEPS,
            "products": limits.TRACE_CELLS,
            "unitDigits": 6 * limits.TRACE_DIGITS,
        },
        "lang": say.lang,
        "words": script_sentences(say, [*sentences("pages"), *_TRACE_SENTENCES]),
    }
    template = "rosenblatt.course:play.html"
    return pages.render([], say("play_title"), say.lang, template, given=script_data, say=say)
