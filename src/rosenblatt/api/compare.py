"""``compare``: is a perceptron enough here?"""

import os
from typing import Any, Unpack

import numpy as np

from rosenblatt import rule
from rosenblatt.api import comparison, keywords
from rosenblatt.api.result import Reporter, Result
from rosenblatt.engine.learner import seed_of
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message
from rosenblatt.model.settings import Settings
from rosenblatt.training.data import loading
from rosenblatt.training.data.dataset import Loading
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.splits import Split
from rosenblatt.training.job import memory_size
from rosenblatt.views.reports import results

_FEWEST_ROWS = 10  # for folds


@keywords.spelled_out
def compare(
    data: Any,
    *,
    label: str | int | None = None,
    cv: int = 5,
    group: str | int | None = None,
    time: str | int | None = None,
    random_state: Any = 0,
    report: str | os.PathLike | None = None,
    memory: str | int = "2GB",
    lang: str | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Encoding],
) -> Result:
    """Score our learners and scikit-learn's on the same folds, as ``rosenblatt compare`` does."""
    reporter, paths, seed = Reporter(lang, verbose), paths_of(data), seed_of(random_state)
    destinations.check_targets([report], paths)
    rule.check_count("--cv", cv, 2)
    settings = Settings(holdout=0, random_state=seed, **keywords.for_columns(options))
    settings.check()
    with Scratch(None) as scratch:
        how = Loading(
            settings,
            seed,
            reporter.notes,
            scratch,
            label,
            group=group,
            time=time,
            memory=memory_size(memory),
            progress=reporter.progress,
        )
        dataset = loading.load(paths, Options(**keywords.for_reading(options)), how)
        dataset.require_in_memory("compare")
        reporter.show_notes()
        if dataset.count < _FEWEST_ROWS:
            every = np.ones(dataset.count, bool)
            splits, scored_on = [Split(every, every)], Message("on_too_few")
        else:
            splits, scored_on = dataset.splits(cv), Message("on_folds", folds=cv)
        with reporter.progress(Message("comparing"), cv) as show:
            learners = comparison.compare(dataset, splits, show)
    for learner in learners:
        if learner["skipped"]:
            reporter.notes.add(
                "too_slow", learner=learner["name"], rows=dataset.count, features=dataset.layout.width
            )
    scores = {
        "rows": dataset.count,
        "scored_on": scored_on,
        "baseline": int(dataset.rows.counts.kept.max()) / dataset.count,
        "learners": learners,
    }

    def page() -> str:
        from rosenblatt.views.reports.report import comparison_page

        return comparison_page(dataset.name, scores, reporter.notes, reporter.say)

    return reporter.result(scores, results.comparison(scores, reporter.say), page, report=report)
