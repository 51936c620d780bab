"""What the steps of ``pipeline.train`` share: the files of a run, and its rows once they are encoded."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rosenblatt.engine.learner import Learner
from rosenblatt.formats.table import Options
from rosenblatt.training.choosing.chooser import Choice
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.scoring.guard import Guard
from rosenblatt.training.timing.scoring import Dated, score_on_later_rows

Path = str | os.PathLike


@dataclass
class Files:
    """The files that a run reads, and what else it scores or writes besides the model."""

    paths: Sequence[object]  # the training files, or frames that hold their labels
    options: Options  # how to read them
    tests: Sequence[object] = ()  # files to score the model on
    folds: int | None = None  # of a cross-validation
    suspects: Path | None = None  # where the rows go, ranked by how likely their label is wrong
    base_path: Path | None = None  # of the model to continue
    full_curve: bool = False  # score each epoch on the held-out rows, even if that means reading them again
    force: bool = False  # continue a model whatever the guard finds
    replaces_model: bool = False  # the result is to be saved over an existing file
    keeps_lines: bool = False  # the outcome is to say on which line of its file each row stands


@dataclass
class FileRun:
    """A run on files that is ready to be fitted: its rows are read and encoded, and its choices are made."""

    files: Files
    examples: Examples
    wanted: LearnerChoice
    choice: Choice
    data: Dataset

    @property
    def request(self) -> Request:
        return self.examples.request

    @cached_property
    def learner(self) -> Learner:
        """The chosen learner, with its "auto" settings filled in."""
        return self.choice.learner_for(self.examples.count, self.request.seed)

    @cached_property
    def dated(self) -> Dated:
        """The results for rows that have a time: the span and step of the times, and a backtest."""
        return score_on_later_rows(self.examples, self.choice.layout, self.learner)

    @cached_property
    def guard(self) -> Guard | None:
        """The checks that keep bad rows from spoiling the base model, or None if the model is new."""
        request = self.request
        if not request.base:
            return None
        return Guard(request.base, self.data, request.notes, self.files.force, self.files.replaces_model)
