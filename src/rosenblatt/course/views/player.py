"""The page that steps and plays through a trace of the two-class perceptron."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.course.runs import worktable
from rosenblatt.course.runs.neuron_run import HasWeights, NeuronRun, setup_of
from rosenblatt.course.views.traces import TraceView
from rosenblatt.display import pages
from rosenblatt.messages import Message
from rosenblatt.wording.words import Words

_ARITHMETIC_LINES = 4  # of a step's explanation: the row, its score, the test, and what is added
_NAMED_LABELS = 3  # in the legend, of the labels that share a sign
_MOST_BLANKS = 4  # in a sentence that a script fills in
_SENTENCES = (
    "play pause replay average weights_now updates_chart no_boundary out_of_frame guess_right guess_wrong"
)


def script_sentences(say: Words, names: Iterable[str]) -> dict[str, str]:
    """Return the named sentences with the blanks {0}, {1} and so on left in, for a page's script to fill."""
    blanks = [f"{{{n}}}" for n in range(_MOST_BLANKS)]
    return {name: say(name, *blanks) for name in names}


def legend_names(signs: dict[object, int], say: Words) -> dict[int, str]:
    """Map each of -1 and +1 to a legend's text, which lists the labels that ``signs`` maps to it."""
    labels_by_sign: dict[int, list[str]] = {}
    for label, sign in signs.items():
        labels_by_sign.setdefault(sign, []).append(str(label))
    return {sign: say.listed(labels, _NAMED_LABELS) for sign, labels in labels_by_sign.items()}


def _inseparable_lines(view: TraceView) -> list[str]:
    """Return a sentence that says that no boundary separates the run's rows, or none if that is unproven."""
    setup = view.setup
    if view.run.stop_reason == "converged" or len(set(setup.y)) < 2:
        return []
    from rosenblatt.course.separation import decide  # SciPy is slow to load

    if decide(np.array(setup.X, float), np.array(setup.y, float)).separable is not False:
        return []
    if len(setup.weights) == 2:
        return [view.say("no_line")]
    return [view.say("no_hyperplane")]


def _steps_until_outcome(run: NeuronRun) -> int:
    """Return after how many steps a run has converged or cycled. With --epochs it may go on past that."""
    setup = setup_of(run)
    epoch_length = len(setup.order)
    seen = {(setup.weights, setup.bias)}
    for step_count in range(epoch_length, len(run.steps), epoch_length):
        last_step = run.steps[step_count - 1]
        state = (last_step.weights, last_step.bias)
        if state in seen:
            return step_count
        seen.add(state)
    return len(run.steps)


def _steps_for_script(view: TraceView, average: bool) -> list[dict[str, Any]]:
    """Return what the page's script shows at the start of a run, and then after each step."""

    def weights(state: HasWeights) -> dict[str, Any]:
        return {"now": list(map(float, (*state.weights, state.bias))), "state": view.weights_text(state)}

    setup = view.setup
    average_names = worktable.average_names(setup)
    table = worktable.with_averages(setup, worktable.work_out(setup, len(view.run.steps)))
    steps = [{**weights(setup), "text": view.rule_lines(), "more": []}]
    for n, (step, cells) in enumerate(zip(view.run.steps, table)):
        lines = view.explanation(n)
        shown = len(lines) if setup.is_batch else _ARITHMETIC_LINES  # a batch's update is in the last lines
        mean = [float(cells[name]) for name in average_names] if average else None
        steps.append(
            {
                **weights(step),
                "epoch": step.epoch,
                "row": step.row,
                "updated": step.updated,
                "mean": mean,
                "text": lines[:shown],
                "more": lines[shown : shown + 1],
            }
        )
    return steps


def page(view: TraceView, average: bool, pocket: bool) -> str:
    """Return an HTML page that plays a perceptron's run, with its average or its pocket if asked."""
    run = view.run
    setup = view.setup
    say = view.say
    limits.check(len(run.steps), limits.PAGE_STEPS, Message("many_page_steps"))
    if not run.steps:
        return pages.render(view.document(), say("trace_title"), say.lang)
    conventions, table, ending, *extras = view.document(average=average, pocket=pocket)
    inseparable = _inseparable_lines(view)
    outcome = say(f"run_{run.stop_reason}", run.period or len(run.updates))
    # On a narrow screen the script drops these columns in turn, since each step's arithmetic has them too.
    spare = ("x", view.label_letter, view.heading("prediction"), say("margin"), "Δb", "Δw", say("score"))
    last_weight_heading = "b" if setup.has_bias else "w"
    script_data = {
        "points": [{"x": list(map(float, x)), "y": y} for x, y in zip(setup.X, setup.y)],
        "names": setup.names or [f"x{j}" for j in range(1, len(setup.weights) + 1)],
        "epochs": len(run.updates),
        "mostUpdates": max(run.updates),
        "steps": _steps_for_script(view, average),
        "average": average,
        "spareColumns": [table.header.index(heading) for heading in spare if heading in table.header],
        "lastWeightColumn": table.header.index(last_weight_heading),
        "ending": {"step": _steps_until_outcome(run), "text": " ".join([outcome, *inseparable])},
        "words": script_sentences(say, _SENTENCES.split()),
    }
    return pages.render(
        [ending, *inseparable, *extras],
        say("trace_title"),
        say.lang,
        "rosenblatt.course:player.html",
        given=script_data,
        say=say,
        conventions=[conventions],
        table=[table],
        labels=legend_names(setup.signs, say),
    )
