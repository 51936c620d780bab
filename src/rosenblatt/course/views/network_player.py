"""The page that draws a network, and plays each step: values going forward, and δ going back."""

from typing import Any

from rosenblatt import limits
from rosenblatt.course.exact import mapped
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.numbers import Numbers
from rosenblatt.course.views.player import templates
from rosenblatt.display import pages
from rosenblatt.messages import Refusal

_PLAYED_STEPS = 200  # a longer run plays only its first steps and its last
_DRAWN_DECIMALS = 4  # the picture has no room for more; the arithmetic beside it has them all


def _step(view: NetworkView, n: int, show: Numbers) -> dict[str, Any]:
    def texts(values: list[Any]) -> Any:
        return mapped(show, tuple(values))

    setup = view.setup
    step = view.run.steps[n]
    return {
        "line": view.step_line(n),
        "values": texts([setup.X[step.row], *step.outputs]),
        "targets": texts(list(setup.targets[step.row])) if setup.targets else [],
        "deltas": texts(step.deltas),
        "before": texts(view.before(n)),
        "gradients": texts(step.gradients),
        "after": texts(step.layers),
        "stages": [stage._asdict() for stage in view.working(n).stages()],
    }


def page(view: NetworkView) -> str:
    say = view.say
    columns = [view.names.inputs[0], *view.names.units]
    if max(map(len, columns)) > limits.DRAWN_UNITS:
        raise Refusal("many_drawn_units", count=max(map(len, columns)), limit=limits.DRAWN_UNITS)
    show = Numbers.of(
        view.setup, _DRAWN_DECIMALS if view.decimals is None else min(view.decimals, _DRAWN_DECIMALS)
    )
    shown = view.shown_steps(_PLAYED_STEPS)
    given = {
        "columns": columns,
        "steps": [_step(view, n, show) for n in shown],
        "words": templates(
            say, ["play", "pause", "replay", "network_start", "edges_weights", "edges_gradients", "edges_new"]
        ),
    }
    left_out = len(view.run.steps) - len(shown)
    document = ([say("steps_left_out", left_out)] if left_out else []) + view.brief()
    return pages.render(
        document,
        say("network_title"),
        say.lang,
        "rosenblatt.course:player_network.html",
        given=given,
        say=say,
    )
