"""The page that steps and plays through a trace."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.course.runs import worktable
from rosenblatt.course.runs.neuron_run import State
from rosenblatt.course.views.traces import TraceView
from rosenblatt.display import pages
from rosenblatt.messages import Message
from rosenblatt.wording.words import Words

_ARITHMETIC_LINES = 4  # of a step's explanation: the row, its score, the test, and what is added
_NAMED_LABELS = 3  # of those that share a class
_MOST_BLANKS = 4  # in a sentence that a script fills in
_SCRIPT_WORDS = (
    "play pause replay average weights_now updates_chart no_boundary out_of_frame guess_right guess_wrong"
)


def templates(say: Words, names: Iterable[str]) -> dict[str, str]:
    """Return sentences with their blanks left in, for a page's script to fill."""
    return {name: say(name, *(f"{{{n}}}" for n in range(_MOST_BLANKS))) for name in names}


def class_names(signs: dict[object, int], say: Words) -> dict[int, str]:
    return {
        sign: say.listed([str(label) for label in signs if signs[label] == sign], _NAMED_LABELS)
        for sign in signs.values()
    }


def _is_inseparable(view: TraceView) -> bool:
    if view.run.stop_reason == "converged" or len(set(view.setup.y)) < 2:
        return False
    from rosenblatt.course.separation import decide  # SciPy is slow to load

    return decide(np.array(view.setup.X, float), np.array(view.setup.y, float)).separable is False


def _ending(view: TraceView, verdict: list[str]) -> dict[str, Any]:
    """Return how the run ends, and the step from which that is known. With --epochs it may go on past it."""
    run = view.run
    setup = view.setup
    text = " ".join([view.say(f"run_{run.stop_reason}", run.period or len(run.updates)), *verdict])
    visits = len(run.steps) // len(run.updates)
    seen = {(setup.weights, setup.bias)}
    for count in range(visits, len(run.steps), visits):
        end = run.steps[count - 1]
        if (end.weights, end.bias) in seen:
            return {"step": count, "text": text}
        seen.add((end.weights, end.bias))
    return {"step": len(run.steps), "text": text}


def _steps(view: TraceView, average: bool) -> list[dict[str, Any]]:
    """Return what the script shows at the start, and then after each step."""

    def weights(state: State) -> dict[str, Any]:
        return {"now": list(map(float, (*state.weights, state.bias))), "state": view.held(state)}

    setup = view.setup
    steps = [{**weights(view.setup), "text": view.rule_lines(), "more": []}]
    table = worktable.averaged(setup, worktable.rows(setup, len(view.run.steps)))
    for n, (step, cells) in enumerate(zip(view.run.steps, table)):
        lines = view.explanation(n)
        mean = [float(cells[name]) for name in worktable.averages(setup)]
        facts = {
            "epoch": step.epoch,
            "row": step.row,
            "updated": step.updated,
            "mean": mean if average else None,
        }
        words = {"text": lines[:_ARITHMETIC_LINES], "more": lines[_ARITHMETIC_LINES:][:1]}
        steps.append(weights(step) | facts | words)
    return steps


def page(view: TraceView, average: bool, pocket: bool) -> str:
    run = view.run
    setup = view.setup
    say = view.say
    limits.check(len(run.steps), limits.PAGE_STEPS, Message("many_page_steps"))
    if not run.steps:
        return pages.render(view.document(), say("trace_title"), say.lang)
    conventions, table, *rest = view.document(False, average, pocket)
    verdict = (
        [say("no_line" if len(setup.weights) == 2 else "no_hyperplane")] if _is_inseparable(view) else []
    )
    spare = ("x", view.target, view.heading("prediction"), say("margin"), "Δb", "Δw", say("score"))
    given = {
        "points": [{"x": list(map(float, x)), "y": y} for x, y in zip(setup.X, setup.y)],
        "names": setup.names or [f"x{j}" for j in range(1, len(setup.weights) + 1)],
        "epochs": len(run.updates),
        "mostUpdates": max(run.updates),
        "steps": _steps(view, average),
        "average": average,
        "spareColumns": [table.header.index(heading) for heading in spare if heading in table.header],
        "lastWeightColumn": table.header.index("b" if setup.has_bias else "w"),
        "ending": _ending(view, verdict),
        "words": templates(say, _SCRIPT_WORDS.split()),
    }
    parts = {"conventions": [conventions], "table": [table], "labels": class_names(setup.signs, say)}
    return pages.render(
        [rest[0], *verdict, *rest[1:]],
        say("trace_title"),
        say.lang,
        "rosenblatt.course:player.html",
        given=given,
        say=say,
        **parts,
    )
