"""The settings with which a table model was trained. They are saved with it, for further training."""

from dataclasses import FrozenInstanceError, dataclass, fields
from numbers import Integral
from typing import Literal

from rosenblatt import limits, rule
from rosenblatt.engine.learner import AUTO, Learner, generator
from rosenblatt.engine.learners.averaged import AveragedLearner
from rosenblatt.messages import Refusal
from rosenblatt.options.groups import (
    LINKS,
    AmountOptions,
    Columns,
    DecisionOptions,
    ModelOptions,
    SeedOptions,
)
from rosenblatt.tables.survey import Roles
from rosenblatt.tasks.cutoff import goal_of

DEFAULT_LEARNER = AveragedLearner(max_iter=AUTO, min_margin=AUTO, random_state=AUTO)
Terms = Literal["linear", "curves", "pairs", "auto"]


@dataclass(kw_only=True)
class Settings(ModelOptions, DecisionOptions, AmountOptions, SeedOptions):
    """The training options of a table model: the parameters of ``TableClassifier`` and ``TableRegressor``.

    Their ``estimator`` is held as a ``learner``. An instance is immutable, so use ``dataclasses.replace`` to
    get one with other values.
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
        """The settings that bear on inferring the columns' types, in the form that ``tables`` takes."""

        def listed(columns: Columns | None) -> Columns:
            return () if columns is None else columns

        return Roles(
            listed(self.numeric),
            listed(self.category),
            listed(self.text),
            listed(self.ignore),
            bool(self.scale),
            bool(self.match_case),
            int(self.hash_bits or 0),
        )

    @property
    def directions(self) -> dict[str, Columns]:
        """The columns that "--increasing" and "--decreasing" name, by flag. An unused flag is left out."""
        given = {"--increasing": self.increasing, "--decreasing": self.decreasing}
        # A column may be named by its number. Any number counts as given, even 0.
        return {flag: columns for flag, columns in given.items() if isinstance(columns, int) or columns}

    @property
    def amount_flag(self) -> str | None:
        """The name of a given flag that applies only to regression, such as "--exposure", or None."""
        if self.exposure is not None:
            return "--exposure"
        if self.keep_outliers:
            return "--keep-outliers"
        return None if self.link == "auto" else "--link"

    def check(self) -> None:
        """Raise an error if any setting, or any setting of the learner, has an invalid value."""
        rule.check_number("--holdout", self.holdout, zero=True, below=1)
        if self.terms is not None:
            rule.check_choice("--terms", self.terms, Terms)
        rule.check_choice("--link", self.link, ["auto", *LINKS])
        if self.exposure is not None and self.link == "identity":
            raise Refusal("exposure_needs_log")
        goal_of(self.cutoff)  # refuses a value that it cannot parse
        rule.check_flag("scale", self.scale)
        rule.check_flag("match_case", self.match_case)
        rule.check_flag("keep_outliers", self.keep_outliers)
        if isinstance(self.random_state, Integral):
            rule.check_count("--seed", self.random_state, 0)
        else:
            generator(self.random_state)  # refuses what cannot seed a generator
        if self.hash_bits is not None:
            rule.check_count("--hash-bits", self.hash_bits)
            if self.hash_bits > limits.HASH_BITS:
                raise Refusal("many_bits", count=self.hash_bits, limit=limits.HASH_BITS)
        learner = self.learner or DEFAULT_LEARNER
        learner.with_defaults(None, 1, 0).check()
