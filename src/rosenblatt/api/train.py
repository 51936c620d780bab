"""``train``: from files to a model and its scores."""

import os
from dataclasses import replace
from typing import Any

from rosenblatt.api.persistence import predictor_from
from rosenblatt.api.result import Result, finish
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats import model_file
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.model import storage
from rosenblatt.model.settings import Settings
from rosenblatt.options.commands import TrainOptions
from rosenblatt.options.declaring import part_of, takes
from rosenblatt.options.groups import LearnerOptions, Resources, SpecialColumns
from rosenblatt.reports import results
from rosenblatt.tables.schema import Schema
from rosenblatt.training import pipeline
from rosenblatt.training.choosing.columns import choose_columns
from rosenblatt.training.data.reading import read_examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.scratch import Scratch


def _request(options: TrainOptions, reporter: Reporter) -> Request:
    """Return what the options ask of training, with the model to go on from, if there is one."""
    base = None
    if options.from_ is not None:
        base = predictor_from(options.from_).with_encoder_at(options.vectors)
    seed = 0 if options.random_state is None else options.random_state
    return Request(
        part_of(options, Settings, random_state=seed),
        target=part_of(options, SpecialColumns),
        overrides=part_of(options, LearnerOptions),
        resources=part_of(options, Resources),
        base=base,
        notes=reporter.notes,
        progress=reporter.progress,
        scratch=Scratch(None if options.temp is None else os.fspath(options.temp)),
    )


def _files(options: TrainOptions) -> pipeline.Files:
    """Return the files to read and to write. One that would be written over an input is refused."""
    paths = paths_of(options.data)
    tests = [] if options.test is None else paths_of(options.test)
    replaces_model = options.output is not None and os.path.exists(options.output)
    base_path = options.from_ if isinstance(options.from_, str | os.PathLike) else None
    written = [options.output, options.report, options.checkpoint, options.suspects]
    destinations.check_targets(written, [*paths, *tests])
    destinations.check_targets([options.report, options.suspects], [options.from_])
    model_file.check_replaceable(options.output)
    return pipeline.Files(
        paths,
        Options.given_in(options),
        tests,
        folds=options.cv,
        suspects=options.suspects,
        base_path=base_path,
        full_curve=options.report is not None,
        force=options.force,
        replaces_model=replaces_model,
    )


def _write_suspects(path: str | os.PathLike, columns: dict[str, Any]) -> None:
    """Write the table of ``--suspects``, which has the likeliest wrong labels first, as CSV or a workbook."""
    if spreadsheet.is_workbook(path):
        columns = {name: spreadsheet.Loose(column) for name, column in columns.items()}
    spreadsheet.write(path, [columns])


@takes(TrainOptions)
def train(options: TrainOptions) -> Result:
    """Learn a model from a table and score it, as ``rosenblatt train`` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Result
        With the fitted estimator as ``model``, the figures as ``scores``, and what was assumed as ``notes``.

    Examples
    --------
    >>> result = train("iris", label="species")
    >>> result.scores["labels"], result.model.columns_["petal width (cm)"]
    (['setosa', 'versicolor', 'virginica'], 'number')
    """
    reporter = Reporter(options.lang, options.verbose, options.on_event, options.cancel)
    result, _ = train_in_full(options, reporter)
    return result


def train_in_full(
    options: TrainOptions, reporter: Reporter, keeps_lines: bool = False
) -> tuple[Result, pipeline.Outcome]:
    """Train as ``train`` does, and return both its public ``Result`` and the pipeline's ``Outcome``.

    The outcome adds what the app needs: the internal model, and the score of each tested row. With
    ``keeps_lines``, it also has each row's line number in its file.
    """
    files = replace(_files(options), keeps_lines=keeps_lines)
    reporter.expect_compiling()
    outcome = pipeline.train(files, _request(options, reporter), reporter.show_notes)
    reporter.check_cancelled()
    model = outcome.model
    facts = outcome.facts
    if model.settings:
        model.notes = reporter.english_notes
    if options.output is not None:  # before anything else can fail
        storage.write(model, options.output)
    if options.suspects is not None and outcome.suspects:
        _write_suspects(options.suspects, outcome.suspects)

    def page() -> str:
        from rosenblatt.reports.report import training_page

        return training_page(outcome, facts, reporter.notes, reporter.say)

    document = results.trained(facts, reporter.say)
    return finish(reporter, facts, document, page, model, options.report), outcome


def columns_of(options: TrainOptions, reporter: Reporter) -> Schema | None:
    """Return the schema that ``train`` would infer for a table, without fitting the final model.

    The schema says which columns are used, and whether each is a number, a date, a category or text.
    """
    files = _files(options)
    request = _request(options, reporter)
    with request.scratch:
        return choose_columns(read_examples(files.paths, files.options, request)).schema
