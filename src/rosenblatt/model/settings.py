"""How a model of a table or file was asked for, and the one place where the default learner is chosen."""

from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.engine.averaged import AveragedLearner
from rosenblatt.engine.learner import Learner, generator
from rosenblatt.messages import Refusal
from rosenblatt.tables.survey import Roles

AUTO: Any = "auto"  # a learner's setting that the data decides
DEFAULT_LEARNER = AveragedLearner(max_iter=AUTO, min_margin=AUTO, random_state=AUTO)
_MARGIN_A_COLUMN = 2.0
_LEAST_EPOCHS, _MOST_EPOCHS, _LEAST_STEPS = 10, 100, 2000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """``TableClassifier``'s parameters, with a learner for its estimator."""

    learner: Learner | None = None
    numeric: Any = ()
    category: Any = ()
    text: Any = ()
    ignore: Any = ()
    scale: bool = True
    positive: Any = None
    holdout: float = 0.2
    random_state: Any = 0
    hash_bits: int | None = None
    match_case: bool = False
    missing: Any = None

    @classmethod
    def names(cls) -> list[str]:
        """All but the learner."""
        return [field.name for field in fields(cls) if field.name != "learner"]

    @property
    def roles(self) -> Roles:
        columns = self.numeric, self.category, self.text, self.ignore
        numeric, category, text, ignore = (() if given is None else given for given in columns)
        return Roles(
            numeric, category, text, ignore, bool(self.scale), bool(self.match_case), int(self.hash_bits or 0)
        )

    def check(self) -> None:
        rule.check_number("--holdout", self.holdout, zero=True, below=1)
        rule.check_flag("scale", self.scale)
        rule.check_flag("match_case", self.match_case)
        if isinstance(self.random_state, Integral):
            rule.check_count("--seed", self.random_state, 0)
        else:
            generator(self.random_state)
        if self.hash_bits is not None:
            rule.check_count("--hash-bits", self.hash_bits)
            if self.hash_bits > limits.HASH_BITS:
                raise Refusal("many_bits", count=self.hash_bits, limit=limits.HASH_BITS)
        self.learner_for(None, 1, 0).check()

    def learner_for(self, columns: int | None, rows: int, seed: int) -> Learner:
        """The learner for so many rows of a table's columns, or for None of bare features.

        A standardised column adds about 1 to a row's squared length, so the margin is the same as one of 2 on
        rows scaled to length 1, and leaves the weights readable. Small tables can afford more epochs.
        """
        chosen: dict[str, Any] = {"max_iter": _LEAST_EPOCHS, "min_margin": 0.0, "random_state": seed}
        if columns and self.scale:
            chosen["max_iter"] = min(max(_LEAST_STEPS // rows, _LEAST_EPOCHS), _MOST_EPOCHS)
            chosen["min_margin"] = _MARGIN_A_COLUMN * columns
        learner = self.learner or DEFAULT_LEARNER
        return replace(learner, **{name: value for name, value in chosen.items() if _is_auto(learner, name)})


def _is_auto(learner: Learner, name: str) -> bool:
    value = getattr(learner, name, None)
    return isinstance(value, str) and value == AUTO
