"""``train``: from files to a model and its scores."""

import os
from typing import Any, Unpack

from rosenblatt import rule
from rosenblatt.api import keywords
from rosenblatt.api.persistence import classifier_from
from rosenblatt.api.result import Reporter, Result
from rosenblatt.formats import model_file
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.model import storage
from rosenblatt.model.settings import Settings
from rosenblatt.training.job import Job, Resources, chosen_learner, memory_size
from rosenblatt.views.reports import results

Path = str | os.PathLike


@keywords.spelled_out
def train(
    data: Any,
    *,
    label: str | int | None = None,
    test: Any = None,
    output: Path | None = None,
    report: Path | None = None,
    algorithm: str | None = None,
    max_iter: int | None = None,
    eta0: float | None = None,
    min_margin: float | None = None,
    penalty: str | None = None,
    alpha: float | None = None,
    half_life: float | None = None,
    class_weight: str | dict | None = None,
    positive: Any = None,
    random_state: Any = None,
    shuffle: bool = True,
    holdout: float = 0.2,
    cv: int | None = None,
    cutoff: float | str | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    weight: str | int | None = None,
    suspects: Path | None = None,
    from_: Any = None,
    memory: str | int = "2GB",
    temp: Path | None = None,
    checkpoint: Path | None = None,
    checkpoint_every: float = 30,
    resume: bool = False,
    dask: str | None = None,
    shards: int | None = None,
    lang: str | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Encoding],
) -> Result:
    """Learn a model and score it, as ``rosenblatt train`` does. docs/tables.md explains the keywords.

    ``data`` and ``test`` are a path, several paths, a built-in name or a frame.

    >>> result = train("iris", label="species")
    >>> result.scores["labels"], result.model.columns_["petal width (cm)"]
    (['setosa', 'versicolor', 'virginica'], 'number')
    """
    reporter, paths, tests = Reporter(lang, verbose), paths_of(data), [] if test is None else paths_of(test)
    destinations.check_targets([output, report, checkpoint, suspects], [*paths, *tests])
    destinations.check_targets([report, suspects], [from_])
    model_file.check_replaceable(output)
    rule.check_flag("shuffle", shuffle)
    reporter.expect_compiling()
    base = None if from_ is None else classifier_from(from_)
    overrides = {
        "max_iter": max_iter,
        "eta0": eta0,
        "min_margin": min_margin,
        "penalty": penalty,
        "alpha": alpha,
        "half_life": half_life,
        "class_weight": class_weight,
        "random_state": random_state,
        "shuffle": None if shuffle else False,
    }
    settings = Settings(
        learner=chosen_learner(algorithm, overrides, base),
        positive=positive,
        holdout=holdout,
        cutoff=cutoff,
        random_state=0 if random_state is None else random_state,
        **keywords.for_columns(options),
    )
    resources = Resources(memory_size(memory), temp, checkpoint, checkpoint_every, resume, dask, shards)
    job = Job(
        paths=paths,
        options=Options(**keywords.for_reading(options)),
        settings=settings,
        resources=resources,
        label=label,
        weight=weight,
        group=group,
        time=time,
        ranks_suspects=suspects is not None,
        suspects_in_workbook=suspects is not None and spreadsheet.is_workbook(suspects),
        tests=tests,
        folds=cv,
        base=base,
        base_path=from_ if isinstance(from_, str | os.PathLike) else None,
        full_curve=report is not None,
    )
    outcome = job.run(reporter.notes, reporter.progress, reporter.show_notes)
    model, facts = outcome.model, outcome.facts
    if model.settings:
        model.notes = reporter.english
    if output is not None:  # before anything else can fail
        storage.write(model, output)
    if suspects is not None and outcome.suspects:
        loose = spreadsheet.Loose if spreadsheet.is_workbook(suspects) else lambda column: column
        spreadsheet.write(suspects, [{name: loose(column) for name, column in outcome.suspects.items()}])

    def page() -> str:
        from rosenblatt.views.reports.report import training_page

        return training_page(outcome, facts, reporter.notes, reporter.say)

    return reporter.result(facts, results.trained(facts, reporter.say), page, model, report)
