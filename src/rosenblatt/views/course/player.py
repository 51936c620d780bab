"""The page that steps and plays through a trace."""

from collections.abc import Iterable
from typing import Any

from rosenblatt import limits
from rosenblatt.lessons.rule import running_mean
from rosenblatt.messages import Message
from rosenblatt.views.course.traces import TraceView
from rosenblatt.views.render import pages
from rosenblatt.wording.words import Words

_ARITHMETIC_LINES = 4  # of a step's explanation: the row, its score, the test, and what is added
_NAMED_LABELS = 3  # of those that share a class
_MOST_BLANKS = 4  # in a sentence that a script fills in
_SCRIPT_WORDS = (
    "play", "pause", "weights_now", "updates_chart", "no_boundary", "out_of_frame",
    "guess_right", "guess_wrong",
)  # fmt: skip


def templates(say: Words, names: Iterable[str]) -> dict[str, str]:
    """Sentences with their blanks left in, for a page's script."""
    return {name: say(name, *(f"{{{n}}}" for n in range(_MOST_BLANKS))) for name in names}


def class_names(signs: dict[Any, int], say: Words) -> dict[int, str]:
    return {
        sign: say.listed([str(label) for label in signs if signs[label] == sign], _NAMED_LABELS)
        for sign in signs.values()
    }


def _ending(view: TraceView) -> dict[str, Any]:
    """How the run ends, and the step from which that is known. With --epochs, a run goes on past it."""
    done, setup = view.done, view.setup
    text = view.say(f"run_{done.stop_reason}", done.period or len(done.updates))
    visits, seen = len(done.steps) // len(done.updates), {(setup.weights, setup.bias)}
    for count in range(visits, len(done.steps), visits):
        end = done.steps[count - 1]
        if (end.weights, end.bias) in seen:
            return {"step": count, "text": text}
        seen.add((end.weights, end.bias))
    return {"step": len(done.steps), "text": text}


def _steps(view: TraceView) -> list[dict[str, Any]]:
    """The start, and then each step."""

    def state(holder: Any) -> dict[str, Any]:
        return {
            "now": list(map(float, (*holder.weights, holder.bias))),
            "state": view.held(holder),
        }

    steps = [{**state(view.setup), "text": view.rule_lines(), "more": []}]
    for n, (step, mean) in enumerate(zip(view.done.steps, running_mean(view.done.steps))):
        lines = view.explanation(n)
        steps.append(
            {
                **state(step),
                "epoch": step.epoch,
                "row": step.row,
                "updated": step.updated,
                "mean": list(map(float, mean)),
                "text": lines[:_ARITHMETIC_LINES],
                "more": lines[_ARITHMETIC_LINES : _ARITHMETIC_LINES + 1],
            }
        )
    return steps


def page(view: TraceView, average: bool, pocket: bool) -> str:
    done, setup, say = view.done, view.setup, view.say
    limits.check(len(done.steps), limits.PAGE_STEPS, Message("many_page_steps"))
    if not done.steps:
        return pages.render(view.document(), say("trace_title"), say.lang)
    conventions, table, *rest = view.document(False, average, pocket)
    given = {
        "points": [{"x": list(map(float, x)), "y": y} for x, y in zip(setup.X, setup.y)],
        "names": setup.names or [f"x{j}" for j in range(1, len(setup.weights) + 1)],
        "epochs": len(done.updates),
        "mostUpdates": max(done.updates),
        "steps": _steps(view),
        "ending": _ending(view),
        "words": templates(say, _SCRIPT_WORDS),
    }
    extra = {"conventions": [conventions], "table": [table], "given": given, "say": say}
    return pages.render(
        rest, say("trace_title"), say.lang, "player.html", labels=class_names(setup.signs, say), **extra
    )
