"""``compare``: cross-validating many learners on one table, to find the one that suits it."""

from dataclasses import replace

import numpy as np

from rosenblatt import rule
from rosenblatt.api.comparing import contest
from rosenblatt.api.result import Result, finish
from rosenblatt.display.reporter import Reporter
from rosenblatt.engine.learner import seed_of
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message
from rosenblatt.model.settings import Settings
from rosenblatt.options.commands import CompareOptions
from rosenblatt.options.declaring import part_of, takes
from rosenblatt.options.groups import Resources, SpecialColumns
from rosenblatt.reports import comparison_results
from rosenblatt.training.choosing.columns import choose_columns
from rosenblatt.training.choosing.learner import choose_learner
from rosenblatt.training.choosing.terms import choose_terms
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.reading import read_examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Split
from rosenblatt.training.timing.finding import settle_time

_FEWEST_ROWS = 10  # a smaller table, such as a logic gate's, is scored on its training rows


def _request(options: CompareOptions, reporter: Reporter) -> Request:
    """Return the training settings for ``compare``. It needs no holdout, since the folds do the scoring."""
    seed = seed_of(options.random_state)
    return Request(
        part_of(options, Settings, holdout=0, random_state=seed, terms=options.terms or "linear"),
        target=part_of(options, SpecialColumns),
        resources=part_of(options, Resources),
        notes=reporter.notes,
        progress=reporter.progress,
    )


def _splits(dataset: Dataset, rows: int, folds: int) -> tuple[list[Split], Message]:
    """Return the splits on which to score the learners, and a phrase that describes them."""
    if rows < _FEWEST_ROWS:
        all_rows = np.ones(rows, bool)
        return [Split(all_rows, all_rows)], Message("on_too_few")
    targets = dataset.rows.load(0).labels
    return dataset.splitter.folds(targets, folds), Message("on_folds", folds=folds)


@takes(CompareOptions)
def compare(options: CompareOptions) -> Result:
    """Score rosenblatt's learners and scikit-learn's on the same folds, as ``rosenblatt compare`` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Result
        Its ``scores["learners"]`` has an entry for each learner, and printing it gives the table.

    Examples
    --------
    >>> learners = compare("and").scores["learners"]
    >>> learners[0]["flags"]
    '--algorithm perceptron'
    """
    reporter = Reporter(options.lang, options.verbose)
    paths = paths_of(options.data)
    destinations.check_targets([options.report], paths)
    rule.check_count("--cv", options.cv, 2)
    request = _request(options, reporter)
    request.check()
    with request.scratch:
        examples = read_examples(paths, Options.given_in(options), request)
        examples.task.contest()  # refuses a task that has none, before any fit
        task = type(examples.task)
        simplest = replace(examples.request.settings, algorithm=task.default_algorithm)
        wanted = choose_learner(replace(examples.request, settings=simplest), task)
        layout = choose_columns(examples)
        settle_time(examples, layout)
        choice = choose_terms(examples, layout, wanted)
        dataset = examples.encode(choice.layout)
        dataset.require_in_memory("compare")
        reporter.show_notes()
        splits, scored_on = _splits(dataset, examples.count, options.cv)
        with reporter.progress(Message("comparing"), options.cv) as show:
            outcome = contest.run(examples, dataset, wanted, splits, show)
    for learner in outcome["learners"]:
        if learner["skipped"]:
            reporter.notes.add(
                "too_slow", learner=learner["name"], rows=examples.count, features=dataset.layout.width
            )
    facts = {"rows": examples.count, "scored_on": scored_on, **outcome}

    def page() -> str:
        from rosenblatt.reports.report import comparison_page

        return comparison_page(examples.name, facts, reporter.notes, reporter.say)

    document = comparison_results.comparison(facts, reporter.say)
    return finish(reporter, facts, document, page, report=options.report)
