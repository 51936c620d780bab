"""One run from files: load, fit, score."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import rule
from rosenblatt.engine.learner import Learner, seed_of
from rosenblatt.formats.data import check_exists, open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Message, Place, Progress, Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.description import describe
from rosenblatt.model.model import Model
from rosenblatt.model.settings import DEFAULT_LEARNER, Settings
from rosenblatt.tables.survey import Roles
from rosenblatt.training import folds
from rosenblatt.training.checkpoint import Checkpoint
from rosenblatt.training.data import loading
from rosenblatt.training.data.dataset import Dataset, Loading
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.table_dataset import TableDataset
from rosenblatt.training.distributed import cluster, mixing
from rosenblatt.training.scoring import evaluation, leaks, suspects
from rosenblatt.training.scoring.metrics import Tally
from rosenblatt.training.trial import Trained, Training
from rosenblatt.training.watchers import LearningCurve, ShowProgress

_LEAST_MEMORY = 1024
_FLAGS = {"max_iter": "--epochs", "eta0": "--eta", "random_state": "--seed", "class_weight": "--balanced"}


def memory_size(given: str | int) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", str(given).strip().lower())
    size = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else 0
    if size < _LEAST_MEMORY:
        raise Refusal("bad_size", value=given)
    return size


def _flag(setting: str) -> str:
    return _FLAGS.get(setting, "--" + setting.replace("_", "-"))


def chosen_learner(name: str | None, overrides: dict[str, Any], base: Model | None) -> Learner | None:
    """The named algorithm, or that of the base, with the settings that are not None. None is the default."""
    given = {setting: value for setting, value in overrides.items() if value is not None}
    algorithm = algorithms.of(base.learner if base else DEFAULT_LEARNER)
    if name is None and not base and "penalty" in given:
        name = "perceptron"
    if name is not None and algorithms.named(name) != algorithm:
        if base:
            raise Refusal("base_algorithm", algorithm=algorithm.class_name)
        algorithm = algorithms.named(name)
        learner = algorithm.learner_type()
    elif base:
        learner = replace(base.learner, early_stopping=False)
    elif given.keys() <= {"random_state"}:
        return None
    else:
        learner = DEFAULT_LEARNER
    for setting in given.keys() - set(learner.setting_names()):
        raise Refusal("not_for_algorithm", flag=_flag(setting), algorithm=algorithm.class_name)
    rule.check_number("--eta", given.get("eta0", 1))
    rule.check_number("--min-margin", given.get("min_margin", 0), zero=True)
    learner = replace(learner, **given)
    if "alpha" in given and not learner.settings()["penalty"]:
        raise Refusal("needs_flag", flag="--alpha", other="--penalty")
    return learner


class Resources(NamedTuple):
    """Where the run works. Only ``memory`` and ``shards`` bear on its result."""

    memory: int
    temp: str | os.PathLike | None = None
    checkpoint: str | os.PathLike | None = None
    checkpoint_every: float = 30
    resume: bool = False
    dask: str | None = None
    shards: int | None = None


class Outcome(NamedTuple):
    model: Model
    facts: dict[str, Any]
    tally: Tally
    curve: LearningCurve
    name: str  # of the data
    calibration: Calibration | None  # that goes with the tally
    values: Any  # the typed columns of some of a table's rows
    suspects: dict | None


class _Scores(NamedTuple):
    tally: Tally
    calibration: Calibration | None
    scored_on: str
    extra: dict[str, Any]


@dataclass
class Job:
    paths: list[Any]
    options: Options
    settings: Settings
    resources: Resources
    label: str | int | None = None
    weight: str | int | None = None
    group: str | int | None = None
    time: str | int | None = None
    ranks_suspects: bool = False
    suspects_in_workbook: bool = False
    tests: list[Any] = field(default_factory=list)
    folds: int | None = None
    base: Model | None = None
    base_path: str | os.PathLike | None = None
    full_curve: bool = False  # score each epoch on the held-out rows even if that means reading them again

    def _check(self) -> None:
        using = self.resources
        self.settings.check()
        rule.check_count("--cv", 2 if self.folds is None else self.folds, 2)
        rule.check_count("--shards", 1 if using.shards is None else using.shards)
        rule.check_number("--checkpoint-every", using.checkpoint_every, zero=True)
        if using.resume and not using.checkpoint:
            raise Refusal("needs_flag", flag="--resume", other="--checkpoint")
        if using.shards and not using.dask:
            raise Refusal("needs_flag", flag="--shards", other="--dask")
        if self.folds and (using.dask or self.base):
            raise Refusal("not_together", flag="--cv", other="--dask" if using.dask else "--from")
        if self.ranks_suspects and (using.dask or self.base):
            raise Refusal("not_together", flag="--suspects", other="--dask" if using.dask else "--from")
        if self.base and (self.settings.roles != Roles() or self.settings.terms not in self._terms_of_base()):
            raise Refusal("base_reads_columns")
        names = [path for path in (*self.paths, *self.tests) if isinstance(path, str)]
        if names.count("-") > 1:
            raise Refusal("stdin_twice")
        for name in names:
            check_exists(name)
        if using.dask:
            mixing.check_mixable(self.settings.learner or DEFAULT_LEARNER)

    def _terms_of_base(self) -> list[str]:
        """What may be asked for when going on, which keeps the base's terms."""
        own = self.base and self.base.settings
        return ["linear", own.terms] if own else ["linear"]

    def _load(self, notes: Notes, scratch: Scratch, progress: Progress) -> Dataset:
        using, learner = self.resources, self.settings.learner or DEFAULT_LEARNER
        shards = using.shards or mixing.SHARDS
        client = using.dask and scratch.enter_context(cluster.connected(using.dask, shards))
        how = Loading(
            self.settings,
            seed_of(learner.random_state if self.base else self.settings.random_state),
            notes,
            scratch,
            label=self.label,
            weight=self.weight,
            group=self.group,
            time=self.time,
            base=self.base,
            shuffle=learner.shuffle,
            memory=using.memory,
            shared=bool(using.dask),
            digested=bool(using.checkpoint),
            progress=progress,
        )
        data = loading.load(self.paths, self.options, how)
        if self.folds or not learner.streams:
            data.require_in_memory("--cv" if self.folds else algorithms.of(learner).class_name)
        if self.ranks_suspects:
            data.require_in_memory("--suspects")
        if self.suspects_in_workbook:
            spreadsheet.check_rows(data.count)
        if client:
            data.rows = mixing.OnCluster(data.rows, client, shards)
        elif not data.rows.in_memory:
            notes.add("streamed", blocks=data.rows.size)
        return data

    def _fingerprint(self, data: Dataset, learner: Learner) -> dict[str, Any]:
        using, settings, weights = self.resources, learner.settings(), learner.class_weight
        return {
            "base": self.base_path and hashlib.sha256(Path(self.base_path).read_bytes()).hexdigest(),
            "--algorithm": algorithms.of(learner).name,
            "--seed": data.loading.seed,
            "--no-shuffle": not learner.shuffle,
            "--no-scale": not self.settings.scale,
            "--holdout": self.settings.holdout,
            "data": [data.store.digest, data.labels.names, data.layout.width],
            **{_flag(name): settings.get(name) for name in ("max_iter", "eta0", "min_margin")},
            **{_flag(name): settings.get(name) for name in ("penalty", "half_life")},
            "--alpha": settings.get("penalty") and settings["alpha"],
            "--balanced": str(weights)
            if isinstance(weights, dict) and not self.base
            else weights == "balanced",
            "--group": self.group,
            "--time": self.time,
            "--shards": using.dask and (using.shards or mixing.SHARDS),
            "blocks": None if using.dask else data.rows.size,
        }

    def _score(self, data: Dataset, trained: Trained) -> _Scores:
        model, scores = trained.model, None
        if trained.held:
            scores = _Scores(trained.held, trained.calibration, "on_held_out", {})
        if self.folds:
            tally, each, calibration = folds.cross_validate(
                model, starmap(data.fold, data.splits(self.folds))
            )
            spread = {"accuracy": float(np.mean(each)), "spread": float(np.std(each))}
            scores = _Scores(
                tally,
                calibration,
                "on_folds_rows",
                {"cv": {"folds": len(each), **spread, "accuracies": each}},
            )
        if self.tests:
            options = model.layout.reading(self.options)
            files = (open_data(path, options, data.loading.notes) for path in self.tests)
            tally = evaluation.tally_files(model, files, None)
            return _Scores(tally, model.calibration, "on_test", scores.extra if scores else {})
        scores = scores or _Scores(
            evaluation.tally_rows(model, data.rows, held_only=False), model.calibration, "on_training", {}
        )
        data.describe(scores.tally)
        return scores

    def _facts(self, data: Dataset, model: Model, scores: _Scores) -> dict[str, Any]:
        facts = {
            **describe(model),
            "training_rows": data.count,
            "terms_tried": [own._asdict() for own in data.tried],
            **scores.tally.summary(scores.calibration, model.cutoff_in_use),
            "scored_on": Message(scores.scored_on, rows=scores.tally.rows),
            "from_trial": scores.scored_on == "on_held_out",
            **scores.extra,
        }
        has_numbers = any(column["kind"] in ("number", "date") for column in facts["columns"])
        straight = self.settings.terms == "linear" and not self.base and model.is_linear
        facts["suggests_terms"] = has_numbers and straight and scores.scored_on != "on_training"
        leaks.check_classes(facts, self.settings.positive is not None, data.loading.notes)
        return facts

    def run(self, notes: Notes, progress: Progress, loaded: Callable[[], None]) -> Outcome:
        """``loaded`` is called before the first fit, when the notes on reading are complete."""
        self._check()
        using = self.resources
        checkpoint = None
        if using.checkpoint:
            checkpoint = Checkpoint(os.fspath(using.checkpoint), using.checkpoint_every, using.resume)
        with Scratch(None if using.temp is None else os.fspath(using.temp)) as scratch:
            data = self._load(notes, scratch, progress)
            learner, curve = data.learner(), LearningCurve(data.rows)
            watchers: list[Any] = [curve] if self.full_curve or data.rows.in_memory else []
            if checkpoint:
                checkpoint.verify(self._fingerprint(data, learner))
                watchers.append(checkpoint)
                if using.resume and not checkpoint.resumed:
                    notes.mention("fresh_checkpoint", Place(checkpoint.path))
            if isinstance(data, TableDataset):
                leaks.check(data, not self.tests, notes)
            loaded()
            shown = [ShowProgress(progress)]
            trained = Training(data, learner, data.loading.base, False, shown, watchers, not checkpoint).run()
            if trained.advice and trained.advice.kind != "not_converged":  # which the result says anyway
                notes.add("advice", advice=trained.advice)
            scores = self._score(data, trained)
            ranked = suspects.ranked(data, learner) if self.ranks_suspects else None
        model, values = replace(trained.model, preset=None, early=None), None
        if isinstance(data, TableDataset):
            model.settings, values = model.settings or data.loading.settings, data.sample.values
        facts = self._facts(data, model, scores)
        return Outcome(model, facts, scores.tally, curve, data.name, scores.calibration, values, ranked)
