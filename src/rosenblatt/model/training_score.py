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
        "baseline_cycle": str | None,
    }
    figures: dict[str, float]  # under the names that ``train --json`` gives them
    rows: int  # that were scored
    on_training_rows: bool  # the model had learned those rows, so the figures are too good
    no_better_than_guessing: bool
    baseline_cycle: str | None = None  # such as "year", if the baseline repeats that and is not the mean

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
            baseline_cycle=facts.get("baseline_cycle"),
        )

    def is_sound(self) -> bool:
        """Return whether a score read from a model file has finite figures, and a known baseline."""
        if self.baseline_cycle not in (None, "period", *CYCLES):
            return False
        return all(type(value) is float and isfinite(value) for value in self.figures.values())
