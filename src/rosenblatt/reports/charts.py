"""A report's figures of scores: the learning curve and the comparison of learners, with their axes."""

from matplotlib.ticker import MaxNLocator, PercentFormatter

from rosenblatt.display import style
from rosenblatt.display.document import Figure
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words

_MARKED_EPOCHS = 30
NEUTRAL = "black"  # no class has it, and the page turns it into the colour of its text
_AXIS_CHARACTERS = 36
_TICK_DIGITS = 12
_PLAIN = NumberColumn("", low=1.0, high=1.0)  # with a range, so that no number is taken for a year


def number_ticks(
    low: float, high: float, column: NumberColumn | None = None, whole: bool = False, upright: bool = False
) -> tuple[list[float], list[str]]:
    """Return round places on an axis and their labels, as many as fit. Labels have the column's form.

    On an ``upright`` axis, the labels' lengths do not matter.
    """
    unit = (3600 if high - low > 4 * 3600 else 60) if column and column.clock and high - low > 240 else 1
    for most in (7, 5, 4, 3, 2):
        found = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low / unit, high / unit)
        step = unit * (found[1] - found[0])
        ticks = [round(unit * tick / step) * step for tick in found if low <= unit * tick <= high]
        texts = value_texts(column or _PLAIN, ticks, _TICK_DIGITS)
        if upright or len(texts) * (2 + max(map(len, texts), default=0)) <= _AXIS_CHARACTERS:
            break
    return ticks, [text.replace("-", "−", 1) if text[0] == "-" else text for text in texts]


def share_text(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def learning(series: dict[str, list[float]], are_shares: bool, say: Words) -> Figure:
    """Draw one or two named series, each of which has a value for every epoch."""
    ax = style.page_panel()
    legend = {}
    for n, (name, values) in enumerate(series.items()):
        if values:
            marker = style.MARKERS[n] if len(values) < _MARKED_EPOCHS else ""
            (legend[name],) = ax.plot(
                range(1, len(values) + 1), values, color=(NEUTRAL, "grey")[n], marker=marker, ms=4
            )
    highest = max((value for values in series.values() for value in values), default=0.0)
    ax.set_ylim(0, 1.1 * (max(highest, 0.05) if are_shares else highest or 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if are_shares:
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    else:
        bottom, top = ax.get_ylim()
        ax.set_yticks(*number_ticks(bottom, top, upright=True))
    picture = style.svg(style.finish(ax, say("epoch"), "", "", legend, below=True))
    return Figure(say("learning_curve"), picture, say("learning_means"))


def comparison(facts: dict, say: Words) -> str:
    ran = [entry for entry in facts["learners"] if not entry["skipped"]][::-1]
    ax = style.page_panel(5.2, 1.3 + 0.24 * len(ran))
    legend = {}
    measure = task_named(facts["task"]).presenter.comparison.CHART
    for n, entry in enumerate(ran):
        name, k = ("is_linear", 1) if entry["linear"] else ("not_linear", 0)
        look = {"fmt": style.MARKERS[k], "color": style.colour(k), "capsize": 3}
        legend[say(name)] = ax.errorbar(entry[measure.name], n, xerr=entry["spread"], **look)
    baseline = ax.axvline(facts[measure.baseline], color="grey", ls=":")
    legend[say(measure.baseline_title)] = baseline
    ax.set_yticks(range(len(ran)), [say.message(entry["name"]) for entry in ran], fontsize="small")
    if measure.is_share:
        ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.xaxis.set_major_locator(MaxNLocator(4))
    return style.svg(style.finish(ax, say(f"{measure.name}_with_spread"), legend=legend, below=True))
