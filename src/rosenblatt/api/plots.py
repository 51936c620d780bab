"""The functions of ``rosenblatt.plots`` that draw what a model of a table has learned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt import rule
from rosenblatt.api.persistence import predictor_from
from rosenblatt.display import style
from rosenblatt.reports.effect_plots import EffectPlots
from rosenblatt.wording.words import Words

_DRAWN = 6  # terms, unless the caller names them
_ACROSS = 3  # panels
_PANEL_INCHES = (4.3, 3.2)


def importances(model: object, *, top: int = 15, ax: Axes | None = None, lang: str | None = None) -> Axes:
    """Draw how far each column or pair moves a typical row's prediction, as the report does.

    Parameters
    ----------
    model : TableClassifier, TableRegressor or path
        A fitted model, or the path of a saved one.
    top : int, default=15
        The most bars to draw.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from rosenblatt import train
    >>> importances(train("iris").model, lang="en").get_xlabel()
    'mean effect (log-odds)'
    """
    rule.check_count("top", top)
    plots = EffectPlots(predictor_from(model), Words(lang))
    ax = style.axes(ax)
    plots.draw_ranking(ax, top)
    return ax


def _new_panels(count: int) -> np.ndarray:
    """Return that many axes, in rows on a new figure."""
    from matplotlib import pyplot

    across = min(count, _ACROSS)
    down = -(-count // across)
    width, height = _PANEL_INCHES
    figure = pyplot.figure(figsize=(across * width, down * height), layout="constrained")
    return np.array([figure.add_subplot(down, across, n + 1) for n in range(count)])


def effects(
    model: object, columns: str | Sequence[str] | None = None, *, ax: Any = None, lang: str | None = None
) -> Any:
    """Draw what columns do to the prediction, as the report does: curves, bars, and tables for pairs.

    Of a network, it draws what each column does to the average row. Text cannot be drawn.

    Parameters
    ----------
    model : TableClassifier, TableRegressor or path
        A fitted model, or the path of a saved one.
    columns : str or sequence of str, optional
        Names from the model's ``term_names_``. Default: the six strongest, or as many as ``ax`` has axes.
    ax : matplotlib.axes.Axes or an array of them, optional
        One for each column. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes, or an array of them
        The axes that were drawn on: one if ``columns`` is a single name or ``ax`` is a single axes.

    Examples
    --------
    >>> from rosenblatt import train
    >>> effects(train("iris").model, "petal width (cm)").get_title()
    'petal width (cm)'
    """
    plots = EffectPlots(predictor_from(model), Words(lang))
    if columns is None:
        names = list(plots.drawable)[: _DRAWN if ax is None else np.size(ax)]
    elif isinstance(columns, str):
        names = [columns]
    else:
        names = list(columns)
    if not names:
        raise ValueError("There is no column of numbers, dates or categories to draw.")
    for name in names:
        rule.check_choice("columns", name, plots.drawable)
    panels = _new_panels(len(names)) if ax is None else np.ravel(ax)[: len(names)]
    if len(panels) < len(names):
        raise ValueError(f"{len(names)} columns need as many axes, but ax has {len(panels)}.")
    for panel, name in zip(panels, names):
        plots.draw_effect(panel, name)
    if isinstance(columns, str) or isinstance(ax, Axes):
        return panels[0]
    return panels
