"""``evaluate`` and ``inspect``: how good a model is, and what it holds."""

from rosenblatt import rule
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
from rosenblatt.options.commands import EvaluateOptions
from rosenblatt.options.declaring import takes
from rosenblatt.reports import results
from rosenblatt.reports import scorecard as scorecard_view
from rosenblatt.training.scoring.review import Questions, review


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Result:
    """Score a fitted or saved model on labelled rows, as ``rosenblatt evaluate`` does.

    Rows with no labels are only compared with the training rows, to show which columns have drifted.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Result
        Its ``scores`` are what the command's ``--json`` prints.

    Examples
    --------
    >>> from rosenblatt import train
    >>> model = train({"hours": [1, 2, 3, 7, 8, 9], "passed": ["no"] * 3 + ["yes"] * 3}).model
    >>> evaluate(model, {"hours": [0, 10], "passed": ["no", "yes"]}).scores["accuracy"]
    1.0
    """
    reporter = Reporter(options.lang, options.verbose)
    paths = paths_of(options.data)
    destinations.check_targets([options.report], [options.model, options.against, *paths])
    reporter.expect_compiling()
    saved = predictor_from(options.model).with_encoder_at(options.vectors)
    old = None if options.against is None else predictor_from(options.against)
    used = saved.with_cutoff(options.cutoff)
    reading = Options.given_in(options, allow_missing=options.allow_missing)
    files = (open_data(path, used.layout.reading(reading), reporter.notes) for path in paths)
    facts, evaluation = review(
        used, files, Questions(options.label, options.weight, options.by, old), reading
    )
    used.task.warn_of_scores(facts, reporter.notes, None)
    drifted = tuple(entry["column"] for entry in facts["drift"] or () if entry["drifted"])
    if drifted:
        reporter.notes.warn("drifted", names=drifted)

    def page() -> str:
        from rosenblatt.reports import report

        name = paths[0] if isinstance(paths[0], str) else "data"
        return report.evaluation_page(name, facts, used, evaluation, reporter.notes, reporter.say)

    return finish(reporter, facts, results.evaluated(facts, reporter.say), page, saved, options.report)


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
