"""``compare``: which learner suits these rows, and does any beat guessing?"""

import os
from typing import Unpack

import numpy as np

from rosenblatt import rule
from rosenblatt.api import keywords
from rosenblatt.api.comparing import contest
from rosenblatt.api.result import Result, finish
from rosenblatt.display.reporter import Reporter
from rosenblatt.engine.learner import Seed, seed_of
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message
from rosenblatt.model.settings import Settings
from rosenblatt.reports import comparison_results
from rosenblatt.training.data.reading import read_examples
from rosenblatt.training.data.request import Request, Resources, SpecialColumns, memory_size
from rosenblatt.training.data.splits import Split
from rosenblatt.training.learner_flags import LearnerFlags
from rosenblatt.training.terms import choose_terms

_FEWEST_ROWS = 10  # for folds


@keywords.spelled_out
def compare(
    data: object,
    *,
    label: str | int | None = None,
    task: str | None = None,
    cv: int = 5,
    group: str | int | None = None,
    time: str | int | None = None,
    random_state: Seed = 0,
    report: str | os.PathLike | None = None,
    memory: str | int = "2GB",
    lang: str | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Encoding],
) -> Result:
    """Score our learners and scikit-learn's on the same folds, as ``rosenblatt compare`` does."""
    reporter = Reporter(lang, verbose)
    paths = paths_of(data)
    seed = seed_of(random_state)
    destinations.check_targets([report], paths)
    rule.check_count("--cv", cv, 2)
    settings = Settings(holdout=0, random_state=seed, **keywords.for_columns(options))
    flags = LearnerFlags(task=task, terms=options.get("terms") or "linear")
    columns = SpecialColumns(label, None, group, time)
    resources = Resources(memory_size(memory))
    request = Request(
        flags.provisional(settings, None),
        columns,
        resources,
        notes=reporter.notes,
        progress=reporter.progress,
        flags=flags,
    )
    with request.scratch:
        examples = read_examples(paths, Options(**keywords.for_reading(options)), request)
        dataset = examples.encode(choose_terms(examples, examples.infer_layout()).layout)
        dataset.require_in_memory("compare")
        reporter.show_notes()
        if examples.count < _FEWEST_ROWS:
            every = np.ones(examples.count, bool)
            splits = [Split(every, every)]
            scored_on = Message("on_too_few")
        else:
            splits = dataset.splitter.folds(dataset.rows.load(0).labels, cv)
            scored_on = Message("on_folds", folds=cv)
        with reporter.progress(Message("comparing"), cv) as show:
            found = contest.run(examples, dataset, splits, show)
    for learner in found["learners"]:
        if learner["skipped"]:
            reporter.notes.add(
                "too_slow", learner=learner["name"], rows=examples.count, features=dataset.layout.width
            )
    scores = {"rows": examples.count, "scored_on": scored_on, **found}

    def page() -> str:
        from rosenblatt.reports.report import comparison_page

        return comparison_page(examples.name, scores, reporter.notes, reporter.say)

    return finish(reporter, scores, comparison_results.comparison(scores, reporter.say), page, report=report)
