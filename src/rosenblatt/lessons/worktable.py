"""Any run's table in one form, for showing it, for marking it and for an exercise's key.

A column holds one cell, or a vector of them. Cells have the names that ``trace --csv`` gives in English, such
as score, w1 and alpha3. They hold fractions; but "update" holds a boolean, and with many classes "prediction"
a label.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count, islice
from typing import Any, NamedTuple

from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.exact import Write
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.rule import score
from rosenblatt.lessons.tracing import Setup

_SYMBOLS = {"dw": "Δw", "db": "Δb", "alpha": "α", "margin": "y·s"}


class Column(NamedTuple):
    name: str
    size: int | None = None  # of a vector

    @property
    def cells(self) -> list[str]:
        return [self.name] if self.size is None else [f"{self.name}{n}" for n in range(1, self.size + 1)]

    @property
    def symbol(self) -> str:
        return _SYMBOLS.get(self.name, self.name)


def columns(setup: Setup) -> list[Column]:
    """Those that a student works out, in order."""
    rule, width = setup.rule, len(setup.X[0])
    weights, changes = [Column("w", width)], [Column("dw", width)]
    if rule.fit_intercept:
        changes.append(Column("db"))
    if isinstance(rule, ManyClasses):
        classes = len(rule.classes)
        own = [Column("score", classes), Column("prediction"), Column("update")]
        own += [Column(f"w{k}_", width) for k in range(1, classes + 1)]
        return [*own, Column("b", classes)] if setup.has_bias else own
    if isinstance(rule, Dual):
        own = [Column("score"), Column("margin"), Column("update"), Column("alpha", len(setup.X))]
    elif isinstance(rule, Adaline):
        own = [Column("score"), Column("error"), *changes, *weights]
    elif setup.zero_one:
        own = [Column("score"), Column("prediction"), Column("error"), *changes, *weights]
    else:
        own = [*map(Column, ("score", "margin", "prediction", "update")), *weights]
    return [*own, Column("b")] if setup.has_bias else own


def start(setup: Setup) -> dict[str, Any]:
    """The cells that carry over from step to step, before the first."""
    values = {"w": setup.weights, "b": setup.bias, "alpha": [0] * len(setup.X)}
    if isinstance(setup.rule, ManyClasses):
        values |= {f"w{k}_": own for k, own in enumerate(setup.weights, 1)}
    cells: dict[str, Any] = {}
    for column in columns(setup):
        if column.name in values:
            cells |= dict(zip(column.cells, values[column.name] if column.size else [values[column.name]]))
    return cells


def averages(setup: Setup) -> list[str]:
    if isinstance(setup.rule, Dual | ManyClasses):
        return []
    return [f"average {name}" for name in (*Column("w", len(setup.weights)).cells, "b")]


def averaged(
    setup: Setup, table: list[dict], given: Sequence[Mapping[str, Any]] = (), updates_only: bool = False
) -> list[dict]:
    """The table with the running mean of (w, b): of a student's own, where those are given."""
    held = {"b": setup.bias} | start(setup)
    names = {name: name.removeprefix("average ") for name in averages(setup)}
    totals, steps, longer = dict.fromkeys(names, Fraction(0)), 0, []
    for n, row in enumerate(table):
        own = {name: cell for name, cell in given[n].items() if not isinstance(cell, str)} if given else {}
        before, held = held, {name: own.get(name, row.get(name, cell)) for name, cell in held.items()}
        if held != before or not updates_only:
            totals, steps = {name: totals[name] + held[of] for name, of in names.items()}, steps + 1
        longer.append(row | {name: totals[name] / steps if steps else held[of] for name, of in names.items()})
    return longer


def _written_out(setup: Setup, write: Write) -> Iterator[None]:
    """``Rule.steps``, a cell at a time."""
    rule, w, b = setup.rule, setup.weights, setup.bias
    for n in count():
        row = setup.order[n % len(setup.order)]
        x, y = setup.X[row], setup.y[row]
        s = write("score", score(w, b, x))
        if setup.zero_one:
            factor = rule.eta * write("error", max(y, 0) - write("prediction", rule.predict(s)))
            w = tuple(old + more for old, more in zip(w, write("dw", tuple(factor * value for value in x))))
            b += write("db", factor) if rule.fit_intercept else 0
        elif write(
            "update", rule.fires(y, write("margin", rule.margin(y, s)), write("prediction", rule.predict(s)))
        ):
            w, b = rule.moved(w, b, x, y)
        w, b = write("w", w), write("b", b)
        yield


def rows(setup: Setup, length: int, given: Sequence[Mapping[str, Any]] = ()) -> list[dict[str, Any]]:
    """The cells of the first ``length`` steps. A batch of Adaline has w and b in its last step only.

    With a student's cells, each is what would follow from the student's own earlier ones. A cell that is
    absent, None or unreadable text counts as what was due.
    """
    shown = {column.name: column for column in columns(setup)}
    table: list[dict[str, Any]] = [{}]

    def one(name: str, due: Any) -> Any:
        table[-1][name] = due
        own = given[len(table) - 1].get(name) if len(table) <= len(given) else None
        if name == "prediction" and isinstance(setup.rule, ManyClasses):
            return own if own in setup.rule.classes else due
        return due if own is None or isinstance(own, str) else own

    def write(name: str, due: Any) -> Any:
        if name not in shown:
            return due
        return one(name, due) if shown[name].size is None else tuple(map(one, shown[name].cells, due))

    walk: Iterator = _written_out(setup, write)
    if isinstance(setup.rule, Adaline | Dual | ManyClasses):
        walk = setup.rule.steps(setup.X, setup.y, setup.order, setup.weights, setup.bias, write)
    for _ in islice(walk, length):
        table.append({})
    return table[:-1]
