"""The section of an HTML report that lists a model's worst mistakes, with each row's cells."""

import os
from itertools import groupby

from rosenblatt.display.document import Document, Foldout, Grid, Title
from rosenblatt.model.description import label_column
from rosenblatt.model.model import Model
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

_MOST_CELLS = 100  # of one row
_MOST_CELL_CHARACTERS = 2_000
_OPEN_CHARACTERS = 1_000  # a longer table of mistakes is folded away


def _where(mistake: Mistake, say: Words) -> str:
    """Return where a mistaken row is: its line, in a file named without its folder, or else its number."""
    place = mistake.place
    if not place:
        return say("at_row", mistake.row + 1)
    if place.file:
        place = place.within(os.path.basename(place.file))
    return say.message(place)


def _cell_text(cell: str, say: Words) -> str:
    """Return a cell for display: a word in place of an empty one, and a long one cut short."""
    if not cell:
        return say("part_gap")
    if len(cell) > _MOST_CELL_CHARACTERS:
        return cell[:_MOST_CELL_CHARACTERS] + "…"
    return cell


def _cells_text(mistake: Mistake, label: str | None, column_ranks: dict[str, int], say: Words) -> str:
    """Return a mistaken row as "column: cell; column: cell", with the most important columns first.

    The label is left out, and so is an empty cell of a column that the model does not use.
    """
    cells = []
    for name, cell in mistake.cells or []:
        if name != label and (cell or name in column_ranks):
            cells.append((name, cell))
    cells.sort(key=lambda named_cell: column_ranks.get(named_cell[0], len(column_ranks)))
    text = "; ".join(f"{name}: {_cell_text(cell, say)}" for name, cell in cells[:_MOST_CELLS])
    if len(cells) > _MOST_CELLS:
        return say("and_more", text, len(cells) - _MOST_CELLS)
    return text


def _titled_table(title: str, rows: list[dict[str, str]]) -> Document:
    """Return rows, given as cells by heading, as a table without empty columns. A long one is folded away."""
    header = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    cells = [[row[heading] for heading in header] for row in rows]
    grid = Grid(header, cells, left=range(len(header)), wide=True)
    characters = sum(len(cell) for row in cells for cell in row)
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
    label = label_column(model)
    document.append(presenter.mistakes_intro(evaluation.kinds.total(), say))
    for _, group in groupby(evaluation.mistakes, lambda mistake: mistake.kind):
        of_one_kind = list(group)
        rows = [
            {
                say("head_where"): _where(mistake, say),
                **presenter.about_mistake(mistake, evaluation, say),
                say("head_cells"): _cells_text(mistake, label, column_ranks, say),
            }
            for mistake in of_one_kind
        ]
        document += _titled_table(presenter.kind_title(of_one_kind[-1], evaluation, say), rows)
    kinds_shown = len({mistake.kind for mistake in evaluation.mistakes})
    if kinds_shown < len(evaluation.kinds):
        document.append(say("kinds_cut", kinds_shown, len(evaluation.kinds)))
    return document
