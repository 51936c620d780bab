"""The page on which a student places points, and watches a perceptron or a small network learn them."""

import math
from fractions import Fraction
from typing import Any

from rosenblatt import limits
from rosenblatt.course import exact
from rosenblatt.course.examples import Examples, as_labels
from rosenblatt.course.views.numbers import Numbers
from rosenblatt.course.views.player import class_names, templates
from rosenblatt.display import pages
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words, sentences

_LEAST_EPOCHS = 10  # that must fit in a page's steps
_MOST_POINTS = limits.PAGE_STEPS // _LEAST_EPOCHS


def _alternating(positive: list, negative: list) -> Examples:
    """Return points that take turns between the classes, so that learning sees both from the start."""
    X = [[Fraction(str(value)) for value in x] for pair in zip(positive, negative) for x in pair]
    return Examples(X, as_labels(["+1", "-1"] * len(positive)), ["x1", "x2"])


def first_points() -> Examples:
    """Return the opening points. They are separable, but so narrowly that the three boundaries differ."""
    above = [(1, 3), (3, 2), (-1, 3), (4, 0), (2, 1), (4, 3)]
    return _alternating(above, [(-3, 2), (0, 1), (2, -1), (-2, -1), (-4, 0), (0, -2)])


def _circle(radius: float, count: int, centre: float = 0) -> list[tuple[float, float]]:
    angles = (2 * math.pi * n / count for n in range(count))
    return [
        (round(centre + radius * math.cos(a), 1), round(centre + radius * math.sin(a), 1)) for a in angles
    ]


def _presets() -> dict[str, Examples]:
    corners = [[Fraction(a), Fraction(b)] for a in (0, 1) for b in (0, 1)]
    gates = {"and": "-1 -1 -1 +1", "xor": "-1 +1 +1 -1"}
    presets = {name: Examples(corners, as_labels(y.split()), ["x1", "x2"]) for name, y in gates.items()}
    presets["ring"] = _alternating(_circle(1.3, 8) + _circle(0.5, 4), _circle(3.2, 12))
    # Two clouds, each with two points that have strayed into the other.
    high, low = (_circle(1.6, 7, centre) + _circle(0.7, 4, centre) for centre in (1.3, -1.3))
    presets["noise"] = _alternating(
        [(-1.3, -1.3), *high, (-0.6, -2)], [*low[:6], (1.3, 1.3), *low[6:], (0.6, 2)]
    )
    return presets


def _signs(found: Examples, positive: str | None) -> dict:
    """Map each label to ±1. Of three or more classes, the positive one stands against the rest."""
    classes = exact.classes_of(found.y)
    chosen = found.find(positive)
    if len(classes) <= 2:
        return exact.signs(found.y, chosen)
    if chosen not in classes:
        raise Refusal("play_classes", names=classes)
    return {label: 1 if label == chosen else -1 for label in dict.fromkeys(found.y)}


def _for_script(found: Examples, positive: str | None, say: Words) -> dict[str, Any]:
    """Numbers go as text, so that the script finds a score of exactly 0 just where ``trace`` does."""
    signs = _signs(found, positive)
    show = Numbers(exact.leaves(found.X))

    def text(value: Fraction) -> str:
        return str(value) if len(show(value)) > limits.TRACE_DIGITS else show(value)

    labels = {-1: "-1", 1: "+1"} | class_names(signs, say)
    points = [{"x": list(map(text, x)), "y": signs[label]} for x, label in zip(found.X, found.y)]
    return {"points": points, "names": found.names, "labels": [labels[1], labels[-1]]}


def page(found: Examples, positive: str | None, say: Words) -> str:
    if len(found.names) != 2:
        raise Refusal("play_features", count=len(found.names), names=found.names)
    if len(found.X) > _MOST_POINTS:
        raise Refusal("play_rows", count=len(found.X), limit=_MOST_POINTS)
    exact.matrix(found.X)  # refuses numbers with too many digits
    presets = {name: _for_script(points, None, say) for name, points in _presets().items()}
    given = {
        "presets": {"first": _for_script(found, positive, say), **presets},
        "limits": {
            "points": _MOST_POINTS,
            "firstSteps": limits.PAGE_STEPS,
            "steps": limits.TRACE_STEPS,
            "products": limits.TRACE_CELLS,
            "unitDigits": 6 * limits.TRACE_DIGITS,
        },
        "lang": say.lang,
        "words": templates(
            say, [*sentences("pages"), "so_update", "so_keep", "no_boundary", "now", "average"]
        ),
    }
    return pages.render([], say("play_title"), say.lang, "rosenblatt.course:play.html", given=given, say=say)
