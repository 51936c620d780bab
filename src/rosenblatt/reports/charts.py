"""The learning curve and the chart of ``compare``, and the ticks and labels that all report charts share."""

from math import exp, log
from typing import Any

from matplotlib.dates import AutoDateLocator
from matplotlib.ticker import LogLocator, MaxNLocator, PercentFormatter

from rosenblatt.display import style
from rosenblatt.display.document import Figure
from rosenblatt.reports.comparison_results import best_first, marked_name
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words

NEUTRAL = "black"  # no class has this colour, and the page turns it into the colour of its text
_SERIES_COLOURS = (NEUTRAL, "grey")
_MARKED_EPOCHS = 30  # a shorter learning curve gets a marker at each epoch
_LEAST_TOP_SHARE = 0.05  # an axis of shares reaches at least this, so that a tiny error looks tiny
_ROUND_STEPS = [1, 2, 5, 10]  # ticks are one of these times a power of ten apart
_AXIS_CHARACTERS = 36  # the labels that fit side by side under a chart
_TICK_DIGITS = 12
_DATE_TICKS = 4
_PLAIN_NUMBERS = NumberColumn("", low=1.0, high=1.0)  # it has a range, so that no number is taken for a year
_MINUTE = 60
_HOUR = 3600
# An axis of logarithms has evenly spaced factors below the first span, and powers of 10 above the second.
_NARROW_LOGARITHMS = 2.0
_WIDE_LOGARITHMS = 6.0


def _tick_unit(span: float, column: NumberColumn | None) -> int:
    """Return the unit in which ticks should be round: for clock times an hour or a minute, and else 1."""
    if column and column.clock:
        for unit in (_HOUR, _MINUTE):
            if span > 4 * unit:
                return unit
    return 1


def _with_minus_sign(text: str) -> str:
    """Return a number's text with a true minus sign in place of a leading hyphen."""
    if text.startswith("-"):
        return "−" + text[1:]
    return text


def factor_ticks(low: float, high: float) -> tuple[list[float], list[str]]:
    """Return ticks for an axis of logarithms from ``low`` to ``high``, labelled as round factors."""
    if high - low < _NARROW_LOGARITHMS:
        factors = MaxNLocator(5, steps=_ROUND_STEPS).tick_values(exp(low), exp(high))
    else:
        multiples = (1, 2, 5) if high - low < _WIDE_LOGARITHMS else (1,)
        factors = LogLocator(subs=multiples, numticks=7).tick_values(exp(low), exp(high))
    shown = [factor for factor in factors if factor > 0 and low <= log(factor) <= high]
    return [log(factor) for factor in shown], [f"× {factor:g}" for factor in shown]


def number_ticks(
    low: float, high: float, column: NumberColumn | None = None, whole: bool = False, upright: bool = False
) -> tuple[list[float], list[str]]:
    """Return round positions for the ticks of an axis from ``low`` to ``high``, and their labels.

    The labels are written as ``column`` writes its values. With ``whole``, ticks are whole numbers. There are
    fewer ticks if long labels would collide, unless the axis is ``upright``.
    """
    unit = _tick_unit(high - low, column)
    for most_intervals in (7, 5, 4, 3, 2):
        locator = MaxNLocator(most_intervals, steps=_ROUND_STEPS, integer=whole)
        candidates = locator.tick_values(low / unit, high / unit)
        step = unit * (candidates[1] - candidates[0])
        ticks = [round(unit * tick / step) * step for tick in candidates if low <= unit * tick <= high]
        texts = value_texts(column or _PLAIN_NUMBERS, ticks, _TICK_DIGITS)
        label_width = 2 + max(map(len, texts), default=0)
        if upright or len(texts) * label_width <= _AXIS_CHARACTERS:
            break
    return ticks, [_with_minus_sign(text) for text in texts]


def set_value_ticks(ax: Any, column: NumberColumn, low: float, high: float, whole: bool = False) -> None:
    """Label the horizontal axis with round values of the column, as dates if it holds dates."""
    if column.kind == "date":
        locator = AutoDateLocator(minticks=2, maxticks=_DATE_TICKS + 1)  # with fewer, some spans have no step
        ax.xaxis.set_major_locator(locator)
        ticks = [tick for tick in locator() if low <= tick <= high]
        if len(ticks) > _DATE_TICKS:
            ticks = ticks[::2]
        labels = value_texts(column, ticks)
        for _ in ("day", "month"):  # ticks at the starts of months or years are named for those
            if len(labels) > 1 and all(label.endswith("-01") for label in labels):
                labels = [label.removesuffix("-01") for label in labels]
        ax.set_xticks(ticks, labels, fontsize="small")
    else:
        ax.set_xticks(*number_ticks(low, high, column, whole))


def share_text(share: float) -> str:
    """Return a share as a whole percentage. One that would round to 0% is "<1%"."""
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def learning(series: dict[str, list[float]], are_shares: bool, say: Words) -> Figure:
    """Return a learning curve. ``series`` has one or two lists by name, each with a value for every epoch.

    If the values ``are_shares``, the axis is in percent.
    """
    ax = style.page_panel()
    legend = {}
    for number, (name, values) in enumerate(series.items()):
        if values:
            marker = style.MARKERS[number] if len(values) < _MARKED_EPOCHS else ""
            epochs = range(1, len(values) + 1)
            (legend[name],) = ax.plot(epochs, values, color=_SERIES_COLOURS[number], marker=marker, ms=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    highest = max((value for values in series.values() for value in values), default=0.0)
    if are_shares:
        ax.set_ylim(0, 1.1 * max(highest, _LEAST_TOP_SHARE))
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=_ROUND_STEPS))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    else:
        bottom, top = ax.set_ylim(0, 1.1 * (highest or 1))
        ax.set_yticks(*number_ticks(bottom, top, upright=True))
    picture = style.svg(style.finish(ax, x=say("epoch"), legend=legend, below=True))
    return Figure(say("learning_curve"), picture, say("learning_means"))


def comparison(facts: dict, say: Words) -> str:
    """Return an SVG of each learner's main measure in ``compare``, with its spread over the folds."""
    learners = [learner for learner in best_first(facts) if not learner["skipped"]]
    learners.reverse()  # the vertical axis counts upward
    measure = task_named(facts["task"]).presenter.comparison.CHART
    ax = style.page_panel(5.2, 1.3 + 0.24 * len(learners))
    legend = {}
    for row, learner in enumerate(learners):
        if learner["linear"]:
            kind = say("is_linear")
            look = 1
        else:
            kind = say("not_linear")
            look = 0
        legend[kind] = ax.errorbar(
            learner[measure.name],
            row,
            xerr=learner["spread"],
            fmt=style.MARKERS[look],
            color=style.colour(look),
            capsize=3,
        )
    legend[say(measure.baseline_title)] = ax.axvline(facts[measure.baseline], color="grey", ls=":")
    ax.set_yticks(
        range(len(learners)), [marked_name(learner, facts, say) for learner in learners], fontsize="small"
    )
    if measure.is_share:
        ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.xaxis.set_major_locator(MaxNLocator(4))
    return style.svg(style.finish(ax, say(f"{measure.name}_with_spread"), legend=legend, below=True))
