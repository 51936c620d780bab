"""The HTML pages that ``--report`` writes for ``train``, ``evaluate`` and ``compare``.

Each page opens with what a reader must know, and says wherever it cuts a list short.
"""

import os
from collections.abc import Iterable
from dataclasses import replace

from rosenblatt.display import pages
from rosenblatt.display.document import (
    Contents,
    Document,
    Figures,
    Foldout,
    Lines,
    Pictures,
    Summary,
    Title,
    Warnings,
)
from rosenblatt.formats.notes import Note
from rosenblatt.model.description import label_column
from rosenblatt.model.model import Model
from rosenblatt.reports import charts, comparison_results, results
from rosenblatt.reports.column_report import ColumnReport
from rosenblatt.reports.forecast import forecast_section
from rosenblatt.reports.mistakes import mistakes_section
from rosenblatt.tasks.registry import task_named
from rosenblatt.training.pipeline import Outcome
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.wording.words import Words

_FEWEST_LINKED_SECTIONS = 3  # a shorter page needs no table of contents


def _note_texts(notes: Iterable[Note], say: Words, warnings: bool) -> list[str]:
    """Return the texts of the warnings, or of all other notes.

    Files are named without their folders, since a report is passed on to other people.
    """
    return [say.message(note.without_folder()) for note in notes if note.warning == warnings]


def _warnings(notes: Iterable[Note], say: Words) -> Document:
    """Return a box with those notes that are warnings, or nothing if there are none."""
    texts = _note_texts(notes, say, warnings=True)
    return [Warnings(texts)] if texts else []


def _opening(model: Model, facts: dict, columns: ColumnReport, notes: Iterable[Note], say: Words) -> Document:
    """Return the top of a model's report: the verdict, any warnings, the main columns and the key figures."""
    presenter = model.task.presenter.report
    verdict, evidence, *details = presenter.summary(facts, say)
    if results.may_be_luck(facts):
        verdict = say("verdict_too_few", facts["rows"])
    label = label_column(model)
    if label:
        evidence = f"{say('predicts', label)} {evidence}"
    if facts["weighted"]:
        details.append(say("weighted_line"))
    blocks = [verdict, *_warnings(notes, say), evidence]
    if details:
        blocks.append(Lines(details))
    if results.is_no_better_than_guessing(facts):
        blocks.append(say("too_few_to_matter" if results.may_be_luck(facts) else "nothing_matters"))
    else:
        blocks += columns.drivers()
    return [Summary(blocks), presenter.cards(facts, say)]


def _how_measured(facts: dict, say: Words) -> Document:
    """Return the section that says which rows were scored, what the measures mean, and their values."""
    presenter = task_named(facts["task"]).presenter
    meanings = [say(f"{facts['scored_on'].kind}_means"), *presenter.report.glossary(facts, say)]
    figures = presenter.results.headline(facts, say)
    if "origins" in facts:
        figures.append(results.backtest_line(facts, say))
    return [Title(say("how_measured")), " ".join(meanings), Lines(figures)]


def _what_was_read(first_lines: list[str], notes: Iterable[Note], say: Words) -> Document:
    """Return the section on how the data was read: ``first_lines``, then the notes that are not warnings."""
    lines = [*first_lines, *_note_texts(notes, say, warnings=False)]
    if not lines:
        return []
    return [Title(say("what_was_read")), Lines(lines)]


def _title(sentence: str, data_path: str, say: Words) -> str:
    """Return a page's title: the named sentence, filled in with the data's name without its folder."""
    return say(sentence, os.path.basename(data_path.rstrip("/")))


def _page(opening: Document, sections: Document, title: str, say: Words) -> str:
    """Return the HTML of a report, with a table of contents between its opening and its sections."""
    body = []
    headings = []
    for number, block in enumerate(sections):
        if isinstance(block, Title) and not block.minor:
            block = replace(block, anchor=f"part-{number}")
            headings.append(block)
        body.append(block)
    if len(headings) >= _FEWEST_LINKED_SECTIONS:
        body.insert(0, Contents(headings))
    return pages.render([*opening, *body], title, say.lang)


def _learning_curve(outcome: Outcome, facts: dict, say: Words) -> Figures:
    """Return the figure of each epoch's loss per row, and of its held-out error if that was measured."""
    model = outcome.model
    losses = outcome.curve.losses
    if not losses:
        rows = 1 if model.learner.form == "layers" else facts["training_rows"]  # a network keeps means
        losses = [loss / rows for loss in model.state.history]
    presenter = model.task.presenter.report
    return Figures([presenter.learning(losses, outcome.curve.errors, model.learner.counts_updates, say)])


def training_page(outcome: Outcome, facts: dict, notes: Iterable[Note], say: Words) -> str:
    """Return the HTML report of ``train``: how good the new model is, what drives it, and where it errs."""
    model = outcome.model
    if model.settings:
        facts = {**facts, "goal": model.settings.cutoff}
    presenter = model.task.presenter.report
    columns = ColumnReport(model, outcome.sample, presenter.colours(facts), say)
    sections = forecast_section(model, outcome.dated, say)
    if not results.is_no_better_than_guessing(facts):  # else these findings are chance, and would mislead
        sections += presenter.decisions(facts, say)
        sections += columns.sections()
    sections += presenter.scores(facts, outcome.evaluation, say)
    sections += mistakes_section(model, outcome.evaluation, columns.column_ranks, say)
    sections += _how_measured(facts, say)
    sections += _what_was_read(results.training(facts, say), notes, say)
    if facts["columns"]:
        sections.append(Foldout(say("all_columns"), results.columns(facts, None, say)))
    if not model.learner.solves:  # a solver has no epochs
        sections.append(_learning_curve(outcome, facts, say))
    opening = _opening(model, facts, columns, notes, say)
    return _page(opening, sections, _title("model_of", outcome.name, say), say)


def evaluation_page(
    name: str, facts: dict, model: Model, evaluation: Evaluation | None, notes: Iterable[Note], say: Words
) -> str:
    """Return the HTML report of ``evaluate`` on the data called ``name``.

    If the rows had no labels, ``evaluation`` is None, and the page shows only how the columns have drifted.
    """
    title = _title("model_on", name, say)
    drift = results.drift(facts, say)
    what_was_read = _what_was_read([], notes, say)
    if evaluation is None:
        summary = Summary([say("drift_alone", facts["rows"]), *_warnings(notes, say)])
        return _page([summary], [*drift, *what_was_read], title, say)
    presenter = model.task.presenter.report
    columns = ColumnReport(model, sample=None, colours=[], say=say)
    sections = [*results.versus(facts, say), *results.groups(facts, say)]
    if not results.is_no_better_than_guessing(facts):
        sections += presenter.decisions(facts, say)
    sections += drift
    sections += presenter.scores(facts, evaluation, say)
    sections += mistakes_section(model, evaluation, columns.column_ranks, say)
    sections += _how_measured(facts, say)
    sections += what_was_read
    return _page(_opening(model, facts, columns, notes, say), sections, title, say)


def comparison_page(name: str, facts: dict, notes: Iterable[Note], say: Words) -> str:
    """Return the HTML report of ``compare`` on the data called ``name``: its printed output, with a chart."""
    opening_line, score_table, verdict, *explanations = comparison_results.comparison(facts, say)
    document = [
        verdict,
        *_warnings(notes, say),
        opening_line,
        Pictures([charts.comparison(facts, say)]),
        score_table,
        *explanations,
        *_what_was_read([], notes, say),
    ]
    return pages.render(document, _title("compared_title", name, say), say.lang)
