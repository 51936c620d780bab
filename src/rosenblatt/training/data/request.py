"""What a run was asked for."""

import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from rosenblatt import rule
from rosenblatt.engine.learner import Learner, seed_of
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Progress, Refusal, silent
from rosenblatt.model.model import Model
from rosenblatt.model.settings import DEFAULT_LEARNER, Settings
from rosenblatt.tables.survey import Roles
from rosenblatt.tasks.cutoff import Goal, goal_of
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.store import RowStore
from rosenblatt.training.learner_flags import LearnerFlags
from rosenblatt.vectors.record import EncoderRecord

_LEAST_MEMORY = 1024


def memory_size(given: str | int) -> int:
    """Return the bytes in a size such as 256MB."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", str(given).strip().lower())
    size = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else 0
    if size < _LEAST_MEMORY:
        raise Refusal("bad_size", value=given)
    return size


class Resources(NamedTuple):
    """Where the run works. Only ``memory`` and ``shards`` bear on its result."""

    memory: int = 2**62
    temp: str | os.PathLike | None = None
    checkpoint: str | os.PathLike | None = None
    checkpoint_every: float = 30
    resume: bool = False
    dask: str | None = None
    shards: int | None = None

    def check(self) -> None:
        rule.check_count("--shards", 1 if self.shards is None else self.shards)
        rule.check_number("--checkpoint-every", self.checkpoint_every, zero=True)
        if self.resume and not self.checkpoint:
            raise Refusal("needs_flag", flag="--resume", other="--checkpoint")
        if self.shards and not self.dask:
            raise Refusal("needs_flag", flag="--shards", other="--dask")


class SpecialColumns(NamedTuple):
    """The columns of a file that say something other than features, by name or by number from 1."""

    label: str | int | None = None
    weight: str | int | None = None
    group: str | int | None = None
    time: str | int | None = None


def _going_on(base: Model, asked: Learner) -> Learner:
    """Return the learner that a stream has used so far, with any settings that have been changed since."""
    asked_before = (base.settings and base.settings.learner) or DEFAULT_LEARNER
    if not type(asked) is type(asked_before) is type(base.learner):
        return base.learner
    before = asked_before.settings()
    changes = {name: value for name, value in asked.settings().items() if value not in (before[name], "auto")}
    return replace(base.learner, **changes)


@dataclass
class Request:
    settings: Settings
    columns: SpecialColumns = SpecialColumns()
    resources: Resources = Resources()
    base: Model | None = None  # a model to go on from. It is not changed itself
    is_stream: bool = False  # the rows are one batch of many, and get one pass
    notes: Notes = field(default_factory=Notes)
    progress: Progress = silent
    flags: LearnerFlags | None = None  # from which the settings get their learner, once the task is known

    @property
    def tasks(self) -> tuple[str, ...]:
        """The tasks among which a file's labels may decide."""
        return self.flags.tasks(self.base) if self.flags else ("classes",)

    def settle(self, task: str) -> None:
        if self.flags:
            self.settings = self.flags.settled(self.settings, task, self.base)

    @property
    def learner(self) -> Learner:
        """The learner that was asked for. Some of its settings may still be "auto"."""
        if self.base and self.is_stream:
            return _going_on(self.base, self.settings.learner or DEFAULT_LEARNER)
        return self.settings.learner or DEFAULT_LEARNER

    @cached_property
    def seed(self) -> int:
        goes_on = self.base and not self.is_stream
        return seed_of(self.learner.random_state if goes_on else self.settings.random_state)

    @property
    def goal(self) -> Goal | None:
        return goal_of(self.settings.cutoff)

    @cached_property
    def scratch(self) -> Scratch:
        """The run's temporary files. Whoever reads rows with a limit on memory enters this context."""
        return Scratch(None if self.resources.temp is None else os.fspath(self.resources.temp))

    def encoder(self) -> EncoderRecord | None:
        """Open the pretrained encoder that was asked for, and return what a new model records of it."""
        if self.settings.vectors is None or self.base:
            return None
        from rosenblatt.vectors.opening import open_encoder  # so that other runs start without it

        return open_encoder(self.settings.vectors).record

    def new_store(self) -> RowStore:
        resources = self.resources
        seed = self.seed if self.learner.shuffle or resources.dask else None
        return RowStore(
            self.scratch, resources.memory, seed, bool(resources.dask), bool(resources.checkpoint)
        )

    def check(self) -> None:
        self.settings.check()
        self.resources.check()
        if self.base:
            base_terms = self.base.settings.terms if self.base.settings else "linear"
            if (
                self.settings.roles != Roles()
                or self.settings.directions
                or self.settings.terms not in ("linear", base_terms)
            ):
                raise Refusal("base_reads_columns")
