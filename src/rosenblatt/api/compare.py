"""``compare``: which learner suits these rows, and does any beat guessing?"""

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
from rosenblatt.training.choosing.learner import choose_learner
from rosenblatt.training.choosing.terms import choose_terms
from rosenblatt.training.data.reading import read_examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Split

_FEWEST_ROWS = 10  # for folds


@takes(CompareOptions)
def compare(options: CompareOptions) -> Result:
    """Score our learners and scikit-learn's on the same folds, as ``rosenblatt compare`` does.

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
    seed = seed_of(options.random_state)
    request = Request(
        part_of(options, Settings, holdout=0, random_state=seed, terms=options.terms or "linear"),
        target=part_of(options, SpecialColumns),
        resources=part_of(options, Resources),
        notes=reporter.notes,
        progress=reporter.progress,
    )
    request.check()
    with request.scratch:
        examples = read_examples(paths, Options.given_in(options), request)
        wanted = choose_learner(examples.request, type(examples.task))
        dataset = examples.encode(choose_terms(examples, examples.infer_layout(), wanted).layout)
        dataset.require_in_memory("compare")
        reporter.show_notes()
        if examples.count < _FEWEST_ROWS:
            every = np.ones(examples.count, bool)
            splits = [Split(every, every)]
            scored_on = Message("on_too_few")
        else:
            splits = dataset.splitter.folds(dataset.rows.load(0).labels, options.cv)
            scored_on = Message("on_folds", folds=options.cv)
        with reporter.progress(Message("comparing"), options.cv) as show:
            found = contest.run(examples, dataset, wanted, splits, show)
    for learner in found["learners"]:
        if learner["skipped"]:
            reporter.notes.add(
                "too_slow", learner=learner["name"], rows=examples.count, features=dataset.layout.width
            )
    scores = {"rows": examples.count, "scored_on": scored_on, **found}

    def page() -> str:
        from rosenblatt.reports.report import comparison_page

        return comparison_page(examples.name, scores, reporter.notes, reporter.say)

    document = comparison_results.comparison(scores, reporter.say)
    return finish(reporter, scores, document, page, report=options.report)
