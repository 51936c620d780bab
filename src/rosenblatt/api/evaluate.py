"""Applying a model to files: ``evaluate``, and the work of the commands predict and inspect."""

import os
from collections.abc import Iterator
from typing import Any, Unpack

from rosenblatt.api import keywords
from rosenblatt.api.persistence import classifier_from
from rosenblatt.api.result import Result, Teller
from rosenblatt.formats import targets
from rosenblatt.formats.data import only_path, open_data, paths_of
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message
from rosenblatt.model import description, storage
from rosenblatt.model.model import Model
from rosenblatt.model.predictions import Annotator
from rosenblatt.training import evaluation, leaks
from rosenblatt.training.drift import Drift
from rosenblatt.views import results


def _opened(model: Model, paths: list, options: Options, teller: Teller) -> Iterator[Any]:
    return (open_data(path, model.layout.reading(options), teller.notes) for path in paths)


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
    teller, paths, drift = Teller(lang, verbose), paths_of(data), Drift()
    targets.check_targets([report], [model, *paths])
    teller.expect_compiling()
    saved = classifier_from(model)
    used, reading = (
        saved.with_cutoff(cutoff),
        Options(**keywords.for_reading(options), allow_missing=allow_missing),
    )
    tally = evaluation.tally_files(used, _opened(used, paths, reading, teller), label, drift)
    facts = tally.summary(used.calibration, used.cutoff_in_use)
    facts |= {"scored_on": Message("on_rows", rows=tally.rows), "drift": drift.summary(used)}
    leaks.check_classes(facts, True, teller.notes)
    if drifted := tuple(entry["column"] for entry in facts["drift"] or () if entry["drifted"]):
        teller.notes.warn("drifted", names=drifted)

    def page() -> str:
        from rosenblatt.views import report

        name = paths[0] if isinstance(paths[0], str) else "data"
        return report.evaluation_page(name, facts, used, tally, teller.notes, teller.say)

    return teller.result(facts, results.scores(facts, teller.say), page, saved, report)


def predictions(
    path: str, data: str, cutoff: float | None, wanted: dict[str, Any], options: Options, teller: Teller
) -> Iterator[dict[str, Any]]:
    """The file's columns with the model's answers, a slice at a time."""
    teller.expect_compiling()
    model = classifier_from(path).with_cutoff(cutoff)
    if model.cutoff_in_use is not None:
        positive = model.labels.names[model.labels.positive or 0]
        teller.notes.add("by_cutoff", name=positive, cutoff=model.cutoff_in_use)
    (opened,) = _opened(model, [only_path(data)], options, teller)
    return Annotator(model.reading(opened), **wanted).annotated(opened)


def inspection(path: str | os.PathLike, top: int, lang: str | None) -> Result:
    model, teller = storage.read(path), Teller(lang, verbose=True)
    if isinstance(model, Model):
        facts = description.describe(model) | description.effects(model) | description.weights(model, top)
        return teller.result(facts, results.inspection(facts, top, teller.say), str, noted=False)
    from rosenblatt.tagging.description import describe
    from rosenblatt.views import tagging

    facts = describe(model, top)
    return teller.result(facts, tagging.inspection(facts), str, noted=False)
