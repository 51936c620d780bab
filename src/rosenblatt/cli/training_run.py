"""One run of ``rosenblatt train``: load, fit, score, save and report."""

import hashlib
import os
import warnings
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from rosenblatt import persistence, rule
from rosenblatt.cli import flags, models, output
from rosenblatt.engine.loop import Cursor, Watch
from rosenblatt.engine.state import State
from rosenblatt.estimators.adaline import Adaline
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.estimators.perceptron import AveragedPerceptron, PocketPerceptron
from rosenblatt.estimators.progress import epoch_bar
from rosenblatt.formats import builtin, files
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.scale import cluster, mixing
from rosenblatt.scale.checkpoint import Checkpoint
from rosenblatt.scale.loading import Loaded, Recipe
from rosenblatt.scale.scratch import Scratch
from rosenblatt.tables import folds, training
from rosenblatt.tables.classifier import TableClassifier
from rosenblatt.tables.description import describe
from rosenblatt.tables.metrics import Tally
from rosenblatt.tables.model import Model
from rosenblatt.tables.rowset import Part
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.survey import Roles
from rosenblatt.tables.weights import Weights
from rosenblatt.views import results
from rosenblatt.views.document import Lines


def _check(given: Any) -> None:
    rule.check_number("--holdout", given.holdout, zero=True, below=1)
    rule.check_number("--eta", 1 if given.eta is None else given.eta)
    rule.check_number("--min-margin", given.min_margin or 0, zero=True)
    for broken, message in (
        (given.resume and not given.checkpoint, "--resume needs --checkpoint FILE."),
        (given.shards and not given.dask, "--shards needs --dask."),
        (given.cv and (given.dask or given.base), "--cv does not go with --dask or --from."),
        (
            given.base and given.roles != Roles(),
            "With --from, the model says how columns are read. Leave those flags out.",
        ),
        ([*given.data, given.test].count("-") > 1, "Standard input can be read only once."),
    ):
        if broken:
            raise ValueError(message)
    for path in filter(None, [*given.data, given.test]):
        if path not in ("-", *builtin.NAMES) and not os.path.exists(path):
            open_data(path, given.options, Notes())  # says what is wrong
    output.check_targets([given.output, given.report, given.checkpoint], [*given.data, given.test])
    output.check_targets([given.report], [given.base])


class Run:
    def __init__(self, given: Any) -> None:
        _check(given)
        self.given, self.notes = given, Notes()
        self.saved = persistence.load(given.base) if given.base else None
        self.base = models.unwrap(self.saved, given.base, self._data_is_table()) if given.base else None
        self.estimator = self._estimator()
        self.checkpoint = given.checkpoint and Checkpoint(
            given.checkpoint, given.checkpoint_every, given.resume
        )
        self.client: Any = None
        self.losses: list[float] = []  # for the learning curve
        self.errors: list[float] = []

    def _data_is_table(self) -> bool:
        """Only a bare estimator suits both tables and LIBSVM, and then the data must tell."""
        first = self.given.data[0]
        if isinstance(self.saved, TableClassifier) or getattr(self.saved, "_file_part", None):
            return isinstance(self.saved, TableClassifier)
        if not os.path.isfile(first):
            return self.given.options.format != "libsvm"
        return hasattr(open_data(first, self.given.options, Notes()), "names")

    def _estimator(self) -> LinearClassifier:
        given = self.given
        named = models.estimator_named(given.algorithm or "averaged")
        estimator = copy(self.base.estimator) if self.base else named
        if given.algorithm and type(estimator) is not type(named):
            raise ValueError(
                f"{given.base} holds a {type(estimator).__name__}, and --algorithm cannot change that."
            )
        if given.min_margin is not None and isinstance(estimator, Adaline):
            raise ValueError("--min-margin is for perceptrons. Adaline steps on every row.")
        self.settings = {
            name: value
            for name, value in {
                "max_iter": given.epochs,
                "eta0": given.eta,
                "min_margin": given.min_margin,
                "random_state": given.seed,
                "class_weight": "balanced" if given.balanced else None,
                "shuffle": False if given.no_shuffle else None,
            }.items()
            if value is not None
        }
        return estimator.set_params(**self.settings, early_stopping=False)

    def _model(self, loaded: Loaded) -> Model:
        estimator, given = self.estimator, self.given
        if self.base:
            return replace(self.base, layout=loaded.layout, labels=loaded.labels, estimator=estimator)
        if (
            isinstance(loaded.layout, Schema)
            and isinstance(estimator, AveragedPerceptron)
            and given.roles.scale
        ):
            estimator = training.table_learner(loaded.layout, loaded.store.count).set_params(**self.settings)
        return Model(loaded.layout, loaded.labels, estimator)

    def _fingerprint(self, loaded: Loaded, model: Model) -> dict:
        given, settings = self.given, model.estimator.get_params()
        base = given.base and hashlib.sha256(Path(given.base).read_bytes()).hexdigest()
        return {
            "the model of --from": base,
            "--algorithm": type(model.estimator).__name__,
            "--seed": settings["random_state"],
            "--no-shuffle": not settings["shuffle"],
            "--no-scale": not given.roles.scale,
            "--holdout": given.holdout,
            "the data, or how its columns are read,": [
                loaded.store.digest,
                model.labels.names,
                model.layout.width,
            ],
            "--epochs": settings["max_iter"],
            "--eta": settings["eta0"],
            "--min-margin": settings.get("min_margin"),
            "--balanced": settings["class_weight"] == "balanced",
            "--shards": given.dask and (given.shards or mixing.SHARDS),
            "the number of blocks, which follows --memory,": None if given.dask else loaded.rows.size,
        }

    def _curve(self, model: Model, estimator: LinearClassifier, part: Part) -> Watch:
        def watch(state: State, at: Cursor) -> None:
            if at.seen == part.count and len(self.losses) <= at.epoch:
                self.losses.append(at.loss / at.seen)
                if part.trial:
                    estimator._adopt(state)
                    self.errors.append(
                        1 - training.tally_rows(replace(model, estimator=estimator), part.rows, True).accuracy
                    )

        return watch

    def _fit(self, model: Model, estimator: LinearClassifier, state: State, part: Part) -> None:
        name, at = "trial" if part.trial else "final", Cursor()
        watches: list[Watch | None] = []
        with ExitStack() as stack:
            if self.given.report and not self.losses:
                watches.append(self._curve(model, estimator, part))
            watches.append(
                stack.enter_context(epoch_bar(f"{name} fit", part.count, estimator.max_iter, True, True))
            )
            if self.checkpoint:
                state, at = self.checkpoint.start(name, state)
                watches.append(stack.enter_context(self.checkpoint.watching()))

            def watch(state: State, at: Cursor) -> None:
                for each in filter(None, watches):
                    each(state, at)

            if self.client:
                mixing.mix_stored(
                    self.client, self.given.shards or mixing.SHARDS, estimator, state, part, at, watch
                )
            else:
                training.fit_part(estimator, state, part, at, watch)

    def _score(self, loaded: Loaded, fresh: Model, model: Model, held: Tally | None) -> tuple[Tally, dict]:
        given, extra = self.given, {}
        tally, scored_on = held, "held-out rows"
        if given.cv:
            tally, each = folds.cross_validate(fresh, loaded.folds(given.cv))
            scored_on = "cross-validated rows"
            extra["cv"] = {
                "folds": given.cv,
                "accuracy": np.mean(each),
                "spread": np.std(each),
                "accuracies": each,
            }
        if given.test:
            test = open_data(given.test, model.layout.reading(given.options), self.notes)
            tally, scored_on = model.evaluate(test, None), "test rows"
        elif tally is None:
            tally, scored_on = (
                training.tally_rows(model, loaded.rows, False),
                "training rows (none were held out)",
            )
        if given.report and not given.test:
            loaded.describe(tally)
        return tally, {**tally.summary(), "scored_on": f"{tally.rows:,} {scored_on}", **extra}

    def _shell(self) -> TableClassifier:
        """A classifier with this run's settings, so that Python can fit it again or go on with it."""
        if isinstance(self.saved, TableClassifier):
            return self.saved
        given, roles = self.given, self.given.roles
        default = isinstance(self.estimator, AveragedPerceptron) and self.settings.keys() <= {"random_state"}
        return TableClassifier(
            None if default else clone(self.estimator),
            **{name: getattr(roles, name) for name in ("numeric", "category", "text", "ignore", "scale")},
            positive=given.positive,
            holdout=given.holdout,
            random_state=given.seed or 0,
        )

    def run(self) -> None:
        given, notes = self.given, self.notes
        recipe = Recipe(
            given.label, given.roles, given.positive, given.holdout, self.estimator._seed(),
            self.estimator.shuffle, flags.size(given.memory), bool(given.dask), bool(given.checkpoint),
        )  # fmt: skip
        with Scratch(given.temp) as scratch:
            warnings.filterwarnings("ignore", "Perceptron did not converge")  # the result says why it stopped
            if given.dask:
                mixing.check_mixable(self.estimator)
                self.client = scratch.enter_context(
                    cluster.connected(given.dask, given.shards or mixing.SHARDS)
                )
            loaded = Loaded(given.data, given.options, notes, recipe, scratch, self.base)
            if given.cv or isinstance(self.estimator, PocketPerceptron | Adaline):
                loaded.require_in_memory("--cv" if given.cv else type(self.estimator).__name__)
            if loaded.rows.size > 1 and not given.dask:
                notes.add(
                    f"The rows do not fit in --memory, and are streamed in {loaded.rows.size:,} blocks."
                )
            fresh = self._model(loaded)
            if self.checkpoint:
                self.checkpoint.vouch(self._fingerprint(loaded, fresh))
                if given.resume and not self.checkpoint.resumed:
                    output.tell(f"Note: {given.checkpoint} does not exist yet, so the run starts afresh.")
            output.tell_notes(notes)
            old_features = loaded.old_features if self.base else None
            at_once = not (given.report or given.checkpoint or given.dask)  # which follow the trial too
            model, held = training.train(
                fresh, loaded.rows, old_features, lambda *fit: self._fit(fresh, *fit), at_once
            )
            tally, scores = self._score(loaded, fresh, model, held)
        result = {**describe(model), "training_rows": loaded.store.count, **scores, "notes": list(notes)}
        self._write(model, tally, result)

    def _write(self, model: Model, tally: Tally, result: dict) -> None:
        given = self.given
        output.tell_notes(self.notes)
        if given.report:
            from rosenblatt.views.report import training_page

            weights = Weights(model)
            strongest = [
                weights.strongest(k, 15 if len(weights.bias) == 1 else 6) for k in range(len(weights.bias))
            ]
            curve = self.losses or [loss / result["training_rows"] for loss in model.estimator._state.history]
            title = f"A model of {Path(given.data[0]).name}"
            page = training_page(
                title,
                result,
                tally,
                model,
                (curve, isinstance(model.estimator, Adaline), self.errors),
                strongest,
            )
        if given.output:
            persistence.save(models.wrap(model, self._shell(), self.notes), given.output)
        if given.report:
            files.write_text(given.report, page)
        if given.json:
            output.show_json(result)
        else:
            output.show([Lines(results.training(result)), *results.scores(result)])
        written = [path for path in (given.output, given.report) if path]
        output.tell(f"Wrote {' and '.join(written)}." if written else "Give -o MODEL to save the model.")
