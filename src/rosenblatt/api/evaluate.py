"""``evaluate`` and ``inspect``: how good a model is, and what it holds."""

import os
from typing import Unpack

from rosenblatt import rule
from rosenblatt.api import keywords
from rosenblatt.api.persistence import model_from, predictor_from
from rosenblatt.api.result import Result, finish
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.data import open_data, paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Facts
from rosenblatt.model import description
from rosenblatt.model.model import Model
from rosenblatt.model.saved_kinds import for_tagger
from rosenblatt.model.scorecard import scorecard
from rosenblatt.reports import results
from rosenblatt.reports import scorecard as scorecard_view
from rosenblatt.training.scoring import leaks
from rosenblatt.training.scoring.review import Questions, review


@keywords.spelled_out
def evaluate(
    model: object,
    data: object,
    *,
    label: str | int | None = None,
    by: str | int | None = None,
    against: object = None,
    weight: str | int | None = None,
    cutoff: float | None = None,
    allow_missing: bool = False,
    vectors: str | os.PathLike | None = None,
    report: str | os.PathLike | None = None,
    lang: str | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Reading],
) -> Result:
    """Score a fitted or saved model on labelled rows, as ``rosenblatt evaluate`` does.

    ``by`` names a column whose groups are scored one by one, and ``against`` is a model to compare with.
    Rows with no labels are only checked for drift. docs/decisions.md explains all three.
    """
    reporter = Reporter(lang, verbose)
    paths = paths_of(data)
    destinations.check_targets([report], [model, against, *paths])
    reporter.expect_compiling()
    saved = predictor_from(model).with_encoder_at(vectors)
    old = None if against is None else predictor_from(against)
    used = saved.with_cutoff(cutoff)
    reading = Options(**keywords.for_reading(options), allow_missing=allow_missing)
    files = (open_data(path, used.layout.reading(reading), reporter.notes) for path in paths)
    facts, evaluation = review(used, files, Questions(label, weight, by, old), reading)
    leaks.check_scores(facts, None, reporter.notes)
    if drifted := tuple(entry["column"] for entry in facts["drift"] or () if entry["drifted"]):
        reporter.notes.warn("drifted", names=drifted)

    def page() -> str:
        from rosenblatt.reports import report

        name = paths[0] if isinstance(paths[0], str) else "data"
        return report.evaluation_page(name, facts, used, evaluation, reporter.notes, reporter.say)

    return finish(reporter, facts, results.evaluated(facts, reporter.say), page, saved, report)


def inspect(model: object, *, top: int = 15, lang: str | None = None) -> Result:
    """Describe a fitted or saved model, as ``rosenblatt inspect`` does: its settings, columns and weights.

    ``top`` is the number of weights to list for each class, and 0 lists all.
    """
    rule.check_count("--top", top, 0)
    found = model_from(model)
    reporter = Reporter(lang, verbose=False)
    if isinstance(found, Model):
        facts: Facts = (
            description.describe(found)
            | description.effects(found)
            | {"weights": description.weights(found, top)}
        )
        document = results.inspection(facts, top, reporter.say)
        if facts["weights"] and found.layout.schema and (found.learner.solves or facts["terms"] != "linear"):
            facts["scorecard"] = scorecard(found, top)
            document += (
                scorecard_view.document(facts, not top, reporter.say) if facts["scorecard"]["tables"] else []
            )
    else:
        facts = for_tagger("describe")(found, top)
        document = for_tagger("inspection")(facts, reporter.say)

    def page() -> str:
        from rosenblatt.display import pages

        return pages.render(document, reporter.say("inspected"), reporter.say.lang)

    return finish(reporter, facts, document, page, noted=False)
