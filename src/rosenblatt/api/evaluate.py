"""``evaluate`` and ``inspect``: how good a model is, and what it holds."""

from rosenblatt import rule
from rosenblatt.api.persistence import model_from, predictor_from
from rosenblatt.api.result import Result, finish
from rosenblatt.display.document import Document, Lines, Title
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
from rosenblatt.reports import results, saved_model
from rosenblatt.reports import scorecard as scorecard_view
from rosenblatt.training.scoring.review import Questions, review
from rosenblatt.wording.words import Words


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
    old = None
    if options.against is not None:
        old = predictor_from(options.against)
    model = saved.with_cutoff(options.cutoff)
    reading = Options.given_in(options, allow_missing=options.allow_missing)
    files = (open_data(path, model.layout.reading(reading), reporter.notes) for path in paths)
    questions = Questions(options.label, options.weight, options.by, old)
    facts, evaluation = review(model, files, questions, reading)
    model.task.warn_of_scores(facts, reporter.notes, None)
    training_share = facts.get("training_share")
    if training_share == 1:
        reporter.notes.warn("training_rows_scored")
    elif training_share:
        reporter.notes.warn("some_training_rows_scored", share=training_share)
    drift = facts["drift"] or []  # None if the model kept no profile of its training rows
    drifted = tuple(entry["column"] for entry in drift if entry["drifted"])
    if drifted:
        reporter.notes.warn("drifted", names=drifted)

    def page() -> str:
        from rosenblatt.reports import report

        name = paths[0] if isinstance(paths[0], str) else "data"
        return report.evaluation_page(name, facts, model, evaluation, reporter.notes, reporter.say)

    document = results.evaluated(facts, reporter.say)
    return finish(reporter, facts, document, page, saved, options.report)


def _inspection(model: Model, top: int, say: Words) -> tuple[Facts, Document]:
    """Return what ``inspect`` says of a model other than a tagger, as facts and as a document."""
    facts = {
        **saved_model.facts_of(model),
        "weights": description.weights(model, top),
    }
    document = results.inspection(facts, top, say)
    # A perceptron on linear terms is read from its weights alone.
    needs_scorecard = model.learner.solves or facts["terms"] != "linear"
    if facts["weights"] and model.layout.schema and needs_scorecard:
        facts["scorecard"] = scorecard(model, top)
        if facts["scorecard"]["tables"]:
            document += scorecard_view.document(facts, is_whole=top == 0, say=say)
    return facts, document


def inspect(model: object, *, top: int = 15, lang: str | None = None) -> Result:
    """Describe a model's settings, columns and weights, as ``rosenblatt inspect`` does.

    Parameters
    ----------
    model : estimator, Tagger or path
        A fitted model, or the path of a saved one.
    top : int, default=15
        The number of weights to list for each class or tag. 0 lists all.
    lang : {"en", "ko"}, optional
        The language of the printed result. By default, the locale's.

    Returns
    -------
    Result
        Its ``scores`` are what the command's ``--json`` prints.

    Examples
    --------
    >>> from rosenblatt import train
    >>> inspect(train("iris").model).scores["labels"]
    ['setosa', 'versicolor', 'virginica']
    """
    rule.check_count("--top", top, 0)
    inspected = model_from(model)
    reporter = Reporter(lang, verbose=False)
    if isinstance(inspected, Model):
        facts, details = _inspection(inspected, top, reporter.say)
        document = [Lines(saved_model.opening(facts, reporter.say)), *details]
        on_page = [saved_model.summary(facts, reporter.say), Title(reporter.say("model_details")), *details]
    else:
        facts = for_tagger("describe")(inspected, top)
        document = for_tagger("inspection")(facts, reporter.say)
        on_page = document

    def page() -> str:
        from rosenblatt.display import pages

        return pages.render(on_page, reporter.say("inspected"), reporter.say.lang)

    return finish(reporter, facts, document, page, noted=False)
