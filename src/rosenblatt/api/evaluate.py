"""Applying a model to files: ``evaluate``, and the work of the commands predict and inspect."""

import os
from collections.abc import Iterator
from typing import Any, Unpack

from rosenblatt import rule
from rosenblatt.api import keywords
from rosenblatt.api.persistence import classifier_from
from rosenblatt.api.result import Result, Teller
from rosenblatt.formats.data import only_path, open_data, paths_of
from rosenblatt.formats.table import Options
from rosenblatt.model import storage
from rosenblatt.model.description import describe
from rosenblatt.model.model import Model
from rosenblatt.model.predictions import annotated
from rosenblatt.model.weights import Weights
from rosenblatt.training import evaluation
from rosenblatt.views import pages, results
from rosenblatt.views.document import Document
from rosenblatt.views.words import counted


def _opened(model: Model, data: Any, options: Any, teller: Teller) -> Iterator[Any]:
    reading = model.layout.reading(Options(**options))
    return (open_data(path, reading, teller.notes) for path in paths_of(data))


@keywords.spelled_out
def evaluate(
    model: Any,
    data: Any,
    *,
    label: str | int | None = None,
    cutoff: float | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Reading],
) -> Result:
    """Score a fitted or saved model on labelled rows, as ``rosenblatt evaluate`` does."""
    teller = Teller("en", verbose)
    teller.expect_compiling()
    rule.check_probability("--cutoff", cutoff or 0)
    trained = classifier_from(model)
    tally = evaluation.tally_files(trained, _opened(trained, data, options, teller), label, cutoff)
    scores = {**tally.summary(), "scored_on": counted(tally.rows, "row"), "notes": teller.english}
    document = results.scores(scores)
    return teller.result(scores, document, lambda: pages.render(document, "Evaluation"), trained)


def predictions(
    path: str, data: str, cutoff: float | None, explain: bool, options: Any, teller: Teller
) -> Iterator[dict[str, Any]]:
    """The file's columns with the model's answers, a chunk at a time."""
    teller.expect_compiling()
    model = classifier_from(path)
    (opened,) = _opened(model, only_path(data), options, teller)
    return annotated(model.reading(opened), opened, cutoff, explain)


def inspection(path: str | os.PathLike, top: int) -> tuple[dict[str, Any], Document]:
    model = storage.read(path)
    if isinstance(model, Model):
        facts = {**describe(model), "weights": Weights(model).strongest(top)}
        return facts, results.inspection(facts)
    from rosenblatt.tagging import description
    from rosenblatt.views import tagging

    facts = description.describe(model, top)
    return facts, tagging.inspection(facts)
