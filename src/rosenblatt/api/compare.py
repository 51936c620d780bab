"""``compare``: is a perceptron enough here?"""

import os
from typing import Any, Unpack

import numpy as np

from rosenblatt import rule
from rosenblatt.api import comparison, keywords
from rosenblatt.api.result import Result, Teller
from rosenblatt.engine.learner import seed_of
from rosenblatt.formats import targets
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message
from rosenblatt.model.settings import Settings
from rosenblatt.training import loading
from rosenblatt.training.dataset import Loading
from rosenblatt.training.job import memory_size
from rosenblatt.training.scratch import Scratch
from rosenblatt.training.splits import Split
from rosenblatt.views import results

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
    teller, paths, seed = Teller(lang, verbose), paths_of(data), seed_of(random_state)
    targets.check_targets([report], paths)
    rule.check_count("--cv", cv, 2)
    settings = Settings(holdout=0, random_state=seed, **keywords.for_columns(options))
    settings.check()
    with Scratch(None) as scratch:
        how = Loading(
            settings,
            seed,
            teller.notes,
            scratch,
            label,
            group=group,
            time=time,
            memory=memory_size(memory),
            progress=teller.progress,
        )
        dataset = loading.load(paths, Options(**keywords.for_reading(options)), how)
        dataset.require_in_memory("compare")
        teller.tell()
        if dataset.count < _FEWEST_ROWS:
            every = np.ones(dataset.count, bool)
            splits, scored_on = [Split(every, every)], Message("on_too_few")
        else:
            splits, scored_on = dataset.splits(cv), Message("on_folds", folds=cv)
        with teller.progress(Message("comparing"), cv) as show:
            learners = comparison.compare(dataset, splits, show)
    for learner in learners:
        if learner["skipped"]:
            teller.notes.add(
                "too_slow", learner=learner["name"], rows=dataset.count, features=dataset.layout.width
            )
    scores = {
        "rows": dataset.count,
        "scored_on": scored_on,
        "baseline": int(dataset.rows.counts.kept.max()) / dataset.count,
        "learners": learners,
    }

    def page() -> str:
        from rosenblatt.views.report import comparison_page

        return comparison_page(dataset.name, scores, teller.notes, teller.say)

    return teller.result(scores, results.comparison(scores, teller.say), page, report=report)
