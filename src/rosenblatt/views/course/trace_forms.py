"""A trace of any rule as JSON, at the prompt, in a notebook and in LaTeX."""

from dataclasses import asdict, fields, replace
from typing import Any

from rosenblatt.lessons import tracing
from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.tracing import Trace
from rosenblatt.views.course.variants import view_of
from rosenblatt.views.render import latex
from rosenblatt.views.render.document import Document
from rosenblatt.views.render.terminal import Screen
from rosenblatt.wording.words import Words

_SHOWN_STEPS = 200  # in a notebook or at the prompt
_FIELDS = ("updates", "weights", "bias", "average_weights", "average_bias", "stop_reason", "period", "scores")


def as_json(done: Trace, pocket: bool, voted: bool = False) -> dict[str, Any]:
    """Rows count from 1 here, as everywhere in the command."""
    setup = tracing.setup_of(done)
    rule, steps = setup.rule, [{**asdict(step), "row": step.row + 1} for step in done.steps]
    facts = {"steps": steps, **{name: getattr(done, name) for name in _FIELDS}}
    settings = {
        "weights": setup.weights,
        "bias": setup.bias,
        **{field.name: getattr(rule, field.name) for field in fields(rule)},
        "zero_one": setup.zero_one,
        "order": [row + 1 for row in setup.order],
        "labels": {
            str(label): max(sign, 0) if setup.zero_one else sign for label, sign in setup.signs.items()
        },
    }
    for step, own in zip(steps, done.steps):
        if isinstance(rule, ManyClasses):
            step["prediction"] = str(own.prediction)
        elif isinstance(rule, Adaline):
            step["error"] = setup.y[own.row] - own.score
        elif setup.zero_one:
            step["error"] = max(setup.y[own.row], 0) - own.prediction
    if isinstance(rule, ManyClasses):
        settings["classes"] = list(map(str, rule.classes))
    if isinstance(rule, Dual):
        facts |= {"alpha": done.alpha, "gram": rule.gram(setup.X)}
    if pocket:
        facts["pocket"] = [{"step": n + 1, "right": right} for n, right in tracing.pocket(done).items()]
    if voted:
        facts["votes"] = tracing.votes(done)
        facts["voted"] = list(map(rule.predict, facts["votes"]))
    return {**facts, "settings": settings}


def _brief(done: Trace, lang: str | None) -> Document:
    say, hidden = Words(lang), len(done.steps) - _SHOWN_STEPS
    view = view_of(done, say)
    if hidden <= 0:
        return view.document()
    table = view_of(replace(done, steps=done.steps[:_SHOWN_STEPS]), say).table()
    return [*view.preamble(), table, say("omitted", f"{hidden:,}"), view.ending()]


def as_text(done: Trace, lang: str | None) -> str:
    return Screen().render(_brief(done, lang)).rstrip()


def as_fragment(done: Trace, lang: str | None) -> str:
    from rosenblatt.views.render import pages

    return pages.fragment(_brief(done, lang))


def as_latex(done: Trace, lang: str | None) -> str:
    return latex.render(view_of(done, Words(lang)).document())
