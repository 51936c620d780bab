"""A run of any rule as the JSON of ``trace --json``."""

from dataclasses import asdict, fields
from typing import Any

from rosenblatt.lessons import tracing
from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.tracing import Run

_FIELDS = ("updates", "weights", "bias", "average_weights", "average_bias", "stop_reason", "period", "scores")


def as_json(run: Run, pocket: bool, voted: bool = False) -> dict[str, Any]:
    """Return the run's facts. Rows count from 1 here, as everywhere in the command."""
    setup = tracing.setup_of(run)
    rule, steps = setup.rule, [{**asdict(step), "row": step.row + 1} for step in run.steps]
    facts = {"steps": steps, **{name: getattr(run, name) for name in _FIELDS}}
    settings = {
        "weights": setup.weights,
        "bias": setup.bias,
        **{field.name: getattr(rule, field.name) for field in fields(rule)},
        "zero_one": setup.zero_one,
        "order": [row + 1 for row in setup.order],
        "labels": {str(name): max(y, 0) if setup.zero_one else y for name, y in setup.signs.items()},
    }
    for step, taken in zip(steps, run.steps):
        if isinstance(rule, ManyClasses):
            step["prediction"] = str(taken.prediction)
        elif isinstance(rule, Adaline):
            step["error"] = setup.y[taken.row] - taken.score
        elif setup.zero_one:
            step["error"] = max(setup.y[taken.row], 0) - taken.prediction
    if isinstance(rule, ManyClasses):
        settings["classes"] = list(map(str, rule.classes))
    if isinstance(rule, Dual):
        facts |= {"alpha": run.alpha, "gram": rule.gram(setup.X)}
    if pocket:
        facts["pocket"] = [{"step": n + 1, "right": right} for n, right in tracing.pocket(run).items()]
    if voted:
        facts["votes"] = tracing.votes(run)
        facts["voted"] = list(map(rule.predict, facts["votes"]))
    return {**facts, "settings": settings}
