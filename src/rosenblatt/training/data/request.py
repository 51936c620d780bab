"""The ``Request``, which carries a user's options through every step of a training run."""

from dataclasses import dataclass, field
from functools import cached_property

from rosenblatt import rule
from rosenblatt.engine.learner import seed_of
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Progress, Refusal, silent
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Settings
from rosenblatt.options.groups import LearnerOptions, Resources, SpecialColumns
from rosenblatt.tables.survey import Roles
from rosenblatt.tasks.cutoff import Goal, goal_of
from rosenblatt.training.data.counted_rows import WEIGHTINGS
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.store import RowStore
from rosenblatt.vectors.record import EncoderRecord

_NO_LIMIT = 2**62  # bytes


@dataclass(frozen=True)
class Request:
    """The options of a training run, as the user gave them. An option that was not given is None."""

    settings: Settings
    target: SpecialColumns = field(default_factory=SpecialColumns)
    overrides: LearnerOptions = field(default_factory=LearnerOptions)
    resources: Resources = field(default_factory=lambda: Resources(memory=_NO_LIMIT))
    base: Model | None = None  # the base model: one that the run continues. It is not changed itself
    is_stream: bool = False  # the rows are one batch of many, and get one pass
    notes: Notes = field(default_factory=Notes)
    progress: Progress = silent
    # The run's temporary files. Whoever reads rows with a limit on memory enters this context.
    scratch: Scratch = field(default_factory=lambda: Scratch(None))

    @cached_property
    def seed(self) -> int:
        """The seed of the run. A continued model keeps its own, unless another is given."""
        if self.base and not self.is_stream and self.overrides.random_state is None:
            return seed_of(self.base.learner.random_state)
        return seed_of(self.settings.random_state)

    @property
    def goal(self) -> Goal | None:
        """What ``--cutoff`` asks for, such as a recall of 0.9, or None if it was not given."""
        return goal_of(self.settings.cutoff)

    def encoder(self) -> EncoderRecord | None:
        """Open the pretrained encoder that was asked for, and return what a new model records of it."""
        if self.settings.vectors is None or self.base:
            return None
        from rosenblatt.vectors.opening import open_encoder  # so that other runs start without it

        return open_encoder(self.settings.vectors).record

    def new_store(self, codes_values: bool = False) -> RowStore:
        """Return an empty store for the run's encoded rows.

        With ``codes_values`` it saves memory by keeping values as two-byte indices into a table, where it
        can.
        """
        resources = self.resources
        learner = self.base.learner if self.base else self.settings.learner
        shuffles = self.overrides.shuffle and (learner is None or learner.shuffle)
        seed = self.seed if shuffles or resources.dask else None
        return RowStore(
            self.scratch,
            resources.memory_bytes,
            seed,
            is_shared=bool(resources.dask),
            keeps_digest=bool(resources.checkpoint),
            codes_values=codes_values,
        )

    def check(self) -> None:
        """Refuse values that are out of range, and options that would change a base model's columns."""
        self.settings.check()
        self.resources.check()
        rule.check_choice("--weighting", self.target.weighting, WEIGHTINGS)
        if self.target.weighting != "auto" and self.target.weight is None:
            raise Refusal("needs_flag", flag="--weighting", other="--weight")
        rule.check_flag("shuffle", self.overrides.shuffle)
        if not self.base:
            return
        earlier_terms = self.base.settings.terms if self.base.settings else None
        keeps_terms = self.settings.terms in (None, "linear", "auto", earlier_terms)
        if self.settings.roles != Roles() or self.settings.directions or not keeps_terms:
            raise Refusal("base_reads_columns")
