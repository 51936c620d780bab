"""The report's figures of a model's columns, drawn on Matplotlib axes from the model alone.

A model keeps no rows. So the figures use synthetic "stand-in" values, which follow the quantiles and shares
that the model recorded of its training rows.
"""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from scipy import sparse

from rosenblatt.display import style
from rosenblatt.display.document import Bars, Grid
from rosenblatt.engine.rows import Array
from rosenblatt.model import description
from rosenblatt.model.effects import Effect
from rosenblatt.model.explanation import ByWeights
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.network_explanation import ByLayers
from rosenblatt.reports.effect_charts import EffectCharts, size_text
from rosenblatt.tables.encoding import Kind
from rosenblatt.wording.words import Words

_STAND_INS = 2_000  # rows
_SHADES = LinearSegmentedColormap.from_list("shades", [style.colour(0), "white", style.colour(1)])
_SHADE_REACH = 2  # beyond a table's darkest shade of 1, so that its text stays legible
_LABEL_CHARACTERS = 22


def _repeated(values: Array, shares: Array) -> Array:
    """Return a synthetic sample of ``_STAND_INS`` values, in which each fills its share of the rows.

    The ``values`` lie along the last axis, with one of the ``shares`` for each.
    """
    levels = (np.arange(_STAND_INS) + 0.5) / _STAND_INS
    return values[..., np.searchsorted(np.cumsum(shares) / shares.sum(), levels)]


def _stand_in_numbers(effect: Effect, quantiles: Array) -> Array:
    """Return a synthetic sample of a number or date column, with its ``quantiles`` and share of NaN."""
    gap_share = sum(piece.means.sum() for piece in effect.pieces if piece.block[0].kind == Kind.GAP)
    values = np.full(_STAND_INS, np.nan)
    filled = max(1, int((1 - gap_share) * _STAND_INS))
    values[:filled] = np.quantile(quantiles, np.linspace(0, 1, filled))
    are_whole = (quantiles == np.round(quantiles)).all()
    return np.round(values) if are_whole else values


def _draw_bars(ax: Any, labels: list[str], lengths: Array, texts: list[str], colours: Any) -> None:
    """Draw a horizontal bar for each label, the first on top, with its text at its end."""
    bars = ax.barh(range(len(labels)), lengths, color=colours)
    ax.bar_label(bars, texts, padding=3, fontsize="small")
    ax.set_yticks(range(len(labels)), [style.short(label, _LABEL_CHARACTERS) for label in labels])
    ax.invert_yaxis()
    ax.set_xticks([])
    ax.spines["bottom"].set_visible(False)


def _draw_signed_bars(ax: Any, bars: Bars) -> None:
    """Draw a report's bars for categories, which rise in orange and fall in blue."""
    colours = [style.colour(0 if value > 0 else 1) for value in bars.values]
    _draw_bars(ax, list(bars.labels), np.array(bars.values), list(bars.texts), colours)
    ax.axvline(0, color="grey", lw=0.8, ls=":")
    ax.set_xlim(-1.6, 1.6)  # the bars reach 1, and their texts need the rest


def _draw_grid(ax: Any, grid: Grid) -> None:
    """Draw a report's shaded table, whose first column holds the labels of its rows."""
    shades = np.zeros((len(grid.rows), len(grid.header) - 1))
    for (row, column), shade in grid.shades.items():
        shades[row, column - 1] = shade
        ax.text(
            column - 1, row, grid.rows[row][column], ha="center", va="center", size="small", color="black"
        )
    ax.imshow(shades, cmap=_SHADES, vmin=-_SHADE_REACH, vmax=_SHADE_REACH, aspect="auto")
    headings = [style.short(heading, _LABEL_CHARACTERS) for heading in grid.header[1:]]
    ax.set_xticks(range(len(headings)), headings, size="small", rotation=30, ha="right")
    labels = [style.short(row[0], 2 * _LABEL_CHARACTERS) for row in grid.rows]
    ax.set_yticks(range(len(labels)), labels, size="small")


class EffectPlots:
    """Draws which columns and pairs matter most to a table model, and what any one adds to the score."""

    def __init__(self, model: Model, say: Words) -> None:
        """Rank the model's columns and pairs by importance, and list in ``drawable`` those with a plot."""
        self._ranking = description.effects(model)["effects"]
        if not self._ranking:
            raise ValueError("Only a model of a table's columns can be drawn, and no kernel perceptron.")
        self._model = model
        self._say = say
        self._unit_name = say(model.task.unit.name.replace("-", "_"))
        self.drawable: dict[str, int] = {}  # each term's position by its name, the strongest first
        for position, _ in model.explanation.importances():
            term = model.schema.terms[position]
            # A text column has no blocks, and no axis to draw along. A pair is drawn from its weights, which
            # a network does not have.
            if term.blocks() and (len(term.names) == 1 or model.explanation.has_weights):
                self.drawable[" & ".join(term.names)] = position

    def draw_ranking(self, ax: Any, top: int) -> None:
        """Draw a bar for the mean effect of each of the ``top`` strongest terms."""
        entries = self._ranking[:top]
        sizes = np.array([entry["mean_effect"] for entry in entries])
        texts = [size_text(size, sizes[0], self._model.task.unit) for size in sizes]
        _draw_bars(ax, [" & ".join(entry["columns"]) for entry in entries], sizes, texts, "grey")
        ax.margins(x=0.12)
        title = self._say("what_matters")
        if len(entries) < len(self._ranking):
            title = self._say("strongest_terms", title, len(entries), len(self._ranking))
        style.finish(ax, self._say("mean_effect_in", self._unit_name), title=title)

    def _effect(self, position: int) -> Effect:
        """Return the function that gives what the term at ``position`` in the schema adds to the score.

        In a network that depends on the other columns, so they are held at their training means.
        """
        explanation = self._model.explanation
        if isinstance(explanation, ByWeights):
            return explanation.effects.effects[position]
        assert isinstance(explanation, ByLayers) and self._model.profile
        average_row = Encoded(sparse.csr_array(self._model.profile.means[None]))
        return explanation.average_effects(average_row, [position]).effects[position]

    def _stand_ins(self, effect: Effect) -> Array:
        """Return synthetic rows for drawing ``effect``, as (columns, rows), distributed as in training.

        Only the effect's own columns are filled in. A lone column of categories needs none.
        """
        assert self._model.profile
        quantiles = self._model.profile.quantiles
        values = np.zeros((len(quantiles), _STAND_INS))
        if len(effect.positions) == 2:
            values[effect.positions] = _repeated(*effect.pair_cells())
        elif effect.term.column.kind != "category":
            values[effect.positions] = _stand_in_numbers(effect, quantiles[effect.positions[0]])
        return values

    def draw_effect(self, ax: Any, name: str) -> None:
        """Draw the effect of the term with this name: a curve, bars for categories, or a pair's table."""
        effect = self._effect(self.drawable[name])
        task = self._model.task
        colours = list(range(task.outputs))
        strongest = self._ranking[0]["mean_effect"]
        charts = EffectCharts(self._model, self._stand_ins(effect), strongest, colours, self._say)
        kind = effect.term.column.kind
        if len(effect.positions) == 1 and kind != "category":
            charts.draw_curve(ax, effect, self._say("trend_of", name) if kind == "date" else name)
            return
        (figure,) = charts.draw(effect, "")
        if isinstance(figure.picture, Bars):
            _draw_signed_bars(ax, figure.picture)
            label = self._say("unit_of", self._unit_name, style.short(task.output_names[0]))
        else:
            assert isinstance(figure.picture, Grid)
            _draw_grid(ax, figure.picture)
            label = figure.caption.strip().replace(". ", ".\n") or self._unit_name
        style.finish(ax, label, title=figure.title)
