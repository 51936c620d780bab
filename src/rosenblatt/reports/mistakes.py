"""The section of an HTML report that lists a model's worst mistakes, with each row's main cells."""

import os
from dataclasses import replace
from itertools import groupby

from rosenblatt.display.document import Document, Foldout, Grid, Title
from rosenblatt.model.model import Model
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

_SHOWN_COLUMNS = 5  # of those that the model uses
_MOST_CELL_CHARACTERS = 2_000
_OPEN_CHARACTERS = 1_000  # a longer table of mistakes is folded away


def _file_of(mistake: Mistake) -> str | None:
    """Return the name of a mistaken row's file without its folder, if that is known."""
    if mistake.place and mistake.place.file:
        return os.path.basename(mistake.place.file.rstrip("/"))
    return None


def _where(mistake: Mistake, names_file: bool, say: Words) -> str:
    """Return where a mistaken row is: its line, perhaps with its file, or else its number."""
    if not mistake.place:
        return say("at_row", mistake.row + 1)
    return say.message(replace(mistake.place, file=_file_of(mistake) if names_file else None))


def _cell_text(cell: str, say: Words) -> str:
    """Return a cell for display: a word in place of an empty one, and a long one cut short."""
    if not cell:
        return say("part_gap")
    if len(cell) > _MOST_CELL_CHARACTERS:
        return cell[:_MOST_CELL_CHARACTERS] + "…"
    return cell


def _shown_columns(names: list[str], column_ranks: dict[str, int]) -> list[str]:
    """Return the columns to show, of a table's ``names``: those that matter most, the strongest first.

    The table's first column goes before them if the model does not use it, since that is often an ID.
    """
    if not column_ranks:
        return names[:_SHOWN_COLUMNS]
    strongest = sorted((name for name in names if name in column_ranks), key=column_ranks.__getitem__)
    identifier = [name for name in names[:1] if name not in column_ranks]
    return [*identifier, *strongest[:_SHOWN_COLUMNS]]


def _titled_table(title: str, header: list[str], rows: list[list[str]]) -> Document:
    """Return a table of mistakes under its title. A long one is folded away."""
    grid = Grid(header, rows, left=range(len(header)), wide=True)
    characters = sum(len(cell) for row in rows for cell in row)
    if characters > _OPEN_CHARACTERS:
        return [Foldout(title, [grid])]
    return [Title(title, minor=True), grid]


def mistakes_section(
    model: Model, evaluation: Evaluation, column_ranks: dict[str, int], say: Words
) -> Document:
    """Return the report's section on the worst mistakes, with a table for each common kind of mistake.

    ``column_ranks`` gives each column's place by importance, from 0 for the one that matters most.
    """
    document: Document = [Title(say("worst_mistakes"))]
    if not evaluation.mistakes:
        return [*document, say("no_mistakes")]
    presenter = model.task.presenter.report
    names = []  # LIBSVM's rows have no columns in common, so only their lines are given
    if model.layout.schema:
        all_names = dict.fromkeys(name for mistake in evaluation.mistakes for name, _ in mistake.cells or [])
        names = [name for name in all_names if name != model.schema.header.label]
    shown = _shown_columns(names, column_ranks)
    files = {_file_of(mistake) for mistake in evaluation.mistakes} - {None}
    intro = [presenter.mistakes_intro(evaluation.kinds.total(), say)]
    if len(files) == 1:
        intro.append(say("mistakes_in_file", *files))
    if len(shown) < len(names):
        intro.append(say("mistakes_columns_cut", len(shown), len(names)))
    document.append(" ".join(intro))

    for kind, group in groupby(evaluation.mistakes, lambda mistake: mistake.kind):
        of_one_kind = list(group)
        rows = []
        for mistake in of_one_kind:
            about = presenter.about_mistake(mistake, evaluation, say)
            cell_of = dict(mistake.cells or [])
            cells = [_cell_text(cell_of.get(name, ""), say) for name in shown]
            rows.append([_where(mistake, len(files) > 1, say), *about.values(), *cells])
        title = presenter.kind_title(of_one_kind[-1], evaluation, say)
        if len(rows) < evaluation.kinds[kind]:
            title = say("worst_of_kind", title, len(rows))
        document += _titled_table(title, [say("head_where"), *about, *shown], rows)
    kinds_shown = len({mistake.kind for mistake in evaluation.mistakes})
    if kinds_shown < len(evaluation.kinds):
        document.append(say("kinds_cut", kinds_shown, len(evaluation.kinds)))
    return document
