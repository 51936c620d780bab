"""The parts of an HTML report that are particular to a model of an amount. It follows ``parts.Report``."""

from typing import Any

import numpy as np

from rosenblatt.display import style
from rosenblatt.display.document import Cards, Document, Figure, Figures, Title, amount, percent
from rosenblatt.engine.rows import Array
from rosenblatt.presenters.amount import results
from rosenblatt.reports import charts
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

_DRAWN_ROWS = 1_000  # the most dots in the figure of predicted against true amounts
# For the grey band in that figure, rows are grouped by their prediction.
_MOST_GROUPS = 8
_FEWEST_ROWS_IN_GROUP = 30
_BAND_QUANTILES = (0.05, 0.95)


def summary(facts: dict, say: Words) -> list[str]:
    """Return a verdict on the model, and then sentences on its mean error and on its ranges."""
    if facts["scored_on"].kind == "on_training":
        return [say("verdict_unknown"), say("on_training_means")]
    baseline = results.baseline_name(facts, say)
    has_rule = "baseline_rule" in facts
    amounts = [amount(facts["mae"]), amount(facts["baseline_mae"]), amount(facts["mean"])]
    evidence = say("off_by_cycle" if has_rule else "off_by", *amounts, baseline=baseline, **facts)
    if facts["beats_guessing"] is None:
        return [say("verdict_unknown"), evidence]
    if not facts["beats_guessing"]:
        return [say("verdict_no_better"), evidence]
    verdict = say("verdict_better")
    if facts["mae"] < facts["baseline_mae"]:
        evidence += " " + say("error_cut_by", 1 - facts["mae"] / facts["baseline_mae"])
    elif has_rule:
        verdict = say("verdict_cycle_wins", baseline)
    sentences = [verdict, evidence]
    if facts["mean_range"] is not None:
        sentences.append(say("range_is", amount(facts["mean_range"])))
    if facts["coverage"] is not None:
        sentences.append(say("range_held", facts["coverage"]))
    return sentences


def cards(facts: dict, say: Words) -> Cards:
    """Return the report's key figures: the mean error, that of the baseline, and R²."""
    baseline_means = say(
        "cycle_means" if "baseline_rule" in facts else "always_amount", amount(facts["mean"])
    )
    figures = [
        (say("mean_error"), amount(facts["mae"]), say("mean_error_means")),
        (results.baseline_name(facts, say), amount(facts["baseline_mae"]), baseline_means),
    ]
    if facts["r2"] is not None:
        figures.append(("R²", percent(max(facts["r2"], 0)), say("r2_card")))
    return Cards(figures)


def colours(facts: dict) -> list[int]:
    """Return the number of the colour of the model's only output, which is the palette's first."""
    return [0]


def decisions(facts: dict, say: Words) -> Document:
    """Return no sections, since a model of an amount has no cutoff for a reader to choose."""
    return []


def _draw_error_band(
    ax: Any, task: Amount, sample: ScoreSample, groups: int, drawn_predictions: Array
) -> Any:
    """Shade where 90% of the true amounts lie, in ``groups`` groups of rows with about the same prediction.

    The band is extended to the lowest and highest of ``drawn_predictions``. Return its handle for a legend.
    """
    predictions = task.predicted(sample.scores, tie_positive=False)
    centres = []
    error_ranges = []
    for rows in np.array_split(np.argsort(predictions), groups):
        centres.append(np.median(predictions[rows]))
        error_ranges.append(np.quantile(sample.truth[rows] - predictions[rows], _BAND_QUANTILES))
    xs = np.array([drawn_predictions.min(), *centres, drawn_predictions.max()])
    below, above = np.array([error_ranges[0], *error_ranges, error_ranges[-1]]).T
    return ax.fill_between(xs, xs + below, xs + above, color="grey", alpha=0.22, lw=0)


def _predicted_against_true(evaluation: Evaluation, say: Words) -> str:
    """Return an SVG with a dot for each row at its predicted and true amount, and a band of the errors."""
    task = evaluation.task
    assert isinstance(task, Amount)
    drawn = evaluation.sample.at_most(_DRAWN_ROWS)
    predicted = task.predicted(drawn.scores, tie_positive=False)
    low = min(predicted.min(), drawn.truth.min())
    high = max(predicted.max(), drawn.truth.max())
    padding = 0.03 * (high - low or 1)
    limits = (low - padding, high + padding)

    ax = style.page_panel(height=4.1)
    (diagonal,) = ax.plot(limits, limits, color="grey", ls=":")
    legend = {say("exactly_right"): diagonal}
    groups = min(_MOST_GROUPS, len(evaluation.sample.truth) // _FEWEST_ROWS_IN_GROUP)
    if groups:
        legend[say("nine_in_ten")] = _draw_error_band(ax, task, evaluation.sample, groups, predicted)
    ax.plot(predicted, drawn.truth, "o", color=style.colour(0), ms=3, mew=0, alpha=0.55)
    ticks, labels = charts.number_ticks(*limits, task.column)
    ax.set_xticks(ticks, labels)
    ax.set_yticks(ticks, labels)
    ax.set(xlim=limits, ylim=limits)
    return style.svg(style.finish(ax, say("head_predicted"), say("head_true"), legend=legend, below=True))


def scores(facts: dict, evaluation: Evaluation, say: Words) -> Document:
    """Return the report's section on the errors: their table, and predicted against true amounts."""
    caption = say("dots_drawn")
    dots = len(evaluation.sample.at_most(_DRAWN_ROWS).truth)
    if dots < facts["rows"]:
        caption += " " + say("dots_cut", dots, facts["rows"])
    figure = Figure(say("predicted_against_true"), _predicted_against_true(evaluation, say), caption)
    return [Title(say("how_far_off")), *results.tables(facts, say), Figures([figure])]


def learning(losses: list[float], errors: list[float], counts_updates: bool, say: Words) -> Figure:
    """Return the curve of each epoch's held-out error or, if that was not measured, of its loss.

    The errors have the amount's unit and the losses do not, so the two cannot share an axis.
    """
    if errors:
        return charts.learning({say("held_out_mean_error"): errors}, False, say)
    return charts.learning({say("cost_per_row"): losses}, False, say)


def glossary(facts: dict, say: Words) -> list[str]:
    """Return the sentence that gives the mean error's confidence interval, if it has one."""
    if not facts["mae_interval"]:
        return []
    low, high = facts["mae_interval"]
    return [say("mae_interval_line", amount(low), amount(high))]


def mistakes_intro(count: int, say: Words) -> str:
    return say("amount_mistakes")


def kind_title(mistake: Mistake, evaluation: Evaluation, say: Words) -> str:
    """Return the title for the predictions that are too high, or too low, as that of ``mistake`` is."""
    sentence = "too_high" if mistake.predicted > mistake.truth else "too_low"
    return say(sentence, evaluation.kinds[mistake.kind])


def about_mistake(mistake: Mistake, evaluation: Evaluation, say: Words) -> dict[str, str]:
    """Return a mistaken row's true and predicted amount as text, by their headings."""
    spelling = evaluation.tally.spelling
    return {say("head_true"): spelling(mistake.truth), say("head_predicted"): spelling(mistake.predicted)}
