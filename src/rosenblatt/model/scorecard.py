"""A readable model as tables of points.

A row's points, with the base, add up to its score in the task's unit.
"""

from collections.abc import Iterator

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.model.effects import Effect, Effects
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.encoding import MINUTES_A_DAY, Kind
from rosenblatt.tables.terms import Line

_CALENDAR = {Kind.MONTH: "month", Kind.WEEKDAY: "weekday", Kind.HOUR: "hour"}
_OTHER = -1.0  # in a pair, any category without a line of its own


def _shown(column: Column, value: float) -> Facts:
    """Return a value as a table's line has it. A gap and the other categories have no ``value``."""
    if np.isnan(value):
        return {"is": "missing", "value": None}
    if isinstance(column, CategoryColumn):
        if value == _OTHER:
            return {"is": "other", "value": None}
        text = column.values[int(value)]
        return {"is": "value", "value": text} if text else {"is": "missing", "value": None}
    if column.kind == "date":
        moment = str(np.datetime64(round(value * MINUTES_A_DAY), "m"))
        return {"is": "value", "value": moment.removesuffix("T00:00").replace("T", " ")}
    return {"is": "value", "value": float(value)}


def _table(kind: str, effect: Effect, lines: list[Facts], points: Array) -> Facts:
    return {"kind": kind, "columns": effect.term.names, "lines": lines, "points": points}


def _of_number(effect: Effect) -> Iterator[Facts]:
    column = effect.term.column
    missing = effect.at(np.full((1, 1), np.nan))
    not_gap = -sum(piece.centre for piece in effect.pieces if piece.block[0].kind == Kind.GAP)
    if isinstance(effect.term, Line):  # a pair comes only with curves, so none has added knots
        start = round(column.mean) if column.kind == "date" else column.mean
        first, second = effect.curve(np.array([start, start + effect.term.scale.scale])) + not_gap
        lines = [_shown(column, start), {"is": "step", "value": None}, _shown(column, np.nan)]
        yield _table(
            "line", effect, lines, np.vstack([first, (second - first) / effect.term.scale.scale, missing])
        )
    else:
        lines = [_shown(column, knot) for knot in (*effect.knots, np.nan)]
        yield _table("curve", effect, lines, np.vstack([effect.curve(effect.knots) + not_gap, missing]))
    for piece in effect.pieces:
        if kind := _CALENDAR.get(piece.block[0].kind):
            lines = [{"is": kind, "value": n} for n in range(piece.block[0].size)]
            points = piece.weights.T - piece.centre
            if kind == "hour":  # midnight counts as no time of day
                lines = [*lines, {"is": "no_hour", "value": None}]
                points = np.vstack([points, -piece.centre])
            yield _table(kind, effect, lines, points)


def _of_category(effect: Effect) -> Facts:
    column = effect.term.column
    numbers = np.argsort(-effect.pieces[0].means, kind="stable").astype(float)
    lines = [*(_shown(column, number) for number in numbers), {"is": "unseen", "value": None}]
    return _table("category", effect, lines, effect.at(np.r_[numbers, np.nan][None]))


def _of_pair(effect: Effect) -> Facts:
    axes = []
    for n, column in enumerate(effect.term.columns):
        listed = np.unique([value for block in effect.term.blocks() for value in block[n].table])
        if isinstance(column, CategoryColumn):
            axes.append(np.r_[listed, [_OTHER] * (len(listed) < column.size)])
        else:
            axes.append(np.r_[listed, np.nan])
    points = effect.at(np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")]))
    down, across = (
        [_shown(column, value) for value in axis] for column, axis in zip(effect.term.columns, axes)
    )
    return {**_table("pair", effect, down, points.reshape(len(down), len(across), -1)), "across": across}


def _tables_of(effect: Effect) -> Iterator[Facts]:
    if len(effect.positions) == 2:
        yield _of_pair(effect)
    elif not isinstance(effect.term.column, CategoryColumn):
        yield from _of_number(effect)
    else:
        yield _of_category(effect)


def scorecard(model: Model, top: int = 0) -> Facts:
    """Return the tables of the ``top`` terms, or of all for 0. Text and hashed columns have none.

    A table's points have a last axis for the outputs: one, or one for each of many classes.
    """
    schema = model.layout.shown().schema
    task = model.task
    assert schema
    effects = Effects(schema, model.explanation.linear_weights, model.profile)
    factor = task.sign * task.unit.factor
    order = [n for n, _ in model.explanation.importances()] or range(len(schema.terms))
    listed = [effects.effects[n] for n in order if schema.terms[n].blocks()]
    listed = [
        effect for effect in listed if not any(getattr(column, "bits", 0) for column in effect.term.columns)
    ]
    shown = sorted(listed[: top or None], key=lambda effect: len(effect.positions))
    tables = [
        {**table, "points": (factor * table["points"] + 0).tolist()}
        for effect in shown
        for table in _tables_of(effect)
    ]
    return {
        "outputs": task.output_names,
        "unit": task.unit.name,
        "base": (factor * effects.base + task.sign * task.unit.offset).tolist(),
        "threshold": task.sign * task.unit.offset + 0,  # the total at which the score is 0
        "terms_left_out": len(schema.terms) - len(shown),
        "tables": tables,
    }
