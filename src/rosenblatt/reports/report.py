"""The pages that ``--report`` writes.

Each opens with what a reader must know, and says what it cuts short.
"""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from rosenblatt.display import pages
from rosenblatt.display.document import (
    Contents,
    Document,
    Figures,
    Foldout,
    Grid,
    Lines,
    Pictures,
    Summary,
    Title,
    Warnings,
)
from rosenblatt.formats.notes import Note
from rosenblatt.messages import Place
from rosenblatt.model.model import Model
from rosenblatt.reports import charts, comparison_results, results
from rosenblatt.reports.column_report import ColumnReport
from rosenblatt.tasks.registry import task_named
from rosenblatt.training.pipeline import Outcome
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

_MISTAKE_CELLS = 100
_CELL_CHARACTERS = 2_000
_OPEN_CHARACTERS = 1_000  # a longer table of mistakes is folded away


def _notes(notes: Iterable[Note], say: Words, warnings: bool) -> list[str]:
    """A report is passed on, so it names files but not their folders."""
    return [say.message(note.without_folder()) for note in notes if note.warning == warnings]


def _label(model: Model) -> str | None:
    """The name of the column of classes, if the training table gave it one."""
    schema = model.layout.schema
    return schema.header.label if schema and schema.header.named else None


def _warnings(notes: Iterable[Note], say: Words) -> Document:
    warnings = _notes(notes, say, warnings=True)
    return [Warnings(warnings)] if warnings else []


def _opening(model: Model, facts: dict, columns: ColumnReport, notes: Iterable[Note], say: Words) -> Document:
    of_task = model.task.presenter.report
    verdict, evidence, *details = of_task.summary(facts, say)
    if label := _label(model):
        evidence = f"{say('predicts', label)} {evidence}"
    if facts["weighted"]:
        details.append(say("weighted_line"))
    blocks = [verdict, *_warnings(notes, say), evidence, *([Lines(details)] if details else [])]
    blocks += [say("nothing_matters")] if facts["beats_guessing"] is False else columns.drivers()
    return [Summary(blocks), of_task.cards(facts, say)]


def _where(place: Place, say: Words) -> str:
    return say.message(place.within(os.path.basename(place.file)) if place.file else place)


def _cells(mistake: Mistake, label: str | None, ranks: dict[str, int], say: Words) -> str:
    """Return a row's cells, those of the columns that matter most first."""
    cells = [(name, cell) for name, cell in mistake.cells or () if name != label and (cell or name in ranks)]
    cells.sort(key=lambda pair: ranks.get(pair[0], len(ranks)))
    texts = [
        f"{name}: {cell[:_CELL_CHARACTERS] or say('part_gap')}{'…' * (len(cell) > _CELL_CHARACTERS)}"
        for name, cell in cells[:_MISTAKE_CELLS]
    ]
    return (
        say("and_more", "; ".join(texts), len(cells) - len(texts))
        if len(texts) < len(cells)
        else "; ".join(texts)
    )


def _mistakes(model: Model, evaluation: Evaluation, columns: ColumnReport, say: Words) -> Document:
    of_task = model.task.presenter.report
    document = [Title(say("worst_mistakes"))]
    if not evaluation.mistakes:
        return [*document, say("no_mistakes")]
    blocks: Document = [of_task.mistakes_intro(evaluation.kinds.total(), say)]
    for _, of_kind in groupby(evaluation.mistakes, lambda mistake: mistake.kind):
        rows = []
        for mistake in of_kind:
            where = _where(mistake.place, say) if mistake.place else say("at_row", mistake.row + 1)
            row = {say("head_where"): where, **of_task.about_mistake(mistake, evaluation, say)}
            rows.append(row | {say("head_cells"): _cells(mistake, _label(model), columns.column_ranks, say)})
        header = [name for name in rows[0] if any(row[name] for row in rows)]
        grid = Grid(header, [[row[name] for name in header] for row in rows], range(len(header)), wide=True)
        title = of_task.kind_title(mistake, evaluation, say)
        is_long = sum(len(cell) for row in grid.rows for cell in row) > _OPEN_CHARACTERS
        blocks += [Foldout(title, [grid])] if is_long else [Title(title, minor=True), grid]
    if (shown := len({mistake.kind for mistake in evaluation.mistakes})) < len(evaluation.kinds):
        blocks.append(say("kinds_cut", shown, len(evaluation.kinds)))
    return [*document, *blocks]


def _measuring(facts: dict, say: Words) -> Document:
    presenter = task_named(facts["task"]).presenter
    meanings = [say(f"{facts['scored_on'].kind}_means"), *presenter.report.glossary(facts, say)]
    figures = presenter.results.headline(facts, say)
    return [Title(say("how_measured")), " ".join(meanings), Lines(figures)]


def _read(lines: list[str], say: Words) -> Document:
    return [Title(say("what_was_read")), Lines(lines)] if lines else []


def _page(opening: Document, sections: Document, title: str, name: str, say: Words) -> str:
    sections = [
        replace(block, anchor=f"part-{n}") if isinstance(block, Title) and not block.minor else block
        for n, block in enumerate(sections)
    ]
    titles = [block for block in sections if isinstance(block, Title) and block.anchor]
    document = [*opening, *([Contents(titles)] if len(titles) > 2 else []), *sections]
    return pages.render(document, say(title, os.path.basename(name.rstrip("/"))), say.lang)


def training_page(outcome: Outcome, facts: dict, notes: Iterable[Note], say: Words) -> str:
    model = outcome.model
    evaluation = outcome.evaluation
    curve = outcome.curve
    of_task = model.task.presenter.report
    columns = ColumnReport(model, outcome.sample, of_task.colours(facts), say)
    # What a model that is no better than guessing makes of the columns is chance, and would mislead.
    findings = (
        [] if facts["beats_guessing"] is False else [*of_task.decisions(facts, say), *columns.sections()]
    )
    sections = [
        *findings,
        *of_task.scores(facts, evaluation, say),
        *_mistakes(model, evaluation, columns, say),
        *_measuring(facts, say),
        *_read([*results.training(facts, say), *_notes(notes, say, warnings=False)], say),
    ]
    if facts["columns"]:
        sections.append(Foldout(say("all_columns"), results.columns(facts, None, say)))
    if not model.learner.solves:
        losses = curve.losses or [loss / facts["training_rows"] for loss in model.state.history]
        sections.append(Figures([of_task.learning(losses, curve.errors, model.learner.counts_updates, say)]))
    return _page(_opening(model, facts, columns, notes, say), sections, "model_of", outcome.name, say)


def evaluation_page(
    name: str, facts: dict, model: Model, evaluation: Evaluation | None, notes: Iterable[Note], say: Words
) -> str:
    drift = results.drift(facts, say)
    read = _read(_notes(notes, say, warnings=False), say)
    if evaluation is None:
        return _page(
            [Summary([say("drift_alone", facts["rows"]), *_warnings(notes, say)])],
            [*drift, *read],
            "model_on",
            name,
            say,
        )
    of_task = model.task.presenter.report
    columns = ColumnReport(model, None, [], say)
    sections = [
        *results.versus(facts, say),
        *results.groups(facts, say),
        *([] if facts["beats_guessing"] is False else of_task.decisions(facts, say)),
        *drift,
        *of_task.scores(facts, evaluation, say),
        *_mistakes(model, evaluation, columns, say),
        *_measuring(facts, say),
        *read,
    ]
    return _page(_opening(model, facts, columns, notes, say), sections, "model_on", name, say)


def comparison_page(name: str, facts: dict, notes: Iterable[Note], say: Words) -> str:
    first, table, verdict, *rest = comparison_results.comparison(facts, say)
    document = [verdict, *_warnings(notes, say)]
    document += [first, Pictures([charts.comparison(facts, say)]), table, *rest]
    document += _read(_notes(notes, say, warnings=False), say)
    return pages.render(document, say("compared_title", os.path.basename(name.rstrip("/"))), say.lang)
