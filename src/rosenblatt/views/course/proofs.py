"""A verdict on separability, in words and as JSON."""

from typing import Any

from rosenblatt.lessons.separation import Separability, sides_of
from rosenblatt.views.course.numbers import Numbers
from rosenblatt.views.render.document import Document, Grid, Lines, Title
from rosenblatt.views.render.terminal import Screen
from rosenblatt.wording.words import Words

_FIELDS = [
    "separable",
    "weights",
    "bias",
    "radius",
    "gamma",
    "mistake_bound",
    "maximal",
    "updates",
    "converged",
    "witness",
    "shares",
]


def document(result: Any, say: Words, first_row: int) -> Document:
    show = Numbers()
    if result.classes:
        each = (
            [Title(say("against_rest", label)), *document(one, say, first_row)]
            for label, one in result.classes.items()
        )
        return [block for blocks in each for block in blocks]
    if result.separable is None:
        return [say("undecided")]
    positive = say("positive_class", result.positive)
    if not result.separable:
        rows = [
            [str(n + first_row), f"{sides_of(result)[n]:+.0f}", show(share)]
            for n, share in zip(result.rows, result.shares)
        ]
        lines = [say("not_separable"), positive, say("witness", show(result.witness.tolist()))]
        return [Lines(lines), Grid([say("row"), "y", say("share")], sorted(rows, key=lambda row: row[1]), ())]
    weights = [0.0 if abs(w) < 1e-13 else w for w in (*result.weights.tolist(), result.bias)]
    lines = [
        say("separable"),
        positive,
        say("widest" if result.maximal else "some_plane", show.equation(weights[:-1], weights[-1])),
        say("radius", show(result.radius), show(result.radius**2), show(result.gamma)),
        say(
            "bound",
            f"{result.mistake_bound:,.2f}" if result.mistake_bound < 1e12 else show(result.mistake_bound),
        ),
        say("made" if result.converged else "made_so_far", f"{result.updates:,}"),
    ]
    return [Lines(lines)]


def as_text(result: Separability, lang: str | None) -> str:
    return Screen().render(document(result, Words(lang), 0)).rstrip()


def as_json(result: Separability) -> dict[str, Any]:
    values = {name: getattr(result, name) for name in _FIELDS}
    classes = (
        None
        if result.classes is None
        else {str(label): as_json(one) for label, one in result.classes.items()}
    )
    return {
        **{name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()},
        "rows": result.rows and [row + 1 for row in result.rows],
        "positive": None if result.positive is None else str(result.positive),
        "classes": classes,
    }
