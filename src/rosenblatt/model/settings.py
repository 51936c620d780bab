"""The settings with which a model of a table or file was asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Literal

from rosenblatt import limits, rule
from rosenblatt.engine.learner import AUTO, Learner, Seed, generator
from rosenblatt.engine.learners.averaged import AveragedLearner
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.tables.survey import Roles
from rosenblatt.tasks.cutoff import goal_of

DEFAULT_LEARNER = AveragedLearner(max_iter=AUTO, min_margin=AUTO, random_state=AUTO)
Terms = Literal["linear", "curves", "pairs", "auto"]
Columns = str | int | Sequence[str | int]  # by name, or by number from 1


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The parameters of ``TableClassifier`` and ``TableRegressor``, with a learner for the estimator."""

    learner: Learner | None = None
    algorithm: str | None = None  # if the learner was asked for by name
    numeric: Columns = ()
    category: Columns = ()
    text: Columns = ()
    ignore: Columns = ()
    scale: bool = True
    positive: object = None
    holdout: float = 0.2
    random_state: Seed = 0
    hash_bits: int | None = None
    match_case: bool = False
    missing: Sequence[str] | None = None
    terms: str = "linear"
    cutoff: float | str | None = None
    increasing: Columns = ()
    decreasing: Columns = ()
    vectors: str | os.PathLike | None = None

    @classmethod
    def names(cls) -> list[str]:
        """Return the names of all settings but the learner."""
        return [field.name for field in fields(cls) if field.name != "learner"]

    @property
    def roles(self) -> Roles:
        columns = self.numeric, self.category, self.text, self.ignore
        numeric, category, text, ignore = (() if given is None else given for given in columns)
        return Roles(
            numeric, category, text, ignore, bool(self.scale), bool(self.match_case), int(self.hash_bits or 0)
        )

    @property
    def directions(self) -> dict[str, Columns]:
        """The columns that each of the two flags names, if it names any."""
        given = {"--increasing": self.increasing, "--decreasing": self.decreasing}
        return {flag: columns for flag, columns in given.items() if isinstance(columns, int) or columns}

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
        learner = self.learner or DEFAULT_LEARNER
        learner.with_defaults(None, 1, 0).check()
        for flag in self.directions if learner.recipe != "neuron" else ():
            raise Refusal("cannot_hold_direction", flag=flag, algorithm=algorithms.of(learner).class_name)
