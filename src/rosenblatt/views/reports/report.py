"""The pages that ``--report`` writes.

Each opens with what a reader must know, and says what it cuts short.
"""

import os
from collections.abc import Iterable
from typing import Any, Protocol

from rosenblatt.formats.notes import Note
from rosenblatt.messages import Place
from rosenblatt.model import description
from rosenblatt.model.explanation import ByWeights
from rosenblatt.model.model import Model
from rosenblatt.training.pipeline import Outcome
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.views.render import pages
from rosenblatt.views.render.document import (
    Cards,
    Document,
    Foldout,
    Grid,
    Lines,
    Pictures,
    Title,
    Warnings,
    percent,
)
from rosenblatt.views.reports import amount_report, charts, class_report, comparison_results, results
from rosenblatt.views.reports.effect_charts import EffectCharts
from rosenblatt.wording.words import Words

_LEADING, _RANKED, _DRAWN, _DRAWN_PAIRS = 5, 15, 9, 3
_WEIGHTED_CLASSES = 100
_MISTAKE_CELLS, _CELL_CHARACTERS = 5, 48
_DRIFTED = 20


class TaskReport(Protocol):
    """The parts that each task has in its own way. A module serves as one."""

    def cards(self, facts: dict, say: Words) -> Cards: ...

    def scores(self, facts: dict, evaluation: Evaluation, say: Words) -> Document: ...


_OF_TASK: dict[str, TaskReport] = {"classes": class_report, "amount": amount_report}


def _notes(notes: Iterable[Note], say: Words, warnings: bool) -> list[str]:
    """A report is passed on, so it names files but not their folders."""
    return [say.message(note.without_folder()) for note in notes if note.warning == warnings]


def _label(model: Model) -> str | None:
    """The name of the column of classes, if the training table gave it one."""
    schema = model.layout.schema
    return schema.header.label if schema and schema.header.named else None


def _opening(model: Model, facts: dict, ranking: dict, notes: Iterable[Note], say: Words) -> Document:
    document: Document = [say("predicts", label)] if (label := _label(model)) else []
    document.append(_OF_TASK[model.task.name].cards(facts, say))
    if warnings := _notes(notes, say, warnings=True):
        document.append(Warnings(warnings))
    leading = [entry["columns"][0] for entry in ranking["effects"] if len(entry["columns"]) == 1]
    if len(leading) > 1:
        document.append(say("matter_most", leading[:_LEADING]))
    return [*document, Lines(results.OF_TASK[model.task.name].headline(facts, say))]


def _where(place: Place, say: Words) -> str:
    return say.message(place.within(os.path.basename(place.file)) if place.file else place)


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _CELL_CHARACTERS else cell[:_CELL_CHARACTERS] + "…"


def _mistakes(model: Model, evaluation: Evaluation, ranking: dict, say: Words) -> Document:
    wrong, rows, label = evaluation.wrong, [], _label(model)
    rank = {
        entry["columns"][0]: n for n, entry in enumerate(ranking["effects"]) if len(entry["columns"]) == 1
    }
    for mistake in evaluation.mistakes:
        where = _where(mistake.place, say) if mistake.place else say("at_row", mistake.row + 1)
        cells = sorted(
            ((name, cell) for name, cell in mistake.cells or () if cell and name != label),
            key=lambda pair: rank.get(pair[0], len(rank)),
        )
        shown = "; ".join(f"{_shortened(name)}: {_shortened(cell)}" for name, cell in cells[:_MISTAKE_CELLS])
        names = (_shortened(evaluation.tally.spelling(k)) for k in (mistake.truth, mistake.predicted))
        rows.append([where, *names, shown])
    if not wrong:
        return [Title(say("worst_mistakes")), say("no_mistakes")]
    text = say("mistakes_cut", len(rows), wrong) if len(rows) < wrong else say("all_mistakes", wrong)
    header = list(map(say, ("head_where", "head_true", "head_predicted", "head_cells")))
    if any(row[-1] for row in rows):
        text += " " + say("cells_cut", _MISTAKE_CELLS)
    else:
        header, rows = header[:-1], [row[:-1] for row in rows]
    return [Title(say("worst_mistakes")), text, Grid(header, rows, range(len(header)), wide=True)]


def _effects(model: Model, values: Any, ranking: dict, say: Words) -> Document:
    if not ranking["effects"] or not isinstance(model.explanation, ByWeights):
        return []
    effects = [model.explanation.effects.effects[n] for n, _ in model.explanation.importances()]
    drawable = [effect for effect in effects if effect.term.blocks()]
    singles, pairs = ([own for own in drawable if len(own.positions) == count] for count in (1, 2))
    drawn = singles[:_DRAWN] + pairs[:_DRAWN_PAIRS]
    document = [Title(say("what_matters")), *results.effects(ranking, _RANKED, say)]
    if drawn:
        legend = [say("effects_drawn")]
        if pairs:
            legend.append(say("pairs_drawn"))
        if model.task.outputs > 1:
            legend.append(say("effects_of_many"))
        if len(drawn) < len(ranking["effects"]):
            legend.append(say("figures_cut", len(drawn), len(ranking["effects"])))
        drawing = EffectCharts(model, values, ranking["effects"][0]["mean_effect"], say)
        document += [" ".join(legend), Pictures([svg for effect in drawn for svg in drawing.draw(effect)])]
    return document


def _weights(model: Model, facts: dict, say: Words) -> Document:
    """Only where they say more than the effects do: for sparse features and text."""
    if facts["columns"] and model.profile and all(column["kind"] != "text" for column in facts["columns"]):
        return []
    tables = description.weights(model, _RANKED)
    if len(tables) <= 1:
        return [
            block
            for table in tables
            for block in (Title(say("strongest_weights")), *results.weights(table, say))
        ]
    document: Document = [Title(say("strongest_weights"))]
    document += [Foldout(table["label"], results.weights(table, say)) for table in tables[:_WEIGHTED_CLASSES]]
    if len(tables) > _WEIGHTED_CLASSES:
        document.append(say("weights_cut", _WEIGHTED_CLASSES, len(tables)))
    return document


def _read(lines: list[str], say: Words) -> Document:
    return [Title(say("what_was_read")), Lines(lines)] if lines else []


def training_page(outcome: Outcome, facts: dict, notes: Iterable[Note], say: Words) -> str:
    model, evaluation, curve = outcome.model, outcome.evaluation, outcome.curve
    ranking = description.effects(model)
    losses = curve.losses or [loss / facts["training_rows"] for loss in model.state.history]
    document = [
        *_opening(model, facts, ranking, notes, say),
        *_effects(model, outcome.sample and outcome.sample.values, ranking, say),
        *_weights(model, facts, say),
        *_OF_TASK[model.task.name].scores(facts, evaluation, say),
        *_mistakes(model, evaluation, ranking, say),
        *_read([*results.training(facts, say), *_notes(notes, say, warnings=False)], say),
    ]
    if not model.learner.solves:
        document.append(Pictures([charts.learning(losses, curve.errors, model.learner.counts_updates, say)]))
    return pages.render(document, say("model_of", os.path.basename(outcome.name.rstrip("/"))), say.lang)


def _drift(entries: list[dict] | None, say: Words) -> Document:
    if entries is None:
        return [say("drift_unknown")]
    shown = entries[:_DRIFTED]
    rows = [[entry["column"], percent(entry["distance"]), say.message(entry["change"])] for entry in shown]
    header = [say("head_column"), say("head_distance"), say("head_change")]
    drifted = [n for n, entry in enumerate(shown) if entry["drifted"]]
    text = say("drift_line", sum(entry["drifted"] for entry in entries), len(entries))
    if len(shown) < len(entries):
        text += " " + say("drift_cut", len(shown))
    shades = {(n, 1): -shown[n]["distance"] for n in drifted}
    return [text, Grid(header, rows, (0, 2), marked=drifted, shades=shades, wide=True)]


def evaluation_page(
    name: str, facts: dict, model: Model, evaluation: Evaluation, notes: Iterable[Note], say: Words
) -> str:
    ranking = description.effects(model)
    document = [
        *_opening(model, facts, ranking, notes, say),
        Title(say("drift")),
        *_drift(facts["drift"], say),
        *_OF_TASK[model.task.name].scores(facts, evaluation, say),
        *_mistakes(model, evaluation, ranking, say),
        *_read(_notes(notes, say, warnings=False), say),
    ]
    return pages.render(document, say("model_on", os.path.basename(name.rstrip("/"))), say.lang)


def comparison_page(name: str, facts: dict, notes: Iterable[Note], say: Words) -> str:
    first, table, verdict, *rest = comparison_results.comparison(facts, say)
    warnings = _notes(notes, say, warnings=True)
    document = [verdict, Warnings(warnings)] if warnings else [verdict]
    document += [first, Pictures([charts.comparison(facts, say)]), table, *rest]
    document += _read(_notes(notes, say, warnings=False), say)
    return pages.render(document, say("compared_title", os.path.basename(name.rstrip("/"))), say.lang)
