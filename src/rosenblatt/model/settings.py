"""The settings with which a model of a table or file was asked for."""

from dataclasses import FrozenInstanceError, dataclass, fields
from numbers import Integral
from typing import Literal

from rosenblatt import limits, rule
from rosenblatt.engine.learner import AUTO, Learner, generator
from rosenblatt.engine.learners.averaged import AveragedLearner
from rosenblatt.messages import Refusal
from rosenblatt.options.groups import Columns, DecisionOptions, ModelOptions, SeedOptions
from rosenblatt.tables.survey import Roles
from rosenblatt.tasks.cutoff import goal_of

DEFAULT_LEARNER = AveragedLearner(max_iter=AUTO, min_margin=AUTO, random_state=AUTO)
Terms = Literal["linear", "curves", "pairs", "auto"]


@dataclass(kw_only=True)
class Settings(ModelOptions, DecisionOptions, SeedOptions):
    """The parameters of ``TableClassifier`` and ``TableRegressor``, with a learner for the estimator.

    They never change: ``dataclasses.replace`` makes a copy with other values.
    """

    learner: Learner | None = None  # None leaves it to the default
    algorithm: str | None = None  # if the learner was asked for by name

    def __setattr__(self, name: str, value: object) -> None:
        # The estimators share the base classes and must be mutable, so this class cannot be declared frozen.
        if name in self.__dict__:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        super().__setattr__(name, value)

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
        if self.terms is not None:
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
