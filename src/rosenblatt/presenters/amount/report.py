"""The parts of a report that are for an amount only."""

import numpy as np

from rosenblatt.display import style
from rosenblatt.display.document import Cards, Document, Figure, Figures, Title, amount, percent
from rosenblatt.presenters.amount import results
from rosenblatt.reports import charts
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

_DRAWN_ROWS = 1_000
_BANDS = 8
_BAND_ROWS = 30
_RANGE_ENDS = 0.05, 0.95


def summary(facts: dict, say: Words) -> list[str]:
    """Return the verdict, and then the sentences that back it."""
    if facts["scored_on"].kind == "on_training":
        return [say("verdict_unknown"), say("on_training_means")]
    off = say("off_by", *(amount(facts[name]) for name in ("mae", "baseline_mae", "mean")), **facts)
    if not facts["beats_guessing"]:
        return [say("verdict_unknown" if facts["beats_guessing"] is None else "verdict_no_better"), off]
    if facts["mae"] < facts["baseline_mae"]:
        off += " " + say("error_cut_by", 1 - facts["mae"] / facts["baseline_mae"])
    sentences = [say("verdict_better"), off]
    if facts["mean_range"] is not None:
        sentences.append(say("range_is", amount(facts["mean_range"])))
    if facts["coverage"] is not None:
        sentences.append(say("range_held", facts["coverage"]))
    return sentences


def cards(facts: dict, say: Words) -> Cards:
    shown = [
        (say("mean_error"), amount(facts["mae"]), say("mean_error_means")),
        (say("guessing_mean"), amount(facts["baseline_mae"]), say("always_amount", amount(facts["mean"]))),
    ]
    if facts["r2"] is not None:
        shown.append(("R²", percent(max(facts["r2"], 0)), say("r2_card")))
    return Cards(shown)


def colours(facts: dict) -> list[int]:
    return [0]


def decisions(facts: dict, say: Words) -> Document:
    return []


def _predicted_against_true(evaluation: Evaluation, say: Words) -> str:
    """The band shows where 90% of the true amounts lie, among rows with about the same prediction."""
    sample = evaluation.sample
    ax = style.page_panel(height=4.1)
    task = evaluation.task
    assert isinstance(task, Amount)
    drawn = sample.at_most(_DRAWN_ROWS)
    predicted = drawn.scores[:, 0]
    truth = drawn.truth
    ends = np.array([min(predicted.min(), truth.min()), max(predicted.max(), truth.max())])
    ends += (np.diff(ends) or 1) * np.array([-0.03, 0.03])
    legend = {say("exactly_right"): ax.plot(ends, ends, color="grey", ls=":")[0]}
    if bands := min(_BANDS, len(sample.truth) // _BAND_ROWS):
        order = np.argsort(sample.scores[:, 0])
        parts = [(sample.scores[rows, 0], sample.truth[rows]) for rows in np.array_split(order, bands)]
        xs = np.array([predicted.min(), *(np.median(x) for x, _ in parts), predicted.max()])
        reach = np.array([np.quantile(y - x, _RANGE_ENDS) for x, y in (parts[0], *parts, parts[-1])])
        legend[say("nine_in_ten")] = ax.fill_between(xs, *(xs + reach.T), color="grey", alpha=0.22, lw=0)
    ax.plot(predicted, truth, "o", color=style.colour(0), ms=3, mew=0, alpha=0.55)
    ticks = charts.number_ticks(ends[0], ends[1], task.column)
    ax.set_xticks(*ticks)
    ax.set_yticks(*ticks)
    ax.set(xlim=ends, ylim=ends)
    return style.svg(style.finish(ax, say("head_predicted"), say("head_true"), "", legend, below=True))


def scores(facts: dict, evaluation: Evaluation, say: Words) -> Document:
    caption = say("dots_drawn")
    drawn = len(evaluation.sample.at_most(_DRAWN_ROWS).truth)
    if drawn < facts["rows"]:
        caption += " " + say("dots_cut", drawn, facts["rows"])
    figure = Figure(say("predicted_against_true"), _predicted_against_true(evaluation, say), caption)
    return [Title(say("how_far_off")), *results.tables(facts, say), Figures([figure])]


def learning(losses: list[float], errors: list[float], counts_updates: bool, say: Words) -> Figure:
    """The errors have the amount's unit and the losses do not, so the two cannot share an axis."""
    series = {say("held_out_mean_error"): errors} if errors else {say("cost_per_row"): losses}
    return charts.learning(series, False, say)


def glossary(facts: dict, say: Words) -> list[str]:
    return [say("mae_interval_line", *map(amount, facts["mae_interval"]))] if facts["mae_interval"] else []


def mistakes_intro(count: int, say: Words) -> str:
    return say("amount_mistakes")


def kind_title(mistake: Mistake, evaluation: Evaluation, say: Words) -> str:
    return say("too_high" if mistake.predicted > mistake.truth else "too_low", evaluation.kinds[mistake.kind])


def about_mistake(mistake: Mistake, evaluation: Evaluation, say: Words) -> dict[str, str]:
    spelling = evaluation.tally.spelling
    return {say("head_true"): spelling(mistake.truth), say("head_predicted"): spelling(mistake.predicted)}
