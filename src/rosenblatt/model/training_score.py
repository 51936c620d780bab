"""How well a model scored when it was trained. It is saved with the model, for whoever opens the file."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, ClassVar

from rosenblatt.messages import Facts
from rosenblatt.model.horizon import CYCLES

# Those of a run's figures that are kept, if its task has them.
_KEPT = ("accuracy", "baseline", "auc", "f1_micro", "f1_macro", "mae", "baseline_mae", "rmse", "r2")


@dataclass(frozen=True)
class TrainingScore:
    """The main figures that ``train`` printed. They hold only until the model learns further rows."""

    STORED: ClassVar[dict[str, Any]] = {
        "figures": dict,
        "rows": int,
        "on_training_rows": bool,
        "no_better_than_guessing": bool,
        "baseline_rule": str | None,
    }
    figures: dict[str, float]  # under the names that ``train --json`` gives them
    rows: int  # that were scored
    on_training_rows: bool  # the model had learned those rows, so the figures are too good
    no_better_than_guessing: bool
    baseline_rule: str | None = (
        None  # if the baseline is not the mean: "exposure", or a cycle that it repeats
    )

    @classmethod
    def of(cls, facts: Facts) -> "TrainingScore":
        """Return the score to keep, given the figures of a run."""
        # Six digits do not depend on the order in which the rows' errors were summed.
        figures = {name: float(f"{facts[name]:.6g}") for name in _KEPT if facts.get(name) is not None}
        return cls(
            {name: value for name, value in figures.items() if isfinite(value)},
            int(facts["rows"]),
            on_training_rows=facts["scored_on"].kind == "on_training",
            no_better_than_guessing=facts["beats_guessing"] is False,
            baseline_rule=facts.get("baseline_rule"),
        )

    def is_sound(self) -> bool:
        """Return whether a score read from a model file has finite figures, and a known baseline."""
        if self.baseline_rule not in (None, "exposure", "period", *CYCLES):
            return False
        return all(type(value) is float and isfinite(value) for value in self.figures.values())
