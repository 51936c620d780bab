"""Applying a model to files: ``evaluate``, and the work of the commands predict and inspect."""

import os
from collections.abc import Iterator
from typing import Any, Unpack

from rosenblatt.api import keywords
from rosenblatt.api.persistence import classifier_from
from rosenblatt.api.result import Reporter, Result
from rosenblatt.formats.data import only_path, open_data, paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message
from rosenblatt.model import description, storage
from rosenblatt.model.model import Model
from rosenblatt.model.predictions import Annotator
from rosenblatt.training.scoring import evaluation, leaks
from rosenblatt.training.scoring.drift import Drift
from rosenblatt.views.reports import results


def _opened(model: Model, paths: list, options: Options, reporter: Reporter) -> Iterator[Any]:
    return (open_data(path, model.layout.reading(options), reporter.notes) for path in paths)


@keywords.spelled_out
def evaluate(
    model: Any,
    data: Any,
    *,
    label: str | int | None = None,
    cutoff: float | None = None,
    allow_missing: bool = False,
    report: str | os.PathLike | None = None,
    lang: str | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Reading],
) -> Result:
    """Score a fitted or saved model on labelled rows, as ``rosenblatt evaluate`` does."""
    reporter, paths, drift = Reporter(lang, verbose), paths_of(data), Drift()
    destinations.check_targets([report], [model, *paths])
    reporter.expect_compiling()
    saved = classifier_from(model)
    used, reading = (
        saved.with_cutoff(cutoff),
        Options(**keywords.for_reading(options), allow_missing=allow_missing),
    )
    tally = evaluation.tally_files(used, _opened(used, paths, reading, reporter), label, drift)
    facts = tally.summary(used.calibration, used.cutoff_in_use)
    facts |= {"scored_on": Message("on_rows", rows=tally.rows), "drift": drift.summary(used)}
    leaks.check_classes(facts, True, reporter.notes)
    if drifted := tuple(entry["column"] for entry in facts["drift"] or () if entry["drifted"]):
        reporter.notes.warn("drifted", names=drifted)

    def page() -> str:
        from rosenblatt.views.reports import report

        name = paths[0] if isinstance(paths[0], str) else "data"
        return report.evaluation_page(name, facts, used, tally, reporter.notes, reporter.say)

    return reporter.result(facts, results.scores(facts, reporter.say), page, saved, report)


def predictions(
    path: str, data: str, cutoff: float | None, wanted: dict[str, Any], options: Options, reporter: Reporter
) -> Iterator[dict[str, Any]]:
    """The file's columns with the model's answers, a slice at a time."""
    reporter.expect_compiling()
    model = classifier_from(path).with_cutoff(cutoff)
    if model.cutoff_in_use is not None:
        positive = model.labels.names[model.labels.positive or 0]
        reporter.notes.add("by_cutoff", name=positive, cutoff=model.cutoff_in_use)
    (opened,) = _opened(model, [only_path(data)], options, reporter)
    return Annotator(model.reading(opened), **wanted).annotated(opened)


def inspection(path: str | os.PathLike, top: int, lang: str | None) -> Result:
    model, reporter = storage.read(path), Reporter(lang, verbose=True)
    if isinstance(model, Model):
        facts = description.describe(model) | description.effects(model) | description.weights(model, top)
        return reporter.result(facts, results.inspection(facts, top, reporter.say), str, noted=False)
    from rosenblatt.tagging.description import describe
    from rosenblatt.views import tagging

    facts = describe(model, top)
    return reporter.result(facts, tagging.inspection(facts), str, noted=False)
