"""The page on which a student moves points and watches the perceptron learn."""

from fractions import Fraction
from math import floor, lcm, log10

from rosenblatt import limits
from rosenblatt.lessons import exact
from rosenblatt.lessons.examples import Examples, as_labels
from rosenblatt.messages import Refusal
from rosenblatt.views.course.player import class_names, templates
from rosenblatt.views.render import pages
from rosenblatt.wording.words import Words

_LEAST_EPOCHS = 10  # that must fit in a page's steps
_MOST_POINTS = limits.PAGE_STEPS // _LEAST_EPOCHS
_LEAST_PLACES = 30  # along an axis, at which a point can be dropped
_SCRIPT_WORDS = (
    "play", "pause", "play_begin", "play_step", "so_update", "so_keep", "no_boundary", "out_of_frame",
    "run_converged", "run_cycle", "run_max_iter", "play_full", "play_empty", "play_cursor", "play_point",
    "play_bound", "play_bound_from_zero", "play_no_bound",
)  # fmt: skip


def first_points() -> Examples:
    """Return the opening points. They are separable, but so narrowly that the three boundaries differ."""
    above = [(1, 3), (3, 2), (-1, 3), (4, 0), (2, 1), (4, 3)]
    below = [(-3, 2), (0, 1), (2, -1), (-2, -1), (-4, 0), (0, -2)]
    X = [list(map(Fraction, x)) for pair in zip(above, below) for x in pair]
    return Examples(X, as_labels(["+1", "-1"] * len(above)), ["x1", "x2"])


def _grid(values: tuple[Fraction, ...]) -> Fraction:
    """Return the power of ten to which a moved point is rounded."""
    span = max(values) - min(values) or abs(values[0]) or 1
    return Fraction(10) ** floor(log10(span / _LEAST_PLACES))


def _signs(found: Examples, positive: str | None) -> dict:
    """Map each label to ±1. Of three or more classes, the positive one stands against the rest."""
    classes, chosen = exact.classes_of(found.y), found.find(positive)
    if len(classes) <= 2:
        return exact.signs(found.y, chosen)
    if chosen not in classes:
        raise Refusal("play_classes", names=classes)
    return {label: 1 if label == chosen else -1 for label in dict.fromkeys(found.y)}


def page(found: Examples, positive: str | None, say: Words) -> str:
    if len(found.names) != 2:
        raise Refusal("play_features", count=len(found.names), names=found.names)
    if len(found.X) > _MOST_POINTS:
        raise Refusal("play_rows", count=len(found.X), limit=_MOST_POINTS)
    signs = _signs(found, positive)
    grids = [_grid(column) for column in zip(*found.X)]
    # The script counts in whole numbers of 1/unit, so that a score of exactly 0 is found as trace finds it.
    unit = lcm(*(value.denominator for row in (*found.X, grids) for value in row))
    given = {
        "unit": str(unit),
        "grids": [str(grid * unit) for grid in grids],
        "points": [
            {"x": [str(value * unit) for value in x], "y": signs[label]} for x, label in zip(found.X, found.y)
        ],
        "names": found.names,
        "limits": {"points": _MOST_POINTS, "steps": limits.PAGE_STEPS, "products": limits.TRACE_CELLS},
        "lang": say.lang,
        "words": templates(say, _SCRIPT_WORDS),
    }
    labels = {-1: "-1", 1: "+1"} | class_names(signs, say)
    return pages.render([], say("play_title"), say.lang, "play.html", given=given, say=say, labels=labels)
