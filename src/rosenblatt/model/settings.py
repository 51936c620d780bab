"""How a model of a table or file was asked for, and the one place where the default learner is chosen."""

from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Literal

from rosenblatt import limits, rule
from rosenblatt.engine.learner import Learner, generator
from rosenblatt.engine.learners.averaged import AveragedLearner
from rosenblatt.messages import Refusal
from rosenblatt.model.cutoff import goal_of
from rosenblatt.tables.survey import Roles

AUTO: Any = "auto"  # a learner's setting that the data decides
DEFAULT_LEARNER = AveragedLearner(max_iter=AUTO, min_margin=AUTO, random_state=AUTO)
Terms = Literal["linear", "curves", "pairs", "auto"]
_MARGIN_A_COLUMN = 2.0
_LEAST_EPOCHS = 10
# Small tables can afford more epochs: up to so many steps, but at most so many epochs.
_STEPS_AND_EPOCHS = {"linear": (2_000, 100), "curves": (2_000, 100), "pairs": (100_000, 30)}


@dataclass(frozen=True)
class Shape:
    """What the default learner needs to know of a table's features."""

    terms: str
    columns: int
    squared_length: float = 0.0  # of the mean row, for terms that are not linear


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
    terms: str = "linear"
    cutoff: Any = None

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
        rule.check_choice("--terms", self.terms, Terms)
        goal_of(self.cutoff)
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

    def learner_for(self, shape: Shape | None, rows: int, seed: int) -> Learner:
        """The learner for so many rows of a table, or for None of bare features.

        A standardised column adds about 1 to a row's squared length, so the linear margin is as one of 2 on
        rows scaled to length 1, and leaves the weights readable. Curves and pairs get one of 1.
        """
        chosen: dict[str, Any] = {"max_iter": _LEAST_EPOCHS, "min_margin": 0.0, "random_state": seed}
        if shape and (self.scale or shape.terms != "linear"):
            steps, epochs = _STEPS_AND_EPOCHS[shape.terms]
            chosen["max_iter"] = min(max(steps // rows, _LEAST_EPOCHS), epochs)
            linear = shape.terms == "linear"
            chosen["min_margin"] = (
                _MARGIN_A_COLUMN * shape.columns if linear else round(shape.squared_length, 1)
            )
        learner = self.learner or DEFAULT_LEARNER
        return replace(learner, **{name: value for name, value in chosen.items() if _is_auto(learner, name)})


def _is_auto(learner: Learner, name: str) -> bool:
    value = getattr(learner, name, None)
    return isinstance(value, str) and value == AUTO
