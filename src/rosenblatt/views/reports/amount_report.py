"""The parts of a report that are for an amount only."""

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator

from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.views.render import style
from rosenblatt.views.render.document import Cards, Document, Pictures, Title, amount, percent
from rosenblatt.views.reports import amount_results
from rosenblatt.wording.words import Words

_DRAWN_ROWS, _TICKS = 1_000, 4


def cards(facts: dict, say: Words) -> Cards:
    shown = [
        (say("mean_error"), amount(facts["mae"]), say("mean_error_means")),
        (say("guessing_mean"), amount(facts["baseline_mae"]), say("always_amount", amount(facts["mean"]))),
    ]
    if facts["r2"] is not None:
        shown.append(("R²", percent(facts["r2"]), say("r2_card")))
    return Cards(shown)


def _predicted_against_true(evaluation: Evaluation, say: Words) -> str:
    sample, ax = evaluation.sample.at_most(_DRAWN_ROWS), style.page_panel(height=3.9)
    predicted, truth = sample.scores[:, 0], sample.truth
    ends = np.array([min(predicted.min(), truth.min()), max(predicted.max(), truth.max())])
    ends += (np.diff(ends) or 1) * np.array([-0.03, 0.03])
    (line,) = ax.plot(ends, ends, color="grey", ls=":")
    ax.plot(predicted, truth, "o", color=style.colour(1), ms=3, mew=0, alpha=0.5)
    ax.set(xlim=ends, ylim=ends)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(_TICKS))
        axis.set_major_formatter(FuncFormatter(lambda value, _: amount(value)))
    titles = say("head_predicted"), say("head_true"), say("predicted_against_true")
    return style.svg(style.finish(ax, *titles, {say("exactly_right"): line}, below=True))


def scores(facts: dict, evaluation: Evaluation, say: Words) -> Document:
    drawn = len(evaluation.sample.at_most(_DRAWN_ROWS).truth)
    return [
        Title(say("how_far_off")),
        *amount_results.tables(facts, say),
        say("dots_drawn", drawn, facts["rows"]),
        Pictures([_predicted_against_true(evaluation, say)]),
    ]
