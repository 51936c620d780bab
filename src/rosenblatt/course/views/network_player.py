"""The page that draws a network, and plays each step: values going forward, and δ going back."""

from collections.abc import Sequence
from typing import Any

from rosenblatt import limits
from rosenblatt.course.rules.values import mapped
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.numbers import NumberFormat
from rosenblatt.course.views.player import script_sentences
from rosenblatt.display import pages
from rosenblatt.messages import Refusal

_PLAYED_STEPS = 200  # a longer run plays only its first steps and its last
_DRAWN_DECIMALS = 4  # the picture has no room for more; the arithmetic beside it has them all
_SENTENCES = ("play", "pause", "replay", "network_start", "edges_weights", "edges_gradients", "edges_new")


def _step_for_script(view: NetworkView, n: int, show: NumberFormat) -> dict[str, Any]:
    """Return all that the page's script shows of a network's step ``n``, with every number as text."""

    def as_texts(values: Sequence) -> Any:
        return mapped(show, tuple(values))

    step = view.run.steps[n]
    return {
        "line": view.step_line(n),
        "values": as_texts([view.setup.X[step.row], *step.outputs]),
        "targets": as_texts(view.setup.targets_of(step.row)),
        "deltas": as_texts(step.deltas),
        "before": as_texts(view.before(n)),
        "gradients": as_texts(step.gradients),
        "batch": as_texts(step.batch_gradients),
        "after": as_texts(step.layers),
        "stages": [stage._asdict() for stage in view.working(n).stages()],
    }


def page(view: NetworkView) -> str:
    """Return a self-contained HTML page that plays a network's run. Refuse a layer too wide to draw."""
    say = view.say
    columns = [view.names.features, *view.names.units]
    widest = max(map(len, columns))
    if widest > limits.DRAWN_UNITS:
        raise Refusal("many_drawn_units", count=widest, limit=limits.DRAWN_UNITS)
    decimals = _DRAWN_DECIMALS
    if view.decimals is not None:
        decimals = min(view.decimals, _DRAWN_DECIMALS)
    show = NumberFormat.of(view.setup, decimals)
    shown = view.shown_steps(_PLAYED_STEPS)
    script_data = {
        "columns": columns,
        "steps": [_step_for_script(view, n, show) for n in shown],
        "words": script_sentences(say, _SENTENCES),
    }
    document = view.brief()
    left_out = len(view.run.steps) - len(shown)
    if left_out:
        document.insert(0, say("steps_left_out", left_out))
    template = "rosenblatt.course:player_network.html"
    return pages.render(document, say("network_title"), say.lang, template, given=script_data, say=say)
