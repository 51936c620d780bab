"""``train``: from files to a model and its scores."""

import os
import threading
from collections.abc import Sequence
from typing import Unpack

from rosenblatt import rule
from rosenblatt.api import keywords
from rosenblatt.api.persistence import predictor_from
from rosenblatt.api.result import Result, finish
from rosenblatt.display.reporter import OnEvent, Reporter
from rosenblatt.engine.learner import Seed
from rosenblatt.formats import model_file
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.model import storage
from rosenblatt.model.settings import Settings
from rosenblatt.reports import results
from rosenblatt.training import pipeline
from rosenblatt.training.data.request import Request, Resources, SpecialColumns, memory_size
from rosenblatt.training.learner_flags import LearnerFlags, layer_sizes

Path = str | os.PathLike


@keywords.spelled_out
def train(
    data: object,
    *,
    label: str | int | None = None,
    test: object = None,
    output: Path | None = None,
    report: Path | None = None,
    algorithm: str | None = None,
    task: str | None = None,
    increasing: keywords.Columns = (),
    decreasing: keywords.Columns = (),
    max_iter: int | None = None,
    eta0: float | None = None,
    hidden_layer_sizes: str | Sequence[int] | None = None,
    min_margin: float | None = None,
    penalty: str | None = None,
    alpha: float | None = None,
    half_life: float | None = None,
    class_weight: str | dict | None = None,
    vectors: Path | None = None,
    positive: object = None,
    random_state: Seed = None,
    shuffle: bool = True,
    holdout: float = 0.2,
    cv: int | None = None,
    cutoff: float | str | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    weight: str | int | None = None,
    suspects: Path | None = None,
    from_: object = None,
    force: bool = False,
    memory: str | int = "2GB",
    temp: Path | None = None,
    checkpoint: Path | None = None,
    checkpoint_every: float = 30,
    resume: bool = False,
    dask: str | None = None,
    shards: int | None = None,
    lang: str | None = None,
    verbose: bool = False,
    on_event: OnEvent | None = None,
    cancel: threading.Event | None = None,
    **options: Unpack[keywords.Encoding],
) -> Result:
    """Learn a model and score it, as ``rosenblatt train`` does. docs/python.md explains the keywords.

    ``data`` and ``test`` are a path, several paths, a built-in name or a frame.
    ``on_event`` receives each note and each step of progress. Setting ``cancel`` ends the run with
    ``concurrent.futures.CancelledError``, before any file is written.

    >>> result = train("iris", label="species")
    >>> result.scores["labels"], result.model.columns_["petal width (cm)"]
    (['setosa', 'versicolor', 'virginica'], 'number')
    """
    reporter = Reporter(lang, verbose, on_event, cancel)
    paths = paths_of(data)
    tests = [] if test is None else paths_of(test)
    destinations.check_targets([output, report, checkpoint, suspects], [*paths, *tests])
    destinations.check_targets([report, suspects], [from_])
    model_file.check_replaceable(output)
    rule.check_flag("shuffle", shuffle)
    reporter.expect_compiling()
    base = None if from_ is None else predictor_from(from_).with_encoder_at(vectors)
    overrides = {
        "max_iter": max_iter,
        "eta0": eta0,
        "hidden_layer_sizes": layer_sizes(hidden_layer_sizes),
        "min_margin": min_margin,
        "penalty": penalty,
        "alpha": alpha,
        "half_life": half_life,
        "class_weight": class_weight,
        "random_state": random_state,
        "shuffle": None if shuffle else False,
    }
    settings = Settings(
        positive=positive,
        holdout=holdout,
        cutoff=cutoff,
        increasing=increasing,
        vectors=vectors,
        decreasing=decreasing,
        random_state=0 if random_state is None else random_state,
        **keywords.for_columns(options),
    )
    flags = LearnerFlags(algorithm, task, options.get("terms"), overrides)
    request = Request(
        flags.provisional(settings, base),
        SpecialColumns(label, weight, group, time),
        Resources(memory_size(memory), temp, checkpoint, checkpoint_every, resume, dask, shards),
        base,
        notes=reporter.notes,
        progress=reporter.progress,
        flags=flags,
    )
    files = pipeline.Files(
        paths,
        Options(**keywords.for_reading(options)),
        tests,
        folds=cv,
        suspects=suspects,
        base_path=from_ if isinstance(from_, str | os.PathLike) else None,
        full_curve=report is not None,
        force=force,
        replaces_model=output is not None and os.path.exists(output),
    )
    outcome = pipeline.train(files, request, reporter.show_notes)
    reporter.check_cancelled()
    model = outcome.model
    facts = outcome.facts
    if model.settings:
        model.notes = reporter.english_notes
    if output is not None:  # before anything else can fail
        storage.write(model, output)
    if suspects is not None and outcome.suspects:
        loose = spreadsheet.Loose if spreadsheet.is_workbook(suspects) else lambda column: column
        spreadsheet.write(suspects, [{name: loose(column) for name, column in outcome.suspects.items()}])

    def page() -> str:
        from rosenblatt.reports.report import training_page

        return training_page(outcome, facts, reporter.notes, reporter.say)

    return finish(reporter, facts, results.trained(facts, reporter.say), page, model, report)
