"""A verdict on separability, in words and as JSON."""

from typing import Any

from rosenblatt.course.separation import Verdict, sides_of
from rosenblatt.course.views.numbers import Numbers
from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.wording.words import Words


def document(result: Verdict, say: Words, first_row: int) -> Document:
    show = Numbers()
    if result.classes:
        blocks: Document = []
        for label, one in result.classes.items():
            blocks += [Title(say("against_rest", label)), *document(one, say, first_row)]
        return blocks
    facts = as_json(result)
    positive = say("positive_class", result.positive)
    if result.separable is None:
        return [say("undecided")]
    if not result.separable:
        rows = [
            [str(n + first_row), f"{sides_of(result)[n]:+.0f}", show(share)]
            for n, share in zip(result.rows or [], facts["shares"])
        ]
        lines = [say("not_separable"), positive, say("witness", show(facts["witness"]))]
        return [Lines(lines), Grid([say("row"), "y", say("share")], sorted(rows, key=lambda row: row[1]), ())]
    weights = [0.0 if abs(w) < 1e-13 else w for w in (*facts["weights"], facts["bias"])]
    radius = facts["radius"]
    gamma = facts["gamma"]
    bound = facts["mistake_bound"]
    lines = [
        say("separable"),
        positive,
        say("widest" if result.maximal else "some_plane", show.equation(weights[:-1], weights[-1])),
        say("radius", show(radius), show(radius**2), show(gamma)),
        say("bound", f"{bound:,.2f}" if bound < 1e12 else show(bound)),
        say("made" if result.converged else "made_so_far", f"{result.updates:,}"),
    ]
    return [Lines(lines)]


def as_json(result: Verdict) -> dict[str, Any]:
    names = "separable weights bias radius gamma mistake_bound maximal updates converged witness shares"
    values = {name: getattr(result, name) for name in names.split()}
    return {
        **{name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()},
        "rows": result.rows and [row + 1 for row in result.rows],
        "positive": None if result.positive is None else str(result.positive),
        "classes": result.classes and {str(label): as_json(one) for label, one in result.classes.items()},
    }
