"""A linear table model as a scorecard: tables of points that a person can add up by hand.

A row's points, with the base, add up to its score in the task's unit. A table has "lines", which each name
a value of a column, and "points" for each line.
"""

from collections.abc import Iterator

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.model.effects import Effect, Effects, Piece, all_combinations
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.encoding import MINUTES_A_DAY, Code, Kind
from rosenblatt.tables.exposure import Exposure
from rosenblatt.tables.seasons import phase_name
from rosenblatt.tables.terms import Line
from rosenblatt.tables.timeline import SeriesTimeline, Timeline

_CALENDAR = {Kind.MONTH: "month", Kind.WEEKDAY: "weekday", Kind.HOUR: "hour"}
_OTHER = -1.0  # in a pair, any category without a line of its own


def _line(column: Column, value: float) -> Facts:
    """Return the heading of a scorecard line for a column's parsed value, as {"is": ..., "value": ...}.

    "is" says whether the line is for a "value", for a "missing" cell, or for any "other" category.
    """
    if np.isnan(value):
        return {"is": "missing", "value": None}
    if isinstance(column, CategoryColumn):
        if value == _OTHER:
            return {"is": "other", "value": None}
        category = column.values[int(value)]
        if not category:
            return {"is": "missing", "value": None}
        return {"is": "value", "value": category}
    if column.kind == "date":  # the value is in days since 1970
        timestamp = str(np.datetime64(round(value * MINUTES_A_DAY), "m"))
        return {"is": "value", "value": timestamp.removesuffix("T00:00").replace("T", " ")}
    return {"is": "value", "value": float(value)}


def _table(kind: str, effect: Effect, lines: list[Facts], points: Array) -> Facts:
    """Return one table of a scorecard, for the columns of ``effect``. ``points`` is (lines, outputs)."""
    return {"kind": kind, "columns": effect.term.names, "lines": lines, "points": points}


def _number_table(effect: Effect) -> Facts:
    """Return the scorecard table for a number or date. Its last line is for a missing value.

    A straight line has the points at the column's mean, and the points per unit. A curve has the points at
    each of its knots. An exposure has those of the value 1.
    """
    term = effect.term
    column = term.column
    missing_points = effect.at(np.full((1, 1), np.nan))
    # Effects are measured from the average row, so having no gap is worth points too.
    no_gap_points = -sum(piece.centre for piece in effect.pieces if piece.block[0].kind == Kind.GAP)
    if isinstance(term, Exposure):
        lines = [_line(column, 1.0), _line(column, np.nan)]
        unit_points = missing_points - np.log(column.mean)  # a gap counts as the mean
        return _table("exposure", effect, lines, np.vstack([unit_points, missing_points]))
    if not isinstance(term, Line):
        lines = [_line(column, value) for value in (*effect.knots, np.nan)]
        knot_points = effect.curve(effect.knots) + no_gap_points
        return _table("curve", effect, lines, np.vstack([knot_points, missing_points]))
    # A model with pairs has only curves, so no pair has added knots to this straight line.
    start = round(column.mean) if column.kind == "date" else column.mean
    step = term.scale.scale
    start_points, next_points = effect.curve(np.array([start, start + step])) + no_gap_points
    points_per_unit = (next_points - start_points) / step
    lines = [_line(column, start), {"is": "step", "value": None}, _line(column, np.nan)]
    return _table("line", effect, lines, np.vstack([start_points, points_per_unit, missing_points]))


def _calendar_table(effect: Effect, piece: Piece) -> Facts:
    """Return the scorecard table for the piece of a date's effect that is its month, weekday or hour."""
    (code,) = piece.block
    kind = _CALENDAR[code.kind]
    lines: list[Facts] = [{"is": kind, "value": n} for n in range(code.size)]
    points = piece.weights.T - piece.centre
    if kind == "hour":  # midnight counts as no time of day
        lines.append({"is": "no_hour", "value": None})
        points = np.vstack([points, -piece.centre])
    return _table(kind, effect, lines, points)


def _time_lines(column: Column, code: Code) -> list[Facts]:
    """Return a scorecard line for each feature of a trend's or a season's code."""
    if code.kind == Kind.KNOTS:
        return [_line(column, knot) for knot in code.table]
    return [{"is": "named", "value": phase_name(code, feature)} for feature in range(code.size)]


def _timeline_tables(effect: Effect, timeline: Timeline) -> Iterator[Facts]:
    """Yield the scorecard tables for a time's seasons that are curves, and for its holidays."""
    for piece in effect.pieces:
        (code,) = piece.block
        points = piece.weights.T - piece.centre
        if code.kind == Kind.CYCLE:
            yield _table("cycle", effect, _time_lines(timeline.time, code), points)
        elif code.kind == Kind.DAYS:
            lines: list[Facts] = [{"is": "named", "value": holiday.name} for holiday in timeline.holidays]
            lines.append({"is": "other_day", "value": None})
            yield _table("holiday", effect, lines, np.vstack([points, -piece.centre]))


def _series_tables(effect: Effect) -> Iterator[Facts]:
    """Yield scorecard grids of how each series, such as a shop, departs from the trend and the seasons.

    Times go down a grid, and the series go across.
    """
    column, time = effect.term.columns
    for piece in effect.pieces:
        series_code, time_code = piece.block
        values = np.r_[series_code.table, _OTHER][: min(series_code.size, getattr(column, "size", np.inf))]
        points = (piece.weights.T - piece.centre).reshape(series_code.size, time_code.size, -1)
        table = _table("pair", effect, _time_lines(time, time_code), points[: len(values)].swapaxes(0, 1))
        yield table | {
            "columns": [time.name, column.name],
            "across": [_line(column, value) for value in values],
        }


def _category_table(effect: Effect) -> Facts:
    """Return the scorecard table for a category column: the commonest first, and last any unseen one."""
    shares = effect.pieces[0].means
    categories = np.argsort(-shares, kind="stable").astype(float)
    lines = [_line(effect.term.column, category) for category in categories]
    lines.append({"is": "unseen", "value": None})
    values = np.r_[categories, np.nan]
    return _table("category", effect, lines, effect.at(values[None]))


def _pair_axis(effect: Effect, side: int) -> Array:
    """Return the values that a pair's grid lists for its first (``side`` 0) or second column.

    They are its knots and a gap, or its named categories and one value for any others.
    """
    column = effect.term.columns[side]
    listed = np.unique([value for block in effect.term.blocks() for value in block[side].table])
    if not isinstance(column, CategoryColumn):
        return np.r_[listed, np.nan]
    if len(listed) < column.size:
        return np.r_[listed, _OTHER]
    return listed.astype(float)


def _pair_table(effect: Effect) -> Facts:
    """Return the scorecard grid for a pair: one column's values go down, and the other's go "across"."""
    first_column, second_column = effect.term.columns
    first_values = _pair_axis(effect, 0)
    second_values = _pair_axis(effect, 1)
    down = [_line(first_column, value) for value in first_values]
    across = [_line(second_column, value) for value in second_values]
    points = effect.at(all_combinations([first_values, second_values]))
    grid = points.reshape(len(down), len(across), -1)
    return {**_table("pair", effect, down, grid), "across": across}


def _tables_of(effect: Effect) -> Iterator[Facts]:
    """Yield the scorecard tables for one term. A date has further ones for its seasons and holidays."""
    if isinstance(effect.term, SeriesTimeline):
        yield from _series_tables(effect)
    elif len(effect.positions) == 2:
        yield _pair_table(effect)
    elif isinstance(effect.term.column, CategoryColumn):
        yield _category_table(effect)
    else:
        yield _number_table(effect)
        for piece in effect.pieces:
            if piece.block[0].kind in _CALENDAR:
                yield _calendar_table(effect, piece)
        if isinstance(effect.term, Timeline):
            yield from _timeline_tables(effect, effect.term)


def _can_be_listed(effect: Effect) -> bool:
    """Return whether a term's values can be listed in a table, as those of text and hashed columns cannot."""
    is_text = not effect.term.blocks()
    is_hashed = any(getattr(column, "bits", 0) for column in effect.term.columns)
    return not is_text and not is_hashed


def scorecard(model: Model, top: int = 0) -> Facts:
    """Return the scorecard for a linear model's ``top`` most important terms, or for all if ``top`` is 0.

    Text and hashed columns get no table. A table's points have a last axis for the outputs: one, or one for
    each of many classes.
    """
    schema = model.layout.shown().schema
    assert schema
    task = model.task
    effects = Effects(schema, model.explanation.linear_weights, model.profile)
    importances = model.explanation.importances()
    ranked = effects.effects
    if importances:
        ranked = [effects.effects[importance.term] for importance in importances]
    shown = [effect for effect in ranked if _can_be_listed(effect)][: top or None]
    shown.sort(key=lambda effect: len(effect.positions))  # single columns before pairs

    factor, offset = task.sign * np.array(task.unit.by_output(task.outputs))
    tables = [table for effect in shown for table in _tables_of(effect)]
    for table in tables:
        table["points"] = (factor * table["points"] + 0).tolist()  # adding 0 turns -0.0 into 0.0
    return {
        "outputs": task.output_names,
        "unit": task.unit.name,
        "base": (factor * effects.base + offset).tolist(),
        "threshold": float(offset[0] + 0),  # the total at which a lone score is 0
        "terms_left_out": len(schema.terms) - len(shown),
        "tables": tables,
    }
